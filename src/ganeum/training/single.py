"""A single run: its curves and scores, and the references to compare them with."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np

from ganeum.evaluation.evaluator import Evaluator
from ganeum.i18n import _
from ganeum.neural.batch import NetworkBatch
from ganeum.neural.job import NetworkSettings, NetworkWeights, TrainedNetwork
from ganeum.neural.training import load_kernel
from ganeum.options.training import SCALE, SPLIT_SEED
from ganeum.runtime.arrays import FloatArray, IntArray
from ganeum.runtime.progress import ProgressEvent, ProgressListener, ignore_progress
from ganeum.runtime.serialization import internal_field, json_field, record, to_json_value
from ganeum.tasks import BinaryTask
from ganeum.training.diagnoses import RunEvidence, diagnose_run, get_higher_rate, list_input_names
from ganeum.training.fitting import (
    BatchListener,
    NetworkFit,
    Trial,
    compute_padded_sizes,
    fit_trials,
)
from ganeum.training.knn_comparison import NeighborScores, score_neighbors
from ganeum.training.plan import TrainingPlan, count_weights
from ganeum.training.problem import TrainingProblem
from ganeum.training.result import TrainResult
from ganeum.training.runs import RunSummary, add_perturbed_trials, summarize_run
from ganeum.training.scoring import NetworkScores, TaskScoring
from ganeum.training.splits import EncodedSplit, build_splits
from ganeum.training.thresholds import (
    SLIDER_THRESHOLDS,
    TABLE_THRESHOLDS,
    ThresholdCosts,
    ThresholdScores,
    compare_threshold_costs,
    score_thresholds,
)

CURVE_INTERVAL_SECONDS = 0.1


@record(eq=False)
class LossCurves:
    """The mean loss of every epoch so far."""

    train: FloatArray = json_field("train")  # the running loss, measured just before each step
    test: FloatArray | None = json_field("test")
    validation: FloatArray | None = json_field("validation")

    @classmethod
    def from_network(cls, network: TrainedNetwork) -> Self:
        return cls(network.training_loss, network.test_loss, network.validation_loss)


type CurveListener = Callable[[LossCurves], None]


@record(eq=False)
class ConfusionMatrices:
    """(labels, labels) counts, with a row for each actual label."""

    train: IntArray = json_field("train")
    test: IntArray | None = json_field("test")


@record
class LabelNoiseCeiling:
    score: float = json_field("score")  # of the true labels, against the recorded ones
    wrong_label_count: int = json_field("wrong_labels")
    row_count: int = json_field("rows")
    true_score: float = json_field("true_score")  # of the network, against the true labels


@record
class EarlyStopping:
    restored_epoch: int = json_field("kept_epoch")  # selected on the validation rows
    last_epoch: int = json_field("stopped_epoch")
    # The epoch that the test rows would select out of all epochs, and its optimistic test scores.
    test_selected_epoch: int | None = json_field("peeked_epoch", default=None)
    test_selected_scores: NetworkScores | None = json_field("peeked", default=None)


@record(eq=False, repr=False)
class SingleRunResult(TrainResult):
    """A score is accuracy for classification, and the mean absolute error for regression."""

    view_module = "training.single"

    interval: tuple[float, float] | None = json_field("interval")  # 95%, of the test score
    beats_baseline: bool | None = json_field("beats_baseline")  # only if the whole interval does
    gain: float | None = json_field("gain")  # the test score's advantage over the baseline
    generalization_gap: float | None = json_field("gap")  # the training score's over the test score
    accuracy_per_row: float | None = json_field("one_row")
    weight_count: int = json_field("weight_count")
    update_count: int = json_field("updates")
    confusion: ConfusionMatrices | None = json_field("confusion")
    thresholds: list[ThresholdScores] = json_field("thresholds")  # empty unless the task is binary
    costs: ThresholdCosts | None = json_field("costs")
    knn: list[NeighborScores] = json_field("knn")
    ceiling: LabelNoiseCeiling | None = json_field("ceiling")
    stopping: EarlyStopping | None = json_field("stopping")
    # The test scores with shuffling and proper scaling, if the options turned either off.
    corrected_scores: NetworkScores | None = json_field("done_properly")
    input_names: list[str] = json_field("inputs")  # one for each row of `weights.hidden_weights`
    weights: NetworkWeights = json_field("weights")
    curves: LossCurves = internal_field()  # The JSON document has them inside the run.
    split: EncodedSplit = internal_field()
    outputs: FloatArray = internal_field()  # (rows, outputs) for `split.scored_indices`

    @property
    def run(self) -> RunSummary:
        return self.runs[0]

    def redact(self) -> Self:
        result = super().redact()
        return replace(result, input_names=list_input_names(result.plan, self.split))

    def score_slider_thresholds(self) -> list[ThresholdScores]:
        """Score the thresholds 0, 0.01, ..., 1. The list is empty unless the task is binary."""
        if not self.thresholds:
            return []
        y = (self.split.test or self.split.training).y
        return score_thresholds(SLIDER_THRESHOLDS, y, self.outputs[:, -1], self.plan.costs)

    def _serialize_runs(self, runs: Sequence[RunSummary]) -> list[dict[str, Any]]:
        curves = to_json_value(self.curves)
        return [run | {"curves": curves} for run in super()._serialize_runs(runs)]


def run_single(
    plan: TrainingPlan,
    *,
    progress: ProgressListener = ignore_progress,
    on_curves: CurveListener | None = None,
) -> SingleRunResult:
    """Train a plan of one run. `on_curves` receives the curves so far, and may raise to cancel."""
    problem, method, scoring = plan.problem, plan.method, plan.problem.scoring
    (settings,) = plan.list_run_settings()
    output_count = scoring.count_outputs(method.recipe)
    load_kernel(method.recipe, output_count, progress, narrow_only=True)
    (split,) = build_splits(problem, method, plan.split_seeds)
    trial = Trial(settings, split, method.patience)
    run_trials = add_perturbed_trials([trial], method.perturbation_count)
    control_trials = _build_control_trials(plan, trial)
    on_batch = _create_batch_listener(progress, on_curves)
    fits = fit_trials(problem, method, [*run_trials, *control_trials.values()], on_batch)
    fit, controls = fits[0], dict(zip(control_trials, fits[len(run_trials) :], strict=True))
    run = summarize_run(trial, fits[: len(run_trials)], method.recipe, scoring)

    interval = beats_baseline = gain = gap = None
    if fit.test_outputs is not None and run.baseline.test is not None:
        sign, interval = (
            scoring.metric.sign,
            compute_test_interval(problem, split, fit.test_outputs),
        )
        bounds = [*interval, *(run.ranges.test or () if run.ranges else ())]
        beats_baseline = all(sign * (bound - run.baseline.test) > 0 for bound in bounds)
        gain, gap = sign * (run.score - run.baseline.test), sign * (run.train.headline - run.score)

    y = (split.test or split.training).y
    outputs = fit.train_outputs if fit.test_outputs is None else fit.test_outputs
    thresholds, costs = [], None
    if isinstance(problem.target.task, BinaryTask):
        thresholds = score_thresholds(TABLE_THRESHOLDS, y, outputs[:, -1], plan.costs)
    if plan.costs:
        costs = compare_threshold_costs(thresholds, y, outputs[:, -1], plan.costs)
    evidence = RunEvidence(plan, split, run, fit, controls["higher_rate"], interval, beats_baseline)
    return SingleRunResult(
        plan=plan,
        runs=[run],
        baseline=run.baseline,
        diagnoses=diagnose_run(evidence),
        interval=interval,
        beats_baseline=beats_baseline,
        gain=gain,
        generalization_gap=gap,
        accuracy_per_row=1 / len(y) if scoring.is_accuracy and split.test else None,
        weight_count=count_weights(split.training.x.shape[1], settings.hidden_count, output_count),
        update_count=_count_steps_per_epoch(plan) * len(fit.network.training_loss),
        confusion=_compute_confusion(scoring, split, fit),
        thresholds=thresholds,
        costs=costs,
        knn=score_neighbors(split, plan.options.neighbor_counts, scoring, progress),
        ceiling=_compute_ceiling(problem, split, outputs),
        stopping=_describe_stopping(fit, controls.get("test_selected"))
        if method.patience
        else None,
        corrected_scores=controls["corrected"].test if "corrected" in controls else None,
        input_names=list_input_names(plan, split),
        weights=fit.network.weights,
        curves=LossCurves.from_network(fit.network),
        split=split,
        outputs=outputs,
    )


def compute_test_interval(
    problem: TrainingProblem, split: EncodedSplit, outputs: FloatArray
) -> tuple[float, float]:
    """Return the 95% interval of the test score. It counts groups or periods if there are any."""
    evaluator = Evaluator.for_holdout(problem.dataset.take(split.test_indices))
    predictions = problem.scoring.build_predictions(
        outputs, split.target_center, split.target_scale
    )
    estimate = evaluator.estimate(problem.scoring.metric, [predictions])
    return estimate.low, estimate.high


def _build_control_trials(plan: TrainingPlan, trial: Trial) -> dict[str, Trial]:
    """Return the variants of `trial` that the diagnoses and the report compare it with."""
    settings, split = trial.settings, trial.split
    higher_rate_settings = settings._replace(learning_rate=get_higher_rate(plan))
    controls = {"higher_rate": replace(trial, settings=higher_rate_settings)}
    if split.test is None:
        return controls
    if trial.patience is not None:  # Early stopping with a leak: the test rows select the epoch.
        controls["test_selected"] = Trial(settings, replace(split, validation=split.test), None)
    scale = SCALE.default if plan.method.scale == "none" else plan.method.scale
    method = replace(plan.method, scale=scale, is_scaled_on_all_rows=False)
    needs_shuffle = settings.split_seed is None and not plan.is_time_ordered
    if method != plan.method or needs_shuffle:
        seeds = SPLIT_SEED.default if needs_shuffle else plan.split_seeds
        controls["corrected"] = replace(trial, split=build_splits(plan.problem, method, seeds)[0])
    return controls


def _create_batch_listener(
    progress: ProgressListener, on_curves: CurveListener | None
) -> BatchListener:
    last_report_time = time.monotonic()

    def report_batch(trial_index: int, batch: NetworkBatch) -> None:
        nonlocal last_report_time
        is_main_batch, completed_count = trial_index == 0, batch.completed_epoch_count
        stage = _("Training") if is_main_batch else _("Checking the run")
        progress(ProgressEvent(stage, completed_count, batch.jobs[0].settings.epoch_count))
        is_due = time.monotonic() - last_report_time > CURVE_INTERVAL_SECONDS
        if on_curves is not None and is_main_batch and completed_count and is_due:
            on_curves(LossCurves.from_network(batch.get_results()[0]))
            last_report_time = time.monotonic()

    return report_batch


def _count_steps_per_epoch(plan: TrainingPlan) -> int:
    if plan.method.recipe == "classic":
        return plan.sizes.train
    row_count = max(plan.sizes.train, compute_padded_sizes(plan.problem, plan.method).train)
    return -(-row_count // NetworkSettings.batch_size)


def _compute_confusion(
    scoring: TaskScoring, split: EncodedSplit, fit: NetworkFit
) -> ConfusionMatrices | None:
    if (train := scoring.compute_confusion(fit.train_outputs, split.training.y)) is None:
        return None
    if split.test is None or fit.test_outputs is None:
        return ConfusionMatrices(train, None)
    return ConfusionMatrices(train, scoring.compute_confusion(fit.test_outputs, split.test.y))


def _compute_ceiling(
    problem: TrainingProblem, split: EncodedSplit, outputs: FloatArray
) -> LabelNoiseCeiling | None:
    if problem.true_y is None:
        return None
    scoring, row_indices = problem.scoring, split.scored_indices
    true_y, recorded_y = problem.true_y[row_indices], problem.dataset.y[row_indices]
    scaled_true_y = (true_y - split.target_center) / split.target_scale
    true_error = float(scoring.compute_errors(outputs, scaled_true_y).mean()) * split.target_scale
    return LabelNoiseCeiling(
        float(scoring.score_answers(true_y, recorded_y).mean()),
        int(np.count_nonzero(true_y != recorded_y)),
        len(row_indices),
        scoring.to_mean_error(true_error),
    )


def _describe_stopping(fit: NetworkFit, test_selected: NetworkFit | None) -> EarlyStopping:
    epochs = fit.network.selected_epoch, len(fit.network.training_loss)
    if test_selected is None:
        return EarlyStopping(*epochs)
    return EarlyStopping(*epochs, test_selected.network.selected_epoch, test_selected.test)
