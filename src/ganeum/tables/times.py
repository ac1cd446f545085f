"""Parsing of times of day and durations to hours: `9:30`, `오후 1:30`, `26:45` and `-0:15`."""

import polars as pl

from ganeum.tables.normalization import map_distinct_values

PLAIN_TIME = r"^\s*(?<h>[0-9]{1,6}):(?<m>[0-5][0-9])(?::(?<s>[0-5][0-9](?:\.[0-9]+)?))?\s*$"
MERIDIEM = "[ap]m|오전|오후"
# `days` is Python's and pandas' notation, in which `-1 day, 23:00:00` is minus one hour.
TIME = (
    rf"^(?:(?<days>-?[0-9]{{1,6}}) days?,? \+?|(?<sign>[-+])|(?<prefix>{MERIDIEM}) ?)?"
    r"(?<h>[0-9]{1,6})(?<clock>:(?<m>[0-5][0-9])(?::(?<s>[0-5][0-9](?:\.[0-9]+)?))?"
    r"|시(?: ?(?<korean_m>[0-5]?[0-9])분(?: ?(?<korean_s>[0-5]?[0-9])초)?)?)?"
    rf" ?(?<suffix>{MERIDIEM})?$"
)
TIME_MARK = rf"(?i)[0-9][:：시]|[0-9]\s?[ap]\.?m|{MERIDIEM}"


def parse_plain_hours(cells: pl.Series) -> pl.Series:
    """Parse unsigned `h:mm` and `h:mm:ss`, the only notations of a format 1 model."""
    parts = cells.str.extract_groups(PLAIN_TIME).struct.unnest().cast(pl.Float64)
    return parts["h"] + parts["m"] / 60 + parts["s"].fill_null(0) / 3_600


def parse_hours(cells: pl.Series) -> pl.Series:
    """Parse String cells to Float64 hours, with null for invalid ones."""
    hours = parse_plain_hours(cells)
    if hours.null_count() == cells.null_count():
        return hours
    return hours.fill_null(map_distinct_values(cells.set(hours.is_not_null(), None), _parse_times))


def convert_to_24_hours(hour: pl.Expr, meridiem: pl.Expr) -> pl.Expr:
    """Apply a lowercase `meridiem`, unless it is null. 12 AM is 0."""
    is_pm = meridiem.is_in(["pm", "오후"])
    return pl.when(meridiem.is_null()).then(hour).otherwise(hour % 12 + 12 * is_pm)


def _parse_times(cells: pl.Series) -> pl.Series:
    text = (
        cells.str.normalize("NFKC")
        .str.to_lowercase()
        .str.replace_many(["−", "–", "a.m.", "p.m."], ["-", "-", "am", "pm"])
        .str.strip_chars()
    )
    days, hour, minute, second = (
        pl.coalesce(names).cast(pl.Float64).fill_null(0)
        for names in (["days"], ["h"], ["m", "korean_m"], ["s", "korean_s"])
    )
    meridiem = pl.coalesce("prefix", "suffix")
    is_time_of_day = (hour < 24) & pl.col("days").is_null() & pl.col("sign").is_null()
    is_valid = (
        pl.when(meridiem.is_null()).then(pl.col("clock").is_not_null()).otherwise(is_time_of_day)
    )
    hours = 24 * days + convert_to_24_hours(hour, meridiem) + minute / 60 + second / 3_600
    sign = pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
    parts = text.str.extract_groups(TIME).struct.unnest()
    return parts.select(pl.when(is_valid).then(sign * hours)).to_series()
