"""The command, the summary and the report."""

import json
import shlex
import signal
import subprocess
import sys

import polars as pl
import pytest
from click.testing import CliRunner

import ganeum
from ganeum.cli.app import build_cli
from ganeum.reporting.training.common import format_plan_command

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def table_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ganeum.example("cafeteria-truth").write_csv("my days.csv")
    return "my days.csv"


def run_json_command(*arguments):
    return json.loads(CliRunner().invoke(build_cli(), [*arguments, "--json"]).stdout)


@pytest.mark.parametrize(
    "options",
    [
        {"true_labels": "true_leftovers", "cost_fp": 4, "cost_fn": 1, "patience": 9, "k": [1, 2]},
        {"ignore": "true_leftovers", "shuffle": False, "scale_on_all_rows": True, "twins": 0},
        {"seed": "1..3,7", "lr": "0.1,2", "positive": "low", "kinds": {"pe_class": "category"}},
        {"group": "menu_heat", "split_seed": "1..3", "lr": 1 / 3},
        {"time": "temperature", "keep": "pe_class"},
    ],
)
def test_reported_command_gives_the_same_document(table_path, options):
    result = ganeum.train(table_path, "leftovers", epochs=40, **options)
    assert run_json_command(*shlex.split(format_plan_command(result.plan))[1:]) == result.to_dict()


def test_json_has_the_documented_keys(table_path):
    arguments = ["--target", "leftovers", "--no-shuffle", "--twins", "0"]
    document = run_json_command("train", table_path, *arguments)
    (run,) = document["runs"]
    assert set(document["baseline"]) == {"train", "test"}
    assert {"hidden", "lr", "epochs", "seed", "loss", "best_test_epoch", "saturated"} < set(run)
    assert run["split_seed"] is run["stable"] is None
    assert {"accuracy", "loss", "tp", "fp", "fn", "tn"} < set(run["train"]) == set(run["test"])
    assert len(run["curves"]["train"]) == len(run["curves"]["test"]) == 300


@pytest.mark.parametrize("language", ["en", "ko"])
@pytest.mark.parametrize("options", [{}, {"seed": "1..50"}, {"hidden": "1..99", "epochs": 20}])
def test_summary_fits_one_screen(language, options):
    result = ganeum.train(ganeum.example("cafeteria"), "leftovers", lang=language, **options)
    assert len(repr(result).splitlines()) <= 26
    assert ("기준선" if language == "ko" else "baseline") in repr(result)


def test_unstable_run_shows_only_ranges(train_cafeteria):
    result = train_cafeteria(scale="none")
    low, high = result.run.ranges.test
    assert f"Right on {low:.1%} to {high:.1%} of 72" in repr(result)
    assert "Precision" not in repr(result)


def test_report_contains_no_rows():
    table = ganeum.example("cafeteria").with_columns(pl.col("temperature") + 1000.00771)
    html = ganeum.train(table, "leftovers")._repr_html_()
    interior_values = table["temperature"].unique().sort()[1:-1]
    assert "80.6%" in html
    assert not [value for value in interior_values if f"{value:.5f}" in html]


@pytest.mark.parametrize("options", [{}, {"hidden": "2,3", "lr": "0.01,0.1", "seed": "1..3"}])
def test_report_draws_charts_and_escapes_markup(page, tmp_path, options):
    iris = ganeum.example("iris").with_columns(pl.col("species") + MARKUP)
    iris.columns = [MARKUP + name for name in iris.columns]
    report_path = tmp_path / "report.html"
    ganeum.train(iris, MARKUP + "species", epochs=20, **options).save_report(report_path)
    page.goto(report_path.as_uri())
    page.wait_for_selector(".plot .main-svg")
    assert page.locator("img[src=x]").count() == 0
    assert MARKUP in page.inner_text("h1")


def test_ctrl_c_ends_a_sweep_without_a_traceback(table_path):
    program = "from ganeum.cli import main, output; output.LOG_INTERVAL_SECONDS = 0; main()"
    arguments = ["--target", "leftovers", "--seed", "1..2000", "--epochs", "50000"]
    command = [sys.executable, "-c", program, "train", table_path, *arguments]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        next(line for line in process.stderr if b"/ 2,000" in line)
        process.send_signal(signal.SIGINT)
        assert b"Traceback" not in process.communicate(timeout=30)[1]
    assert process.returncode == 130
