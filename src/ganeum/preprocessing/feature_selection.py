"""Univariate feature selection, which limits the slower learners' work on wide tables.

It is fitted on training rows only: selecting on all rows would bias every score upward.
"""

import numpy as np

from ganeum.datasets.features import Features
from ganeum.preprocessing.encoder import Encoder
from ganeum.runtime.arrays import FloatArray, IntArray
from ganeum.runtime.serialization import json_field, record

MAX_SELECTED_COLUMNS = 150


@record(eq=False)
class FeatureSelection:
    column_indices: IntArray = json_field("column_indices")  # in the encoded matrix
    weights: FloatArray = json_field("weights")  # for those columns, increasing with relevance
    # In [categories, numbers, derived scores].
    source_indices: IntArray = json_field("source_indices")


def compute_relevance(x: FloatArray, target_matrix: FloatArray) -> FloatArray:
    """Return each column's association with the target, or its magnitude's, scaled to at most 1."""
    target_matrix = target_matrix - target_matrix.mean(axis=0)

    def compute_explained_variance(values: FloatArray) -> FloatArray:
        square_sums = np.einsum("rc,rc->c", values, values) - len(values) * values.mean(axis=0) ** 2
        covariances: FloatArray = ((target_matrix.T @ values) ** 2).sum(axis=0)
        return np.asarray(covariances / (np.abs(square_sums) + 1e-6))

    explained = np.maximum(compute_explained_variance(x), compute_explained_variance(np.abs(x)) / 2)
    explained += 1e-12
    return np.asarray(np.sqrt(explained / explained.max(initial=1e-12)))


def select_features(
    x: FloatArray, target_matrix: FloatArray, encoder: Encoder, features: Features
) -> FeatureSelection:
    relevance = compute_relevance(x, target_matrix)
    column_indices = _find_most_relevant(relevance)
    weights = relevance[column_indices] / np.sqrt(np.mean(relevance[column_indices] ** 2))

    category_count, number_count = features.codes.shape[1], len(encoder.medians)
    score_count = x.shape[1] - encoder.column_count
    column_sources = [
        category_count + np.arange(number_count),
        category_count + encoder.indicator_indices,
        encoder.one_hot_categories,
        category_count + number_count + np.arange(score_count),
    ]
    source_relevance = np.zeros(category_count + number_count + score_count)
    np.maximum.at(source_relevance, np.concatenate(column_sources), relevance)
    return FeatureSelection(column_indices, weights, _find_most_relevant(source_relevance))


def _find_most_relevant(relevance: FloatArray) -> IntArray:
    return np.sort(np.argsort(-relevance, kind="stable")[:MAX_SELECTED_COLUMNS])
