"""Ordered collection of results from the futures of a thread pool or a Dask cluster."""

from collections.abc import Callable, Generator, Iterable
from contextlib import suppress
from itertools import islice
from queue import Empty, SimpleQueue
from typing import Any

PENDING_TASKS_PER_THREAD = 2
POLL_INTERVAL_SECONDS = 0.1  # On Windows, Ctrl-C does not interrupt an untimed wait.

type TaskFuture = Any  # `concurrent.futures.Future` or `distributed.Future`


def gather_in_order(
    futures: Iterable[TaskFuture], thread_count: int, cancel_future: Callable[[TaskFuture], object]
) -> Generator[Any]:
    """Yield each result in order. A task's exception is raised as soon as that task fails.

    `futures` is lazy: it submits a task for each item taken. One is taken whenever any pending
    task completes, so a slow task leaves no thread idle. On exit, pending futures are cancelled.
    """
    indexed_futures = enumerate(futures)
    pending_futures: dict[int, TaskFuture] = {}
    completed_indices: SimpleQueue[int] = SimpleQueue()
    results: dict[int, Any] = {}
    next_index = 0

    def submit_tasks(task_count: int) -> None:
        for index, future in islice(indexed_futures, task_count):
            pending_futures[index] = future
            future.add_done_callback(lambda _future, index=index: completed_indices.put(index))

    try:
        submit_tasks(PENDING_TASKS_PER_THREAD * thread_count)
        while pending_futures:
            index = _wait_for_item(completed_indices)
            results[index] = pending_futures[index].result()
            del pending_futures[index]
            submit_tasks(1)
            while next_index in results:
                yield results.pop(next_index)
                next_index += 1
    finally:
        for future in pending_futures.values():
            cancel_future(future)


def _wait_for_item[T](queue: SimpleQueue[T]) -> T:
    while True:
        with suppress(Empty):
            return queue.get(timeout=POLL_INTERVAL_SECONDS)
