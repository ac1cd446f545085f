"""Assignment of rows to folds and periods, and merging of groupings."""

from collections.abc import Sequence

import numpy as np

from ganeum.runtime.arrays import FloatArray, IntArray

MAX_GROUPS_TO_BALANCE = 2_000  # With more groups, round-robin assignment is balanced enough.


def assign_folds(
    strata: IntArray, groups: IntArray | None, fold_count: int, generator: np.random.Generator
) -> IntArray:
    """Return each row's fold. Folds are stratified and of similar size, and keep groups whole."""
    if groups is None:
        return _assign_round_robin(np.lexsort((generator.random(len(strata)), strata)), fold_count)
    _, group_indices, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    # A group is stratified by its rarest label, which is the one that a fold could lack.
    frequency_ranks = np.argsort(np.argsort(np.bincount(strata), kind="stable"))
    group_strata = np.full(len(sizes), frequency_ranks.max())
    np.minimum.at(group_strata, group_indices, frequency_ranks[strata])
    if len(sizes) > MAX_GROUPS_TO_BALANCE:
        order = np.lexsort((generator.random(len(sizes)), sizes, group_strata))
        return _assign_round_robin(order, fold_count)[group_indices]
    group_folds = np.empty(len(sizes), int)
    stratum_sizes = [[0] * fold_count for _ in frequency_ranks]
    fold_sizes = [0] * fold_count
    for group in np.argsort(-sizes * generator.uniform(0.5, 1, len(sizes))).tolist():
        sizes_in_stratum, size = stratum_sizes[group_strata[group]], int(sizes[group])
        smallest = min(zip(sizes_in_stratum, fold_sizes, range(fold_count), strict=True))[2]
        group_folds[group] = smallest
        sizes_in_stratum[smallest] += size
        fold_sizes[smallest] += size
    return group_folds[group_indices]


def assign_periods(times: FloatArray, quantiles: Sequence[float] | FloatArray) -> IntArray:
    """Return each row's period, or -1 if its time is NaN. Equal times share a period."""
    sorted_times = np.sort(times[~np.isnan(times)])
    if not len(sorted_times):
        return np.full(len(times), -1)
    starts = np.unique(sorted_times[(np.asarray(quantiles) * len(sorted_times)).astype(int)])
    periods = np.searchsorted(starts[starts > sorted_times[0]], times, side="right")
    return np.where(np.isnan(times), -1, periods)


def merge_groups(first: IntArray, second: IntArray) -> IntArray:
    """Return groups that keep two rows together whenever either grouping does."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    node_count = int(first.max() + second.max()) + 2
    edges = np.ones(len(first), bool), (first, second + first.max() + 1)
    graph = coo_array(edges, (node_count, node_count))
    components: IntArray = connected_components(graph, directed=False)[1]
    return components[first]


def _assign_round_robin(order: IntArray, fold_count: int) -> IntArray:
    folds = np.empty(len(order), int)
    folds[order] = np.arange(len(order)) % fold_count
    return folds
