"""Kernel ridge regression with a Nyström-approximated Matérn kernel, plus a linear kernel.

The landmarks are centroids of several rows, so the model stores no row. A preliminary fit
estimates each column's relevance, by which distances are then weighted. For classification,
each class indicator is regressed.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ganeum.i18n import _
from ganeum.i18n.notes import MIN_SHARED_ROW_COUNT
from ganeum.learners.base import Learner, Predictor, ProblemSize
from ganeum.preprocessing.asinh_transformer import (
    AsinhTransformer,
    fit_asinh_transformer,
    transform_numeric_targets,
)
from ganeum.preprocessing.preprocessor import LearnerInputs
from ganeum.preprocessing.training_set import TrainingSet
from ganeum.runtime.arrays import FloatArray
from ganeum.runtime.serialization import json_field, record
from ganeum.stats.microaggregation import compute_centroids

LANDMARK_COUNT = 300
LANDMARK_RESOLUTION = 0.1  # in standard deviations of each column
RELEVANCE_ROW_COUNT = 1_000  # for the preliminary fit


@record(eq=False)
class KernelRidgePredictor(Predictor):
    saved_name = "kernel_ridge"

    input_transformer: AsinhTransformer = json_field("input_transformer")
    column_weights: FloatArray = json_field("column_weights")  # (columns,)
    landmarks: FloatArray = json_field("landmarks")  # (landmarks, columns)
    bandwidths: tuple[float, ...] = json_field("bandwidths")
    # (bandwidths, penalties, landmarks and then any linear terms, outputs)
    coefficients: FloatArray = json_field("coefficients")
    intercepts: FloatArray = json_field("intercepts")  # (outputs,)
    target_transformer: AsinhTransformer | None = json_field("target_transformer")  # for numbers
    # Retransformation bias correction for each (bandwidth, penalty) pair.
    bias_corrections: FloatArray = json_field("bias_corrections")
    has_row_landmarks: bool = json_field("has_row_landmarks", default=False)  # as in format 1
    has_linear_terms: bool = json_field("has_linear_terms", default=False)

    def predict(self, inputs: LearnerInputs) -> FloatArray:
        x = self.input_transformer.transform(inputs.selected_matrix) * self.column_weights
        distances = compute_distances(x, self.landmarks)
        linear_terms = x - self.landmarks.mean(axis=0) if self.has_linear_terms else x[:, :0]
        by_bandwidth = [
            np.hstack([compute_matern_kernel(distances / bandwidth), linear_terms]) @ coefficients
            for bandwidth, coefficients in zip(self.bandwidths, self.coefficients, strict=True)
        ]
        outputs = self.intercepts + np.concatenate(by_bandwidth)
        if self.target_transformer is not None:
            corrections = self.bias_corrections[:, None, None]
            return self.target_transformer.inverse_transform(outputs, corrections)
        outputs = np.clip(outputs, 1e-4, 1)
        return np.asarray(outputs / outputs.sum(axis=2, keepdims=True))

    def select_variant(self, variant: int) -> Self:
        bandwidth_index, penalty_index = divmod(variant, self.coefficients.shape[1])
        return replace(
            self,
            bandwidths=(self.bandwidths[bandwidth_index],),
            coefficients=self.coefficients[bandwidth_index, penalty_index][None, None],
            bias_corrections=self.bias_corrections[[variant]],
        )

    def describe_stored_data(self) -> str:
        if self.has_row_landmarks:
            message = _(
                "Kernel ridge keeps {count:,} training rows, and weights that follow their targets."
            )
        else:
            message = _("Kernel ridge keeps {count:,} averages of {min_count} or more rows each.")
        return message.format(count=len(self.landmarks), min_count=MIN_SHARED_ROW_COUNT)


@dataclass(frozen=True, kw_only=True)
class KernelRidgeLearner(Learner):
    key = "kernel_ridge"
    aliases = ("kernel", "krr", "커널릿지")
    predictor_type = KernelRidgePredictor

    bandwidths: tuple[float, ...] = (0.7, 2.0)  # in units of the typical distance between rows
    penalties: tuple[float, ...] = (0.003, 0.05, 0.7)

    @staticmethod
    def get_title() -> str:
        return _("kernel ridge")

    @classmethod
    def is_too_slow(cls, size: ProblemSize) -> bool:
        return size.is_large

    @classmethod
    def configure(cls, name: str, size: ProblemSize) -> Self:
        learner = cls(name=name, max_row_count=min(size.max_matrix_rows, 5_000))
        if size.needs_single_variant:
            return replace(learner, bandwidths=(1.0,), penalties=(0.1,))
        return learner

    def fit(self, training_set: TrainingSet) -> KernelRidgePredictor:
        order = np.random.default_rng(training_set.seed).permutation(len(training_set))
        x, targets = training_set.inputs.selected_matrix[order], training_set.target_matrix[order]
        input_transformer = fit_asinh_transformer(x)
        target_transformer, transformed = transform_numeric_targets(targets, training_set.task)
        intercepts = transformed.mean(axis=0)
        x, centered = input_transformer.transform(x), transformed - intercepts
        column_weights = _fit_column_weights(
            x[:RELEVANCE_ROW_COUNT], centered[:RELEVANCE_ROW_COUNT]
        )
        x = x * column_weights

        groups = training_set.dataset.groups
        landmarks = compute_centroids(x, None if groups is None else groups[order], LANDMARK_COUNT)
        # If one row of a cluster has a non-zero value, an exact mean would give that value.
        steps = LANDMARK_RESOLUTION * np.maximum(x.std(axis=0), 1e-12)
        landmarks = np.round(landmarks / steps) * steps
        distances = compute_distances(x, landmarks)
        landmark_distances = compute_distances(landmarks, landmarks)
        linear_terms, gram = x - landmarks.mean(axis=0), np.eye(len(landmarks) + x.shape[1])
        coefficients, fitted = [], []
        for bandwidth in self.bandwidths:
            training_set.cancellation.raise_if_cancelled()
            kernel = np.hstack([compute_matern_kernel(distances / bandwidth), linear_terms])
            landmark_kernel = compute_matern_kernel(landmark_distances / bandwidth)
            gram[: len(landmarks), : len(landmarks)] = landmark_kernel
            coefficients.append(_solve_coefficients(kernel, gram, centered, self.penalties))
            fitted.append(kernel @ coefficients[-1] + intercepts)
        corrections: FloatArray = np.ones(len(self.bandwidths) * len(self.penalties))
        if target_transformer is not None:
            corrections = target_transformer.fit_bias_corrections(np.concatenate(fitted), targets)
        return KernelRidgePredictor(
            input_transformer,
            column_weights,
            landmarks,
            self.bandwidths,
            np.stack(coefficients),
            intercepts,
            target_transformer,
            corrections,
            has_linear_terms=True,
        )


def compute_distances(first: FloatArray, second: FloatArray) -> FloatArray:
    """Return the (len(first), len(second)) Euclidean distances."""
    squares = first @ (-2 * second.T)
    squares += np.einsum("rc,rc->r", first, first)[:, None]
    squares += np.einsum("rc,rc->r", second, second)
    return np.asarray(np.sqrt(np.abs(squares, out=squares), out=squares))


def compute_matern_kernel(distances: FloatArray) -> FloatArray:
    """Return the Matérn 3/2 kernel, which has heavier tails than the Gaussian kernel."""
    kernel: FloatArray = np.exp(-distances)
    kernel += kernel * distances
    return kernel


def _solve_coefficients(
    kernel: FloatArray, gram: FloatArray, targets: FloatArray, penalties: tuple[float, ...]
) -> FloatArray:
    """Return (penalties, landmarks, outputs). `gram` is the kernel between the landmarks."""
    system = kernel.T @ kernel + 1e-6 * np.eye(len(gram)) + np.multiply.outer(penalties, gram)
    return np.linalg.solve(system, (kernel.T @ targets)[None])


def _fit_column_weights(x: FloatArray, targets: FloatArray) -> FloatArray:
    """Weight each column by the mean squared gradient of a preliminary Gaussian-kernel fit."""

    def normalize_weights(weights: FloatArray) -> FloatArray:  # Rows are then about 1 apart.
        return np.asarray(weights / np.sqrt(2 * (weights**2 @ x.var(axis=0)) + 1e-6))

    scaled = x * normalize_weights(np.ones(x.shape[1]))
    landmarks = scaled[: LANDMARK_COUNT * 2 // 3]
    kernel = np.exp(-(compute_distances(scaled, landmarks) ** 2))
    coefficients = _solve_coefficients(kernel, kernel[: len(landmarks)], targets, (0.3,))[0]
    kernel, sensitivities = kernel[: len(landmarks)], np.full(x.shape[1], 1e-30)
    for output in coefficients.T:
        gradients = (kernel * output) @ landmarks - (kernel @ output)[:, None] * landmarks
        sensitivities += (gradients**2).sum(axis=0)
    return normalize_weights((sensitivities / sensitivities.mean() + 0.01) ** 0.35)
