"""Least squares through the singular value decomposition.

With x = U diag(σ) Vᵀ, the weights are V diag(gain) Uᵀ y. The exact fit, ridge regression and
gradient descent differ only in the gain that they apply at singular value σ.
"""

import numpy as np

from ganeum.runtime.arrays import FloatArray

RELATIVE_LEARNING_RATE = 0.99  # of gradient descent, as a fraction of 1 / the largest curvature


class SpectralSolver:
    """Fits on `x`, (rows, features), that omit singular values up to `tolerance` × the largest."""

    def __init__(self, x: FloatArray, tolerance: float = 0.0) -> None:
        # (rows, directions), (directions,) descending, and (directions, features)
        self.left_vectors, self.singular_values, self.right_vectors = np.linalg.svd(
            x, full_matrices=False
        )
        self.cutoff = tolerance * self.singular_values[0]

    def compute_gains(self, ridge: float, step_count: float | None = None) -> FloatArray:
        """Return σ / (σ² + λ), or the part of it that gradient descent from zero has reached."""
        sigma = self.singular_values
        curvature = sigma**2 + ridge
        is_used = (sigma > self.cutoff) & (curvature > 0)
        gains: FloatArray = np.divide(sigma, curvature, out=np.zeros_like(sigma), where=is_used)
        if step_count is None or not is_used.any():
            return gains
        log_contraction = np.log1p(-RELATIVE_LEARNING_RATE * curvature / curvature[0])
        return np.asarray(-np.expm1(step_count * log_contraction) * gains)

    def solve(self, y: FloatArray, ridge: float, step_count: float | None = None) -> FloatArray:
        """Return (features, outputs) weights. With `ridge` 0, the minimum-norm solution."""
        gains = self.compute_gains(ridge, step_count)
        return np.asarray(self.right_vectors.T @ (gains[:, None] * (self.left_vectors.T @ y)))

    def compute_equivalent_ridge(self, step_count: float) -> float:
        """Return 1 / (learning rate × step_count), which damps the same directions as stopping."""
        return float(self.singular_values[0] ** 2 / (RELATIVE_LEARNING_RATE * step_count))
