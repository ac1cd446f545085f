"""`find_nearest_neighbors` against a stable sort of all distances."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ganeum.learners import neighbor_search
from ganeum.learners.knn import MAX_QUANTIZED_VALUE
from ganeum.learners.neighbor_search import MIN_COLUMNS_FOR_PRUNING, find_nearest_neighbors

SEEDS = st.integers(0, 10_000)
COLUMN_COUNTS = st.sampled_from([1, 3, MIN_COLUMNS_FOR_PRUNING, 150])


def search_exhaustively(queries, points, k):
    distances = ((queries[:, None].astype(float) - points) ** 2).sum(axis=2)
    return distances.argsort(kind="stable")[:, :k]


@pytest.mark.parametrize(
    ("dtype", "offset", "spacing"),
    [
        (np.int16, 0, 1),
        (np.int16, 0, MAX_QUANTIZED_VALUE // 2),
        (np.float64, 0, 0.25),
        (np.float64, 1e8 + 1 / 3, 1),  # The offset makes the pruning product inexact.
        (np.float32, 1e4, 0.25),
    ],
)
@given(SEEDS, COLUMN_COUNTS, st.integers(1, 80))
def test_the_earlier_point_wins_a_tie(dtype, offset, spacing, seed, column_count, point_count):
    generator = np.random.default_rng(seed)
    queries, points = (
        (offset + spacing * generator.integers(-2, 3, (count, column_count))).astype(dtype)
        for count in (20, point_count)
    )
    k = generator.integers(1, point_count + 1)
    expected = search_exhaustively(queries, points, k)
    np.testing.assert_equal(find_nearest_neighbors(queries, points, k), expected)


@given(SEEDS, COLUMN_COUNTS, st.integers(1, 60))
def test_continuous_points_match_the_exhaustive_search(seed, column_count, k):
    queries, points = np.random.default_rng(seed).normal(size=(2, 60, column_count))
    expected = search_exhaustively(queries, points, k)
    np.testing.assert_equal(find_nearest_neighbors(queries, points, k), expected)


@pytest.mark.parametrize("dtype", [np.int64, np.float64])
def test_each_block_is_reported_and_blocks_do_not_change_the_result(generator, monkeypatch, dtype):
    for name in ("INTEGER_PAIRS_PER_BLOCK", "FLOAT_PAIRS_PER_BLOCK"):
        monkeypatch.setattr(neighbor_search, name, 16 * 500)
    points, queries = (generator.integers(-2, 3, (count, 3)).astype(dtype) for count in (500, 40))
    block_starts = []
    actual = find_nearest_neighbors(queries, points, 9, block_starts.append)
    np.testing.assert_equal(actual, search_exhaustively(queries, points, 9))
    assert block_starts == [0, 16, 32]
    assert find_nearest_neighbors(queries[:0], points, 9).shape == (0, 9)
