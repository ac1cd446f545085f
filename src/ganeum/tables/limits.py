"""Input size limits, beyond which reading would exhaust a laptop's memory."""

import math

from ganeum.i18n import _
from ganeum.runtime.errors import UserError

MAX_ROW_COUNT = 10_000_000
MAX_COLUMN_COUNT = 10_000
MAX_CELL_COUNT = 250_000_000
MAX_SHEET_CELL_COUNT = 50_000_000  # The workbook reader also allocates empty cells.
MAX_LINE_LENGTH = 10_000_000  # characters
MAX_FILE_BYTES = 2_000_000_000
MAX_UNCOMPRESSED_BYTES = 1_000_000_000


def check_table_size(
    row_count: int, column_count: int, max_cell_count: int = MAX_CELL_COUNT
) -> None:
    if (
        row_count > MAX_ROW_COUNT
        or column_count > MAX_COLUMN_COUNT
        or row_count * column_count > max_cell_count
    ):
        message = _(
            "The cells extend to row {row_count:,} and column {column_count:,}. The limits are "
            "{max_row_count:,} rows, {max_column_count:,} columns and {max_cell_count:,} cells. "
            "Delete any cells far outside the table, or save a subset of the table."
        )
        raise UserError(
            message.format(
                row_count=row_count,
                column_count=column_count,
                max_row_count=MAX_ROW_COUNT,
                max_column_count=MAX_COLUMN_COUNT,
                max_cell_count=max_cell_count,
            )
        )


def check_line_count(line_count: int) -> None:
    if line_count > MAX_ROW_COUNT:
        message = _(
            "The file has {count:,} lines, and the limit is {limit:,}. Save a subset of the rows."
        )
        raise UserError(message.format(count=line_count, limit=MAX_ROW_COUNT))


def check_line_length(length: int) -> None:
    if length > MAX_LINE_LENGTH:
        message = _("A line exceeds {limit:,} characters. Save the table with one row per line.")
        raise UserError(message.format(limit=MAX_LINE_LENGTH))


def check_byte_count(byte_count: int, max_byte_count: int) -> None:
    if byte_count > max_byte_count:
        message = _(
            "The file contains {size:,} MB of data, and the limit is {limit:,} MB. "
            "Save a subset of the table as CSV."
        )
        size = math.ceil(byte_count / 10**6)
        raise UserError(message.format(size=size, limit=max_byte_count // 10**6))
