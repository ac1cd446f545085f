"""The xlsx writer, which needs neither a named temporary file nor memory for all of the rows.

XlsxWriter's streaming mode uses named files, which a killed process would leave behind. So it
builds only an empty workbook in memory, with the styles and the filter. The rows wait in an
unnamed file, as the `sheetData` element of ECMA-376, and are inserted when the archive is copied.
"""

import html
import io
import re
import shutil
import tempfile
import zipfile
from collections.abc import Iterable, Sequence
from typing import BinaryIO

import polars as pl
import xlsxwriter
from xlsxwriter.utility import xl_col_to_name, xl_range

from ganeum.i18n import _
from ganeum.runtime.errors import UserError
from ganeum.tables.sheet_cells import ColumnNotation, convert_to_sheet_cells
from ganeum.tables.stored_cells import BOOLEAN_FORMAT, GENERAL_FORMAT

MAX_SHEET_ROW_COUNT = 1_048_576  # Excel's limit, including the header
MAX_SHEET_COLUMN_COUNT = 16_384
MAX_SHEET_CELL_LENGTH = 32_767  # in characters
MAX_HEADER_BYTES = 4_000_000
SLICE_CELL_COUNT = 500_000  # bounds the XML that is in memory
MIN_COLUMN_WIDTH, MAX_COLUMN_WIDTH = 8, 50  # in characters
FILTER_BUTTON_WIDTH = 3
HEADER_STYLE_INDEX = 1
SHEET_PART_NAME = "xl/worksheets/sheet1.xml"
# When they save, Excel and LibreOffice add a shared string table, and libraries date the parts.
PART_YEAR = 1980
PART_NAMES = {
    *("[Content_Types].xml", "_rels/.rels", "docProps/app.xml", "docProps/core.xml"),
    *("xl/_rels/workbook.xml.rels", "xl/styles.xml", "xl/theme/theme1.xml", "xl/workbook.xml"),
    SHEET_PART_NAME,
}
# XML cannot hold these characters, so a worksheet spells them `_xHHHH_`.
CONTROL_CHARACTER = r"[\x00-\x08\x0b-\x1f\ufffe\uffff]"
ESCAPE_BODY = "x[0-9a-fA-F]{4}_"
UNSHOWN_FORMAT_PARTS = r';.*|\[[^\]]*\]|General|yyyy-mm-dd|[-:\\"_*]'


def write_workbook(
    blocks: Iterable[tuple[pl.DataFrame, Sequence[ColumnNotation]]], file: BinaryIO
) -> None:
    """Write one sheet with a frozen filter row. No cell becomes a formula or a hyperlink."""
    with tempfile.TemporaryFile() as row_file:
        sheet = _SheetWriter(row_file)
        for frame, notations in blocks:
            sheet.append_block(frame, notations)
        sheet.write_archive(file)


def read_unedited_header(file: BinaryIO) -> list[str]:
    """Return the column names, or none if another program wrote the workbook or saved it again."""
    with zipfile.ZipFile(file) as archive, archive.open(SHEET_PART_NAME) as sheet:
        parts = {entry.filename: entry.date_time[0] for entry in archive.infolist()}
        if parts != dict.fromkeys(PART_NAMES, PART_YEAR):
            return []
        first_row = sheet.read(MAX_HEADER_BYTES).partition(b"</row>")[0].decode()
    return list(map(html.unescape, re.findall(r"<is><t[^>]*>([^<]*)</t>", first_row)))


class _SheetWriter:
    def __init__(self, row_file: BinaryIO) -> None:
        self.row_file = row_file
        self.row_count = 0
        self.widths: list[int] = []
        self.style_indices: dict[str, int] = {}  # by number format, in order of first use

    def append_block(self, frame: pl.DataFrame, notations: Sequence[ColumnNotation]) -> None:
        if not self.row_count:
            self._append_header(frame.columns)
        if self.row_count + len(frame) > MAX_SHEET_ROW_COUNT:
            message = _("A workbook is limited to {limit:,} rows. Write a .csv file instead.")
            raise UserError(message.format(limit=MAX_SHEET_ROW_COUNT - 1))
        if frame.is_empty():
            return
        columns = [pl.DataFrame()] * frame.width
        for indices, cells in convert_to_sheet_cells(frame, notations):
            _validate_cell_lengths(cells, frame)
            for index, width in _estimate_widths(cells, notations[indices[0]]).rows():
                self.widths[index] = max(self.widths[index], width)
            styled_columns = self._assign_styles(cells).iter_slices(len(frame))
            for index, column in zip(indices, styled_columns, strict=True):
                columns[index] = column
        step = SLICE_CELL_COUNT // frame.width
        for start in range(0, len(frame), step):
            self._append_rows([cells.slice(start, step) for cells in columns])

    def write_archive(self, file: BinaryIO) -> None:
        with (
            zipfile.ZipFile(self._build_template()) as template,
            zipfile.ZipFile(file, "w") as archive,
        ):
            for entry in template.infolist():
                content = template.read(entry)
                if entry.filename != SHEET_PART_NAME:
                    archive.writestr(entry, content)
                    continue
                head, tail = re.split(rb"(?<=<sheetData>).*(?=</sheetData>)", content)
                cell_range = xl_range(0, 0, self.row_count - 1, len(self.widths) - 1).encode()
                head = re.sub(rb'(?<=<dimension ref=")[^"]*', cell_range, head)
                sheet_entry = zipfile.ZipInfo(entry.filename)
                sheet_entry.compress_type = zipfile.ZIP_DEFLATED
                sheet_entry.file_size = len(content) + self.row_file.tell()  # selects ZIP64
                with archive.open(sheet_entry, "w") as part:
                    part.write(head)
                    self.row_file.seek(0)
                    shutil.copyfileobj(self.row_file, part)
                    part.write(tail)

    def _append_header(self, names: Sequence[str]) -> None:
        if len(names) > MAX_SHEET_COLUMN_COUNT:
            message = _("A workbook is limited to {limit:,} columns. Write a .csv file instead.")
            raise UserError(message.format(limit=MAX_SHEET_COLUMN_COUNT))
        cells = pl.DataFrame({"text": [name[:MAX_SHEET_CELL_LENGTH] for name in names]})
        widths = cells.select(_build_text_width() + FILTER_BUTTON_WIDTH).to_series()
        self.widths = widths.to_list()
        cells = cells.with_columns(
            number=pl.lit(None, pl.Float64), attribute=pl.lit(f' s="{HEADER_STYLE_INDEX}"')
        )
        self._append_rows(list(cells.iter_slices(1)))

    def _assign_styles(self, cells: pl.DataFrame) -> pl.DataFrame:
        """Replace `number_format` with the XML attribute that selects it."""
        number_formats = cells["number_format"].set(cells["number"].is_null(), GENERAL_FORMAT)
        attributes = {GENERAL_FORMAT: "", "": "", BOOLEAN_FORMAT: ' t="b"'}
        for number_format in number_formats.unique(maintain_order=True):
            if number_format not in attributes:
                next_index = HEADER_STYLE_INDEX + 1 + len(self.style_indices)
                index = self.style_indices.setdefault(number_format, next_index)
                attributes[number_format] = f' s="{index}"'
        return cells.select("text", "number", attribute=number_formats.replace_strict(attributes))

    def _append_rows(self, columns: Sequence[pl.DataFrame]) -> None:
        """All columns are formatted as one, so that the cost does not depend on their count."""
        row_count, position = len(columns[0]), pl.int_range(pl.len())
        letters = pl.Series(map(xl_col_to_name, range(len(columns))))
        row_number = (position % row_count + self.row_count + 1).cast(pl.String)
        cells = pl.concat(columns).with_columns(
            reference=pl.lit(letters).gather(position // row_count) + row_number
        )
        elements = _format_cells(cells)
        row_major = (position % len(columns)) * row_count + position // len(columns)
        rows = cells.select(pl.lit(elements).gather(row_major)).to_series()
        rows = rows.reshape((row_count, len(columns))).arr.join("")
        for row in rows:
            self.row_count += 1
            self.row_file.write(f'<row r="{self.row_count}">{row}</row>'.encode())

    def _build_template(self) -> BinaryIO:
        """XlsxWriter numbers the styles from 1, in the order of the cells that use them."""
        buffer = io.BytesIO()
        workbook = xlsxwriter.Workbook(buffer, {"in_memory": True})
        sheet = workbook.add_worksheet()
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, self.row_count - 1, len(self.widths) - 1)
        for index, width in enumerate(self.widths):
            sheet.set_column(index, index, min(max(width, MIN_COLUMN_WIDTH), MAX_COLUMN_WIDTH) + 1)
        styles = [{"bold": True}, *({"num_format": code} for code in self.style_indices)]
        for index, style in enumerate(styles):
            sheet.write_blank(index, 0, None, workbook.add_format(style))
        workbook.close()
        return buffer


def _format_cells(cells: pl.DataFrame) -> pl.Series:
    """Return each cell's `c` element, or "" for an empty cell."""
    text = cells["text"].set(cells["number"].is_not_null(), None)
    indices = text.str.contains(f"{CONTROL_CHARACTER}|_{ESCAPE_BODY}").arg_true()
    if len(indices):
        pattern = re.compile(f"{CONTROL_CHARACTER}|_(?={ESCAPE_BODY})")
        escaped = [pattern.sub(lambda match: f"_x{ord(match[0]):04X}_", text[i]) for i in indices]
        text = text.scatter(indices, escaped)
    text = text.str.replace_many(["&", "<", ">"], ["&amp;", "&lt;", "&gt;"])
    number = pl.col("number").cast(pl.String).str.strip_suffix(".0")
    string_element = '<c r="{}"{} t="inlineStr"><is><t xml:space="preserve">{}</t></is></c>'
    return cells.select(
        pl.coalesce(
            pl.format('<c r="{}"{}><v>{}</v></c>', "reference", "attribute", number),
            pl.format(string_element, "reference", "attribute", pl.lit(text)),
            pl.lit(""),
        )
    ).to_series()


def _validate_cell_lengths(cells: pl.DataFrame, frame: pl.DataFrame) -> None:
    for index in cells["column"].filter(cells["text"].str.len_chars() > MAX_SHEET_CELL_LENGTH):
        message = _(
            'Column "{name}" has a cell that exceeds the workbook limit of {limit:,} characters. '
            "Write a .csv file instead."
        )
        raise UserError(message.format(name=frame.columns[index], limit=MAX_SHEET_CELL_LENGTH))


def _estimate_widths(cells: pl.DataFrame, notation: ColumnNotation) -> pl.DataFrame:
    """Return (column, width) rows. Overestimate, because a number that does not fit is `####`."""
    width = _build_text_width()
    if notation.number_format is not None:  # The text has more decimals than the cell shows.
        width = pl.col("text").str.replace(r"\..*", "").str.len_bytes()
        width += len(notation.number_format)
    elif notation.stored_cells is not None:  # The format may add units, separators and names.
        additions = pl.col("number_format").str.replace_all(UNSHOWN_FORMAT_PARTS, "")
        width += additions.str.replace_all("mmmm|dddd", "September").str.len_chars()
    return cells.group_by("column").agg(width.max().fill_null(0))


def _build_text_width() -> pl.Expr:
    """A Hangul character has three bytes, and is twice as wide as a digit."""
    return (pl.col("text").str.len_bytes() + pl.col("text").str.len_chars()) // 2
