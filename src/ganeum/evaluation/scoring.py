"""`score`: the evaluator applied to predictions that were made elsewhere."""

from collections.abc import Iterable, Sequence

import numpy as np

from ganeum.checks import groups
from ganeum.checks.column_profile import ColumnProfile
from ganeum.checks.column_roles import resolve_feature_name
from ganeum.checks.finding import Finding
from ganeum.checks.imbalance import check_imbalance
from ganeum.checks.missing_code import check_missing_codes
from ganeum.checks.missing_target import check_missing_target
from ganeum.checks.no_signal import check_signal
from ganeum.checks.rare_class import check_rare_classes
from ganeum.checks.small_sample import check_sample_size
from ganeum.evaluation.evaluator import Evaluator
from ganeum.evaluation.external_predictions import (
    ExternalPredictions,
    add_predicted_labels,
    parse_external_predictions,
)
from ganeum.evaluation.prediction_columns import ModelColumns, group_prediction_columns
from ganeum.evaluation.prediction_values import has_fractions
from ganeum.evaluation.results import ScoreResult
from ganeum.evaluation.summary import summarize_predictions
from ganeum.i18n import _, ngettext
from ganeum.i18n.notes import MIN_SHARED_ROW_COUNT, Note
from ganeum.i18n.text import format_list
from ganeum.learners.registry import BASELINE
from ganeum.options.dataset import GROUP
from ganeum.options.evaluation import METRIC, PREDICTED, THRESHOLD, ScoreOptions
from ganeum.options.option_set import accepts_options
from ganeum.options.reproduction import format_command, get_source_name
from ganeum.runtime.arrays import IntArray
from ganeum.runtime.errors import UserError
from ganeum.stats.decisions import Objective
from ganeum.stats.metrics import AUC
from ganeum.stats.redaction import redact_names
from ganeum.tables.reading import describe_reading, read_table
from ganeum.tables.table import Table
from ganeum.tasks import (
    BinaryTask,
    LabeledTable,
    MulticlassTask,
    RegressionTask,
    Target,
    extract_target,
)
from ganeum.tasks.classification import MAX_CLASS_COUNT


@accepts_options(ScoreOptions)
def score(source: object, options: ScoreOptions) -> ScoreResult:
    """Score one or more models' predictions against the column `actual`."""
    table = read_table(source, options)
    actual = options.actual
    names = [resolve_feature_name(table, actual, PREDICTED, name) for name in options.predicted]
    if not (names := list(dict.fromkeys(names))):
        raise UserError(_("{option} is required.").format(option=PREDICTED))
    if options.group is None:
        group_name = _detect_group_column(table, [table.get_column(actual).name, *names])
    else:
        group_name = resolve_feature_name(table, actual, GROUP, options.group)
    complete = _drop_rows_without_predictions(table, actual, names)
    family = options.task or _infer_family(complete, actual, names)
    labeled = extract_target(complete, actual, family, options.positive)
    model_columns = group_prediction_columns(labeled.table, names, labeled.target.task)
    labeled = add_predicted_labels(labeled, model_columns)
    objective, external = _parse_models(labeled, model_columns, options)
    target, y = labeled.target, labeled.y

    row_groups: IntArray = np.arange(len(y))
    if group_name is not None:
        row_groups = ColumnProfile(labeled.table.get_column(group_name)).to_groups()
    if (group_count := len(np.unique(row_groups))) < 2:
        raise UserError(_("A confidence interval needs at least two rows or groups."))
    evaluator = Evaluator.for_best_of(len(external), target.task, y, row_groups)
    models = {name: [model.predictions] for name, model in external.items()}
    metric = objective.comparison_metric
    chosen = max(models, key=lambda name: metric.sign * evaluator.score(metric, models[name]))
    summary = summarize_predictions(
        evaluator,
        target,
        objective,
        models,
        chosen,
        threshold=external[chosen].threshold,
        prevalence=options.prevalence,
        has_probabilities=external[chosen].has_probabilities,
    )

    estimates = summary["metrics"]
    reversals = {
        name: _check_reversed_ranking(name, model, target, evaluator)
        for name, model in external.items()
    }
    redacted_labels = _redact_labels(labeled, model_columns, external.values())
    is_group_detected = group_name is not None and options.group is None
    findings = (
        check_missing_codes(map(table.get_column, (actual, *names))),
        _check_missing_predictions(len(table) - len(complete), names),
        check_missing_target(labeled),
        groups.build_score_finding(str(group_name), group_count) if is_group_detected else None,
        _check_selection_bias(chosen, len(models)),
        *(finding for name, finding in reversals.items() if name != chosen),
        reversals[chosen]
        or check_signal(estimates, lambda: evaluator.has_paired_advantage(models[chosen])),
        check_sample_size(len(y), None if group_name is None else group_count),
        check_rare_classes(labeled, redacted_labels),
        check_imbalance(labeled, estimates, redacted_labels),
    )
    source_name = get_source_name(source)
    grouping_notes = filter(None, (columns.describe() for columns in model_columns))
    redacted_options = options
    if options.positive is not None and target.positive not in redacted_labels:
        redacted_options = options.replace(positive=redacted_labels[-1])
    command = Note(
        format_command("score", source_name, options),
        redacted=format_command("score", source_name, redacted_options).redacted,
    )
    return ScoreResult(
        **summary,
        rows=len(y),
        findings=tuple(filter(None, findings)),
        notes=(*describe_reading(table), *map(Note, grouping_notes)),
        source_name=source_name,
        command=command,
        redacted_labels=redacted_labels,
    )


def _parse_models(
    labeled: LabeledTable, model_columns: Sequence[ModelColumns], options: ScoreOptions
) -> tuple[Objective, dict[str, ExternalPredictions]]:
    task = labeled.target.task
    is_binary_requested = options.task == BinaryTask.family or options.positive is not None
    if is_binary_requested and not isinstance(task, BinaryTask):
        message = _("A binary task needs two labels, but the predictions have {labels}.")
        raise UserError(message.format(labels=format_list(task.labels, 5)))
    objective, threshold = task.resolve_objective(options), options.threshold
    if threshold is None and objective.costs is not None:
        threshold = objective.costs.threshold
    models = {}
    for columns in model_columns:
        model = parse_external_predictions(columns, task, labeled.table.line_numbers, threshold)
        if objective.headline.input_type == "probabilities" and not model.has_probabilities:
            message = _('{metric} needs probabilities, but column "{name}" holds labels.')
            metric = METRIC.format_usage(objective.headline.name)
            raise UserError(message.format(metric=metric, name=columns.name))
        # The name "baseline" is reserved for the constant prediction.
        models[f"{BASELINE} (input)" if columns.name == BASELINE else columns.name] = model
    if options.threshold is not None and all(model.threshold is None for model in models.values()):
        message = _("{option} applies only to the probabilities of two labels.")
        raise UserError(message.format(option=THRESHOLD))
    return objective, models


def _redact_labels(
    labeled: LabeledTable,
    model_columns: Sequence[ModelColumns],
    models: Iterable[ExternalPredictions],
) -> tuple[str, ...]:
    """Keep the labels that enough rows share, and those that a model predicts.

    A rare prediction that is never the actual label may be a stray cell, so it is not kept.
    """
    if not (labels := labeled.target.labels):
        return ()
    actual_counts = np.bincount(labeled.y.astype(int), minlength=len(labels))
    is_disclosed = actual_counts >= MIN_SHARED_ROW_COUNT
    for columns, model in zip(model_columns, models, strict=True):
        assert model.predictions.labels is not None
        counts = np.bincount(model.predictions.labels, minlength=len(labels))
        is_disclosed |= counts >= np.where(actual_counts > 0, 1, MIN_SHARED_ROW_COUNT)
        if model.has_probabilities and not columns.has_confidence:
            is_disclosed |= model.predictions.values.any(axis=0)
    return redact_names(labels, is_disclosed)


def _detect_group_column(table: Table, scored_names: list[str]) -> str | None:
    profiles = (
        ColumnProfile(column) for column in table.columns if column.name not in scored_names
    )
    return next(
        (profile.name for profile in profiles if groups.is_named_group_column(profile)), None
    )


def _drop_rows_without_predictions(table: Table, actual: str, names: list[str]) -> Table:
    """Models are compared on the same rows, so a row needs all of its predictions."""
    masks = [table.get_column(name).values.is_not_null().to_numpy() for name in names]
    if not (is_complete := np.all(masks, axis=0)).any():
        raise UserError(
            _("No row has a value in every column of {option}.").format(option=PREDICTED)
        )
    # Rows without a target stay, to be counted as such.
    is_retained = is_complete | table.get_column(actual).values.is_null().to_numpy()
    return table if is_retained.all() else table.take(np.flatnonzero(is_retained))


def _infer_family(table: Table, actual: str, names: list[str]) -> str | None:
    """Integer targets are numbers if a prediction is 3.7, and labels if they have probabilities."""
    target, columns = table.get_column(actual), [table.get_column(name) for name in names]
    if any(column.kind != "number" for column in (target, *columns)):
        return None
    label_count = target.values.drop_nulls().n_unique()
    if label_count <= 2:
        return None
    if has_fractions(target):
        return RegressionTask.family
    if label_count <= MAX_CLASS_COUNT:
        labeled = extract_target(table, actual, MulticlassTask.family)
        models = group_prediction_columns(labeled.table, names, labeled.target.task)
        if any(model.probability_names for model in models):
            return MulticlassTask.family
    return RegressionTask.family if any(map(has_fractions, columns)) else None


def _check_missing_predictions(row_count: int, names: list[str]) -> Finding | None:
    if not row_count:
        return None
    message = ngettext(
        "Left out {count:,} row with no prediction. If it was hard, the score is too kind.",
        "Left out {count:,} rows with no prediction. If they were hard, the score is too kind.",
        row_count,
    )
    return Finding(
        "missing_prediction", tuple(names), Note(message.format(count=row_count)), is_applied=True
    )


def _check_reversed_ranking(
    name: str, model: ExternalPredictions, target: Target, evaluator: Evaluator
) -> Finding | None:
    """Only report it: reversing the probabilities would hide a model that is really wrong."""
    if target.positive is None or not model.has_probabilities:
        return None
    repeats = [model.predictions]
    if evaluator.score(AUC, repeats) >= 0.5 or evaluator.estimate(AUC, repeats).high >= 0.5:
        return None
    message = _(
        '"{name}" was read as the probability of {yes}, but it rises with {no}. If it is the '
        "probability of that, name that label with --positive."
    )
    negative, positive = (format_list([label]) for label in target.labels)
    message = message.format(name=name, yes=positive, no=negative)
    return Finding("reversed", (name,), Note(message), is_applied=True)


def _check_selection_bias(chosen: str, model_count: int) -> Finding | None:
    if model_count == 1:
        return None
    message = _(
        '"{name}" is the best of {count} on these very rows, so its score may be a little lucky. '
        "The intervals are widened to allow for that."
    )
    return Finding("picked", (chosen,), Note(message.format(name=chosen, count=model_count)))
