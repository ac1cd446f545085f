"""Label noise in the test probabilities: an accuracy ceiling, and suspect labels."""

from collections.abc import Mapping

import numpy as np

from ganeum.ensemble.cross_validation import CrossValidationResult
from ganeum.evaluation.evaluator import CrossValidationEvaluator
from ganeum.evaluation.results import AccuracyCeiling, SuspectLabel
from ganeum.runtime.arrays import FloatArray, IntArray
from ganeum.stats.estimate import Estimate
from ganeum.stats.intervals import compute_wilson_interval
from ganeum.stats.metrics import ACCURACY, AUC
from ganeum.stats.predictions import Predictions

MAX_SUSPECT_PROBABILITY = 0.2
MAX_SUSPECT_COUNT = 200


def estimate_accuracy_ceiling(
    evaluator: CrossValidationEvaluator, estimates: Mapping[str, Estimate]
) -> AccuracyCeiling | None:
    """Treat the errors on the most confident half of the rows as irreducible noise."""
    result = evaluator.result
    if (rule := result.final.best.rule) is None:
        return None
    accuracy = estimates[ACCURACY.name]
    if not rule.maximizes_accuracy:
        by_argmax = [
            Predictions(repeat.values, repeat.values.argmax(axis=1))
            for repeat in result.predictions
        ]
        accuracy = evaluator.estimate(ACCURACY, by_argmax)
    if not accuracy.beats_baseline(ACCURACY):
        return None
    probabilities = _average_repeats(result)
    confident_indices = np.argsort(-probabilities.max(axis=1), kind="stable")[: len(result.y) // 2]
    is_correct = (probabilities.argmax(axis=1) == result.y)[confident_indices]
    upper_bound = compute_wilson_interval(float(is_correct.mean()), len(is_correct))[1]
    return AccuracyCeiling(accuracy.low, max(upper_bound, accuracy.high))


def find_suspect_labels(
    result: CrossValidationResult, estimates: Mapping[str, Estimate], line_numbers: IntArray
) -> tuple[SuspectLabel, ...]:
    """A rare label is improbable everywhere, so a suspect must also be under half its prior."""
    if AUC.name not in estimates or not estimates[AUC.name].beats_baseline(AUC):
        return ()
    probabilities = _average_repeats(result)
    y, labels = result.y.astype(int), result.dataset.task.labels
    recorded = probabilities[np.arange(len(y)), y]
    is_improbable = recorded < np.minimum(MAX_SUSPECT_PROBABILITY, np.bincount(y)[y] / len(y) / 2)
    indices = np.flatnonzero(
        is_improbable & (probabilities.max(axis=1) > 1 - MAX_SUSPECT_PROBABILITY)
    )
    return tuple(
        SuspectLabel(
            int(line_numbers[result.plan.test_indices[index]]),
            labels[y[index]],
            labels[probabilities[index].argmax()],
            float(recorded[index]),
        )
        for index in indices[np.argsort(recorded[indices], kind="stable")][:MAX_SUSPECT_COUNT]
    )


def _average_repeats(result: CrossValidationResult) -> FloatArray:
    return np.asarray(np.mean([predictions.values for predictions in result.predictions], axis=0))
