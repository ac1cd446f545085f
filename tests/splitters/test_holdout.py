"""Properties of `split_holdout` on random group and time structures."""

from itertools import pairwise

import numpy as np
import pytest
from factories.datasets import build_dataset
from hypothesis import given
from hypothesis import strategies as st

from ganeum.splitters.holdout import split_holdout

SEEDS = st.integers(0, 10_000)
BLOCK_COUNTS = st.integers(1, 30)
# Training, optional validation and optional test sizes. Sizes of 1 are smaller than most groups.
OPTIONAL_SIZES = st.sampled_from([0, 1, 5, 20, 60])
PART_SIZES = st.tuples(st.sampled_from([1, 30, 90]), OPTIONAL_SIZES, OPTIONAL_SIZES)
STRUCTURES = ["groups", "times", "groups within times", "groups across times"]


def split_random_rows(seed, structure, block_count, part_sizes):
    """Return the dataset, the row order, the parts and each row's indivisible block."""
    generator, row_count = np.random.default_rng(seed), sum(part_sizes)
    frequencies = generator.dirichlet(np.full(block_count, 0.5))  # Block sizes are very unequal.
    blocks = 7 * generator.choice(block_count, row_count, p=frequencies)
    groups, times = {
        "none": (None, None),
        "groups": (blocks, None),
        "times": (None, blocks - 50.0),
        "groups within times": (blocks + generator.integers(3, size=row_count), blocks - 50.0),
        "groups across times": (blocks, generator.normal(blocks, 20)),
    }[structure]
    x = np.zeros((row_count, 1))
    dataset = build_dataset(np.zeros(row_count), x=x, groups=groups, times=times)
    row_order = generator.permutation(row_count)
    return dataset, row_order, split_holdout(dataset, row_order.copy(), part_sizes), blocks


@given(SEEDS, PART_SIZES)
def test_parts_are_plain_slices_without_groups_or_times(seed, part_sizes):
    _, row_order, parts, _ = split_random_rows(seed, "none", 1, part_sizes)
    assert tuple(map(len, parts)) == part_sizes
    assert np.concatenate(parts).tolist() == row_order.tolist()


@pytest.mark.parametrize("structure", STRUCTURES)
@given(SEEDS, BLOCK_COUNTS, PART_SIZES)
def test_parts_partition_the_rows_and_keep_blocks_whole(structure, seed, block_count, part_sizes):
    _, row_order, parts, blocks = split_random_rows(seed, structure, block_count, part_sizes)
    assert len(parts) == len(part_sizes)
    assert sorted(np.concatenate(parts)) == list(range(len(row_order)))
    assert sum(len(set(blocks[part])) for part in parts) == len(set(blocks))
    for part in parts:
        assert part.tolist() == row_order[np.isin(row_order, part)].tolist()


@pytest.mark.parametrize("structure", STRUCTURES)
@given(SEEDS, BLOCK_COUNTS, PART_SIZES)
def test_parts_are_non_empty_given_enough_blocks(structure, seed, block_count, part_sizes):
    _, _, parts, blocks = split_random_rows(seed, structure, block_count, part_sizes)
    requested_indices = np.flatnonzero(part_sizes).tolist()
    filled_indices = [index for index, part in enumerate(parts) if len(part)]
    assert filled_indices == requested_indices[: len(set(blocks))]


@pytest.mark.parametrize("structure", ["times", "groups within times"])
@given(SEEDS, BLOCK_COUNTS, PART_SIZES)
def test_parts_are_chronological(structure, seed, block_count, part_sizes):
    dataset, _, parts, _ = split_random_rows(seed, structure, block_count, part_sizes)
    for earlier, later in pairwise(filter(len, parts)):
        assert dataset.times[earlier].max() < dataset.times[later].min()


@given(SEEDS, BLOCK_COUNTS, PART_SIZES)
def test_groups_across_times_are_ordered_by_their_midpoints(seed, block_count, part_sizes):
    dataset, _, parts, groups = split_random_rows(
        seed, "groups across times", block_count, part_sizes
    )
    group_times = (dataset.times[groups == group] for group in groups)
    midpoints = np.array([(times.min() + times.max()) / 2 for times in group_times])
    for earlier, later in pairwise(filter(len, parts)):
        assert midpoints[earlier].max() < midpoints[later].min()


@pytest.mark.parametrize("structure", STRUCTURES)
@given(SEEDS)
def test_sizes_are_within_one_block_of_the_request(structure, seed):
    part_sizes = (600, 200, 200)
    _, _, parts, blocks = split_random_rows(seed, structure, 200, part_sizes)
    assert np.abs(np.subtract(list(map(len, parts)), part_sizes)).max() <= np.bincount(blocks).max()


def test_rows_without_a_time_are_training_rows():
    times = np.array([3, np.nan, 1, 2, np.nan, 4])
    dataset = build_dataset(np.zeros(6), x=np.zeros((6, 1)), times=times)
    training, test = split_holdout(dataset, np.arange(6), [1, 5])
    assert (training.tolist(), test.tolist()) == ([1, 2, 4], [0, 3, 5])


def test_group_size_does_not_bias_the_assignment():
    groups = np.r_[np.zeros(10, int), np.arange(1, 91)]
    dataset = build_dataset(np.zeros(100), x=np.zeros((100, 1)), groups=groups)
    generator = np.random.default_rng(0)
    test_parts = (
        split_holdout(dataset, generator.permutation(100), [50, 50])[1] for _ in range(400)
    )
    assert np.mean([0 in part for part in test_parts]) == pytest.approx(0.5, abs=0.08)
