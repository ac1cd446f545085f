"""CSV, TSV and xlsx output that Excel decodes correctly and never evaluates as formulas."""

import codecs
import csv
import io
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import BinaryIO, Literal, NamedTuple, Self

import polars as pl

from ganeum.i18n import _
from ganeum.runtime.errors import UserError
from ganeum.tables.readers.formats import ZIP_SIGNATURE
from ganeum.tables.sheet_cells import ColumnNotation
from ganeum.tables.table import cast_to_text

type OutputFormat = Literal["csv", "tsv", "xlsx"]

FORMAT_BY_SUFFIX: dict[str, OutputFormat] = {
    ".csv": "csv",
    ".txt": "csv",
    ".tsv": "tsv",
    ".xlsx": "xlsx",
}
FORMULA = r"^\s*(?:[=@＝＋－＠]|[-+][0-9.]*[^0-9.])"
SIGNED_NUMBER = r"^\s*[-+](?:[$€£¥₩]?[0-9.,]*[0-9]\.?(?:[eE][-+]?[0-9]+)? ?[%€원]?)?\s*$"
MAX_HEADER_BYTES = 4_000_000


class OutputBlock(NamedTuple):
    """Consecutive rows of a table to write. Only a workbook uses `notations`."""

    frame: pl.DataFrame
    notations: Sequence[ColumnNotation]  # one for each column

    @classmethod
    def from_frame(cls, frame: pl.DataFrame) -> Self:
        return cls(frame, [ColumnNotation()] * frame.width)

    def estimate_bytes(self) -> int:
        parts = [self.frame, *(notation.stored_cells for notation in self.notations)]
        return sum(int(part.estimated_size()) for part in parts if part is not None)


def get_output_format(path: str | os.PathLike[str]) -> OutputFormat:
    if (suffix := Path(path).suffix.lower()) not in FORMAT_BY_SUFFIX:
        message = _('Unknown output format for "{path}". Use the extension .csv, .tsv or .xlsx.')
        raise UserError(message.format(path=path))
    return FORMAT_BY_SUFFIX[suffix]


def write_table(blocks: Iterable[OutputBlock], file: BinaryIO, output_format: OutputFormat) -> None:
    if output_format == "xlsx":
        from ganeum.tables.workbook_writer import write_workbook

        write_workbook(blocks, file)
        return
    file.write(codecs.BOM_UTF8)  # Without a BOM, Excel assumes the system's code page.
    separator = "," if output_format == "csv" else "\t"
    for index, (frame, _notations) in enumerate(blocks):
        file.write(format_csv(frame, include_header=index == 0, separator=separator).encode())


def read_written_header(file: BinaryIO) -> list[str]:
    """Return the column names of a table that `write_table` or `format_csv` may have written.

    For any other file, the result is arbitrary or an exception.
    """
    file.seek(0)
    is_workbook = file.read(len(ZIP_SIGNATURE)) == ZIP_SIGNATURE
    file.seek(0)
    if is_workbook:
        from ganeum.tables.workbook_writer import read_unedited_header

        return read_unedited_header(file)
    text = file.read(MAX_HEADER_BYTES).decode("utf-8-sig", "replace")
    # Excel saves with CRLF. Keep the CR in the last name, so that an edited file does not match.
    text = text.replace("\r", "\\r")
    headers = [next(csv.reader(io.StringIO(text), delimiter=separator)) for separator in ",\t"]
    return max(headers, key=len)


def format_csv(block: pl.DataFrame, *, include_header: bool, separator: str = ",") -> str:
    """Return `block` as CSV text in which no cell or column name is a formula."""
    # Escape all cells as one Series, so that the cost does not depend on the column count.
    cells = _escape_formulas(pl.concat([cast_to_text(column) for column in block], rechunk=True))
    row_count = len(block)
    escaped_block = pl.DataFrame(
        {str(index): cells.slice(index * row_count, row_count) for index in range(block.width)}
    )
    body = escaped_block.write_csv(include_header=False, separator=separator)
    if not include_header:
        return body
    header = _escape_formulas(pl.Series(block.columns)).to_frame().transpose()
    return header.write_csv(include_header=False, separator=separator) + body


def _escape_formulas(text: pl.Series) -> pl.Series:
    """Prefix an apostrophe to each cell that a spreadsheet would evaluate, except for numbers."""
    indices = text.str.contains(FORMULA).arg_true()
    indices = indices.filter(~text.gather(indices).str.contains(SIGNED_NUMBER))
    return text.scatter(indices, "'" + text.gather(indices)) if len(indices) else text
