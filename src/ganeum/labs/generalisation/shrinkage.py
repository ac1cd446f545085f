"""Shrinkage: multiplying an unbiased estimate by a factor below 1 trades bias for variance.

With true effect m and standard deviation s, factor c has bias² (1 - c)² m² and variance c² s².
Their sum is minimal at c = m² / (m² + s²).
"""

from collections.abc import Iterator

import numpy as np

from ganeum.labs.experiment import LabContext, LabResult
from ganeum.labs.generalisation.decomposition import MAX_STORED_FIT_COUNT, ErrorAccumulator
from ganeum.labs.generalisation.settings import BiasVarianceSettings
from ganeum.runtime.arrays import FloatArray
from ganeum.runtime.serialization import internal_field, json_field, record

FACTORS = np.arange(25) / 20


@record
class ShrinkagePoint:
    """The simulated error components at one factor, and the closed-form total."""

    factor: float = json_field("factor")
    squared_bias: float = json_field("bias2")
    variance: float = json_field("variance")
    total: float = json_field("total")
    theoretical_total: float = json_field("theory")


@record(eq=False, repr=False)
class ShrinkageResult(LabResult[BiasVarianceSettings]):
    view_module = "labs.shrinkage"
    points: tuple[ShrinkagePoint, ...] = json_field("points")
    optimal_factor: float = json_field("best_factor")  # This and the next two are closed-form.
    optimal_error: float = json_field("best_error")
    unbiased_error: float = json_field("unbiased_error")
    best: ShrinkagePoint = json_field("best")  # the point with the lowest simulated error
    estimates: FloatArray = internal_field()  # (2, draws): unbiased, and times `optimal_factor`


def run_experiment(
    settings: BiasVarianceSettings, context: LabContext
) -> Iterator[ShrinkageResult]:
    effect, sd, draw_count = settings.true_effect, settings.estimate_sd, settings.draw_count
    estimates = np.random.default_rng(settings.seed).normal(effect, sd, draw_count)
    accumulator = ErrorAccumulator(np.array([[effect]]), len(FACTORS))
    accumulator.add_fits(np.outer(estimates, FACTORS)[..., None, None])

    def compute_expected_error(factor: float) -> float:
        return ((1 - factor) * effect) ** 2 + (factor * sd) ** 2

    def build_point(index: int, factor: float) -> ShrinkagePoint:
        error = accumulator.decompose_error(index, factor)
        return ShrinkagePoint(
            factor, error.squared_bias, error.variance, error.total, compute_expected_error(factor)
        )

    points = tuple(build_point(index, factor) for index, factor in enumerate(FACTORS.tolist()))
    optimal_factor = effect**2 / (effect**2 + sd**2)
    yield ShrinkageResult(
        settings,
        points,
        optimal_factor,
        optimal_error=compute_expected_error(optimal_factor),
        unbiased_error=compute_expected_error(1.0),
        best=min(points, key=lambda point: point.total),
        estimates=np.outer([1, optimal_factor], estimates[:MAX_STORED_FIT_COUNT]),
        completed_count=draw_count,
        total_count=draw_count,
    )
