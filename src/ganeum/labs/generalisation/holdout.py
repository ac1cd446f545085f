"""The training and test rows of a lab on a user's table, and their bootstrap resamples."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ganeum.datasets.dataset import Dataset
from ganeum.datasets.features import build_features
from ganeum.evaluation.holdout_strategy import choose_holdout_strategy
from ganeum.evaluation.preparation import prepare_dataset
from ganeum.i18n import _
from ganeum.i18n.notes import Note
from ganeum.labs.generalisation.decomposition import ErrorMeasure
from ganeum.labs.generalisation.settings import MAX_TRAINING_ROW_COUNT, HoldoutSettings
from ganeum.preprocessing.text_model import compute_max_text_rows
from ganeum.preprocessing.training_set import build_training_set
from ganeum.runtime.arrays import FloatArray, IntArray
from ganeum.runtime.errors import UserError
from ganeum.splitters.holdout import split_holdout
from ganeum.tables.table import Table
from ganeum.tasks import ClassificationTask, Target

MIN_ROW_COUNT = 12
MAX_TEST_ROW_COUNT = 500
TEST_FRACTION = 0.3
MIN_SAMPLE_SIZE = 3_000  # of a large table, so that the checks have enough rows


@dataclass(frozen=True, eq=False)
class LabHoldout:
    """`dataset` holds the training rows, then the test rows. Every row has a group.

    A row that belongs to no group is its own, which keeps its bootstrap copies on one side of a
    learner's internal splits.
    """

    target: Target
    dataset: Dataset
    training_row_count: int
    notes: tuple[str, ...]

    @property
    def training_indices(self) -> IntArray:
        return np.arange(self.training_row_count)

    @property
    def test_indices(self) -> IntArray:
        return np.arange(self.training_row_count, len(self.dataset))

    @property
    def measure(self) -> ErrorMeasure:
        return "brier" if isinstance(self.dataset.task, ClassificationTask) else "squared_error"

    @property
    def first_output_name(self) -> str:
        """The name of the first column of `select_scored_outputs`."""
        if isinstance(task := self.dataset.task, ClassificationTask):
            return f"P({task.positive_label or task.labels[0]})"
        return self.target.name

    def select_scored_outputs(self, outputs: FloatArray) -> FloatArray:
        """Drop a binary task's first probability, which the positive label's determines."""
        return outputs[..., -self.dataset.task.raw_score_count :]

    def encode_target(self, row_indices: IntArray) -> FloatArray:
        """Return the (rows, scored outputs) outputs of a perfect model."""
        target_matrix = self.dataset.task.to_target_matrix(self.dataset.y[row_indices])
        return self.select_scored_outputs(target_matrix)

    def encode_features(self) -> FloatArray:
        """Return every row as finite numbers, from a preprocessor fitted on the training rows."""
        training_set = build_training_set(self.dataset.take(self.training_indices), seed=0)
        test_features = self.dataset.features.take(self.test_indices)
        test_inputs = training_set.preprocessor.transform(test_features)
        return np.vstack([training_set.inputs.selected_matrix, test_inputs.selected_matrix])

    def resample_training_rows(self, seed: int, draw_index: int) -> IntArray:
        """Return bootstrap row indices, drawing whole groups because their rows are correlated.

        The last group is truncated so that every resample has `training_row_count` rows, which
        networks need in order to share a batch.
        """
        grouped_rows, group_sizes = self._training_groups
        rng = np.random.default_rng([seed, draw_index])
        draws = rng.choice(len(group_sizes), self.training_row_count)
        draws = draws[: np.searchsorted(group_sizes[draws].cumsum(), self.training_row_count) + 1]
        sizes = group_sizes[draws]
        # Shift each group's positions in the resample to its positions in `grouped_rows`.
        shifts = np.repeat(group_sizes.cumsum()[draws] - sizes.cumsum(), sizes)
        return np.asarray(grouped_rows[self.training_indices + shifts[: self.training_row_count]])

    @cached_property
    def _training_groups(self) -> tuple[IntArray, IntArray]:
        """The training rows sorted by group, and the groups' sizes, in order of first row."""
        assert self.dataset.groups is not None
        groups = self.dataset.groups[: self.training_row_count]
        _groups, first_rows, group_indices = np.unique(
            groups, return_index=True, return_inverse=True
        )
        keys = first_rows[group_indices]
        return np.argsort(keys, kind="stable"), np.unique(keys, return_counts=True)[1]


def prepare_holdout(
    table: Table, settings: HoldoutSettings, max_training_row_count: int
) -> LabHoldout:
    """Run the checks of `evaluate` and split once. A large table is sampled first."""
    prepared = prepare_dataset(
        table,
        settings,
        min_row_count=MIN_ROW_COUNT,
        max_row_count=max(max_training_row_count + MAX_TEST_ROW_COUNT, MIN_SAMPLE_SIZE),
        seed=settings.seed,
    )
    dataset, _strategy, findings = choose_holdout_strategy(prepared)
    training_indices, test_indices = _split_rows(dataset, max_training_row_count, settings.seed)
    size_note = _(
        'Predicting "{target}": of {count:,} rows with a target, {trained:,} are drawn for '
        "training and {tested:,} for testing."
    ).format(
        target=prepared.target.name,
        count=prepared.labeled_row_count,
        trained=len(training_indices),
        tested=len(test_indices),
    )
    method_note, check_notes = _describe_split(dataset), [finding.message for finding in findings]

    row_indices = np.append(training_indices, test_indices)
    # Rebuilt, so that category levels and words come only from the rows in use.
    columns = [column.take(row_indices) for column in prepared.screening.used_columns]
    dataset = dataset.take(row_indices)
    groups = row_indices if dataset.groups is None else dataset.groups
    dataset = replace(dataset, features=build_features(columns), groups=groups)
    notes = (*table.notes, Note(f"{size_note} {method_note}"), *check_notes)
    holdout = LabHoldout(prepared.target, dataset, len(training_indices), notes)
    _validate_text_size(holdout)
    return holdout


def _split_rows(
    dataset: Dataset, max_training_row_count: int, seed: int
) -> tuple[IntArray, IntArray]:
    """Return the training and test indices, each shuffled and truncated to its maximum count."""
    rng, row_count = np.random.default_rng(seed), len(dataset)
    test_fraction = min(TEST_FRACTION, MAX_TEST_ROW_COUNT / row_count)
    test_row_count = max(int(test_fraction * (row_count - 1)), 1)
    row_order = np.argsort(-rng.permutation(row_count))
    parts = split_holdout(dataset, row_order, [row_count - test_row_count, test_row_count])
    training_indices, test_indices = (rng.permutation(np.sort(part)) for part in parts)
    return training_indices[:max_training_row_count], test_indices[:MAX_TEST_ROW_COUNT]


def _describe_split(dataset: Dataset) -> str:
    if dataset.times is not None:
        return _("The split is chronological.")
    if dataset.groups is not None:
        return _("The split assigns whole groups at random.")
    return _("The split is random and ignores time order.")


def _validate_text_size(holdout: LabHoldout) -> None:
    max_row_count = compute_max_text_rows(holdout.dataset.features.take(holdout.training_indices))
    if max_row_count < holdout.training_row_count:
        message = _("The texts of {count:,} training rows are too long. Set {option} to {value}.")
        details = {"count": holdout.training_row_count, "value": max_row_count // 2}
        raise UserError(message.format(option=MAX_TRAINING_ROW_COUNT, **details))
