"""Shuffled cross-validation: nested folds for the headline, and plain folds for side figures."""

from dataclasses import dataclass

import numpy as np

from ganeum.datasets.dataset import Dataset
from ganeum.runtime.arrays import IntArray
from ganeum.splitters.assignment import assign_folds
from ganeum.splitters.base import Fold, FoldPlan, FoldRequest, compute_weighted_size

# (maximum size, folds, repeats). Above the last size, one split tests enough rows.
FOLD_SCHEDULE = ((300, 5, 3), (700, 5, 2), (3_000, 5, 1), (7_000, 4, 1), (50_000, 3, 1))
MAX_TEST_SIZE, MAX_VALIDATION_SIZE = 100_000, 25_000  # of that one split
TRAINING_PART, VALIDATION_PART, TEST_PART = range(3)


@dataclass(frozen=True)
class NestedSplitter:
    """Test each part once. Models are selected on the other parts, by fits that exclude both."""

    seed: int

    def split(self, dataset: Dataset) -> FoldPlan:
        size = compute_weighted_size(dataset)
        if size > FOLD_SCHEDULE[-1][0]:
            return _split_once(dataset, self.seed)
        _, fold_count, repeat_count = next(row for row in FOLD_SCHEDULE if size <= row[0])
        parts = _assign_parts(dataset, fold_count, repeat_count, self.seed)
        folds = []
        for repeat, row_parts in enumerate(parts):
            all_parts = frozenset(np.unique(row_parts).tolist())
            for test_part in sorted(all_parts):
                others = all_parts - {test_part}
                validation = (FoldRequest(repeat, others - {part}, part) for part in sorted(others))
                folds.append(Fold(FoldRequest(repeat, others, test_part), tuple(validation)))
        return FoldPlan(parts, tuple(folds))


@dataclass(frozen=True)
class KFoldSplitter:
    """Plain folds that select models for one another: cheap, but too optimistic for a headline."""

    seed: int

    def split(self, dataset: Dataset) -> FoldPlan:
        size = compute_weighted_size(dataset)
        if size > FOLD_SCHEDULE[-1][0]:
            return _split_once(dataset, self.seed)
        parts = _assign_parts(dataset, 5, 1, self.seed)
        all_parts = frozenset(np.unique(parts).tolist())
        test_parts = sorted(all_parts)[: 5 if size <= 2_000 else 2]
        tests = [FoldRequest(0, all_parts - {part}, part) for part in test_parts]
        folds = (Fold(test, tuple(other for other in tests if other != test)) for test in tests)
        return FoldPlan(parts, tuple(folds))


def _split_once(dataset: Dataset, seed: int) -> FoldPlan:
    slices = _assign_parts(dataset, 200, 1, seed)[0]
    slice_count, size = int(slices.max()) + 1, compute_weighted_size(dataset)
    test_end = max(round(slice_count * min(0.2, MAX_TEST_SIZE / size)), 1)
    validation_end = test_end + max(round(slice_count * min(0.1, MAX_VALIDATION_SIZE / size)), 1)
    # The first slices hold the largest groups, so shuffle them before cutting.
    ranks = np.random.default_rng(seed).permutation(slice_count)[slices]
    conditions = [ranks < test_end, ranks < validation_end]
    parts = np.select(conditions, [TEST_PART, VALIDATION_PART], TRAINING_PART)
    training = frozenset({TRAINING_PART})
    fold = Fold(FoldRequest(0, training, TEST_PART), (FoldRequest(0, training, VALIDATION_PART),))
    return FoldPlan(parts[None], (fold,))


def _assign_parts(dataset: Dataset, part_count: int, repeat_count: int, seed: int) -> IntArray:
    strata, generator = dataset.task.get_strata(dataset.y), np.random.default_rng(seed)
    repeats = range(repeat_count)
    return np.stack([assign_folds(strata, dataset.groups, part_count, generator) for _ in repeats])
