"""`evaluate`: the whole path from a table to a verdict, in order."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ganeum.checks.finding import Finding
from ganeum.datasets.dataset import Dataset
from ganeum.datasets.features import Features
from ganeum.ensemble.cross_validation import CrossValidationResult, FitContext
from ganeum.ensemble.fitting import fit_ensemble
from ganeum.ensemble.selection import ModelSelection
from ganeum.evaluation.ablation import check_strong_columns, score_without_checks
from ganeum.evaluation.diagnostics import run_diagnostics
from ganeum.evaluation.importance import compute_importances
from ganeum.evaluation.label_noise import estimate_accuracy_ceiling, find_suspect_labels
from ganeum.evaluation.learning_curve import compute_learning_curve
from ganeum.evaluation.preparation import prepare_dataset
from ganeum.evaluation.results import ColumnUsage, EvaluationResult, HeldOutPredictions, ModelScore
from ganeum.evaluation.split_strategies import evaluate_split_strategies
from ganeum.evaluation.summary import summarize_predictions
from ganeum.i18n import _
from ganeum.i18n.notes import MIN_SHARED_ROW_COUNT, Note
from ganeum.i18n.text import format_list
from ganeum.inference.input_schema import InputSchema
from ganeum.inference.model import Model
from ganeum.learners.portfolio import Portfolio
from ganeum.learners.registry import BASELINE
from ganeum.options.evaluation import EvaluateOptions
from ganeum.options.option_set import accepts_options
from ganeum.options.reproduction import format_command, get_source_name
from ganeum.preprocessing.generalization import generalize_features
from ganeum.preprocessing.word_evidence import find_discriminative_words
from ganeum.runtime.arrays import IntArray
from ganeum.runtime.parallel import resolve_job_count
from ganeum.runtime.progress import ProgressListener, ignore_progress
from ganeum.runtime.serialization import make_arrays_contiguous
from ganeum.stats.metrics import Metric
from ganeum.tables.reading import describe_reading, read_table
from ganeum.tasks import Target

MIN_ROW_COUNT = 10
MIN_LABEL_COUNT = 2  # A single row cannot be both trained on and tested.


@accepts_options(EvaluateOptions)
def evaluate(
    source: object, options: EvaluateOptions, *, progress: ProgressListener = ignore_progress
) -> EvaluationResult:
    """Train models on a file or data frame to predict the column `target`, and score them."""
    # 1. Read the table, and exclude whatever would bias the score.
    table = read_table(source, options)
    prepared = prepare_dataset(
        table, options, min_label_count=MIN_LABEL_COUNT, min_row_count=MIN_ROW_COUNT
    )
    features = generalize_features(prepared.dataset.features)  # The model may be passed on.
    prepared = replace(prepared, dataset=replace(prepared.dataset, features=features))
    target, screening, feature_table = prepared.target, prepared.screening, prepared.labeled.table
    objective = target.task.resolve_objective(options)
    job_count = resolve_job_count(options.job_count)
    context = FitContext(objective, options.seed, job_count, progress, options.models)

    # 2. Predict rows that the models did not train on, in the split that the table requires.
    outcome = evaluate_split_strategies(prepared, context)
    evaluator, result = outcome.evaluator, outcome.evaluator.result
    final, headline = result.final.best, objective.headline

    # 3. Score them. Selection is part of the procedure, so the chosen model's score includes it.
    models = {
        name: repeats for name, repeats in result.candidate_predictions.items() if name != BASELINE
    }
    summary = summarize_predictions(
        evaluator,
        target,
        objective,
        models | {final.name: result.predictions},
        final.name,
        threshold=final.rule.threshold if final.rule else None,
        prevalence=options.prevalence,
    )
    summary["models"] = tuple(_add_fit_details(row, result, headline) for row in summary["models"])
    estimates = summary["metrics"]
    training_score = next(row.train_score for row in summary["models"] if row.verdict == "chosen")

    # 4. Add the findings and the secondary figures.
    findings = (
        *outcome.findings,
        *check_strong_columns(result.dataset, screening, context),
        *run_diagnostics(prepared, evaluator, estimates, headline, training_score),
    )
    used_names = {column.name for column in screening.used_columns}
    source_name = get_source_name(source)
    return EvaluationResult(
        **summary,
        rows=len(result.dataset),
        columns=tuple(
            ColumnUsage(column.name, column.kind, column.name in used_names)
            for column in feature_table.columns
        ),
        split=outcome.summarize(),
        findings=(*map(_build_unavailable_finding, result.portfolio.unavailable), *findings),
        naive=score_without_checks(result.dataset, screening, findings, context),
        fold_scores=_score_folds(result, headline),
        ceiling=estimate_accuracy_ceiling(evaluator, estimates),
        suspect_labels=find_suspect_labels(result, estimates, feature_table.line_numbers),
        learning_curve=compute_learning_curve(result, context) if options.details else None,
        importances=compute_importances(result, screening, context) if options.details else None,
        word_evidence=find_discriminative_words(prepared.dataset),
        seed=options.seed,
        notes=(*describe_reading(table), *_describe_rare_levels(features), *result.portfolio.notes),
        source_name=source_name,
        command=format_command("evaluate", source_name, options),
        held_out=_collect_held_out(result, feature_table.line_numbers),
        fit_final_model=partial(
            fit_final_model,
            *(result.dataset, target, feature_table.column_names, result.portfolio, final),
            seed=options.seed,
            job_count=job_count,
        ),
    )


def fit_final_model(
    dataset: Dataset,
    target: Target,
    column_names: tuple[str, ...],
    portfolio: Portfolio,
    selection: ModelSelection,
    evaluation: dict[str, Any],
    *,
    seed: int,
    job_count: int | None,
) -> Model:
    """Fit the learners of `selection` on all rows."""
    ensemble = fit_ensemble(dataset, portfolio.learners, selection, seed, job_count)
    schema = InputSchema.from_training(column_names, dataset.features)
    return Model(target, schema, make_arrays_contiguous(ensemble), len(dataset), evaluation)


def _describe_rare_levels(features: Features) -> list[Note]:
    names = [spec.name for spec in features.specs if spec.has_rare_levels]
    message = _(
        "Categories with fewer than {count} rows are pooled, so that no model holds them: {names}."
    )
    return [Note(message.format(count=MIN_SHARED_ROW_COUNT, names=format_list(names)))] * bool(
        names
    )


def _build_unavailable_finding(reason: str) -> Finding:
    message = _(
        "A default model could not run, so the score may be lower than it could be. {reason}"
    )
    return Finding("missing_model", (), Note(message.format(reason=reason)), is_applied=True)


def _add_fit_details(row: ModelScore, result: CrossValidationResult, metric: Metric) -> ModelScore:
    if row.name == BASELINE:
        return row
    weight = 1.0 if row.verdict == "chosen" else result.final.best.weights.get(row.name, 0.0)
    return replace(
        row, train_score=result.training_predictions[row.name].score(metric), weight=weight
    )


def _score_folds(result: CrossValidationResult, metric: Metric) -> tuple[float, ...]:
    plan, y, scores = result.plan, result.y, []
    for repeat, _training_parts, test_part in (fold.test for fold in plan.folds):
        indices = np.flatnonzero(plan.parts[repeat, plan.test_indices] == test_part)
        scores.append(metric.score(y[indices], result.predictions[repeat].take(indices)))
    return tuple(scores)


def _collect_held_out(result: CrossValidationResult, line_numbers: IntArray) -> HeldOutPredictions:
    test_indices = result.plan.test_indices
    return HeldOutPredictions(
        lines=line_numbers[test_indices],
        actual=result.y,
        values=np.stack([predictions.values for predictions in result.predictions]),
        folds=result.plan.parts[:, test_indices],
        selections=result.final.candidates,
    )
