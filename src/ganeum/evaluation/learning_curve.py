"""The learning curve: the score as a function of the number of training rows."""

from itertools import batched

import numpy as np

from ganeum.datasets.dataset import Dataset
from ganeum.ensemble.cross_validation import CrossValidationResult, FitContext
from ganeum.ensemble.fitting import FitJob, fit_and_predict_jobs
from ganeum.evaluation.refitting import build_refit_evaluator, get_smooth_metric, select_refit_folds
from ganeum.evaluation.results import LearningCurve
from ganeum.i18n import _
from ganeum.runtime.arrays import IntArray
from ganeum.stats.hypothesis_tests import ALPHA
from ganeum.stats.predictions import concatenate_predictions
from ganeum.stats.sampling import sample_from

TRAINING_FRACTIONS = (1 / 16, 1 / 8, 1 / 4, 1 / 2, 1)
MIN_TRAINING_ROW_COUNT = 8


def compute_learning_curve(
    result: CrossValidationResult, context: FitContext
) -> LearningCurve | None:
    dataset, folds, metric = result.dataset, select_refit_folds(result), context.objective.headline
    row_count = min(len(fold.training_indices) for fold in folds)
    fractions = [
        fraction
        for fraction in TRAINING_FRACTIONS
        if fraction * row_count >= MIN_TRAINING_ROW_COUNT
    ]
    if len(fractions) < 2:
        return None
    jobs = []
    for fraction in fractions:
        for fold in folds:  # Each job predicts the test rows, and then some of its training rows.
            training = _subsample(fold.training_indices, fraction, dataset, context.seed)
            predicted = np.append(fold.test_indices, sample_from(training, len(fold.test_indices)))
            jobs.append(FitJob(training, predicted, context.seed % 2**31))
    names = {name for fold in folds for name in fold.selection.weights}
    learners = [learner for learner in result.portfolio.learners if learner.name in names]
    stage = _("Tracing the learning curve")
    outputs = fit_and_predict_jobs(
        dataset, learners, jobs, context.job_count, context.progress, stage
    )

    row_counts, train_scores, test_predictions = [], [], []
    for batch in batched(zip(jobs, outputs, strict=True), len(folds), strict=True):
        train_parts, test_parts, train_indices = [], [], []
        for fold, (job, job_outputs) in zip(folds, batch, strict=True):
            predictions, test_count = fold.selection.apply(job_outputs), len(fold.test_indices)
            test_parts.append(predictions.take(np.arange(test_count)))
            train_parts.append(predictions.take(np.arange(test_count, len(job.predicted_indices))))
            train_indices.append(job.predicted_indices[test_count:])
        row_counts.append(
            round(sum(len(job.training_indices) for job, _outputs in batch) / len(folds))
        )
        train_y = dataset.y[np.concatenate(train_indices)]
        train_scores.append(metric.score(train_y, concatenate_predictions(train_parts)))
        test_predictions.append(concatenate_predictions(test_parts))

    evaluator = build_refit_evaluator(dataset, folds)
    smooth_metric = get_smooth_metric(metric, dataset.task)
    advantage, p_value = evaluator.test_difference(
        smooth_metric, test_predictions[-1:], test_predictions[-2:-1]
    )
    more_rows_help = advantage > 0 and p_value < 2 * ALPHA  # one-sided
    if more_rows_help:
        message = _(
            "More rows would probably help: doubling them last took the score from {half} to {all}."
        )
    else:
        message = _(
            "Doubling the rows last took the score from {half} to {all}, which may be luck. Better "
            "columns or cleaner labels are likelier to help than more rows."
        )
    scores = tuple(metric.score(evaluator.y, predictions) for predictions in test_predictions)
    message = message.format(
        half=metric.format_value(scores[-2]), all=metric.format_value(scores[-1])
    )
    return LearningCurve(tuple(row_counts), tuple(train_scores), scores, more_rows_help, message)


def _subsample(row_indices: IntArray, fraction: float, dataset: Dataset, seed: int) -> IntArray:
    """Return the rows that a smaller table would have: fewer groups, or a shorter history."""
    if dataset.times is not None:
        order = np.argsort(-dataset.times[row_indices], kind="stable")
    else:
        groups = row_indices if dataset.groups is None else dataset.groups[row_indices]
        order = np.argsort(np.random.default_rng(seed).permutation(groups.max() + 1)[groups])
    return np.sort(row_indices[order[: round(fraction * len(row_indices))]])
