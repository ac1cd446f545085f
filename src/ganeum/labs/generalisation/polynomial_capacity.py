"""Bias and variance against capacity: polynomials fitted to many noisy samples of a sine."""

from collections.abc import Iterator

import numpy as np
from numpy.polynomial.legendre import legvander

from ganeum.labs.experiment import LabContext, compute_in_rounds, split_range
from ganeum.labs.generalisation.decomposition import DecompositionResult, ErrorAccumulator
from ganeum.labs.generalisation.settings import MAX_DEGREE, BiasVarianceSettings
from ganeum.runtime.arrays import FloatArray

DEGREES = range(MAX_DEGREE + 1)
GRID = np.linspace(0, 1, 81)
EXTREMUM_INDICES = np.array([20, 60])  # of the sine in GRID, where a low degree has the most bias
DRAWS_PER_BATCH = 100


def compute_sine(x: FloatArray) -> FloatArray:
    return np.asarray(np.sin(2 * np.pi * x))


def run_experiment(
    settings: BiasVarianceSettings, context: LabContext
) -> Iterator[DecompositionResult]:
    x = np.linspace(0, 1, settings.row_count)
    smoothers = np.stack([_build_smoother(x, degree) for degree in DEGREES])
    batches = split_range(settings.draw_count, DRAWS_PER_BATCH)

    def fit_batch(batch_index: int) -> FloatArray:
        rng = np.random.default_rng([settings.seed, batch_index])
        noise = rng.normal(size=(len(batches[batch_index]), len(x)))
        y = compute_sine(x) + settings.noise_sd * noise
        return np.tensordot(y, smoothers, (1, 2))[..., None]  # (fits, degrees, grid, 1)

    accumulator = ErrorAccumulator(compute_sine(GRID)[:, None], len(DEGREES))
    grid_indices = np.arange(len(GRID))
    for prediction_batches in compute_in_rounds(fit_batch, len(batches), context.job_count):
        for predictions in prediction_batches:
            accumulator.add_fits(predictions)
        points = tuple(
            accumulator.decompose_error(degree, degree, settings.noise_sd**2) for degree in DEGREES
        )
        yield DecompositionResult(
            settings,
            measure="squared_error",
            capacity_parameter="degree",
            points=points,
            best=min(points, key=lambda point: point.total),
            fit_samples=tuple(
                accumulator.sample_fits(
                    degree, points[degree], GRID, grid_indices, EXTREMUM_INDICES
                )
                for degree in dict.fromkeys([settings.degree, 1, MAX_DEGREE])
            ),
            completed_count=accumulator.fit_count,
            total_count=settings.draw_count,
        )


def _build_smoother(x: FloatArray, degree: int) -> FloatArray:
    """Return the (grid, rows) matrix from values at `x` to the least-squares polynomial on GRID."""
    return np.asarray(
        legvander(2 * GRID - 1, degree) @ np.linalg.pinv(legvander(2 * x - 1, degree))
    )
