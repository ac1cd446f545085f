"""Parsing of dates and timestamps, such as `2024.3.1.`, `2024년 3월 1일` and `1 Mar 2024 14:05`."""

from functools import partial

import polars as pl

from ganeum.options.reading import DateOrder
from ganeum.tables.date_notations import (
    GENERAL_RULES,
    ISO_WEEK_FORMAT,
    PERIOD_WORD,
    POSIX_MAX_YEAR,
    RULES_BY_NOTATION,
    DateStyle,
    apply_rules,
)
from ganeum.tables.normalization import map_distinct_values
from ganeum.tables.times import convert_to_24_hours

DATETIME = pl.Datetime("us")
UNIX_EPOCH_SERIAL = 25_569  # Excel's serial number for 1970-01-01
SERIAL_RANGE = (10_000, 60_000)  # 1927 to 2064
ISO_FORMATS = ("%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%dT%H:%M:%S%.f")
ISO_OFFSET = "(?:Z|[-+][0-9]{2}:[0-9]{2})$"
MAX_DATE_LENGTH = 100  # bytes
MONTHS = "january february march april may june july august september october november december"
MONTH_NUMBERS = {
    name[:length]: str(number)
    for number, name in enumerate(MONTHS.split(), 1)
    for length in (3, 4, 9)
}
WEEKDAY = r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? | ?\([월화수목금토일]\)| [월화수목금토일]요일"
DATE_FIELD = "[0-9]{1,4}|[a-z]{3,9}"
TIMESTAMP = (
    rf"^(?<field1>{DATE_FIELD})(?<separator> ?[-./년] ?| )(?<field2>{DATE_FIELD})"
    r"(?:(?: ?[-./월,] ?| )(?<field3>[0-9]{1,4}))? ?[.월일]?"
    r"(?:(?:t|,? )(?<meridiem_prefix>오전|오후)? ?"
    r"(?<hour>[0-9]{1,2})[:시] ?(?<minute>[0-9]{1,2})?분?"
    r"(?:[: ](?<second>[0-9]{1,2}(?:\.[0-9]+)?)초?)? ?(?<meridiem_suffix>am|pm|오전|오후)?"
    r" ?(?:z|utc|gmt)?"
    r"(?:(?<offset_sign>[-+])(?<offset_hour>[0-9]{1,2}):?(?<offset_minute>[0-9]{2})?)?)?$"
)


def parse_dates(
    cells: pl.Series, date_order: DateOrder | None, style: DateStyle | None
) -> pl.Series:
    """Parse String cells to `DATETIME` in wall-clock time, ignoring any offset or time zone.

    The result is null for an invalid cell, and for an order-dependent one if `date_order` is None.
    `style` is None for a format 1 model, which converts to UTC and accepts only `TIMESTAMP`.
    """
    if len(cells) > 10_000:  # Fast path: long columns are usually machine-written ISO 8601.
        has_offsets = style is not None and cells[:100].str.contains(ISO_OFFSET).any()
        text = cells.str.replace(ISO_OFFSET, "") if has_offsets else cells
        for iso_format in ISO_FORMATS:
            head = text[:100].str.to_datetime(iso_format, time_unit="us", strict=False)
            if head.count() and text.str.contains("^[12][0-9]{3}-").all():
                values = text.str.to_datetime(iso_format, time_unit="us", strict=False, cache=False)
                if values.null_count() == cells.null_count():
                    return values
    return map_distinct_values(cells, lambda text: _parse_timestamps(text, date_order, style))


def format_with_offsets(local_times: pl.Series, utc_times: pl.Series) -> pl.Series:
    """Format naive datetimes as ISO 8601 text with offsets, which retains both readings."""
    minutes = (pl.lit(local_times) - pl.lit(utc_times)).dt.total_minutes()
    text = pl.concat_str(
        pl.lit(local_times).dt.to_string(ISO_FORMATS[0]),
        pl.when(minutes < 0).then(pl.lit("-")).otherwise(pl.lit("+")),
        (minutes.abs() // 60).cast(pl.String).str.zfill(2),
        pl.lit(":"),
        (minutes.abs() % 60).cast(pl.String).str.zfill(2),
    )
    return pl.select(text).to_series()


def parse_excel_serials(cells: pl.Series) -> pl.Series:
    """Parse the day counts that Excel shows for unformatted dates: 45352 is 2024-03-01."""
    days = cells.cast(pl.Float64, strict=False)
    days = days.set(~days.is_between(*SERIAL_RANGE).fill_null(False), None)
    return (((days - UNIX_EPOCH_SERIAL) * 86_400).round() * 1e6).cast(pl.Int64).cast(DATETIME)


def _parse_timestamps(
    cells: pl.Series, date_order: DateOrder | None, style: DateStyle | None
) -> pl.Series:
    text = pl.select(
        pl.lit(cells)
        .str.normalize("NFKC")
        .str.to_lowercase()
        .str.strip_chars()
        .str.replace(WEEKDAY, "")
        .str.replace("([0-9])(?:st|nd|rd|th)", "${1}")
        .str.replace("^([0-9]{4})([0-9]{2})([0-9]{2})$", "${1}-${2}-${3}")
    ).to_series()
    if style is not None:
        text = _rewrite_notations(text, style)
    iso_date = _build_iso_date(date_order, style.max_year if style else POSIX_MAX_YEAR)
    date = pl.concat_str(iso_date).str.to_date("%Y-%m-%d", strict=False)
    time_of_day = _build_time_of_day(is_utc=style is None)
    fields = text.str.extract_groups(TIMESTAMP).struct.unnest()
    values = fields.select(date.cast(DATETIME) + time_of_day).to_series()
    if style is not None and text.str.contains("-w", literal=True).any():
        return values.fill_null(text.str.to_date(ISO_WEEK_FORMAT, strict=False).cast(DATETIME))
    return values


def _rewrite_notations(text: pl.Series, style: DateStyle) -> pl.Series:
    """Rewrite cells to match `TIMESTAMP`, or `ISO_WEEK_FORMAT` for a week."""
    text = apply_rules(text, RULES_BY_NOTATION[style.notation])
    is_other = ~text.str.contains(TIMESTAMP) | text.str.contains(PERIOD_WORD)
    indices = (is_other & (text.str.len_bytes() <= MAX_DATE_LENGTH)).arg_true()
    if indices.is_empty():
        return text
    other_text = text.gather(indices).str.replace_all(r"\s+", " ")
    return text.scatter(indices, apply_rules(other_text, GENERAL_RULES))


def _build_iso_date(date_order: DateOrder | None, max_year: int) -> pl.Expr:
    """Arrange the date fields of `TIMESTAMP` as year-month-day. The day defaults to 1."""
    join_date = partial(_join_date, max_year=max_year)
    first, second, third = pl.col("field1"), pl.col("field2"), pl.col("field3")
    first_month = first.replace_strict(MONTH_NUMBERS, default=None)
    second_month = second.replace_strict(MONTH_NUMBERS, default=None)
    date_by_order = {
        "dmy": join_date(third, second, first),
        "mdy": join_date(third, first, second),
        "ymd": join_date(first, second, third),
        None: None,
    }
    is_year_first = first.str.contains("^[0-9]{4}$") | pl.col("separator").str.contains("년")
    return (
        pl.when(is_year_first)
        .then(join_date(first, second_month.fill_null(second), third.fill_null("1")))
        .when(third.is_null() & (second.str.len_bytes() == 4))
        .then(join_date(second, first_month.fill_null(first), pl.lit("1")))
        .when(first_month.is_not_null())
        .then(join_date(third, first_month, second))
        .when(second_month.is_not_null())
        .then(join_date(third, second_month, first))
        .otherwise(date_by_order[date_order])
    )


def _join_date(year: pl.Expr, month: pl.Expr, day: pl.Expr, max_year: int) -> pl.Expr:
    """Join the fields with hyphens. A two-digit year is the latest one up to `max_year`."""
    max_century, max_digits = divmod(max_year, 100)
    century = (
        pl.when(year <= f"{max_digits:02}")
        .then(pl.lit(str(max_century)))
        .otherwise(pl.lit(str(max_century - 1)))
    )
    year = pl.when(year.str.len_bytes() == 2).then(century + year).otherwise(year)
    return pl.when(year.str.contains("^[12][0-9]{3}$")).then(year + "-" + month + "-" + day)


def _build_time_of_day(*, is_utc: bool) -> pl.Expr:
    """Return the duration since midnight. 24:00, as in weather records, is the next day."""
    hour, minute, second, offset_hour, offset_minute = (
        pl.col(name).cast(pl.Float64).fill_null(0)
        for name in ("hour", "minute", "second", "offset_hour", "offset_minute")
    )
    is_valid = (hour <= 24) & (minute < 60) & (second < 61)
    hour = convert_to_24_hours(hour, pl.coalesce("meridiem_suffix", "meridiem_prefix"))
    minutes = 60 * hour + minute
    if is_utc:
        offset_sign = pl.when(pl.col("offset_sign") == "-").then(-1).otherwise(1)
        minutes -= (60 * offset_hour + offset_minute) * offset_sign
    seconds = 60 * minutes + second
    return pl.when(is_valid).then((seconds * 1e6).round().cast(pl.Int64).cast(pl.Duration("us")))
