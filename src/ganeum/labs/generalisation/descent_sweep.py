"""The sizes that the double-descent lab sweeps, and the measurements of one draw at each size."""

from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property

import numpy as np

from ganeum.labs.generalisation.double_descent_result import FitSize
from ganeum.labs.generalisation.regression_problems import RegressionProblem, RegressionSample
from ganeum.labs.generalisation.settings import DoubleDescentSettings
from ganeum.labs.generalisation.spectral_solver import SpectralSolver
from ganeum.runtime.arrays import FloatArray

# The counts to sweep if the interpolation threshold is 40. They scale with the threshold.
REFERENCE_THRESHOLD = 40
REFERENCE_COUNTS = (1, 3, 6, 10, 15, 20, 25, 29, 31, 33, 35, 37, 43, 46, 50, 60, 80, 120, 200, 400)
STEP_COUNTS = tuple(round(10 ** (half_decade / 2)) for half_decade in range(25))
CONTRAST_NOISE_SD = 0.1  # used if the setting is 0
CONTRAST_RIDGE = 0.1  # used if the setting is 0


class SweepColumn(IntEnum):
    """The columns of `DescentSweep.measure_draw`: the errors come first."""

    TEST_ERROR = 0
    NOISE_CONTRAST_ERROR = 1
    RIDGE_CONTRAST_ERROR = 2
    EQUIVALENT_RIDGE_ERROR = 3
    TRAINING_ERROR = 4
    MIN_SINGULAR_VALUE = 5
    WEIGHT_NORM = 6


@dataclass(frozen=True)
class DescentSweep:
    settings: DoubleDescentSettings
    problem: RegressionProblem
    requested_size: FitSize
    sizes: list[FitSize]

    @cached_property
    def contrast_settings(self) -> list[tuple[float, float]]:
        """(noise_sd, ridge) with the noise toggled, then with the ridge toggled."""
        noise_sd, ridge = self.settings.noise_sd, self.settings.ridge
        return [
            (0.0 if noise_sd else CONTRAST_NOISE_SD, ridge),
            (noise_sd, 0.0 if ridge else CONTRAST_RIDGE),
        ]

    @property
    def peak_start_index(self) -> int:
        """Excludes n < p / 2, where aliasing on evenly spaced rows can cause an unrelated peak."""
        if self.settings.swept_variable != "rows":
            return 0
        return sum(size.rows < size.features / 2 for size in self.sizes)

    def draw_sample(self, draw_index: int, row_count: int) -> RegressionSample:
        rng = np.random.default_rng([self.settings.seed, draw_index])
        return self.problem.draw_sample(rng, row_count, max(size.features for size in self.sizes))

    def build_solver(self, sample: RegressionSample, feature_count: int) -> SpectralSolver:
        return SpectralSolver(sample.x[:, :feature_count], self.problem.singular_value_tolerance)

    def measure_draw(self, draw_index: int) -> FloatArray:
        """Return one draw's measurements, (sizes, len(SweepColumn))."""
        row_counts = {size.rows for size in self.sizes}
        samples = {row_count: self.draw_sample(draw_index, row_count) for row_count in row_counts}
        solvers = {
            (feature_count, row_count): self.build_solver(samples[row_count], feature_count)
            for feature_count, row_count in {(size.features, size.rows) for size in self.sizes}
        }
        return np.array(
            [
                self._measure_fit(size, samples[size.rows], solvers[size.features, size.rows])
                for size in self.sizes
            ]
        )

    def _measure_fit(
        self, size: FitSize, sample: RegressionSample, solver: SpectralSolver
    ) -> list[float]:
        ridge, y = self.settings.ridge, sample.add_noise(self.settings.noise_sd)
        weights = solver.solve(y, ridge, size.steps)
        contrast_weights = [
            solver.solve(sample.add_noise(contrast_noise_sd), contrast_ridge, size.steps)
            for contrast_noise_sd, contrast_ridge in self.contrast_settings
        ]
        ridge_weights = weights
        if size.steps:
            ridge_weights = solver.solve(y, ridge + solver.compute_equivalent_ridge(size.steps))
        all_weights = np.array([weights, *contrast_weights, ridge_weights])
        residuals = sample.test_x[:, : size.features] @ all_weights - sample.test_y
        test_errors = np.einsum("fro,fro->f", residuals, residuals) / len(sample.test_y)
        training_error = ((sample.x[:, : size.features] @ weights - y) ** 2).sum() / size.rows
        weight_norm = float(np.linalg.norm(weights))
        return [*test_errors.tolist(), training_error, solver.singular_values[-1], weight_norm]


def list_fit_sizes(swept_variable: str, requested: FitSize, max_row_count: float) -> list[FitSize]:
    """Vary one field of `requested`, most densely around the interpolation threshold p = n."""
    if swept_variable == "steps":
        return [replace(requested, steps=step_count) for step_count in STEP_COUNTS]
    if swept_variable == "features":
        feature_counts = _list_counts(requested.rows, requested.features)
        return [replace(requested, features=count) for count in feature_counts]
    max_count = min(max_row_count, max(5 * requested.features, requested.rows))
    row_counts = _list_counts(requested.features, requested.rows)
    return [replace(requested, rows=count) for count in row_counts if count <= max_count]


def _list_counts(threshold: int, requested_count: int) -> list[int]:
    scaled_counts = {round(count * threshold / REFERENCE_THRESHOLD) for count in REFERENCE_COUNTS}
    counts = {*scaled_counts, *range(threshold - 2, threshold + 3), requested_count}
    return sorted(count for count in counts if count > 0)
