"""The probability functions, checked against published figures and SciPy."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import special, stats

from ganeum.probability import bayes, normal
from ganeum.probability.gradients import central_differences
from ganeum.probability.softmax import cross_entropy, cross_entropy_gradient, log_softmax, softmax

LOGITS = np.array([3.5, 1.2, 0.8])
PROBABILITIES = st.floats(0.001, 0.999)


def test_normal_distribution_matches_published_figures():
    densities = normal.density([170, 178, 186], 170, 8)
    assert densities.round(6).tolist() == [0.049868, 0.030246, 0.006749]
    assert normal.within([1, 2, 3]).round(4).tolist() == [0.6827, 0.9545, 0.9973]
    assert normal.above(2).round(4) == 0.0228
    assert normal.density(0, sd=0.1).round(2) == 3.99


@given(st.floats(-30, 30), st.floats(-5, 5), st.floats(0.5, 50))
def test_normal_distribution_matches_scipy_stats(x, mean, sd):
    assert normal.density(x, mean, sd) == pytest.approx(stats.norm.pdf(x, mean, sd))
    assert normal.above(x) == pytest.approx(stats.norm.sf(x), rel=1e-9, abs=0)


def test_z_scores_handle_missing_constant_and_huge_columns():
    values = np.array([1.0, 4.0, np.nan, 9.0])
    z = normal.z_scores(np.column_stack([values, values * 1e300, [0.1] * 4, [np.nan] * 4]))
    expected = stats.zscore(values, nan_policy="omit")
    np.testing.assert_allclose(z[:, :2], np.column_stack([expected, expected]))
    assert z[:, 2].tolist() == [0] * 4
    assert np.isnan(z[:, 3]).all()
    assert normal.z_scores([]).shape == (0,)


def test_softmax_matches_published_figures():
    assert softmax(LOGITS).round(4).tolist() == [0.8566, 0.0859, 0.0576]
    assert softmax([1000, 1001, 1002]).round(6).tolist() == [0.090031, 0.244728, 0.665241]
    losses = cross_entropy([LOGITS, [0.5, 0.5, 3], [10, 0, 0]], [0, 0, 0])
    assert list(map(round, losses, (4, 3, 5), strict=True)) == [0.1548, 2.652, 0.00009]
    correct_probabilities = np.array([0.99, 0.9, 0.5, 0.1, 0.01])
    losses = cross_entropy(np.log([correct_probabilities, 1 - correct_probabilities]).T, [0] * 5)
    assert losses.round(4).tolist() == [0.0101, 0.1054, 0.6931, 2.3026, 4.6052]


def test_analytic_gradient_matches_finite_differences():
    expected = [-0.143443, 0.085877, 0.057565]
    assert cross_entropy_gradient(LOGITS, 0).round(6).tolist() == expected
    numeric_gradient = central_differences(lambda z: float(cross_entropy(z, 0)), LOGITS)
    assert numeric_gradient.round(6).tolist() == expected


def test_true_class_gradient_does_not_round_to_zero_in_float32():
    gradient = cross_entropy_gradient(np.array([30, 0, 0], np.float32), 0)
    assert gradient.dtype == np.float32
    assert gradient[0] == pytest.approx(-2 * math.exp(-30), rel=1e-5, abs=0)


@given(arrays(float, (3, 2), elements=st.floats(-1e4, 1e4)), st.floats(0.1, 10))
def test_two_class_softmax_is_the_sigmoid(logits, temperature):
    expected = special.expit((logits[:, 0] - logits[:, 1]) / temperature)
    np.testing.assert_allclose(softmax(logits, temperature)[:, 0], expected, atol=1e-9)


@given(arrays(float, (2, 3, 4), elements=st.floats(-1e4, 1e4)))
def test_batched_softmax_matches_scipy(logits):
    np.testing.assert_allclose(softmax(logits), special.softmax(logits, axis=-1))
    np.testing.assert_allclose(log_softmax(logits), special.log_softmax(logits, axis=-1))


def test_bayes_rule_matches_published_figures():
    assert bayes.at_least_once(1 / 6, 4).round(4) == 0.5177
    assert (bayes.conditional(160, 400), bayes.conditional(160, 200)) == (0.4, 0.8)
    posteriors = bayes.running_posterior(0.001, [math.log(0.99 / 0.05)] * 3)
    assert posteriors.round(4).tolist() == [0.001, 0.0194, 0.2818, 0.8860]
    assert round(bayes.posterior(0.02, 0.95, 0.1), 4) == 0.1624
    log_ratios = np.log([[10, 20], [0.1, 0.2], [10, 0.1]])
    spam_posteriors = [bayes.running_posterior(0.3, row)[-1] for row in log_ratios]
    assert np.round(spam_posteriors, 3).tolist() == [0.988, 0.008, 0.300]


@given(PROBABILITIES, PROBABILITIES, PROBABILITIES)
def test_odds_form_matches_probability_form(prior, sensitivity, false_positive_rate):
    posterior = bayes.posterior(prior, sensitivity, false_positive_rate)
    assert bayes.odds(posterior) == pytest.approx(
        bayes.odds(prior) * sensitivity / false_positive_rate
    )


def test_impossible_evidence_gives_nan_and_extreme_evidence_does_not_overflow():
    assert math.isnan(bayes.posterior(0.5, 0, 0))
    assert bayes.running_posterior(0.5, [20.0] * 100 + [-20.0] * 100)[-1] == 0.5
