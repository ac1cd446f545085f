"""The options of `evaluate`, `score` and `predict`."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from ganeum.i18n import _
from ganeum.options.dataset import GROUP, POSITIVE, TARGET, TASK, DatasetOptions
from ganeum.options.general import JOBS, SEED
from ganeum.options.option_set import OptionSet
from ganeum.options.reading import ReadOptions
from ganeum.options.spec import OptionSpec
from ganeum.options.types import Boolean, ColumnNames, Number, Text, ValueType
from ganeum.runtime.errors import UserError

type LearnerRequest = tuple[Any, ...] | Mapping[str, Any]
"""Learner names and scikit-learn estimators, optionally keyed by display name."""

COST = Number(0, 1e100, excludes_minimum=True, excludes_maximum=True)


@dataclass(frozen=True)
class LearnerList(ValueType[LearnerRequest]):
    """The learner registry validates the entries, since validity depends on the task."""

    metavar: ClassVar[str] = "A,B"

    def parse(self, value: Any) -> LearnerRequest:
        if isinstance(value, str):
            return tuple(filter(None, map(str.strip, value.split(","))))
        if isinstance(value, Mapping):
            return value
        return (value,) if hasattr(value, "fit") or not hasattr(value, "__iter__") else tuple(value)

    def describe(self) -> str:
        return _("model names or scikit-learn estimators")

    def format(self, value: Any) -> str:
        """Raise TypeError if `value` has no text form, because it contains estimators."""
        if isinstance(value, Mapping):
            raise TypeError("Named estimators have no command-line form.")
        return ",".join(value)


METRIC = OptionSpec[str | None](
    "metric",
    Text(),
    lambda: _("Headline metric"),
    default=None,
    help=lambda: _("The headline metric, such as auc, f1 or rmse."),
    metavar="NAME",
)
MODELS = OptionSpec[LearnerRequest](
    "models",
    LearnerList(),
    lambda: _("Models"),
    default=(),
    help=lambda: _("Only these models, such as linear,trees."),
)
COST_FP = OptionSpec[float | None](
    "cost_fp",
    COST,
    lambda: _("Cost of a false alarm"),
    default=None,
    help=lambda: _("The cost of a false positive (a false alarm)."),
)
COST_FN = OptionSpec[float | None](
    "cost_fn",
    COST,
    lambda: _("Cost of a miss"),
    default=None,
    help=lambda: _("The cost of a false negative (a miss)."),
    metavar="Y",
)
PREVALENCE = OptionSpec[float | None](
    "prevalence",
    Number(0, 1, excludes_minimum=True, excludes_maximum=True),
    lambda: _("Prevalence"),
    default=None,
    help=lambda: _("Also give the precision at this fraction of positive rows, such as 0.02."),
    metavar="P",
)
DETAILS = OptionSpec[bool](
    "details",
    Boolean(),
    lambda: _("Details"),
    default=False,
    help=lambda: _("Add the learning curve and the importance of each column."),
)
ACTUAL = replace(
    TARGET,
    name="actual",
    label=lambda: _("Actual values"),
    help=lambda: _("The column of actual values."),
)
PREDICTED = OptionSpec[tuple[str, ...]](
    "predicted",
    ColumnNames(),
    lambda: _("Predictions"),
    default=(),
    help=lambda: _("Columns of predicted labels, probabilities or numbers."),
    required=True,
    metavar="COL...",
)
THRESHOLD = OptionSpec[float | None](
    "threshold",
    Number(0, 1),
    lambda: _("Threshold"),
    default=None,
    help=lambda: _("Predict the positive label at or above this probability."),
    metavar="P",
)


class CostOptions(OptionSet):
    cost_fp = COST_FP
    cost_fn = COST_FN

    def validate(self) -> None:
        super().validate()
        if (self.cost_fp is None) != (self.cost_fn is None):
            message = _("Give both {cost_fp} and {cost_fn}. Only their ratio matters.")
            raise UserError(message.format(cost_fp=COST_FP, cost_fn=COST_FN))


class ObjectiveOptions(CostOptions):
    """What predictions are scored by."""

    metric = METRIC
    prevalence = PREVALENCE


class EvaluateOptions(ObjectiveOptions, DatasetOptions):
    models = MODELS
    details = DETAILS
    seed = SEED
    job_count = JOBS


class ScoreOptions(ObjectiveOptions, ReadOptions):
    actual = ACTUAL
    predicted = PREDICTED
    task = TASK
    positive = POSITIVE
    group = GROUP
    threshold = THRESHOLD


class PredictOptions(ReadOptions):
    job_count = JOBS
