"""Misclassification costs, and confusion matrices as a function of the decision threshold."""

from dataclasses import dataclass

import numpy as np

from ganeum.runtime.arrays import FloatArray, IntArray


@dataclass(frozen=True)
class Costs:
    false_positive: float
    false_negative: float

    @property
    def threshold(self) -> float:
        """The probability at which both decisions have the same expected cost."""
        return self.false_positive / (self.false_positive + self.false_negative)

    def compute_total(self, matrices: IntArray) -> FloatArray:
        """Return the cost of each confusion matrix in (..., 2, 2)."""
        total = (
            self.false_positive * matrices[..., 0, 1] + self.false_negative * matrices[..., 1, 0]
        )
        return np.asarray(total, float)


def count_at_thresholds(
    thresholds: FloatArray, actual: FloatArray | IntArray, scores: FloatArray
) -> IntArray:
    """Return (thresholds, 2, 2) confusion matrices. A score >= the threshold is positive."""
    matrices = np.empty((len(thresholds), 2, 2), int)
    for label in (0, 1):
        class_scores = np.sort(scores[actual == label])
        matrices[:, label, 0] = np.searchsorted(class_scores, thresholds, side="left")
        matrices[:, label, 1] = len(class_scores) - matrices[:, label, 0]
    return matrices
