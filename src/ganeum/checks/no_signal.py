"""The absence of any measurable association between the features and the target."""

from collections.abc import Callable, Mapping

from ganeum.checks.finding import Finding
from ganeum.i18n import _
from ganeum.i18n.notes import Note
from ganeum.stats.estimate import Estimate
from ganeum.stats.metrics import ACCURACY, AUC, BALANCED_ACCURACY, MAE, R2

SIGNAL_METRICS = (ACCURACY, AUC, BALANCED_ACCURACY, MAE, R2)


def check_signal(
    estimates: Mapping[str, Estimate], has_paired_advantage: Callable[[], bool]
) -> Finding | None:
    """A wide interval may hide a consistent advantage, which a paired test still detects."""
    metrics = (metric for metric in SIGNAL_METRICS if metric.name in estimates)
    beats_baseline = any(estimates[metric.name].beats_baseline(metric) for metric in metrics)
    if beats_baseline or has_paired_advantage():
        return None
    message = _(
        "No link between the columns and the target was shown. There may be none, or there may be "
        "too few rows to find it."
    )
    return Finding("no_signal", (), Note(message))
