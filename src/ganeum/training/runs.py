"""`RunSummary`: one run's scores, with a check of its numerical stability.

A perturbed copy of a run (a "twin" in the options) has every training input moved to an adjacent
floating-point number. If that changes the result, the result's last digits are noise.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from ganeum.neural.job import LabeledRows, Recipe
from ganeum.runtime.arrays import FloatArray
from ganeum.runtime.serialization import json_field, record
from ganeum.training.fitting import NetworkFit, Trial
from ganeum.training.scoring import NetworkScores, TaskScoring, replace_non_finite
from ganeum.training.splits import BaselineScores, EncodedSplit

# The largest change in the last loss of a stable run. A float32 step is 5e8 float64 steps.
STABILITY_TOLERANCES = {"classic": 1e-6, "modern": 1e-2}


@record
class PerturbationRanges:
    """The minimum and maximum over an unstable run and its perturbed copies."""

    loss: tuple[float | None, float | None] = json_field("loss")
    train: tuple[float, float] = json_field("train")  # of the headline score
    test: tuple[float, float] | None = json_field("test")


@record
class RunSummary:
    hidden_count: int = json_field("hidden")
    learning_rate: float = json_field("lr")
    epoch_count: int = json_field("epochs")
    seed: int = json_field("seed")
    split_seed: int | None = json_field("split_seed")
    loss: float | None = json_field("loss")  # the last epoch's running loss
    best_test_epoch: int | None = json_field("best_test_epoch")  # 1-based
    # The epoch whose weights are scored: the last, unless the run stopped early.
    restored_epoch: int = json_field("kept_epoch")
    is_stable: bool | None = json_field("stable")  # None without perturbed copies
    is_saturated: bool = json_field("saturated")
    train: NetworkScores = json_field("train")
    test: NetworkScores | None = json_field("test")
    baseline: BaselineScores = json_field("baseline")
    ranges: PerturbationRanges | None = json_field("range")  # only if the run is unstable

    @property
    def score(self) -> float:
        """The headline score on the test rows, or on the training rows if there are none."""
        return (self.test or self.train).headline


def add_perturbed_trials(trials: Sequence[Trial], perturbation_count: int) -> list[Trial]:
    """Return `trials`, then the first perturbed copy of each, then the second, and so on."""

    @cache
    def perturb_split(split: EncodedSplit, index: int) -> EncodedSplit:
        x = split.training.x
        for _step in range(index // 2 + 1):  # One step up, one down, two up, two down, ...
            # Zeros are unchanged, because their neighbours are subnormal and slow.
            x = np.where(x == 0, x, np.nextafter(x, -np.inf if index % 2 else np.inf))
        return replace(split, training=LabeledRows(x, split.training.y))

    return [*trials] + [
        Trial(trial.settings, perturb_split(trial.split, index), trial.patience)
        for index in range(perturbation_count)
        for trial in trials
    ]


def summarize_run(
    trial: Trial, fits: Sequence[NetworkFit], recipe: Recipe, scoring: TaskScoring
) -> RunSummary:
    """`fits` holds the fit of `trial`, followed by those of its perturbed copies."""
    fit, baseline = fits[0], trial.split.baseline
    loss, test_curve = fit.last_loss, fit.network.test_loss
    is_stable = None
    if len(fits) > 1:
        tolerance = STABILITY_TOLERANCES[recipe]
        is_stable = all(abs(copy.last_loss - loss) <= tolerance for copy in fits[1:])
    # Confident outputs are no fault in a network that has learned, so its error must be high too.
    is_saturated = fit.has_stuck_outputs and (
        scoring.to_mean_error(fit.train.headline) > scoring.to_mean_error(baseline.train) / 2
    )
    return RunSummary(
        *trial.settings,
        replace_non_finite(loss),
        None if test_curve is None else _find_best_epoch(test_curve),
        fit.network.selected_epoch,
        is_stable,
        is_saturated,
        fit.train,
        fit.test,
        baseline,
        _compute_ranges(fits) if is_stable is False else None,
    )


def _find_best_epoch(losses: FloatArray) -> int:
    return int(np.fmin(losses, np.inf).argmin()) + 1  # fmin turns NaN into infinity.


def _compute_ranges(fits: Sequence[NetworkFit]) -> PerturbationRanges:
    losses = np.sort([fit.last_loss for fit in fits]).tolist()
    train_scores = [fit.train.headline for fit in fits]
    test_scores = [fit.test.headline for fit in fits if fit.test is not None]
    return PerturbationRanges(
        (replace_non_finite(losses[0]), replace_non_finite(losses[-1])),
        (min(train_scores), max(train_scores)),
        (min(test_scores), max(test_scores)) if test_scores else None,
    )
