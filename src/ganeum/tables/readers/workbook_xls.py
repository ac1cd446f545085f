"""`XlsReader`: Excel 97 workbooks through xlrd, which exposes their number formats."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import xlrd
from python_calamine import CalamineWorkbook

from ganeum.tables.readers.formats import build_unsupported_format_error
from ganeum.tables.readers.workbook_sheets import SheetLayout, SheetValues, SheetWindow
from ganeum.tables.stored_cells import GENERAL_FORMAT, LOCALE_FORMATS

EMPTY_CELL_TYPES = (xlrd.XL_CELL_EMPTY, xlrd.XL_CELL_BLANK, xlrd.XL_CELL_ERROR)


class XlsReader:
    def __init__(self, data: bytes) -> None:
        with _convert_errors(data):
            self._book = xlrd.open_workbook(
                file_contents=data,
                logfile=io.StringIO(),
                formatting_info=True,
                on_demand=True,
                ragged_rows=True,
                ignore_workbook_corruption=True,
            )
        self._data = data
        self.sheet_names: list[str] = self._book.sheet_names()
        self.uses_1904_dates = bool(self._book.datemode)

    @property
    def visible_indices(self) -> list[int]:
        indices = range(len(self.sheet_names))
        return [index for index in indices if not self._get_sheet(index).visibility]

    def scan_sheet(self, index: int) -> SheetLayout:
        sheet = self._get_sheet(index)
        with _convert_errors(self._data):
            cells = np.fromiter(
                (
                    (row, column, sheet.cell_xf_index(row, column))
                    for row in range(sheet.nrows)
                    for column, cell_type in enumerate(sheet.row_types(row))
                    if cell_type not in EMPTY_CELL_TYPES
                ),
                dtype=(np.int32, 3),
            )
        codes = LOCALE_FORMATS | {
            key: item.format_str for key, item in self._book.format_map.items() if item.format_str
        }
        number_formats = [codes.get(xf.format_key, GENERAL_FORMAT) for xf in self._book.xf_list]
        return SheetLayout(
            rows=cells[:, 0],
            columns=cells[:, 1],
            format_indices=np.minimum(cells[:, 2], len(number_formats)),
            number_formats=[*number_formats, GENERAL_FORMAT],
            hidden_rows=_find_hidden_ranges(sheet.rowinfo_map),
            hidden_columns=_find_hidden_ranges(sheet.colinfo_map),
        )

    def load_sheet(self, index: int, window: SheetWindow) -> SheetValues:
        sheet, columns = self._get_sheet(index), window.columns.tolist()
        merged_ranges = [
            ((top, left), (row_stop - 1, column_stop - 1))
            for top, row_stop, left, column_stop in sheet.merged_cells
        ]
        rows = (_read_row(sheet, row, columns) for row in window.rows.tolist())
        return SheetValues(rows, (0, 0), (len(window.rows) - 1, len(columns) - 1), merged_ranges)

    def _get_sheet(self, index: int) -> Any:
        with _convert_errors(self._data):
            return self._book.sheet_by_index(index)


@contextmanager
def _convert_errors(data: bytes) -> Iterator[None]:
    """xlrd raises arbitrary exceptions for a damaged file, and none specific to a password."""
    try:
        yield
    except Exception as error:
        CalamineWorkbook.from_filelike(io.BytesIO(data)).close()  # It raises PasswordError.
        raise build_unsupported_format_error() from error


def _find_hidden_ranges(info_by_index: dict[int, Any]) -> list[range]:
    return [range(index, index + 1) for index, info in info_by_index.items() if info.hidden]


def _read_row(sheet: Any, row: int, columns: list[int]) -> list[object]:
    types, values = sheet.row_types(row), sheet.row_values(row)
    return [
        None
        if column >= len(types) or types[column] in EMPTY_CELL_TYPES
        else bool(values[column])
        if types[column] == xlrd.XL_CELL_BOOLEAN
        else values[column]
        for column in columns
    ]
