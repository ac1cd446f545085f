"""The reader for xlsx, xls and ods workbooks: format detection and sheet selection."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from xml.etree.ElementTree import ParseError

import numpy as np
from python_calamine import CalamineError, PasswordError

from ganeum.i18n import _
from ganeum.i18n.notes import Note
from ganeum.i18n.text import format_list
from ganeum.options.reading import SHEET
from ganeum.runtime.errors import UserError
from ganeum.tables.limits import MAX_UNCOMPRESSED_BYTES, check_byte_count
from ganeum.tables.raw import CellGrid
from ganeum.tables.readers.formats import ZIP_SIGNATURE, build_unsupported_format_error
from ganeum.tables.readers.workbook_grid import build_grid
from ganeum.tables.readers.workbook_ods import CONTENT_PART, OdsReader
from ganeum.tables.readers.workbook_sheets import (
    SheetLayout,
    WorkbookReader,
    check_sheet_size,
    select_window,
)
from ganeum.tables.readers.workbook_xlsx import XlsxReader
from ganeum.tables.table import find_name_index

ARCHIVE_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError)
# A missing part raises KeyError, and an invalid attribute ValueError or, in openpyxl, TypeError.
XML_ERRORS = (CalamineError, ParseError, KeyError, ValueError, TypeError)


def read_workbook(data: bytes, sheet_reference: str | int | None) -> CellGrid:
    """Read a sheet by name or 1-based position, or the first substantial one if that is None."""
    with _convert_file_errors():
        reader = _open_reader(data)
        if sheet_reference is None:
            indices = reader.visible_indices
        else:
            indices = [_get_sheet_index(reader.sheet_names, sheet_reference)]
        layouts = {index: reader.scan_sheet(index) for index in indices}
    if sheet_reference is None:
        return _read_default_sheet(reader, layouts)
    return _read_sheet(reader, *layouts.popitem())


@contextmanager
def _convert_file_errors() -> Iterator[None]:
    try:
        yield
    except UserError:
        raise
    except PasswordError as error:
        message = _("The workbook is password-protected. Save a copy without a password.")
        raise UserError(message) from error
    except (*ARCHIVE_ERRORS, *XML_ERRORS) as error:
        raise build_unsupported_format_error() from error


def _open_reader(data: bytes) -> WorkbookReader:
    if not data.startswith(ZIP_SIGNATURE):
        from ganeum.tables.readers.workbook_xls import XlsReader

        return XlsReader(data)
    archive = zipfile.ZipFile(io.BytesIO(data))
    check_byte_count(sum(entry.file_size for entry in archive.infolist()), MAX_UNCOMPRESSED_BYTES)
    return OdsReader(archive) if CONTENT_PART in archive.namelist() else XlsxReader(archive)


def _get_sheet_index(names: list[str], sheet_reference: str | int) -> int:
    index = find_name_index(sheet_reference, names) if isinstance(sheet_reference, str) else None
    if index is None:
        index = {str(index + 1): index for index in range(len(names))}.get(str(sheet_reference))
    if index is None:
        message = _(
            'There is no sheet "{sheet}". Set {option} to {names}, or to a number from 1 to '
            "{count}."
        )
        raise UserError(
            message.format(
                sheet=sheet_reference, option=SHEET, names=format_list(names, 20), count=len(names)
            )
        )
    return index


def _read_default_sheet(reader: WorkbookReader, layouts: dict[int, SheetLayout]) -> CellGrid:
    """Read the first visible sheet with at least a fifth of the largest one's filled cells.

    The size condition skips cover pages and sheets of notes.
    """
    layouts = {index: layout for index, layout in layouts.items() if len(layout.rows)}
    if not layouts:
        raise UserError(_("The workbook has no visible sheet that contains data."))
    cell_counts = {index: len(layout.rows) for index, layout in layouts.items()}
    candidates = [
        index for index, layout in layouts.items() if np.ptp(layout.rows) and np.ptp(layout.columns)
    ] or list(layouts)
    max_cell_count = max(cell_counts[index] for index in candidates)
    selected = next(index for index in candidates if cell_counts[index] * 5 >= max_cell_count)
    grid = _read_sheet(reader, selected, layouts[selected])
    names = reader.sheet_names
    if not (other_names := [names[index] for index in layouts if index != selected]):
        return grid
    text = _('Read sheet "{sheet}", not {others} (--sheet).')
    redacted = _("Read sheet {number} of {count} (--sheet).")
    note = Note(
        text.format(sheet=names[selected], others=format_list(other_names)),
        redacted=redacted.format(number=selected + 1, count=len(names)),
    )
    return replace(grid, notes=(note, *grid.notes))


def _read_sheet(reader: WorkbookReader, index: int, layout: SheetLayout) -> CellGrid:
    name = reader.sheet_names[index]
    if len(layout.rows):
        window = select_window(layout)
        check_sheet_size(name, len(window.rows), len(window.columns))
        with _convert_file_errors():
            values = reader.load_sheet(index, window)
        if grid := build_grid(values, layout, window, uses_1904_dates=reader.uses_1904_dates):
            return grid
    raise UserError(_('Sheet "{sheet}" is empty.').format(sheet=name))
