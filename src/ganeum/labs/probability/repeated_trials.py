"""The probability of at least one success in independent trials, against the sum of theirs."""

from collections.abc import Iterator

import numpy as np

from ganeum.labs.experiment import LabContext, LabResult
from ganeum.labs.probability.settings import BayesSettings
from ganeum.probability.bayes import at_least_once
from ganeum.runtime.arrays import FloatArray
from ganeum.runtime.serialization import internal_field, json_field, record


@record(eq=False, repr=False)
class RepeatedTrialsResult(LabResult[BayesSettings]):
    view_module = "labs.repeated_trials"
    any_success_probability: float = json_field("at_least_once")
    no_success_probability: float = json_field("never")
    probability_sum: float = json_field("added")  # the common wrong answer
    curve: FloatArray = internal_field()  # (3, points): trial count, probability, probability sum


def run_experiment(settings: BayesSettings, context: LabContext) -> Iterator[RepeatedTrialsResult]:
    probability, trial_count = settings.success_probability, settings.trial_count
    count_grid = np.unique(np.linspace(0, max(3 * trial_count, 10), 100).round())
    any_success_probability = float(at_least_once(probability, trial_count))
    yield RepeatedTrialsResult(
        settings,
        any_success_probability,
        no_success_probability=1 - any_success_probability,
        probability_sum=probability * trial_count,
        curve=np.array(
            [count_grid, at_least_once(probability, count_grid), probability * count_grid]
        ),
    )
