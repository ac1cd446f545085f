"""The division of a sweep's score variance between the split seed and the starting seed."""

import numpy as np

from ganeum.runtime.arrays import FloatArray
from ganeum.runtime.serialization import json_field, record


@record
class VarianceComponent:
    span: float = json_field("span")  # the mean range over this seed, with all else fixed
    fraction: float = json_field("share")  # of the variance


@record
class VarianceAnalysis:
    """The fractions sum to 1. A seed that was not varied has no component."""

    split: VarianceComponent | None = json_field("split")
    initialization: VarianceComponent | None = json_field("start")
    interaction_fraction: float = json_field("together")


def analyze_variance(scores: FloatArray) -> VarianceAnalysis | None:
    """Run a two-way analysis of variance within each cell of (cells, seeds, split seeds)."""
    if scores.shape[1:] == (1, 1):
        return None
    deviations = scores - scores.mean(axis=(1, 2), keepdims=True)
    deviations /= np.abs(deviations).max() or 1.0  # Squares of huge errors would overflow.
    total = float((deviations**2).mean())

    def compute_component(axis: int, other_axis: int) -> VarianceComponent | None:
        if scores.shape[axis] == 1:
            return None
        fraction = float((deviations.mean(axis=other_axis) ** 2).mean()) / total if total else 0.0
        return VarianceComponent(float(np.ptp(scores, axis=axis).mean()), fraction)

    split, initialization = compute_component(2, 1), compute_component(1, 2)
    interaction = 0.0
    if split and initialization and total:
        interaction = max(1 - split.fraction - initialization.fraction, 0.0)
    return VarianceAnalysis(split, initialization, interaction)
