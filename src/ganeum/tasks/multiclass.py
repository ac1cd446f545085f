"""Multiclass classification: three or more unordered labels."""

from typing import Self

import numpy as np

from ganeum.runtime.arrays import FloatArray
from ganeum.stats.decisions import DecisionRule, Objective
from ganeum.tasks.classification import ClassificationTask, validate_label_counts
from ganeum.tasks.losses import SoftmaxLoss
from ganeum.tasks.target_column import TargetColumn

# Macro-averaged metrics are maximised by weighting each class by its prior to this negative power.
PRIOR_EXPONENTS = {"balanced_accuracy": 1.0, "recall": 1.0, "f1": 0.5}


class MulticlassTask(ClassificationTask):
    name = family = "multiclass"
    loss = SoftmaxLoss()

    def is_consistent(self) -> bool:
        return super().is_consistent() and self.class_count > 2

    @classmethod
    def from_column(cls, target: TargetColumn) -> tuple[Self, FloatArray]:
        validate_label_counts(target)
        target.reject_positive_label()
        counts = target.label_counts
        order = counts.frequent_indices
        return cls(counts.get_labels(order)), counts.encode_rows(order)

    def get_target_encoding_columns(self, y: FloatArray, max_count: int) -> FloatArray:
        """Return indicators of the most frequent classes."""
        most_frequent = np.argsort(-np.bincount(y.astype(int)), kind="stable")[:max_count]
        return np.asarray(y[:, None] == most_frequent, np.float32)

    def fit_decision_rule(
        self, y: FloatArray, outputs: FloatArray, objective: Objective
    ) -> DecisionRule:
        if (exponent := PRIOR_EXPONENTS.get(objective.headline.name)) is None:
            return DecisionRule()
        weights = self.compute_smoothed_priors(y) ** -exponent
        return DecisionRule(class_weights=tuple(weights.tolist()))
