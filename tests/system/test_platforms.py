"""Behaviour that the documentation of Windows and macOS prescribes, tested with mocks."""

import errno
import socket
from contextlib import closing, nullcontext
from types import SimpleNamespace
from unittest.mock import MagicMock, Mock, call

import pytest

from ganeum import cli
from ganeum.classroom.database import AnswerDatabase
from ganeum.web import server


@pytest.mark.parametrize(
    ("platform", "file_name", "expected_type"),
    [("win32", None, SystemExit), ("win32", "a?.csv", OSError), ("linux", None, OSError)],
)
def test_einval_is_a_closed_pipe_on_windows(platform, file_name, expected_type, monkeypatch):
    system = SimpleNamespace(platform=platform, exit=Mock(side_effect=SystemExit))
    error, discard_output = OSError(errno.EINVAL, "Invalid argument", file_name), Mock()
    replacements = {
        "sys": system,
        "get_arguments": list,
        "configure_console": Mock(),
        "tune_process": nullcontext,
        "_run_command": Mock(side_effect=error),
        "_discard_buffered_output": discard_output,
    }
    for name, replacement in replacements.items():
        monkeypatch.setattr(cli, name, replacement)
    with pytest.raises(expected_type):
        cli.main()
    if expected_type is SystemExit:
        system.exit.assert_called_once_with(cli.EXIT_BROKEN_PIPE)
        discard_output.assert_called_once()


def test_windows_binds_the_port_exclusively(monkeypatch):
    windows_socket = MagicMock(SO_EXCLUSIVEADDRUSE=-5, SOL_SOCKET=socket.SOL_SOCKET)
    monkeypatch.setattr(server, "socket", windows_socket)
    assert server.open_listener(8765).mock_calls[:2] == [
        call.setsockopt(socket.SOL_SOCKET, -5, 1),
        call.bind(("127.0.0.1", 8765)),
    ]


def test_answers_are_flushed_from_the_drive_cache_on_macos(tmp_path):
    with closing(AnswerDatabase(tmp_path / "answers")) as database, database.begin_transaction():
        assert database.execute("PRAGMA fullfsync")[0][0] == 1
