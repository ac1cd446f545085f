"""Whole-column tests that reject the number or date kind proposed from a sample."""

import numpy as np
import polars as pl

from ganeum.runtime.arrays import BoolArray
from ganeum.tables.table import cast_to_text

MAX_INVALID_FRACTION = 0.1  # of the cells of a number or date column
# With at most this many distinct numbers, a recurring string among them is another level.
MAX_LEVEL_COUNT = 10
# With more levels than that, up to this many distinct strings are placeholders for unknown values.
MAX_PLACEHOLDER_COUNT = 3


def has_too_many_invalid_cells(cells: pl.Series, values: pl.Series, is_invalid: BoolArray) -> bool:
    """Test the result of `parse_cells`. Infinities do not count as invalid here."""
    if not is_invalid.any():
        return False
    invalid_cells = cast_to_text(cells.filter(is_invalid))
    invalid_cells = invalid_cells.filter(invalid_cells.cast(pl.Float64, strict=False).is_null())
    if invalid_cells.is_empty():
        return False
    is_continuous = values.drop_nulls().n_unique() > MAX_LEVEL_COUNT
    if is_continuous and invalid_cells.n_unique() <= MAX_PLACEHOLDER_COUNT:
        return False
    invalid_count, valid_count = len(invalid_cells), values.count()
    max_invalid_count = max(1, MAX_INVALID_FRACTION * (invalid_count + valid_count))
    if valid_count < 3 or invalid_count > max_invalid_count:
        return True
    # Among 0, 1 and 2, a recurring `3+` is another level.
    is_recurring = invalid_count >= max(3 * invalid_cells.n_unique(), len(cells) / 100)
    return is_recurring and not is_continuous


def is_numeric_code(cells: pl.Series, values: pl.Series) -> bool:
    """Detect identifiers: zero-padded integers such as `02134`, or ones too long for a float."""
    if values.dtype != pl.Float64 or cells.dtype.is_float():
        return False
    numbers = values.to_numpy()
    if (numbers > np.floor(numbers)).any():
        return False
    if (np.abs(numbers) >= 2**53).any():
        return bool(cast_to_text(cells).str.contains(r"^\s*-?[0-9]{16,}\s*$").any())
    if cells.dtype != pl.String:
        return False
    if not (padded_count := cells.str.contains(r"^\s*0[0-9]+\s*$").sum()):
        return False
    lengths = cells.filter(values.is_not_null()).str.strip_chars().str.len_bytes()
    return padded_count >= len(lengths) / 100 or lengths.n_unique() == 1
