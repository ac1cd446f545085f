"""`ganeum serve` and `ganeum lessons`, including a server that is killed during writes."""

import itertools
import re
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from types import SimpleNamespace

import httpx
import psutil
import pytest
from click.testing import CliRunner
from web.helpers import create_client

from ganeum.classroom.network import list_local_addresses
from ganeum.cli.app import build_cli

LESSON_PATH = "/lessons/1-scoring"
SERVE_ARGUMENTS = ["serve", "--no-browser", "--port", "0"]


@contextmanager
def run_server_process(answers_path, *options):
    """Yield the process and its start-up messages, the last of which names a classroom's file."""
    command = [sys.executable, "-m", "ganeum", *SERVE_ARGUMENTS, "--answers", answers_path]
    with subprocess.Popen([*command, *options], stderr=subprocess.PIPE, text=True) as process:
        try:
            output = ""
            for line in process.stderr:
                output += line
                if "--classroom" not in options or answers_path.name in line:
                    break
            yield process, output
        finally:
            process.kill()


def list_listening_hosts(process):
    sockets = psutil.Process(process.pid).net_connections()
    return [entry.laddr.ip for entry in sockets if entry.status == psutil.CONN_LISTEN]


def find_base_url(output):
    return re.search(r"http://127\.0\.0\.1:\d+", output)[0]


def invoke_cli(*arguments):
    return CliRunner().invoke(build_cli(), list(map(str, arguments)))


def test_serve_without_classroom_listens_on_loopback(store):
    with run_server_process(store.path) as (process, output):
        assert list_listening_hosts(process) == ["127.0.0.1"]
        assert find_base_url(output)
    assert not store.path.exists()


def test_every_acknowledged_answer_survives_sigkill(store):
    acknowledged_texts, has_enough_answers = [], threading.Event()

    def submit_until_disconnected(client, nickname):
        with closing(client), suppress(httpx.TransportError):
            for index, exercise_name in enumerate(itertools.cycle(("peeking", "no-scaling"))):
                text = f"{nickname} answer {index}."
                response = client.post(f"{LESSON_PATH}/{exercise_name}", json={"given": text})
                response.raise_for_status()
                acknowledged_texts.append(text)
                if len(acknowledged_texts) >= 100:
                    has_enough_answers.set()

    with ThreadPoolExecutor(6) as pool:
        with run_server_process(store.path, "--classroom") as (process, output):
            assert list_listening_hosts(process) == ["0.0.0.0"]
            assert all(
                f"Students open: http://{host}:" in output for host in list_local_addresses()
            )
            class_code = re.search(r'": (\w{6})\n', output)[1]
            clients = {f"s{index}": create_client(find_base_url(output)) for index in range(6)}
            for nickname, client in clients.items():
                form = {"code": class_code, "nickname": nickname}
                client.post("/join", json=form).raise_for_status()
            cookies = dict(clients["s0"].cookies)
            futures = [
                pool.submit(submit_until_disconnected, client, nickname)
                for nickname, client in clients.items()
            ]
            assert has_enough_answers.wait(60)
        # The process was killed while each student had a request in flight.
        for future in futures:
            future.result()

    with (
        run_server_process(store.path, "--classroom") as (process, output),
        create_client(find_base_url(output), cookies=cookies) as client,
    ):
        assert class_code in output
        teacher_key = re.search(r"key=(\w+)", output)[1]
        export = client.get(f"/teacher/classes/1/answers.csv?key={teacher_key}").text
        assert [text for text in acknowledged_texts if text not in export] == []
        assert "s0 answer" in client.get(LESSON_PATH).text


def test_physical_interfaces_precede_virtual_ones(monkeypatch):
    addresses = {
        "docker0": "172.17.0.1",
        "lo": "127.0.0.1",
        "Wi-Fi": "192.168.0.7",
        "eth0": "10.0.0.2",
    }
    entries = {
        name: [SimpleNamespace(family=socket.AF_INET, address=address)]
        for name, address in addresses.items()
    }
    statuses = {name: SimpleNamespace(isup=name != "eth0") for name in addresses}
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: entries)
    monkeypatch.setattr(psutil, "net_if_stats", lambda: statuses)
    assert list_local_addresses() == ["192.168.0.7", "172.17.0.1"]


def test_check_computes_the_answers_of_an_edited_copy(tmp_path):
    assert invoke_cli("lessons", "copy", tmp_path).exit_code == 0
    path = tmp_path / "1-scoring.en.md"
    text = path.read_text(encoding="utf-8")
    path.write_text(text.replace("@run dashboard hidden=1", "@run dashboard"), encoding="utf-8")
    assert "one-unit-score: 80.6%" in invoke_cli("lessons", "check", tmp_path).stdout


@pytest.mark.parametrize("flag", ["--lessons", "--pyodide", "--answers"])
def test_invalid_path_is_rejected_before_the_server_starts(tmp_path, flag):
    assert str(tmp_path) in str(invoke_cli(*SERVE_ARGUMENTS, flag, tmp_path).exception)
