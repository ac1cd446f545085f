"""Permutation importance on test rows. Redundant columns mask each other's importance."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from ganeum.checks.screening import ScreeningResult
from ganeum.datasets.dataset import Dataset
from ganeum.ensemble.cross_validation import CrossValidationResult, FitContext
from ganeum.ensemble.fitting import fit_ensemble
from ganeum.evaluation.refitting import (
    RefitFold,
    build_refit_evaluator,
    get_smooth_metric,
    select_refit_folds,
)
from ganeum.evaluation.results import PermutationImportance
from ganeum.i18n import _
from ganeum.learners.portfolio import Portfolio
from ganeum.runtime.parallel import run_parallel
from ganeum.runtime.progress import ProgressEvent
from ganeum.stats.predictions import Predictions, concatenate_predictions

MAX_COLUMN_COUNT = 40  # The columns that are strongest alone are measured.


def compute_importances(
    result: CrossValidationResult, screening: ScreeningResult, context: FitContext
) -> tuple[PermutationImportance, ...]:
    dataset, folds, strengths = result.dataset, select_refit_folds(result), screening.strengths
    names = sorted(strengths, key=lambda name: -strengths[name])[:MAX_COLUMN_COUNT]
    seed, stage = context.seed % 2**31, _("Measuring column importance")
    tasks = (
        partial(_predict_permuted, dataset, result.portfolio, fold, names, seed) for fold in folds
    )
    by_fold = []
    for predictions in run_parallel(tasks, context.job_count):
        by_fold.append(predictions)
        context.progress(ProgressEvent(stage, len(by_fold), len(folds)))

    unpermuted, *permuted = (
        [concatenate_predictions(parts)] for parts in zip(*by_fold, strict=True)
    )
    metric = get_smooth_metric(context.objective.headline, dataset.task)
    evaluator = build_refit_evaluator(dataset, folds)
    drops = evaluator.estimate_differences(
        metric, unpermuted, permuted, len(screening.used_columns)
    )
    importances = (
        PermutationImportance(name, metric.name, *drop)
        for name, drop in zip(names, drops, strict=True)
    )
    return tuple(sorted(importances, key=lambda importance: -importance.drop))


def _predict_permuted(
    dataset: Dataset, portfolio: Portfolio, fold: RefitFold, names: Sequence[str], seed: int
) -> list[Predictions]:
    """Predict the test rows unchanged, and then with each of `names` permuted."""
    training = dataset.take(fold.training_indices)
    ensemble = fit_ensemble(training, portfolio.learners, fold.selection, seed, job_count=1)
    features = dataset.features.take(fold.test_indices)
    order = np.random.default_rng(seed).permutation(len(features))
    variations = ([], *([name] for name in names))
    return [ensemble.predict(features.permute_columns(permuted, order)) for permuted in variations]
