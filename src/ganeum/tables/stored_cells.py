"""The numbers that a workbook stores, and the text that their number formats make of them.

A column of stored cells is a Struct of `number` and `number_format`. `number` is null for text. It
is 0.69 for `69%`, a serial number in the 1900 date system for a date, and days for a duration.
"""

import re
from functools import lru_cache
from typing import Literal

import polars as pl

from ganeum.tables.table import cast_to_text

type NumberFormatKind = Literal[
    "plain", "boolean", "percent", "percent_suffix", "zero_padded", "date", "duration"
]

GENERAL_FORMAT = "General"
BOOLEAN_FORMAT = "BOOLEAN"  # LibreOffice's code. Excel has none, because it uses a cell type.
# Built-in format ids whose codes depend on the locale, and are therefore not in the file.
LOCALE_FORMATS = {
    **dict.fromkeys([14, *range(27, 32), *range(34, 37), *range(50, 59)], "yyyy-mm-dd"),
    22: "yyyy-mm-dd h:mm",
    32: "h:mm",
    33: "h:mm:ss",
}
# Quoted and escaped text, padding, and bracketed colours, conditions and locales, but not `[h]`.
LITERAL = re.compile(r'"[^"]*"|\\.|[_*].|\[(?![hms]+\])[^\]]*\]', re.IGNORECASE)
ZERO_PADDED_FORMAT = re.compile(r"0[0 -]*0")  # `00000` or `00000-0000`
MILLISECONDS_PER_DAY = 86_400_000
EPOCH_1900_DAYS = -25_569  # 1899-12-30, in days since 1970
EPOCH_1904_SERIAL = 1_462  # 1904-01-01 in the 1900 date system
LEAP_DAY_SERIAL = 60  # Excel counts 1900-02-29, which did not exist.
DATE_SERIAL_RANGE = (-328_716, 2_958_465)  # the years 1000 to 9999
MAX_DURATION_DAYS = 10_000  # Beyond this, `h:mm` shows the time of day of a timestamp.


@lru_cache(maxsize=1_024)
def classify_number_format(number_format: str) -> NumberFormatKind:
    """Classify an Excel format code by its first section, which applies to positive numbers."""
    if number_format == BOOLEAN_FORMAT:
        return "boolean"
    symbols = LITERAL.sub("", number_format).partition(";")[0].lower()
    if "%" in symbols:
        return "percent"
    if not re.search(r"(?<!\.)(?<!0)[0#?]", symbols):  # no digit placeholder, except in `ss.00`
        if re.search("[dy]|mmm", symbols) or symbols.strip() in ("m", "mm"):
            return "date"
        if re.search("[hs]|\\[m", symbols):
            return "duration"
    displayed = _get_displayed_pattern(number_format)
    if displayed.endswith("%"):
        return "percent_suffix"
    return "zero_padded" if ZERO_PADDED_FORMAT.fullmatch(displayed) else "plain"


def resolve_format_kind(number_format: str, numbers: pl.Series) -> pl.Series:
    """Return each number's `NumberFormatKind`: the format's own, unless the number cannot be so."""
    number, kind = pl.col("number"), classify_number_format(number_format)
    is_date = number.is_between(*DATE_SERIAL_RANGE)
    kinds: pl.Expr
    if kind == "date":
        is_time = number.is_between(0, 1, closed="left")
        kinds = pl.when(is_time).then(pl.lit("duration")).when(is_date).then(pl.lit(kind))
    elif kind == "duration":
        is_elapsed_time = "[" in LITERAL.sub("", number_format)
        is_timestamp = (number >= MAX_DURATION_DAYS) & (not is_elapsed_time)
        kinds = pl.when(is_date).then(
            pl.when(is_timestamp).then(pl.lit("date")).otherwise(pl.lit(kind))
        )
    elif kind == "zero_padded":
        kinds = pl.when(number.is_between(0, 2**53) & (number % 1 == 0)).then(pl.lit(kind))
    else:
        kinds = pl.when(number.is_finite()).then(pl.lit(kind))
    return numbers.to_frame("number").select(kinds.fill_null("plain")).to_series()


def format_numbers(
    numbers: pl.Series, kind: NumberFormatKind = "plain", number_format: str = GENERAL_FORMAT
) -> pl.Series:
    """Return text that parses as the displayed cells would in a CSV file, without rounding."""
    match kind:
        case "plain":  # Pad three decimals to four, so that 1.234 cannot be parsed as 1234.
            return cast_to_text(numbers).str.replace(r"\.[0-9]{3}$", "${0}0")
        case "boolean":
            return cast_to_text(numbers != 0)
        case "percent":  # Excel's 15 digits remove the binary error of 0.07 * 100.
            percentages = [float(f"{number * 100:.15g}") for number in numbers]
            return format_numbers(pl.Series(percentages, dtype=pl.Float64)) + "%"
        case "percent_suffix":
            return format_numbers(numbers) + "%"
        case "zero_padded":
            return _format_zero_padded(numbers, _get_displayed_pattern(number_format))
        case "date":
            days = numbers + numbers.is_between(1, LEAP_DAY_SERIAL, closed="left") + EPOCH_1900_DAYS
            return cast_to_text(_convert_to_milliseconds(days).cast(pl.Datetime("ms")))
        case "duration":
            return _format_durations(numbers)


def _get_displayed_pattern(number_format: str) -> str:
    """Return the first section with its literal text unquoted: `000\\-000` gives `000-000`."""
    pattern = LITERAL.sub(
        lambda match: match[0].strip('"\\') if match[0][0] in '"\\' else "", number_format
    )
    return pattern.partition(";")[0].strip()


def _format_zero_padded(numbers: pl.Series, pattern: str) -> pl.Series:
    """Fill the zeros of `pattern` from the right. Its first group takes any further digits."""
    text = numbers.cast(pl.Int64).cast(pl.String).str.zfill(pattern.count("0"))
    for length, symbol in enumerate(reversed(pattern)):
        if symbol != "0":
            text = text.str.head(-length) + symbol + text.str.tail(length)
    return text


def _format_durations(days: pl.Series) -> pl.Series:
    """Return `h:mm:ss`, with a sign, milliseconds and more than 24 hours where needed."""
    total = pl.col("milliseconds").abs()

    def pad(values: pl.Expr, length: int) -> pl.Expr:
        return values.cast(pl.String).str.zfill(length)

    text = pl.format(
        "{}{}:{}:{}.{}",
        pl.when(pl.col("milliseconds") < 0).then(pl.lit("-")).otherwise(pl.lit("")),
        pad(total // 3_600_000, 2),
        pad(total // 60_000 % 60, 2),
        pad(total // 1_000 % 60, 2),
        pad(total % 1_000, 3),
    )
    milliseconds = _convert_to_milliseconds(days).to_frame("milliseconds")
    return milliseconds.select(text.str.strip_suffix(".000")).to_series()


def _convert_to_milliseconds(days: pl.Series) -> pl.Series:
    return (days * MILLISECONDS_PER_DAY).round().cast(pl.Int64)
