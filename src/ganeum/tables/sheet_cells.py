"""Conversion of columns to worksheet cells that keep its values and show them as given."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import batched

import numpy as np
import polars as pl

from ganeum.options.reading import ColumnKind
from ganeum.tables.dates import UNIX_EPOCH_SERIAL
from ganeum.tables.parsing import parse_cells
from ganeum.tables.stored_cells import BOOLEAN_FORMAT, GENERAL_FORMAT
from ganeum.tables.table import DEFAULT_FORMAT, ColumnFormat, cast_to_text

BATCH_CELL_COUNT = 50_000
MAX_EXACT_INTEGER = 10**15  # Excel drops every digit after the fifteenth.
MAX_GENERAL_INTEGER = 10**11  # From here, the General format shows scientific notation.
MAX_DOUBLE_DIGIT_COUNT = 17
MIN_DATE = datetime(1900, 3, 1)  # Excel has no earlier serial numbers that others read alike.
MICROSECONDS_PER_DAY = 86_400_000_000
INTEGER = "0|[1-9][0-9]*"
PLAIN_NUMBER = rf"^-?(?:{INTEGER})(?:\.[0-9]{{1,30}})?%?$"
FORMATTED_NUMBER = (
    rf"^-?(?:{INTEGER}|[1-9][0-9]{{0,2}}(?:,[0-9]{{3}})+)?(?:\.[0-9]{{1,30}})?"
    r"(?:%|[eE][-+]?[0-9]{1,2})?$"
)
# As numbers, 02134 and the version 1.10 would equal 2134 and 1.1. The comma of 1,234 is ambiguous.
AMBIGUOUS_NUMBER = r"^(?:0[0-9]+|[0-9]{16,}|[0-9]+\.[0-9]*[1-9]0+|[0-9]+,[0-9.,]+)$"
MIN_AMOUNT_FRACTION_COUNT = 10  # distinct fractions of one length, which distinguish amounts
DATE = (
    r"^(?<first>[0-9]{4}|[0-9]{1,2})(?<after_first>[-./년] ?)(?<second>[0-9]{1,2})"
    r"(?<after_second>[-./월] ?)(?<third>[0-9]{4}|[0-9]{1,2})(?<after_third>[.일]?)"
    r"(?:(?<before_time>[ T])(?<hour>[01]?[0-9]|2[0-3]):[0-9]{2}"
    r"(?:(?<seconds>:[0-5][0-9])(?<fraction>\.[0-9]{1,3})?)?)?$"
)

CELL = pl.col("cell")


@dataclass(frozen=True, eq=False)
class ColumnNotation:
    """What is known of a column beyond its values."""

    kind: ColumnKind | None = None  # None if no model reads the column
    format: ColumnFormat = DEFAULT_FORMAT
    stored_cells: pl.Series | None = None  # if the source is a workbook
    number_format: str | None = None  # for computed numbers


def convert_to_sheet_cells(
    frame: pl.DataFrame, notations: Sequence[ColumnNotation]
) -> Iterator[tuple[Sequence[int], pl.DataFrame]]:
    """Yield the indices of some columns, and their cells, one column after another.

    Cells have `column` (its index), `text`, `number` (null for a text cell) and `number_format`.
    Similar columns are converted as one, because each step has a fixed cost.
    """
    columns, groups = frame.get_columns(), defaultdict(list)
    for index, (column, notation) in enumerate(zip(columns, notations, strict=True)):
        is_stored = notation.stored_cells is not None
        key = column.dtype, notation.kind, notation.format, notation.number_format, is_stored
        groups[key].append(index)
    for group in groups.values():
        for indices in batched(group, BATCH_CELL_COUNT // len(frame) + 1, strict=False):
            notation = notations[indices[0]]
            stored_cells = [notations[index].stored_cells for index in indices]
            if stored_parts := [part for part in stored_cells if part is not None]:
                notation = replace(notation, stored_cells=pl.concat(stored_parts))
            cells = pl.concat([columns[index] for index in indices], rechunk=True)
            column_indices = pl.Series("column", np.repeat(indices, len(frame)))
            yield indices, _convert_cells(cells, column_indices, notation)


def _convert_cells(
    cells: pl.Series, column_indices: pl.Series, notation: ColumnNotation
) -> pl.DataFrame:
    if cells.dtype == pl.Datetime:
        cells = cells.dt.replace_time_zone(None)  # A worksheet has only wall-clock time.
    text = cast_to_text(cells)
    frame = pl.DataFrame({"cell": text, "column": column_indices})
    if notation.stored_cells is not None:
        converted = notation.stored_cells.struct.unnest()
    elif cells.dtype in (pl.String, pl.Decimal):
        converted = _convert_text(frame, notation)
    else:
        converted = _convert_typed(cells, frame, notation)
    number = pl.col("number").cast(pl.Float64)
    is_long = number.abs().is_between(MAX_GENERAL_INTEGER, MAX_EXACT_INTEGER) & (number % 1 == 0)
    default_format = pl.when(is_long).then(pl.lit("0")).otherwise(pl.lit(GENERAL_FORMAT))
    return converted.select(
        column=column_indices,
        text=text,
        number=pl.when(number.is_finite()).then(number),
        number_format=pl.col("number_format").cast(pl.String).fill_null(default_format),
    )


def _convert_typed(cells: pl.Series, frame: pl.DataFrame, notation: ColumnNotation) -> pl.DataFrame:
    """`frame` has the text of `cells`. A Categorical or Enum column is always text."""
    value, number, number_format = pl.lit(cells), pl.lit(None), pl.lit(notation.number_format)
    if cells.dtype == pl.Boolean:
        number, number_format = value, pl.lit(BOOLEAN_FORMAT)
    elif cells.dtype.is_float():
        number = CELL.cast(pl.Float64)  # The Float32 0.1 becomes the Float64 0.1.
    elif cells.dtype.is_integer():
        number = pl.when(value.cast(pl.Float64).abs() < MAX_EXACT_INTEGER).then(value)
    elif cells.dtype in (pl.Date, pl.Datetime):
        has_time = CELL.str.contains(":", literal=True).any().over("column")
        number = _build_serial(value)
        number_format = "yyyy-mm-dd" + pl.when(has_time).then(pl.lit(" hh:mm:ss")).fill_null("")
    return frame.with_columns(number=number, number_format=number_format)


def _convert_text(frame: pl.DataFrame, notation: ColumnNotation) -> pl.DataFrame:
    """Convert only the cells for which a number format reproduces the text."""
    is_formatted_number = CELL.str.contains(FORMATTED_NUMBER)
    if notation.kind == "number":
        if notation.format.decimal_mark == ",":
            frame = frame.with_columns(CELL.str.replace_many([",", "."], [".", ","]))
        return _convert_numbers(frame.select(pl.when(is_formatted_number).then(CELL)))
    # If one cell must stay text, the others do too. A code is never negative.
    has_codes = CELL.str.contains(AMBIGUOUS_NUMBER).any().over("column")
    is_number = CELL.str.contains(PLAIN_NUMBER) & (CELL.str.starts_with("-") | ~has_codes)
    if notation.kind is None:
        is_number |= is_formatted_number & _build_amount_test().over("column")
    numbers = _convert_numbers(frame.select(pl.when(is_number).then(CELL)))
    if not frame["cell"].str.contains(DATE).any():
        return numbers
    dates = _convert_dates(frame["cell"], notation.format)
    return numbers.select(pl.coalesce(dates[name], name).alias(name) for name in numbers.columns)


def _build_amount_test() -> pl.Expr:
    """Test whether a column holds amounts with fixed decimals, such as `19.90` and `1,204.35`."""
    numbers = CELL.filter(CELL.str.contains("^-?[0-9.,]*[0-9]$"))
    fractions = numbers.str.replace(r"^[^.]*\.?", "")
    return (
        (fractions.str.len_bytes().n_unique() == 1)
        & (fractions.n_unique() >= MIN_AMOUNT_FRACTION_COUNT)
        & numbers.str.contains(FORMATTED_NUMBER).all()
    )


def _convert_numbers(frame: pl.DataFrame) -> pl.DataFrame:
    """Each cell of `frame` matches `FORMATTED_NUMBER`, or is null."""
    digits = CELL.str.replace_all(",", "", literal=True).str.replace("%", "e-2", literal=True)
    number = digits.cast(pl.Float64, strict=False)
    digit_count = CELL.str.replace_all(r"^[-0.]+|[.,%]|[eE].*", "").str.len_bytes()
    is_exact = (number.abs() < MAX_EXACT_INTEGER) & (digit_count <= MAX_DOUBLE_DIGIT_COUNT)
    number_format = pl.concat_str(
        pl.when(CELL.str.contains(",", literal=True)).then(pl.lit("#,##0")).otherwise(pl.lit("0")),
        CELL.str.replace("^[^.%]*", "").str.replace_all("[1-9]", "0"),
    )
    needs_format = CELL.str.contains(r"[,%]|\.[0-9]*0$") & ~CELL.str.contains("[eE]")
    return frame.select(
        number=pl.when(is_exact).then(number),
        number_format=pl.when(needs_format).then(number_format),
    )


def _convert_dates(text: pl.Series, column_format: ColumnFormat) -> pl.DataFrame:
    """A date that does not start with its year needs the `date_order` of `column_format`."""
    dates, _is_invalid = parse_cells(text, "date", column_format)
    fields = text.str.extract_groups(DATE).struct.unnest()

    def build_date_format(order: str) -> pl.Expr:
        parts = []
        for name, letter in zip(("first", "second", "third"), order, strict=True):
            parts += [_repeat_letter(letter, name), _quote_literal(f"after_{name}")]
        return pl.concat_str(parts)

    date_format = (
        pl.when(pl.col("first").str.len_bytes() == len("yyyy"))
        .then(build_date_format("ymd"))
        .otherwise(column_format.date_order and build_date_format(column_format.date_order))
    )
    time_format = pl.concat_str(
        _quote_literal("before_time"),
        _repeat_letter("h", "hour") + ":mm",
        pl.col("seconds").str.replace_all("[0-9]", "s").fill_null(""),
        pl.col("fraction").str.replace_all("[1-9]", "0").fill_null(""),
    )
    number_format = date_format + time_format.fill_null("")
    return fields.select(number_format=number_format).with_columns(
        number=pl.when(pl.col("number_format").is_not_null()).then(_build_serial(pl.lit(dates)))
    )


def _repeat_letter(letter: str, field_name: str) -> pl.Expr:
    return pl.col(field_name).str.replace_all("[0-9]", letter)


def _quote_literal(field_name: str) -> pl.Expr:
    """Unquoted, `/` and `.` would show as the separators of the reader's locale."""
    return pl.col(field_name).str.replace("^([^- ] ?)$", '"${1}"')


def _build_serial(dates: pl.Expr) -> pl.Expr:
    dates = dates.cast(pl.Datetime("us"))
    serials = dates.dt.epoch("us") / MICROSECONDS_PER_DAY + UNIX_EPOCH_SERIAL
    return pl.when(dates >= MIN_DATE).then(serials)
