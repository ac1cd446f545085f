"""Parsing of formatted numbers, such as `1,395`, `1.234,5`, `12%`, `₩1,200` and `(3)`."""

import polars as pl

from ganeum.options.reading import DecimalMark
from ganeum.tables.normalization import map_distinct_values
from ganeum.tables.table import ColumnFormat
from ganeum.tables.times import parse_hours, parse_plain_hours

SPREADSHEET_ERROR = r"#(?:N/A|DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!|SPILL!|CALC!)"
NULL_MARKER = r"n[/.]?a\.?|<na>|nan|nat|null|\\n|\?+"
MISSING_VALUE = (
    rf"(?i)^\s*(?:{SPREADSHEET_ERROR}|{NULL_MARKER}|none|nil|missing|결측|[-–—−－.…]*)\s*$"
)

# CP949 stores the won sign as a backslash.
CURRENCY = r"(?:US|[RAC])?[$€£¥₩₹\\]|USD|EUR|KRW|GBP|JPY"
# Other suffixes are not accepted, because `2호선`, `3rd` and `4B` are labels.
UNIT = (
    rf"{CURRENCY}|[%‰]|°[CF]?|[kmcμ]?[gm]|K[gm]|k?m[23]|m?[lL]|lbs?|k?cal|k?Wh?|km/h|m/s"
    r"|m?s|sec|min|h|hrs?|days?|years?|[천만억]? ?원|세|살|명|개|건|회|점|초|분|시간|개월|평"
)
NUMBER_WITH_UNIT = (
    rf"^(?<sign>[-+]?) ?(?<prefix>{CURRENCY})? ?(?<inner_sign>[-+]?)"
    r"(?<digits>[0-9.,][0-9.,' ]*?(?:[eE][-+]?[0-9]+)?)"
    rf"(?<trailing_sign>-?) ?(?<suffix>{UNIT})?$"
)
HOURS_UNIT = "h:mm"  # `ColumnFormat.unit` for times of day and durations


def is_missing(cells: pl.Series) -> pl.Series:
    """Return a mask of the cells that are empty or hold a marker for an unknown number or date."""
    return cells.str.contains(MISSING_VALUE).fill_null(True)


def parse_numbers(cells: pl.Series, column_format: ColumnFormat) -> pl.Series:
    """Parse String cells to Float64, with null for invalid ones. Infinities are retained."""
    decimal_mark, unit = column_format.decimal_mark, column_format.unit
    if unit == HOURS_UNIT:
        return parse_hours(cells) if column_format.date_style else parse_plain_hours(cells)

    def parse_formatted(text: pl.Series) -> pl.Series:
        digits, units = split_number_and_unit(text)
        values = parse_digits(digits, decimal_mark)
        is_valid = units == unit
        if unit:  # The unit is optional, but among percentages a bare 0.5 could mean 50%.
            is_valid |= (units == "") & ((values.abs() >= 1) | (values == 0) | (unit != "%"))
        return values.set(~is_valid.fill_null(False), None)

    if unit == "%":
        return map_distinct_values(cells, parse_formatted)
    # With a decimal comma, "x" makes the cast reject any cell that contains a point.
    literals = cells if decimal_mark == "." else cells.str.replace_many([".", ","], ["x", "."])
    values = literals.cast(pl.Float64, strict=False)
    if values.null_count() == cells.null_count():
        return values
    unparsed_cells = cells.set(values.is_not_null(), None)
    return values.fill_null(map_distinct_values(unparsed_cells, parse_formatted))


def split_number_and_unit(cells: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Return each cell's signed digits and its unit: `(₩1,200)` gives `-1,200` and `₩`."""
    if cells.str.contains("^-?[0-9.,]+$").all():
        return cells, pl.Series([""]).new_from_index(0, len(cells))
    text = (
        pl.col("cell")
        .str.normalize("NFKC")
        .str.replace_many(["−", "–", "’", "\u200b", "\ufeff"], ["-", "-", "'", "", ""])
        .str.strip_chars()
        .str.replace(r"^\((.*)\)$", "-${1}")
        .str.replace(rf"^({CURRENCY}) *-$", "${1}0")  # Excel's accounting format for zero
    )
    parts = cells.to_frame("cell").select(text.str.extract_groups(NUMBER_WITH_UNIT)).unnest("cell")
    parts = parts.select(
        digits=pl.concat_str("sign", "inner_sign", "trailing_sign", "digits"),
        unit=pl.concat_str("prefix", "suffix", ignore_nulls=True).str.replace_many(
            ["\\", " "], ["₩", ""]
        ),
    )
    return parts["digits"], parts["unit"]


def parse_digits(digits: pl.Series, decimal_mark: DecimalMark) -> pl.Series:
    """Parse signed digits with optional grouping separators to Float64, with null if invalid.

    Groups must have three digits, or follow the Indian system (1,23,456), so `3,5` is never 35.
    """
    group_mark = "," if decimal_mark == "." else "."
    integer_part = rf"[0-9]*|[1-9][0-9]{{0,2}}(?:[{group_mark}' ][0-9]{{3}})+"
    if decimal_mark == ".":
        integer_part += r"|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}"
    is_valid = digits.str.contains(
        rf"^[-+]?(?:{integer_part})(?:[{decimal_mark}][0-9]*)?(?:[eE][-+]?[0-9]+)?$"
    )
    literals = digits.str.replace_many([group_mark, "'", " ", decimal_mark], ["", "", "", "."])
    return literals.cast(pl.Float64, strict=False).set(~is_valid.fill_null(False), None)
