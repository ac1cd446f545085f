"""Parallel fitting. Each fit has one thread, so the core count never changes a result."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import product

from ganeum.datasets.dataset import Dataset
from ganeum.ensemble.ensemble import Ensemble, EnsembleMember, LearnerOutputs, predict_in_chunks
from ganeum.ensemble.selection import ModelSelection
from ganeum.learners.base import FittedVariants, Learner, Predictor
from ganeum.preprocessing.training_set import TrainingSet, build_training_set
from ganeum.runtime.arrays import IntArray
from ganeum.runtime.cancellation import CancellationToken
from ganeum.runtime.parallel import resolve_job_count, run_parallel
from ganeum.runtime.progress import ProgressEvent, ProgressListener, ignore_progress
from ganeum.runtime.threads import limit_blas_threads

MAX_CONCURRENT_CELLS = 50_000_000  # Each running task holds a few copies of its rows.


@dataclass(frozen=True, eq=False)
class FitJob:
    """Fit on `training_indices`, and predict `predicted_indices` without reading their targets."""

    training_indices: IntArray
    predicted_indices: IntArray
    seed: int


def fit_and_predict_jobs(
    dataset: Dataset,
    learners: Sequence[Learner],
    jobs: Sequence[FitJob],
    job_count: int | None = None,
    progress: ProgressListener = ignore_progress,
    stage: str = "",
) -> list[LearnerOutputs]:
    """Return every learner's outputs for each job. The fitted models are discarded."""
    for learner in learners:
        learner.warm_up(progress)
    cell_count = len(dataset) * len(dataset.features.specs)
    job_count = min(resolve_job_count(job_count), max(MAX_CONCURRENT_CELLS // cell_count, 2))
    # With few jobs, each learner is its own task, and the slowest (the last) start first.
    has_few_jobs = len(jobs) < 2 * job_count
    learner_groups = [[learner] for learner in learners[::-1]] if has_few_jobs else [list(learners)]
    assignments = list(product(learner_groups, range(len(jobs))))
    cancellation = CancellationToken()
    tasks = [
        partial(_fit_and_predict, dataset, group, jobs[job_index], cancellation)
        for group, job_index in assignments
    ]
    outputs: list[LearnerOutputs] = [{} for _job in jobs]
    progress(ProgressEvent(stage, 0, len(tasks)))
    with _run_cancellable(tasks, job_count, cancellation) as results:
        for task_index, result in enumerate(results):
            outputs[assignments[task_index][1]].update(result)
            progress(ProgressEvent(stage, task_index + 1, len(tasks)))
    return [{learner.name: job[learner.name] for learner in learners} for job in outputs]


def fit_ensemble(
    dataset: Dataset,
    learners: Sequence[Learner],
    selection: ModelSelection,
    seed: int,
    job_count: int | None = None,
) -> Ensemble:
    """Fit the learners of `selection` on all of `dataset`, and keep the selected variants."""
    learners = [learner for learner in learners if learner.name in selection.variants]
    cancellation = CancellationToken()
    with limit_blas_threads():
        training_set = build_training_set(dataset, seed, cancellation)
    tasks = [
        partial(_fit_variant, learner, training_set, selection.variants[learner.name])
        for learner in reversed(learners)
    ]
    with _run_cancellable(tasks, job_count, cancellation) as results:
        fitted = zip(learners, reversed(list(results)), strict=True)
    predictors = {learner.name: predictor for learner, predictor in fitted}
    member = EnsembleMember(training_set.preprocessor, predictors, selection.weights)
    return Ensemble(
        selection.name,
        dataset.task,
        (member,),
        selection.blend_exponent,
        selection.calibration,
        selection.rule,
    )


def _fit_and_predict(
    dataset: Dataset, learners: list[Learner], job: FitJob, cancellation: CancellationToken
) -> LearnerOutputs:
    with limit_blas_threads():
        training_set = build_training_set(
            dataset.take(job.training_indices), job.seed, cancellation
        )
        fits = {learner.name: _fit_learner(learner, training_set) for learner in learners}
        task, preprocessor = dataset.task, training_set.preprocessor
        return predict_in_chunks(
            task, preprocessor, fits, dataset.features, job.predicted_indices, task.output_dtype
        )


def _fit_variant(learner: Learner, training_set: TrainingSet, variant: int) -> Predictor:
    with limit_blas_threads():
        return _fit_learner(learner, training_set).select_variant(variant)


def _fit_learner(learner: Learner, training_set: TrainingSet) -> FittedVariants:
    return learner.fit(training_set.subsample(learner.max_row_count))


@contextmanager
def _run_cancellable[T](
    tasks: Sequence[Callable[[], T]], job_count: int | None, cancellation: CancellationToken
) -> Iterator[Iterator[T]]:
    """Yield the results in order. Leaving the block cancels the fits that are still running."""
    with limit_blas_threads():
        try:
            yield run_parallel(tasks, job_count)
        finally:
            cancellation.cancel()
