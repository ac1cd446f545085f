"""`Predictions`: what a model outputs for a set of rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ganeum.runtime.arrays import FloatArray, IntArray


@dataclass(frozen=True, eq=False)
class Predictions:
    """Every field is an array whose first axis is the rows, or None if it was not computed."""

    values: FloatArray  # (rows, classes) probabilities, or (rows, 1) numbers
    labels: IntArray | None = None  # (rows,) predicted class indices
    intervals: FloatArray | None = None  # (rows, 2) lower and upper prediction bounds
    contributions: FloatArray | None = None  # (rows, features) additive contributions

    def take(self, row_indices: IntArray) -> Predictions:
        arrays = {
            name: array[row_indices] for name, array in vars(self).items() if array is not None
        }
        return Predictions(**arrays)


def concatenate_predictions(parts: Sequence[Predictions]) -> Predictions:
    """Join the rows of `parts`, which all have the same fields."""
    names = [name for name, array in vars(parts[0]).items() if array is not None]
    return Predictions(**{name: np.concatenate([vars(p)[name] for p in parts]) for name in names})
