"""Regression: the target is a real number, fitted by squared error."""

from typing import Self

import numpy as np
import polars as pl

from ganeum.i18n import _
from ganeum.i18n.numbers import format_number
from ganeum.i18n.text import format_list
from ganeum.runtime.arrays import FloatArray, IntArray
from ganeum.runtime.errors import UserError
from ganeum.stats.metrics import MAE, REGRESSION_METRICS, RMSE, Metric
from ganeum.stats.outliers import MAX_MAGNITUDE, clip_outliers
from ganeum.stats.predictions import Predictions
from ganeum.tables.table import Column
from ganeum.tasks.base import Task
from ganeum.tasks.losses import SquaredErrorLoss
from ganeum.tasks.target_column import TargetColumn

MAX_INTEGER_LABEL_COUNT = 10  # Integers with more distinct values are not class codes.


class RegressionTask(Task):
    name = family = "regression"
    loss = SquaredErrorLoss()
    metrics = REGRESSION_METRICS
    squared_error_metric = RMSE
    output_dtype = np.float64

    @property
    def output_count(self) -> int:
        return 1

    @classmethod
    def from_column(cls, target: TargetColumn) -> tuple[Self, FloatArray] | None:
        column, family = target.column, target.requested_family
        if family != cls.family and (family is not None or not _is_continuous(column)):
            return None
        if column.kind != "number":
            texts = column.values.filter(column.values.cast(pl.Float64, strict=False).is_null())
            examples = (texts if len(texts) else column.values).unique().sort().to_list()
            message = _('Regression needs numbers, but column "{name}" holds {words}.')
            raise UserError(message.format(name=column.name, words=format_list(examples)))
        target.reject_positive_label()
        y = column.values.to_numpy()
        if abs(y[row_index := int(np.abs(y).argmax())]) > MAX_MAGNITUDE:
            message = _('Column "{name}" holds {value:g} on line {line}. Correct or delete it.')
            line = target.line_numbers[row_index]
            raise UserError(message.format(name=column.name, value=y[row_index], line=line))
        return cls(), y

    def encode_column(self, column: Column) -> FloatArray:
        return column.values.cast(pl.Float64, strict=False).to_numpy()

    def format_prediction(self, predictions: Predictions) -> str:
        return format_number(predictions.values[0, 0])

    def to_target_matrix(self, y: FloatArray) -> FloatArray:
        return y[:, None]

    def average_targets(self, y: FloatArray) -> FloatArray:
        return np.asarray(y.mean(axis=1, keepdims=True))

    def compute_squared_errors(self, y: FloatArray, outputs: FloatArray) -> FloatArray:
        return (outputs[..., 0] - y) ** 2

    def discretize_target(self, y: FloatArray) -> tuple[IntArray, tuple[str, ...]]:
        """Split at the median, or at the mean if no value is above the median."""
        median = float(np.median(y))
        is_high = y > (median if median < y.max() else float(y.mean()))
        return is_high.astype(int), (_("lower values"), _("higher values"))

    def standardize_target(self, y: FloatArray) -> tuple[FloatArray, float, float]:
        y = self.clip_target_outliers(y)
        center, scale = float(y.mean()), float(y.std()) or 1.0
        return (y - center) / scale, center, scale

    def clip_target_outliers(self, y: FloatArray) -> FloatArray:
        return clip_outliers(y)

    def predict_baseline(self, y: FloatArray, metric: Metric) -> Predictions:
        return Predictions(np.full((len(y), 1), np.median(y) if metric is MAE else y.mean()))


def _is_continuous(column: Column) -> bool:
    if column.kind != "number":
        return False
    values = column.values.unique().to_numpy()
    max_label_count = min(MAX_INTEGER_LABEL_COUNT, len(column.values) / 2)
    are_class_codes = bool((values == np.round(values)).all()) and len(values) <= max_label_count
    return len(values) > 2 and not are_class_codes
