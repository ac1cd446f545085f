"""Execution on a real Dask scheduler and two worker processes, on the loopback interface.

The tests share the cluster and run in order: it starts with no workers, and its scheduler is
killed last.
"""

import json
import os
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import psutil
import pytest
from distributed import Client
from joblib import parallel_config

import ganeum
from ganeum.i18n import get_language, use_language
from ganeum.options.spec import get_interface, use_interface
from ganeum.runtime.errors import UserError
from ganeum.runtime.parallel import run_parallel

CAFETERIA_PATH = Path(__file__).parents[2] / "examples" / "cafeteria.csv"
LOOPBACK_OPTIONS = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
WORKER_COUNT = 2


def wait_until(is_satisfied, timeout_seconds=120):
    deadline = time.monotonic() + timeout_seconds
    while not is_satisfied():
        assert time.monotonic() < deadline, f"Timed out after {timeout_seconds} s"
        time.sleep(0.05)


@contextmanager
def start_dask_process(role, *arguments, directory):
    command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *LOOPBACK_OPTIONS, *arguments]
    environment = os.environ | {
        "DASK_TEMPORARY_DIRECTORY": str(directory),
        "DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "1",
        "DASK_DISTRIBUTED__ADMIN__SYSTEM_MONITOR__GIL__ENABLED": "False",
    }
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, env=environment) as process:
        try:
            yield process
        finally:
            process.kill()


class LoopbackCluster:
    def __init__(self, stack, directory):
        self.stack, self.directory = stack, directory
        scheduler_path = directory / "scheduler.json"
        self.scheduler = self.start_process(
            "scheduler", "--port", "0", "--scheduler-file", scheduler_path
        )
        client = Client(scheduler_file=scheduler_path, timeout=120, set_as_default=False)
        self.client = stack.enter_context(client)
        self.address, self.workers = client.scheduler.address, []

    def start_process(self, *arguments):
        return self.stack.enter_context(start_dask_process(*arguments, directory=self.directory))

    def start_missing_workers(self):
        self.workers = [worker for worker in self.workers if worker.poll() is None]
        while len(self.workers) < WORKER_COUNT:
            worker = self.start_process("worker", self.address, "--no-nanny", "--nthreads", "1")
            self.workers.append(worker)
        expected_pids = {worker.pid for worker in self.workers}
        wait_until(lambda: set(self.client.run(os.getpid).values()) == expected_pids)

    def count_executed_tasks(self):
        return sum(self.client.run(lambda dask_worker: dask_worker.state.executed_count).values())

    def count_scheduler_tasks(self):
        return self.client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks))

    def kill_worker_holding_the_dataset(self):
        def find_holder_pid(dask_scheduler):
            tasks = dask_scheduler.tasks.values()
            dataset_task = next(task for task in tasks if task.dependents and task.who_has)
            return max(dataset_task.who_has, key=lambda worker: worker.nbytes).pid

        pid = self.client.run_on_scheduler(find_holder_pid)
        worker = next(worker for worker in self.workers if worker.pid == pid)
        worker.kill()
        worker.wait()


@pytest.fixture(scope="module")
def module_cluster(tmp_path_factory):
    with ExitStack() as stack:
        yield LoopbackCluster(stack, tmp_path_factory.mktemp("dask"))


@pytest.fixture
def cluster(module_cluster):
    module_cluster.start_missing_workers()
    return module_cluster


def test_cluster_without_workers_is_rejected(module_cluster, monkeypatch):
    monkeypatch.setattr("ganeum.runtime.cluster.FIRST_WORKER_TIMEOUT_SECONDS", 0.1)
    with pytest.raises(UserError, match="no workers"), ganeum.cluster(module_cluster.address):
        pass


def test_worker_with_another_version_is_rejected(cluster, monkeypatch):
    monkeypatch.setattr("ganeum.runtime.cluster.version", lambda package: str(os.getpid()))
    with pytest.raises(UserError, match="lacks ganeum"), ganeum.cluster(cluster.address):
        pass


def test_command_line_sweep_equals_the_local_result(cluster):
    sweep_options = ["--target", "leftovers", "--seed", "1..8", "--hidden", "2..5", "--json"]
    command = [sys.executable, "-m", "ganeum", "train", CAFETERIA_PATH, *sweep_options]
    initial_task_count = cluster.count_executed_tasks()
    output = subprocess.check_output([*command, "--scheduler", cluster.address])
    assert cluster.count_executed_tasks() >= initial_task_count + 4
    expected = ganeum.train(CAFETERIA_PATH, "leftovers", seed="1..8", hidden="2..5")
    assert json.loads(output) == expected.to_dict()


def test_all_workers_run_tasks_with_the_callers_language_and_interface(cluster):
    def describe_context():
        time.sleep(0.1)
        return os.getpid(), get_language(), get_interface()

    with parallel_config("dask", client=cluster.client), use_language("ko"), use_interface("cli"):
        results = set(run_parallel([describe_context] * 8, None))
    assert results == {(worker.pid, "ko", "cli") for worker in cluster.workers}


def test_joblib_backend_uses_the_default_client_and_preserves_order(cluster):
    def sleep_and_get_pid(index):
        time.sleep(0.3 if index == 0 else 0)
        return index, os.getpid()

    tasks = [partial(sleep_and_get_pid, index) for index in range(12)]
    with Client(cluster.address), parallel_config("dask"):
        indices, pids = zip(*run_parallel(tasks, None), strict=True)
    assert indices == tuple(range(12))
    assert os.getpid() not in pids


def test_shared_argument_is_sent_once(cluster):
    pickled_instances = []

    @dataclass
    class SharedArgument:
        def __reduce__(self):
            pickled_instances.append(self)
            return list, ([5, 6, 7],)

    argument = SharedArgument()
    tasks = [partial(list.__getitem__, argument, index) for index in range(3)]
    with ganeum.cluster(cluster.address):
        assert list(run_parallel(tasks, None)) == [5, 6, 7]
        wait_until(lambda: cluster.count_scheduler_tasks() == 0)
    assert len(pickled_instances) == 1


def test_user_error_on_a_worker_reaches_the_caller(cluster):
    def raise_user_error():
        raise UserError("Too few rows.")

    with ganeum.cluster(cluster.address), pytest.raises(UserError, match="Too few rows"):
        list(run_parallel([raise_user_error], None))


def test_closing_the_results_drops_unstarted_tasks(cluster, tmp_path):
    release_path = tmp_path / "release"

    def block_until_released(index):
        (tmp_path / f"{index}.started").touch()
        while not release_path.exists():
            time.sleep(0.01)

    def count_started_tasks():
        return len(list(tmp_path.glob("*.started")))

    def count_worker_tasks():
        return sum(cluster.client.run(lambda dask_worker: len(dask_worker.state.tasks)).values())

    tasks = [int, *(partial(block_until_released, index) for index in range(20))]
    with ganeum.cluster(cluster.address):
        results = run_parallel(tasks, None)
        try:
            assert next(results) == 0
            wait_until(lambda: count_started_tasks() == WORKER_COUNT)
            results.close()
            wait_until(lambda: count_worker_tasks() == WORKER_COUNT)
        finally:
            release_path.touch()
        wait_until(lambda: count_worker_tasks() == 0)
    assert count_started_tasks() == WORKER_COUNT


def test_evaluation_equals_the_local_result_although_a_worker_is_killed(cluster):
    kill_events = []

    def kill_worker_once(event):
        if event.completed == 3 and not kill_events:
            cluster.kill_worker_holding_the_dataset()
            kill_events.append(event)

    evaluate = partial(ganeum.evaluate, CAFETERIA_PATH, "leftovers", details=True)
    with ganeum.cluster(cluster.address):
        result = evaluate(progress=kill_worker_once)
        probabilities = result.model.predict_proba(CAFETERIA_PATH)
    assert kill_events[0].total > 10
    expected = evaluate()
    assert result.to_dict() == expected.to_dict()
    assert (probabilities == expected.model.predict_proba(CAFETERIA_PATH)).all()


def test_tasks_wait_for_a_new_worker_after_all_workers_die(cluster):
    with ganeum.cluster(cluster.address), ThreadPoolExecutor(1) as executor:
        for worker in cluster.workers:
            worker.kill()
            worker.wait()
        wait_until(lambda: not cluster.client.nthreads() and not cluster.count_scheduler_tasks())
        results = executor.submit(list, run_parallel([int] * 10, None))
        wait_until(cluster.count_scheduler_tasks)
        cluster.start_missing_workers()
        assert results.result() == [0] * 10


def test_task_that_kills_every_worker_raises_a_user_error(cluster):
    with ganeum.cluster(cluster.address), pytest.raises(UserError, match="lack of memory"):
        list(run_parallel([lambda: psutil.Process().kill()], None))


def test_losing_the_scheduler_raises_a_user_error(cluster):
    with ganeum.cluster(cluster.address):
        results = run_parallel([partial(time.sleep, 0.2)] * 50, None)
        next(results)
        cluster.scheduler.kill()
        with pytest.raises(UserError, match="was lost"):
            list(results)


def test_address_without_a_scheduler_is_rejected(monkeypatch):
    monkeypatch.setattr("ganeum.runtime.cluster.CONNECT_TIMEOUT_SECONDS", 0.2)
    with socket.socket() as unlistening_socket:
        unlistening_socket.bind(("127.0.0.1", 0))
        _host, port = unlistening_socket.getsockname()
        for address in (f"tcp://127.0.0.1:{port}", "nonsense://", "127.0.0.1:x"):
            with pytest.raises(UserError, match="No Dask scheduler"), ganeum.cluster(address):
                pass


def test_missing_dask_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(UserError, match=r"\[dask\]"), ganeum.cluster("127.0.0.1:x"):
        pass
