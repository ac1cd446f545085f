"""Removal of the rows that aggregate other rows: totals, and summaries such as means."""

from dataclasses import replace

import numpy as np
import polars as pl

from ganeum.i18n import ngettext
from ganeum.i18n.notes import Note
from ganeum.i18n.text import format_list
from ganeum.tables.layout.summaries import find_summary_rows
from ganeum.tables.layout.totals import TOTAL_LABEL, find_subtotal_rows, match_label
from ganeum.tables.raw import RawTable
from ganeum.tables.table import Column

MAX_SUBTOTAL_ROW_COUNT = 100_000  # In a longer table, only labelled rows are checked.
MAX_COMPARED_COLUMN_COUNT = 24  # evenly spaced among the number columns
LABEL_COLUMN_COUNT = 4


def remove_aggregate_rows(raw_table: RawTable, columns: tuple[Column, ...]) -> RawTable:
    """Return `raw_table` itself if it has no such rows. `columns` are its typed columns."""
    number_columns = [column.values for column in columns if column.kind == "number"]
    if len(raw_table) < 3 or not number_columns:
        return raw_table
    number_columns = number_columns[:: len(number_columns) // MAX_COMPARED_COLUMN_COUNT + 1]
    text_columns = [column.values for column in columns if column.kind != "number"]
    label_columns = _select_label_columns(raw_table, columns)
    is_subtotal = np.zeros(len(raw_table), dtype=bool)
    if len(raw_table) <= MAX_SUBTOTAL_ROW_COUNT:
        is_subtotal = find_subtotal_rows(label_columns, number_columns)
    is_sum, is_statistic = find_summary_rows(
        label_columns, number_columns, text_columns, is_subtotal
    )
    is_aggregate = is_subtotal | is_sum | is_statistic
    if not is_aggregate.any():
        return raw_table
    note = _describe_rows(raw_table.line_numbers[is_aggregate].tolist(), not is_statistic.any())
    return replace(raw_table.take(np.flatnonzero(~is_aggregate)), notes=(*raw_table.notes, note))


def _select_label_columns(raw_table: RawTable, columns: tuple[Column, ...]) -> list[pl.Series]:
    """Return the cells of the first columns that are not numbers or dates, with the others null."""
    label_columns = []
    for cells, column in zip(raw_table.columns[:LABEL_COLUMN_COUNT], columns, strict=False):
        if cells.dtype != pl.String:
            continue
        if column.kind in ("number", "date"):
            if not column.values.null_count():
                continue
            cells = cells.set(column.values.is_not_null(), None)
        cells = cells.str.normalize("NFC")
        # If most cells of a column are "Total", that is the name of a category.
        if match_label(cells[:1_000], TOTAL_LABEL).mean() <= 0.5:
            label_columns.append(cells)
    return label_columns


def _describe_rows(line_numbers: list[int], are_totals: bool) -> Note:
    count = len(line_numbers)
    if are_totals:
        note = ngettext(
            "Skipped {count} total row, on line {lines} (--keep-totals).",
            "Skipped {count} total rows, on lines {lines} (--keep-totals).",
            count,
        )
    else:
        note = ngettext(
            "Skipped {count} summary row, such as a mean, on line {lines} (--keep-totals).",
            "Skipped {count} summary rows, such as means, on lines {lines} (--keep-totals).",
            count,
        )
    return Note(note.format(count=count, lines=format_list(line_numbers)))
