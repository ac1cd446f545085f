"""Display forms of scores, names and verdicts, shared by the summary and the report."""

from collections.abc import Sequence

from ganeum.evaluation.results import (
    ConfusionMatrix,
    EvaluationResult,
    ModelScore,
    ScoredResult,
)
from ganeum.i18n import _
from ganeum.i18n.text import truncate_middle
from ganeum.learners.registry import BASELINE, get_model_title
from ganeum.stats.confusion import find_most_frequent_errors
from ganeum.stats.estimate import Verdict
from ganeum.stats.metrics import Metric

MAX_NAME_WIDTH = 60
MAX_ERROR_COUNT = 6


def capitalize_first(text: str) -> str:
    """Unlike `str.capitalize`, keep the case of the other characters, as in "k-NN"."""
    return text[:1].upper() + text[1:]


def truncate_name(name: str | None) -> str:
    """Truncate a label or a column name for use in a sentence."""
    return truncate_middle(name or "", MAX_NAME_WIDTH)


def format_metric_name(metric: Metric) -> str:
    return capitalize_first(metric.get_title())


def format_interval(metric: Metric, low: float, high: float) -> str:
    return _("{low} to {high}").format(low=metric.format_value(low), high=metric.format_value(high))


def format_model_name(result: ScoredResult, name: str) -> str:
    """Return a learner's title. In a `ScoreResult`, all names but the baseline's are columns."""
    is_learner = isinstance(result, EvaluationResult) or name == BASELINE
    return get_model_title(name) if is_learner else name


def format_verdict(verdict: Verdict) -> str:
    return {
        "chosen": _("chosen"),
        "better": _("better"),
        "tie": _("too close to call"),
        "worse": _("worse"),
    }[verdict]


def format_frequent_errors(confusion: ConfusionMatrix, labels: Sequence[str]) -> list[list[str]]:
    """Return table rows of the actual label, the predicted label and the row count."""
    errors = find_most_frequent_errors(confusion.counts, MAX_ERROR_COUNT)
    return [
        [labels[actual], labels[predicted], f"{count:,}"] for actual, predicted, count in errors
    ]


def sort_models(result: ScoredResult) -> list[ModelScore]:
    """Return the chosen model, then the others from the best score to the worst."""
    sign = result.headline_metric.sign
    return sorted(result.models, key=lambda model: (model.verdict != "chosen", -sign * model.score))
