"""Columns that nearly determine the target. Only the user knows whether that is legitimate."""

from collections.abc import Sequence

import numpy as np

from ganeum.checks.column_profile import (
    ColumnProfile,
    compute_correlation,
    compute_fractional_ranks,
)
from ganeum.checks.finding import Finding
from ganeum.i18n import ngettext
from ganeum.i18n.notes import Note
from ganeum.i18n.text import format_list
from ganeum.runtime.arrays import FloatArray, IntArray
from ganeum.tasks import ClassificationTask, Task


def is_strong(strength: float, task: Task) -> bool:
    """The limits correspond to 90% accuracy, or to a correlation of 0.9."""
    return strength >= (0.63 if isinstance(task, ClassificationTask) else 0.8)


def compute_strength(profile: ColumnProfile, y: FloatArray, task: Task) -> float:
    """Return the leave-one-out R² of the target's mean in each bin of the column."""
    bins = profile.codes
    max_bin_count = int(np.clip(len(y) ** 0.5 / 1.5, 2, 50))
    if profile.numbers is not None and profile.distinct_count > max_bin_count:
        bins = np.where(
            bins > 0, 1 + (compute_fractional_ranks(bins) * max_bin_count).astype(int), 0
        )
    sizes = np.bincount(bins)
    if isinstance(task, ClassificationTask):
        cells = bins * task.class_count + y.astype(int)
        counts = np.bincount(cells, minlength=len(sizes) * task.class_count)
        return _compute_binned_r2(sizes, counts.reshape(len(sizes), -1) * 1.0, sizes * 1.0)
    scaled = (y - y.mean()) / (y.std() or 1.0)
    r2 = _compute_binned_r2(sizes, np.bincount(bins, scaled)[:, None], np.bincount(bins, scaled**2))
    if profile.numbers is None or profile.present_count < len(y):
        return r2
    ranks = compute_fractional_ranks(profile.codes), compute_fractional_ranks(y)
    return max(r2, compute_correlation(*ranks) ** 2 - 2 / len(y))


def _compute_binned_r2(sizes: IntArray, sums: FloatArray, square_sums: FloatArray) -> float:
    """`sums` is (bins, outputs), and the other two are (bins,)."""
    row_count = sizes.sum()
    total = square_sums.sum() - (sums.sum(axis=0) ** 2).sum() / row_count
    within = square_sums - (sums**2).sum(axis=1) / np.maximum(sizes, 1)
    # Each row is left out of its bin's mean, and a singleton gets the overall mean.
    residual = np.where(sizes > 1, within * (sizes / np.maximum(sizes - 1, 1)) ** 2, 0).sum()
    residual += (sizes == 1).sum() * total / row_count
    return float(1 - residual / total) if total > 0 else 0.0


def build_finding(names: Sequence[str], score_without: float, formatted_score: str) -> Finding:
    message = ngettext(
        "{names} nearly settles the target by itself; without it the score is about {score}. If "
        "it is not known in advance, --ignore it.",
        "{names} each nearly settle the target; without them the score is about {score}. If they "
        "are not known in advance, --ignore them.",
        len(names),
    )
    message = message.format(names=format_list(names), score=formatted_score)
    return Finding("strong_column", tuple(names), Note(message), score=score_without)
