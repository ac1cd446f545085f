"""Preconditioned nonlinear conjugate gradients for a linear model, with several penalties at once.

It minimises the summed loss plus penalty / 2 * |weights|². It needs only matrix products, so the
design matrix may be sparse.
"""

from typing import Any

import numpy as np

from ganeum.runtime.arrays import FloatArray
from ganeum.runtime.cancellation import CancellationToken
from ganeum.tasks.losses import Loss, dot_by_variant

MAX_STEP_LENGTH = 4.0  # in raw scores; beyond it the local curvature is unreliable
EPSILON = 1e-20


def minimize_penalized_loss(
    x: Any,  # (rows, columns)
    targets: FloatArray,  # (scores, rows)
    loss: Loss,
    penalties: FloatArray,  # (variants, 1, columns)
    preconditioner: FloatArray,  # like `penalties`: an approximate diagonal of the Hessian
    max_step_count: int,
    cancellation: CancellationToken,
) -> FloatArray:
    """Return the (variants, scores, columns) weights."""
    shape = (len(penalties), len(targets))

    def multiply(stack: FloatArray, matrix: Any) -> FloatArray:
        return np.ascontiguousarray(stack.reshape(-1, stack.shape[2]) @ matrix).reshape(*shape, -1)

    weights = direction = previous_descent = np.zeros((*shape, x.shape[1]), targets.dtype)
    raw_scores = np.zeros((*shape, x.shape[0]), targets.dtype)
    previous_norm = np.ones((len(penalties), 1, 1), targets.dtype)
    for _step in range(max_step_count):
        cancellation.raise_if_cancelled()
        means = loss.apply_inverse_link(raw_scores)
        descent = multiply(targets - means, x) - penalties * weights  # the negative gradient
        preconditioned = descent / preconditioner
        norm = dot_by_variant(descent, preconditioned)
        if norm.max() < 1e-6 * x.shape[0]:
            break
        overlap = dot_by_variant(previous_descent, preconditioned)
        beta = np.maximum(norm - overlap, 0) / (previous_norm + EPSILON)  # Polak-Ribière
        direction = preconditioned + beta * direction
        previous_descent, previous_norm = descent, norm

        # The line search is one Newton step.
        change = multiply(direction, x.T)
        curvature = loss.compute_curvature(means, change)
        curvature = curvature + dot_by_variant(penalties * direction, direction) + EPSILON
        step_size = dot_by_variant(descent, direction) / curvature
        if not loss.is_quadratic:
            typical_change = np.sqrt(dot_by_variant(change, change) / change[0].size)
            max_step_size = MAX_STEP_LENGTH / (typical_change * 2 + EPSILON)
            step_size = np.clip(step_size, -max_step_size, max_step_size)
        weights, raw_scores = weights + step_size * direction, raw_scores + step_size * change
    return weights
