"""The result fields that `evaluate` and `score` compute in the same way."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ganeum.evaluation.evaluator import Evaluator, Repeats
from ganeum.evaluation.results import (
    ConfusionMatrix,
    CostSummary,
    ModelScore,
    ResidualHistograms,
    ThresholdCurve,
)
from ganeum.learners.registry import BASELINE
from ganeum.runtime.arrays import FloatArray
from ganeum.runtime.version import VERSION
from ganeum.stats import confusion
from ganeum.stats.decisions import Objective
from ganeum.stats.estimate import Estimate
from ganeum.stats.metrics import BRIER
from ganeum.stats.redaction import compute_bin_edges
from ganeum.stats.reliability import compute_reliability_curve
from ganeum.stats.thresholds import Costs, count_at_thresholds
from ganeum.tasks import Target

HISTOGRAM_BIN_COUNT = 30


def summarize_predictions(
    evaluator: Evaluator,
    target: Target,
    objective: Objective,
    models: Mapping[str, Repeats],
    chosen: str,
    *,
    threshold: float | None,
    prevalence: float | None,
    has_probabilities: bool = True,
) -> dict[str, Any]:
    """Return keyword arguments for a `ScoredResult`. `models` does not include the baseline.

    If the chosen model is the baseline, its predictions are under that name in `models`.
    """
    task, headline, repeats = evaluator.task, objective.headline, models[chosen]
    estimates = {
        metric.name: evaluator.estimate_final_model(metric, repeats)
        for metric in task.metrics
        if has_probabilities or metric.input_type != "probabilities"
    }
    y, values, has_labels = evaluator.y, repeats[0].values, repeats[0].labels is not None
    return {
        "task": task.family,
        "target": target.name,
        "positive": target.positive,
        "labels": target.labels or None,
        "headline": headline.name,
        "metrics": estimates,
        "beats_baseline": estimates[headline.name].beats_baseline(headline),
        "baseline_answer": task.format_prediction(evaluator.predict_baseline(headline)),
        "chosen": chosen,
        "models": _score_models(evaluator, objective, models, chosen, estimates[headline.name]),
        "confusion": (
            ConfusionMatrix(target.labels, evaluator.compute_confusion_matrix(repeats))
            if has_labels
            else None
        ),
        "threshold": threshold,
        "cost": objective.costs and _summarize_costs(evaluator, repeats, objective.costs),
        "at_prevalence": prevalence and evaluator.estimate_precision_at(prevalence, repeats),
        "reliability": compute_reliability_curve(y, values) if BRIER.name in estimates else None,
        "threshold_curve": None
        if threshold is None
        else _compute_threshold_curve(y, repeats, threshold),
        "residuals": None if has_labels else _bin_residuals(y, values[:, 0]),
        "version": VERSION,
    }


def _score_models(
    evaluator: Evaluator,
    objective: Objective,
    models: Mapping[str, Repeats],
    chosen: str,
    chosen_estimate: Estimate,
) -> tuple[ModelScore, ...]:
    """Return the baseline's row, and then each model's, without training scores or weights."""
    metric = objective.comparison_metric
    others = {name: repeats for name, repeats in models.items() if name != chosen}
    verdicts = evaluator.compare_models(metric, models[chosen], others)
    verdicts[chosen] = "chosen"
    compared = (
        chosen_estimate if objective.costs is None else evaluator.estimate(metric, models[chosen])
    )
    verdict = verdicts.get(BASELINE) or evaluator.compare_baseline(metric, compared)
    baseline = chosen_estimate.baseline
    rows = [ModelScore(BASELINE, baseline, baseline, verdict, baseline, baseline, None)]
    for name, repeats in models.items():
        if name == BASELINE:
            continue
        estimate = chosen_estimate
        if name != chosen:
            estimate = evaluator.estimate(objective.headline, repeats)
        value, low, high = estimate.value, estimate.low, estimate.high
        rows.append(ModelScore(name, value, None, verdicts[name], low, high, None))
    return tuple(rows)


def _summarize_costs(evaluator: Evaluator, repeats: Repeats, costs: Costs) -> CostSummary:
    matrix = evaluator.compute_confusion_matrix(repeats)
    negative_count, positive_count = matrix.sum(axis=1).tolist()
    return CostSummary(
        costs.false_positive,
        costs.false_negative,
        costs.threshold,
        expected=evaluator.estimate_cost(costs, repeats),
        always_positive=costs.false_positive * negative_count / len(evaluator.y),
        always_negative=costs.false_negative * positive_count / len(evaluator.y),
    )


def _compute_threshold_curve(y: FloatArray, repeats: Repeats, threshold: float) -> ThresholdCurve:
    """Use round thresholds for the slider, plus the probabilities' percentiles for the curves."""
    percentiles = np.quantile(repeats[0].values[:, 1], np.linspace(0, 1, 101)).round(4)
    thresholds = np.unique([*np.arange(101) / 100, *percentiles, threshold, 1.0001])
    by_repeat = [
        count_at_thresholds(thresholds, y, predictions.values[:, 1]) for predictions in repeats
    ]
    matrices = np.mean(by_repeat, axis=0)
    (tn, fp), (fn, tp) = matrices.transpose(1, 2, 0)
    margins = confusion.compute_margins(matrices)
    return ThresholdCurve(
        thresholds,
        *(tp, fp, fn, tn),
        precision=confusion.compute_precision(margins),
        recall=confusion.compute_recall(margins),
        false_positive_rate=confusion.divide_or_zero(fp, fp + tn),
        accuracy=confusion.compute_accuracy(margins),
    )


def _bin_residuals(y: FloatArray, predicted: FloatArray) -> ResidualHistograms:
    """Outliers are counted in the outermost bins, so that they do not compress the chart."""
    edges = compute_bin_edges(y, HISTOGRAM_BIN_COUNT, estimates=[predicted])
    residuals = y - predicted
    residual_edges = compute_bin_edges(residuals, HISTOGRAM_BIN_COUNT, estimates=[-residuals])
    y, predicted = np.clip([y, predicted], edges[0], edges[-1])
    residuals = np.clip(residuals, residual_edges[0], residual_edges[-1])
    counts = np.histogram2d(y, predicted, (edges, edges))[0]
    residual_counts = np.histogram2d(residuals, predicted, (residual_edges, edges))[0]
    return ResidualHistograms(
        edges, counts.astype(int), residual_edges, residual_counts.astype(int)
    )
