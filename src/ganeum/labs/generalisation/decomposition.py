"""The bias-variance decomposition of the squared error of repeated fits.

At each test point, mean((prediction - truth)²) = (mean prediction - truth)² + var(prediction).
"""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from ganeum.labs.experiment import LabResult
from ganeum.labs.generalisation.settings import BiasVarianceSettings
from ganeum.runtime.arrays import FloatArray, IntArray
from ganeum.runtime.serialization import internal_field, json_field, record

MAX_STORED_FIT_COUNT = 60

type ErrorMeasure = Literal["squared_error", "brier"]


@record
class ErrorComponents:
    capacity: float | str = json_field("capacity")
    squared_bias: float = json_field("bias2")
    variance: float = json_field("variance")
    # None if the noise-free target is unknown; `squared_bias` then includes the noise.
    noise: float | None = json_field("noise")
    total: float = json_field("total")


@dataclass(frozen=True, eq=False)
class FitSample:
    """The first output of the stored fits at one capacity, for plotting."""

    components: ErrorComponents
    x: FloatArray  # (points,) ascending
    truth: FloatArray  # (points,)
    mean_prediction: FloatArray  # (points,) over all fits
    predictions: FloatArray  # (fits, points)
    residual_pairs: FloatArray  # (fits, 2) prediction - truth at two of the points


@record(eq=False, repr=False)
class DecompositionResult(LabResult[BiasVarianceSettings]):
    view_module = "labs.decomposition"
    measure: ErrorMeasure = json_field("measure")
    # "degree", "hidden", "k", "penalty", "trees" or "model"
    capacity_parameter: str = json_field("capacity_is")
    points: tuple[ErrorComponents, ...] = json_field("points")  # by increasing capacity
    best: ErrorComponents = json_field("best")
    fit_samples: tuple[FitSample, ...] = internal_field()
    output_name: str = internal_field(default="y")  # of the output that `fit_samples` hold

    def redact(self) -> Self:
        """On a table, the points of `fit_samples` are test rows."""
        if self.source_name is None:
            return super().redact()
        return replace(super().redact(), fit_samples=(), output_name="y")


class ErrorAccumulator:
    """Running sums over fits, so that memory use is independent of the number of fits."""

    def __init__(self, truth: FloatArray, capacity_count: int) -> None:
        self.truth = truth  # (points, outputs)
        self.fit_count = 0
        self.residual_sums = np.zeros((capacity_count, *truth.shape))
        self.squared_error_sums = np.zeros(capacity_count)
        self.stored_predictions = np.empty((0, capacity_count, len(truth)))  # first output only

    def add_fits(self, predictions: FloatArray) -> None:
        """`predictions` is (fits, capacities, points, outputs)."""
        residuals = predictions - self.truth
        self.fit_count += len(residuals)
        self.residual_sums += residuals.sum(axis=0)
        self.squared_error_sums += np.einsum("fcpo,fcpo->c", residuals, residuals) / len(self.truth)
        free_count = MAX_STORED_FIT_COUNT - len(self.stored_predictions)
        self.stored_predictions = np.concatenate(
            [self.stored_predictions, predictions[:free_count, ..., 0]]
        )

    @property
    def mean_predictions(self) -> FloatArray:
        """(capacities, points) the first output, averaged over the fits."""
        return np.asarray(self.truth + self.residual_sums / self.fit_count)[..., 0]

    def decompose_error(
        self, capacity_index: int, capacity: float | str, noise: float | None = None
    ) -> ErrorComponents:
        mean_residuals = self.residual_sums[capacity_index] / self.fit_count
        squared_bias = float((mean_residuals**2).sum(axis=1).mean())
        mean_squared_error = float(self.squared_error_sums[capacity_index]) / self.fit_count
        variance = max(mean_squared_error - squared_bias, 0.0)
        total = squared_bias + variance + (noise or 0.0)
        return ErrorComponents(capacity, squared_bias, variance, noise, total)

    def sample_fits(
        self,
        capacity_index: int,
        components: ErrorComponents,
        x: FloatArray,
        point_indices: IntArray,
        pair_indices: IntArray,
    ) -> FitSample:
        """Return the stored fits at `point_indices`. `pair_indices` selects two of those points."""
        truth = self.truth[point_indices, 0]
        predictions = self.stored_predictions[:, capacity_index, point_indices]
        mean_prediction = self.mean_predictions[capacity_index, point_indices]
        residual_pairs = (predictions - truth)[:, pair_indices]
        return FitSample(components, x, truth, mean_prediction, predictions, residual_pairs)
