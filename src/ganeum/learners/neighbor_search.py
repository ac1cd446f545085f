"""Exact nearest-neighbour search by Euclidean distance. The earlier point wins a tie."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ganeum.runtime.arrays import FloatArray, IntArray

INTEGER_PAIRS_PER_BLOCK, FLOAT_PAIRS_PER_BLOCK = 250_000, 1_000_000
MIN_COLUMNS_FOR_PRUNING = 50


def find_nearest_neighbors(
    queries: FloatArray | IntArray,
    points: FloatArray | IntArray,
    k: int,
    on_block: Callable[[int], None] = lambda start: None,
) -> IntArray:
    """Return (queries, k) indices into `points`, nearest first.

    `k` is at most the point count. Integer `points` and their `queries` must be small integers.
    `on_block` receives the first query index of each finished block, and may raise to cancel.
    """
    if np.issubdtype(points.dtype, np.integer):
        search = partial(_search_integer_block, key_factors=_build_key_factors(points), k=k)
        block_size = max(INTEGER_PAIRS_PER_BLOCK // len(points), 16)
    else:
        # The pruning tolerance assumes float64 products.
        search = partial(_search_float_block, points=np.asarray(points, float), k=k)
        block_size = max(FLOAT_PAIRS_PER_BLOCK // len(points), 1)
    indices = np.empty((len(queries), k), np.int64)
    for start in range(0, len(queries), block_size):
        indices[start : start + block_size] = search(queries[start : start + block_size])
        on_block(start)
    return indices


def _build_key_factors(points: FloatArray | IntArray) -> FloatArray:
    """Return the matrix for which [query, 1] @ matrix = (|p|² - 2 query·p) * count + index of p.

    The key ranks like the distance, and is exact for small integers. Partitioning keys that
    contain their index is several times faster than `argpartition`.
    """
    count, values = len(points), points.astype(float)
    return np.vstack([-2 * count * values.T, count * (values**2).sum(axis=1) + np.arange(count)])


def _search_integer_block(
    queries: FloatArray | IntArray, key_factors: FloatArray, k: int
) -> IntArray:
    keys = np.column_stack([queries, np.ones(len(queries))]) @ key_factors
    keys.partition(k - 1, axis=1)
    return np.asarray(np.sort(keys[:, :k], axis=1).astype(np.int64) % key_factors.shape[1])


def _search_float_block(
    queries: FloatArray | IntArray, points: FloatArray | IntArray, k: int
) -> IntArray:
    distances = _compute_squared_distances(queries, points, k)
    radii = np.partition(distances, k - 1, axis=1)[:, k - 1 : k]
    rows, neighbors = np.nonzero(distances <= radii)  # With ties, a row has more than k.
    neighbors = neighbors[np.lexsort((distances[rows, neighbors], rows))]
    row_starts = np.searchsorted(rows, np.arange(len(queries)))
    return np.asarray(neighbors[row_starts[:, None] + np.arange(k)])


def _compute_squared_distances(
    queries: FloatArray | IntArray, points: FloatArray | IntArray, k: int
) -> FloatArray:
    """Return (queries, points) distances; those clearly beyond the k nearest may be infinite.

    With many columns a matrix product is much faster, but its rounding would break ties. So it
    only prunes points, and the rest are measured exactly.
    """
    from scipy.spatial.distance import cdist

    if points.shape[1] < MIN_COLUMNS_FOR_PRUNING:
        return np.asarray(cdist(queries, points, "sqeuclidean"))
    query_norms, point_norms = (np.einsum("ij,ij->i", x, x, dtype=float) for x in (queries, points))
    approximate = point_norms - 2 * (queries @ points.T)  # The query's norm does not affect ranks.
    radii = np.partition(approximate, k - 1, axis=1)[:, k - 1]
    radii += 1e-9 * (query_norms + point_norms.max())
    distances = np.full(approximate.shape, np.inf)
    for index, is_near in enumerate(approximate <= radii[:, None]):
        distances[index, is_near] = cdist(queries[[index]], points[is_near], "sqeuclidean")[0]
    return distances
