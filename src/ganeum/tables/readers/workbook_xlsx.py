"""`XlsxReader`: values through calamine, and number formats through openpyxl."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from xml.etree import ElementTree
from zipfile import ZipFile

import numpy as np
import polars as pl
from xlsxwriter.utility import xl_col_to_name

from ganeum.runtime.arrays import IntArray
from ganeum.tables.readers.workbook_archives import (
    extract_attribute,
    find_tags,
    iter_xml_chunks,
    open_parts,
)
from ganeum.tables.readers.workbook_sheets import SheetLayout, SheetValues, SheetWindow
from ganeum.tables.stored_cells import GENERAL_FORMAT, LOCALE_FORMATS

WORKBOOK_PART = "xl/workbook.xml"
RELATIONSHIPS_PART = "xl/_rels/workbook.xml.rels"
STYLES_PART = "xl/styles.xml"
TAG = r"<(?:[a-zA-Z0-9]+:)?(?:c|row|col)(?:\s[^<>]*|/)?>"
FILLED_CELL_TAG = re.compile(rb"(<(?:[a-zA-Z0-9]+:)?c)(?:\s[^<>]*)?(?<!/)>")
REFERENCE_ATTRIBUTE = re.compile(rb"""\sr\s*=\s*["'][^"']*["']""")


class XlsxReader:
    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        self._entries = {name.replace("\\", "/").lower(): name for name in archive.namelist()}
        workbook = self._parse_part(WORKBOOK_PART)
        relationships = {item.get("Id"): item for item in self._parse_part(RELATIONSHIPS_PART)}
        self.uses_1904_dates = any(
            item.get("date1904") in ("1", "true") for item in workbook.iterfind("{*}workbookPr")
        )
        self.sheet_names: list[str] = []
        self.visible_indices: list[int] = []
        self._sheet_parts: list[str] = []
        for index, sheet in enumerate(workbook.iterfind("{*}sheets/{*}sheet")):
            attributes = {key.rpartition("}")[2]: value for key, value in sheet.items()}
            relationship = relationships.get(attributes.get("id"), ElementTree.Element("missing"))
            target = relationship.get("Target", "").lower().removeprefix("xl/")
            self.sheet_names.append(attributes["name"])
            self._sheet_parts.append(posixpath.normpath(posixpath.join("/xl", target))[1:])
            is_worksheet = relationship.get("Type", "").endswith("/worksheet")
            if is_worksheet and attributes.get("state", "visible") == "visible":
                self.visible_indices.append(index)

    def scan_sheet(self, index: int) -> SheetLayout:
        tags = pl.concat(map(_parse_tags, self._iter_chunks(self._sheet_parts[index])))
        is_row, is_cell = pl.col("is_row"), pl.col("is_cell")
        tags = tags.with_columns(
            row=_fill_positions(pl.col("row"), is_row),
            column=_fill_positions(pl.when(is_row).then(0).otherwise("column"), is_cell),
        )
        cells = tags.select(pl.col("row", "column", "style").filter(is_cell & ~pl.col("is_empty")))
        style_indices = cells["style"].fill_null(0).to_numpy()
        hidden_tags = tags.filter("is_hidden")
        hidden_spans = hidden_tags.select("first", "last").drop_nulls()
        number_formats = self._number_formats if len(cells) else []
        return SheetLayout(
            rows=cells["row"].clip(1).to_numpy() - 1,
            columns=cells["column"].clip(1).to_numpy() - 1,
            format_indices=np.minimum(style_indices, len(number_formats)),
            number_formats=[*number_formats, GENERAL_FORMAT],  # the last for an undefined style
            hidden_rows=[range(row - 1, row) for row in hidden_tags.filter(is_row)["row"]],
            hidden_columns=[range(first - 1, last) for first, last in hidden_spans.iter_rows()],
        )

    def load_sheet(self, index: int, window: SheetWindow) -> SheetValues:
        """Omit the styles, with which calamine would turn `25:30` and `-1:30` into other times."""
        sheet_part = self._sheet_parts[index]
        parts = {
            part: self._iter_chunks(part)
            for part in self._entries
            if part == sheet_part or part.endswith((".rels", "workbook.xml", "sharedstrings.xml"))
        }
        if window.has_gaps:
            parts[sheet_part] = _move_cells(parts[sheet_part], self.scan_sheet(index), window)
        with open_parts({self._entries[part]: chunks for part, chunks in parts.items()}) as book:
            sheet = book.get_sheet_by_index(index, load_merged_cells=True)
        rows = sheet.iter_rows(empty_as_none=True)
        return SheetValues(rows, sheet.start, sheet.end, sheet.merged_cell_ranges)

    @cached_property
    def _number_formats(self) -> list[str]:
        """Return the format code of each cell style.

        Fonts and fills are not parsed, because openpyxl rejects those that some programs write.
        """
        if STYLES_PART not in self._entries:
            return []
        styles = self._parse_part(STYLES_PART)
        format_ids = [int(xf.get("numFmtId", 0)) for xf in styles.iterfind("{*}cellXfs/{*}xf")]
        custom_formats = styles.findall("{*}numFmts/{*}numFmt")
        if not any(format_ids) and not custom_formats:
            return []

        from openpyxl.styles.numbers import BUILTIN_FORMATS, NumberFormat

        codes = BUILTIN_FORMATS | LOCALE_FORMATS
        codes |= {
            item.numFmtId: item.formatCode for item in map(NumberFormat.from_tree, custom_formats)
        }
        return [codes.get(format_id) or GENERAL_FORMAT for format_id in format_ids]

    def _parse_part(self, part: str) -> ElementTree.Element:
        return ElementTree.fromstring(self._archive.read(self._entries[part]).lstrip())

    def _iter_chunks(self, part: str) -> Iterator[bytes]:
        yield from iter_xml_chunks(self._archive.open(self._entries[part]))


def _parse_tags(chunk: bytes) -> pl.DataFrame:
    """Return the attributes of the `c`, `row` and `col` tags. Positions are 1-based, or null."""
    tag, reference = pl.col("tag"), pl.col("reference")
    is_cell = tag.str.contains(r"^<(?:[a-zA-Z0-9]+:)?c[\s/>]")
    tags = find_tags(chunk, TAG).with_columns(
        is_cell=is_cell,
        reference=extract_attribute("r", "[A-Za-z]{0,5}[0-9]{1,9}"),
        style=extract_attribute("s").cast(pl.Int32),
        is_empty=tag.str.ends_with("/>"),
    )
    tags = tags.with_columns(
        tag=pl.when(~pl.col("is_cell")).then(tag),  # Only the few other tags need more parsing.
        letters=reference.str.strip_chars_end("0123456789"),
    )
    letters = pl.col("letters")
    column_numbers = {
        name: _parse_column_letters(name) for name in tags["letters"].unique() if name
    }
    return tags.select(
        "is_cell",
        "is_empty",
        "style",
        is_row=tag.str.contains(r"^<(?:[a-zA-Z0-9]+:)?row").fill_null(False),
        row=reference.str.slice(letters.str.len_bytes()).cast(pl.Int32),
        column=letters.replace_strict(column_numbers, default=None, return_dtype=pl.Int32),
        is_hidden=tag.str.contains(r"""hidden\s*=\s*["'][1t]"""),
        first=extract_attribute("min", "[0-9]{1,5}").cast(pl.Int32),
        last=extract_attribute("max", "[0-9]{1,5}").cast(pl.Int32),
    )


def _fill_positions(positions: pl.Expr, is_step: pl.Expr) -> pl.Expr:
    """Complete null `positions`: a row or cell without a reference follows the previous one."""
    step_counts = is_step.cast(pl.Int32).cum_sum()
    return (positions - step_counts).forward_fill().fill_null(0) + step_counts


def _parse_column_letters(letters: str) -> int:
    """Return the 1-based column number: A is 1 and AA is 27."""
    return sum((ord(letter) - 64) * 26**power for power, letter in enumerate(letters.upper()[::-1]))


def _move_cells(
    chunks: Iterable[bytes], layout: SheetLayout, window: SheetWindow
) -> Iterator[bytes]:
    """Replace the reference of each filled cell by its position in `window`."""
    rows: IntArray = np.searchsorted(window.rows, layout.rows) + 1
    letters = [xl_col_to_name(index).encode() for index in range(len(window.columns))]
    positions = zip(np.searchsorted(window.columns, layout.columns), rows, strict=True)

    def replace_reference(match: re.Match[bytes]) -> bytes:
        column, row = next(positions)
        attributes = REFERENCE_ATTRIBUTE.sub(b"", match[0][len(match[1]) :])
        return b'%s r="%s%d"%s' % (match[1], letters[column], row, attributes)

    return (FILLED_CELL_TAG.sub(replace_reference, chunk) for chunk in chunks)
