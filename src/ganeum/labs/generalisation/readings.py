"""The bias and variance of repeated readings of a known value: accuracy against precision."""

from collections.abc import Iterator

import numpy as np

from ganeum.labs.experiment import LabContext, LabResult
from ganeum.labs.generalisation.settings import BiasVarianceSettings
from ganeum.runtime.serialization import json_field, record


@record(eq=False, repr=False)
class ReadingsResult(LabResult[BiasVarianceSettings]):
    view_module = "labs.readings"
    mean: float = json_field("mean")
    bias: float = json_field("bias")
    squared_bias: float = json_field("bias2")
    variance: float = json_field("variance")  # divided by n, so that the components sum exactly
    mean_squared_error: float = json_field("error")


def run_experiment(settings: BiasVarianceSettings, context: LabContext) -> Iterator[ReadingsResult]:
    readings = np.array(settings.readings)
    residuals = readings - settings.true_value
    bias = float(residuals.mean())
    if abs(bias) <= 4 * np.spacing(np.abs(readings).max()):  # decimal-to-binary rounding error
        bias = 0.0
    yield ReadingsResult(
        settings,
        mean=settings.true_value + bias,
        bias=bias,
        squared_bias=bias**2,
        variance=float(residuals.var()),
        mean_squared_error=float((residuals**2).mean()),
    )
