"""Blending of learners, with the convex weights that have the least squared error."""

from collections.abc import Sequence

import numpy as np

from ganeum.learners.base import Learner
from ganeum.runtime.arrays import FloatArray

PRIOR_ROW_COUNT = 60  # the strength of the shrinkage toward the prior weights
MIN_WEIGHT = 0.02


def blend_outputs(terms: Sequence[tuple[float, FloatArray]], exponent: float) -> FloatArray:
    """Return the weighted power mean of (weight, (rows, outputs)) pairs.

    An exponent other than 1 is for probabilities, which are then normalised again.
    """
    if exponent == 1 or len(terms) == 1:
        return np.asarray(sum(weight * values.astype(float) for weight, values in terms))
    mean = sum(weight * np.maximum(values, 0, dtype=float) ** exponent for weight, values in terms)
    blended = np.asarray(mean) ** (1 / exponent)
    return np.asarray(blended / blended.sum(axis=1, keepdims=True))


def get_prior_weights(learners: Sequence[Learner]) -> FloatArray:
    """Return the weights toward which a blend is shrunk. `learners` starts with the baseline.

    A low prior weight means that a learner adds little beside a strong one. So without a strong
    one, all but the baseline are equal.
    """
    weights = np.array([learner.prior_blend_weight for learner in learners])
    if weights.max() <= 1:
        weights[1:] = 1
    weights += 1e-9
    return np.asarray(weights / weights.sum())


def fit_blend_weights(
    outputs: Sequence[FloatArray], target_matrix: FloatArray, prior_weights: FloatArray
) -> FloatArray:
    """Return non-negative weights that sum to 1, for each learner's (rows, outputs)."""
    learner_count = len(outputs)
    errors = np.stack(
        [np.subtract(values, target_matrix, dtype=float).ravel() for values in outputs]
    )
    errors /= np.abs(errors).max() or 1.0
    gram = np.einsum("ar,br->ab", errors, errors)
    # For weights w that sum to 1, w @ penalty @ w is their squared distance from the prior.
    penalty = np.eye(learner_count) - prior_weights - prior_weights[:, None]
    penalty += prior_weights @ prior_weights
    gram += PRIOR_ROW_COUNT * gram.diagonal().min() / len(target_matrix) * penalty
    gram = gram / (gram.diagonal().mean() or 1.0) + 1e-9 * np.eye(learner_count)
    is_active = np.ones(learner_count, bool)
    while True:  # Backward elimination, until every remaining weight reaches the minimum.
        weights = np.zeros(learner_count)
        active_gram = gram[np.ix_(is_active, is_active)]
        weights[is_active] = np.linalg.solve(active_gram, np.ones(is_active.sum()))
        weights /= weights.sum()
        if weights[is_active].min() >= min(MIN_WEIGHT, 0.5 / learner_count):
            return weights
        is_active[np.where(is_active, weights, np.inf).argmin()] = False
