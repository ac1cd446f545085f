"""The normal distribution's density, z-scores and 68-95-99.7 rule."""

from collections.abc import Iterator

import numpy as np

from ganeum.labs.experiment import LabContext, LabResult
from ganeum.labs.probability.settings import NormalSettings
from ganeum.probability.normal import above, density, within
from ganeum.runtime.arrays import FloatArray
from ganeum.runtime.serialization import internal_field, json_field, record


@record
class StandardizedValue:
    value: float = json_field("value")
    z_score: float = json_field("z")
    density: float = json_field("density")
    upper_tail_probability: float = json_field("above")


@record
class SigmaBand:
    """The interval within `sd_count` standard deviations of the mean, and its probability."""

    sd_count: int = json_field("sds")
    low: float = json_field("low")
    high: float = json_field("high")
    probability: float = json_field("within")


@record(eq=False, repr=False)
class NormalCurveResult(LabResult[NormalSettings]):
    view_module = "labs.normal_curve"
    values: tuple[StandardizedValue, ...] = json_field("values")
    bands: tuple[SigmaBand, ...] = json_field("rule")
    peak_density: float = json_field("peak_density")
    curve: FloatArray = internal_field()  # (3, points): z-score, value, density


def compute_sigma_bands(mean: float, sd: float) -> tuple[SigmaBand, ...]:
    return tuple(
        SigmaBand(sd_count, mean - sd_count * sd, mean + sd_count * sd, float(within(sd_count)))
        for sd_count in (1, 2, 3)
    )


def run_experiment(settings: NormalSettings, context: LabContext) -> Iterator[NormalCurveResult]:
    mean, sd = settings.mean, settings.sd

    def standardize_value(value: float) -> StandardizedValue:
        z_score = (value - mean) / sd
        return StandardizedValue(
            value, z_score, float(density(value, mean, sd)), float(above(z_score))
        )

    z_grid = np.arange(-80, 81) / 20
    yield NormalCurveResult(
        settings,
        values=tuple(map(standardize_value, settings.values)),
        bands=compute_sigma_bands(mean, sd),
        peak_density=float(density(mean, mean, sd)),
        curve=np.array([z_grid, mean + sd * z_grid, density(z_grid) / sd]),
    )
