"""`ganeum predict` writes files that are safe to open, and never damages an existing file."""

import csv
import errno
import io
import json
import os
import subprocess
import sys
import zipfile
from typing import NamedTuple

import polars as pl
import pytest
from factories.models import generate_rows, train_model
from python_calamine import CalamineWorkbook

from ganeum.cli import main
from ganeum.tables import workbook_writer

CSV_FORMULAS = ["=1+1", "+cmd|x", "-2+3", "@SUM(A1)", "\t=1"]
WORKBOOK_MARKUP = ["{=A1}", "<r><b>x</b></r>", "http://a.b"]
PLAIN_CELLS = ["-3.5", "-1,200", "-", "007", "12345678901234567890", " 서울 "]


class CommandResult(NamedTuple):
    exit_code: int
    stdout: str
    stderr: str


@pytest.fixture
def run_command(monkeypatch, capsys):
    """Run the command line in this process."""

    def run_main(*arguments):
        monkeypatch.setattr(sys, "argv", ["ganeum", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit_info:
            main()
        return CommandResult(exit_info.value.code, *capsys.readouterr())

    return run_main


@pytest.fixture
def rows_path(tmp_path):
    notes, path = CSV_FORMULAS + WORKBOOK_MARKUP + PLAIN_CELLS, tmp_path / "새 rows.csv"
    generate_rows(len(notes)).with_columns(pl.Series("=note", notes)).write_csv(path)
    return path


def parse_csv(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


def test_csv_has_a_byte_order_mark_and_escaped_formulas(run_command, model, model_path, rows_path):
    output_path = rows_path.with_name("out.csv")
    exit_code, stdout, stderr = run_command("predict", model_path, rows_path, "-o", output_path)
    assert (exit_code, stdout) == (0, "")
    assert "Wrote 14 predictions" in stderr
    text = output_path.read_bytes().decode()
    assert text[0] == "\ufeff"
    output_rows, input_rows = parse_csv(text[1:]), parse_csv(rows_path.read_text("utf-8"))
    escaped_formulas = ["'" + formula for formula in CSV_FORMULAS]
    assert [
        row["'=note"] for row in output_rows
    ] == escaped_formulas + WORKBOOK_MARKUP + PLAIN_CELLS
    for output_row, input_row in zip(output_rows, input_rows, strict=True):
        assert list(output_row.values())[:9] == list(input_row.values())[:9]
    expected = model.predict_proba(rows_path)[:, 1].tolist()
    assert [float(row["p_yes"]) for row in output_rows] == expected
    assert run_command("predict", model_path, rows_path).stdout == text[1:]


def test_a_workbook_has_no_formulas_or_links(run_command, model, model_path, rows_path):
    output_path = rows_path.with_name("out.xlsx")
    assert run_command("predict", model_path, rows_path, "-o", output_path).exit_code == 0
    sheet = CalamineWorkbook.from_path(output_path).get_sheet_by_index(0, load_merged_cells=False)
    names, *rows = sheet.to_python()
    columns = dict(zip(names, map(list, zip(*rows, strict=True)), strict=True))
    assert columns["=note"] == [*CSV_FORMULAS, *WORKBOOK_MARKUP, -3.5, *PLAIN_CELLS[1:]]
    assert columns["p_yes"] == pytest.approx(model.predict_proba(rows_path)[:, 1])
    with zipfile.ZipFile(output_path) as archive:
        sheet_xml = archive.read("xl/worksheets/sheet1.xml")
    assert b"<f" not in sheet_xml
    assert b"hyperlink" not in sheet_xml


def test_labels_are_escaped_but_negative_numbers_are_not(run_command, tmp_path):
    table = pl.DataFrame({"x": [0, 9] * 10, "y": ["=a", "\x1b[2Jb"] * 10, "z": [-7.5, -1.5] * 10})
    model_path, rows_path = tmp_path / "model", tmp_path / "rows.csv"
    table.select("x").write_csv(rows_path)
    train_model(table.drop("z"), "y", ["linear"]).save(model_path)
    rows = parse_csv(run_command("predict", model_path, rows_path).stdout)
    assert [row["prediction"] for row in rows[:2]] == ["'=a", "\\x1b[2Jb"]
    train_model(table.select("x", pl.col("z") + pl.int_range(20) / 99), "z").save(model_path)
    rows = parse_csv(run_command("predict", model_path, rows_path).stdout)
    assert [float(row["prediction"]) < 0 for row in rows] == [True] * 20


def test_json_output_and_flag_notice(run_command, model, model_path, tmp_path):
    rows_path = tmp_path / "rows.csv"
    generate_rows(3).with_columns(age=pl.Series(["30", "5세", "40"])).write_csv(rows_path)
    exit_code, stdout, stderr = run_command("predict", model_path, rows_path, "--json")
    document = json.loads(stdout)
    assert document.pop("predictions") == model.predict_table(rows_path).to_dicts()
    assert exit_code == 0
    assert (document["rows"], document["flagged"], document["threshold"]) == (3, 1, 0.45)
    assert "line 3 (age: not a number)" in stderr
    result = run_command("predict", model_path, rows_path, "--json", "-o", tmp_path / "out.csv")
    assert json.loads(result.stdout) == document


def test_the_output_never_replaces_an_input(run_command, model_path, rows_path):
    original_contents = rows_path.read_bytes(), model_path.read_bytes()
    alias = f"{rows_path.parent}/./{rows_path.name}"
    for output_path in (rows_path, alias, model_path, rows_path.with_suffix(".pdf")):
        exit_code, stdout, stderr = run_command("predict", model_path, rows_path, "-o", output_path)
        assert (exit_code, stdout, stderr.count("\n")) == (2, "", 1)
    assert (rows_path.read_bytes(), model_path.read_bytes()) == original_contents


@pytest.fixture(params=["out.csv", "out.xlsx"])
def existing_output_path(request, rows_path):
    path = rows_path.with_name(request.param)
    path.write_text("original")
    return path


def test_a_full_disk_leaves_the_existing_output_intact(
    run_command, model_path, rows_path, existing_output_path, monkeypatch
):
    def raise_disk_full(_descriptor):
        raise OSError(errno.ENOSPC, "No space")

    monkeypatch.setattr(os, "fsync", raise_disk_full)
    result = run_command("predict", model_path, rows_path, "-o", existing_output_path, "--force")
    assert (result.exit_code, "No space" in result.stderr) == (2, True)
    assert existing_output_path.read_text() == "original"
    assert set(rows_path.parent.iterdir()) == {rows_path, existing_output_path}


def test_an_interrupted_write_leaves_the_existing_output_intact(
    model_path, rows_path, existing_output_path
):
    script = (
        "import os, signal, ganeum.cli\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"  # It may inherit SIG_IGN.
        "os.fsync = lambda descriptor: signal.raise_signal(signal.SIGINT)\n"
        "ganeum.cli.main()"
    )
    arguments = ["predict", model_path, rows_path, "-o", existing_output_path, "--force"]
    assert subprocess.run([sys.executable, "-c", script, *arguments]).returncode == 130
    assert existing_output_path.read_text() == "original"
    assert set(rows_path.parent.iterdir()) == {rows_path, existing_output_path}


def test_too_many_rows_for_a_workbook(run_command, model_path, rows_path, monkeypatch):
    monkeypatch.setattr(workbook_writer, "MAX_SHEET_ROW_COUNT", 10)
    output_path = rows_path.with_suffix(".xlsx")
    result = run_command("predict", model_path, rows_path, "-o", output_path)
    assert (result.exit_code, ".csv" in result.stderr, output_path.exists()) == (2, True, False)


def test_predicting_an_earlier_output_keeps_its_predictions(run_command, model_path, rows_path):
    output_path = rows_path.with_name("out.csv")
    run_command("predict", model_path, rows_path, "-o", output_path)
    result = run_command("predict", model_path, output_path)
    rows = parse_csv(result.stdout)
    assert [row["prediction (input)"] == row["prediction"] for row in rows] == [True] * 14
    assert '"prediction (input)"' in result.stderr


def test_explain_command(run_command, tmp_path):
    model_path = tmp_path / "model"
    train_model(generate_rows().select("review", "passed"), "passed", ["linear"]).save(model_path)
    result = run_command("explain", model_path, "great 최고")
    assert result.exit_code == 0
    for text in ("prior odds", "great", "최고", 'predicts "yes"'):
        assert text in result.stdout
    document = json.loads(run_command("explain", model_path, "great 최고", "--json").stdout)
    assert [step["word"] for step in document["weighing"]["steps"]] == ["great", "최고"]
