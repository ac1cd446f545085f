"""Run ganeum from this directory, on a machine that has only Python.

    python3 run.py evaluate examples/cafeteria.csv --target leftovers   any ganeum command
    python3 run.py test                                                 the tests
    python3 run.py lint                                                 ruff, mypy, import-linter

The first run installs the dependencies into `.venv`, with the Python that `.python-version` names
if it is on PATH, and otherwise with this one. `GANEUM_PYTHON=3.15` selects that version instead,
in `.venv-3.15`. This file itself runs on Python 3.8 and later.
"""

import hashlib
import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

MIN_VERSION = (3, 14)
IS_POSIX = os.name == "posix"
ROOT_DIRECTORY = Path(__file__).resolve().parent
REQUESTED_VERSION = os.environ.get("GANEUM_PYTHON")
VENV_DIRECTORY = ROOT_DIRECTORY / (f".venv-{REQUESTED_VERSION}" if REQUESTED_VERSION else ".venv")
LOCATION_PATH = VENV_DIRECTORY / "location"  # An environment breaks if it is moved.
SCRIPT_DIRECTORY = VENV_DIRECTORY / ("bin" if IS_POSIX else "Scripts")
VENV_PYTHON = str(SCRIPT_DIRECTORY / ("python" if IS_POSIX else "python.exe"))
LINTERS = (["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"])
PYTEST_ARGUMENTS = ["-m", "pytest", "-n", "auto", "--maxprocesses", "4", "--dist", "loadfile"]
PIP_ARGUMENTS = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--editable"]


def parse_version(text):
    """Return (major, minor) from text such as "3.14" or "3.14.8"."""
    major, minor = text.strip().split(".")[:2]
    return int(major), int(minor)


def get_preferred_version():
    text = REQUESTED_VERSION or (ROOT_DIRECTORY / ".python-version").read_text("utf-8")
    try:
        version = parse_version(text)
    except ValueError:
        version = ()
    if version < MIN_VERSION:
        source = "GANEUM_PYTHON" if REQUESTED_VERSION else ".python-version"
        expected = "Expected a version such as {}.{}, or a later one.".format(*MIN_VERSION)
        sys.exit(f'{source} cannot be "{text.strip()}". {expected}')
    return version


def get_venv_version():
    """Return None if the environment is missing, has lost its interpreter, or has been moved."""
    config_path = VENV_DIRECTORY / "pyvenv.cfg"
    if not (config_path.exists() and Path(VENV_PYTHON).exists()):
        return None
    if LOCATION_PATH.exists() and LOCATION_PATH.read_bytes() != bytes(VENV_DIRECTORY):
        return None
    match = re.search(r"^version = (.+)", config_path.read_text("utf-8"), re.MULTILINE)
    return parse_version(match[1]) if match else None


def find_interpreter(preferred_version):
    """Return the command and the version of the interpreter that the environment should use."""
    running_version = sys.version_info[:2]
    if running_version == preferred_version:
        return [sys.executable], running_version
    version_text = "{}.{}".format(*preferred_version)
    for program, *arguments in ([f"python{version_text}"], ["py", f"-{version_text}"]):
        command = [shutil.which(program), *arguments]
        if command[0] and is_runnable(command):
            return command, preferred_version
    if REQUESTED_VERSION:
        sys.exit(f"GANEUM_PYTHON is {REQUESTED_VERSION}, but python{version_text} is not on PATH.")
    if running_version < MIN_VERSION:
        sys.exit("ganeum needs Python {}.{} or later.".format(*MIN_VERSION))
    return [sys.executable], running_version


def is_runnable(command):
    """A pyenv shim is on PATH even if its version is not selected in this directory."""
    probe = subprocess.run([*command, "-c", ""], cwd=ROOT_DIRECTORY, capture_output=True)
    return probe.returncode == 0


def run_install_step(command):
    if subprocess.call(command, cwd=ROOT_DIRECTORY, stdout=sys.stderr):
        sys.exit("The installation failed; the reason is above.")


def ensure_venv():
    """Create the environment, or replace one that another Python version created."""
    preferred_version, venv_version = get_preferred_version(), get_venv_version()
    if venv_version != preferred_version:
        interpreter, version = find_interpreter(preferred_version)
        if venv_version != version:
            run_install_step([*interpreter, "-m", "venv", "--clear", VENV_DIRECTORY])
    if not LOCATION_PATH.exists():
        LOCATION_PATH.write_bytes(bytes(VENV_DIRECTORY))


def ensure_dependencies(extra):
    """Install the package and `extra`, unless pyproject.toml is unchanged since the last time."""
    digest = hashlib.sha256((ROOT_DIRECTORY / "pyproject.toml").read_bytes()).hexdigest()
    stamp_path = VENV_DIRECTORY / f"installed-{extra or 'core'}"
    if stamp_path.exists() and stamp_path.read_text("ascii") == digest:
        return
    notice = f"Installing into {VENV_DIRECTORY.name}, which takes a minute or two, once."
    print(notice, file=sys.stderr)
    run_install_step([VENV_PYTHON, *PIP_ARGUMENTS, f".[{extra}]" if extra else "."])
    # An editable install records an absolute path, which Python silently ignores under a locale
    # that cannot encode it, such as Hangul under ASCII. A relative path is valid under any locale.
    for directory in VENV_DIRECTORY.glob("lib/python*/site-packages"):
        source_path = os.path.relpath(ROOT_DIRECTORY / "src", directory)
        (directory / "ganeum-source.pth").write_text(f"{source_path}\n", "ascii")
    for path in (stamp_path, VENV_DIRECTORY / "installed-core"):
        path.write_text(digest, "ascii")


@contextmanager
def lock_installation():
    """On POSIX, make the second of two concurrent first runs wait for the first."""
    with (ROOT_DIRECTORY / "pyproject.toml").open("rb") as file:
        if IS_POSIX:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX)
        yield


def main(arguments):
    command_name = arguments[0] if arguments else ""
    try:
        with lock_installation():
            ensure_venv()
            ensure_dependencies(command_name if command_name in ("test", "lint") else "")
    except KeyboardInterrupt:
        return 130
    signal.signal(signal.SIGINT, lambda *_: None)  # The child process handles Ctrl-C.
    if command_name == "lint":
        commands = ([SCRIPT_DIRECTORY / program, *options] for program, *options in LINTERS)
        return max(subprocess.call(command, cwd=ROOT_DIRECTORY) for command in commands)
    if command_name == "test":
        return subprocess.call([VENV_PYTHON, *PYTEST_ARGUMENTS, *arguments[1:]], cwd=ROOT_DIRECTORY)
    command = [VENV_PYTHON, "-m", "ganeum", *arguments]
    if IS_POSIX:
        os.execv(VENV_PYTHON, command)  # A signal to this process then reaches ganeum directly.
    return subprocess.call(command)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
