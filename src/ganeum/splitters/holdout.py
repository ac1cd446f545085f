"""A single split into training, validation and test rows, for `train` and the labs."""

from collections.abc import Sequence

import numpy as np

from ganeum.datasets.dataset import Dataset
from ganeum.runtime.arrays import FloatArray, IntArray


def split_holdout(
    dataset: Dataset, row_order: IntArray, part_sizes: Sequence[int]
) -> list[IntArray]:
    """Divide `row_order`, a permutation of the rows, into parts of about `part_sizes` rows.

    The sizes sum to the row count. Without groups or times, the parts are plain slices. Otherwise
    no group is divided. With times the parts are chronological, so list them as training,
    validation, test. No single time is divided either, unless some group spans several times: then
    groups are ordered by the middle of their spans, and the parts can overlap in time. A part with
    a positive size is not empty if there are enough groups or times. Within each part, rows keep
    their order in `row_order`.
    """
    boundaries = np.cumsum(part_sizes)[:-1]
    if dataset.groups is None and dataset.times is None:
        return np.split(row_order, boundaries)
    block_ranks = _rank_blocks(dataset, row_order)
    block_sizes = np.bincount(block_ranks)
    midpoints = np.cumsum(block_sizes) - block_sizes / 2
    is_used = np.asarray(part_sizes) > 0
    first_blocks = np.searchsorted(midpoints, boundaries)  # of the second and later parts
    for index in range(len(first_blocks)):
        earliest = (first_blocks[index - 1] if index else 0) + is_used[index]
        latest = len(block_sizes) - is_used[index + 1 :].sum() if is_used[index] else earliest
        first_blocks[index] = max(min(first_blocks[index], latest), earliest)
    parts = np.searchsorted(first_blocks, block_ranks[row_order], side="right")
    return [row_order[parts == part] for part in range(len(part_sizes))]


def _rank_blocks(dataset: Dataset, row_order: IntArray) -> IntArray:
    """Return, for each row, the rank of its indivisible block in the order of assignment."""
    times = dataset.times
    if times is not None:  # A row without a time counts as the earliest.
        times = np.where(np.isnan(times), np.nanmin(times), times)
    if dataset.groups is None:
        assert times is not None
        return np.unique(times, return_inverse=True)[1]
    _, first_rows, group_indices = np.unique(dataset.groups, return_index=True, return_inverse=True)
    # Each group takes the position of one fixed row, so that its size does not bias its position.
    positions = np.argsort(row_order)[first_rows]
    keys: list[IntArray | FloatArray] = [positions]
    if times is not None:
        start_times, end_times = np.full(len(first_rows), np.inf), np.full(len(first_rows), -np.inf)
        np.minimum.at(start_times, group_indices, times)
        np.maximum.at(end_times, group_indices, times)
        if (start_times == end_times).all():  # Groups nest within times, as duplicates do.
            return np.unique(times, return_inverse=True)[1]
        keys.append(start_times + end_times)
    return np.argsort(np.lexsort(keys))[group_indices]
