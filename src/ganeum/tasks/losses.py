"""Loss functions with their link functions. Raw scores have the shape (variants, scores, rows)."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from ganeum.probability.softmax import softmax
from ganeum.runtime.arrays import FloatArray


class Loss(ABC):
    """A loss with its canonical link, so that its gradient is `inverse_link(scores) - targets`."""

    lightgbm_objective: ClassVar[str]
    is_quadratic: ClassVar[bool] = False  # whether a Newton step of any length is exact

    @abstractmethod
    def apply_inverse_link(self, raw_scores: FloatArray) -> FloatArray: ...

    @abstractmethod
    def compute_curvature(self, means: FloatArray, direction: FloatArray) -> FloatArray:
        """Return the (variants, 1, 1) second derivative along `direction`, in raw scores."""

    @abstractmethod
    def get_typical_curvature(self, output_count: int) -> float:
        """Return a rough second derivative for one row and score, for preconditioning."""

    def to_outputs(self, raw_scores: FloatArray) -> FloatArray:
        """Return the (variants, rows, outputs) predictions."""
        return self.apply_inverse_link(raw_scores).transpose(0, 2, 1)

    def to_precise_outputs(self, raw_scores: FloatArray) -> FloatArray:
        """Like `to_outputs`, but small outputs keep their relative precision."""
        return self.to_outputs(raw_scores)

    def to_score_targets(self, target_matrix: FloatArray) -> FloatArray:
        """Return the (scores, rows) values that `apply_inverse_link` should reproduce."""
        return target_matrix.T


class SquaredErrorLoss(Loss):
    """Half the squared error, with the identity link."""

    lightgbm_objective = "regression"
    is_quadratic = True

    def apply_inverse_link(self, raw_scores: FloatArray) -> FloatArray:
        return raw_scores

    def compute_curvature(self, means: FloatArray, direction: FloatArray) -> FloatArray:
        return dot_by_variant(direction, direction)

    def get_typical_curvature(self, output_count: int) -> float:
        return 1


class SoftmaxLoss(Loss):
    """Cross-entropy, with one raw score for each class."""

    lightgbm_objective = "multiclass"

    def apply_inverse_link(self, raw_scores: FloatArray) -> FloatArray:
        return softmax(raw_scores.transpose(0, 2, 1)).transpose(0, 2, 1)

    def compute_curvature(self, means: FloatArray, direction: FloatArray) -> FloatArray:
        weighted = means * direction
        mean = weighted.sum(axis=1, keepdims=True)
        return np.maximum(dot_by_variant(weighted, direction) - dot_by_variant(mean, mean), 0)

    def get_typical_curvature(self, output_count: int) -> float:
        return 0.3 / output_count


class LogisticLoss(SoftmaxLoss):
    """Cross-entropy for two classes, with one raw score: the log-odds of the second."""

    lightgbm_objective = "binary"

    def apply_inverse_link(self, raw_scores: FloatArray) -> FloatArray:
        return 0.5 + 0.5 * np.tanh(raw_scores / 2)

    def to_outputs(self, raw_scores: FloatArray) -> FloatArray:
        positive = self.apply_inverse_link(raw_scores)
        return np.concatenate([1 - positive, positive], axis=1).transpose(0, 2, 1)

    def to_precise_outputs(self, raw_scores: FloatArray) -> FloatArray:
        log_odds = raw_scores.transpose(0, 2, 1)
        return softmax(np.concatenate([np.zeros_like(log_odds), log_odds], axis=2))

    def to_score_targets(self, target_matrix: FloatArray) -> FloatArray:
        return target_matrix.T[1:]


def dot_by_variant(first: FloatArray, second: FloatArray) -> FloatArray:
    """Return the (variants, 1, 1) inner products over the last two axes."""
    return np.asarray(np.einsum("voc,voc->v", first, second))[:, None, None]
