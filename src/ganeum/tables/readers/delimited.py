"""The reader for delimited text. It streams blocks, so memory use is independent of file size."""

import re
from collections.abc import Iterator, Sequence
from typing import BinaryIO

import numpy as np
import polars as pl

from ganeum.i18n import _
from ganeum.i18n.notes import Note
from ganeum.options.reading import ReadOptions
from ganeum.runtime.arrays import IntArray
from ganeum.tables.limits import check_line_count, check_table_size
from ganeum.tables.raw import CellGrid
from ganeum.tables.readers.decoding import BYTE_ORDER_MARK, detect_encoding, iter_text_blocks
from ganeum.tables.readers.formats import build_unsupported_format_error
from ganeum.tables.readers.quotes import count_fields, escape_separator, repair_quotes
from ganeum.tables.readers.separators import detect_separator

# Characters at the end of a block that are parsed with the next, as a quoted field may span both.
OVERLAP_LENGTH = 1 << 17
# Control characters, or the start of an HTML, XML or JSON document.
NON_TABULAR_PREFIX = re.compile(
    r'(?s)(?:.{0,20}?[\x00-\x08\x0e-\x19]){8}|\s*(?:<(?i:[!?]|html|head|meta|table)|\[?\s*\{\s*")'
)
EXCEL_SEPARATOR_LINE = re.compile(r'"?sep=([,;\t|])"?[,;\t]*\n', re.IGNORECASE)


def read_delimited(
    file: BinaryIO, options: ReadOptions, expected_names: Sequence[str]
) -> Iterator[CellGrid]:
    """Yield one grid for each block of `file`."""
    file_line_count = sum(chunk.count(b"\n") for chunk in iter(lambda: file.read(1 << 20), b""))
    check_line_count(file_line_count)
    encoding = options.encoding or detect_encoding(file)
    blocks = iter_text_blocks(file, encoding)
    text, is_last = next(blocks)
    text = text.lstrip(BYTE_ORDER_MARK)
    if NON_TABULAR_PREFIX.match(text[:1000]):
        raise build_unsupported_format_error()
    separator, notes = options.separator, []
    if match := EXCEL_SEPARATOR_LINE.match(text):
        # Retain the newline, so that the line numbers do not change.
        separator, text = separator or match[1], text[match.end() - 1 :]
        notes.append(Note(_('Skipped the "sep=" line.')))
    title_line_count = (options.header_row or 1) - 1  # Titles may have another separator.
    while title_line_count and not is_last and text.count("\n") <= title_line_count + 1:
        next_text, is_last = next(blocks)
        text += next_text
    separator = separator or detect_separator(
        text.split("\n", title_line_count)[-1], expected_names
    )

    line_offset = 0  # lines of the file before `text`
    while True:
        # Polars would decompress text that starts like a zlib stream, as `x^2` does.
        data = b"\n" + text.encode(errors="replace") + b"\n" * is_last
        lines = pl.read_lines(data).to_series()[1:]
        if separator == " ":  # Columns are aligned with spaces, so a run of them is one separator.
            lines = lines.str.strip_chars().str.replace_all(r"[ \t]+", " ")
        rows, start_indices, ambiguous_indices = repair_quotes(lines, separator)
        if ambiguous_indices:
            note = _("Quotes join line {line} and what follows into one row.")
            notes.append(Note(note.format(line=line_offset + ambiguous_indices[0] + 1)))
        overlap_line_count = 0 if is_last else text[-OVERLAP_LENGTH:].count("\n")
        row_count = int(np.searchsorted(start_indices, len(lines) - overlap_line_count))
        if not line_offset and _has_row_names(rows[:100], separator):
            rows = (separator + rows[:1]).append(rows[1:])
        if row_count:
            # `is_last` discounts the newline that was appended to the last block.
            file_row_count = max(file_line_count, line_offset + row_count - is_last)
            cells, field_counts = _split_rows(rows[:row_count], separator, file_row_count)
            line_numbers = line_offset + start_indices[:row_count] + 1
            yield CellGrid(
                cells,
                line_numbers,
                tuple(notes),
                encoding,
                separator,
                field_counts,
                is_last=is_last,
            )
            notes = []
        if is_last:
            return
        consumed_line_count = int(np.append(start_indices, len(lines))[row_count])
        next_text, is_last = next(blocks)
        text = "".join(line + "\n" for line in lines[consumed_line_count:]) + next_text
        line_offset += consumed_line_count


def _has_row_names(rows: pl.Series, separator: str) -> bool:
    """Detect R's output, whose header has no field for the leading column of row numbers."""
    field_counts = count_fields(rows, separator)
    if len(rows) < 3 or separator == "," or (field_counts[1:-1] != field_counts[0] + 1).any():
        return False
    body = rows[1:-1]
    is_numbered = body.str.contains(f'^"?[0-9]+"?{escape_separator(separator)}').all()
    return field_counts[0] > 1 and is_numbered and not body.str.ends_with(separator).all()


def _split_rows(
    rows: pl.Series, separator: str, file_row_count: int
) -> tuple[pl.DataFrame, IntArray]:
    """Return the cells of correctly quoted `rows`, and the field count of each row."""
    data = rows.str.join("\n").item().encode() + b"\n"
    unquoted_rows = rows.str.replace_all('"[^"]*"', "") if b'"' in data else rows
    field_counts = count_fields(unquoted_rows, separator)
    column_count = int(field_counts.max())
    check_table_size(file_row_count, column_count)
    # Polars pads every row to the width of the first, so prepend a dummy row of full width. It must
    # not start like a compressed stream either.
    data = separator.join("a" * column_count).encode() + b"\n" + data
    cells = pl.read_csv(data, has_header=False, separator=separator, infer_schema=False)
    return cells[1:], field_counts
