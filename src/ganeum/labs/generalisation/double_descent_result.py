"""The result types of the double-descent lab, and the definition of a peak."""

from dataclasses import dataclass

import numpy as np

from ganeum.labs.experiment import LabResult
from ganeum.labs.generalisation.settings import DoubleDescentSettings
from ganeum.runtime.arrays import FloatArray
from ganeum.runtime.serialization import internal_field, json_field, record

MIN_PEAK_RATIO = 1.5  # of a peak to the lowest error on each side of it


@record
class FitSize:
    """The size of one fit. The attribute names are the values of the option `against`."""

    features: int = json_field("features")
    rows: int = json_field("rows")
    steps: int | None = json_field("steps")  # of gradient descent; None for the exact fit


@record
class DescentPoint(FitSize):
    """Medians over the draws. With Gaussian features the errors are means, as in the theory."""

    test_error: float = json_field("test_error")
    training_error: float = json_field("train_error")
    min_singular_value: float = json_field("sigma_min")
    weight_norm: float = json_field("norm")
    lower_quartile: float = json_field("low")  # of the test error
    upper_quartile: float = json_field("high")
    theoretical_error: float | None = json_field("theory")
    # The test error of the ridge that is equivalent to stopping after `steps`.
    equivalent_ridge_error: float | None = json_field("like_ridge")


@record
class DescentContrast:
    """The same draws with the noise or the ridge toggled."""

    noise_sd: float = json_field("noise")
    ridge: float = json_field("ridge")
    test_errors: tuple[float, ...] = json_field("test_errors")  # one for each point
    peak_error: float | None = json_field("peak")


@record
class SingularDirection:
    singular_value: float = json_field("sigma")
    gain: float = json_field("gain")
    noise_sensitivity: float = json_field("damage")  # test error from unit-norm noise along it


@dataclass(frozen=True, eq=False)
class FittedCurve:
    training_x: FloatArray
    training_y: FloatArray
    grid: FloatArray
    truth: FloatArray
    prediction: FloatArray


@record
class MedianFit(FitSize):
    """The draw with the median test error, at the requested feature and row counts."""

    test_error: float = json_field("test_error")
    directions: tuple[SingularDirection, ...] = json_field("directions")  # by descending σ
    strongest_direction_sensitivity: float = json_field("noise_along_strongest")
    weakest_direction_sensitivity: float = json_field("noise_along_weakest")
    curve: FittedCurve | None = internal_field()  # if the input is one-dimensional


@record
class MaxRidgeGain:
    """Ridge regression has its maximum gain, 1 / (2√λ), at singular value √λ."""

    singular_value: float = json_field("sigma")
    gain: float = json_field("gain")


@record(eq=False, repr=False)
class DoubleDescentResult(LabResult[DoubleDescentSettings]):
    view_module = "labs.double_descent"
    points: tuple[DescentPoint, ...] = json_field("points")
    peak: DescentPoint | None = json_field("peak")
    best_before_peak: DescentPoint | None = json_field("best_before")
    best: DescentPoint = json_field("best")
    last: DescentPoint = json_field("last")
    most_singular: DescentPoint = json_field("weakest")  # with the lowest `min_singular_value`
    # Whether the weight norm never increases with p once p ≥ n. None unless p is swept.
    is_norm_decreasing: bool | None = json_field("norm_falls")
    theory_deviation: float | None = json_field("theory_gap")  # median relative difference
    min_equivalent_ridge_error: float | None = json_field("best_like_ridge")
    contrasts: tuple[DescentContrast, ...] = json_field("contrasts")  # noise, then ridge
    median_fit: MedianFit = json_field("closeup")
    max_ridge_gain: MaxRidgeGain | None = json_field("gain_limit")


def find_peak(errors: FloatArray, start_index: int) -> int | None:
    """Return the most prominent index from `start_index` on, or None if none is a peak."""
    heights = np.add(errors, 1e-12)  # The offset keeps rounding error from forming a peak.
    left_minima = np.minimum.accumulate(heights)
    right_minima = np.minimum.accumulate(heights[::-1])[::-1]
    prominence = heights / np.maximum(left_minima, right_minima)
    prominence[:start_index] = 0
    return int(prominence.argmax()) if prominence.max() >= MIN_PEAK_RATIO else None
