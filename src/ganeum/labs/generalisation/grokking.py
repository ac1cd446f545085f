"""Grokking: a network generalises long after it has memorised its training pairs.

At zero training loss, weight decay still shrinks every weight, and the gradient restores only those
that serve many pairs. The delay therefore grows with 1 / (learning rate × weight decay).
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ganeum.i18n import _, use_language
from ganeum.labs.experiment import LabContext, LabResult, get_last_result
from ganeum.labs.generalisation import grokking_kernel
from ganeum.labs.generalisation.modular_network import (
    ModularDataset,
    ModularNetwork,
    build_modular_dataset,
)
from ganeum.labs.generalisation.settings import GrokkingSettings
from ganeum.options.general import JOBS
from ganeum.probability.softmax import cross_entropy
from ganeum.runtime.arrays import FloatArray
from ganeum.runtime.parallel import run_parallel
from ganeum.runtime.progress import ProgressEvent, ProgressListener, ignore_progress
from ganeum.runtime.serialization import internal_field, json_field, record, to_json_value

ACCURACY_THRESHOLD = 0.99  # memorised on the training pairs, generalised on the test pairs
STOP_STEP_RATIO = 1.25  # A run stops at this multiple of the step at which it generalised.
MIN_CURVE_STEP_RATIO = 1.03  # between consecutive points of a curve
WORK_PER_ROUND = 8e7  # runs × steps × pairs × classes; a few tenths of a second
MAX_STEPS_PER_ROUND = 2_000


@record
class GrokkingMetrics:
    step: int = json_field("step")
    training_accuracy: float = json_field("train_accuracy")
    test_accuracy: float = json_field("test_accuracy")
    training_loss: float = json_field("train_loss")
    weight_norm: float = json_field("norm")
    # The fraction of the embedding's power that is at each unit's strongest frequency.
    spectral_concentration: float = json_field("sharpness")


@record(eq=False)
class GrokkingRun:
    weight_decay: float = json_field("weight_decay")
    timescale: float | None = json_field("timescale")  # 1 / (learning rate × weight decay)
    network: ModularNetwork = internal_field()
    latest: GrokkingMetrics = internal_field()  # `GrokkingResult.to_dict` adds its keys to the run.
    spectrum: FloatArray = internal_field()  # (frequencies, units); each column sums to 1
    memorised_spectrum: FloatArray | None = internal_field(default=None)
    memorised_step: int | None = json_field("memorised_step", default=None)
    generalised_step: int | None = json_field("generalised_step", default=None)
    curve: tuple[GrokkingMetrics, ...] = json_field("curve", default=())  # log-spaced steps

    @property
    def step_count(self) -> int:
        return self.network.step_count

    def get_final_step(self, max_step_count: int) -> int:
        if self.generalised_step is None:
            return max_step_count
        stop_step = _get_next_evaluation_step(int(STOP_STEP_RATIO * self.generalised_step))
        return min(max_step_count, stop_step)


@record(eq=False, repr=False)
class GrokkingResult(LabResult[GrokkingSettings]):
    view_module = "labs.grokking"
    training_pair_count: int = json_field("train_pairs")
    test_pair_count: int = json_field("test_pairs")
    runs: tuple[GrokkingRun, ...] = json_field("runs")
    # The geometric mean of generalised_step / timescale over the runs that have both.
    delay_factor: float | None = json_field("delay_factor")

    @property
    def is_budget_exhausted(self) -> bool:
        return any(run.step_count == self.settings.max_step_count for run in self.runs)

    def to_dict(self) -> dict[str, Any]:
        document = super().to_dict()
        for run_document, run in zip(document["runs"], self.runs, strict=True):
            run_document.update(to_json_value(run.latest))
            run_document["steps"] = run_document.pop("step")
        return document

    def resume(
        self,
        steps: int | None = None,
        *,
        jobs: int | None = None,
        progress: ProgressListener = ignore_progress,
    ) -> GrokkingResult:
        """Continue training to `steps` steps in total, by default to this result's own budget."""
        with use_language(self.language):
            settings = self.settings if steps is None else self.settings.replace(steps=steps)
            job_count = JOBS.parse(jobs)
            context = LabContext(job_count=job_count, progress=progress, previous_result=self)
            results = run_experiment(settings, context)
            return get_last_result(results, _("Grokking"), context, is_resumable=True)


def run_experiment(settings: GrokkingSettings, context: LabContext) -> Iterator[GrokkingResult]:
    if not grokking_kernel.train_steps.dispatchers:  # type: ignore[attr-defined]
        stage = _("Loading the training code (the first run also compiles it)")
        context.progress(ProgressEvent(stage))
    dataset = build_modular_dataset(settings)
    runs = [
        _find_resumable_run(context.previous_result, settings, weight_decay)
        or _start_run(settings, weight_decay, dataset)
        for weight_decay in dict.fromkeys(settings.weight_decays)
    ]
    work_per_step = len(runs) * len(dataset.training_pairs) * max(settings.modulus, 32)
    steps_per_round = min(max(int(WORK_PER_ROUND / work_per_step), 1), MAX_STEPS_PER_ROUND)
    while True:
        final_steps = [run.get_final_step(settings.max_step_count) for run in runs]
        yield GrokkingResult(
            settings,
            training_pair_count=len(dataset.training_pairs),
            test_pair_count=len(dataset.test_pairs),
            runs=tuple(runs),
            delay_factor=_compute_delay_factor(runs),
            completed_count=sum(run.step_count for run in runs),
            total_count=sum(final_steps),
        )
        if all(run.step_count >= step for run, step in zip(runs, final_steps, strict=True)):
            return
        tasks = [partial(_advance_run, run, steps_per_round, dataset, settings) for run in runs]
        runs = list(run_parallel(tasks, context.job_count))


def _compute_delay_factor(runs: list[GrokkingRun]) -> float | None:
    ratios = [
        run.generalised_step / run.timescale
        for run in runs
        if run.generalised_step and run.timescale
    ]
    return float(np.exp(np.log(ratios).mean())) if ratios else None


def _find_resumable_run(
    previous: LabResult[Any] | None, settings: GrokkingSettings, weight_decay: float
) -> GrokkingRun | None:
    """Return a previous run whose state training from the start would also pass through."""
    if not isinstance(previous, GrokkingResult):
        return None
    free_values = {"steps": settings.max_step_count, "weight_decay": settings.weight_decays}
    if previous.settings.replace(**free_values) != settings:
        return None
    for run in previous.runs:
        if run.weight_decay == weight_decay and run.step_count <= settings.max_step_count:
            return run
    return None


def _start_run(
    settings: GrokkingSettings, weight_decay: float, dataset: ModularDataset
) -> GrokkingRun:
    network = ModularNetwork.initialize(settings.modulus, settings.seed)
    timescale = 1 / settings.learning_rate / weight_decay if weight_decay else None
    return GrokkingRun(weight_decay, timescale, network, *_evaluate_network(network, dataset))


def _advance_run(
    run: GrokkingRun, min_step_count: int, dataset: ModularDataset, settings: GrokkingSettings
) -> GrokkingRun:
    """Train to the first evaluation after `min_step_count` more steps, or to the run's end."""
    target_step, max_step_count = run.step_count + min_step_count, settings.max_step_count
    while run.step_count < min(target_step, run.get_final_step(max_step_count)):
        step_count = min(_get_next_evaluation_step(run.step_count), max_step_count) - run.step_count
        network = run.network.train_steps(
            step_count, dataset.training_pairs, settings.learning_rate, run.weight_decay
        )
        run = _record_evaluation(run, network, dataset)
    return run


def _get_next_evaluation_step(step: int) -> int:
    interval = 10 if step < 500 else 50
    return (step // interval + 1) * interval


def _record_evaluation(
    run: GrokkingRun, network: ModularNetwork, dataset: ModularDataset
) -> GrokkingRun:
    metrics, spectrum = _evaluate_network(network, dataset)
    is_curve_point = not run.curve or metrics.step >= MIN_CURVE_STEP_RATIO * run.curve[-1].step
    run = replace(run, network=network, latest=metrics, spectrum=spectrum)
    if run.memorised_step is None and metrics.training_accuracy >= ACCURACY_THRESHOLD:
        run = replace(run, memorised_step=metrics.step, memorised_spectrum=spectrum)
    if run.generalised_step is None and metrics.test_accuracy >= ACCURACY_THRESHOLD:
        run = replace(run, generalised_step=metrics.step)
    if is_curve_point or metrics.step in (run.memorised_step, run.generalised_step):
        run = replace(run, curve=(*run.curve, metrics))
    return run


def _evaluate_network(
    network: ModularNetwork, dataset: ModularDataset
) -> tuple[GrokkingMetrics, FloatArray]:
    """Return the metrics, and the power spectrum normalised for each unit."""
    training_logits = network.compute_logits(dataset.training_pairs)
    test_logits = network.compute_logits(dataset.test_pairs)
    training_labels, test_labels = dataset.training_pairs[:, 2], dataset.test_pairs[:, 2]
    loss = float(cross_entropy(training_logits.astype(float), training_labels).mean())
    # The offset gives a unit whose weights are all 0 a flat spectrum.
    power = network.compute_power_spectrum(dataset.cyclic_order) + 1e-300
    metrics = GrokkingMetrics(
        network.step_count,
        training_accuracy=float((training_logits.argmax(axis=1) == training_labels).mean()),
        test_accuracy=float((test_logits.argmax(axis=1) == test_labels).mean()),
        training_loss=loss + 0.0,  # Adding 0.0 removes negative zero.
        weight_norm=network.weight_norm,
        spectral_concentration=float(power.max(axis=0).sum() / power.sum()),
    )
    return metrics, power / power.sum(axis=0)
