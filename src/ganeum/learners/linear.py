"""The L2-penalised linear model: logistic or ridge regression, by the task's loss."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ganeum.datasets.text import SparseMatrix
from ganeum.i18n import _
from ganeum.learners.base import CapacityAxis, Learner, Predictor, ProblemSize
from ganeum.learners.conjugate_gradient import minimize_penalized_loss
from ganeum.preprocessing.feature_selection import MAX_SELECTED_COLUMNS, compute_relevance
from ganeum.preprocessing.preprocessor import LearnerInputs
from ganeum.preprocessing.training_set import TrainingSet
from ganeum.runtime.arrays import FloatArray
from ganeum.runtime.serialization import json_field, record
from ganeum.tasks.base import SavedTask

PENALTIES = (0.03, 0.3, 3.0, 30.0, 300.0)
TEXT_PENALTIES = (0.03, 0.3)  # for cross-entropy
QUADRATIC_TEXT_PENALTY_FACTOR = 5  # Squared error has about five times the curvature.
ADAPTIVE_PENALTIES = (0.03, 0.3, 3.0)  # of the most relevant column
MAX_COLUMNS_TO_DECORRELATE = 300


@record(eq=False)
class LinearPredictor(Predictor):
    saved_name = "linear"

    weights: FloatArray = json_field("weights")  # (variants, scores, columns)
    biases: FloatArray = json_field("biases")  # (variants, scores)
    term_weights: FloatArray | None = json_field("term_weights")  # (variants, scores, terms)
    task: SavedTask = json_field("class_count")

    def predict(self, inputs: LearnerInputs) -> FloatArray:
        raw_scores: FloatArray = self.weights @ _get_columns(inputs).T + self.biases[..., None]
        if self.term_weights is not None:
            terms = _normalize_terms(inputs)
            raw_scores += np.stack(
                [(terms @ weights.T.astype(float)).T for weights in self.term_weights]
            )
        return self.task.loss.to_outputs(raw_scores)

    def select_variant(self, variant: int) -> Self:
        term_weights = None if self.term_weights is None else self.term_weights[[variant]]
        weights, biases = self.weights[[variant]], self.biases[[variant]]
        return replace(self, weights=weights, biases=biases, term_weights=term_weights)

    def describe_stored_data(self) -> str:
        return _("The linear model keeps weights, and no rows.")


@dataclass(frozen=True, kw_only=True)
class LinearLearner(Learner):
    key = "linear"
    aliases = (
        "logistic",
        "logisticregression",
        "logreg",
        "linearregression",
        "ridge",
        "lr",
        "선형",
    )
    predictor_type = LinearPredictor
    uses_terms = True

    has_adaptive_variants: bool = False  # whose penalties grow as a column's relevance falls
    penalties: tuple[float, ...] = PENALTIES
    text_penalties: tuple[float, ...] = TEXT_PENALTIES

    @staticmethod
    def get_title() -> str:
        return _("linear model")

    @classmethod
    def configure(cls, name: str, size: ProblemSize) -> Self:
        max_row_count = min(size.max_matrix_rows, 3_000_000 // (size.task.output_count + 3))
        learner = cls(name=name, max_row_count=max_row_count)
        if size.needs_single_variant:
            return replace(learner, penalties=(3.0,), text_penalties=(0.1,))
        is_wide = size.encoded_column_count > MAX_SELECTED_COLUMNS
        return replace(learner, has_adaptive_variants=is_wide)

    def get_capacity_axis(self, has_text: bool) -> CapacityAxis:
        return CapacityAxis("penalty", self.text_penalties if has_text else self.penalties, -1)

    def fit(self, training_set: TrainingSet) -> LinearPredictor:
        columns, task = _get_columns(training_set.inputs), training_set.task
        if not training_set.inputs.features.texts:
            solution = fit_dense_weights(
                columns, training_set, self.penalties, self.has_adaptive_variants
            )
            return LinearPredictor(*solution, None, task)
        design = _DenseDesign.build(columns, decorrelates=not self.has_adaptive_variants)
        coefficients = self._solve_with_terms(design.x, training_set)
        term_weights = coefficients[..., design.x.shape[1] :]
        return LinearPredictor(*design.restore_weights(coefficients), term_weights, task)

    def _solve_with_terms(self, x: FloatArray, training_set: TrainingSet) -> FloatArray:
        from scipy.sparse import csr_array, hstack

        terms = _normalize_terms(training_set.inputs)
        term_ones = np.ones(terms.shape[1])
        column_factors = np.concatenate([np.full(x.shape[1] - 1, 10), [1e-3], term_ones])
        penalties = np.outer(self.text_penalties, column_factors)
        if training_set.task.loss.is_quadratic:
            penalties *= QUADRATIC_TEXT_PENALTY_FACTOR
        preconditioner = penalties + np.append(_estimate_curvatures(x, training_set), term_ones)
        design = hstack([csr_array(x), terms], "csr", np.float32)
        return _solve(design, training_set, penalties, preconditioner, max_step_count=12)


@dataclass(frozen=True, eq=False)
class _DenseDesign:
    x: FloatArray  # (rows, columns + 1) centred and rotated, with a last column of ones
    means: FloatArray
    rotation: FloatArray | None

    @staticmethod
    def build(columns: FloatArray, decorrelates: bool) -> _DenseDesign:
        means, column_count = columns.mean(axis=0), columns.shape[1]
        x = np.ones((len(columns), column_count + 1), np.float32)
        centered, rotation = np.subtract(columns, means, out=x[:, :column_count]), None
        if decorrelates and column_count <= MAX_COLUMNS_TO_DECORRELATE:
            # With uncorrelated columns, the solver converges in a few steps.
            rotation = np.linalg.eigh((centered.T @ centered).astype(float))[1]
            centered[:] = centered @ rotation.astype(np.float32)
        return _DenseDesign(x, means, rotation)

    def restore_weights(self, coefficients: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return the weights and biases for the original columns."""
        weights = coefficients[..., : len(self.means)].astype(float)
        weights = weights if self.rotation is None else weights @ self.rotation.T
        return weights, coefficients[..., len(self.means)] - weights @ self.means


def fit_dense_weights(
    columns: FloatArray,
    training_set: TrainingSet,
    penalties: tuple[float, ...],
    has_adaptive_variants: bool = False,
) -> tuple[FloatArray, FloatArray]:
    """Return the (variants, scores, columns) weights and the (variants, scores) biases."""
    design = _DenseDesign.build(columns, decorrelates=not has_adaptive_variants)
    by_column = np.outer(penalties, np.ones(design.x.shape[1]))
    if has_adaptive_variants:
        relevance = compute_relevance(design.x, training_set.target_matrix) + 0.01
        adaptive = np.outer(ADAPTIVE_PENALTIES, relevance**-6)
        by_column = np.vstack([by_column[1:], 10 * by_column[-1], adaptive])
    by_column[:, -1] = 1e-4
    preconditioner = by_column + _estimate_curvatures(design.x, training_set)
    return design.restore_weights(_solve(design.x, training_set, by_column, preconditioner, 30))


def _estimate_curvatures(x: FloatArray, training_set: TrainingSet) -> FloatArray:
    """Return the loss's approximate second derivative along each column."""
    task = training_set.task
    return np.asarray(
        np.einsum("rc,rc->c", x, x) * task.loss.get_typical_curvature(task.output_count)
    )


def _solve(
    x: Any,
    training_set: TrainingSet,
    penalties: FloatArray,
    preconditioner: FloatArray,
    max_step_count: int,
) -> FloatArray:
    loss = training_set.task.loss
    return minimize_penalized_loss(
        x,
        np.ascontiguousarray(loss.to_score_targets(training_set.target_matrix), np.float32),
        loss,
        penalties[:, None].astype(np.float32),
        preconditioner[:, None].astype(np.float32),
        max_step_count,
        training_set.cancellation,
    )


def _get_columns(inputs: LearnerInputs) -> FloatArray:
    """Omit the text model's scores, since this learner has its own weight for each term."""
    fitted = inputs.preprocessor
    encoding_count = sum(encoder.deviations.shape[1] for encoder in fitted.target_encoders)
    return inputs.matrix[:, : fitted.encoder.column_count + encoding_count]


def _normalize_terms(inputs: LearnerInputs) -> SparseMatrix:
    """Scale each term by its weight, and each row to unit length."""
    terms, text_model = inputs.terms.copy(), inputs.preprocessor.text_model
    assert text_model is not None
    norms = np.sqrt(terms @ text_model.term_weights**2)
    terms.data = text_model.term_weights[terms.indices] / np.repeat(norms, np.diff(terms.indptr))
    return terms
