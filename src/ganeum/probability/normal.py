"""The normal distribution: density, tail probabilities and z-scores."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr

from ganeum.runtime.arrays import FloatArray


def density(x: ArrayLike, mean: float = 0.0, sd: float = 1.0) -> FloatArray:
    """Return the probability density at `x`. It may exceed 1: only areas are probabilities."""
    z = (np.asarray(x, float) - mean) / sd
    return np.asarray(np.exp(-(z**2) / 2) / (sd * np.sqrt(2 * np.pi)))


def above(z: ArrayLike) -> FloatArray:
    """Return the probability of a value more than `z` standard deviations above the mean."""
    return np.asarray(ndtr(np.negative(z)))


def within(z: ArrayLike) -> FloatArray:
    """Return the probability of a value at most `z` standard deviations from the mean."""
    return 1 - 2 * above(z)


def z_scores(values: ArrayLike) -> FloatArray:
    """Standardise each column by its mean and population standard deviation (divisor n).

    NaN marks a missing value and stays NaN. A constant column gives zeros.
    """
    numbers = np.asarray(values, float)
    is_present = np.isfinite(numbers)
    present_count = np.maximum(is_present.sum(axis=0), 1)
    filled = np.where(is_present, numbers, 0.0)
    # Scale to [-1, 1] first, so that no square overflows and a constant column's mean is exact.
    scaled = filled / np.abs(filled).max(axis=0, initial=np.finfo(float).tiny)
    centred = np.where(is_present, scaled - scaled.sum(axis=0) / present_count, 0.0)
    sd = np.sqrt((centred**2).sum(axis=0) / present_count)
    return np.where(is_present, centred / np.where(sd > 0, sd, 1.0), np.nan)
