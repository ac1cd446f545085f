"""Task execution on a Dask cluster. The result is unaffected by the loss of a worker."""

import pickle
from collections import Counter
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import CancelledError
from dataclasses import dataclass, is_dataclass
from functools import partial
from typing import Any

import cloudpickle
import dask
from distributed import Client, Future, KilledWorker
from joblib import parallel_config

from ganeum.i18n import _, get_language, use_language
from ganeum.runtime.errors import UserError
from ganeum.runtime.futures import gather_in_order
from ganeum.runtime.interface import Interface, current_interface

MIN_THREAD_COUNT = 2  # assumed of a cluster whose workers have yet to join


@dataclass(frozen=True)
class RemoteCall:
    """A pickled call, without the arguments that it shares with other calls."""

    payload: bytes  # (function, arguments, keywords)
    shared_indices: list[int]  # the positions of the omitted arguments
    language: str
    interface: Interface

    def __call__(self, *shared_arguments: Any) -> Any:
        """Run on a worker, in the caller's context. Nested parallel calls run sequentially."""
        function, arguments, keywords = pickle.loads(self.payload)
        for index, argument in zip(self.shared_indices, shared_arguments, strict=True):
            arguments[index] = argument
        with (
            use_language(self.language),
            current_interface.set(self.interface),
            parallel_config("sequential"),
        ):
            return function(*arguments, **keywords)


def run_on_cluster[T](tasks: Iterable[Callable[[], T]], client: Client) -> Generator[T]:
    """Yield the result of each task, in order. Closing the generator drops the unstarted tasks."""
    calls = [partial(task) for task in tasks]  # `partial` flattens nested partials' arguments.
    try:
        shared_futures = _upload_shared_arguments(calls, client)
        thread_count = max(sum(client.nthreads().values()), MIN_THREAD_COUNT)
        futures = (_submit_call(call, shared_futures, client) for call in calls)
        # The scheduler drops a released task. Unlike `cancel`, that needs no live connection.
        yield from gather_in_order(futures, thread_count, Future.release)
    except KilledWorker as error:
        message = _(
            "One fit stopped several of the cluster's workers in turn, most likely for lack of "
            "memory. Give each worker more memory, or fewer threads."
        )
        raise UserError(message) from error
    except (CancelledError, OSError) as error:
        message = _("The connection to the Dask scheduler was lost. Start it and run this again.")
        raise UserError(message) from error


def _upload_shared_arguments(calls: list[partial[Any]], client: Client) -> dict[int, Future]:
    """Upload each dataclass that several calls take, such as the dataset. Keys are object ids.

    Scattered data is lost with the worker that holds it, whereas the scheduler can rerun a task.
    """
    arguments = [argument for call in calls for argument in call.args if is_dataclass(argument)]
    use_counts = Counter(map(id, arguments))
    shared = {id(argument): argument for argument in arguments if use_counts[id(argument)] > 1}
    return {
        object_id: _submit(client, pickle.loads, cloudpickle.dumps(argument))
        for object_id, argument in shared.items()
    }


def _submit_call(call: partial[Any], shared_futures: dict[int, Future], client: Client) -> Future:
    """Send the other arguments as bytes, so that Dask does not traverse or rebuild them."""
    dependencies = {
        index: shared_futures[id(argument)]
        for index, argument in enumerate(call.args)
        if id(argument) in shared_futures
    }
    arguments = [None if index in dependencies else value for index, value in enumerate(call.args)]
    payload = cloudpickle.dumps((call.func, arguments, call.keywords))
    remote_call = RemoteCall(payload, list(dependencies), get_language(), current_interface.get())
    return _submit(client, remote_call.__call__, *dependencies.values())


def _submit(client: Client, function: Callable[..., Any], *arguments: Any) -> Future:
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
        return client.submit(function, *arguments, pure=False)
