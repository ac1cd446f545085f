"""Options that turn a table into a dataset: the target, and the roles of the other columns."""

from ganeum.i18n import _
from ganeum.options.reading import ReadOptions
from ganeum.options.spec import OptionSpec
from ganeum.options.types import Choice, ColumnName, ColumnNames, Text
from ganeum.runtime.errors import UserError

TARGET = OptionSpec[str](
    "target",
    ColumnName(),
    lambda: _("Target"),
    default="",
    help=lambda: _("The column to predict."),
    required=True,
)
TASK = OptionSpec[str | None](
    "task",
    Choice(
        {
            "binary": lambda: _("Binary: two labels"),
            "multiclass": lambda: _("Multiclass: several labels"),
            "regression": lambda: _("Regression: a number"),
        }
    ),
    lambda: _("Task"),
    default=None,
    help=lambda: _("The kind of target; inferred from its values by default."),
)
POSITIVE = OptionSpec[str | None](
    "positive",
    Text(),
    lambda: _("Positive label"),
    default=None,
    help=lambda: _("The label that counts as yes."),
    metavar="LABEL",
)
GROUP = OptionSpec[str | None](
    "group",
    ColumnName(),
    lambda: _("Group column"),
    default=None,
    help=lambda: _("Rows with the same value in this column stay on one side of every split."),
)
TIME = OptionSpec[str | None](
    "time",
    ColumnName(),
    lambda: _("Time column"),
    default=None,
    help=lambda: _("Test forward in time by this column."),
)
IGNORE = OptionSpec[tuple[str, ...]](
    "ignore", ColumnNames(), lambda: _("Ignore"), default=(), help=lambda: _("Exclude a column.")
)
KEEP = OptionSpec[tuple[str, ...]](
    "keep",
    ColumnNames(),
    lambda: _("Keep"),
    default=(),
    help=lambda: _("Use a column that a check would exclude."),
)
SPLIT = OptionSpec[str](
    "split",
    Choice({"auto": lambda: _("Automatic"), "rows": lambda: _("Individual rows")}),
    lambda: _("Split"),
    default="auto",
    help=lambda: _("rows: shuffle individual rows, regardless of duplicates, groups and dates."),
)


class DatasetOptions(ReadOptions):
    """The options of `prepare_dataset`, and so of every command that trains on a table."""

    target = TARGET
    task = TASK
    positive = POSITIVE
    group = GROUP
    time = TIME
    ignore = IGNORE
    keep = KEEP
    split = SPLIT

    def validate(self) -> None:
        super().validate()
        if self.split == "rows" and (self.group is not None or self.time is not None):
            message = _("{split} shuffles individual rows, and excludes {group} and {time}.")
            split = SPLIT.format_usage("rows")
            raise UserError(message.format(split=split, group=GROUP, time=TIME))
