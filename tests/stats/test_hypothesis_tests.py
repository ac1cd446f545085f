"""Paired tests and the Holm correction, against SciPy."""

import numpy as np
import pytest
from scipy import stats

from ganeum.stats.blocks import JackknifeBlocks
from ganeum.stats.hypothesis_tests import apply_holm_correction, run_mcnemar_test, run_paired_test
from ganeum.stats.metrics import MAE
from ganeum.stats.predictions import Predictions


@pytest.mark.parametrize(("first_count", "second_count"), [(8, 17), (0, 6), (5, 5), (120, 80)])
def test_mcnemar_test_is_the_exact_binomial_test(first_count, second_count):
    expected = stats.binomtest(first_count, first_count + second_count).pvalue
    p_value = run_mcnemar_test(np.array(first_count), np.array(second_count))
    assert p_value == pytest.approx(expected)


def test_paired_test_on_independent_rows_is_the_paired_t_test():
    y, first, second = np.random.default_rng(0).normal(size=(3, 50))
    blocks = JackknifeBlocks.from_groups(np.arange(50))
    first_sums, second_sums = (
        MAE.sum_blocks(y, Predictions(values[:, None]), blocks)[None] for values in (first, second)
    )
    first_errors, second_errors = abs(first - y), abs(second - y)
    p_value = stats.ttest_rel(first_errors, second_errors).pvalue
    expected = (np.mean(second_errors - first_errors), p_value)
    assert run_paired_test(MAE, first_sums, second_sums) == pytest.approx(expected)
    assert run_paired_test(MAE, first_sums, first_sums) == (0, 1)


def test_holm_correction_stops_at_the_first_non_rejection():
    assert apply_holm_correction([0.04, 0.01, 0.03, 0.005]).tolist() == [False, True, False, True]
