"""The simulated experiments of the double-descent lab, and its solver."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ganeum import labs
from ganeum.labs.generalisation.spectral_solver import RELATIVE_LEARNING_RATE, SpectralSolver


@pytest.mark.parametrize("seed", range(3))
def test_default_curve_matches_published_values(seed):
    result = labs.double_descent(seed=seed, jobs=1)
    before, peak, last = result.best_before_peak, result.peak, result.last
    assert (before.features, peak.features, last.features) == (33, 40, 400)
    assert before.test_error == pytest.approx(0.0108, rel=0.1)
    assert last.test_error == pytest.approx(0.0083, rel=0.1)
    assert peak.test_error > 100 * before.test_error > 100 * last.test_error
    assert result.most_singular is peak
    assert result.is_norm_decreasing
    assert peak.training_error < 1e-12
    noiseless, regularized = result.contrasts
    assert (noiseless.noise_sd, regularized.ridge) == (0, 0.1)
    assert noiseless.peak_error > 50 * noiseless.test_errors[result.points.index(before)]
    assert regularized.peak_error is None
    fit = result.median_fit
    assert fit.weakest_direction_sensitivity > 100 * fit.strongest_direction_sensitivity


def test_contrasts_equal_runs_with_those_settings():
    default = labs.double_descent(draws=15)
    noiseless = labs.double_descent(draws=15, noise=0)
    regularized = labs.double_descent(draws=15, ridge=0.1)
    for contrast, result in zip(default.contrasts, (noiseless, regularized), strict=True):
        assert contrast.test_errors == pytest.approx([point.test_error for point in result.points])
    assert "There is no peak" in repr(regularized)
    assert "up to a peak" in repr(noiseless)
    gain_bound = regularized.max_ridge_gain.gain
    max_gain = max(direction.gain for direction in regularized.median_fit.directions)
    assert 0.95 * gain_bound < max_gain <= gain_bound
    assert gain_bound == pytest.approx(1 / (2 * 0.1**0.5))


@pytest.mark.parametrize("seed", range(3))
def test_error_peaks_when_row_count_equals_feature_count(seed):
    result = labs.double_descent(against="rows", draws=31, seed=seed)
    assert result.peak.rows == 40
    assert result.peak.test_error > 10 * result.best_before_peak.test_error
    assert result.contrasts[1].peak_error is None


@pytest.mark.parametrize("seed", range(3))
def test_early_stopping_approximates_ridge(seed):
    result = labs.double_descent(against="steps", draws=31, seed=seed)
    assert result.best.steps <= 100
    assert result.last.test_error > 10 * result.best.test_error
    assert result.min_equivalent_ridge_error == pytest.approx(result.best.test_error, rel=0.25)
    points = [point for point in result.points if 100 <= point.steps <= 10**6]
    assert len(points) == 9
    for point in points:
        assert point.equivalent_ridge_error == pytest.approx(point.test_error, rel=0.25)


@pytest.mark.parametrize("against", ["features", "rows"])
def test_gaussian_features_match_closed_form_risk(against):
    result = labs.double_descent(
        experiment="gaussian", against=against, rows=20, features=20, noise=0.5, draws=400, jobs=1
    )
    off_peak_points = [point for point in result.points if abs(point.features - point.rows) >= 6]
    assert len(off_peak_points) > 8
    for point in off_peak_points:
        assert point.test_error == pytest.approx(point.theoretical_error, rel=0.1)
    assert result.peak.theoretical_error is None  # The risk is infinite there.


def test_median_fit_uses_requested_feature_count_and_interpolates():
    fit = labs.double_descent(features=123, draws=3).median_fit
    assert (fit.features, len(fit.directions)) == (123, 40)
    predictions = np.interp(fit.curve.training_x, fit.curve.grid, fit.curve.prediction)
    assert predictions == pytest.approx(fit.curve.training_y, abs=1e-6)


@given(st.integers(1, 8), st.integers(1, 8), st.sampled_from([0, 0.3]), st.integers(0, 99))
def test_solver_matches_least_squares_and_gradient_descent(row_count, feature_count, ridge, seed):
    rng = np.random.default_rng(seed)
    x, y = rng.normal(size=(row_count, feature_count)), rng.normal(size=(row_count, 2))
    solver = SpectralSolver(x)
    augmented_x = np.vstack([x, ridge**0.5 * np.eye(feature_count)])
    augmented_y = np.vstack([y, np.zeros((feature_count, 2))])
    expected = np.linalg.lstsq(augmented_x, augmented_y)[0]
    np.testing.assert_allclose(solver.solve(y, ridge), expected, atol=1e-6)
    weights = np.zeros((feature_count, 2))
    learning_rate = RELATIVE_LEARNING_RATE / (np.linalg.norm(x, 2) ** 2 + ridge)
    for _step in range(7):
        weights -= learning_rate * (x.T @ (x @ weights - y) + ridge * weights)
    np.testing.assert_allclose(solver.solve(y, ridge, step_count=7), weights, atol=1e-9)
