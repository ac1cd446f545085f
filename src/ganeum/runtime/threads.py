"""A single-thread limit on BLAS, because a sum that is split between threads rounds differently.

Parallelism comes from running whole fits concurrently, so the core count never changes a result.
"""

import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from threadpoolctl import OpenBLASController, get_cached_controller

type BlasLibrary = Any  # threadpoolctl.LibController

_lock = threading.Lock()
_open_block_count = 0
_original_process_limits: dict[str, tuple[BlasLibrary, int]] = {}  # by the library's file path


@contextmanager
def limit_blas_threads() -> Iterator[None]:
    """Limit BLAS to one thread, as a context manager or decorator. Blocks may nest and overlap.

    Every thread that calls BLAS must enter its own block, because some libraries have a limit for
    each thread. A process-wide limit is restored when the last block on any thread exits.
    """
    libraries = get_cached_controller().select(user_api="blas").lib_controllers
    process_wide = [library for library in libraries if not _has_per_thread_limit(library)]
    with _limit_process(process_wide), ExitStack() as stack:
        for library in filter(_has_per_thread_limit, libraries):
            stack.callback(library.set_num_threads, library.num_threads)
            library.set_num_threads(1)
        yield


def _has_per_thread_limit(library: BlasLibrary) -> bool:
    """Follow "threadpoolctl's policy for thread limiting" in that package's README."""
    if library.internal_api == "openblas":
        return library.threading_layer == "openmp" and sys.platform != "win32"
    return bool(library.internal_api == "mkl")


@contextmanager
def _limit_process(libraries: list[BlasLibrary]) -> Iterator[None]:
    global _open_block_count
    try:
        with _lock:
            _open_block_count += 1
            for library in libraries:  # An import may have loaded one since the first block.
                if (thread_count := library.num_threads) != 1:
                    _original_process_limits.setdefault(library.filepath, (library, thread_count))
                    _set_process_limit(library, 1)
        yield
    finally:
        with _lock:
            _open_block_count -= 1
            while not _open_block_count and _original_process_limits:
                _set_process_limit(*_original_process_limits.popitem()[1])


def _set_process_limit(library: BlasLibrary, thread_count: int) -> None:
    """Set the limit from any thread.

    threadpoolctl silently ignores every thread but the first to set an OpenBLAS limit, until that
    "controlling thread" is cleared.
    """
    OpenBLASController.clear_controlling_thread(force=True)
    library.set_num_threads(thread_count)
    OpenBLASController.clear_controlling_thread()
