"""Rounded ranges, averaged order statistics and centroids, which replace single values."""

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from ganeum.stats.microaggregation import average_around_ranks, compute_centroids, round_outward
from ganeum.stats.outliers import MAX_MAGNITUDE

BOUNDS = st.floats(-MAX_MAGNITUDE, MAX_MAGNITUDE)


def round_range(low, high):
    return tuple(map(float, round_outward(np.array(low), np.array(high))))


@given(BOUNDS, BOUNDS)
@example(0.0, 5e-324)
@example(-1e-310, 1e-308)
@example(-MAX_MAGNITUDE, MAX_MAGNITUDE)
@example(1e15, 1e15 + 0.125)
def test_a_rounded_range_contains_the_original_and_is_little_wider(first, second):
    low, high = sorted([first, second])
    rounded_low, rounded_high = round_range(low, high)
    margin = max(high - low, 1e-300) / 10 * 1.001 + 2 * np.spacing(max(-low, high))
    assert 0 <= low - rounded_low <= margin
    assert 0 <= rounded_high - high <= margin


@pytest.mark.parametrize(
    ("bounds", "expected"),
    [
        ((19.0, 97.0), (15, 100)),
        ((1083.19, 9173.37), (1000, 9500)),
        ((0.3, 0.7), (0.3, 0.7)),
        ((-2.13, -1.01), (-2.2, -1)),
        ((4.2, 4.2), (4.2, 4.2)),  # All rows share this value.
    ],
)
def test_rounded_ranges(bounds, expected):
    assert round_range(*bounds) == expected


@pytest.mark.parametrize("scale", [1e-200, 1e-9, 1, 1e9, 1e98])
def test_a_rounded_range_does_not_move_with_its_extremes(scale):
    low, high = np.random.default_rng(0).uniform([[11], [81]], [[14], [84]], (2, 50)) * scale
    rounded_low, rounded_high = round_outward(low, high)
    assert len(set(rounded_low)) == len(set(rounded_high)) == 1


def test_an_order_statistic_is_averaged_with_its_neighbors():
    ordered = np.array([[1, 2, 4, 8, 16, 32, np.nan], [0.1] * 7, [np.nan] * 7]).T
    actual = average_around_ranks(ordered, np.array([2, 3, 0]), np.array([5, 6, 0]))
    assert actual.tolist() == [31 / 5, 0.1, 0]


@pytest.mark.parametrize("has_groups", [False, True])
@pytest.mark.parametrize("seed", range(10))
def test_centroids_average_disjoint_sets_of_five_rows_or_groups(seed, has_groups):
    generator = np.random.default_rng(seed)
    unit_count, max_count = generator.integers(5, 120), generator.integers(1, 30)
    units = np.repeat(
        np.arange(unit_count), generator.integers(1, 1 + 3 * has_groups, unit_count, endpoint=True)
    )
    # The identity columns of a centroid give the weight of each row or group in it.
    x = np.hstack([np.eye(unit_count)[units], generator.lognormal(0, 2, (len(units), 3))])
    centroids = compute_centroids(x, units if has_groups else None, max_count)
    is_member = centroids[:, :unit_count] > 0
    assert len(centroids) == min(unit_count // 5, max_count)
    assert (is_member.sum(axis=0) == 1).all()
    assert (is_member.sum(axis=1) >= 5).all()
    unit_means = np.array([x[units == unit].mean(axis=0) for unit in range(unit_count)])
    np.testing.assert_allclose(centroids, [unit_means[row].mean(axis=0) for row in is_member])
