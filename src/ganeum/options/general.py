"""Options that every command may have: language, parallelism, seed and output."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ganeum.i18n import _
from ganeum.options.spec import OptionSpec
from ganeum.options.types import Boolean, Choice, FilePath, Integer, Text

MAX_SEED = 2**63 - 1


@dataclass(frozen=True)
class JobCount(Integer):
    minimum: float = -1
    maximum: float = 2**31

    def parse(self, value: Any) -> int:
        if not (job_count := super().parse(value)):
            raise ValueError(value)
        return job_count

    def describe(self) -> str:
        return _("an integer of at least 1, or -1 for all cores")


LANGUAGE = OptionSpec[str | None](
    "lang",
    Choice({"en": lambda: "English", "ko": lambda: "한국어"}),
    lambda: _("Language"),
    default=None,
    help=lambda: _("Language; the locale's by default."),
    reproduced="never",
)
JOBS = OptionSpec[int | None](
    "jobs",
    JobCount(),
    lambda: _("Cores"),
    default=None,
    help=lambda: _("Cores to use; all by default."),
    reproduced="never",
)
SEED = OptionSpec[int](
    "seed",
    Integer(0, MAX_SEED),
    lambda: _("Seed"),
    default=0,
    help=lambda: _("The same seed gives the same result."),
    reproduced="always",
)

# In Python, methods of the result and `ganeum.cluster` take the place of the options below.
FORCE = OptionSpec[bool](
    "force",
    Boolean(),
    lambda: _("Replace any file"),
    default=False,
    help=lambda: _("Replace a file that is not an earlier output of the same kind."),
)
JSON = OptionSpec[bool](
    "json", Boolean(), lambda: "JSON", default=False, help=lambda: _("Print one JSON document.")
)
REPORT = OptionSpec[Path | None](
    "report",
    FilePath(),
    lambda: _("Report"),
    default=None,
    help=lambda: _("Write a report with charts."),
    metavar="OUT.html",
)
SAVE = OptionSpec[Path | None](
    "save",
    FilePath(),
    lambda: _("Model"),
    default=None,
    help=lambda: _("Save the chosen model."),
    metavar="MODEL.ganeum",
)
SCHEDULER = OptionSpec[str | None](
    "scheduler",
    Text(),
    lambda: _("Dask scheduler"),
    default=None,
    help=lambda: _("Run the fits on the Dask cluster at this address. The table is sent there."),
    metavar="ADDRESS",
)
