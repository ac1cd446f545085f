"""Diagnoses of a single run and of a sweep, each with what to try next.

The sentences are part of the JSON document, so they spell options as command-line flags.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ganeum.i18n import _
from ganeum.i18n.notes import Note
from ganeum.i18n.text import format_list
from ganeum.options.training import RECIPE_DEFAULTS
from ganeum.runtime.arrays import BoolArray, FloatArray
from ganeum.runtime.serialization import json_field, record
from ganeum.stats.redaction import redact_trained_labels
from ganeum.tasks import ClassificationTask
from ganeum.training.fitting import NetworkFit
from ganeum.training.plan import TrainingPlan
from ganeum.training.runs import RunSummary
from ganeum.training.splits import EncodedSplit, refit_encoder

MIN_LOSS_RISE_RATIO = 1.1  # The test loss has risen once it is this many times its minimum.
# A learning rate is too low if a higher one ends below this fraction of its training loss,
MAX_HIGHER_RATE_LOSS_RATIO = 0.8
MIN_HIGHER_RATE_GAIN = 0.1  # and also gains this fraction of the first epoch's loss.
MAX_UNSCALED_MAGNITUDE = 10


@record
class Diagnosis:
    code: str = json_field("code")
    message: Note = json_field("message")
    advice: str = json_field("advice")


@dataclass(frozen=True, eq=False)
class RunEvidence:
    plan: TrainingPlan
    split: EncodedSplit
    run: RunSummary
    fit: NetworkFit
    higher_rate_fit: NetworkFit  # the same network, trained at `get_higher_rate(plan)`
    interval: tuple[float, float] | None  # of the test score
    beats_baseline: bool | None


def diagnose_run(evidence: RunEvidence) -> list[Diagnosis]:
    """Return the most serious first, and at most one diagnosis of the optimisation itself."""
    diagnoses = [
        *_diagnose_inputs(evidence.plan, evidence.split),
        _diagnose_instability(evidence),
        _diagnose_divergence(evidence)
        or _diagnose_saturation(evidence)
        or _diagnose_overfitting(evidence)
        or _diagnose_low_rate(evidence),
        _diagnose_no_gain(evidence),
        _diagnose_unseen_labels(evidence),
        *_diagnose_method(evidence.plan),
    ]
    return [diagnosis for diagnosis in diagnoses if diagnosis is not None]


def diagnose_sweep(
    plan: TrainingPlan,
    first_split: EncodedSplit,
    runs: Sequence[RunSummary],
    is_overfit: BoolArray,
    first_losses: FloatArray,
) -> list[Diagnosis]:
    """Count the runs under each code, by rules that need no further training."""
    sign, lower_rate_advice = plan.problem.scoring.metric.sign, _advise_lower_rate(plan)
    gains = [
        sign * (run.score - run.baseline.test) for run in runs if run.baseline.test is not None
    ]
    rules = [
        (
            "unstable",
            sum(run.is_stable is False for run in runs),
            _("Unstable runs, which the inputs' last digit changes: {count:,} of {runs:,}."),
            lower_rate_advice,
        ),
        (
            "diverged",
            sum(run.loss is None for run in runs),
            _("Runs whose loss blew up: {count:,} of {runs:,}."),
            lower_rate_advice,
        ),
        (
            "saturated",
            sum(run.is_saturated for run in runs),
            _("Saturated runs, whose outputs are stuck: {count:,} of {runs:,}."),
            lower_rate_advice,
        ),
        (
            "overfit",
            int(is_overfit.sum()),
            _("Overfitting runs, whose test loss turned upward: {count:,} of {runs:,}."),
            _("Try --patience 30, fewer hidden units, or more rows."),
        ),
        (
            "small_step",
            _count_low_rate_runs(plan, runs, is_overfit, first_losses),
            _("Runs with too small a step, far behind a higher rate: {count:,} of {runs:,}."),
            _("Leave out the lowest rate, or add epochs."),
        ),
        (
            "no_gain",
            sum(gain <= 0 for gain in gains),
            _("Runs no better than the baseline: {count:,} of {runs:,}."),
            _("Run one of them alone to see why."),
        ),
    ]
    counted = [
        Diagnosis(code, Note(message.format(count=count, runs=len(runs))), advice)
        for code, count, message, advice in rules
        if count
    ]
    return [*_diagnose_inputs(plan, first_split), *counted, *_diagnose_method(plan)]


def has_rising_test_loss(run: RunSummary, fit: NetworkFit) -> bool:
    """Return whether the test loss rose from its minimum while the training loss fell."""
    test_loss, training_loss = fit.network.test_loss, fit.network.training_loss
    if test_loss is None or run.best_test_epoch is None or run.is_stable is False:
        return False
    best, restored = run.best_test_epoch - 1, run.restored_epoch - 1
    # A rise that is small relative to the initial loss is harmless, whatever its ratio.
    limit = MIN_LOSS_RISE_RATIO * float(test_loss[best]) + 0.02 * float(test_loss[0])
    has_risen = float(test_loss[restored]) > limit
    return bool(has_risen and best < restored and training_loss[restored] < training_loss[best])


def get_higher_rate(plan: TrainingPlan) -> float:
    return max(10 * plan.learning_rates[0], RECIPE_DEFAULTS[plan.method.recipe].learning_rate)


def list_input_names(plan: TrainingPlan, split: EncodedSplit) -> list[str]:
    encoder = refit_encoder(plan.problem, plan.method, split)
    return encoder.get_column_names(plan.problem.dataset.features)


def _advise_lower_rate(plan: TrainingPlan) -> str:
    rate = min(RECIPE_DEFAULTS[plan.method.recipe].learning_rate, max(plan.learning_rates) / 5)
    return _("Try a lower rate, such as --lr {rate:g}.").format(rate=rate)


def _diagnose_inputs(plan: TrainingPlan, split: EncodedSplit) -> list[Diagnosis]:
    problem, diagnoses = plan.problem, []
    if problem.leaking_columns:
        message = _("The target can be read straight from {names}, which may be a leak.")
        advice = _("If that is not known before the target is, leave it out with --ignore.")
        names = format_list(problem.leaking_columns)
        diagnoses.append(Diagnosis("leak", Note(message.format(names=names)), advice))
    magnitudes = np.abs(split.training.x).max(axis=0)
    if plan.method.scale == "none" and magnitudes.max() > MAX_UNSCALED_MAGNITUDE:
        name = list_input_names(plan, split)[int(magnitudes.argmax())]  # never a 0/1 indicator
        message = _(
            'The inputs are unscaled: "{name}" reaches {size:,.6g} and drowns out the rest.'
        ).format(name=name, size=magnitudes.max())
        redacted = _('The inputs are unscaled: "{name}" drowns out the rest.').format(name=name)
        note = Note(message, redacted=redacted)
        diagnoses.append(Diagnosis("unscaled", note, _("Use --scale minmax or --scale zscore.")))
    return diagnoses


def _diagnose_method(plan: TrainingPlan) -> list[Diagnosis]:
    """Report the options that deliberately make the test unsound."""
    if not plan.sizes.test:
        message = _("Nothing was tested: the scores show only what the net remembers.")
        return [
            Diagnosis("untested", Note(message), _("Use --test-share 0.3 to test it on new rows."))
        ]
    diagnoses = []
    if plan.split_seeds == (None,) and not plan.is_time_ordered:
        message = _(
            "The rows were not shuffled. If the file is sorted, the test rows are unlike the "
            "training rows."
        )
        advice = _("Leave out --no-shuffle, unless later rows are what you want to predict.")
        diagnoses.append(Diagnosis("no_shuffle", Note(message), advice))
    if plan.method.is_scaled_on_all_rows:
        message = _("The scaling was fitted on the test rows too. That is a leak, however small.")
        diagnoses.append(
            Diagnosis("scaling_leak", Note(message), _("Leave out --scale-on-all-rows."))
        )
    return diagnoses


def _is_rate_too_low(
    last_loss: float | FloatArray,
    higher_rate_loss: float | FloatArray,
    first_loss: float | FloatArray,
) -> BoolArray:
    with np.errstate(invalid="ignore"):
        limit = np.minimum(
            MAX_HIGHER_RATE_LOSS_RATIO * last_loss, last_loss - MIN_HIGHER_RATE_GAIN * first_loss
        )
        return np.asarray(higher_rate_loss < limit)


def _count_low_rate_runs(
    plan: TrainingPlan, runs: Sequence[RunSummary], is_overfit: BoolArray, first_losses: FloatArray
) -> int:
    """Count the runs that end with a much higher training loss than the same at a higher rate."""
    descending_rates = np.argsort(plan.learning_rates)[::-1]

    def arrange_by_rate(values: FloatArray | BoolArray) -> FloatArray:
        return np.moveaxis(values.reshape(plan.shape), 1, 0)[descending_rates].astype(float)

    losses = arrange_by_rate(np.array([run.loss for run in runs], float))
    is_too_low = _is_rate_too_low(losses, np.fmin.accumulate(losses), arrange_by_rate(first_losses))
    return int(np.count_nonzero(is_too_low & (arrange_by_rate(is_overfit) == 0)))


def _diagnose_instability(evidence: RunEvidence) -> Diagnosis | None:
    if evidence.run.is_stable is not False:
        return None
    message = _(
        "Unstable: changing the last digit of the inputs changes the result. Trust only the range."
    )
    return Diagnosis("unstable", Note(message), _advise_lower_rate(evidence.plan))


def _diagnose_divergence(evidence: RunEvidence) -> Diagnosis | None:
    fit = evidence.fit
    if evidence.run.loss is not None and not fit.last_loss > 10 * max(fit.first_loss, 1):
        return None
    message = _("The loss blew up instead of falling.")
    return Diagnosis("diverged", Note(message), _advise_lower_rate(evidence.plan))


def _diagnose_saturation(evidence: RunEvidence) -> Diagnosis | None:
    if not evidence.run.is_saturated:
        return None
    message = _("Saturated: the outputs are stuck, so the net no longer learns from its mistakes.")
    return Diagnosis("saturated", Note(message), _advise_lower_rate(evidence.plan))


def _diagnose_overfitting(evidence: RunEvidence) -> Diagnosis | None:
    plan, run, interval = evidence.plan, evidence.run, evidence.interval
    if interval is None:
        return None
    if has_rising_test_loss(run, evidence.fit):
        message = _(
            "Overfitting: after epoch {epoch:,} the training loss fell but the test loss rose."
        ).format(epoch=run.best_test_epoch)
    elif plan.problem.scoring.has_generalization_gap(run.train.headline, run.score, interval):
        message = _("Overfitting: the net does clearly better on its training rows than on others.")
    else:
        return None
    if plan.method.patience:
        return Diagnosis("overfit", Note(message), _("Try fewer hidden units, or more rows."))
    return Diagnosis(
        "overfit", Note(message), _("Try --patience 30, fewer hidden units, or more rows.")
    )


def _diagnose_low_rate(evidence: RunEvidence) -> Diagnosis | None:
    loss, higher_rate_loss = evidence.fit.last_loss, evidence.higher_rate_fit.last_loss
    if not _is_rate_too_low(loss, higher_rate_loss, evidence.fit.first_loss):
        return None
    message = _(
        "Too small a step: the training loss ends at {loss:.4f}, but reaches "
        "{higher_rate_loss:.4f} at a higher rate."
    ).format(loss=loss, higher_rate_loss=higher_rate_loss)
    advice = _("Try --lr {rate:g}, or more epochs.").format(rate=get_higher_rate(evidence.plan))
    return Diagnosis("small_step", Note(message), advice)


def _diagnose_no_gain(evidence: RunEvidence) -> Diagnosis | None:
    if evidence.beats_baseline is not False:
        return None
    message = _("No better than the baseline, as far as these test rows can show.")
    advice = _("Try other settings, more rows, or columns that say more about the target.")
    return Diagnosis("no_gain", Note(message), advice)


def _diagnose_unseen_labels(evidence: RunEvidence) -> Diagnosis | None:
    problem = evidence.plan.problem
    task = problem.target.task
    if not isinstance(task, ClassificationTask):
        return None
    label_counts = task.count_labels(evidence.split.training.y)
    if label_counts.all():
        return None
    message = _("No training row has the label {labels}, so the net cannot learn it.")
    indices = np.flatnonzero(label_counts == 0)
    text, redacted = (
        message.format(labels=format_list([labels[index] for index in indices]))
        for labels in (task.labels, redact_trained_labels(task.labels, problem.dataset.y))
    )
    if evidence.plan.is_time_ordered:
        advice = _("It first occurs in the later rows. Lower --test-share, or add rows.")
    else:
        advice = _("Shuffle the rows, try another --split-seed, or add rows.")
    return Diagnosis("unseen_label", Note(text, redacted=redacted), advice)
