"""The reliability curve: observed frequency against predicted probability."""

import numpy as np

from ganeum.runtime.arrays import FloatArray
from ganeum.runtime.serialization import json_field, record
from ganeum.stats.intervals import compute_wilson_interval


@record
class ReliabilityPoint:
    mean_probability: float = json_field("said")
    observed_frequency: float = json_field("observed")
    low: float = json_field("low")
    high: float = json_field("high")
    row_count: int = json_field("rows")


def compute_reliability_curve(
    y: FloatArray, probabilities: FloatArray
) -> tuple[ReliabilityPoint, ...]:
    """Bin P(positive), or the top class's probability if there are more classes, by quantile."""
    labels = np.ones(len(y), int) if probabilities.shape[1] == 2 else probabilities.argmax(axis=1)
    predicted, is_observed = probabilities[np.arange(len(y)), labels], y == labels
    edges = np.quantile(predicted, np.linspace(0, 1, np.clip(len(y) // 25, 2, 10) + 1)[1:-1])
    # Edges are rounded to 0.02, which merges bins that a chart could not separate.
    bins = np.searchsorted(np.unique((edges * 50).round() / 50), predicted, side="right")
    points = []
    for is_in_bin in (bins == bin_index for bin_index in np.unique(bins)):
        frequency, row_count = float(is_observed[is_in_bin].mean()), int(is_in_bin.sum())
        low, high = compute_wilson_interval(frequency, row_count)
        mean = float(predicted[is_in_bin].mean())
        points.append(ReliabilityPoint(mean, frequency, low, high, row_count))
    return tuple(points)
