"""Arguments, paths and console output under an ASCII locale and a real ko_KR.EUC-KR one."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import ganeum

ENCODING = "euc-kr"
# Each mode is a PYTHONUTF8 value and a script. The first reproduces Python 3.15's default on 3.14.
PYTHON_MODES = {
    "implicit UTF-8 mode": ("1", "import os; os.environ.pop('PYTHONUTF8', None)"),
    "default": ("", ""),
}
TABLE_TEXT = "점수,예측\n" + "".join(f"{index},{index + index % 3}\n" for index in range(40))


@pytest.fixture(scope="module")
def locale_environment(tmp_path_factory):
    directory = tmp_path_factory.mktemp("locales")
    command = ["localedef", "-f", "EUC-KR", "-i", "ko_KR", directory / "ko_KR.EUC-KR"]
    if shutil.which("localedef") is None or subprocess.call(command):
        pytest.skip("localedef cannot build ko_KR.EUC-KR")
    return os.environ | {"LOCPATH": str(directory), "LC_ALL": "ko_KR.EUC-KR", "LANGUAGE": ""}


@pytest.fixture
def run_ganeum(locale_environment, tmp_path):
    """Return a runner of the command line in `tmp_path`. Arguments and output are bytes.

    It reaches the installation through links in `install_name`, so that the path of the clone does
    not matter: without UTF-8 mode, Python cannot import from a UTF-8 Hangul path in this locale.
    """

    def run_command(*arguments, mode, install_name="install", locale_name=None):
        install_directory = tmp_path / install_name
        if not install_directory.exists():
            install_directory.mkdir()
            (install_directory / "venv").symlink_to(sys.prefix)
            (install_directory / "src").symlink_to(Path(ganeum.__file__).parents[1])
        python = install_directory / "venv" / Path(sys.executable).relative_to(sys.prefix)
        utf8_value, setup_script = mode
        environment = {"PYTHONUTF8": utf8_value, "PYTHONPATH": str(install_directory / "src")}
        if locale_name:
            environment |= {"LC_ALL": locale_name, "PYTHONCOERCECLOCALE": "0"}
        return subprocess.run(
            [python, "-c", f"{setup_script}\nfrom ganeum.cli import main\nmain()", *arguments],
            cwd=tmp_path,
            env=locale_environment | environment,
            capture_output=True,
        )

    return run_command


def encode_arguments(command_line):
    return command_line.encode(ENCODING).split()


@pytest.mark.parametrize("mode", PYTHON_MODES.values(), ids=PYTHON_MODES)
def test_arguments_paths_and_output_use_the_locale_encoding(run_ganeum, tmp_path, mode):
    (tmp_path / os.fsdecode("성적.csv".encode(ENCODING))).write_text(TABLE_TEXT, "utf-8")
    arguments = encode_arguments(
        "evaluate 성적.csv --target 점수 --models linear --report=보고서.html"
    )
    process = run_ganeum(*arguments, mode=mode)
    assert process.returncode == 0, process.stderr
    assert "기준선" in process.stdout.decode(ENCODING)
    assert "보고서.html" in process.stderr.decode(ENCODING)
    report = (tmp_path / os.fsdecode("보고서.html".encode(ENCODING))).read_text("utf-8")
    assert "성적.csv" in report
    assert "점수" in report


@pytest.mark.parametrize("mode", PYTHON_MODES.values(), ids=PYTHON_MODES)
def test_utf8_file_name_is_found_and_json_stays_utf8(run_ganeum, tmp_path, mode):
    (tmp_path / "한글 표.csv").write_text(TABLE_TEXT, "utf-8")
    arguments = encode_arguments("--actual 점수 --predicted 예측 --json")
    process = run_ganeum("score", "한글 표.csv".encode(), *arguments, mode=mode)
    assert process.returncode == 0, process.stderr
    assert '"점수"' in process.stdout.decode("utf-8")


def test_installation_in_a_utf8_hangul_directory_decodes_arguments(run_ganeum, tmp_path):
    (tmp_path / "table.csv").write_text(TABLE_TEXT, "utf-8")
    arguments = encode_arguments("score table.csv --actual 점수 --predicted 없음")
    mode = PYTHON_MODES["implicit UTF-8 mode"]
    process = run_ganeum(*arguments, mode=mode, install_name="한글 폴더")
    assert process.returncode == 2
    assert '"없음"' in process.stderr.decode(ENCODING)


def test_installation_in_a_hangul_directory_runs_in_an_ascii_locale(run_ganeum, tmp_path):
    (tmp_path / "table.csv").write_text(TABLE_TEXT, "utf-8")
    arguments = ("score", "table.csv", "--actual", "점수", "--predicted", "예측")
    process = run_ganeum(*arguments, mode=("0", ""), install_name="한글 폴더", locale_name="C")
    assert process.returncode == 0, process.stderr
    assert "\\uc810\\uc218" in process.stdout.decode("ascii")


def test_explicit_utf8_mode_is_respected(run_ganeum):
    assert "모델" in run_ganeum("--help", mode=("1", "")).stdout.decode("utf-8")
