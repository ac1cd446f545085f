"""Conversion of a loaded sheet to a `CellGrid`: number formats, merged cells and hidden cells."""

from collections.abc import Iterator, Sequence
from datetime import date, datetime, time, timedelta
from itertools import batched, chain

import numpy as np
import polars as pl
from xlsxwriter.utility import xl_col_to_name

from ganeum.i18n import ngettext
from ganeum.i18n.notes import Note
from ganeum.i18n.text import join_truncated
from ganeum.runtime.arrays import BoolArray, IntArray
from ganeum.tables.raw import CellGrid
from ganeum.tables.readers.formats import build_unsupported_format_error
from ganeum.tables.readers.workbook_sheets import (
    CellRanges,
    SheetLayout,
    SheetValues,
    SheetWindow,
)
from ganeum.tables.stored_cells import (
    BOOLEAN_FORMAT,
    EPOCH_1904_SERIAL,
    GENERAL_FORMAT,
    LEAP_DAY_SERIAL,
    classify_number_format,
    format_numbers,
    resolve_format_kind,
)

BATCH_CELL_COUNT = 100_000  # bounds the number of cells that exist as Python objects
MAX_LISTED_COUNT = 5  # of hidden rows or columns
EPOCH_1900 = datetime(1899, 12, 30)
FORMAT_BY_TYPE = {
    bool: BOOLEAN_FORMAT,
    date: "yyyy-mm-dd",
    datetime: "yyyy-mm-dd hh:mm:ss",
    time: "h:mm:ss",
    timedelta: "[h]:mm:ss",
}


def build_grid(
    values: SheetValues, layout: SheetLayout, window: SheetWindow, *, uses_1904_dates: bool
) -> CellGrid | None:
    """Return the cells as they are displayed, without rounding, or None if all are blank."""
    if values.start is None or values.end is None:
        return None
    if values.end[0] >= len(window.rows) or values.end[1] >= len(window.columns):
        raise build_unsupported_format_error()  # Only malformed XML hides cells from the scan.
    window = SheetWindow(
        window.rows[: values.end[0] + 1], window.columns[values.start[1] : values.end[1] + 1]
    )
    shape = len(window.rows), len(window.columns)
    batch_row_count = BATCH_CELL_COUNT // shape[1] + 1
    batches = batched(values.rows, batch_row_count, strict=False)
    format_batches = _iter_format_batches(layout, window, batch_row_count)
    cells = pl.concat(  # row by row
        _apply_formats(_split_cells(list(chain.from_iterable(rows))), formats, uses_1904_dates)
        for rows, formats in zip(batches, format_batches, strict=True)
    )
    is_filled = cells["text"].str.contains(r"\S").fill_null(False).to_numpy().reshape(shape)
    if not is_filled.any():
        return None
    filled_columns = np.flatnonzero(is_filled.any(axis=0))
    sources = _map_merged_cells(values.merged_ranges, window, is_filled)
    sources = sources[:, filled_columns[0] : filled_columns[-1] + 1]
    text, stored_cells = cells["text"], cells.select("number", "number_format").to_struct()
    return CellGrid(
        pl.DataFrame({str(index): text.gather(column) for index, column in enumerate(sources.T)}),
        window.rows + 1,
        _describe_hidden_cells(layout, window, is_filled),
        is_stored_number=cells["is_plain"].to_numpy()[sources],
        stored_cells=tuple(stored_cells.gather(column) for column in sources.T),
        uses_1904_dates=uses_1904_dates,
    )


def _split_cells(cells: list[object]) -> pl.DataFrame:
    """Return each cell's `text` or `number`, and the `type_format` of a date, time or boolean."""
    text = pl.Series(
        [cell or None if type(cell) is str else None for cell in cells], dtype=pl.String
    )
    numbers = [cell if type(cell) is float or type(cell) is int else None for cell in cells]
    type_formats = pl.repeat(None, len(cells), dtype=pl.String, eager=True)
    if not FORMAT_BY_TYPE.keys().isdisjoint(map(type, cells)):
        codes = [FORMAT_BY_TYPE.get(type(cell)) for cell in cells]
        type_formats = pl.Series(codes, dtype=pl.String)
        for index in type_formats.is_not_null().arg_true():
            numbers[index] = _convert_to_number(cells[index])
    number = pl.Series(numbers, dtype=pl.Float64)
    return pl.DataFrame({"text": text, "number": number, "type_format": type_formats})


def _convert_to_number(cell: object) -> float:
    """Return the number that Excel stores for a date, time, duration or boolean."""
    match cell:
        case datetime():
            days = (cell.replace(tzinfo=None) - EPOCH_1900) / timedelta(days=1)
            return days - (2 <= days < LEAP_DAY_SERIAL + 1)
        case date():
            return _convert_to_number(datetime.combine(cell, time()))
        case time():
            return _convert_to_number(datetime.combine(EPOCH_1900, cell))
        case timedelta():
            return cell / timedelta(days=1)
        case _:
            return float(bool(cell))


def _iter_format_batches(
    layout: SheetLayout, window: SheetWindow, batch_row_count: int
) -> Iterator[pl.Series]:
    """Yield the number formats of the cells of `window`, row by row."""
    is_inside = np.isin(layout.rows, window.rows) & np.isin(layout.columns, window.columns)
    shape = len(window.rows), len(window.columns)
    indices = np.full(shape, len(layout.number_formats), dtype=np.uint32)
    indices[
        window.rows.searchsorted(layout.rows[is_inside]),
        window.columns.searchsorted(layout.columns[is_inside]),
    ] = layout.format_indices[is_inside]
    codes = pl.Series([*layout.number_formats, GENERAL_FORMAT], dtype=pl.Categorical)
    for start in range(0, len(indices), batch_row_count):
        yield codes.gather(indices[start : start + batch_row_count].ravel())


def _apply_formats(
    cells: pl.DataFrame, number_formats: pl.Series, uses_1904_dates: bool
) -> pl.DataFrame:
    """Return `text` for every filled cell, `number`, `number_format` and `is_plain`."""
    cells = cells.with_columns(
        number_format=cells["type_format"].cast(pl.Categorical).fill_null(number_formats)
    )
    text, numbers = cells["text"], cells["number"]
    is_plain = np.zeros(len(cells), dtype=bool)
    number_cells = cells.with_row_index().filter(pl.col("number").is_not_null())
    groups = []
    for (code,), group in number_cells.group_by("number_format"):
        if uses_1904_dates and classify_number_format(code) in ("date", "duration"):
            is_serial = resolve_format_kind(code, group["number"]) == "date"
            is_serial &= group["type_format"].is_null()
            group = group.with_columns(pl.col("number") + is_serial.cast(int) * EPOCH_1904_SERIAL)
        kinds = resolve_format_kind(code, group["number"])
        for kind in kinds.unique():
            part = group.filter(kinds == kind)
            part_text = format_numbers(part["number"], kind, code)
            groups.append(part.select("index", "number", text=part_text))
            is_plain[part["index"].to_numpy()] = kind == "plain"
    if groups:
        indices, group_numbers, group_text = pl.concat(groups).sort("index")
        text, numbers = text.scatter(indices, group_text), numbers.scatter(indices, group_numbers)
    return cells.select("number_format", text=text, number=numbers, is_plain=is_plain)


def _map_merged_cells(
    merged_ranges: CellRanges, window: SheetWindow, is_filled: BoolArray
) -> IntArray:
    """Return (rows, columns) flat indices of the values. A merged cell fills its first column.

    A cell that also spans columns fills only rows with other content, as it may be a tall title.
    """
    sources = np.arange(is_filled.size, dtype=np.uint32).reshape(is_filled.shape)
    has_content = is_filled.any(axis=1)
    for (top, left), (bottom, right) in merged_ranges:
        start, stop = window.rows.searchsorted([top, bottom + 1])
        column, column_stop = window.columns.searchsorted([left, left + 1])
        if stop - start > 1 and column < column_stop and window.rows[start] == top:
            is_target = has_content[start:stop] | (left == right)
            sources[start:stop, column][is_target] = sources[start, column]
    return sources


def _describe_hidden_cells(
    layout: SheetLayout, window: SheetWindow, is_filled: BoolArray
) -> tuple[str, ...]:
    notes = []
    if rows := _select_in_ranges(window.rows[is_filled.any(axis=1)], layout.hidden_rows):
        note = ngettext(
            "{count} hidden row was read like the others: {rows}.",
            "{count} hidden rows were read like the others: {rows}.",
            len(rows),
        )
        numbers = [str(row + 1) for row in rows]
        notes.append(note.format(count=len(rows), rows=join_truncated(numbers, MAX_LISTED_COUNT)))
    if columns := _select_in_ranges(window.columns[is_filled.any(axis=0)], layout.hidden_columns):
        note = ngettext(
            "{count} hidden column was read like the others: {columns}.",
            "{count} hidden columns were read like the others: {columns}.",
            len(columns),
        )
        letters = join_truncated(list(map(xl_col_to_name, columns)), MAX_LISTED_COUNT)
        notes.append(note.format(count=len(columns), columns=letters))
    return tuple(map(Note, notes))


def _select_in_ranges(indices: IntArray, ranges: Sequence[range]) -> list[int]:
    """Return the `indices` that lie in any of `ranges`, without expanding those."""
    starts = np.sort([item.start for item in ranges]).searchsorted(indices, side="right")
    stops = np.sort([item.stop for item in ranges]).searchsorted(indices, side="right")
    return list(map(int, indices[starts > stops]))
