"""A command replaces only an earlier output of its kind, and refuses others before the work."""

import errno
import io
import os
import sys
import zipfile
from pathlib import Path

import openpyxl
import pytest
from factories.models import generate_rows, train_model

import ganeum
from ganeum.cli.app import build_cli
from ganeum.runtime.errors import UserError
from ganeum.runtime.files import open_atomic_writer

TESTS_DIRECTORY = Path(__file__).parents[1]
EVALUATE = "evaluate rows.csv --target passed --models linear"
SCORE = "score rows.csv --actual score --predicted age"
COMMANDS = {  # each command that writes a file, with the kind of that file
    f"{EVALUATE} --save": "model",
    f"{EVALUATE} --report": "report",
    f"{SCORE} --report": "report",
    "train rows.csv --target passed --report": "report",
    "lab normal rows.csv --report": "report",
    "predict model.ganeum rows.csv -o": "predictions",
    "example xor -o": "example",
}
RELEASED_REPORT = b"""<!doctype html>
<html lang="ko">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="generator" content="ganeum 0.1.0">
"""


class WorkStartedError(Exception):
    pass


def run_command(command):
    cli = build_cli()
    with cli.make_context(cli.name, command.split()) as context:
        cli.invoke(context)


def build_archive(name, content):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(name, content)
    return buffer.getvalue()


FILES = {  # content, and the kind of output that it is
    b"": "any",
    (TESTS_DIRECTORY / "predict" / "samples" / "1" / "binary.ganeum").read_bytes(): "model",
    RELEASED_REPORT: "report",
    (TESTS_DIRECTORY / "cli" / "samples" / "predictions-0.1.0.xlsx").read_bytes(): "predictions",
    "\ufeffage,prediction,p_no,p_yes,flags\n30,yes,0.25,0.75,\n".encode(): "predictions",
    b'"a\nb"\tprediction\tflags\n1\t2\t\n': "predictions",
    b"age,inserted in Excel,prediction,flags\r\n30,yes,1.5,\r\n": None,
    b"x1,x2,y\n0,0,0\n0,1,1\n1,0,1\n1,1,0\n": "example",
    b"x1,x2,y\n0,0,0\n0,1,1\n1,0,1\n1,1,1\n": None,
    b"age,prediction,flags,checked\n30,1.5,,yes\n": None,
    b"age,prediction,checked,flags\n30,1.5,yes,\n": None,
    b"age,prediction\n30,1.5\n": None,
    b"<!doctype html><html><head></head><body>Made with ganeum 0.1.0": None,
    build_archive("model.json", '{"format": "layers-model"}'): None,
    b"PK\x03\x04\xff\x00": None,
}


@pytest.fixture(scope="module")
def model():
    return train_model(generate_rows(30).select("age", "passed"), "passed", ["linear"])


@pytest.fixture(autouse=True)
def working_directory(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    generate_rows(30).select("age", "score", "passed").write_csv("rows.csv")
    model.save("model.ganeum")


@pytest.fixture
def stop_at_work(monkeypatch):
    """Make each command raise WorkStartedError where it would start to compute or write."""

    def raise_work_started(*_arguments, **_options):
        raise WorkStartedError

    for name in (
        "evaluation.pipeline.evaluate",
        "evaluation.scoring.score",
        "training.pipeline.train",
        "labs.runner.call_lab",
        "inference.model.load",
        "options.output_paths.open_atomic_writer",
    ):
        monkeypatch.setattr(f"ganeum.{name}", raise_work_started)


@pytest.mark.usefixtures("stop_at_work")
@pytest.mark.parametrize("command", COMMANDS)
def test_only_an_empty_file_or_one_of_the_same_kind_is_replaced(command):
    for content, kind in FILES.items():
        Path("out.csv").write_bytes(content)
        if kind in ("any", COMMANDS[command]):
            with pytest.raises(WorkStartedError):
                run_command(f"{command} out.csv")
        else:
            with pytest.raises(UserError, match=r'"out.csv" already exists.*--force'):
                run_command(f"{command} out.csv")
        assert Path("out.csv").read_bytes() == content
    with pytest.raises(WorkStartedError):
        run_command(f"{command} out.csv --force")


@pytest.mark.usefixtures("stop_at_work")
@pytest.mark.parametrize("command", [command for command in COMMANDS if "rows.csv" in command])
def test_force_never_replaces_an_input(command):
    Path("symbolic.csv").symlink_to("rows.csv")
    Path("hard.csv").hardlink_to("rows.csv")
    for alias in ("~/rows.csv", "symbolic.csv", "hard.csv", "absent/../rows.csv"):
        for line in (f"{command} {alias}", f"{command.replace('rows.csv', alias)} rows.csv"):
            with pytest.raises(UserError, match="already in use"):
                run_command(f"{line} --force")


@pytest.mark.usefixtures("stop_at_work")
def test_two_new_outputs_must_differ_by_more_than_case():
    with pytest.raises(UserError, match="already in use"):
        run_command(f"{EVALUATE} --save OUT --report ~/out")


@pytest.mark.parametrize(
    ("command", "name"),
    [
        (f"{SCORE} --report", "out.html"),
        *(("predict model.ganeum rows.csv -o", name) for name in ("~o.csv", "o.tsv", "o.xlsx")),
        *(("example xor -o", name) for name in ("out.csv", "out.tsv", "out.xlsx")),
    ],
)
def test_a_command_can_be_forced_and_then_repeated(command, name):
    Path(name).write_text("original")
    run_command(f"{command} {name} --force")
    assert Path(name).read_bytes() != b"original"
    run_command(f"{command} ~/{name}")
    assert {path.name for path in Path().iterdir()} == {"rows.csv", "model.ganeum", name}


@pytest.mark.parametrize(
    "edit",
    [lambda book: book.create_sheet("notes"), lambda book: book.active.insert_cols(2)],
)
def test_a_workbook_of_predictions_that_was_edited_is_refused(edit):
    run_command("predict model.ganeum rows.csv -o out.xlsx")
    workbook = openpyxl.load_workbook("out.xlsx")
    edit(workbook)
    workbook.save("out.xlsx")
    with pytest.raises(UserError, match="not an unedited predictions file"):
        run_command("predict model.ganeum rows.csv -o out.xlsx")


def test_python_mirrors_the_commands(model):
    result = ganeum.score("rows.csv", actual="score", predicted="age")
    for save in (result.save_report, model.save):
        Path("out").write_text("original")
        with pytest.raises(UserError, match="`force`"):
            save("~/out")
        save("~/out", force=True)
        save("out")
        with pytest.raises(UserError, match="is an input"):
            save("~/rows.csv", force=True)
    ganeum.load("out").save("out")


@pytest.mark.usefixtures("stop_at_work")
@pytest.mark.parametrize("command", COMMANDS)
def test_a_file_that_is_open_in_excel_is_refused_before_the_work(command, monkeypatch):
    """On Windows, a sharing violation makes `open` raise EACCES."""
    open_path = Path.open

    def open_unless_locked(path, mode="r", *arguments, **options):
        if path.name == "out.xlsx" and mode != "rb":
            raise PermissionError(errno.EACCES, "Permission denied")
        return open_path(path, mode, *arguments, **options)

    Path("out.xlsx").touch()
    monkeypatch.setattr(Path, "open", open_unless_locked)
    with pytest.raises(UserError, match=r'"out.xlsx".*open in Excel.*close it'):
        run_command(f"{command} out.xlsx --force")


@pytest.mark.parametrize("platform", [sys.platform, "darwin"])
def test_an_output_has_no_name_until_it_is_complete(platform, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "platform", platform)  # Only Linux can link an unnamed file.
    path = tmp_path / "new" / "out"
    path.parent.mkdir()
    for expected_mode in (Path("rows.csv").stat().st_mode, 0o100640):
        names = os.listdir(path.parent)  # noqa: PTH208
        with open_atomic_writer(path) as file:
            file.write(str(expected_mode).encode())
            assert os.listdir(path.parent) == names  # noqa: PTH208
        assert (path.read_text(), path.stat().st_mode) == (str(expected_mode), expected_mode)
        path.chmod(0o640)
