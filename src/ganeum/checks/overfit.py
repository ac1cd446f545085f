"""Overfitting: a training score far better than the test score."""

from ganeum.checks.finding import Finding
from ganeum.i18n import _
from ganeum.i18n.notes import Note
from ganeum.stats.estimate import Estimate
from ganeum.stats.metrics import Metric


def check_overfit(
    metric: Metric, estimate: Estimate, training_score: float | None
) -> Finding | None:
    """The gap must exceed the interval, 40% of the test error and 25% of the baseline's error."""
    if training_score is None:
        return None
    perfect = 0.0 if metric.kind == "loss" else 1.0
    training_error, test_error, baseline_error = (
        abs(score - perfect) for score in (training_score, estimate.value, estimate.baseline)
    )
    min_test_error = min(abs(estimate.low - perfect), abs(estimate.high - perfect))
    if (
        training_error >= min(min_test_error, test_error * 0.6)
        or test_error - training_error < 0.25 * baseline_error
    ):
        return None
    message = _(
        "The model scores {training} on its own training rows but {test} on new ones: it has "
        "partly memorised them. Quote only the second figure."
    )
    message = message.format(
        training=metric.format_value(training_score), test=metric.format_value(estimate.value)
    )
    return Finding("overfit", (), Note(message), score=training_score)
