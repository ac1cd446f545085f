"""`Preprocessor`: all fitted transformations, and the `LearnerInputs` that they produce."""

from dataclasses import dataclass

import numpy as np

from ganeum.datasets.features import Features
from ganeum.datasets.text import SparseMatrix
from ganeum.i18n import _
from ganeum.preprocessing.encoder import Encoder
from ganeum.preprocessing.feature_selection import FeatureSelection
from ganeum.preprocessing.target_encoding import TargetEncoder
from ganeum.preprocessing.text_model import TextModel
from ganeum.runtime.arrays import FloatArray, IntArray
from ganeum.runtime.serialization import json_field, record


@record(eq=False)
class Preprocessor:
    """*Derived scores* are the target encodings, followed by the text model's scores."""

    encoder: Encoder = json_field("encoder")
    target_encoders: tuple[TargetEncoder, ...] = json_field("target_encoders")
    text_model: TextModel | None = json_field("text_model")
    score_centers: FloatArray = json_field("score_centers")  # (derived scores,)
    score_scales: FloatArray = json_field("score_scales")
    target_center: float = json_field("target_center")  # from `Task.standardize_target`
    target_scale: float = json_field("target_scale")
    # If wide.
    feature_selection: FeatureSelection | None = json_field("feature_selection", default=None)

    @property
    def column_count(self) -> int:
        return self.encoder.column_count + len(self.score_centers)

    def transform(self, features: Features) -> LearnerInputs:
        scores: list[FloatArray] = [np.empty((len(features), 0))]
        scores += [encoder.encode(features) for encoder in self.target_encoders]
        terms = None
        if self.text_model is not None:
            terms = self.text_model.vectorize(features)
            scores.append(self.text_model.compute_scores(terms))
        return LearnerInputs(self, features, np.hstack(scores), terms)

    def describe_stored_data(self) -> list[str]:
        """Return sentences that tell the user what this holds of the training data."""
        sentences = [_("The model keeps each column's name, typical values, range and categories.")]
        if self.target_encoders:
            sentences.append(
                _("For a column of many categories, it keeps each one's average target.")
            )
        if self.text_model is not None:
            message = _(
                "It keeps a vocabulary of {count:,} words and pieces of words. They are stored as "
                "codes, but anyone can check whether a given word is among them."
            )
            sentences.append(message.format(count=len(self.text_model.term_weights)))
        return sentences


@dataclass(eq=False)
class LearnerInputs:
    preprocessor: Preprocessor
    features: Features
    derived_scores: FloatArray  # (rows, derived scores)
    terms: SparseMatrix  # (rows, terms), or None without text
    _matrix: FloatArray | None = None

    def __len__(self) -> int:
        return len(self.features)

    @property
    def matrix(self) -> FloatArray:
        """The encoded features, then the standardised derived scores. Built on first use."""
        if self._matrix is None:
            fitted = self.preprocessor
            matrix = fitted.encoder.encode(self.features)
            if self.derived_scores.shape[1]:
                scores = (self.derived_scores - fitted.score_centers) / fitted.score_scales
                matrix = np.hstack([matrix, scores])
            self._matrix = matrix if matrix.shape[1] else np.zeros((len(self), 1))
        return self._matrix

    @property
    def selected_matrix(self) -> FloatArray:
        """`matrix` after feature selection and weighting, if there is any."""
        if (selection := self.preprocessor.feature_selection) is None:
            return self.matrix
        return self.matrix[:, selection.column_indices] * selection.weights

    def take(self, row_indices: IntArray) -> LearnerInputs:
        return LearnerInputs(
            self.preprocessor,
            self.features.take(row_indices),
            self.derived_scores[row_indices],
            None if self.terms is None else self.terms[row_indices],
            None if self._matrix is None else self._matrix[row_indices],
        )
