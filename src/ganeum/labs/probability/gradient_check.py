"""The analytic cross-entropy gradient compared with central differences at many step sizes.

A large step has truncation error. A small one subtracts two nearly equal losses and leaves their
rounding error. The error is therefore U-shaped in the step size, although nothing is random.
"""

from collections.abc import Iterator

import numpy as np

from ganeum.labs.experiment import LabContext, LabResult
from ganeum.labs.probability.settings import SoftmaxSettings
from ganeum.labs.probability.softmax_loss import get_logits_and_label
from ganeum.probability.gradients import central_differences
from ganeum.probability.softmax import cross_entropy, cross_entropy_gradient
from ganeum.runtime.arrays import FloatArray
from ganeum.runtime.serialization import json_field, record

STEP_SIZES = [10 ** (half_decade / 2) for half_decade in range(-32, 1)]


@record
class StepSizePoint:
    step_size: float = json_field("step")
    error: float = json_field("error")  # the maximum absolute difference from the analytic gradient


@record(eq=False, repr=False)
class GradientCheckResult(LabResult[SoftmaxSettings]):
    view_module = "labs.gradient_check"
    analytic_gradient: FloatArray = json_field("formula")
    numerical_gradient: FloatArray = json_field("differences")
    error: float = json_field("error")
    points: tuple[StepSizePoint, ...] = json_field("points")
    best: StepSizePoint = json_field("best")
    is_u_shaped: bool = json_field("u_shaped")


def run_experiment(settings: SoftmaxSettings, context: LabContext) -> Iterator[GradientCheckResult]:
    logits, label = get_logits_and_label(settings)
    analytic_gradient = cross_entropy_gradient(logits, label)

    def estimate_gradient(step_size: float) -> FloatArray:
        return central_differences(lambda z: float(cross_entropy(z, label)), logits, step_size)

    def compute_error(step_size: float) -> float:
        return float(np.abs(estimate_gradient(step_size) - analytic_gradient).max())

    points = tuple(StepSizePoint(step_size, compute_error(step_size)) for step_size in STEP_SIZES)
    best = min(points, key=lambda point: point.error)
    yield GradientCheckResult(
        settings,
        analytic_gradient,
        numerical_gradient=estimate_gradient(settings.step_size),
        error=compute_error(settings.step_size),
        points=points,
        best=best,
        is_u_shaped=min(points[0].error, points[-1].error) > 10 * best.error,
    )
