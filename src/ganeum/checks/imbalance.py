"""Class imbalance, under which accuracy overstates any model."""

from collections.abc import Mapping, Sequence

import numpy as np

from ganeum.checks.finding import Finding
from ganeum.i18n import _
from ganeum.i18n.notes import Note
from ganeum.stats.estimate import Estimate
from ganeum.stats.metrics import ACCURACY, AUC
from ganeum.tasks import LabeledTable

MIN_IMBALANCE_RATIO = 4  # of the most frequent label's count to the rarest's


def check_imbalance(
    labeled: LabeledTable, estimates: Mapping[str, Estimate], redacted_labels: Sequence[str]
) -> Finding | None:
    target = labeled.target
    if not target.labels:
        return None
    counts = np.bincount(labeled.y.astype(int))
    is_dominant = counts.max() >= min(0.4 * counts.sum(), 4 * counts.mean())
    if counts.max() < MIN_IMBALANCE_RATIO * counts.min() or not is_dominant:
        return None
    accuracy, auc = estimates[ACCURACY.name], estimates.get(AUC.name)
    if accuracy.low <= accuracy.baseline and auc is not None and auc.low > 0.5:
        message = _(
            '{share:.0%} of rows are "{label}", so accuracy hardly beats always saying so. But the '
            "ranking is useful (AUC {auc:.2f}): judge by --metric auc, or by what mistakes cost."
        )
    else:
        message = _(
            '{share:.0%} of rows are "{label}", so accuracy says little about the rarer labels. '
            "Look at recall and balanced accuracy."
        )
    details = {"share": counts.max() / counts.sum(), "auc": auc and auc.value}
    text, redacted = (
        message.format(label=labels[int(counts.argmax())], **details)
        for labels in (target.labels, redacted_labels)
    )
    return Finding("imbalance", (target.name,), Note(text, redacted=redacted))
