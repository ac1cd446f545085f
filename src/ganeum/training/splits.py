"""Holdout splits, encoded as network inputs. Many are built at once, to keep sweeps fast."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ganeum.datasets.dataset import Dataset
from ganeum.datasets.features import Features
from ganeum.neural.job import RECIPE_DTYPES, LabeledRows
from ganeum.preprocessing.encoder import Encoder, fit_encoder
from ganeum.runtime.arrays import FloatArray, IntArray
from ganeum.runtime.serialization import json_field, record
from ganeum.splitters.holdout import split_holdout
from ganeum.training.method import PartSizes, TrainingMethod
from ganeum.training.problem import TrainingProblem
from ganeum.training.shuffling import shuffle_rows

MAX_INPUT_MAGNITUDE = 1e30  # Unscaled inputs must still fit a float32.


@record
class BaselineScores:
    """The scores of always answering the training rows' most frequent label, or their median."""

    train: float = json_field("train")
    test: float | None = json_field("test")

    @property
    def score(self) -> float:
        """The score on the test rows, or on the training rows if there are none."""
        return self.train if self.test is None else self.test


@dataclass(frozen=True, eq=False)
class EncodedSplit:
    row_order: IntArray  # (rows,) the training rows, then the validation rows, then the test rows
    sizes: PartSizes
    training: LabeledRows
    validation: LabeledRows | None
    test: LabeledRows | None
    target_center: float  # output * `target_scale` + `target_center` is in the target's unit.
    target_scale: float
    baseline_answer: float
    baseline: BaselineScores

    @property
    def test_indices(self) -> IntArray:
        return self.row_order[len(self.row_order) - self.sizes.test :]

    @property
    def scored_indices(self) -> IntArray:
        """The test rows, or the training rows if there are none."""
        return self.test_indices if self.test else self.row_order[: self.sizes.train]


def partition_rows(
    dataset: Dataset, method: TrainingMethod, seeds: Sequence[int | None]
) -> tuple[IntArray, list[PartSizes]]:
    """Return the (seeds, rows) `row_order` of each seed's split, and its part sizes."""
    nominal_sizes = method.compute_nominal_sizes(len(dataset))
    row_orders = shuffle_rows(len(dataset), seeds)
    if dataset.groups is None and dataset.times is None:  # The parts are slices already.
        return row_orders, [nominal_sizes] * len(seeds)
    sizes = []
    for row_order in row_orders:
        parts = split_holdout(dataset, row_order, nominal_sizes)
        row_order[:] = np.concatenate(parts)
        sizes.append(PartSizes(*map(len, parts)))
    return row_orders, sizes


def build_splits(
    problem: TrainingProblem, method: TrainingMethod, seeds: Sequence[int | None]
) -> list[EncodedSplit]:
    """Return one split for each seed. A split does not depend on the other seeds."""
    row_orders, sizes = partition_rows(problem.dataset, method, seeds)
    splits: dict[int, EncodedSplit] = {}
    for shared_sizes, indices in group_equal_values(sizes).items():
        encoded = _encode_splits(problem, method, row_orders[indices], shared_sizes)
        splits.update(zip(indices, encoded, strict=True))
    return [splits[index] for index in range(len(seeds))]


def group_equal_values[T](values: Sequence[T]) -> dict[T, list[int]]:
    """Map each distinct value to its indices."""
    indices = defaultdict(list)
    for index, value in enumerate(values):
        indices[value].append(index)
    return indices


def refit_encoder(problem: TrainingProblem, method: TrainingMethod, split: EncodedSplit) -> Encoder:
    """Return the encoder that produced the inputs of `split`."""
    return _fit_stacked_encoder(
        problem.dataset.features, method, split.row_order[None], split.sizes
    )


def _encode_splits(
    problem: TrainingProblem, method: TrainingMethod, row_orders: IntArray, sizes: PartSizes
) -> list[EncodedSplit]:
    scoring, test_start = problem.scoring, sizes.train + sizes.validation
    training, validation = slice(sizes.train), slice(sizes.train, test_start)
    test = slice(test_start, None)
    targets = problem.dataset.y[row_orders]  # (splits, rows)

    answers = scoring.fit_baseline(targets[:, training])
    row_scores = scoring.score_answers(answers[:, None], targets)
    train_scores = row_scores[:, training].mean(axis=1).tolist()
    test_scores = row_scores[:, test].mean(axis=1).tolist() if sizes.test else [None] * len(targets)
    baselines = map(BaselineScores, train_scores, test_scores, strict=True)

    centers, scales = scoring.fit_target_scaling(targets[:, training], method.recipe)
    targets = (targets - centers[:, None]) / scales[:, None]
    inputs = _encode_inputs(problem.dataset.features, method, row_orders, sizes)
    statistics = zip(centers.tolist(), scales.tolist(), answers.tolist(), baselines, strict=True)
    return [
        EncodedSplit(
            row_order,
            sizes,
            LabeledRows(x[training], y[training]),
            LabeledRows(x[validation], y[validation]) if sizes.validation else None,
            LabeledRows(x[test], y[test]) if sizes.test else None,
            *fitted,
        )
        for row_order, x, y, fitted in zip(row_orders, inputs, targets, statistics, strict=True)
    ]


def _fit_stacked_encoder(
    features: Features, method: TrainingMethod, row_orders: IntArray, sizes: PartSizes
) -> Encoder:
    fitted_rows = row_orders if method.is_scaled_on_all_rows else row_orders[:, : sizes.train]
    return fit_encoder(_stack_columns(features, fitted_rows), method.scale, clips_outliers=False)


def _stack_columns(features: Features, row_orders: IntArray) -> Features:
    """Return one wide table that holds every column once for each row order.

    An encoder treats each column independently, so one encoder of this table serves all splits.
    Columns are contiguous, which makes their sums independent of the number of columns.
    """
    row_count = row_orders.shape[1]
    numbers = features.numbers.T.take(row_orders, axis=1).reshape(-1, row_count).T
    codes = features.codes.T.take(row_orders, axis=1).reshape(-1, row_count).T
    return Features(features.specs, numbers, codes)


def _encode_inputs(
    features: Features, method: TrainingMethod, row_orders: IntArray, sizes: PartSizes
) -> list[FloatArray]:
    """Return each split's (rows, inputs). Widths differ if some training rows lack a rare level."""
    encoder = _fit_stacked_encoder(features, method, row_orders, sizes)
    x = encoder.encode(_stack_columns(features, row_orders))
    if method.recipe == "modern":
        x = np.clip(x, -MAX_INPUT_MAGNITUDE, MAX_INPUT_MAGNITUDE).astype(RECIPE_DTYPES["modern"])
    source_columns = np.concatenate(
        [np.arange(len(encoder.medians)), encoder.indicator_indices, encoder.one_hot_categories]
    )
    split_indices = source_columns % len(row_orders)
    columns = x.T[np.argsort(split_indices, kind="stable")]  # (inputs of all splits, rows)
    input_counts = np.bincount(split_indices, minlength=len(row_orders))
    parts = np.split(columns, np.cumsum(input_counts)[:-1])
    # Identical training rows leave no input, and the kernel needs one.
    return [part.T if len(part) else np.zeros((len(x), 1), x.dtype) for part in parts]
