"""Assignment of rows to folds and periods."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ganeum.splitters.assignment import assign_folds, assign_periods, merge_groups

SEEDS = st.integers(0, 10_000)


@given(SEEDS, st.integers(10, 200), st.integers(2, 5))
def test_folds_are_balanced_and_stratified(seed, row_count, fold_count):
    generator = np.random.default_rng(seed)
    labels = generator.integers(3, size=row_count)
    folds = assign_folds(labels, None, fold_count, generator)
    for stratum_folds in (folds, *(folds[labels == label] for label in range(3))):
        assert np.ptp(np.bincount(stratum_folds, minlength=fold_count)) <= 1


@given(SEEDS, st.sampled_from([5, 40, 3_000]))
def test_no_group_is_divided_and_no_fold_is_empty(seed, group_count):
    generator = np.random.default_rng(seed)
    groups = np.repeat(np.arange(group_count) * 7, generator.integers(1, 9, group_count))
    folds = assign_folds(generator.integers(2, size=len(groups)), groups, 5, generator)
    assert len(set(zip(groups, folds, strict=True))) == group_count
    assert set(folds) == set(range(5))


@given(st.lists(st.integers(0, 12), min_size=1, max_size=80))
def test_periods_are_chronological_and_never_divide_a_time(times):
    periods = assign_periods(np.array([*times, np.nan]), [0.3, 0.6, 0.9])
    assert periods[-1] == -1
    times, periods = np.array(times), periods[:-1]
    assert set(periods) == set(range(periods.max() + 1))
    for period in range(periods.max()):
        assert times[periods == period].max() < times[periods == period + 1].min()


def test_merging_groups_is_transitive():
    groups = merge_groups(np.array([0, 0, 1, 1, 2]), np.array([0, 1, 1, 2, 3]))
    assert len(set(groups[:4])) == 1
    assert groups[4] != groups[0]
