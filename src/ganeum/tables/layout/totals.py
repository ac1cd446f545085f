"""Detection of total rows, from which a model would learn the same observations twice.

A row is a total if it has a total's label and its numbers agree, or if it equals a sum of adjacent
rows in more digits than chance can explain.
"""

import numpy as np
import polars as pl

from ganeum.runtime.arrays import BoolArray, FloatArray, IntArray

DEFINITE_TOTAL_LABEL = r"(?:grand |sub-?)totals?|[합총소] *계|총 *합계?"
TOTAL_LABEL = (
    rf"{DEFINITE_TOTAL_LABEL}|totals?(?: .*)?|.* total|sum|all|overall|gesamt|summe"
    r"|계|전 *[체국]|.* [합소]?계"
)
MAX_NESTING_DEPTH = 4  # town, district, province, nation


def find_subtotal_rows(
    label_columns: list[pl.Series], number_columns: list[pl.Series]
) -> BoolArray:
    """Return the (rows,) mask of the rows that sum the rows above or below them."""
    values = np.column_stack([_to_summable(column) for column in number_columns])
    has_label = np.zeros(len(values), dtype=bool)
    for cells in label_columns:
        has_label |= match_label(cells, TOTAL_LABEL)
    is_total = _find_subtotals(values, has_label)
    # If most labelled rows are not sums, a label such as `All` is an ordinary category.
    if 0 < 2 * (is_total & has_label).sum() < has_label.sum():
        return _find_subtotals(values, np.zeros_like(has_label))
    return is_total


def match_label(cells: pl.Series, pattern: str) -> BoolArray:
    """Return a mask of the cells that match `pattern`, ignoring case, brackets and punctuation."""
    is_match = cells.str.contains(rf"(?i)^[\s(\[]*(?:{pattern})[\s.:)\]]*$")
    return is_match.fill_null(False).to_numpy()


def _to_summable(column: pl.Series) -> FloatArray:
    """Replace missing values with 0, and clip so that sums cannot overflow."""
    return column.fill_null(0).to_numpy().clip(-1e100, 1e100)


def _find_subtotals(values: FloatArray, has_label: BoolArray) -> BoolArray:
    """Return a mask of the rows of `values` (rows, columns) that sum the rows above or below."""
    is_trailing = _find_leading_subtotals(values[::-1], has_label[::-1])[::-1]
    return _find_leading_subtotals(values, has_label) | is_trailing


def _find_leading_subtotals(values: FloatArray, has_label: BoolArray) -> BoolArray:
    """Return a mask of the rows that sum the rows below. Each pass removes one nesting level."""
    is_total = np.zeros(len(values), dtype=bool)
    is_term = np.zeros(len(values), dtype=bool)
    for _depth in range(MAX_NESTING_DEPTH):
        row_indices = np.flatnonzero(~is_total)
        total_indices, end_indices = _find_sum_ranges(values[row_indices], has_label[row_indices])
        if not len(total_indices):
            break
        is_total[row_indices[total_indices]] = True
        for total, end in zip(row_indices[total_indices], row_indices[end_indices], strict=True):
            is_term[total + 1 : end + 1] = True
        if is_total.sum() >= 3:  # In a report with subtotals, a one-row group equals its total.
            indices = np.flatnonzero(~is_term[:-1] & ~is_total[:-1] & ~is_total[1:])
            is_equal = values[indices] == values[indices + 1]
            is_total[indices[_is_significant(values[indices], is_equal, 1, len(values))]] = True
    return is_total


def _find_sum_ranges(values: FloatArray, has_label: BoolArray) -> tuple[IntArray, IntArray]:
    """Return the rows that equal the sum of the next two or more, and the last row of each sum."""
    row_count = len(values)
    prefix_sums = values.cumsum(axis=0)
    tolerances = 1e-12 * np.abs(prefix_sums).max(axis=0)
    end_by_total: dict[int, int] = {}
    # The prefix sums of a non-negative column are sorted, so binary search finds each end.
    for column in np.flatnonzero((values >= 0).all(axis=0))[:8]:
        terms, sums, tolerance = values[:, column], prefix_sums[:, column], tolerances[column]
        ends = np.searchsorted(sums, sums + terms - tolerance).clip(max=row_count - 1)
        totals = np.flatnonzero(
            (np.abs(sums[ends] - sums - terms) <= tolerance)
            & (ends > np.arange(row_count) + 1)
            & (terms[ends] < terms)
        )
        ends, candidates = ends[totals], values[totals]
        is_equal = np.abs(prefix_sums[ends] - prefix_sums[totals] - candidates) <= tolerances
        is_nonzero = candidates != 0
        is_half_equal = 2 * (is_equal & is_nonzero).sum(axis=1) >= is_nonzero.sum(axis=1)
        is_accepted = has_label[totals] & is_half_equal
        is_accepted |= _is_significant(candidates, is_equal, ends - totals, row_count)
        end_by_total.update(zip(totals[is_accepted], ends[is_accepted], strict=True))
    return np.fromiter(end_by_total, np.int64), np.fromiter(end_by_total.values(), np.int64)


def _is_significant(
    candidates: FloatArray, is_equal: BoolArray, term_counts: IntArray | int, row_count: int
) -> BoolArray:
    """Return a mask of the candidate totals whose agreement is too precise to be coincidental.

    A sum of terms near 500 matches by chance with probability about 1/500 in each column. The
    matching digits must bring the probability for the whole table below 1/100,000.
    """
    magnitudes = np.sort(np.where(is_equal, np.abs(candidates), 0), axis=1)
    magnitudes[:, 1:] *= np.diff(magnitudes, axis=1) > 0  # A duplicated column counts once.
    for _zero in range(6):  # Discount trailing zeros, since round prices often sum by chance.
        magnitudes = np.where(magnitudes % 10 == 0, magnitudes / 10, magnitudes)
    mean_terms = magnitudes / np.reshape(term_counts, (-1, 1))
    digit_counts = np.log10(np.maximum(mean_terms, 1)).sum(axis=1)
    is_nonzero = candidates != 0
    min_match_counts = np.maximum(2, 0.6 * is_nonzero.sum(axis=1))
    is_mostly_equal = (is_equal & is_nonzero).sum(axis=1) >= min_match_counts
    is_significant: BoolArray = is_mostly_equal & (digit_counts > 5 + np.log10(row_count))
    return is_significant
