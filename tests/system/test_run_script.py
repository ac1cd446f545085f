"""run.py's choice of interpreter, and its reuse or replacement of the virtual environment."""

import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

RUNNING_VERSION = sys.version_info[:2]
RUNNING_VERSION_TEXT = "{}.{}".format(*RUNNING_VERSION)


@pytest.fixture
def load_script(tmp_path, monkeypatch):
    """Return a loader of run.py from a temporary clone, with only `tmp_path` on PATH.

    The script's install steps are recorded in `steps`, and never install a package.
    """
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("GANEUM_PYTHON", raising=False)

    def load_module(pinned_version=RUNNING_VERSION_TEXT, directory_name="한글 폴더"):
        directory = tmp_path / directory_name
        directory.mkdir(exist_ok=True)
        (directory / ".python-version").write_text(f"{pinned_version}\n")
        (directory / "pyproject.toml").touch()
        path = shutil.copy(Path(__file__).parents[2] / "run.py", directory)
        spec = importlib.util.spec_from_file_location("run", path)
        script = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(script)

        def record_step(command):
            script.steps.append(command)
            if command[:3] == [sys.executable, "-m", "venv"]:
                subprocess.check_call([*command, "--without-pip"])

        script.steps, script.run_install_step = [], record_step
        return script

    return load_module


def create_fake_interpreter(directory, exit_code):
    path = directory / "python3.99"
    path.write_text(f"#!/bin/sh\nexit {exit_code}\n")
    path.chmod(0o755)
    return str(path)


def test_environment_is_reused_until_the_pinned_version_is_on_path(load_script, tmp_path):
    script = load_script("3.99")
    script.ensure_venv()
    script.ensure_venv()
    assert script.get_venv_version() == RUNNING_VERSION
    interpreter = create_fake_interpreter(tmp_path, exit_code=0)
    script.ensure_venv()
    assert [step[0] for step in script.steps] == [sys.executable, interpreter]
    assert "--clear" in script.steps[-1]


def test_failing_shim_is_ignored(load_script, tmp_path):
    create_fake_interpreter(tmp_path, exit_code=127)
    assert load_script().find_interpreter((3, 99)) == ([sys.executable], RUNNING_VERSION)


def test_moved_environment_is_replaced(load_script, tmp_path):
    script = load_script()
    script.ensure_venv()
    script.ROOT_DIRECTORY.rename(tmp_path / "moved")
    script = load_script(directory_name="moved")
    script.ensure_venv()
    assert len(script.steps) == 1


def test_old_python_is_rejected(load_script):
    script = load_script("3.99")
    script.MIN_VERSION = (3, 99)
    with pytest.raises(SystemExit, match=r"needs Python 3\.99"):
        script.ensure_venv()


@pytest.mark.parametrize(
    ("version_text", "expected_message"),
    [("3.99", "is not on PATH"), ("3.9", "cannot be"), ("latest", "cannot be")],
)
def test_requested_version_has_no_fallback(
    load_script, monkeypatch, version_text, expected_message
):
    monkeypatch.setenv("GANEUM_PYTHON", version_text)
    script = load_script()
    assert script.VENV_DIRECTORY.name == f".venv-{version_text}"
    with pytest.raises(SystemExit, match=expected_message):
        script.ensure_venv()


def test_dependencies_are_reinstalled_only_when_pyproject_changes(load_script):
    script = load_script()
    script.VENV_DIRECTORY.mkdir()
    for extra in ("test", "test", ""):
        script.ensure_dependencies(extra)
    (script.ROOT_DIRECTORY / "pyproject.toml").write_text("# edited")
    script.ensure_dependencies("")
    assert [step[-1] for step in script.steps] == [".[test]", "."]


def test_source_in_a_hangul_directory_is_importable_in_an_ascii_locale(load_script):
    script = load_script()
    (script.ROOT_DIRECTORY / "src").mkdir()
    (script.ROOT_DIRECTORY / "src" / "sample_module.py").touch()
    script.ensure_venv()
    script.ensure_dependencies("")
    environment = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    subprocess.check_call([script.VENV_PYTHON, "-c", "import sample_module"], env=environment)
