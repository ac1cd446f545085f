"""Paired tests of two models on the same rows, and corrections for multiple comparisons."""

from collections.abc import Sequence

import numpy as np
from scipy.special import bdtr, ndtri, stdtr

from ganeum.runtime.arrays import BoolArray, FloatArray, IntArray
from ganeum.stats.intervals import compute_jackknife, score_leave_one_out
from ganeum.stats.metrics import Metric

ALPHA = 0.05


def run_mcnemar_test(only_first_correct: IntArray, only_second_correct: IntArray) -> FloatArray:
    """Return the exact two-sided p-value from the counts of discordant rows in one split."""
    smaller_count = np.minimum(only_first_correct, only_second_correct)
    tail = bdtr(smaller_count, np.maximum(only_first_correct + only_second_correct, 1), 0.5)
    p_value: FloatArray = np.minimum(2 * tail, 1.0)
    return p_value


def compute_paired_difference(
    metric: Metric, first_sums: FloatArray, second_sums: FloatArray
) -> tuple[float, float]:
    """Return the first model's advantage and its standard error. Sums are (repeats, blocks, ...).

    An advantage within rounding error of the scores is returned as exactly 0.
    """
    first, second = (
        metric.from_sums(sums.sum(axis=1)).mean() for sums in (first_sums, second_sums)
    )
    advantage = metric.sign * float(first - second)
    differences = score_leave_one_out(metric, first_sums) - score_leave_one_out(metric, second_sums)
    is_rounding_error = abs(advantage) <= 1e-12 * abs(first)
    return 0.0 if is_rounding_error else advantage, compute_jackknife(differences).standard_error


def run_paired_test(
    metric: Metric, first_sums: FloatArray, second_sums: FloatArray, variance_inflation: float = 1.0
) -> tuple[float, float]:
    """Return the first model's advantage, and the two-sided p-value of a jackknife t test."""
    advantage, standard_error = compute_paired_difference(metric, first_sums, second_sums)
    if standard_error == 0 or advantage == 0:
        return advantage, float(advantage == 0)
    statistic = abs(advantage) / (standard_error * variance_inflation**0.5)
    return advantage, float(2 * stdtr(first_sums.shape[1] - 1, -statistic))


def apply_holm_correction(
    p_values: Sequence[float] | FloatArray, alpha: float = ALPHA
) -> BoolArray:
    """Return which hypotheses are rejected at the family-wise level `alpha` (Holm, 1979)."""
    values = np.asarray(p_values, float)
    order = np.argsort(values, kind="stable")
    is_rejected = np.empty(len(values), bool)
    is_below = values[order] * np.arange(len(values), 0, -1) <= alpha
    is_rejected[order] = np.logical_and.accumulate(is_below)
    return is_rejected


def compute_bonferroni_z(comparison_count: int, alpha: float = ALPHA) -> float:
    """Return the two-sided normal critical value that holds for all comparisons at once."""
    return -float(ndtri(alpha / 2 / comparison_count))
