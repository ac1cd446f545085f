"""Parallel execution of independent tasks, on threads or on a Dask cluster."""

from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context

from joblib import cpu_count
from joblib.parallel import get_active_backend

from ganeum.runtime.futures import gather_in_order

MAX_THREADS_PER_CORE = 4


def resolve_job_count(job_count: int | None) -> int:
    """Return the thread count for a validated `jobs` option. None and -1 mean one per core."""
    core_count = int(cpu_count())
    if job_count is None or job_count == -1:
        return core_count
    return min(job_count, MAX_THREADS_PER_CORE * core_count)


def run_parallel[T](tasks: Iterable[Callable[[], T]], job_count: int | None) -> Generator[T]:
    """Yield the result of each task, in order. Closing the generator drops the unstarted tasks.

    Inside `ganeum.cluster` or `joblib.parallel_config("dask")`, the tasks run on the cluster and
    `job_count` is ignored. A task must therefore be picklable, and must not mutate its arguments.
    """
    backend, _default_job_count = get_active_backend()
    client = getattr(backend, "client", None)
    if client is None:
        return _run_on_threads(tasks, resolve_job_count(job_count))
    from ganeum.runtime.dask_execution import run_on_cluster  # Dask is an optional dependency.

    return run_on_cluster(tasks, client)


def _run_on_threads[T](tasks: Iterable[Callable[[], T]], thread_count: int) -> Generator[T]:
    """Threads suffice, because the kernel, LightGBM and NumPy all release the GIL.

    joblib's thread pool is unsuitable: it holds named semaphores, which Python reports as leaked
    when a signal ends the process.
    """
    context = copy_context()  # It holds the caller's language and interface.
    if thread_count == 1:
        yield from (context.copy().run(task) for task in tasks)
        return
    executor = ThreadPoolExecutor(thread_count, thread_name_prefix="ganeum")
    try:
        futures = (executor.submit(context.copy().run, task) for task in tasks)
        yield from gather_in_order(futures, thread_count, Future.cancel)
    finally:
        executor.shutdown(wait=False)
