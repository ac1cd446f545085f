"""`OdsReader`: values through calamine. A cell's tag gives its type, span and displayed text."""

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta
from functools import cache
from zipfile import ZipFile

import numpy as np
import polars as pl
from python_calamine import CalamineWorkbook, SheetVisibleEnum

from ganeum.runtime.arrays import IntArray
from ganeum.tables.limits import MAX_SHEET_CELL_COUNT
from ganeum.tables.readers.workbook_archives import (
    extract_attribute,
    find_tags,
    iter_xml_chunks,
    open_parts,
)
from ganeum.tables.readers.workbook_sheets import (
    SheetLayout,
    SheetValues,
    SheetWindow,
    check_sheet_size,
    expand_ranges,
)
from ganeum.tables.stored_cells import GENERAL_FORMAT

CONTENT_PART = "content.xml"
TABLE_START = re.compile(rb"""<table:table\s(?:[^>"']|"[^"]*"|'[^']*')*(?<!/)>""")
TABLE_END = b"</table:table>"
TAG = r"(<table:(?:covered-)?table-(?:row|column|cell))((?:\s[^<>]*|/)?>)"
DISPLAYED_TEXT = r"(?:\s*<text:p>[^<]{0,30})?"
REPEAT_ATTRIBUTE = re.compile(rb"""\stable:number-[a-z]+-repeated\s*=\s*["'][^"']*["']""")
DURATION = re.compile(r"-?P(?:[0-9]+D)?T[0-9]+H[0-9]+M[0-9.]+S")


class OdsReader:
    uses_1904_dates = False  # Dates are stored as ISO 8601 text.

    def __init__(self, archive: ZipFile) -> None:
        self._parts = {name: [archive.read(name)] for name in ("mimetype", "META-INF/manifest.xml")}
        content = archive.read(CONTENT_PART)
        self._bodies: list[bytes] = []  # the content of each sheet's element
        self._separators: list[bytes] = []  # the XML before, between and after the bodies
        position = 0
        while match := TABLE_START.search(content, position):
            self._separators.append(content[position : match.end()])
            position = content.index(TABLE_END, match.end())
            self._bodies.append(content[match.end() : position])
        self._separators.append(content[position:])
        self._tags_by_index: dict[int, pl.DataFrame] = {}
        with self._open_content(self._separators) as book:
            self.sheet_names = book.sheet_names
            self.visible_indices = [
                index
                for index, metadata in enumerate(book.sheets_metadata)
                if metadata.visible == SheetVisibleEnum.Visible
            ]

    def scan_sheet(self, index: int) -> SheetLayout:
        tags = self._get_tags(index)
        cells = tags.filter("is_filled")
        rows, columns, heights, widths = (
            cells[name].to_numpy() for name in ("row", "column", "height", "count")
        )
        if heights @ widths.astype(float) > MAX_SHEET_CELL_COUNT:  # before expanding the repeats
            extent = int((rows + heights).max()), int((columns + widths).max())
            check_sheet_size(self.sheet_names[index], *extent)
        number_formats, format_indices = _factorize(cells["number_format"])
        tag_indices = np.repeat(np.arange(len(cells)), widths)
        heights = heights[tag_indices]
        hidden_tags = tags.filter("is_hidden")
        return SheetLayout(
            rows=expand_ranges(rows[tag_indices], heights),
            columns=np.repeat(expand_ranges(columns, widths), heights),
            format_indices=np.repeat(format_indices[tag_indices], heights),
            number_formats=number_formats,
            hidden_rows=_list_ranges(hidden_tags, "row"),
            hidden_columns=_list_ranges(hidden_tags, "column"),
        )

    def load_sheet(self, index: int, window: SheetWindow) -> SheetValues:
        tags, body = self._get_tags(index), self._bodies[index]
        if window.has_gaps:
            body = _shorten_repeats(body, tags, window)
        chunks = [*self._separators[: index + 1], body, *self._separators[index + 1 :]]
        with self._open_content(chunks) as book:
            sheet = book.get_sheet_by_index(index, load_merged_cells=False)
        rows: Iterable[Sequence[object]] = sheet.iter_rows(empty_as_none=True)
        if tags["is_duration"].any():
            rows = _parse_durations(rows)
        spans = tags.filter(pl.col("row_span") > 1).select(
            "row", "column", "row_span", "column_span"
        )
        merged_ranges = [
            ((row, column), (row + height - 1, column + width - 1))
            for row, column, height, width in spans.iter_rows()
        ]
        return SheetValues(rows, sheet.start, sheet.end, merged_ranges)

    def _open_content(self, chunks: list[bytes]) -> CalamineWorkbook:
        return open_parts(self._parts | {CONTENT_PART: chunks})

    def _get_tags(self, index: int) -> pl.DataFrame:
        if index not in self._tags_by_index:
            chunks = iter_xml_chunks(io.BytesIO(self._bodies[index]))
            self._tags_by_index[index] = _locate_tags(pl.concat(map(_parse_tags, chunks)))
        return self._tags_by_index[index]


def _parse_tags(chunk: bytes) -> pl.DataFrame:
    """Return the attributes of the row, column and cell tags."""
    tag, value_type = pl.col("tag"), pl.col("value_type")
    code = tag.str.extract(r"<text:p>(0[0-9]+|[0-9]+(?:-[0-9]+)+)$")
    number_format = (
        pl.when(value_type == "percentage")
        .then(pl.lit("0.00%"))
        .when(value_type == "float")
        .then(code.str.replace_all("[1-9]", "0"))
    )
    tags = find_tags(chunk, TAG + DISPLAYED_TEXT).with_columns(
        value_type=extract_attribute("value-type", "[a-z]+")
    )
    return tags.select(
        name=tag.str.extract("table-(row|column|cell)").cast(pl.Enum(["row", "column", "cell"])),
        count=tag.str.extract(r"""-repeated\s*=\s*["']\+?0*([0-9]{1,12})""")
        .cast(pl.Int64)
        .fill_null(1),
        is_filled=tag.str.contains(r"office:(?:[a-z]+-)?value"),
        is_duration=value_type.eq_missing("time"),
        is_hidden=tag.str.contains(r"""visibility\s*=\s*["'](?:collapse|filter)"""),
        number_format=number_format.fill_null(GENERAL_FORMAT),
        row_span=extract_attribute("number-rows-spanned").cast(pl.Int32),
        column_span=extract_attribute("number-columns-spanned").cast(pl.Int32).fill_null(1),
    )


def _locate_tags(tags: pl.DataFrame) -> pl.DataFrame:
    """Add each tag's first `row` and `column`, and the repeat count of its row as `height`."""
    count, is_row = pl.col("count"), pl.col("name") == "row"
    height = pl.when(is_row).then(count).forward_fill().fill_null(0)
    column_stop = (count * ~is_row).cum_sum()
    row_offset = pl.when(is_row).then(column_stop).forward_fill().fill_null(0)
    return tags.with_columns(
        row=(count * is_row).cum_sum() - height,
        column=column_stop - row_offset - count,
        height=height,
    )


def _factorize(values: pl.Series) -> tuple[list[str], IntArray]:
    levels = values.unique().to_list()
    return levels, values.cast(pl.Enum(levels)).to_physical().to_numpy()


def _list_ranges(tags: pl.DataFrame, name: str) -> list[range]:
    spans = tags.filter(name=name).select(name, "count")
    return [range(start, start + count) for start, count in spans.iter_rows()]


def _shorten_repeats(body: bytes, tags: pl.DataFrame, window: SheetWindow) -> bytes:
    """Set each repeat count to the number of its rows or columns that are in `window`."""

    def count_retained(indices: IntArray, name: str) -> IntArray:
        starts, stops = tags[name], tags[name] + tags["count"]
        return np.searchsorted(indices, stops) - np.searchsorted(indices, starts)

    is_row = (tags["name"] == "row").to_numpy()
    counts = np.where(
        is_row, count_retained(window.rows, "row"), count_retained(window.columns, "column")
    )
    pairs = zip(is_row.tolist(), counts.tolist(), tags["count"], strict=True)

    def replace_count(match: re.Match[bytes]) -> bytes:
        is_row_tag, count, original_count = next(pairs)
        if count == original_count:
            return match[0]
        attributes = REPEAT_ATTRIBUTE.sub(b"", match[2])
        dimension = b"rows" if is_row_tag else b"columns"
        return b'%s table:number-%s-repeated="%d"%s' % (match[1], dimension, count, attributes)

    return re.sub(TAG.encode(), replace_count, body)


def _parse_durations(rows: Iterable[Sequence[object]]) -> Iterator[Sequence[object]]:
    """Parse the ISO 8601 durations that calamine leaves as text: negative ones, or over a day."""
    from pydantic import TypeAdapter

    parse_duration = cache(TypeAdapter(timedelta).validate_python)
    for row in rows:
        yield [
            parse_duration(cell) if isinstance(cell, str) and DURATION.fullmatch(cell) else cell
            for cell in row
        ]
