"""Outlier bounds that keep one mistyped value from dominating a column or a fit."""

import numpy as np

from ganeum.runtime.arrays import FloatArray, IntArray

MAX_MAGNITUDE = 1e100  # Squares of smaller values stay finite.


def clip_outliers(y: FloatArray) -> FloatArray:
    """Clip `y` to its 1st-99th percentile range, extended by 3 times that width on each side."""
    return np.clip(y, *compute_outlier_bounds(np.sort(y)[:, None], np.array([len(y) - 1])))


def compute_outlier_bounds(
    sorted_columns: FloatArray, last_indices: IntArray
) -> tuple[FloatArray, FloatArray]:
    """Return the bounds of `clip_outliers` for each column, given its last non-missing row."""
    tail_sizes = np.minimum(last_indices // 100 + 1, last_indices // 2)
    lower = get_order_statistics(sorted_columns, tail_sizes)
    upper = get_order_statistics(sorted_columns, last_indices - tail_sizes)
    margin = np.where(upper > lower, 3 * (upper - lower), np.inf)
    return lower - margin, upper + margin


def get_order_statistics(sorted_columns: FloatArray, ranks: IntArray) -> FloatArray:
    """Return each column's value at its rank, or 0 for a column with no values."""
    return np.nan_to_num(sorted_columns[ranks, np.arange(sorted_columns.shape[1])])
