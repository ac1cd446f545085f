"""Options that only the command line has: positional arguments, output files and the server."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from ganeum.i18n import _
from ganeum.options.general import FORCE, JOBS, JSON, LANGUAGE, REPORT, SAVE, SCHEDULER
from ganeum.options.option_set import OptionSet
from ganeum.options.spec import OptionSpec
from ganeum.options.types import Boolean, FilePath, Integer, Text


@dataclass(frozen=True, eq=False)
class PositionalSpec[T](OptionSpec[T]):
    """A positional argument. Its label is its help text, and messages name it by `metavar`."""

    def __str__(self) -> str:
        return self.metavar or self.name


@dataclass(frozen=True, eq=False)
class ShortFlagSpec[T](OptionSpec[T]):
    """An option that also has a one-letter flag."""

    short_flag: str = field(kw_only=True)


SOURCE = PositionalSpec[Path](
    "source",
    FilePath(),
    lambda: _("A CSV file, a workbook or Parquet."),
    default=Path(),
    required=True,
    metavar="FILE",
)
MODEL_PATH = replace(
    SOURCE,
    name="model",
    label=lambda: _("A model saved by evaluate --save."),
    metavar="MODEL.ganeum",
)
OUTPUT = ShortFlagSpec[Path | None](
    "output",
    FilePath(),
    lambda: _("A .csv or .xlsx file to write."),
    default=None,
    metavar="OUT",
    short_flag="-o",
)
PORT = OptionSpec[int](
    "port", Integer(0, 65535), lambda: _("The port; 0 takes any free one."), default=8765
)
BROWSER = OptionSpec[bool](
    "browser", Boolean(), lambda: _("Whether to open the browser."), default=True
)
CLASSROOM = OptionSpec[bool](
    "classroom",
    Boolean(),
    lambda: _("Let a class on your network join with a code."),
    default=False,
)
LESSONS = OptionSpec[Path | None](
    "lessons", FilePath(), lambda: _("Use your own lesson files."), default=None, metavar="DIR"
)
ANSWERS = OptionSpec[Path | None](
    "answers",
    FilePath(),
    lambda: _("The SQLite database that stores the answers."),
    default=None,
    metavar="FILE",
)
PYODIDE = OptionSpec[Path | None](
    "pyodide",
    FilePath(),
    lambda: _("A copy of Pyodide, for lessons offline."),
    default=None,
    metavar="DIR",
)


class CommandOptions(OptionSet):
    """The options that a command handles itself, instead of passing them to a Python function."""

    language = LANGUAGE


class ResultCommandOptions(CommandOptions):
    report_path = REPORT
    force = FORCE
    is_json = JSON


class ScoreCommandOptions(ResultCommandOptions):
    source = SOURCE


class TrainCommandOptions(ResultCommandOptions):
    source = SOURCE
    scheduler_address = SCHEDULER


class EvaluateCommandOptions(TrainCommandOptions):
    model_path = SAVE


class LabCommandOptions(ResultCommandOptions):
    job_count = JOBS


class TableLabCommandOptions(LabCommandOptions):
    source = PositionalSpec[Path | None](
        SOURCE.name,
        FilePath(),
        lambda: _("Your own table, in place of made-up data."),
        default=None,
        metavar=SOURCE.metavar,
    )


class PredictCommandOptions(CommandOptions):
    model_path = MODEL_PATH
    source = SOURCE
    output_path = OUTPUT
    force = FORCE
    is_json = JSON


class ExplainCommandOptions(CommandOptions):
    model_path = MODEL_PATH
    text = PositionalSpec[str](
        "text",
        Text(),
        lambda: _("The message, in quotes."),
        default="",
        required=True,
        metavar="TEXT",
    )
    is_json = JSON


class ExampleOptions(CommandOptions):
    name = PositionalSpec[str | None](
        "name",
        Text(),
        lambda: _("Leave it out to list the examples."),
        default=None,
        metavar="NAME",
    )
    output_path = OUTPUT
    force = FORCE


class ServeOptions(CommandOptions):
    port = PORT
    opens_browser = BROWSER
    is_classroom = CLASSROOM
    lessons_path = LESSONS
    answers_path = ANSWERS
    pyodide_directory = PYODIDE
    job_count = JOBS


class CopyLessonsOptions(CommandOptions):
    output_directory = replace(
        SOURCE,
        name="directory",
        label=lambda: _("The directory to write the lesson files to."),
        metavar="DIR",
    )
    force = FORCE


class CheckLessonsOptions(CommandOptions):
    path = replace(
        SOURCE,
        name="path",
        label=lambda: _("A lesson file, or a directory of them."),
        metavar="PATH",
    )
