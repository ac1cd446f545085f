"""Everything in `train` that depends on the task: output layer, scores and baseline.

The scores are vectorised over the networks of a batch, since a sweep would otherwise spend longer
scoring than training. `outputs` is (..., rows, outputs), and `y` is on the network's own scale.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ganeum.neural.job import Recipe
from ganeum.runtime.arrays import BoolArray, FloatArray, IntArray
from ganeum.runtime.serialization import json_field, record
from ganeum.stats.confusion import compute_confusion_matrix, divide_or_zero
from ganeum.stats.metrics import ACCURACY, MAE, Metric
from ganeum.stats.predictions import Predictions
from ganeum.tasks import BinaryTask, ClassificationTask, Task

SATURATION_MARGIN = 1e-3  # An output this near 0 or 1 passes back almost no gradient.
MAX_REGRESSION_BIN_COUNT = 20


@record
class NetworkScores:
    """A score that does not apply to the task is None, and so is a loss that overflowed."""

    loss: float | None = json_field("loss")
    accuracy: float | None = json_field("accuracy", default=None)
    tp: int | None = json_field("tp", default=None)
    fp: int | None = json_field("fp", default=None)
    fn: int | None = json_field("fn", default=None)
    tn: int | None = json_field("tn", default=None)
    precision: float | None = json_field("precision", default=None)
    recall: float | None = json_field("recall", default=None)
    f1: float | None = json_field("f1", default=None)
    mae: float | None = json_field("mae", default=None)
    rmse: float | None = json_field("rmse", default=None)
    r2: float | None = json_field("r2", default=None)

    @property
    def headline(self) -> float:
        """Accuracy for classification, and the mean absolute error for regression."""
        return self.accuracy or self.mae or 0.0


def replace_non_finite(value: float) -> float | None:
    return value if -math.inf < value < math.inf else None


@dataclass(frozen=True)
class TaskScoring(ABC):
    """A *score* is the value of `metric`. An *answer* is a class index or a number."""

    metric: ClassVar[Metric]
    # The attributes of `NetworkScores` in each run's JSON. These six are there even as null.
    score_names: ClassVar[tuple[str, ...]] = ("accuracy", "loss", "tp", "fp", "fn", "tn")

    task: Task

    @property
    def is_accuracy(self) -> bool:
        return self.metric is ACCURACY

    def count_outputs(self, recipe: Recipe) -> int:
        return self.task.output_count

    def fit_target_scaling(self, y: FloatArray, recipe: Recipe) -> tuple[FloatArray, FloatArray]:
        """Return the center and the scale of each row of `y`, which is (splits, training rows)."""
        return np.zeros(len(y)), np.ones(len(y))

    @abstractmethod
    def fit_baseline(self, y: FloatArray) -> FloatArray:
        """Return the best constant answer for each row of `y`, which is (splits, training rows)."""

    @abstractmethod
    def decode_outputs(self, outputs: FloatArray) -> FloatArray:
        """Return the (..., rows) answers."""

    @abstractmethod
    def combine_neighbors(self, y: FloatArray) -> FloatArray:
        """Return k-NN's answers from the (rows, k) targets of the neighbours, nearest first."""

    @abstractmethod
    def score_answers(self, answers: FloatArray, y: FloatArray) -> FloatArray | BoolArray:
        """Return the values for each row whose mean is the score."""

    @abstractmethod
    def compute_errors(self, outputs: FloatArray, y: FloatArray) -> FloatArray:
        """Return each row's 0/1 loss or absolute error."""

    @abstractmethod
    def to_mean_error(self, score: float) -> float:
        """Convert a score to the mean of `compute_errors`, or back: it is its own inverse."""

    @abstractmethod
    def score_networks(
        self, outputs: FloatArray, y: FloatArray, losses: list[float | None], scales: FloatArray
    ) -> list[NetworkScores]:
        """`outputs` is (networks, rows, outputs), `y` (networks, rows), the rest (networks,)."""

    @abstractmethod
    def build_predictions(self, outputs: FloatArray, center: float, scale: float) -> Predictions:
        """Convert one network's outputs to predictions of the unscaled target."""

    @abstractmethod
    def has_generalization_gap(
        self, train_score: float, test_score: float, test_interval: tuple[float, float]
    ) -> bool:
        """Return whether the training score is clearly beyond the test score's interval."""

    @abstractmethod
    def build_bin_edges(
        self, low: float, high: float, row_count: int, max_bin_count: int
    ) -> FloatArray:
        """Return histogram edges for scores from `low` to `high`, each on `row_count` rows."""

    def compute_confusion(self, outputs: FloatArray, y: FloatArray) -> IntArray | None:
        return None

    def get_surface_values(self, outputs: FloatArray) -> FloatArray:
        """Return what the decision surface shows for each row."""
        return self.decode_outputs(np.nan_to_num(outputs))

    def has_bounded_outputs(self, recipe: Recipe) -> bool:
        return True

    def detect_stuck_outputs(self, outputs: FloatArray, recipe: Recipe) -> BoolArray:
        """Return, for each network, whether its outputs are constant or have no gradient."""
        is_stuck: BoolArray = np.ptp(outputs, axis=1).max(axis=1) < 1e-7
        if self.has_bounded_outputs(recipe):
            is_extreme = (np.abs(outputs - 0.5) > 0.5 - SATURATION_MARGIN).all(axis=2)
            is_stuck |= np.count_nonzero(is_extreme, axis=1) >= 0.95 * outputs.shape[1]
        return is_stuck


class ClassificationScoring(TaskScoring):
    metric = ACCURACY

    def fit_baseline(self, y: FloatArray) -> FloatArray:
        return np.asarray(self.task.average_targets(y).argmax(axis=1), float)

    def decode_outputs(self, outputs: FloatArray) -> FloatArray:
        return np.asarray(outputs.argmax(axis=-1), float)

    def combine_neighbors(self, y: FloatArray) -> FloatArray:
        """Return the most frequent label. A tie goes to the label of the nearer neighbour."""
        votes = np.take_along_axis(self.task.average_targets(y), y.astype(int), axis=1)
        return y[np.arange(len(y)), votes.argmax(axis=1)]

    def score_answers(self, answers: FloatArray, y: FloatArray) -> BoolArray:
        return np.asarray(answers == y)

    def compute_errors(self, outputs: FloatArray, y: FloatArray) -> FloatArray:
        return np.asarray(self.decode_outputs(outputs) != y, float)

    def to_mean_error(self, score: float) -> float:
        return 1 - score

    def score_networks(
        self, outputs: FloatArray, y: FloatArray, losses: list[float | None], scales: FloatArray
    ) -> list[NetworkScores]:
        accuracies = self.score_answers(self.decode_outputs(outputs), y).mean(axis=1)
        return list(map(NetworkScores, losses, accuracies.tolist(), strict=True))

    def build_predictions(self, outputs: FloatArray, center: float, scale: float) -> Predictions:
        labels = self.decode_outputs(outputs)
        return Predictions(self.task.to_target_matrix(labels), labels.astype(int))

    def has_generalization_gap(
        self, train_score: float, test_score: float, test_interval: tuple[float, float]
    ) -> bool:
        return train_score > max(test_interval[1], test_score + 0.03)

    def build_bin_edges(
        self, low: float, high: float, row_count: int, max_bin_count: int
    ) -> FloatArray:
        step = 1 / row_count  # Accuracy changes in whole rows, so each bin spans whole rows.
        width = step * (round((high - low) / step) // max_bin_count + 1)
        return np.arange(low - step / 2, high + width, width)

    def compute_confusion(self, outputs: FloatArray, y: FloatArray) -> IntArray:
        return compute_confusion_matrix(y, self.decode_outputs(outputs), self.task.class_count)


class BinaryScoring(ClassificationScoring):
    """The last output is the probability of the positive label."""

    score_names = (*TaskScoring.score_names, "precision", "recall", "f1")

    def count_outputs(self, recipe: Recipe) -> int:
        return 1 if recipe == "classic" else 2

    def decode_outputs(self, outputs: FloatArray) -> FloatArray:
        return np.asarray(outputs[..., -1] >= 0.5, float)

    def score_networks(
        self, outputs: FloatArray, y: FloatArray, losses: list[float | None], scales: FloatArray
    ) -> list[NetworkScores]:
        is_predicted, is_actual, row_count = self.decode_outputs(outputs) == 1, y == 1, y.shape[1]
        predicted_counts, actual_counts = is_predicted.sum(axis=1), is_actual.sum(axis=1)
        tp = (is_predicted & is_actual).sum(axis=1)
        tn = row_count - predicted_counts - actual_counts + tp
        columns = [
            *((tp + tn) / row_count, tp, predicted_counts - tp, actual_counts - tp, tn),
            divide_or_zero(tp, predicted_counts),
            divide_or_zero(tp, actual_counts),
            divide_or_zero(2 * tp, predicted_counts + actual_counts),
        ]
        return list(
            map(NetworkScores, losses, *(column.tolist() for column in columns), strict=True)
        )

    def get_surface_values(self, outputs: FloatArray) -> FloatArray:
        return outputs[:, -1]


class RegressionScoring(TaskScoring):
    metric = MAE
    score_names = (*TaskScoring.score_names, "mae", "rmse", "r2")

    def fit_target_scaling(self, y: FloatArray, recipe: Recipe) -> tuple[FloatArray, FloatArray]:
        if recipe == "modern":
            deviations = y.std(axis=1)
            return y.mean(axis=1), np.where(deviations > 0, deviations, 1.0)
        # A sigmoid never reaches 0 or 1, so the targets are mapped to [0.1, 0.9].
        ranges = np.ptp(y, axis=1)
        scales = np.where(ranges > 0, ranges / 0.8, 1.0)
        return y.min(axis=1) - 0.1 * scales, scales

    def fit_baseline(self, y: FloatArray) -> FloatArray:
        return np.asarray(np.median(y, axis=1))

    def decode_outputs(self, outputs: FloatArray) -> FloatArray:
        return np.asarray(outputs[..., 0], float)

    def combine_neighbors(self, y: FloatArray) -> FloatArray:
        return self.task.average_targets(y)[:, 0]

    def score_answers(self, answers: FloatArray, y: FloatArray) -> FloatArray:
        return np.abs(answers - y)

    def compute_errors(self, outputs: FloatArray, y: FloatArray) -> FloatArray:
        return self.score_answers(self.decode_outputs(outputs), y)

    def to_mean_error(self, score: float) -> float:
        return score

    def score_networks(
        self, outputs: FloatArray, y: FloatArray, losses: list[float | None], scales: FloatArray
    ) -> list[NetworkScores]:
        # Contiguous rows are summed in the same order for any number of networks.
        errors = np.ascontiguousarray(self.compute_errors(outputs, y))
        mse, variances = (errors**2).mean(axis=1), np.ascontiguousarray(y).var(axis=1)
        columns = [errors.mean(axis=1) * scales, np.sqrt(mse) * scales, mse, variances]
        return [
            NetworkScores(
                loss, mae=mae, rmse=rmse, r2=1 - error / variance if variance > 1e-30 else None
            )
            for loss, mae, rmse, error, variance in zip(
                losses, *(column.tolist() for column in columns), strict=True
            )
        ]

    def build_predictions(self, outputs: FloatArray, center: float, scale: float) -> Predictions:
        return Predictions(self.decode_outputs(outputs)[:, None] * scale + center)

    def has_generalization_gap(
        self, train_score: float, test_score: float, test_interval: tuple[float, float]
    ) -> bool:
        return train_score < 0.9 * test_interval[0]

    def build_bin_edges(
        self, low: float, high: float, row_count: int, max_bin_count: int
    ) -> FloatArray:
        margin, bin_count = 1e-6 * high or 1.0, min(max_bin_count, MAX_REGRESSION_BIN_COUNT)
        return np.linspace(low - margin, high + margin, bin_count + 1)

    def has_bounded_outputs(self, recipe: Recipe) -> bool:
        return recipe == "classic"


def create_scoring(task: Task) -> TaskScoring:
    if isinstance(task, BinaryTask):
        return BinaryScoring(task)
    if isinstance(task, ClassificationTask):
        return ClassificationScoring(task)
    return RegressionScoring(task)
