"""What the classification tasks share: labels, probabilities and calibration."""

import numpy as np
import polars as pl

from ganeum.i18n import _
from ganeum.options.dataset import TASK
from ganeum.runtime.arrays import FloatArray, IntArray
from ganeum.runtime.errors import UserError
from ganeum.stats.calibration import Calibration, fit_calibration
from ganeum.stats.metrics import BRIER, CLASSIFICATION_METRICS, Metric, compute_one_hot_distances
from ganeum.stats.predictions import Predictions
from ganeum.tables.normalization import normalize_labels
from ganeum.tables.table import Column
from ganeum.tables.yes_no import find_truth_values
from ganeum.tasks.base import Task
from ganeum.tasks.target_column import TargetColumn

MAX_CLASS_COUNT = 200


class ClassificationTask(Task):
    metrics = CLASSIFICATION_METRICS
    squared_error_metric = BRIER
    output_dtype = np.float32  # Outputs for many classes take much memory.
    # Near the geometric mean, but one learner's probability of 0 cannot veto a label.
    blend_exponent = 0.25
    identity_calibration = Calibration()

    @property
    def output_count(self) -> int:
        return self.class_count

    def is_consistent(self) -> bool:
        return len(set(self.labels)) == self.class_count >= 2

    def encode_column(self, column: Column) -> FloatArray:
        labels = pl.Series(self.labels)
        is_case_sensitive = normalize_labels(labels).n_unique() < len(labels)
        known = normalize_labels(labels, is_case_sensitive=is_case_sensitive)
        keys = normalize_labels(column.get_labels(), is_case_sensitive=is_case_sensitive)
        codes = {key: code for code, key in enumerate(known)}
        if column.format.yes_spellings:  # One column may spell as `Y` what another does as `yes`.
            answers = find_truth_values(codes)
            answer_codes = {answers[key]: code for key, code in codes.items() if key in answers}
            codes = {key: answer_codes[answer] for key, answer in answers.items()} | codes
        return keys.replace_strict(codes, default=None, return_dtype=pl.Float64).to_numpy()

    def format_prediction(self, predictions: Predictions) -> str:
        return self.labels[int(np.asarray(predictions.labels)[0])]

    def to_target_matrix(self, y: FloatArray) -> FloatArray:
        return np.eye(self.class_count).take(y.astype(int), axis=0)

    def average_targets(self, y: FloatArray) -> FloatArray:
        cells = y.astype(int) + self.class_count * np.arange(len(y))[:, None]
        counts = np.bincount(cells.ravel(), minlength=len(y) * self.class_count)
        return np.asarray(counts.reshape(len(y), self.class_count) / y.shape[1])

    def compute_squared_errors(self, y: FloatArray, outputs: FloatArray) -> FloatArray:
        return compute_one_hot_distances(y, outputs)

    def discretize_target(self, y: FloatArray) -> tuple[IntArray, tuple[str, ...]]:
        return y.astype(int), self.labels

    def get_strata(self, y: FloatArray) -> IntArray:
        return y.astype(int)

    def count_labels(self, y: FloatArray) -> IntArray:
        return np.bincount(y.astype(int), minlength=self.class_count)

    def compute_smoothed_priors(self, y: FloatArray) -> FloatArray:
        """Return the class frequencies with add-one smoothing."""
        return np.asarray((self.count_labels(y) + 1) / (len(y) + self.class_count))

    def fit_calibration(self, y: FloatArray, outputs: FloatArray) -> Calibration:
        return fit_calibration(y, outputs)

    def predict_baseline(self, y: FloatArray, metric: Metric) -> Predictions:
        """Predict the class frequencies, and the better of the two most frequent labels."""
        priors = self.count_labels(y) / len(y)
        values = np.broadcast_to(priors, (len(y), self.class_count))
        labels = np.argsort(-priors, kind="stable")[: 2 if metric.input_type == "labels" else 1]
        candidates = [Predictions(values, np.full(len(y), label)) for label in labels]
        return max(candidates, key=lambda candidate: metric.sign * metric.score(y, candidate))


def validate_label_counts(target: TargetColumn) -> None:
    """Raise UserError unless `target` has from 2 to `MAX_CLASS_COUNT` usable labels."""
    label_count = len(target.label_counts.labels)
    frequent_count = len(target.label_counts.frequent_indices)
    if max(frequent_count, label_count - frequent_count) > MAX_CLASS_COUNT:
        message = _(
            'Column "{name}" has {count:,} distinct labels, and the limit is {max_count}. Merge '
            "labels, or use {regression} if the values are numbers."
        )
    elif frequent_count < 2:
        message = _(
            'Column "{name}" needs two labels with at least {min_count} rows each. Add rows, or '
            "merge some of its {count} labels."
        )
    else:
        return
    raise UserError(
        message.format(
            name=target.column.name,
            count=label_count,
            min_count=target.min_label_count,
            max_count=MAX_CLASS_COUNT,
            regression=TASK.format_usage("regression"),
        )
    )
