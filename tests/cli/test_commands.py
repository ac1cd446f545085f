"""The command line, run in a subprocess."""

import json
import os
import subprocess
import sys

import polars as pl
import pytest

import ganeum

FAST_OPTIONS = ("--target", "leftovers", "--models", "linear")
HANGUL_FILE = "급식 days.csv"


@pytest.fixture
def run_ganeum(tmp_path):
    ganeum.example("cafeteria-truth").write_csv(tmp_path / "truth.csv")
    ganeum.example("cafeteria").write_csv(tmp_path / HANGUL_FILE)

    def run_process(*arguments, python_options=(), **environment):
        return subprocess.run(
            [sys.executable, *python_options, "-m", "ganeum", *arguments],
            capture_output=True,
            encoding="utf-8",
            cwd=tmp_path,
            env=os.environ | {"PYTHONIOENCODING": "utf-8"} | environment,
        )

    return run_process


def list_imported_modules(process):
    """Parse the output of `-X importtime`."""
    return {line.rsplit("|", 1)[-1].strip() for line in process.stderr.splitlines()}


def test_json_output_is_one_document_equal_to_the_python_result(run_ganeum, tmp_path):
    options = ("--target", "leftovers", "--json", "--save", "m.ganeum")
    process = run_ganeum("evaluate", HANGUL_FILE, *options)
    expected = ganeum.evaluate(tmp_path / HANGUL_FILE, "leftovers").to_dict()
    assert json.loads(process.stdout) == expected
    assert "m.ganeum" in process.stderr
    assert ganeum.load(tmp_path / "m.ganeum").evaluation["metrics"] == expected["metrics"]


@pytest.mark.parametrize(
    ("arguments", "expected_text"),
    [
        (("evaluate", "missing.csv", *FAST_OPTIONS), '"missing.csv"'),
        (("evaluate", "truth.csv", "--target", "lefovers"), '"leftovers"'),
        (("evaluate", "truth.csv", *FAST_OPTIONS, "--save", "truth.csv"), "already in use"),
        (
            ("evaluate", "truth.csv", *FAST_OPTIONS, "--report", "nowhere/r.html"),
            '"nowhere" does not exist',
        ),
        (("evaluate", "truth.csv", *FAST_OPTIONS, "--jobs", "0"), '--jobs cannot be "0"'),
        (("example", "iris", "-o", "truth.csv"), "already exists"),
        (("serve", "--port", "70000"), "--port"),
        (("--lang", "fr", "example"), "--lang"),
    ],
)
def test_user_error_prints_one_line_and_exits_with_2(
    run_ganeum, tmp_path, arguments, expected_text
):
    original_content = (tmp_path / "truth.csv").read_bytes()
    process = run_ganeum(*arguments)
    assert (process.returncode, process.stdout, len(process.stderr.splitlines())) == (2, "", 1)
    assert expected_text in process.stderr
    assert (tmp_path / "truth.csv").read_bytes() == original_content


@pytest.mark.parametrize(
    "arguments",
    [(), ("nonsense",), ("evaluate", "truth.csv"), ("evaluate", "truth.csv", "x", *FAST_OPTIONS)],
)
def test_usage_error_prints_usage_and_exits_with_2(run_ganeum, arguments):
    process = run_ganeum(*arguments)
    assert (process.returncode, process.stdout) == (2, "")
    assert process.stderr.startswith("Usage: ganeum")


def test_score_accepts_several_columns_after_one_flag(run_ganeum, tmp_path):
    frame = ganeum.example("cafeteria-truth").with_columns(other=pl.lit("low"))
    frame.write_csv(tmp_path / "predictions.csv")
    columns = ("--actual", "leftovers", "--predicted", "true_leftovers", "other")
    document = json.loads(run_ganeum("score", "predictions.csv", *columns, "--json").stdout)
    assert [model["score"] for model in document["models"][1:]] == [219 / 240, 143 / 240]


def test_control_characters_and_rich_markup_are_printed_literally(run_ganeum, tmp_path):
    labels = {"high": "\x1b[2J[red]x", "low": "[/]"}
    frame = ganeum.example("cafeteria").with_columns(pl.col("leftovers").replace(labels))
    frame.write_csv(tmp_path / "escapes.csv")
    process = run_ganeum("evaluate", "escapes.csv", *FAST_OPTIONS)
    assert r"\x1b[2J[red]x" in process.stdout
    assert "\x1b" not in process.stdout + process.stderr


def test_korean_by_option_by_locale_and_on_an_ascii_console(run_ganeum):
    arguments = ("evaluate", HANGUL_FILE, *FAST_OPTIONS, "--lang", "ko")
    assert "기준선" in run_ganeum(*arguments).stdout
    assert "예측" in run_ganeum("--help", LANGUAGE="ko_KR").stdout
    ascii_process = run_ganeum(*arguments, PYTHONIOENCODING="ascii")
    assert ascii_process.returncode == 0
    assert "Korean" in ascii_process.stderr


@pytest.mark.parametrize("command", ["evaluate", "lab bayes"])
def test_help_imports_no_heavy_library(run_ganeum, command):
    process = run_ganeum(*command.split(), "--help", python_options=("-X", "importtime"))
    module_names = list_imported_modules(process)
    assert "--json" in process.stdout
    assert "click" in module_names
    assert not module_names & {"numpy", "polars", "numba", "fastapi", "pydantic", "rich"}
