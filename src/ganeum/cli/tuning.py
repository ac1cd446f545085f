"""Process-wide settings that speed up a command. The library leaves them to its caller.

Each saving is user CPU time on two cores, as the median of five runs on the cafeteria example.
"""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

M_ARENA_MAX = -8  # from glibc's malloc.h
MAX_ARENA_COUNT = 2
LIGHTGBM_OPTIONAL_IMPORTS = ("sklearn", "pandas")


@contextmanager
def tune_process() -> Iterator[None]:
    """Apply the settings for a block that starts before NumPy is imported and ends at exit."""
    # Imports allocate many objects and little garbage. Saves 0.04 s, a tenth of a short lab.
    gc.set_threshold(100_000)
    # Fits run in parallel already, and idle OpenBLAS threads spin on start. Saves 0.1 to 0.2 s.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    _limit_malloc_arenas()
    try:
        yield
    finally:
        gc.freeze()  # The collection at exit then skips every object. Saves 0.07 to 0.3 s.


@contextmanager
def block_optional_imports() -> Iterator[None]:
    """Keep LightGBM from importing packages that no built-in learner uses. Saves 0.6 s of 3.3 s."""
    import polars  # noqa: F401 (On import, it would take a blocked pandas for a loaded one.)

    blocked_names = [name for name in LIGHTGBM_OPTIONAL_IMPORTS if name not in sys.modules]
    sys.modules.update(dict.fromkeys(blocked_names))  # type: ignore[arg-type]
    try:
        yield
    finally:
        for name in blocked_names:
            sys.modules.pop(name, None)


def _limit_malloc_arenas() -> None:
    """Under `ulimit -v`, stop glibc from reserving 64 MB of address space for each thread.

    `evaluate` then completes in 1,100 MB, where it otherwise fails in 1,400 MB.
    """
    if sys.platform != "linux":
        return
    import resource

    if resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY:
        import ctypes

        if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
            mallopt(M_ARENA_MAX, MAX_ARENA_COUNT)
