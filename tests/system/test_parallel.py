"""`run_parallel` on threads, and `CancellationToken`."""

import pickle
import threading
import time
from functools import partial

import pytest
from joblib import cpu_count, parallel_config

from ganeum.i18n import get_language, use_language
from ganeum.options.spec import get_interface, use_interface
from ganeum.runtime.cancellation import CancellationToken, OperationCancelled
from ganeum.runtime.parallel import resolve_job_count, run_parallel

TIMEOUT_SECONDS = 60


def test_job_count_defaults_to_the_core_count_and_is_capped():
    counts = [resolve_job_count(job_count) for job_count in (None, -1, 1, 10**6)]
    assert counts == [cpu_count(), cpu_count(), 1, 4 * cpu_count()]


def test_results_are_ordered_and_tasks_inherit_the_language_and_interface():
    def describe_context(index):
        return index, get_language(), get_interface()

    tasks = [partial(describe_context, index) for index in range(20)]
    with use_language("ko"), use_interface("web"):
        assert list(run_parallel(tasks, 2)) == [(index, "ko", "web") for index in range(20)]


def test_callers_process_backend_is_ignored():
    unpicklable_lock = threading.Lock()
    with parallel_config("loky"):
        assert list(run_parallel([unpicklable_lock.locked] * 3, 2)) == [False] * 3


def test_closing_the_results_drops_unstarted_tasks():
    """Without cancellation, the threads would run all 100 tasks once `release` is set."""
    started_threads, release = [], threading.Event()

    def block_until_released():
        started_threads.append(threading.current_thread())
        release.wait(TIMEOUT_SECONDS)

    results = run_parallel([int, *[block_until_released] * 100], 2)
    assert next(results) == 0
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while len(started_threads) < 2 and time.monotonic() < deadline:
        time.sleep(0.01)
    results.close()
    release.set()
    for thread in started_threads[:2]:
        thread.join(5)
    assert len(started_threads) == 2
    assert not any(thread.is_alive() for thread in started_threads)


def test_slow_task_does_not_block_later_tasks():
    last_task_ran = threading.Event()
    tasks = [partial(last_task_ran.wait, TIMEOUT_SECONDS), *[int] * 50, last_task_ran.set]
    assert next(run_parallel(tasks, 2)) is True


def test_exception_is_raised_before_earlier_tasks_finish():
    release, finished_tasks = threading.Event(), []
    tasks = [lambda: finished_tasks.append(release.wait(TIMEOUT_SECONDS)), lambda: 1 / 0]
    with pytest.raises(ZeroDivisionError):
        next(run_parallel(tasks, 2))
    assert finished_tasks == []
    release.set()


def test_token_raises_only_after_cancellation_and_its_copy_is_independent():
    token = CancellationToken()
    token.raise_if_cancelled()
    token_copy = pickle.loads(pickle.dumps(token))
    token.cancel()
    token_copy.raise_if_cancelled()
    with pytest.raises(OperationCancelled):
        token.raise_if_cancelled()
