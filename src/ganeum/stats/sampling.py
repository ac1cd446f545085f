"""Seeded subsampling of rows."""

import numpy as np

from ganeum.runtime.arrays import IntArray


def sample_indices(row_count: int, max_count: int, seed: int = 0) -> IntArray:
    """Return at most `max_count` distinct row indices, in ascending order."""
    if row_count <= max_count:
        return np.arange(row_count)
    return np.sort(np.random.default_rng(seed).choice(row_count, max_count, replace=False))


def sample_from(row_indices: IntArray, max_count: int) -> IntArray:
    """Return a deterministic sample of at most `max_count` of `row_indices`, in their order."""
    return row_indices[sample_indices(len(row_indices), max_count)]
