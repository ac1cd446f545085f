"""Numerical differentiation, for verifying analytic gradients."""

from collections.abc import Callable

import numpy as np

from ganeum.runtime.arrays import FloatArray


def central_differences(
    function: Callable[[FloatArray], float], at: FloatArray, step: float = 1e-6
) -> FloatArray:
    """Approximate the gradient of `function` at the point `at`, with error O(`step` ** 2)."""
    gradient = np.zeros(at.shape)
    for index in np.ndindex(at.shape):
        offset = np.zeros(at.shape)
        offset[index] = step
        gradient[index] = (function(at + offset) - function(at - offset)) / (2 * step)
    return gradient
