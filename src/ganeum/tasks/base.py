"""`Task`: everything that depends on the kind of target.

Shapes: `y` is (rows,), a number or a class index. *Outputs* are what a learner predicts: one
number, or one probability for each class. *Raw scores* precede the inverse link function.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Annotated, ClassVar, Self

import numpy as np
from numpy.typing import DTypeLike

from ganeum.i18n import _
from ganeum.options.evaluation import COST_FP, METRIC, PREVALENCE, CostOptions, ObjectiveOptions
from ganeum.runtime.arrays import FloatArray, IntArray
from ganeum.runtime.serialization import CodecReference
from ganeum.stats.calibration import Calibration
from ganeum.stats.decisions import DecisionRule, Objective
from ganeum.stats.metrics import Metric
from ganeum.stats.predictions import Predictions
from ganeum.stats.thresholds import Costs
from ganeum.tables.table import Column
from ganeum.tasks.losses import Loss
from ganeum.tasks.target_column import TargetColumn, build_binary_only_error

METRIC_ALIASES = {"roc_auc": "auc", "logloss": "log_loss", "r²": "r2"}


@dataclass(frozen=True)
class Task(ABC):
    name: ClassVar[str]  # in the registry and in saved models
    family: ClassVar[str]  # the value of the `task` option and JSON key
    loss: ClassVar[Loss]  # what the learners minimise
    metrics: ClassVar[tuple[Metric, ...]]  # The first is the default headline.
    squared_error_metric: ClassVar[Metric]  # a smooth metric, for detecting small differences
    output_dtype: ClassVar[DTypeLike]  # of the stored out-of-fold outputs
    blend_exponent: ClassVar[float] = 1.0  # of the power mean that blends the learners
    identity_calibration: ClassVar[Calibration | None] = None

    labels: tuple[str, ...] = ()  # in class index order, as the file spells them

    @property
    def class_count(self) -> int:
        return len(self.labels)

    @property
    @abstractmethod
    def output_count(self) -> int: ...

    @property
    def raw_score_count(self) -> int:
        return self.output_count

    @property
    def positive_label(self) -> str | None:
        return None

    def is_consistent(self) -> bool:
        """Return whether the labels, which may come from a saved model, suit this task."""
        return not self.labels

    # Reading and writing values

    @classmethod
    @abstractmethod
    def from_column(cls, target: TargetColumn) -> tuple[Self, FloatArray] | None:
        """Return the task and `y` (NaN for rows to drop), or None if `target` is another kind."""

    @abstractmethod
    def encode_column(self, column: Column) -> FloatArray:
        """Encode another column of target values like `y`, with NaN for any other value."""

    @abstractmethod
    def format_prediction(self, predictions: Predictions) -> str:
        """Format the first row's prediction for display."""

    # Fitting

    @abstractmethod
    def to_target_matrix(self, y: FloatArray) -> FloatArray:
        """Return the (rows, outputs) outputs of a perfect model."""

    @abstractmethod
    def average_targets(self, y: FloatArray) -> FloatArray:
        """Return the (sets, outputs) mean target of each row of `y`, which is (sets, rows)."""

    @abstractmethod
    def compute_squared_errors(self, y: FloatArray, outputs: FloatArray) -> FloatArray:
        """Return each row's squared distance from its target, for (..., rows, outputs)."""

    @abstractmethod
    def discretize_target(self, y: FloatArray) -> tuple[IntArray, tuple[str, ...]]:
        """Return class indices and class names, for methods that can only count classes."""

    def get_strata(self, y: FloatArray) -> IntArray:
        """Return the strata whose proportions every fold should keep."""
        return np.zeros(len(y), int)

    def standardize_target(self, y: FloatArray) -> tuple[FloatArray, float, float]:
        """Return the `y` that learners fit, and the center and scale that restore their outputs."""
        return y, 0.0, 1.0

    def clip_target_outliers(self, y: FloatArray) -> FloatArray:
        return y

    def clip_outputs(self, outputs: FloatArray) -> FloatArray:
        """Limit any learner's outputs, in the target's own unit, to the task's valid range."""
        return outputs

    def get_target_encoding_columns(self, y: FloatArray, max_count: int) -> FloatArray:
        """Return the (rows, at most `max_count`) values that target encoding averages."""
        return y[:, None]

    def fit_calibration(self, y: FloatArray, outputs: FloatArray) -> Calibration | None:
        return None

    def fit_decision_rule(
        self, y: FloatArray, outputs: FloatArray, objective: Objective
    ) -> DecisionRule | None:
        """Fit the rule on predictions for rows that will not be used to test it."""
        return None

    # Scoring

    @abstractmethod
    def predict_baseline(self, y: FloatArray, metric: Metric) -> Predictions:
        """Return the constant prediction that scores best by `metric` on `y` itself."""

    def resolve_objective(self, options: ObjectiveOptions) -> Objective:
        """Validate the scoring options against this task."""
        if options.prevalence is not None and self.positive_label is None:
            raise build_binary_only_error(PREVALENCE)
        return Objective(self.resolve_metric(options.metric), self.resolve_costs(options))

    def resolve_costs(self, options: CostOptions) -> Costs | None:
        if options.cost_fp is None or options.cost_fn is None:
            return None
        if self.positive_label is None:
            raise build_binary_only_error(COST_FP)
        return Costs(options.cost_fp, options.cost_fn)

    def resolve_metric(self, name: str | None) -> Metric:
        if name is None:
            return self.metrics[0]
        key = name.strip().lower().replace("-", "_").replace(" ", "_")
        for metric in self.metrics:
            if metric.name == METRIC_ALIASES.get(key, key):
                return metric
        expected = _("a metric for this target: {names}")
        names = ", ".join(metric.name for metric in self.metrics)
        raise METRIC.build_value_error(name, expected.format(names=names))


type SavedTask = Annotated[Task, CodecReference("task")]
"""A field of a saved predictor. It is stored as the class count, and restored from the target."""
