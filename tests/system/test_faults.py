"""Each system fault ends in the correct result or one error message, and leaves no partial file."""

import json
import os
import pty
import resource
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from textwrap import dedent
from typing import NamedTuple

import pytest

import ganeum

CAFETERIA_PATH = Path(__file__).parents[2] / "examples" / "cafeteria.csv"
GANEUM_COMMAND = (sys.executable, "-m", "ganeum")
EVALUATE_ARGUMENTS = ("evaluate", CAFETERIA_PATH, "--target", "leftovers")
ORIGINAL_CONTENT = "original"
SHOW_CURSOR, HIDE_CURSOR = b"\x1b[?25h", b"\x1b[?25l"


class ProcessResult(NamedTuple):
    exit_code: int
    output: bytes
    error_lines: list[str]


def start_process(*command, cwd=None, resource_limit=None, env=None, **streams):
    """`resource_limit` is a (resource, limit) pair."""

    def configure_child():
        for signal_number in (signal.SIGINT, signal.SIGHUP):
            signal.signal(signal_number, signal.SIG_DFL)
        if resource_limit:
            resource_id, limit = resource_limit
            resource.setrlimit(resource_id, (limit, limit))

    return subprocess.Popen(
        command,
        cwd=cwd,
        env=os.environ | (env or {}),
        preexec_fn=configure_child,
        **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams,
    )


def wait_for_result(process):
    output, errors = process.communicate(timeout=300)
    error_text = (errors or b"").decode(errors="replace")
    assert "Traceback" not in error_text, error_text
    return ProcessResult(process.returncode, output, error_text.splitlines())


def run_ganeum(*arguments, **options):
    return wait_for_result(start_process(*GANEUM_COMMAND, *arguments, **options))


def start_with_command(source, *arguments, **options):
    """Start the command line, with `source` executed in place of the command."""
    script = (
        "import ganeum.cli\n"
        f"ganeum.cli._run_command = lambda arguments: exec({dedent(source)!r}, {{}})\n"
        "ganeum.cli.main()"
    )
    return start_process(sys.executable, "-c", script, *arguments, **options)


def read_directory(directory):
    return {path.name: path.read_text() for path in directory.iterdir()}


@pytest.fixture(scope="module")
def model_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("내 모델") / "급식 모델.ganeum"
    ganeum.evaluate(CAFETERIA_PATH, "leftovers", models=["linear"]).model.save(path)
    return path


def test_paths_with_spaces_and_hangul_work_in_an_ascii_locale(model_path, tmp_path):
    table_path, output_path = tmp_path / "새 표.csv", tmp_path / "예측 결과.csv"
    table_path.write_bytes(CAFETERIA_PATH.read_bytes())
    environment = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    # In this locale Python ignores pip's .pth file for a clone whose path has Hangul. run.py adds
    # a relative one, but the tests may run in another environment.
    environment["PYTHONPATH"] = str(Path(ganeum.__file__).parents[1])
    result = run_ganeum("predict", model_path, table_path, "-o", output_path, env=environment)
    assert result.exit_code == 0, result.error_lines
    assert len(output_path.read_bytes().splitlines()) == 241


def test_ascii_console_gets_transliterations_and_escapes():
    source, environment = "print('−3 × 2² 가')", {"PYTHONIOENCODING": "ascii"}
    result = wait_for_result(start_with_command(source, "--lang", "ko", env=environment))
    assert (result.exit_code, result.output) == (0, b"-3 x 2^2 \\uac00\n")
    assert "cannot show Korean" in result.error_lines[0]


def test_cp949_console_shows_korean():
    result = run_ganeum("--lang", "ko", "--help", env={"PYTHONIOENCODING": "cp949"})
    assert (result.exit_code, result.error_lines) == (0, [])
    assert "모델" in result.output.decode("cp949")


@pytest.mark.parametrize(
    ("flag", "file_name"),
    [("--save", "old.ganeum"), ("--report", "old.html"), ("-o", "old.csv"), ("-o", "old.xlsx")],
)
def test_full_disk_leaves_the_existing_file_intact(flag, file_name, model_path, tmp_path):
    (tmp_path / file_name).write_text(ORIGINAL_CONTENT)
    if flag == "-o":
        arguments = ("predict", model_path, CAFETERIA_PATH)
    else:
        arguments = (*EVALUATE_ARGUMENTS, "--models", "linear")
    result = run_ganeum(
        *arguments,
        flag,
        file_name,
        "--force",
        cwd=tmp_path,
        resource_limit=(resource.RLIMIT_FSIZE, 500),
        env={"PYTHONDONTWRITEBYTECODE": "1"},
    )
    assert result.exit_code == 2
    assert result.error_lines[-1].startswith(
        f'Error: Could not write "{file_name}": File too large'
    )
    assert read_directory(tmp_path) == {file_name: ORIGINAL_CONTENT}


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_full_standard_output_gives_one_message():
    with Path("/dev/full").open("w") as full_device:
        result = run_ganeum("--version", stdout=full_device)
    assert result.exit_code == 2
    assert result.error_lines == ["Error: Could not write the output: No space left on device."]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems ignore RLIMIT_AS")
def test_small_table_is_evaluated_under_an_address_space_limit():
    result = run_ganeum(
        *(*EVALUATE_ARGUMENTS, "--json", "--jobs", "2"),
        resource_limit=(resource.RLIMIT_AS, 1_400 << 20),
        env={"POLARS_MAX_THREADS": "2"},
    )
    assert json.loads(result.output)["beats_baseline"]


def test_memory_error_gives_one_message():
    exit_code, _output, (error_line,) = wait_for_result(start_with_command("bytes(1 << 60)"))
    assert exit_code == 2
    assert "not enough memory" in error_line


def test_closed_pipe_exits_silently(model_path):
    reader, writer = os.pipe()
    os.close(reader)
    for arguments in (["--version"], ["predict", model_path, CAFETERIA_PATH]):
        assert run_ganeum(*arguments, stdout=writer) == (1, None, [])
    os.close(writer)


def test_closed_pipe_does_not_lose_the_model_or_the_report(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    options = ["--models", "linear", "--save", "model.ganeum", "--report", "report.html"]
    environment = {"PYTHONUNBUFFERED": "1"}
    result = run_ganeum(*EVALUATE_ARGUMENTS, *options, cwd=tmp_path, env=environment, stdout=writer)
    os.close(writer)
    assert result.exit_code == 1
    assert {path.name for path in tmp_path.iterdir()} == {"model.ganeum", "report.html"}


def test_missing_openmp_skips_only_the_trees_and_names_the_package(tmp_path):
    # `python -m` imports from the working directory first.
    (tmp_path / "lightgbm.py").write_text("raise OSError('libgomp.so.1: cannot open')")
    (tmp_path / "small.csv").write_text("\n".join(CAFETERIA_PATH.read_text().splitlines()[:41]))
    result = run_ganeum("evaluate", "small.csv", "--target", "leftovers", "--json", cwd=tmp_path)
    model_names = {model["name"] for model in json.loads(result.output)["models"]}
    assert (result.exit_code, model_names & {"trees", "nets"}) == (0, {"nets"})
    finding = json.loads(result.output)["findings"][0]
    assert (finding["code"], finding["acted"]) == ("missing_model", True)  # shown above the score
    assert "libgomp1" in finding["message"]


BLOCKING_WRITE = """
    import hashlib, time
    from ganeum.runtime.files import open_atomic_writer
    from ganeum.runtime.parallel import run_parallel

    results = run_parallel([int, lambda: time.sleep(600)], 2)
    next(results)
    with open_atomic_writer("old.csv") as file:
        file.write(b"partial")
        try:
            print(flush=True)
            {}
        except BaseException:
            {}
"""
BLOCKING_BEHAVIORS = {  # the blocking statement, and its exception handler
    "sleeping": ("time.sleep(600)", "raise"),
    "suppressing the exception": ("time.sleep(600)", "time.sleep(600)"),
    "replacing the exception": ("time.sleep(600)", "raise ImportError"),
    "in a thread pool": ("list(results)", "raise"),
    "in native code": ("hashlib.pbkdf2_hmac('md5', b'', b'', 10**9)", "raise"),
}


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("behavior", BLOCKING_BEHAVIORS)
def test_signal_exits_silently_without_a_partial_file(behavior, signal_number, tmp_path):
    (tmp_path / "old.csv").write_text(ORIGINAL_CONTENT)
    process = start_with_command(BLOCKING_WRITE.format(*BLOCKING_BEHAVIORS[behavior]), cwd=tmp_path)
    process.stdout.readline()
    process.send_signal(signal_number)
    assert wait_for_result(process) == (128 + signal_number, b"", [])
    assert read_directory(tmp_path) == {"old.csv": ORIGINAL_CONTENT}


@pytest.mark.parametrize("name", ["SIGHUP", "SIGKILL"])
def test_hangup_or_kill_leaves_no_partial_file(name, tmp_path):
    source = """
        import signal, sys
        from ganeum.runtime.files import open_atomic_writer

        with open_atomic_writer("old.csv") as file:
            file.write(bytes(100_000))
            signal.raise_signal(signal.Signals[sys.argv[1]])
    """
    (tmp_path / "old.csv").write_text(ORIGINAL_CONTENT)
    result = wait_for_result(start_with_command(source, name, cwd=tmp_path))
    assert result == ({"SIGHUP": 129, "SIGKILL": -9}[name], b"", [])
    assert read_directory(tmp_path) == {"old.csv": ORIGINAL_CONTENT}


def test_ctrl_c_during_an_evaluation_restores_the_cursor():
    controller, terminal = pty.openpty()
    chunks = iter(lambda: os.read(controller, 4096), b"")
    command = (*GANEUM_COMMAND, *EVALUATE_ARGUMENTS)
    process = start_process(*command, stderr=terminal, env={"TERM": "xterm"})
    os.close(terminal)  # A read then fails, and does not block, if the process exits early.
    displayed = b""
    while b"Training" not in displayed:
        displayed += next(chunks)
    process.send_signal(signal.SIGINT)
    assert wait_for_result(process)[:2] == (130, b"")
    with suppress(OSError):  # Linux reports the end of the output as EIO.
        for chunk in chunks:
            displayed += chunk
    os.close(controller)
    assert b"Traceback" not in displayed
    assert displayed.rindex(SHOW_CURSOR) > displayed.rindex(HIDE_CURSOR)
