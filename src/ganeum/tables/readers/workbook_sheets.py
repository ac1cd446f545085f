"""The interface of the xlsx, xls and ods readers, and the choice of the cells that they load."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from ganeum.i18n import _
from ganeum.runtime.arrays import IntArray
from ganeum.runtime.errors import UserError
from ganeum.tables.limits import MAX_COLUMN_COUNT, MAX_SHEET_CELL_COUNT, check_table_size

MAX_GAP_LENGTH = 10  # A sparse sheet retains runs of up to this many empty rows or columns.
MIN_SPARSE_CELL_COUNT = 100_000  # Fewer empty cells cost less to load than to remove.

type CellIndex = tuple[int, int]  # 0-based (row, column)
type CellRanges = Sequence[tuple[CellIndex, CellIndex]]  # inclusive top-left and bottom-right


@dataclass(frozen=True, eq=False)
class SheetLayout:
    """The positions and number formats of a sheet's filled cells. Indices are 0-based."""

    rows: IntArray  # (cells,)
    columns: IntArray  # (cells,)
    format_indices: IntArray  # (cells,) into `number_formats`
    number_formats: Sequence[str]  # Excel's format codes
    hidden_rows: Sequence[range]
    hidden_columns: Sequence[range]


class SheetWindow(NamedTuple):
    """The ascending indices of the rows and columns to load, which include every filled cell."""

    rows: IntArray
    columns: IntArray

    @property
    def has_gaps(self) -> bool:
        return any(indices[-1] >= len(indices) for indices in self)


class SheetValues(NamedTuple):
    """The loaded cells. An empty one is None, and a date may be a serial number."""

    rows: Iterable[Sequence[object]]  # from the window's first row and the column of `start`
    start: CellIndex | None  # the corners of the cells in the window; None if there is no cell
    end: CellIndex | None
    merged_ranges: CellRanges  # in sheet coordinates


class WorkbookReader(Protocol):
    sheet_names: list[str]
    uses_1904_dates: bool

    @property
    def visible_indices(self) -> list[int]:
        """The indices of the worksheets that are not hidden."""

    def scan_sheet(self, index: int) -> SheetLayout:
        """Locate the filled cells, at a cost that does not depend on how far apart they are."""

    def load_sheet(self, index: int, window: SheetWindow) -> SheetValues: ...


def select_window(layout: SheetLayout) -> SheetWindow:
    """Return all rows and columns up to the last cell, unless long gaps make up most of them."""
    window = SheetWindow(_shorten_gaps(layout.rows), _shorten_gaps(layout.columns))
    row_count, column_count = (int(indices[-1]) + 1 for indices in window)
    max_cell_count = 2 * len(window.rows) * len(window.columns) + MIN_SPARSE_CELL_COUNT
    is_sparse = row_count * column_count > min(max_cell_count, MAX_SHEET_CELL_COUNT)
    if is_sparse or column_count > MAX_COLUMN_COUNT:
        return window
    return SheetWindow(np.arange(row_count), np.arange(column_count))


def check_sheet_size(sheet_name: str, row_count: int, column_count: int) -> None:
    try:
        check_table_size(row_count, column_count, MAX_SHEET_CELL_COUNT)
    except UserError as error:
        message = _('Sheet "{sheet}" is too large. {reason}')
        raise UserError(message.format(sheet=sheet_name, reason=error)) from error


def _shorten_gaps(filled_indices: IntArray) -> IntArray:
    """Return the distinct indices with the short gaps between them, and one index of a long gap."""
    stops = np.unique(filled_indices).astype(np.int64) + 1
    lengths = np.diff(stops, prepend=0)  # of each filled index together with the gap before it
    lengths[lengths > MAX_GAP_LENGTH + 1] = 2
    return expand_ranges(stops - lengths, lengths)


def expand_ranges(starts: IntArray, lengths: IntArray) -> IntArray:
    """Concatenate `range(start, start + length)` for each pair."""
    offsets = np.cumsum(lengths) - lengths
    indices: IntArray = np.repeat(starts - offsets, lengths) + np.arange(lengths.sum())
    return indices
