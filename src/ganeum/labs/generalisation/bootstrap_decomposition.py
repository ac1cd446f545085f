"""The variance of a model on a user's table, estimated by refitting on bootstrap resamples.

The noise-free target of the test rows is unknown, so the rest of the error is bias² plus noise.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ganeum.ensemble.fitting import FitJob, fit_and_predict_jobs
from ganeum.i18n import _
from ganeum.labs.experiment import LabContext, compute_in_rounds, split_range
from ganeum.labs.generalisation.decomposition import (
    DecompositionResult,
    ErrorAccumulator,
    ErrorComponents,
    FitSample,
)
from ganeum.labs.generalisation.holdout import LabHoldout, prepare_holdout
from ganeum.labs.generalisation.settings import BiasVarianceSettings
from ganeum.learners.portfolio import build_portfolio
from ganeum.learners.registry import get_learner_types
from ganeum.runtime.arrays import FloatArray
from ganeum.tasks import Task

MAX_PLOTTED_ROW_COUNT = 40


@dataclass(frozen=True)
class ModelFamily:
    """Models in order of increasing capacity."""

    capacity_parameter: str
    capacities: Sequence[float | str]
    # Maps draw indices to (draws, capacities, test rows, outputs).
    predict_test_rows: Callable[[range], FloatArray]
    draws_per_batch: int = 1


def run_experiment(
    settings: BiasVarianceSettings, context: LabContext
) -> Iterator[DecompositionResult]:
    holdout = prepare_holdout(context.get_table(), settings, settings.max_training_row_count)
    if isinstance(settings.model, str) and settings.model == "nets":
        family = _build_network_family(holdout, settings, context)
    else:
        family = _build_learner_family(holdout, settings)
    batches = split_range(settings.draw_count, family.draws_per_batch)
    test_targets = holdout.encode_target(holdout.test_indices)
    accumulator = ErrorAccumulator(test_targets, len(family.capacities))

    def fit_batch(batch_index: int) -> FloatArray:
        return family.predict_test_rows(batches[batch_index])

    for prediction_batches in compute_in_rounds(fit_batch, len(batches), context.job_count):
        for predictions in prediction_batches:
            accumulator.add_fits(predictions)
        points = tuple(
            accumulator.decompose_error(index, capacity)
            for index, capacity in enumerate(family.capacities)
        )
        best_index = int(np.argmin([point.total for point in points]))
        yield DecompositionResult(
            settings,
            measure=holdout.measure,
            capacity_parameter=family.capacity_parameter,
            points=points,
            best=points[best_index],
            fit_samples=_sample_fits(accumulator, points, best_index),
            output_name=holdout.first_output_name,
            completed_count=accumulator.fit_count,
            total_count=settings.draw_count,
            notes=holdout.notes,
        )


def _build_network_family(
    holdout: LabHoldout, settings: BiasVarianceSettings, context: LabContext
) -> ModelFamily:
    # Numba is slow to import.
    from ganeum.labs.generalisation.bootstrap_trainer import NETWORKS_PER_BATCH, BootstrapTrainer

    hidden_counts = sorted(set(settings.hidden_counts))
    trainer = BootstrapTrainer(
        holdout, hidden_counts, settings.epoch_count, settings.seed, context.progress
    )
    return ModelFamily("hidden", hidden_counts, trainer.predict_test_rows, NETWORKS_PER_BATCH)


def _build_learner_family(holdout: LabHoldout, settings: BiasVarianceSettings) -> ModelFamily:
    """Use the variants of one learner, if it has a capacity axis, else one point for each."""
    _validate_model(settings.model, holdout.dataset.task)
    baseline, *learners = build_portfolio(holdout.dataset, settings.model).learners
    learners = learners or [baseline]

    def predict_variants(draw_indices: range) -> list[FloatArray]:
        """Return each learner's (variants, test rows, outputs) for a single draw."""
        [draw_index] = draw_indices
        row_indices = holdout.resample_training_rows(settings.seed, draw_index)
        job = FitJob(row_indices, holdout.test_indices, seed=draw_index)
        [outputs] = fit_and_predict_jobs(holdout.dataset, learners, [job], job_count=1)
        return [holdout.select_scored_outputs(variants) for variants in outputs.values()]

    has_text = bool(holdout.dataset.features.texts)
    if len(learners) == 1 and (axis := learners[0].get_capacity_axis(has_text)):
        order = np.arange(len(axis.values))[:: axis.direction]
        return ModelFamily(
            axis.name,
            axis.values[:: axis.direction],
            lambda draw_indices: predict_variants(draw_indices)[0][None, order],
        )
    return ModelFamily(
        "model",
        [learner.name for learner in learners],
        lambda draw_indices: np.array(
            [[first for first, *_rest in predict_variants(draw_indices)]]
        ),
    )


def _validate_model(model: object, task: Task) -> None:
    """`build_portfolio` would name the option `models` of `evaluate` in this error."""
    if isinstance(model, str) and not get_learner_types()[model].supports(task):
        expected = _('a model that supports the task "{task}"').format(task=task.family)
        raise BiasVarianceSettings.model.build_value_error(model, expected)


def _sample_fits(
    accumulator: ErrorAccumulator, points: Sequence[ErrorComponents], best_index: int
) -> tuple[FitSample, ...]:
    """Sample the lowest, best and highest capacity, on rows sorted by the best one's prediction."""
    mean_predictions = accumulator.mean_predictions[best_index]
    order = np.argsort(mean_predictions, kind="stable")
    row_count = min(MAX_PLOTTED_ROW_COUNT, len(order))
    row_indices = order[np.linspace(0, len(order) - 1, row_count).astype(int)]
    squared_errors = (mean_predictions[row_indices] - accumulator.truth[row_indices, 0]) ** 2
    # the two rows whose squared error is nearest to the mean
    pair_indices = np.resize(np.argsort(np.abs(squared_errors - squared_errors.mean())), 2)
    x = np.arange(1.0, row_count + 1)
    return tuple(
        accumulator.sample_fits(index, points[index], x, row_indices, pair_indices)
        for index in sorted({0, best_index, len(points) - 1})
    )
