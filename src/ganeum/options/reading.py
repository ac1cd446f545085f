"""Options that override the table reader's detection. None leaves a decision to the reader."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from ganeum.i18n import _
from ganeum.options.option_set import OptionSet
from ganeum.options.spec import OptionSpec
from ganeum.options.types import Boolean, Choice, Integer, Text, ValueType
from ganeum.runtime.errors import UserError

type ColumnKind = Literal["number", "category", "text", "date"]
type DecimalMark = Literal[".", ","]
type DateOrder = Literal["dmy", "mdy", "ymd"]

COLUMN_KINDS = Choice(
    {
        "number": lambda: _("number"),
        "category": lambda: _("category"),
        "text": lambda: _("text"),
        "date": lambda: _("date"),
    }
)
DATE_ORDERS: tuple[DateOrder, ...] = ("dmy", "mdy", "ymd")


@dataclass(frozen=True)
class SheetReference(Text):
    """A sheet's name, or its 1-based position."""

    metavar: ClassVar[str] = "NAME"

    def parse(self, value: Any) -> Any:
        return value if isinstance(value, int) else super().parse(value)


@dataclass(frozen=True)
class Separator(Choice):
    metavar: ClassVar[str] = "CHAR"

    def describe(self) -> str:
        return _("tab, a space, or one of , ; | : ^ ~")

    def format(self, value: Any) -> str:
        return "tab" if value == "\t" else str(value)


@dataclass(frozen=True)
class ColumnKindMapping(ValueType[dict[str, str]]):
    """A mapping from column name to kind, or `COL=KIND` texts."""

    metavar: ClassVar[str] = "COL=KIND"
    is_repeatable: ClassVar[bool] = True

    def parse(self, value: Any) -> dict[str, str]:
        if not isinstance(value, Mapping):
            texts = [value] if isinstance(value, str) else value
            value = dict(str(text).rsplit("=", 1) for text in texts)
        return {str(name): COLUMN_KINDS.parse(kind) for name, kind in value.items()}

    def describe(self) -> str:
        phrase = _("a kind for each column, as in zip=category, where a kind is {kinds}")
        return phrase.format(kinds=COLUMN_KINDS.describe())

    def format(self, value: Any) -> str:
        return ",".join(self.format_all(value))

    def format_all(self, value: Any) -> list[str]:
        return [f"{name}={kind}" for name, kind in value.items()]


@dataclass(frozen=True)
class MissingCodes(ValueType[tuple[str, ...]]):
    """`CODE` or `COL=CODE` texts, or a mapping from column name to one or more codes."""

    metavar: ClassVar[str] = "CODE"
    is_repeatable: ClassVar[bool] = True

    def parse(self, value: Any) -> tuple[str, ...]:
        if isinstance(value, Mapping):
            return tuple(f"{name}={code}" for name in value for code in self.parse(value[name]))
        return tuple(map(Text().parse, [value] if isinstance(value, str | int | float) else value))

    def describe(self) -> str:
        return _("a code such as -999, or COL=CODE for one column")

    def format(self, value: Any) -> str:
        return ",".join(value)

    def format_all(self, value: Any) -> list[str]:
        return list(value)


ENCODING = OptionSpec[str | None](
    "encoding",
    Text(),
    lambda: _("Encoding"),
    default=None,
    help=lambda: _("The text encoding, such as cp949."),
    metavar="NAME",
)
SHEET = OptionSpec[str | int | None](
    "sheet",
    SheetReference(),
    lambda: _("Sheet"),
    default=None,
    help=lambda: _("A workbook's sheet, by name or number."),
)
HEADER = OptionSpec[bool | None](
    "header",
    Boolean(),
    lambda: _("Header row"),
    default=None,
    help=lambda: _("Whether a row names the columns."),
)
HEADER_ROW = OptionSpec[int | None](
    "header_row",
    Integer(1, 10_000_000),
    lambda: _("Header line"),
    default=None,
    help=lambda: _("The line that holds the column names."),
)
MISSING = OptionSpec[tuple[str, ...]](
    "missing",
    MissingCodes(),
    lambda: _("Missing-value codes"),
    default=(),
    help=lambda: _("A cell that means no answer, or COL=CODE. none keeps every code as a value."),
)
SEPARATOR = OptionSpec[str | None](
    "separator",
    Separator(
        {
            ",": lambda: _("Comma"),
            ";": lambda: _("Semicolon"),
            "\t": lambda: _("Tab"),
            "|": lambda: _("Vertical bar"),
            " ": lambda: _("Space"),
            ":": lambda: ":",
            "^": lambda: "^",
            "~": lambda: "~",
        },
        aliases={"tab": "\t", "\\t": "\t"},
    ),
    lambda: _("Separator"),
    default=None,
    help=lambda: _("The field separator: , ; | or tab."),
)
DECIMAL = OptionSpec[DecimalMark | None](
    "decimal",
    Choice({".": lambda: "1,234.5", ",": lambda: "1.234,5"}),
    lambda: _("Decimal mark"),
    default=None,
    help=lambda: _("The decimal mark."),
)
DATES = OptionSpec[DateOrder | None](
    "dates",
    Choice(
        {
            "dmy": lambda: _("Day, month, year"),
            "mdy": lambda: _("Month, day, year"),
            "ymd": lambda: _("Year, month, day"),
        }
    ),
    lambda: _("Date order"),
    default=None,
    help=lambda: _("The order of day, month and year."),
)
KINDS = OptionSpec[Mapping[str, ColumnKind] | None](
    "kinds",
    ColumnKindMapping(),
    lambda: _("Column kind"),
    default=None,
    help=lambda: _("Read a column as number, category, text or date."),
    cli_name="kind",
)
KEEP_TOTALS = OptionSpec[bool](
    "keep_totals",
    Boolean(),
    lambda: _("Keep total rows"),
    default=False,
    help=lambda: _("Keep rows that are totals or summaries of other rows."),
)


class ReadOptions(OptionSet):
    encoding = ENCODING
    sheet = SHEET
    header = HEADER
    header_row = HEADER_ROW
    separator = SEPARATOR
    decimal = DECIMAL
    dates = DATES
    kinds = KINDS
    missing = MISSING
    keep_totals = KEEP_TOTALS

    def validate(self) -> None:
        super().validate()
        if self.header is False and self.header_row is not None:
            message = _("{header_row} selects a header, and excludes {no_header}.")
            no_header = HEADER.format_usage(False)
            raise UserError(message.format(header_row=HEADER_ROW, no_header=no_header))
