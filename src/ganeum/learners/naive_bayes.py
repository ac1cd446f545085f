"""Naive Bayes: Gaussian for numbers, Bernoulli for indicators, and the text model for terms."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ganeum.i18n import _
from ganeum.i18n.notes import MIN_SHARED_ROW_COUNT
from ganeum.learners.base import Learner, Predictor, ProblemSize
from ganeum.preprocessing.preprocessor import LearnerInputs
from ganeum.preprocessing.training_set import TrainingSet
from ganeum.probability.softmax import softmax
from ganeum.runtime.arrays import FloatArray
from ganeum.runtime.serialization import json_field, record
from ganeum.tasks import ClassificationTask, Task

# Likelihood tempering factors; values below 1 offset correlated features.
TEMPERING_FACTORS = (1.0, 0.5, 0.25, 0.12, 0.05)


@record(eq=False)
class NaiveBayesPredictor(Predictor):
    """A column x adds `linear * x + quadratic * x²` to a class's log-likelihood."""

    saved_name = "naive_bayes"

    log_priors: FloatArray = json_field("log_priors")  # (classes,)
    constants: FloatArray = json_field("constants")  # (classes,)
    linear: FloatArray = json_field("linear")  # (classes, columns)
    quadratic: FloatArray = json_field("quadratic")
    tempering_factors: tuple[float, ...] = json_field("tempering_factors")

    def predict(self, inputs: LearnerInputs) -> FloatArray:
        x, text_model = _get_columns(inputs), inputs.preprocessor.text_model
        log_likelihoods = self.constants + x @ self.linear.T + x**2 @ self.quadratic.T
        if text_model is not None:
            log_likelihoods += inputs.terms @ text_model.log_likelihoods.astype(float)
        return softmax(self.log_priors + np.multiply.outer(self.tempering_factors, log_likelihoods))

    def select_variant(self, variant: int) -> Self:
        return replace(self, tempering_factors=(self.tempering_factors[variant],))

    def describe_stored_data(self) -> str:
        return _("Naive Bayes keeps each label's averages and shares, and no rows.")


@dataclass(frozen=True, kw_only=True)
class NaiveBayesLearner(Learner):
    key = "naive_bayes"
    aliases = ("bayes", "nb", "나이브베이즈")
    predictor_type = NaiveBayesPredictor
    prior_blend_weight = 0.0
    uses_terms = True

    tempering_factors: tuple[float, ...] = TEMPERING_FACTORS

    @staticmethod
    def get_title() -> str:
        return _("naive Bayes")

    @classmethod
    def supports(cls, task: Task) -> bool:
        return isinstance(task, ClassificationTask)

    @classmethod
    def configure(cls, name: str, size: ProblemSize) -> Self:
        learner = cls(name=name, max_row_count=min(size.max_matrix_rows, 200_000))
        return replace(learner, tempering_factors=(0.5,)) if size.needs_single_variant else learner

    def fit(self, training_set: TrainingSet) -> NaiveBayesPredictor:
        x, indicators = _get_columns(training_set.inputs), training_set.target_matrix
        counts = indicators.sum(axis=0)
        # The moments of a rarer class would reveal its rows, so it gets those of all rows. Its rows
        # are divided among the other classes, or subtracting these from the total would give them.
        is_common = counts >= MIN_SHARED_ROW_COUNT
        class_fractions = counts * is_common / np.maximum(counts @ is_common, 1)
        indicators = indicators * is_common + np.outer(indicators @ ~is_common, class_fractions)
        sizes = indicators.sum(axis=0)[:, None] + 1  # with one average pseudo-row
        means = (indicators.T @ x + x.mean(axis=0)) / sizes
        mean_squares = (indicators.T @ x**2 + (x**2).mean(axis=0)) / sizes
        variances = np.maximum(mean_squares - means**2, 0) + 0.01
        rates = np.clip(means, 1e-4, 1 - 1e-4)
        is_binary = ((x == 0) | (x == 1)).all(axis=0)
        gaussian_constants = -(means**2 / variances + np.log(variances)) / 2
        return NaiveBayesPredictor(
            log_priors=np.log((counts + 1e-3) / len(x)),
            constants=np.where(is_binary, np.log1p(-rates), gaussian_constants).sum(axis=1),
            linear=np.where(is_binary, np.log(rates / (1 - rates)), means / variances),
            quadratic=np.where(is_binary, 0, -0.5 / variances),
            tempering_factors=self.tempering_factors,
        )


def _get_columns(inputs: LearnerInputs) -> FloatArray:
    """Omit the derived scores, which would count the levels and terms twice."""
    return inputs.matrix[:, : inputs.preprocessor.encoder.column_count]
