"""The folds that the learning curve and the permutation importances fit again.

Each keeps the model that its own validation rows selected, so its test rows remain unseen.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ganeum.datasets.dataset import Dataset
from ganeum.ensemble.cross_validation import CrossValidationResult
from ganeum.ensemble.selection import ModelSelection
from ganeum.evaluation.evaluator import Evaluator
from ganeum.runtime.arrays import IntArray
from ganeum.stats.metrics import Metric
from ganeum.stats.sampling import sample_from
from ganeum.tasks import Task

TARGET_TEST_ROW_COUNT = 2_000  # over all the folds that are used


class RefitFold(NamedTuple):
    training_indices: IntArray
    test_indices: IntArray
    selection: ModelSelection


def select_refit_folds(result: CrossValidationResult) -> list[RefitFold]:
    """Take folds from the end of the first repeat, until enough rows are tested."""
    plan, folds, row_count = result.plan, [], 0
    for index in reversed(range(plan.fold_count)):
        if row_count >= TARGET_TEST_ROW_COUNT * 0.7:
            break
        request = plan.folds[index].test
        test_indices = sample_from(plan.get_predicted_indices(request), TARGET_TEST_ROW_COUNT)
        folds.append(
            RefitFold(
                plan.get_training_indices(request), test_indices, result.fold_selections[index]
            )
        )
        row_count += len(test_indices)
    return folds


def build_refit_evaluator(dataset: Dataset, folds: Sequence[RefitFold]) -> Evaluator:
    return Evaluator.for_rows(dataset, np.concatenate([fold.test_indices for fold in folds]))


def get_smooth_metric(headline: Metric, task: Task) -> Metric:
    """A metric that counts labels is too coarse to show small changes."""
    return task.squared_error_metric if headline.input_type == "labels" else headline
