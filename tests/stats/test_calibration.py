"""Calibration and the reliability curve, against scikit-learn and known probabilities."""

import numpy as np
import pytest
from factories.probabilities import draw_binary_outcomes, to_binary_outputs
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression

from ganeum.stats.calibration import fit_calibration
from ganeum.stats.reliability import compute_reliability_curve


def test_platt_scaling_is_logistic_regression_on_the_log_odds():
    logits, y = draw_binary_outcomes()
    distorted_logits = 1.5 * logits - 1
    reference = LogisticRegression(alpha=1e-9).fit(distorted_logits[:, None], y)
    calibration = fit_calibration(y, to_binary_outputs(expit(distorted_logits)))
    expected = (*reference.coef_[0], *reference.intercept_)
    assert (calibration.slope, calibration.intercept) == pytest.approx(expected, abs=0.01)


def test_temperature_scaling_recovers_the_true_temperature():
    generator = np.random.default_rng(0)
    logits = generator.normal(size=(20_000, 4))
    y = (logits + generator.gumbel(size=logits.shape)).argmax(axis=1)
    assert fit_calibration(y, softmax(2 * logits, axis=1)).slope == pytest.approx(0.5, abs=0.02)


def test_calibration_never_reverses_the_ranking():
    logits, y = draw_binary_outcomes()
    assert fit_calibration(1 - y, to_binary_outputs(expit(logits))).slope > 0


def test_true_probabilities_lie_on_the_diagonal():
    logits, y = draw_binary_outcomes()
    points = compute_reliability_curve(y, to_binary_outputs(expit(logits)))
    assert sum(point.row_count for point in points) == len(y)
    expected = [point.mean_probability for point in points]
    assert [point.observed_frequency for point in points] == pytest.approx(expected, abs=0.03)
