"""`parse_column`: everything that a `ColumnFormat` says about a column's cells, applied."""

import polars as pl

from ganeum.options.reading import ColumnKind
from ganeum.runtime.arrays import BoolArray
from ganeum.tables.missing_codes import mask_missing_codes
from ganeum.tables.parsing import parse_cells
from ganeum.tables.table import ColumnFormat
from ganeum.tables.yes_no import unify_answers


def parse_column(
    cells: pl.Series, kind: ColumnKind, column_format: ColumnFormat
) -> tuple[pl.Series, BoolArray]:
    """Like `parse_cells`, with null for missing-value codes and one spelling of yes and of no."""
    codes = column_format.missing_codes
    values, is_invalid = parse_cells(mask_missing_codes(cells, codes), kind, column_format)
    if kind in ("number", "date"):  # The code 9999 also matches the cells `9,999` and `9999 kg`.
        return mask_missing_codes(values, codes), is_invalid
    return unify_answers(values, column_format), is_invalid
