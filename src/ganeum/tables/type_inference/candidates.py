"""Proposal of a kind and its possible formats for one column, mostly from a sample of its cells."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from ganeum.options.reading import DATE_ORDERS, ColumnKind, DateOrder
from ganeum.tables.date_notations import MONTH_NAME, DateStyle
from ganeum.tables.dates import parse_dates
from ganeum.tables.name_hints import suggests_birth
from ganeum.tables.numbers import HOURS_UNIT, is_missing, parse_digits, split_number_and_unit
from ganeum.tables.table import DEFAULT_FORMAT, ColumnFormat, cast_to_text
from ganeum.tables.times import PLAIN_TIME, TIME_MARK, parse_hours
from ganeum.tables.type_inference.date_candidates import (
    build_date_style,
    detect_numeric_style,
    detect_text_notation,
    is_year_range,
)
from ganeum.tables.type_inference.validation import (
    MAX_INVALID_FRACTION,
    MAX_LEVEL_COUNT,
    MAX_PLACEHOLDER_COUNT,
)

MAX_SAMPLE_SIZE = 1_000  # cells, evenly spaced
# Every date in text matches this, and most other cells do not.
DATE_MARK = rf"(?i)\d.*[-./년 ].*\d|\d[hmqstw]\d|^[hq]\d|반기|\d{{12}}|(?:^|\d\W*){MONTH_NAME}"
HOURS_FORMAT = ColumnFormat(unit=HOURS_UNIT, date_style=DateStyle().serialize())
AMBIGUOUS_POINT_NUMBER = re.compile(r"[-+]?[1-9][0-9]{0,2}\.[0-9]{3}")


@dataclass(frozen=True, eq=False)
class TypeCandidate:
    """A kind, and the formats that parse equally many cells. "category" includes free text."""

    kind: ColumnKind
    formats: tuple[ColumnFormat, ...] = (DEFAULT_FORMAT,)
    ambiguous_cell: str = ""  # a cell whose value depends on the format, if there is one
    is_format_certain: bool = False  # whether the cells prove a decimal mark or a date order
    suggests_grouping: bool = False  # `477` next to `1,395` suggests a thousands separator.


def propose_type(cells: pl.Series, forced_kind: ColumnKind | None, name: str) -> TypeCandidate:
    """Return a number, date or category candidate. `forced_kind` is the user's option."""
    if forced_kind in ("category", "text"):
        return TypeCandidate("category")
    if forced_kind != "number" and (
        style := detect_numeric_style(cells, name, is_forced=forced_kind == "date")
    ):
        return _build_unordered_candidate(style)
    if cells.dtype.is_numeric() and forced_kind != "date":
        return TypeCandidate("number")
    if cells.dtype in (pl.Date, pl.Datetime) and forced_kind != "number":
        sample = _sample_cells(cells).cast(pl.Datetime)
        style = build_date_style(sample, sample, "day", name)
        return TypeCandidate("date", (ColumnFormat(date_style=style.serialize()),))
    if cells.dtype != pl.String and forced_kind is None:
        return TypeCandidate("category")
    return _propose_from_text(cast_to_text(cells), forced_kind, name) or TypeCandidate("category")


def _propose_from_text(
    cells: pl.Series, forced_kind: ColumnKind | None, name: str
) -> TypeCandidate | None:
    sample = _sample_cells(cells)
    if forced_kind != "date" and (candidate := _propose_plain_number(sample)):
        return candidate
    sample = sample.filter(~is_missing(sample))
    if len(sample) < MAX_SAMPLE_SIZE / 20 < len(cells):  # Nearly all missing: sample the others.
        sample = _sample_cells(cells.filter(~is_missing(cells)))
    digit_cells = sample.filter(sample.str.contains(r"^[^<>]*\d"))
    level_count = digit_cells.n_unique()
    if level_count > MAX_LEVEL_COUNT and sample.n_unique() - level_count <= MAX_PLACEHOLDER_COUNT:
        sample = digit_cells  # A placeholder such as `unknown` may fill most of the column.
    if forced_kind is None and len(digit_cells) < max(1, len(sample) / 2):
        return None
    if forced_kind != "date":
        if _is_time_sample(sample):
            return TypeCandidate("number", (HOURS_FORMAT,))
        if candidate := _propose_formatted_number(sample, is_forced=forced_kind == "number"):
            return candidate
    return _propose_date(cells, sample, name, is_forced=forced_kind == "date")


def _sample_cells(cells: pl.Series) -> pl.Series:
    if cells.null_count():
        cells = cells.drop_nulls()
    if len(cells) <= MAX_SAMPLE_SIZE:
        return cells
    return cells.gather_every(len(cells) // MAX_SAMPLE_SIZE + 1)


def _is_time_sample(sample: pl.Series) -> bool:
    """Detect `9:30` or `1:02:03`, but not a mixture, in which `9:30` may be minutes and seconds."""
    min_count = max(1, (1 - MAX_INVALID_FRACTION) * len(sample))
    if sample.str.contains(TIME_MARK).sum() < min_count:
        return False
    plain_times = sample.filter(sample.str.contains(PLAIN_TIME))
    is_uniform = plain_times.str.count_matches(":").n_unique() <= 1
    return is_uniform and parse_hours(sample).count() >= min_count


def _propose_plain_number(sample: pl.Series) -> TypeCandidate | None:
    """Fast path for float literals in which no point can be a thousands separator."""
    values = sample.cast(pl.Float64, strict=False).to_numpy()
    if not len(values) or not np.isfinite(values).all():
        return None
    point_cells = [cell for cell in sample.to_list() if "." in cell]
    if not point_cells:
        return TypeCandidate("number", (DEFAULT_FORMAT, ColumnFormat(",")))
    if all(map(AMBIGUOUS_POINT_NUMBER.fullmatch, point_cells)):
        return None
    return TypeCandidate("number", is_format_certain=True)


def _propose_formatted_number(sample: pl.Series, *, is_forced: bool) -> TypeCandidate | None:
    digits, units = split_number_and_unit(sample)
    point_values, comma_values = parse_digits(digits, "."), parse_digits(digits, ",")
    point_count, comma_count = point_values.count(), comma_values.count()
    if not is_forced and max(point_count, comma_count) < max(1, len(sample) / 2):
        return None
    unit = _find_dominant_unit(units)
    formats = (ColumnFormat(".", unit), ColumnFormat(",", unit))
    if point_count != comma_count:
        best_format = formats[1] if comma_count > point_count else formats[0]
        return TypeCandidate("number", (best_format,), is_format_certain=True)
    ambiguous_cells = sample.filter(point_values.ne_missing(comma_values))
    if ambiguous_cells.is_empty():
        return TypeCandidate("number", formats)
    has_three_digits = bool(digits.str.contains("^-?[0-9]{3}$").any())
    ambiguous_cell = ambiguous_cells[0].strip()
    return TypeCandidate("number", formats, ambiguous_cell, suggests_grouping=has_three_digits)


def _find_dominant_unit(units: pl.Series) -> str:
    """Return the most frequent unit, or "" if it is rare enough to be an invalid cell."""
    modes: list[str] = units.filter(units != "").mode().sort().to_list()
    if modes and (units == modes[0]).sum() > MAX_INVALID_FRACTION * len(units):
        return modes[0]
    return ""


def _propose_date(
    cells: pl.Series, sample: pl.Series, name: str, *, is_forced: bool
) -> TypeCandidate | None:
    if not is_forced and (
        sample.str.contains(DATE_MARK).sum() < len(sample) / 2 or is_year_range(sample)
    ):
        return None
    notation = detect_text_notation(sample, name)
    style = DateStyle(notation)
    if (dates := parse_dates(sample, None, style)).count() == len(sample):
        if suggests_birth(name):  # A single date in the future determines the century.
            sample, dates = cells, parse_dates(cells, None, style)
        return _build_unordered_candidate(build_date_style(sample, dates, notation, name))
    counts: dict[DateOrder | None, int] = {None: dates.count()}
    counts |= {order: parse_dates(sample, order, style).count() for order in DATE_ORDERS}
    if not is_forced and max(counts.values()) < len(sample) / 2:
        return None
    # A single day above 12 determines the order, so parse the whole column.
    cells = cells.filter(~is_missing(cells))
    values_by_order = {
        order: parse_dates(cells, order, style)
        for order, count in counts.items()
        if count >= max(counts.values()) / 2
    }
    max_count = max(values.count() for values in values_by_order.values())
    if not is_forced and len(cells) - max_count > max(1, MAX_INVALID_FRACTION * len(cells)):
        return None
    formats = tuple(
        ColumnFormat(
            date_order=order, date_style=build_date_style(cells, values, notation, name).serialize()
        )
        for order, values in values_by_order.items()
        if values.count() == max_count
    )
    orders = [column_format.date_order for column_format in formats if column_format.date_order]
    ambiguous_cells = cells.filter(
        values_by_order[orders[0]].ne_missing(values_by_order[orders[-1]])
    )
    ambiguous_cell = ambiguous_cells[0].strip() if len(ambiguous_cells) else ""
    return TypeCandidate("date", formats, ambiguous_cell, is_format_certain=len(orders) == 1)


def _build_unordered_candidate(style: DateStyle) -> TypeCandidate:
    """Return the candidate for dates whose values do not depend on the order."""
    date_style = style.serialize()
    formats = (
        ColumnFormat(date_order=order, date_style=date_style) for order in (None, *DATE_ORDERS)
    )
    return TypeCandidate("date", tuple(formats))
