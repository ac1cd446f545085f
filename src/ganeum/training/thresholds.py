"""A binary run's errors, and their cost, as a function of the decision threshold."""

import numpy as np

from ganeum.runtime.arrays import FloatArray, IntArray
from ganeum.runtime.serialization import json_field, record
from ganeum.stats.thresholds import Costs, count_at_thresholds

TABLE_THRESHOLDS = np.arange(1, 10) / 10
SLIDER_THRESHOLDS = np.arange(101) / 100


@record
class ThresholdScores:
    threshold: float = json_field("threshold")
    tp: int = json_field("tp")
    fp: int = json_field("fp")
    fn: int = json_field("fn")
    tn: int = json_field("tn")
    accuracy: float = json_field("accuracy")
    precision: float | None = json_field("precision")  # None if no row is predicted positive
    recall: float | None = json_field("recall")
    cost: float | None = json_field("cost")


@record
class ThresholdCosts:
    false_positive: float = json_field("fp")
    false_negative: float = json_field("fn")
    formula: ThresholdScores = json_field("formula")  # at fp / (fp + fn), which needs no test rows
    cheapest: ThresholdScores = json_field("cheapest")  # in the table, so selected on the test rows


def score_thresholds(
    thresholds: FloatArray, y: FloatArray, probabilities: FloatArray, costs: Costs | None
) -> list[ThresholdScores]:
    matrices = count_at_thresholds(thresholds, y, probabilities)
    return [
        _score_matrix(threshold, matrix, costs)
        for threshold, matrix in zip(thresholds.tolist(), matrices, strict=True)
    ]


def compare_threshold_costs(
    table: list[ThresholdScores], y: FloatArray, probabilities: FloatArray, costs: Costs
) -> ThresholdCosts:
    (formula,) = score_thresholds(np.array([costs.threshold]), y, probabilities, costs)
    cheapest = min(table, key=lambda entry: (entry.cost, abs(entry.threshold - costs.threshold)))
    return ThresholdCosts(costs.false_positive, costs.false_negative, formula, cheapest)


def _score_matrix(threshold: float, matrix: IntArray, costs: Costs | None) -> ThresholdScores:
    (tn, fp), (fn, tp) = matrix.tolist()
    accuracy = (tp + tn) / (tp + fp + fn + tn)
    precision, recall = (tp / (tp + errors) if tp + errors else None for errors in (fp, fn))
    cost = None if costs is None else float(costs.compute_total(matrix))
    return ThresholdScores(threshold, tp, fp, fn, tn, accuracy, precision, recall, cost)
