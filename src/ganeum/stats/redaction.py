"""The labels, categories and axis limits that a report may show."""

import math
from collections.abc import Sequence

import numpy as np

from ganeum.i18n import _
from ganeum.i18n.notes import MIN_SHARED_ROW_COUNT
from ganeum.runtime.arrays import BoolArray, FloatArray, IntArray

MIN_LEARNABLE_ROW_COUNT = 2  # A label with one row is memorised, and not predicted.


def redact_names(names: Sequence[str], is_disclosed: BoolArray) -> tuple[str, ...]:
    """Replace each label or category that is not disclosed by a numbered placeholder."""
    numbers = np.cumsum(~is_disclosed).tolist()
    return tuple(
        name if is_kept else _("(rare value {number})").format(number=number)
        for name, is_kept, number in zip(names, is_disclosed, numbers, strict=True)
    )


def redact_categories(levels: Sequence[str], row_counts: IntArray) -> tuple[str, ...]:
    """Keep the levels that enough rows share."""
    return redact_names(levels, row_counts >= MIN_SHARED_ROW_COUNT)


def redact_trained_labels(labels: Sequence[str], y: FloatArray) -> tuple[str, ...]:
    """Keep the labels that a model trained on `y` can predict. Regression has none."""
    if not labels:
        return ()
    counts = np.bincount(y.astype(int), minlength=len(labels))
    return redact_names(labels, counts >= MIN_LEARNABLE_ROW_COUNT)


def compute_bin_edges(
    values: FloatArray, max_bin_count: int, *, estimates: Sequence[FloatArray] = ()
) -> FloatArray:
    """Return equal bins with round edges, from which no row's exact value follows.

    The bins also cover `estimates`, such as each row's prediction. They end before any far outlier,
    which the caller counts in the outermost bin.
    """
    lows, highs = zip(*map(_compute_clipped_range, (values, *estimates)), strict=True)
    low, high = min(lows), max(highs)
    width = (high - low or abs(high) or 1.0) / max_bin_count
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) > 1 and counts.min() < MIN_SHARED_ROW_COUNT:
        # Among discrete values, such as integers, a narrower bin would identify the rare one.
        width = max(width, 2 * min(np.diff(distinct).min(), (high - low) / 8))
    offset = 0.0
    if max(-low, high) < 1e15 and not estimates and (distinct == distinct.round()).all():
        width, offset = max(width, 1), 0.5  # Each bin spans equally many integers.
    width = _round_up_width(max(width, 1e-12 * max(-low, high), 1e-300))
    first, last = (math.floor((limit + offset) / width) for limit in (low, high))
    return np.arange(first, last + 2) * width - offset


def _compute_clipped_range(values: FloatArray) -> tuple[float, float]:
    """Return the range, limited to three times that of the values between the two tails."""
    ordered = np.sort(values)
    tail_count = min(max(MIN_SHARED_ROW_COUNT - 1, len(values) // 100), (len(values) - 1) // 4)
    lower, upper = ordered[tail_count], ordered[-1 - tail_count]
    margin = upper - lower or np.inf
    return float(max(ordered[0], lower - margin)), float(min(ordered[-1], upper + margin))


def _round_up_width(width: float) -> float:
    """Round up to 1, 2, 3, 4 or 5 times a power of ten."""
    unit = 10.0 ** math.floor(math.log10(width))
    return next(factor * unit for factor in (1, 2, 3, 4, 5, 10) if factor * unit >= width * 0.999)
