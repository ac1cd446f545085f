"""The central limit theorem: means of several dice approach the normal distribution."""

from collections.abc import Iterator

import numpy as np

from ganeum.labs.experiment import LabContext, LabResult
from ganeum.labs.probability.settings import NormalSettings
from ganeum.probability.normal import density
from ganeum.runtime.arrays import FloatArray
from ganeum.runtime.serialization import internal_field, json_field, record

FACES = np.arange(1, 7)


@record(eq=False)
class DiceDistribution:
    """The simulated distribution of the mean of `dice_count` dice."""

    dice_count: int = json_field("dice")
    theoretical_sd: float = json_field("sd")  # that of one die, divided by √dice_count
    measured_mean: float = json_field("measured_mean")
    measured_sd: float = json_field("measured_sd")
    # The fraction of the throws that would have to move to match the normal distribution.
    total_variation_distance: float = json_field("distance")
    histogram: FloatArray = internal_field()  # (3, means): mean, frequency, normal probability


@record(eq=False, repr=False)
class DiceMeansResult(LabResult[NormalSettings]):
    view_module = "labs.dice_means"
    distributions: tuple[DiceDistribution, ...] = json_field("means")


def run_experiment(settings: NormalSettings, context: LabContext) -> Iterator[DiceMeansResult]:
    throw_count = settings.throw_count
    distributions = tuple(
        _simulate_throws(dice_count, throw_count, settings.seed)
        for dice_count in sorted(set(settings.dice_counts))
    )
    yield DiceMeansResult(
        settings, distributions, completed_count=throw_count, total_count=throw_count
    )


def _simulate_throws(dice_count: int, throw_count: int, seed: int) -> DiceDistribution:
    rng = np.random.default_rng([seed, dice_count])
    sums = rng.multinomial(dice_count, [1 / 6] * 6, throw_count) @ FACES
    frequencies = np.bincount(sums - dice_count, minlength=5 * dice_count + 1) / throw_count
    means = np.arange(dice_count, 6 * dice_count + 1) / dice_count
    sd = float(FACES.std() / np.sqrt(dice_count))
    # Adjacent means are 1 / dice_count apart.
    normal_probabilities = density(means, FACES.mean(), sd) / dice_count
    is_plotted = np.abs(means - FACES.mean()) < 5 * sd
    return DiceDistribution(
        dice_count,
        theoretical_sd=sd,
        measured_mean=float(sums.mean() / dice_count),
        measured_sd=float(sums.std() / dice_count),
        total_variation_distance=1 - float(np.minimum(frequencies, normal_probabilities).sum()),
        histogram=np.array([means, frequencies, normal_probabilities])[:, is_plotted],
    )
