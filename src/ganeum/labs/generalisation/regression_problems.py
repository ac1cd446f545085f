"""The data generators of the double-descent lab.

Within one sample, a fit with p features uses the first p columns, so the feature sets are nested.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ganeum.runtime.arrays import FloatArray

GOLDEN_RATIO_STEP = 0.6180339887  # Its multiples modulo 1 are evenly spread at any count.
WIDE_BASIS_SD = 0.035
NARROW_BASIS_SD = 0.009


@dataclass(frozen=True, eq=False)
class RegressionSample:
    x: FloatArray  # (rows, features)
    y: FloatArray  # (rows, outputs) without noise
    unit_noise: FloatArray  # shaped like `y`, with standard deviation 1
    test_x: FloatArray
    test_y: FloatArray

    def add_noise(self, noise_sd: float) -> FloatArray:
        """Return the training targets with noise of standard deviation `noise_sd`."""
        return self.y + noise_sd * self.unit_noise


class RegressionProblem(ABC):
    singular_value_tolerance: ClassVar[float] = 0.0  # relative to the largest singular value

    @abstractmethod
    def draw_sample(
        self, rng: np.random.Generator, row_count: int, feature_count: int
    ) -> RegressionSample:
        """Return `row_count` training rows with at least `feature_count` features."""


def compute_midpoints(count: int) -> FloatArray:
    """Return the centres of `count` equal parts of [0, 1]."""
    return (np.arange(count) + 0.5) / count


class RadialBasisProblem(RegressionProblem):
    """Gaussian basis functions, alternately wide and narrow, fit sin 6πx on evenly spaced rows."""

    test_positions = compute_midpoints(200)

    def draw_sample(
        self, rng: np.random.Generator, row_count: int, feature_count: int
    ) -> RegressionSample:
        ordinals = np.arange(1, feature_count + 1)
        centers = (rng.random() + GOLDEN_RATIO_STEP * ordinals) % 1
        sds = np.where(ordinals % 2, WIDE_BASIS_SD, NARROW_BASIS_SD)
        positions = np.append(compute_midpoints(row_count), self.test_positions)[:, None]
        # The bound exp(-300) keeps products out of the subnormal range, where they are slow.
        x = np.exp(-np.minimum(((positions - centers) / sds) ** 2 / 2, 300))
        y = np.sin(6 * np.pi * positions)
        noise = rng.normal(size=(row_count, 1))
        return RegressionSample(x[:row_count], y[:row_count], noise, x[row_count:], y[row_count:])


class GaussianFeatureProblem(RegressionProblem):
    """Independent standard normal features, of which feature k explains variance ∝ 1 / k."""

    def __init__(self, feature_count: int) -> None:
        variances = 1 / np.arange(1, feature_count + 1)
        self.true_weights = np.sqrt(variances / variances.sum())[:, None]
        # On these test rows the mean squared error is |weights - true_weights|², the exact risk.
        self.test_x = math.sqrt(feature_count) * np.eye(feature_count)
        self.test_y = math.sqrt(feature_count) * self.true_weights

    def draw_sample(
        self, rng: np.random.Generator, row_count: int, feature_count: int
    ) -> RegressionSample:
        x = rng.normal(size=(row_count, len(self.true_weights)))
        noise = rng.normal(size=(row_count, 1))
        return RegressionSample(x, x @ self.true_weights, noise, self.test_x, self.test_y)

    def compute_risk(self, row_count: int, feature_count: int, noise_sd: float) -> float:
        """Return the minimum-norm fit's expected error. Omitted features act as extra noise.

        The factors are means of inverse Wishart matrices, which are infinite near p = n.
        """
        included_variance = float((self.true_weights[:feature_count] ** 2).sum())
        omitted_variance = float((self.true_weights[feature_count:] ** 2).sum())
        if (distance := abs(feature_count - row_count)) <= 1:
            return math.inf
        rank = min(row_count, feature_count)
        amplified_noise = (omitted_variance + noise_sd**2) * rank / (distance - 1)
        null_space_bias = included_variance * max(1 - row_count / feature_count, 0)
        return omitted_variance + amplified_noise + null_space_bias


class RandomFourierProblem(RegressionProblem):
    """Random features cos(w·x + b) of a table's encoded rows. Each sample has new training rows."""

    # With few columns, the smallest singular values are rounding error.
    singular_value_tolerance = 1e-13

    def __init__(
        self, x: FloatArray, y: FloatArray, test_x: FloatArray, test_y: FloatArray
    ) -> None:
        # A duplicate row would increase n but not the rank, and so move the peak.
        distinct_indices = np.sort(np.unique(x, axis=0, return_index=True)[1])
        x_scale = math.sqrt(x.var(axis=0).sum()) or 1.0
        y_mean, y_scale = y.mean(axis=0), math.sqrt(y.var(axis=0).sum()) or 1.0
        self.x, self.y = x[distinct_indices] / x_scale, (y[distinct_indices] - y_mean) / y_scale
        self.test_x, self.test_y = test_x / x_scale, (test_y - y_mean) / y_scale

    def draw_sample(
        self, rng: np.random.Generator, row_count: int, feature_count: int
    ) -> RegressionSample:
        frequencies = rng.normal(size=(self.x.shape[1], feature_count))
        phases = rng.uniform(0, 2 * np.pi, feature_count)
        row_indices = rng.permutation(len(self.x))[:row_count]
        x = np.cos(np.vstack([self.x[row_indices], self.test_x]) @ frequencies + phases)
        output_count = self.y.shape[1]
        noise = rng.normal(size=(row_count, output_count)) / math.sqrt(output_count)
        return RegressionSample(
            x[:row_count], self.y[row_indices], noise, x[row_count:], self.test_y
        )
