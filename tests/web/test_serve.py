"""The listening socket, and `ganeum serve` as a process."""

import re
import signal
import subprocess
import sys

import pytest
from web.helpers import create_client, iter_events

from ganeum.options.spec import use_interface
from ganeum.runtime.errors import UserError
from ganeum.web.server import open_listener


def test_port_in_use_is_a_user_error():
    with (
        open_listener(0) as listener,
        use_interface("cli"),
        pytest.raises(UserError, match=r"is in use.*--port"),
    ):
        open_listener(listener.getsockname()[1])


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send Ctrl-C to one process")
def test_serve_listens_on_loopback_and_exits_silently_on_ctrl_c_during_a_job():
    command = [sys.executable, "-m", "ganeum", "serve", "--port", "0", "--no-browser"]

    def restore_sigint():  # A shell starts background processes with SIGINT ignored.
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(command, stderr=subprocess.PIPE, preexec_fn=restore_sigint) as process:
        try:
            base_url = re.search(r"http://127\.0\.0\.1:\d+/", process.stderr.readline().decode())[0]
            with (
                create_client(base_url) as client,
                client.stream("POST", "/dashboard/splits", json={"epochs": 100_000}) as response,
            ):
                events = iter_events(response)
                # With a cold cache, compilation is reported before the worker threads start.
                assert any(name == "progress" and data["total"] == 200 for name, data in events)
                process.send_signal(signal.SIGINT)
                assert "done" not in dict(events)
            assert process.wait(30) in (0, 130)
            assert process.stderr.read().strip() == b""
        finally:
            process.kill()
