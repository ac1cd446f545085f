"""Conversion of raw cells to values, given a column's kind and format.

Training and prediction both use `parse_cells`, so a cell has the same value in both.
"""

import numpy as np
import polars as pl

from ganeum.options.reading import ColumnKind
from ganeum.runtime.arrays import BoolArray
from ganeum.tables.date_notations import DateStyle
from ganeum.tables.dates import DATETIME, parse_dates, parse_excel_serials
from ganeum.tables.normalization import clean_text, map_distinct_values
from ganeum.tables.numbers import SPREADSHEET_ERROR, is_missing, parse_numbers
from ganeum.tables.table import ColumnFormat, cast_to_text


def parse_cells(
    cells: pl.Series, kind: ColumnKind, column_format: ColumnFormat
) -> tuple[pl.Series, BoolArray]:
    """Return the values and a mask of the invalid cells. Invalid and missing cells become null.

    Categories retain their spelling; compare them through `normalize_labels`.
    """
    if kind == "number":
        values = _parse_number_cells(cells, column_format)
    elif kind == "date":
        values = _parse_date_cells(cells, column_format)
    else:
        return parse_string_cells(cells, column_format), np.zeros(len(cells), dtype=bool)
    return values, _find_invalid_cells(cells, values)


def parse_string_cells(cells: pl.Series, column_format: ColumnFormat) -> pl.Series:
    """Return cleaned text, with null for spreadsheet errors and the format's missing markers."""

    def parse(raw_text: pl.Series) -> pl.Series:
        text = clean_text(raw_text)
        is_marker = text.is_in(list(column_format.missing_markers))
        is_error = text.str.contains(f"^{SPREADSHEET_ERROR}$")
        return text.set((is_marker | is_error).fill_null(False), None)

    return map_distinct_values(cast_to_text(cells), parse)


def _parse_number_cells(cells: pl.Series, column_format: ColumnFormat) -> pl.Series:
    if not cells.dtype.is_numeric():
        values = parse_numbers(cast_to_text(cells), column_format)
    elif column_format.unit == "%":  # Reject fractions, but ignore the format's decimal mark.
        values = parse_numbers(cast_to_text(cells), ColumnFormat(unit="%"))
    else:  # Casting through text converts the Float32 0.1 to the Float64 0.1.
        values = (cast_to_text(cells) if cells.dtype == pl.Float32 else cells).cast(pl.Float64)
    numbers = values.to_numpy()
    is_finite = np.isfinite(numbers)
    if len(is_finite) - is_finite.sum() > values.null_count():
        return pl.Series(np.where(is_finite, numbers, np.nan), nan_to_null=True)
    return values


def _parse_date_cells(cells: pl.Series, column_format: ColumnFormat) -> pl.Series:
    style = DateStyle.deserialize(column_format.date_style)
    if cells.dtype == pl.Datetime and style is not None:
        cells = cells.dt.replace_time_zone(None)  # The cast alone converts to UTC.
    if cells.dtype in (pl.Date, pl.Datetime):
        return cells.cast(DATETIME)
    text = cast_to_text(cells)
    values = parse_dates(text, column_format.date_order, style)
    if values.null_count() > cells.null_count():
        return values.fill_null(parse_excel_serials(text))
    return values


def _find_invalid_cells(cells: pl.Series, values: pl.Series) -> BoolArray:
    """Return a mask of the cells that parsed to null although they are not missing."""
    is_invalid = np.zeros(len(cells), dtype=bool)
    if values.null_count() > cells.null_count():
        null_indices = values.is_null().arg_true()
        null_text = cast_to_text(cells.gather(null_indices))
        is_invalid[null_indices.to_numpy()] = ~is_missing(null_text).to_numpy()
    return is_invalid
