"""The error of an average of simulated forecasts, against the number averaged.

The mean of K forecasts has error variance shared + independent / K.
"""

from collections.abc import Iterator

import numpy as np

from ganeum.labs.experiment import LabContext, LabResult, compute_in_rounds, split_range
from ganeum.labs.generalisation.decomposition import ErrorMeasure
from ganeum.labs.generalisation.settings import AveragingSettings
from ganeum.runtime.arrays import FloatArray
from ganeum.runtime.serialization import json_field, record

DRAWS_PER_BATCH = 1_000


@record
class AveragingPoint:
    model_count: int = json_field("models")
    theoretical_error: float = json_field("theory")
    measured_error: float = json_field("measured")


@record(eq=False, repr=False)
class AveragingResult(LabResult[AveragingSettings]):
    view_module = "labs.averaging"
    measure: ErrorMeasure = json_field("measure")
    shared_error: float = json_field("floor")
    independent_error: float = json_field("own")
    points: tuple[AveragingPoint, ...] = json_field("points")  # for 1, 2, 3, ... models
    last: AveragingPoint = json_field("last")


def build_averaging_points(
    shared_error: float, independent_error: float, measured_errors: FloatArray
) -> tuple[AveragingPoint, ...]:
    return tuple(
        AveragingPoint(model_count, shared_error + independent_error / model_count, error)
        for model_count, error in enumerate(measured_errors.tolist(), start=1)
    )


def run_experiment(settings: AveragingSettings, context: LabContext) -> Iterator[AveragingResult]:
    shared_variance, independent_variance = settings.shared_variance, settings.independent_variance
    batches = split_range(settings.draw_count, DRAWS_PER_BATCH)
    model_counts = np.arange(1, settings.model_count + 1)

    def simulate_batch(batch_index: int) -> FloatArray:
        """Return the squared error at each model count, summed over the batch's draws."""
        draw_count = len(batches[batch_index])
        rng = np.random.default_rng([settings.seed, batch_index])
        shared_errors = rng.normal(0, shared_variance**0.5, (draw_count, 1))
        shape = (draw_count, settings.model_count)
        errors = shared_errors + rng.normal(0, independent_variance**0.5, shape)
        return np.asarray(((errors.cumsum(axis=1) / model_counts) ** 2).sum(axis=0))

    batch_sums: list[FloatArray] = []
    for new_sums in compute_in_rounds(simulate_batch, len(batches), context.job_count):
        batch_sums += new_sums
        completed_count = batches[len(batch_sums) - 1].stop
        measured_errors = np.sum(batch_sums, axis=0) / completed_count
        points = build_averaging_points(shared_variance, independent_variance, measured_errors)
        yield AveragingResult(
            settings,
            measure="squared_error",
            shared_error=shared_variance,
            independent_error=independent_variance,
            points=points,
            last=points[-1],
            completed_count=completed_count,
            total_count=settings.draw_count,
        )
