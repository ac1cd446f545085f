"""Binary classification: two labels, of which the second is the positive one."""

from collections.abc import Sequence
from typing import Self

from ganeum.i18n import _
from ganeum.i18n.text import format_list
from ganeum.options.dataset import POSITIVE
from ganeum.runtime.arrays import FloatArray, IntArray
from ganeum.runtime.errors import UserError
from ganeum.stats.decisions import DecisionRule, Objective, find_cost_threshold, find_f1_threshold
from ganeum.stats.metrics import BALANCED_ACCURACY, F1
from ganeum.tables.normalization import normalize_label
from ganeum.tables.table import find_name_index
from ganeum.tables.yes_no import TRUTH_VALUES, find_truth_values
from ganeum.tasks.classification import ClassificationTask, validate_label_counts
from ganeum.tasks.losses import LogisticLoss
from ganeum.tasks.target_column import TargetColumn

# Opposites that are not spellings of no and yes
BOOLEAN_LABEL_PAIRS = [
    ("-1", "1"),
    ("-1", "+1"),
    ("negative", "positive"),
    ("neg", "pos"),
    ("absent", "present"),
    ("음성", "양성"),
]


class BinaryTask(ClassificationTask):
    name = family = "binary"
    loss = LogisticLoss()

    @property
    def raw_score_count(self) -> int:
        return 1

    @property
    def positive_label(self) -> str:
        return self.labels[1]

    def is_consistent(self) -> bool:
        return super().is_consistent() and self.class_count == 2

    @classmethod
    def from_column(cls, target: TargetColumn) -> tuple[Self, FloatArray] | None:
        validate_label_counts(target)
        counts = target.label_counts
        order, labels = counts.frequent_indices, counts.get_labels(counts.frequent_indices)
        if len(order) != 2:
            if target.requested_family != cls.family:
                return None
            message = _(
                'A binary task needs two labels, but column "{name}" has {count}: {labels}.'
            )
            details = {"count": len(counts.labels), "labels": format_list(labels, 5)}
            raise UserError(message.format(name=target.column.name, **details))
        if _find_positive_index(labels, counts.counts[order], target.requested_positive) == 0:
            order = order[::-1]
        return cls(counts.get_labels(order)), counts.encode_rows(order)

    def fit_decision_rule(
        self, y: FloatArray, outputs: FloatArray, objective: Objective
    ) -> DecisionRule:
        if objective.costs is not None:
            return DecisionRule(find_cost_threshold(y, outputs[:, 1], objective.costs))
        if objective.headline is BALANCED_ACCURACY:
            return DecisionRule(float(self.compute_smoothed_priors(y)[1]))
        if objective.headline is F1:
            return DecisionRule(find_f1_threshold(y, outputs[:, 1]))
        return DecisionRule(0.5)


def parse_boolean_labels(labels: Sequence[str]) -> list[bool] | None:
    """Return each label's truth value, or None unless they come from one pair such as no/yes."""
    keys = _normalize_unquoted(labels)
    answers = find_truth_values(keys) if len(keys) > 1 else TRUTH_VALUES
    for truth_values in (answers, *({no: False, yes: True} for no, yes in BOOLEAN_LABEL_PAIRS)):
        values = [truth_values[key] for key in keys if key in truth_values]
        if len(set(values)) == len(keys):
            return values
    return None


def _find_positive_index(labels: Sequence[str], counts: IntArray, requested: str | None) -> int:
    """Return the index of the requested label, else the affirmative one, else the rarer one."""
    truth_values = parse_boolean_labels(labels)
    if requested is not None:
        for names in (labels, _normalize_unquoted(labels)):
            if (index := find_name_index(requested, names)) is not None:
                return index
        answers = find_truth_values(_normalize_unquoted(labels))
        if truth_values and (key := normalize_label(requested)) in answers and key.isalpha():
            return truth_values.index(answers[key])  # `Y` names the label `yes`.
        expected = _("one of {choices}").format(choices=format_list(labels))
        raise POSITIVE.build_value_error(requested, expected)
    return int(counts[1] <= counts[0]) if truth_values is None else truth_values.index(True)


def _normalize_unquoted(labels: Sequence[str]) -> list[str]:
    return [normalize_label(label.strip("'\"")) for label in labels]
