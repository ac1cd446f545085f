"""Grouping of the columns that `score` is given into models.

One model's output may span several columns: a probability for each label, the predicted label, or
the confidence in that label. Names propose a grouping, and the values must confirm it. A layout
with more than one reading raises UserError.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ganeum.evaluation.prediction_values import (
    encode_predictions,
    find_extra_labels,
    has_fractions,
    parse_probabilities,
)
from ganeum.evaluation.probability_sets import (
    NameTemplate,
    ProbabilitySet,
    find_probability_set,
    find_probability_sets,
    match_labels,
)
from ganeum.i18n import _
from ganeum.i18n.text import format_list
from ganeum.options.dataset import TASK
from ganeum.options.evaluation import PREDICTED
from ganeum.runtime.arrays import FloatArray
from ganeum.runtime.errors import UserError
from ganeum.tables.table import Column, Table
from ganeum.tasks import BinaryTask, ClassificationTask, MulticlassTask, RegressionTask, Task

LABEL_PROBABILITY_PATTERN = re.compile(
    r"(?:p|pr|proba?|probability|\.pred|확률)[ _.(]+(?P<suffix>.+?)\)?|(?P<prefix>.+?)[ _]?확률",
    re.IGNORECASE,
)
SCORE_PATTERN = re.compile(r"score(?!d)|conf|prob|점수|신뢰도|확신도|확률", re.IGNORECASE)
# PyCaret's `prediction_score` is the probability of the predicted label.
CONFIDENCE_PATTERN = re.compile(
    r"confidence|(?<![a-z])conf(?![a-z])|^prediction_score$|신뢰도|확신도", re.IGNORECASE
)
# The words of a name that describe the kind of output, and do not identify the model.
OUTPUT_WORD_PATTERN = re.compile(
    r"pred(?:ict(?:ions?|ed)?|s)?|prob(?:abilit(?:y|ies)|as?|s)?|score[sd]?|conf(?:idence)?"
    r"|labels?|class|response|(?<![a-z])(?:pr?|y)(?![a-z])"
    r"|예측값?|결과|확률|점수|신뢰도|확신도|라벨|레이블|범주|[\W_]"
)
# `ganeum predict` writes `prediction`, and `p_<label>` for each label.
OWN_LABEL_NAME, OWN_TEMPLATE = "prediction", NameTemplate("p_")

type LabelProbabilities = dict[str, FloatArray]


@dataclass(frozen=True, eq=False)
class ModelColumns:
    """One model's output. It has `column`, `probabilities` or both."""

    name: str
    column: Column | None = None  # predicted labels or numbers
    probabilities: LabelProbabilities = field(default_factory=dict)
    probability_names: tuple[str, ...] = ()  # the columns that hold probabilities or a confidence
    has_confidence: bool = False  # whether that column is the probability of the predicted label

    def describe(self) -> str | None:
        """State which columns were combined with the predicted labels, if any were."""
        if self.column is None or not self.probability_names:
            return None
        if self.has_confidence:
            message = _('Read {names} as the confidence in the label in "{name}".')
        else:
            message = _('Read {names} as the probabilities of the model "{name}".')
        return message.format(names=format_list(self.probability_names), name=self.name)


def group_prediction_columns(table: Table, names: Sequence[str], task: Task) -> list[ModelColumns]:
    """Return the models in the order of `names`. `table` does not include the target."""
    if isinstance(task, ClassificationTask):
        return _ColumnGrouper(table, names, task).group_columns()
    return [ModelColumns(name, table.get_column(name)) for name in names]


class _ColumnGrouper:
    def __init__(self, table: Table, names: Sequence[str], task: ClassificationTask) -> None:
        self.table, self.names, self.task = table, names, task
        self.probability_sets = find_probability_sets(table, names, task.labels)
        member_names = {
            name for members in self.probability_sets for name in members.column_names.values()
        }
        self.single_columns = [table.get_column(name) for name in names if name not in member_names]
        self.label_columns = list(filter(self._is_label_column, self.single_columns))
        self.models: dict[str, ModelColumns] = {}

    def group_columns(self) -> list[ModelColumns]:
        own_names = self._add_own_output()
        for probability_set in self.probability_sets:
            if set(probability_set.column_names.values()).isdisjoint(own_names):
                self._add_model(self._read_probability_set(probability_set))
        columns = [column for column in self.single_columns if column not in self.label_columns]
        self._reject_unnormalized_set(columns)
        for column in columns:
            self._add_model(self._read_single_column(column))
        for column in self.label_columns:
            self._add_model(ModelColumns(column.name, column))
        return sorted(self.models.values(), key=self._get_first_index)

    def _add_model(self, model: ModelColumns) -> None:
        self.models.setdefault(model.name, model)

    def _get_first_index(self, model: ModelColumns) -> int:
        names = (model.name, *model.probability_names)
        return min(self.names.index(name) for name in names if name in self.names)

    def _is_label_column(self, column: Column) -> bool:
        """A tree's probabilities are all 0 or 1, so only their name shows what they are."""
        named_label = _get_named_label(column, self.task.labels)
        has_label_affix = named_label and LABEL_PROBABILITY_PATTERN.fullmatch(column.name)
        is_named_score = has_label_affix or SCORE_PATTERN.search(column.name)
        if is_named_score and parse_probabilities(column) is not None:
            return False
        return find_extra_labels(column, self.task) is not None

    # A probability for each label

    def _add_own_output(self) -> tuple[str, ...]:
        """Join `prediction` and its `p_<label>` columns, even unselected. Return their names.

        The names suffice, because a saved model's labels need not be the most probable ones.
        """
        for column in self.label_columns:
            if column.name == OWN_LABEL_NAME and (
                members := find_probability_set(
                    self.table, self.names, self.task.labels, OWN_TEMPLATE
                )
            ):
                codes = encode_predictions(column, self._build_task(members.probabilities))
                if not np.isnan(codes).any():
                    names = tuple(members.column_names.values())
                    self._add_model(ModelColumns(column.name, column, members.probabilities, names))
                    return names
        return ()

    def _read_probability_set(self, members: ProbabilitySet) -> ModelColumns:
        labels, set_labels = self.task.labels, members.column_names.keys()
        all_names = list(members.column_names.values())
        if set_labels - labels and (missing := sorted(set(labels) - set_labels)):
            message = _(
                "Columns {names} sum to 1, so they are one model's probabilities, but none is "
                'named after the label {labels}. Name each after its label, such as "p_{label}", '
                "and add a column of zeros for a label that the model lacks."
            )
            details = {"labels": format_list(missing), "label": missing[0]}
            raise UserError(message.format(names=format_list(all_names), **details))
        names = [name for name in self.names if name in all_names]
        probabilities = members.probabilities
        if len(names) < len(all_names):
            label = list(set_labels)[all_names.index(names[0])]
            if len(names) > 1 or label not in labels or not isinstance(self.task, BinaryTask):
                message = _(
                    "Columns {names} are one model's probabilities. Add {rest} to {option}."
                )
                rest = format_list([name for name in all_names if name not in names])
                raise UserError(
                    message.format(names=format_list(all_names), rest=rest, option=PREDICTED)
                )
            probabilities = self._add_complement(label, probabilities[label])
        return self._join_label_column(names, "".join(members.template), [probabilities])

    def _reject_unnormalized_set(self, columns: Sequence[Column]) -> None:
        """Columns that name different labels are not separate models, whatever their sum."""
        by_label = {
            label: column
            for column in columns
            if (label := _get_named_label(column, self.task.labels)) is not None
            if parse_probabilities(column) is not None
        }
        if len(by_label) < 2:
            return
        totals = np.sum([parse_probabilities(column) for column in by_label.values()], axis=0)
        row_index = int(np.abs(totals - 1).argmax())
        message = _(
            "Columns {names} are named as one model's probabilities, but they sum to {total:.3g} "
            "on line {line}. Add a column for every label, or rename them if they are separate "
            "models."
        )
        names = format_list([column.name for column in by_label.values()])
        line = self.table.line_numbers[row_index]
        raise UserError(message.format(names=names, total=totals[row_index], line=line))

    # One column of scores

    def _read_single_column(self, column: Column) -> ModelColumns:
        values, labels = parse_probabilities(column), self.task.labels
        if values is None:
            return ModelColumns(column.name, column)  # The parser reports its first invalid value.
        named_label = _get_named_label(column, labels)
        is_named_score = bool(SCORE_PATTERN.search(column.name))
        if named_label is None and is_named_score:
            if model := self._read_confidence(column, values):
                return model
            if not has_fractions(column) and find_extra_labels(column, self.task) is not None:
                return ModelColumns(column.name, column)
        if not isinstance(self.task, BinaryTask):
            if named_label is None and not is_named_score:
                return ModelColumns(column.name, column)
            message = _(
                'Column "{name}" holds one probability, but the target has {count} labels. Give '
                "the predicted labels or one column for each label, or use {regression}."
            )
            regression = TASK.format_usage(RegressionTask.family)
            raise UserError(
                message.format(name=column.name, count=len(labels), regression=regression)
            )
        # Unless the name states it, the predicted labels show whose probability this is.
        candidate_labels = labels[::-1] if named_label is None else (named_label,)
        readings = [self._add_complement(label, values) for label in candidate_labels]
        model_text = column.name if named_label is None else ""
        return self._join_label_column([column.name], model_text, readings)

    def _read_confidence(self, column: Column, values: FloatArray) -> ModelColumns | None:
        """Return the model if `values` is the probability of whichever label is predicted."""
        stem, is_named = _get_stem(column.name), bool(CONFIDENCE_PATTERN.search(column.name))
        candidates = self._rank_label_columns(stem) + [
            other
            for other in self.table.columns
            if other.name not in self.names and _get_stem(other.name) == stem
            if self._is_label_column(other)
        ]
        for label_column in candidates:
            probabilities = self._expand_confidence(label_column, values)
            if probabilities and not is_named:
                if not self._is_confidence(column, values, label_column, probabilities):
                    continue
            elif probabilities and not self._explains_labels(probabilities, label_column):
                if self._is_fixed_probability(values, label_column):
                    return None
                probabilities = {}  # The model has more labels than the target.
            name = label_column.name
            return ModelColumns(name, label_column, probabilities, (column.name,), True)
        if is_named and values.min() >= 1 / self.task.class_count:
            message = _(
                'Column "{name}" is the confidence in a predicted label. Add the column of '
                'predicted labels to {option}, or rename it to "p_{label}" if it is that label\'s '
                "probability."
            )
            label = self.task.labels[-1]
            raise UserError(message.format(name=column.name, option=PREDICTED, label=label))
        return None

    def _is_confidence(
        self,
        column: Column,
        values: FloatArray,
        label_column: Column,
        probabilities: LabelProbabilities,
    ) -> bool:
        """Decide by the values alone, for a name such as `score`."""
        is_argmax = self._explains_labels(probabilities, label_column, allows_threshold=False)
        if not self._is_fixed_probability(values, label_column):
            return is_argmax
        is_selected = label_column.name in self.names
        if is_argmax and is_selected and label_column.values.n_unique() > 1:
            message = _(
                'Column "{name}" may be the probability of one label, or the confidence in the '
                'label in "{label_column}". Rename it to "p_{label}" or to "confidence".'
            )
            details = {"label_column": label_column.name, "label": self.task.labels[1]}
            raise UserError(message.format(name=column.name, **details))
        return is_argmax and label_column.values.n_unique() == 1

    def _is_fixed_probability(self, values: FloatArray, label_column: Column) -> bool:
        readings = (self._add_complement(label, values) for label in self.task.labels)
        return any(self._explains_labels(reading, label_column) for reading in readings)

    def _expand_confidence(self, label_column: Column, values: FloatArray) -> LabelProbabilities:
        """With more than two labels, a confidence does not determine the other probabilities."""
        codes = encode_predictions(label_column, self.task)
        if not isinstance(self.task, BinaryTask) or np.isnan(codes).any():
            return {}
        return {
            label: np.where(codes == index, values, 1 - values)
            for index, label in enumerate(self.task.labels)
        }

    def _add_complement(self, label: str, values: FloatArray) -> LabelProbabilities:
        return {other: values if other == label else 1 - values for other in self.task.labels}

    # The predicted labels that belong to some probabilities

    def _join_label_column(
        self, names: Sequence[str], model_text: str, readings: Sequence[LabelProbabilities]
    ) -> ModelColumns:
        """Use the reading that explains a selected label column, else the first reading alone."""
        stem = _get_stem(model_text)
        for column in self._rank_label_columns(stem):
            for reading in () if column.name in self.models else readings:
                allows_threshold = _get_stem(column.name) == stem
                if self._explains_labels(reading, column, allows_threshold=allows_threshold):
                    return ModelColumns(column.name, column, reading, tuple(names))
        return ModelColumns(", ".join(names), None, readings[0], tuple(names))

    def _rank_label_columns(self, stem: str) -> list[Column]:
        """Return the selected label columns with this stem, and then, if it is empty, the rest."""
        matches = [column for column in self.label_columns if _get_stem(column.name) == stem]
        return matches if stem else list(dict.fromkeys([*matches, *self.label_columns]))

    def _explains_labels(
        self, probabilities: LabelProbabilities, column: Column, *, allows_threshold: bool = True
    ) -> bool:
        """Return whether each label is the most probable one, or follows from one threshold."""
        task = self._build_task(probabilities)
        if np.isnan(codes := encode_predictions(column, task)).any():
            return False
        values = np.stack([probabilities[label] for label in task.labels], axis=1)
        if (values[np.arange(len(codes)), codes.astype(int)] == values.max(axis=1)).all():
            return True
        if not allows_threshold or task.class_count > 2 or not np.ptp(codes):
            return False
        return bool(values[codes == 0, 1].max() < values[codes == 1, 1].min())

    def _build_task(self, probabilities: LabelProbabilities) -> ClassificationTask:
        """Return a task with exactly the model's labels."""
        is_same = probabilities.keys() == set(self.task.labels)
        return self.task if is_same else MulticlassTask(tuple(probabilities))


def _get_named_label(column: Column, labels: Sequence[str]) -> str | None:
    """`p_spam` and `P(spam)` name a label, whereas `model_0` and `p0` may only number a model."""
    match = LABEL_PROBABILITY_PATTERN.fullmatch(column.name)
    return match_labels([match["suffix"] or match["prefix"] if match else column.name], labels)[0]


def _get_stem(name: str) -> str:
    """Return what identifies the model: `rf` in `rf_pred` and `rf_proba`, nothing in `y_pred`."""
    return OUTPUT_WORD_PATTERN.sub("", name.lower())
