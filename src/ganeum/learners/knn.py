"""k-nearest neighbours."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ganeum.i18n import _
from ganeum.learners.base import CapacityAxis, Learner, Predictor, ProblemSize
from ganeum.learners.neighbor_search import find_nearest_neighbors
from ganeum.preprocessing.preprocessor import LearnerInputs
from ganeum.preprocessing.training_set import TrainingSet
from ganeum.runtime.arrays import FloatArray, IntArray
from ganeum.runtime.serialization import json_field, record
from ganeum.tasks.base import SavedTask

K_VALUES = (1, 3, 5, 9, 15, 25, 45)
QUANTIZATION_SCALE, MAX_QUANTIZED_VALUE = 64, 2_000


@record(eq=False)
class KnnPredictor(Predictor):
    saved_name = "knn"

    points: IntArray = json_field("points")  # (rows, columns) quantised training rows
    y: FloatArray = json_field("y")
    task: SavedTask = json_field("class_count")
    k_values: tuple[int, ...] = json_field("k_values")

    def predict(self, inputs: LearnerInputs) -> FloatArray:
        k_values, queries = np.minimum(self.k_values, len(self.y)), quantize(inputs.selected_matrix)
        y = self.y[find_nearest_neighbors(queries, self.points, int(k_values.max()))]  # (rows, k)
        return np.stack([self.task.average_targets(y[:, :k]) for k in k_values])

    def select_variant(self, variant: int) -> Self:
        return replace(self, k_values=(self.k_values[variant],))

    def describe_stored_data(self) -> str:
        message = _("Nearest neighbours keeps {count:,} training rows, with their targets.")
        return message.format(count=len(self.y))

    def is_consistent(self) -> bool:
        has_valid_labels = (
            not self.task.labels or np.isin(self.y, range(self.task.class_count)).all()
        )
        return (
            len(self.y) == len(self.points) and len(self.k_values) == 1 and bool(has_valid_labels)
        )


@dataclass(frozen=True, kw_only=True)
class KnnLearner(Learner):
    key = "knn"
    aliases = (
        *("kneighbors", "neighbors", "nearestneighbors"),
        *("kneighbours", "neighbours", "nearestneighbours"),
    )
    predictor_type = KnnPredictor
    prior_blend_weight = 0.0
    stores_rows = True

    k_values: tuple[int, ...] = K_VALUES

    @staticmethod
    def get_title() -> str:
        return _("nearest neighbours")

    @classmethod
    def configure(cls, name: str, size: ProblemSize) -> Self:
        learner = cls(name=name, max_row_count=min(size.max_matrix_rows, 5_000))
        return replace(learner, k_values=(15,)) if size.needs_single_variant else learner

    def get_capacity_axis(self, has_text: bool) -> CapacityAxis:
        return CapacityAxis("k", self.k_values, -1)

    def fit(self, training_set: TrainingSet) -> KnnPredictor:
        order = np.random.default_rng(training_set.seed).permutation(len(training_set))  # for ties
        points = quantize(training_set.inputs.selected_matrix[order])
        return KnnPredictor(points, training_set.y[order], training_set.task, self.k_values)


def quantize(x: FloatArray) -> IntArray:
    """Integer coordinates make distances exact, so that rounding never decides a neighbour."""
    scaled = np.clip(x * QUANTIZATION_SCALE, -MAX_QUANTIZED_VALUE, MAX_QUANTIZED_VALUE)
    return np.rint(scaled).astype(np.int16)
