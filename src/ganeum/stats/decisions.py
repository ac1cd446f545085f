"""Decision rules, which turn probabilities into labels, and the objective that they serve."""

from dataclasses import dataclass

import numpy as np

from ganeum.runtime.arrays import FloatArray, IntArray
from ganeum.runtime.serialization import json_field, record
from ganeum.stats.calibration import Calibration
from ganeum.stats.confusion import compute_f1, compute_margins
from ganeum.stats.metrics import Metric, create_cost_metric
from ganeum.stats.predictions import Predictions
from ganeum.stats.thresholds import Costs, count_at_thresholds

THRESHOLD_GRID = np.arange(1, 200) / 200


@dataclass(frozen=True)
class Objective:
    headline: Metric
    costs: Costs | None = None

    @property
    def comparison_metric(self) -> Metric:
        """The metric that ranks models: the cost per row if there are costs, else the headline."""
        return self.headline if self.costs is None else create_cost_metric(self.costs)


@record
class DecisionRule:
    """Either a threshold on P(positive), or the argmax of the weighted probabilities."""

    threshold: float | None = json_field("threshold", default=None)
    class_weights: tuple[float, ...] | None = json_field("class_weights", default=None)

    @property
    def maximizes_accuracy(self) -> bool:
        return self.threshold in (None, 0.5) and self.class_weights is None

    def predict_labels(self, probabilities: FloatArray) -> IntArray:
        if self.threshold is not None:
            return (probabilities[:, 1] >= self.threshold).astype(np.intp)
        if self.class_weights is not None:
            probabilities = probabilities * self.class_weights
        labels: IntArray = probabilities.argmax(axis=1)
        return labels


def postprocess_outputs(
    values: FloatArray, calibration: Calibration | None, rule: DecisionRule | None
) -> Predictions:
    """Calibrate a model's (rows, outputs) and decide on labels, where the task has these steps."""
    if calibration is not None:
        values = calibration.apply(values)
    return Predictions(values, None if rule is None else rule.predict_labels(values))


def find_f1_threshold(y: FloatArray, scores: FloatArray) -> float:
    """The optimal threshold is half of the best attainable F1 (Lipton and others, 2014)."""
    matrices = count_at_thresholds(THRESHOLD_GRID, y, scores)
    return float(compute_f1(compute_margins(matrices)).max()) / 2


def find_cost_threshold(y: FloatArray, scores: FloatArray, costs: Costs) -> float:
    """Return `costs.threshold`, unless another is cheaper on these rows by two standard errors."""
    thresholds = np.append(THRESHOLD_GRID, costs.threshold)
    matrices = count_at_thresholds(thresholds, y, scores)
    savings = costs.compute_total(matrices[-1]) - costs.compute_total(matrices)
    changes = np.abs(matrices - matrices[-1])
    standard_errors = np.hypot(
        costs.false_positive * np.sqrt(changes[:, 0, 1]),
        costs.false_negative * np.sqrt(changes[:, 1, 0]),
    )
    best = int(np.argmax(savings - 2 * standard_errors))
    return float(thresholds[best] if savings[best] > 2 * standard_errors[best] else costs.threshold)
