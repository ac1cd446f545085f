"""`limit_blas_threads`, checked against the limits that threadpoolctl reports."""

import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from textwrap import dedent
from types import SimpleNamespace

import numpy  # noqa: F401 (loads a BLAS library)
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from ganeum.runtime.threads import limit_blas_threads

ORIGINAL_LIMIT = 3


def get_blas_limits():
    return {info["num_threads"] for info in threadpool_info() if info["user_api"] == "blas"}


@pytest.fixture(autouse=True)
def original_limit():
    """This also makes the main thread threadpoolctl's controlling thread, as a caller's could."""
    with threadpool_limits(ORIGINAL_LIMIT, "blas"):
        assert get_blas_limits() == {ORIGINAL_LIMIT}
        yield


@pytest.fixture
def create_thread():
    """Return a factory of functions that each run a callable on their own long-lived thread."""
    with ExitStack() as stack:

        def create_runner():
            executor = stack.enter_context(ThreadPoolExecutor(1))
            return lambda function, *arguments: executor.submit(function, *arguments).result()

        yield create_runner


def test_only_the_outermost_block_restores_the_limit():
    with limit_blas_threads():
        assert limit_blas_threads()(get_blas_limits)() == {1}
        assert get_blas_limits() == {1}
    assert get_blas_limits() == {ORIGINAL_LIMIT}


def test_limit_is_restored_after_an_exception():
    with pytest.raises(KeyError), limit_blas_threads():
        raise KeyError
    assert get_blas_limits() == {ORIGINAL_LIMIT}


@pytest.mark.parametrize("exit_order", [(0, 1), (1, 0)])
def test_overlapping_threads_keep_the_limit_until_the_last_exits(create_thread, exit_order):
    runners, stacks = [create_thread(), create_thread()], [ExitStack(), ExitStack()]
    for run_on_thread, stack in zip(runners, stacks, strict=True):
        run_on_thread(stack.enter_context, limit_blas_threads())
        assert run_on_thread(get_blas_limits) == {1}
    first_index, last_index = exit_order
    runners[first_index](stacks[first_index].close)
    assert runners[last_index](get_blas_limits) == {1}
    runners[last_index](stacks[last_index].close)
    assert get_blas_limits() == {ORIGINAL_LIMIT}
    with threadpool_limits(2, "blas"):  # No other thread has kept control of the limit.
        assert get_blas_limits() == {2}


def test_per_thread_limit_is_set_and_restored_on_each_thread(create_thread, monkeypatch):
    class FakeMkl(threading.local):
        internal_api, num_threads = "mkl", 8

        def set_num_threads(self, thread_count):
            self.num_threads = thread_count

    library = FakeMkl()
    controller = SimpleNamespace(select=lambda user_api: SimpleNamespace(lib_controllers=[library]))
    monkeypatch.setattr("ganeum.runtime.threads.get_cached_controller", lambda: controller)
    run_on_thread, stack = create_thread(), ExitStack()
    with limit_blas_threads():
        run_on_thread(stack.enter_context, limit_blas_threads())
        assert (library.num_threads, run_on_thread(lambda: library.num_threads)) == (1, 1)
    assert (library.num_threads, run_on_thread(lambda: library.num_threads)) == (8, 1)
    run_on_thread(stack.close)
    assert run_on_thread(lambda: library.num_threads) == 8


def test_library_loaded_inside_a_block_is_limited_by_the_next_block():
    script = """
        from threadpoolctl import threadpool_info
        from ganeum.runtime.threads import limit_blas_threads

        def print_limits():
            print({info["num_threads"] for info in threadpool_info()})

        with limit_blas_threads():
            import numpy
            print_limits()
            with limit_blas_threads():
                print_limits()
        print_limits()
    """
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "2"}
    output = subprocess.check_output([sys.executable, "-c", dedent(script)], env=environment)
    before, inside, after = output.split()
    assert (inside, after) == (b"{1}", before)
