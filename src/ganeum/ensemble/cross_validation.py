"""Execution of a fold plan: validation predictions select a model, test predictions score it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ganeum.datasets.dataset import Dataset
from ganeum.ensemble.ensemble import LearnerOutputs
from ganeum.ensemble.fitting import FitJob, fit_and_predict_jobs
from ganeum.ensemble.selection import ModelSelection, SelectionResult, select_model
from ganeum.learners.portfolio import Portfolio, build_portfolio
from ganeum.options.evaluation import LearnerRequest
from ganeum.runtime.arrays import FloatArray, IntArray
from ganeum.runtime.progress import ProgressListener
from ganeum.splitters.base import FoldPlan, FoldRequest
from ganeum.stats.decisions import Objective
from ganeum.stats.metrics import Metric
from ganeum.stats.predictions import Predictions, concatenate_predictions

TRAINING_SAMPLE_PART = -2  # As a `predicted_part`: a sample of the fit's own training rows.
MAX_TRAINING_SAMPLE_SIZE = 2_000  # over all folds


@dataclass(frozen=True)
class FitContext:
    """What all the fits of one evaluation share."""

    objective: Objective
    seed: int
    job_count: int | None
    progress: ProgressListener
    models: LearnerRequest = ()


class LabeledPredictions(NamedTuple):
    y: FloatArray
    predictions: Predictions

    def score(self, metric: Metric) -> float:
        return metric.score(self.y, self.predictions)


@dataclass(frozen=True, eq=False)
class CrossValidationResult:
    """Each list of predictions has one entry for each repeat, over `plan.test_indices`."""

    dataset: Dataset
    portfolio: Portfolio
    plan: FoldPlan
    fold_selections: tuple[ModelSelection, ...]
    predictions: list[Predictions]  # of the whole procedure, including model selection
    candidate_predictions: dict[str, list[Predictions]]
    training_predictions: dict[str, LabeledPredictions]  # each candidate's, on its training rows
    final: SelectionResult  # for the model that is fitted on all rows
    # The final selection applied to the validation fits, and to the larger test fits.
    by_training_size: tuple[LabeledPredictions, LabeledPredictions]

    @property
    def y(self) -> FloatArray:
        return self.dataset.y[self.plan.test_indices]


def run_cross_validation(
    plan: FoldPlan, dataset: Dataset, context: FitContext, stage: str
) -> CrossValidationResult:
    portfolio, task = build_portfolio(dataset, context.models), dataset.task
    tests = [fold.test for fold in plan.folds]
    first_tests = tests[: plan.fold_count]
    samples = [test._replace(predicted_part=TRAINING_SAMPLE_PART) for test in first_tests]
    requests = [request for fold in plan.folds for request in (fold.test, *fold.validation)]
    rows = {request: plan.get_predicted_indices(request) for request in dict.fromkeys(requests)}
    generator = np.random.default_rng(context.seed)
    for request in samples:
        shuffled = generator.permutation(plan.get_training_indices(request))
        rows[request] = shuffled[: MAX_TRAINING_SAMPLE_SIZE // len(samples)]
    outputs = _run_fits(plan, rows, dataset, portfolio, context, stage)

    def get_targets(requests: Sequence[FoldRequest]) -> FloatArray:
        return dataset.y.take(np.concatenate([rows[request] for request in requests]))

    def pool_outputs(requests: Sequence[FoldRequest]) -> LearnerOutputs:
        return {
            name: np.concatenate([outputs[request][name] for request in requests], axis=1)
            for name in outputs[requests[0]]
        }

    def select_on(requests: Sequence[FoldRequest]) -> SelectionResult:
        y = get_targets(requests)
        return select_model(pool_outputs(requests), y, task, portfolio, context.objective)

    def predict_folds(
        requests: Sequence[FoldRequest], selections: Sequence[ModelSelection]
    ) -> Predictions:
        pairs = zip(requests, selections, strict=False)
        return concatenate_predictions([model.apply(outputs[request]) for request, model in pairs])

    def predict_test_rows(selections: Sequence[ModelSelection]) -> list[Predictions]:
        repeats = []
        for start in range(0, len(tests), plan.fold_count):
            repeat = slice(start, start + plan.fold_count)
            row_order = np.concatenate([rows[test] for test in tests[repeat]]).argsort()
            repeats.append(predict_folds(tests[repeat], selections[repeat]).take(row_order))
        return repeats

    def predict_pooled(
        model: ModelSelection, requests: Sequence[FoldRequest]
    ) -> LabeledPredictions:
        return LabeledPredictions(get_targets(requests), model.apply(pool_outputs(requests)))

    results = [select_on(fold.validation) for fold in plan.folds]
    best = [result.best for result in results]
    candidates = {
        name: [result.candidates[name] for result in results] for name in results[0].candidates
    }

    # The final model has no test fold to exclude, so the test predictions select it.
    final = select_on(tests)
    if plan.repeat_count > 1:  # Repeats are not more evidence, so the rule uses only the first.
        y, predictions = predict_pooled(final.best, first_tests)
        rule = task.fit_decision_rule(y, predictions.values, context.objective)
        final = replace(final, best=replace(final.best, rule=rule))

    validations = list(dict.fromkeys(request for fold in plan.folds for request in fold.validation))
    return CrossValidationResult(
        dataset,
        portfolio,
        plan,
        fold_selections=tuple(best),
        predictions=predict_test_rows(best),
        candidate_predictions={
            name: predict_test_rows(models) for name, models in candidates.items()
        },
        training_predictions={
            name: LabeledPredictions(get_targets(samples), predict_folds(samples, models))
            for name, models in candidates.items()
        },
        final=final,
        by_training_size=(
            predict_pooled(final.best, validations),
            predict_pooled(final.best, tests),
        ),
    )


def _run_fits(
    plan: FoldPlan,
    rows: dict[FoldRequest, IntArray],
    dataset: Dataset,
    portfolio: Portfolio,
    context: FitContext,
    stage: str,
) -> dict[FoldRequest, LearnerOutputs]:
    """Submit all fits at once. Each predicts the rows of every request that shares it."""
    requests_by_fit = defaultdict(list)
    for request in rows:
        requests_by_fit[request.repeat, request.training_parts].append(request)
    # The largest fits start first.
    fits = sorted(requests_by_fit.values(), key=lambda requests: -len(requests[0].training_parts))
    jobs = [
        FitJob(
            plan.get_training_indices(requests[0]),
            np.concatenate([rows[request] for request in requests]),
            (context.seed + fit_index) % 2**31,
        )
        for fit_index, requests in enumerate(fits)
    ]
    job_outputs = fit_and_predict_jobs(
        dataset, portfolio.learners, jobs, context.job_count, context.progress, stage
    )
    outputs = {}
    for requests, by_name in zip(fits, job_outputs, strict=True):
        start = 0
        for request in requests:
            stop = start + len(rows[request])
            outputs[request] = {name: values[:, start:stop] for name, values in by_name.items()}
            start = stop
    return outputs
