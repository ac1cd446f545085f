"""Conversion of another tool's output columns to `Predictions`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ganeum.evaluation.prediction_columns import ModelColumns
from ganeum.evaluation.prediction_values import encode_predictions, find_extra_labels
from ganeum.evaluation.probability_sets import match_labels
from ganeum.i18n import _
from ganeum.i18n.text import format_list
from ganeum.runtime.arrays import FloatArray, IntArray
from ganeum.runtime.errors import UserError
from ganeum.stats.decisions import DecisionRule
from ganeum.stats.outliers import MAX_MAGNITUDE
from ganeum.stats.predictions import Predictions
from ganeum.tables.normalization import normalize_label
from ganeum.tables.table import Column
from ganeum.tasks import BinaryTask, ClassificationTask, LabeledTable, MulticlassTask, Task


@dataclass(frozen=True, eq=False)
class ExternalPredictions:
    predictions: Predictions
    has_probabilities: bool = False
    threshold: float | None = None  # if the labels were derived from the probabilities here


def add_predicted_labels(labeled: LabeledTable, models: Sequence[ModelColumns]) -> LabeledTable:
    """Extend the target by the labels that a model can predict but that never occur."""
    target, task = labeled.target, labeled.target.task
    if not isinstance(task, ClassificationTask):
        return labeled
    extra_labels = [label for model in models for label in model.probabilities]
    for model in models:
        if model.column is not None and (labels := find_extra_labels(model.column, task)):
            _reject_class_indices(model.column, task)
            extra_labels += labels
    added = {normalize_label(label): label for label in extra_labels if label not in target.labels}
    if not added:
        return labeled
    # A binary target has its positive label last, which has no meaning with a third label.
    known = target.labels
    if target.positive is not None:
        known = tuple(sorted(known, key=normalize_label))
    y = np.array([known.index(label) for label in target.labels], float)[labeled.y.astype(int)]
    target = replace(target, task_name=MulticlassTask.name, labels=(*known, *added.values()))
    return replace(labeled, target=target, y=y)


def parse_external_predictions(
    model: ModelColumns, task: Task, line_numbers: IntArray, threshold: float | None
) -> ExternalPredictions:
    if (column := model.column) is None:
        return _apply_threshold(_stack_probabilities(model.probabilities, task), task, threshold)
    codes = encode_predictions(column, task)
    if not isinstance(task, ClassificationTask):
        if column.kind != "number":
            raise _build_invalid_value_error(column, task, codes, line_numbers)
        values = np.clip(codes, -MAX_MAGNITUDE, MAX_MAGNITUDE)
        return ExternalPredictions(Predictions(values[:, None]))
    if np.isnan(codes).any():
        raise _build_invalid_value_error(column, task, codes, line_numbers)
    labels = codes.astype(np.intp)
    if not model.probabilities:
        return ExternalPredictions(Predictions(task.to_target_matrix(codes), labels))
    probabilities = _stack_probabilities(model.probabilities, task)
    if isinstance(task, BinaryTask) and threshold is not None:
        return _apply_threshold(probabilities, task, threshold)
    return ExternalPredictions(Predictions(probabilities, labels), has_probabilities=True)


def _reject_class_indices(column: Column, task: ClassificationTask) -> None:
    """Predictions 0, 1, 2 for the labels 1, 2, 3 are encoded labels, and not a new label."""
    if column.kind == "number" and set(column.values.unique()) == set(range(task.class_count)):
        message = _(
            'Column "{name}" holds the class indices 0 to {last}, but the labels are {labels}. '
            "Convert the indices to labels."
        )
        details = {"last": task.class_count - 1, "labels": format_list(task.labels)}
        raise UserError(message.format(name=column.name, **details))


def _stack_probabilities(probabilities: Mapping[str, FloatArray], task: Task) -> FloatArray:
    """Return (rows, classes). A label that the model lacks has probability 0."""
    labels = match_labels(list(probabilities), task.labels)
    by_label = dict(zip(labels, probabilities.values(), strict=True))
    zeros = np.zeros_like(by_label[labels[0]])
    return np.stack([by_label.get(label, zeros) for label in task.labels], axis=1)


def _apply_threshold(
    values: FloatArray, task: Task, threshold: float | None
) -> ExternalPredictions:
    rule = DecisionRule()
    if isinstance(task, BinaryTask):
        rule = DecisionRule(0.5 if threshold is None else threshold)
    return ExternalPredictions(
        Predictions(values, rule.predict_labels(values)),
        has_probabilities=True,
        threshold=rule.threshold,
    )


def _build_invalid_value_error(
    column: Column, task: Task, codes: FloatArray, line_numbers: IntArray
) -> UserError:
    if isinstance(task, BinaryTask):
        message = _(
            'Column "{name}" must hold the labels {labels}, or probabilities from 0 to 1, but line '
            "{line} has {value}."
        )
    elif isinstance(task, ClassificationTask):
        message = _('Column "{name}" must hold the labels {labels}, but line {line} has {value}.')
    else:
        message = _('Column "{name}" must hold numbers, but line {line} has {value}.')
    index = int(np.isnan(codes).argmax())
    value, labels = format_list([column.get_labels()[index]]), format_list(task.labels)
    return UserError(
        message.format(name=column.name, labels=labels, line=line_numbers[index], value=value)
    )
