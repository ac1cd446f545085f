"""The simulated experiments of the bias-variance and averaging labs."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ganeum import labs
from ganeum.labs.generalisation.polynomial_capacity import GRID, compute_sine


@pytest.mark.parametrize(
    ("readings", "squared_bias", "variance", "error"),
    [("37.2,37.1,37.3,37.2,37.2", 0.49, 0.004, 0.494), ("36,37.1,36.4,36.9,36.1", 0, 0.188, 0.188)],
)
def test_thermometer_readings_match_reference_values(readings, squared_bias, variance, error):
    result = labs.bias_variance(readings=readings, truth=36.5)
    actual = result.squared_bias, result.variance, result.mean_squared_error
    assert actual == pytest.approx((squared_bias, variance, error))
    assert ("Most of the error is bias" in repr(result)) == (squared_bias > variance)


@given(st.lists(st.floats(-1e6, 1e6), min_size=1, max_size=20), st.floats(-1e6, 1e6))
def test_reading_components_sum_to_mean_squared_error(readings, true_value):
    result = labs.bias_variance(readings=readings, truth=true_value)
    expected = pytest.approx(result.mean_squared_error, rel=1e-9, abs=1e-9)
    assert result.squared_bias + result.variance == expected


@pytest.mark.parametrize("seed", range(3))
def test_capacity_curve_is_u_shaped_and_matches_theory(seed):
    result = labs.bias_variance(seed=seed)
    first, *_, last = result.points
    assert result.best.capacity == 3
    assert min(first.total, last.total) > 2 * result.best.total
    x = np.linspace(0, 1, 16)
    for point in result.points[:8]:
        # A fit is linear in the targets, so fitting each unit vector gives its exact variance.
        smoother = np.vander(GRID, point.capacity + 1) @ np.polyfit(x, np.eye(16), point.capacity)
        assert point.variance == pytest.approx(0.16 * (smoother**2).sum(axis=1).mean(), rel=0.1)
        expected_bias = ((smoother @ compute_sine(x) - compute_sine(GRID)) ** 2).mean()
        assert point.squared_bias == pytest.approx(expected_bias, rel=0.02, abs=5e-4)
        assert point.total == pytest.approx(point.squared_bias + point.variance + point.noise)


def test_best_degree_depends_on_noise():
    assert labs.bias_variance(noise=0, draws=2).best.capacity >= 11
    assert "(Degree = 0)" in repr(labs.bias_variance(noise=30))


@pytest.mark.parametrize("seed", range(3))
def test_shrinkage_lowers_error_as_theory_predicts(seed):
    result = labs.bias_variance(signal=2, spread=1, draws=10_000, seed=seed)
    closed_form = result.optimal_factor, result.optimal_error, result.unbiased_error
    assert closed_form == pytest.approx((0.8, 0.8, 1))
    assert result.best.factor == pytest.approx(0.8, abs=0.051)
    for point in result.points:
        assert point.total == pytest.approx(point.theoretical_total, rel=0.05)


@pytest.mark.parametrize("seed", range(3))
def test_averaging_error_approaches_shared_variance(seed):
    points = labs.averaging(seed=seed).points
    theoretical_errors = [points[count - 1].theoretical_error for count in (1, 5, 100)]
    assert theoretical_errors == pytest.approx([5, 1.8, 1.04])
    for point in points:
        assert point.measured_error == pytest.approx(point.theoretical_error, rel=0.05)
