"""95% confidence intervals from the delete-one-block jackknife.

Proportions get a Wilson interval on the effective sample size. Losses get a t interval on the log
scale, with a correction for skewness.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtrit

from ganeum.runtime.arrays import FloatArray
from ganeum.stats.blocks import JackknifeBlocks
from ganeum.stats.metrics import Metric

Z_95 = 1.959963984540054  # the 97.5th percentile of the standard normal distribution
MAX_LOG_MARGIN = 5.0


@dataclass(frozen=True)
class JackknifeStatistics:
    """The sampling distribution of an estimate."""

    standard_error: float
    skewness: float
    degrees_of_freedom: float  # of `standard_error`; low when a few blocks dominate


def compute_wilson_interval(
    proportion: float, trial_count: float, z: float = Z_95
) -> tuple[float, float]:
    if trial_count <= 0:
        return 0.0, 1.0
    center = (proportion * trial_count + z**2 / 2) / (trial_count + z**2)
    variance = max(proportion * (1 - proportion), 0) * trial_count + z**2 / 4
    margin = z * math.sqrt(variance) / (trial_count + z**2)
    return min(max(center - margin, 0.0), proportion), max(min(center + margin, 1.0), proportion)


def score_leave_one_out(metric: Metric, sums: FloatArray) -> FloatArray:
    """Return the (repeats, blocks) scores without each block, from (repeats, blocks, ...) sums."""
    return metric.from_sums(sums.sum(axis=1, keepdims=True) - sums)


def compute_jackknife(scores: FloatArray) -> JackknifeStatistics:
    """Summarise (repeats, blocks) leave-one-out scores.

    Repeats reuse the same rows, so they average the variance and do not reduce it.
    """
    block_count = scores.shape[1]
    deviations = scores.mean(axis=1, keepdims=True) - scores
    scale = float(np.abs(deviations).max())
    if scale < 1e-13 * float(np.abs(scores).max()) or scale == 0:
        return JackknifeStatistics(0.0, 0.0, max(block_count - 1, 1))
    second, third, fourth = (float(((deviations / scale) ** power).mean()) for power in (2, 3, 4))
    # A variance from n values of kurtosis k is as precise as one from 2n / (k - 1) normal values.
    degrees_of_freedom = min(block_count - 1, 2 * block_count / max(fourth / second**2 - 1, 1e-9))
    return JackknifeStatistics(
        standard_error=scale * math.sqrt((block_count - 1) * second),
        skewness=third / second**1.5 / math.sqrt(block_count),
        degrees_of_freedom=max(degrees_of_freedom, 1),
    )


def compute_interval(
    metric: Metric,
    value: float,
    sums: FloatArray,
    blocks: JackknifeBlocks,
    variance_inflation: float = 1.0,
    corrects_tails: bool = True,
) -> tuple[float, float]:
    """Return the 95% interval around `value`, from (repeats, blocks, ...) sums.

    Without `corrects_tails`, a loss gets the textbook t interval, which ignores higher moments.
    """
    scores = score_leave_one_out(metric, sums)
    statistics = compute_jackknife(1 - scores if metric.kind == "r2" else scores)
    if metric.count_trials is not None:
        trial_count = metric.count_trials(sums.sum(axis=1).mean(axis=0))
        return _compute_proportion_interval(
            value, trial_count, statistics, blocks, variance_inflation
        )
    if blocks.count < 2:  # One block has no variance estimate; assume a relative error of 100%.
        statistics = replace(statistics, standard_error=1 - value if metric.kind == "r2" else value)
    if not corrects_tails:
        statistics = replace(statistics, skewness=0, degrees_of_freedom=max(blocks.count - 1, 1))
    if metric.kind == "loss":
        return _compute_loss_interval(value, statistics, variance_inflation)
    low, high = _compute_loss_interval(1 - value, statistics, variance_inflation)
    return 1 - high, 1 - low


def _compute_proportion_interval(
    proportion: float,
    trial_count: float,
    statistics: JackknifeStatistics,
    blocks: JackknifeBlocks,
    variance_inflation: float,
) -> tuple[float, float]:
    # The design effect is the number of rows worth one independent row (Kish, 1965). With few
    # minority outcomes it cannot be measured, so it is shrunk toward its maximum, the group size.
    minority_count = trial_count * min(proportion, 1 - proportion)
    variance = statistics.standard_error**2 * (blocks.count - 1) / blocks.count
    measured = variance * trial_count / (proportion * (1 - proportion)) if minority_count > 0 else 0
    design_effect = max((minority_count * measured + blocks.group_size) / (minority_count + 1), 1.0)
    z = Z_95 if blocks.group_size == 1 else float(stdtrit(max(blocks.count - 1, 1), 0.975))
    return compute_wilson_interval(proportion, trial_count / design_effect / variance_inflation, z)


def _compute_loss_interval(
    loss: float, statistics: JackknifeStatistics, variance_inflation: float
) -> tuple[float, float]:
    if loss <= 0:
        return 0.0, 0.0
    t = float(stdtrit(statistics.degrees_of_freedom, 0.975))
    # A sample that misses the long tail underestimates both the loss and its standard error. The
    # first term of the Edgeworth expansion corrects for that (Johnson, 1978).
    correction = statistics.skewness * (2 * Z_95**2 + 1) / 6
    relative_error = statistics.standard_error * math.sqrt(variance_inflation) / loss
    lower_margin = (t + max(-correction, 0)) * relative_error
    upper_margin = (t + max(correction, 0)) * relative_error
    return loss * math.exp(-lower_margin), loss * math.exp(min(upper_margin, MAX_LOG_MARGIN))
