"""Columns of which the target is a sum, a weighted sum or a product."""

from collections.abc import Sequence

import numpy as np

from ganeum.checks.column_profile import ColumnProfile
from ganeum.runtime.arrays import FloatArray
from ganeum.stats.outliers import MAX_MAGNITUDE
from ganeum.stats.sampling import sample_indices

MAX_ROW_COUNT = 2_000
MAX_TERM_COUNT = 12  # in a weighted sum; a plain sum of neighbouring columns may have any number
TOLERANCE = 1e-4  # of the target's standard deviation; smaller residuals are rounding errors
MAX_ERROR_RATE = 0.03  # the fraction of rows that may violate the formula


def find_formula_columns(profiles: Sequence[ColumnProfile], y: FloatArray) -> list[str]:
    """Return the columns to exclude so that no such formula remains."""
    row_indices = sample_indices(len(y), MAX_ROW_COUNT)
    numbers = {
        profile.name: np.clip(profile.numbers[row_indices], -MAX_MAGNITUDE, MAX_MAGNITUDE)
        for profile in profiles
        if profile.column.kind == "number" and profile.numbers is not None
    }
    names = [name for name, values in numbers.items() if np.isnan(values).mean() < 0.9]
    formula_names: list[str] = []
    y = y[row_indices]
    while len(names) > 1 and y.std() > 0:
        x = np.stack([numbers[name] for name in names], axis=1)
        zero_filled = np.nan_to_num(x)  # A spreadsheet's SUM treats a blank as 0.
        column_indices = (
            _find_adjacent_sum(zero_filled, y)
            or _find_weighted_sum(x, y, _detect_resolution(y))
            or _find_product(x, y)
        )
        if not column_indices and np.isnan(x).any():
            column_indices = _find_weighted_sum(zero_filled, y, _detect_resolution(y))
        if not column_indices:
            break
        formula_names += [names[index] for index in column_indices]
        names = [name for name in names if name not in formula_names]
    return formula_names


def _find_adjacent_sum(x: FloatArray, y: FloatArray) -> list[int]:
    """Find adjacent columns that sum to `y`, by comparing the cumulative column totals."""
    totals = np.r_[0, np.cumsum(x.sum(axis=0))]
    for start, total in enumerate(totals[:-2]):
        is_match = np.abs(totals[start + 2 :] - total - y.sum()) <= 1e-9 * np.abs(y).sum()
        for end in start + 2 + np.flatnonzero(is_match)[:1]:
            if np.abs(x[:, start:end].sum(axis=1) - y).max() <= TOLERANCE * y.std():
                return [index for index in range(start, end) if x[:, index].any()]
    return []


def _find_product(x: FloatArray, y: FloatArray) -> list[int]:
    column_indices = np.flatnonzero((x > 0).mean(axis=0) > 0.8)
    is_positive = y > 0
    if is_positive.mean() < 0.8 or len(column_indices) < 2:
        return []
    factors, products = x[is_positive][:, column_indices], y[is_positive]
    log_factors = np.log(np.where(factors > 0, factors, np.nan))
    terms = _find_weighted_sum(log_factors, np.log(products), _detect_resolution(y) / products)
    return [int(column_indices[term]) for term in terms]


def _find_weighted_sum(x: FloatArray, y: FloatArray, resolution: FloatArray | float) -> list[int]:
    """Fit trimmed least squares on the best few columns. `resolution` is the rounding of `y`."""
    terms = _select_forward(x, y)
    while len(terms) > 1:
        row_indices = np.flatnonzero(~np.isnan(x[:, terms]).any(axis=1))
        if len(row_indices) < max(5 * len(terms), len(y) / 5):
            terms.pop()
            continue
        design = x[:, terms][row_indices]
        design = (design - design.mean(axis=0)) / np.maximum(design.std(axis=0), 1e-300)
        design = np.c_[design, np.ones(len(design))]
        targets, is_inlier = y[row_indices], np.ones(len(row_indices), bool)
        for _refit in range(3):
            weights = np.linalg.lstsq(design[is_inlier], targets[is_inlier])[0]
            residuals = np.abs(design @ weights - targets)
            is_inlier = residuals <= np.quantile(residuals, 1 - MAX_ERROR_RATE, method="higher")
        deviation = targets[is_inlier].std()
        resolutions = np.broadcast_to(resolution, y.shape)[row_indices]
        # The target was rounded, and each term may have been rounded separately.
        rounding = np.maximum(
            np.minimum(0.6 * resolutions, 0.08 * deviation),
            np.minimum(2 * resolutions, 0.02 * deviation),
        )
        max_residuals = np.maximum(TOLERANCE * deviation, rounding)
        if not deviation or (residuals > max_residuals)[is_inlier].any():
            return []
        min_weight = max(residuals[is_inlier].max(), TOLERANCE * deviation)
        is_significant = np.abs(weights[:-1]) > min_weight
        significant_terms = np.array(terms)[is_significant]
        is_positive = weights[:-1][is_significant] > 0
        if len(significant_terms) > 2 and is_positive.sum() == 1:
            # The target is a total minus the other terms, so only the total contains it.
            return list(significant_terms[is_positive])
        return list(significant_terms)
    return []


def _select_forward(x: FloatArray, y: FloatArray) -> list[int]:
    """Repeatedly select the column that explains most of the residual."""
    is_present = ~np.isnan(x)
    means = np.nan_to_num(x).sum(axis=0) / np.maximum(is_present.sum(axis=0), 1)
    candidates = np.where(is_present, x - means, 0)
    candidates /= np.maximum(np.linalg.norm(candidates, axis=0), 1e-300)
    residuals, terms = y - y.mean(), []
    for _term in range(min(MAX_TERM_COUNT, x.shape[1], len(y) // 5)):
        squared_norms = np.einsum("rc,rc->c", candidates, candidates)
        gains = np.where(
            squared_norms > 1e-12,
            (residuals @ candidates) ** 2 / np.maximum(squared_norms, 1e-12),
            0,
        )
        best_index = int(gains.argmax())
        if gains[best_index] <= 1e-12 * len(y) * y.var():
            break
        terms.append(best_index)
        direction = candidates[:, best_index] / np.sqrt(squared_norms[best_index])
        residuals = residuals - direction * (direction @ residuals)
        candidates -= np.outer(direction, direction @ candidates)
    return terms


def _detect_resolution(y: FloatArray) -> float:
    for decimals in range(5):
        if np.allclose(y, y.round(decimals), rtol=0, atol=1e-9):
            return 10.0**-decimals
    return 0.0
