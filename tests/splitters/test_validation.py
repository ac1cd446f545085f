"""The splits within one fit respect groups and time order."""

import numpy as np
from factories.datasets import build_dataset
from hypothesis import given
from hypothesis import strategies as st

from ganeum.splitters.validation import assign_cross_fitting_parts, select_validation_rows

SEEDS, ROW_COUNTS = st.integers(0, 99), st.integers(30, 200)


@given(SEEDS, ROW_COUNTS)
def test_inner_splits_keep_groups_whole(seed, row_count):
    groups = np.random.default_rng(seed).permutation(row_count) // 3
    dataset = build_dataset(np.zeros(row_count), x=np.zeros((row_count, 1)), groups=groups)
    parts = assign_cross_fitting_parts(dataset, 5, seed)
    assert len(set(zip(groups, parts, strict=True))) == len(set(groups))
    assert len(set(parts)) == 5
    splits = select_validation_rows(dataset, 16, 1 / 8, seed)
    for validation_indices, is_excluded in zip(*splits, strict=True):
        assert not set(groups[validation_indices]) & set(groups[~is_excluded])
    assert not splits.is_excluded.all(axis=0).any()  # Every row trains at least one model.


@given(SEEDS, ROW_COUNTS)
def test_validation_rows_are_the_latest(seed, row_count):
    times = np.random.default_rng(seed).permutation(row_count).astype(float)
    dataset = build_dataset(np.zeros(row_count), x=np.zeros((row_count, 1)), times=times)
    splits = select_validation_rows(dataset, 16, 1 / 8, seed)
    for validation_indices, is_excluded in zip(*splits, strict=True):
        assert times[validation_indices].min() > times[~is_excluded].max()
