"""A generalised additive model: the linear model on a piecewise-linear basis of each number."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ganeum.i18n import _
from ganeum.learners.base import Learner, Predictor, ProblemSize
from ganeum.learners.linear import fit_dense_weights
from ganeum.preprocessing.asinh_transformer import (
    AsinhTransformer,
    fit_asinh_transformer,
    transform_numeric_targets,
)
from ganeum.preprocessing.feature_selection import compute_relevance
from ganeum.preprocessing.preprocessor import LearnerInputs
from ganeum.preprocessing.training_set import TrainingSet
from ganeum.runtime.arrays import FloatArray, IntArray
from ganeum.runtime.serialization import json_field, record
from ganeum.stats.microaggregation import average_around_ranks
from ganeum.tasks.base import SavedTask

KNOT_COUNT = 5  # for each column, at evenly spaced quantiles
MAX_SPLINE_COLUMNS = 30  # The most relevant columns get knots, and the others stay linear.
MIN_DISTINCT_COUNT = 5
PENALTIES = (0.1, 1.0, 3.0, 10.0, 30.0)


@record(eq=False)
class SplineBasis:
    transformer: AsinhTransformer = json_field("transformer")
    column_indices: IntArray = json_field("column_indices")
    knots: FloatArray = json_field("knots")  # (knots, spline columns)

    def expand(self, x: FloatArray) -> FloatArray:
        x = self.transformer.transform(x)
        return np.hstack([x, *(np.abs(x[:, self.column_indices] - row) / 2 for row in self.knots)])


@record(eq=False)
class AdditivePredictor(Predictor):
    saved_name = "additive"

    basis: SplineBasis = json_field("basis")
    weights: FloatArray = json_field("weights")  # (variants, scores, basis columns)
    biases: FloatArray = json_field("biases")  # (variants, scores)
    task: SavedTask = json_field("class_count")
    target_transformer: AsinhTransformer | None = json_field("target_transformer")  # for numbers
    bias_corrections: FloatArray = json_field("bias_corrections")  # (variants,)

    def predict(self, inputs: LearnerInputs) -> FloatArray:
        raw_scores = self.weights @ self.basis.expand(inputs.selected_matrix).T
        outputs = self.task.loss.to_outputs(raw_scores + self.biases[..., None])
        if self.target_transformer is None:
            return outputs
        return self.target_transformer.inverse_transform(
            outputs, self.bias_corrections[:, None, None]
        )

    def select_variant(self, variant: int) -> Self:
        return replace(
            self,
            weights=self.weights[[variant]],
            biases=self.biases[[variant]],
            bias_corrections=self.bias_corrections[[variant]],
        )

    def describe_stored_data(self) -> str:
        return _("The additive model keeps one curve for each column, and no rows.")


@dataclass(frozen=True, kw_only=True)
class AdditiveLearner(Learner):
    key = "additive"
    aliases = ("gam", "spline", "splines", "가법")
    predictor_type = AdditivePredictor

    penalties: tuple[float, ...] = PENALTIES

    @staticmethod
    def get_title() -> str:
        return _("additive model")

    @classmethod
    def is_too_slow(cls, size: ProblemSize) -> bool:
        return size.is_large

    @classmethod
    def configure(cls, name: str, size: ProblemSize) -> Self:
        learner = cls(name=name, max_row_count=min(size.max_matrix_rows, 20_000))
        return replace(learner, penalties=(3.0,)) if size.needs_single_variant else learner

    def fit(self, training_set: TrainingSet) -> AdditivePredictor:
        x, targets = training_set.inputs.selected_matrix, training_set.target_matrix
        transformer, transformed = transform_numeric_targets(targets, training_set.task)
        if transformer is not None:
            training_set = replace(training_set, y=transformed[:, 0])
        basis = fit_spline_basis(x, transformed)
        columns, corrections = basis.expand(x), np.ones(len(self.penalties))
        weights, biases = fit_dense_weights(columns, training_set, self.penalties)
        if transformer is not None:
            fitted = training_set.task.loss.to_outputs(weights @ columns.T + biases[..., None])
            corrections[:] = transformer.fit_bias_corrections(fitted, targets)
        return AdditivePredictor(
            basis, weights, biases, training_set.task, transformer, corrections
        )


def fit_spline_basis(x: FloatArray, target_matrix: FloatArray) -> SplineBasis:
    transformer = fit_asinh_transformer(x)
    x = transformer.transform(x)
    ordered, relevance = np.sort(x, axis=0), compute_relevance(x, target_matrix)
    indices = np.flatnonzero(
        np.count_nonzero(np.diff(ordered, axis=0), axis=0) >= MIN_DISTINCT_COUNT - 1
    )
    indices = indices[np.argsort(-relevance[indices], kind="stable")[:MAX_SPLINE_COLUMNS]]
    ranks = np.arange(1, KNOT_COUNT + 1) * len(x) // (KNOT_COUNT + 1)
    # Averaging and rounding keep a knot from being one row's value. The columns are standardised.
    knots = [
        average_around_ranks(ordered[:, indices], np.array(rank), np.array(len(x) - 1))
        for rank in ranks
    ]
    return SplineBasis(transformer, indices, np.round(knots, 2))
