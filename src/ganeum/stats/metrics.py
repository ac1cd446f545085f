"""Metrics, each expressed as a function of sums over rows.

Rows are summed once for each jackknife block, so that leaving a block out is one subtraction.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from ganeum.i18n import LazyText, _
from ganeum.i18n.numbers import format_number, format_percent
from ganeum.runtime.arrays import FloatArray
from ganeum.stats import confusion
from ganeum.stats.blocks import JackknifeBlocks
from ganeum.stats.confusion import divide_or_zero
from ganeum.stats.predictions import Predictions
from ganeum.stats.thresholds import Costs

LOG_LOSS_EPSILON = 1e-15

type MetricInput = Literal["labels", "probabilities", "numbers"]
type RowLoss = Callable[[FloatArray, Predictions], FloatArray]


@dataclass(frozen=True)
class Metric:
    name: str
    get_title: LazyText
    input_type: MetricInput
    kind: Literal["proportion", "loss", "r2"]  # in [0, 1]; in [0, inf); in (-inf, 1]
    sum_blocks: Callable[[FloatArray, Predictions, JackknifeBlocks], FloatArray]  # (blocks, ...)
    from_sums: Callable[[FloatArray], FloatArray]  # vectorised over the leading axes
    count_trials: Callable[[FloatArray], float] | None = None  # a proportion's denominator

    @property
    def sign(self) -> int:
        """+1 if higher is better, and -1 if lower is better."""
        return -1 if self.kind == "loss" else 1

    def format_value(self, value: float) -> str:
        if self.kind == "loss":
            return format_number(value)
        return format_percent(value) if self.input_type == "labels" else f"{value:z.3f}"

    def score(self, y: FloatArray, predictions: Predictions) -> float:
        sums = self.sum_blocks(y, predictions, JackknifeBlocks.create_single(len(y)))
        return float(self.from_sums(sums[0]))


def create_mean_metric(
    name: str, title: LazyText, input_type: MetricInput, loss: RowLoss
) -> Metric:
    """Return the metric that is the mean of `loss` over the rows."""
    return Metric(name, title, input_type, "loss", partial(_sum_losses, loss), _compute_mean)


def create_cost_metric(costs: Costs) -> Metric:
    def compute_costs(y: FloatArray, predictions: Predictions) -> FloatArray:
        error_costs = np.where(y == 1, costs.false_negative, costs.false_positive)
        return np.where(predictions.labels == y, 0.0, error_costs)

    return create_mean_metric("cost", lambda: _("cost per row"), "labels", compute_costs)


def compute_one_hot_distances(y: FloatArray, probabilities: FloatArray) -> FloatArray:
    """Return each row's squared distance from its one-hot label, for (..., rows, classes)."""
    actual = probabilities[..., np.arange(len(y)), y.astype(np.intp)]
    distances: FloatArray = (
        np.einsum("...c,...c->...", probabilities, probabilities) - 2 * actual + 1
    )
    return distances


def _sum_losses(
    loss: RowLoss, y: FloatArray, predictions: Predictions, blocks: JackknifeBlocks
) -> FloatArray:
    return blocks.sum_columns(np.ones(len(y)), loss(y, predictions))


def _compute_mean(sums: FloatArray) -> FloatArray:
    return np.maximum(divide_or_zero(sums[..., 1], sums[..., 0]), 0)


def _compute_absolute_errors(y: FloatArray, predictions: Predictions) -> FloatArray:
    return np.abs(predictions.values[:, 0] - y)


def _compute_squared_errors(y: FloatArray, predictions: Predictions) -> FloatArray:
    return (predictions.values[:, 0] - y) ** 2


def _compute_brier_losses(y: FloatArray, predictions: Predictions) -> FloatArray:
    # By convention, the Brier score of two classes counts only the positive one.
    divisor = 2 if predictions.values.shape[1] == 2 else 1
    return compute_one_hot_distances(y, predictions.values) / divisor


def _compute_log_losses(y: FloatArray, predictions: Predictions) -> FloatArray:
    actual = predictions.values[np.arange(len(y)), y.astype(np.intp)]
    losses: FloatArray = -np.log(np.maximum(actual.astype(float), LOG_LOSS_EPSILON))
    return losses


def _sum_r2_terms(y: FloatArray, predictions: Predictions, blocks: JackknifeBlocks) -> FloatArray:
    scale = y.std() or 1.0
    standardized, errors = (y - y.mean()) / scale, _compute_squared_errors(y, predictions)
    return blocks.sum_columns(np.ones(len(y)), errors / scale**2, standardized, standardized**2)


def _compute_r2(sums: FloatArray) -> FloatArray:
    row_count, residual_sum, y_sum, y_square_sum = np.moveaxis(sums, -1, 0)
    total_sum = y_square_sum - divide_or_zero(y_sum**2, row_count)
    r2 = 1 - divide_or_zero(np.maximum(residual_sum, 0), total_sum)
    return np.where(total_sum > 1e-9, r2, 0.0)


def _sum_margins(y: FloatArray, predictions: Predictions, blocks: JackknifeBlocks) -> FloatArray:
    """Return the (blocks, 3, classes) margins of each block's confusion matrix."""
    predicted, class_count = np.asarray(predictions.labels), predictions.values.shape[1]
    margins = [(y, predicted == y), (predicted, None), (y, None)]
    counts = [blocks.count_labels(labels, class_count, weights) for labels, weights in margins]
    return np.stack(counts, axis=1)


def _sum_placements(y: FloatArray, predictions: Predictions, blocks: JackknifeBlocks) -> FloatArray:
    """Return the (blocks, 5, classes) sums behind one-versus-rest AUC.

    A row's placement value is the fraction of the opposite class that it is correctly ranked
    against, and AUC is the mean placement in either class (DeLong and others, 1988).
    """
    class_count = predictions.values.shape[1]
    sums = np.zeros((blocks.count, 5, class_count))
    for label in range(class_count == 2, class_count):
        is_positive, scores = y == label, predictions.values[:, label]
        if is_positive.all() or not is_positive.any():
            continue
        positives, negatives = scores[is_positive], scores[~is_positive]
        placements = np.empty(len(y))
        placements[is_positive] = _compute_fraction_below(positives, negatives)
        placements[~is_positive] = 1 - _compute_fraction_below(negatives, positives)
        sums[..., label] = blocks.sum_columns(
            placements * is_positive,
            placements * ~is_positive,
            is_positive,
            ~is_positive,
            is_positive * placements[is_positive].mean(),
        )
    return sums


def _compute_fraction_below(scores: FloatArray, reference: FloatArray) -> FloatArray:
    """Return the fraction of `reference` below each score, with ties counted as one half."""
    ordered = np.sort(reference)
    counts = ordered.searchsorted(scores, "left") + ordered.searchsorted(scores, "right")
    fractions: FloatArray = counts / (2 * len(reference))
    return fractions


def _compute_auc(sums: FloatArray) -> FloatArray:
    positive_sum, negative_sum, positive_count, negative_count, offset = np.moveaxis(sums, -2, 0)
    by_class = divide_or_zero(positive_sum - offset, positive_count)
    by_class += divide_or_zero(negative_sum, negative_count)
    has_positives = positive_count.sum(axis=-1) > 1e-9
    return np.where(has_positives, confusion.reduce_class_scores(by_class, sums), 0.5)


def _count_macro_trials(counts: FloatArray) -> float:
    """Return the trial count of one proportion that is as precise as the macro average."""
    counts = counts[counts > 0]
    return float(len(counts) ** 2 / (1 / counts).sum()) if len(counts) else 0.0


def _count_trials(counts: FloatArray) -> float:
    return float(counts[1]) if len(counts) == 2 else _count_macro_trials(counts)


def _count_auc_trials(sums: FloatArray) -> float:
    return _count_trials(3 * divide_or_zero(sums[2] * sums[3], sums[2] + sums[3]))


_create_label_metric = partial(
    Metric, input_type="labels", kind="proportion", sum_blocks=_sum_margins
)
ACCURACY = _create_label_metric(
    "accuracy",
    lambda: _("accuracy"),
    from_sums=confusion.compute_accuracy,
    count_trials=lambda margins: float(margins[2].sum()),
)
BALANCED_ACCURACY = _create_label_metric(
    "balanced_accuracy",
    lambda: _("balanced accuracy"),
    from_sums=confusion.compute_balanced_accuracy,
    count_trials=lambda margins: _count_macro_trials(margins[2]),
)
PRECISION = _create_label_metric(
    "precision",
    lambda: _("precision"),
    from_sums=confusion.compute_precision,
    count_trials=lambda margins: _count_trials(margins[1]),
)
RECALL = _create_label_metric(
    "recall",
    lambda: _("recall"),
    from_sums=confusion.compute_recall,
    count_trials=lambda margins: _count_trials(margins[2]),
)
F1 = _create_label_metric(
    "f1",
    lambda: "F1",
    from_sums=confusion.compute_f1,
    count_trials=lambda margins: _count_trials(margins[1] + margins[2] - margins[0]),
)
AUC = Metric(
    "auc",
    lambda: "AUC",
    "probabilities",
    "proportion",
    _sum_placements,
    _compute_auc,
    _count_auc_trials,
)
LOG_LOSS = create_mean_metric(
    "log_loss", lambda: _("log loss"), "probabilities", _compute_log_losses
)
BRIER = create_mean_metric(
    "brier", lambda: _("Brier score"), "probabilities", _compute_brier_losses
)
MAE = create_mean_metric(
    "mae", lambda: _("mean absolute error (MAE)"), "numbers", _compute_absolute_errors
)
RMSE = Metric(
    "rmse",
    lambda: "RMSE",
    "numbers",
    "loss",
    partial(_sum_losses, _compute_squared_errors),
    lambda sums: np.sqrt(_compute_mean(sums)),
)
R2 = Metric("r2", lambda: "R²", "numbers", "r2", _sum_r2_terms, _compute_r2)

CLASSIFICATION_METRICS = (ACCURACY, BALANCED_ACCURACY, PRECISION, RECALL, F1, AUC, LOG_LOSS, BRIER)
REGRESSION_METRICS = (MAE, RMSE, R2)
METRICS = {metric.name: metric for metric in (*CLASSIFICATION_METRICS, *REGRESSION_METRICS)}
