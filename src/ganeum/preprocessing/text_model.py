"""A naive Bayes model of the text columns.

    log-odds of a class = its prior log-odds + the log likelihood ratio of each term present

A numeric target is first discretised into its lower and upper half.
"""

import numpy as np

from ganeum.datasets.dataset import Dataset
from ganeum.datasets.features import Features
from ganeum.datasets.text import SparseMatrix, TokenizedText
from ganeum.i18n.notes import MIN_SHARED_ROW_COUNT
from ganeum.runtime.arrays import FloatArray, IntArray
from ganeum.runtime.serialization import json_field, record

MAX_WEIGHT_COUNT = 2_000_000  # terms times classes; the rarest terms are dropped beyond it
MAX_TERM_OCCURRENCES = 30_000_000  # in the rows of one fit
SMOOTHING_COUNT = 0.5  # added to every term for a class of average size


@record(eq=False)
class TextModel:
    vocabularies: tuple[IntArray, ...] = json_field("vocabularies")  # each column's sorted hashes
    log_priors: FloatArray = json_field("log_priors")  # (classes,)
    # (terms, classes), with the columns' terms concatenated
    log_likelihoods: FloatArray = json_field("log_likelihoods")
    # (terms,) larger for rare and discriminative terms; the linear learner scales by them
    term_weights: FloatArray = json_field("term_weights")

    def vectorize(self, features: Features) -> SparseMatrix:
        """Return a (rows, terms) matrix that is 1 where a row contains a vocabulary term."""
        columns = zip(features.texts, self.vocabularies, strict=True)
        return _stack_columns(
            [align_terms(text, text.compute_term_presence(), hashes) for text, hashes in columns]
        )

    def compute_scores(self, terms: SparseMatrix) -> FloatArray:
        return _compute_scores(terms, self.log_likelihoods)


def compute_max_text_rows(features: Features) -> int:
    """Return how many rows one fit may use without exceeding `MAX_TERM_OCCURRENCES`."""
    occurrence_count = sum(
        int(np.diff(text.word_terms.indptr)[text.row_words.indices].sum())
        for text in features.texts
    )
    return min(
        len(features), max(len(features) * MAX_TERM_OCCURRENCES // (occurrence_count + 1), 100)
    )


def fit_text_model(dataset: Dataset) -> tuple[TextModel, SparseMatrix]:
    """Return the model and the training rows' term matrix. `dataset` has a text column."""
    indicators, texts = build_class_indicators(dataset), dataset.features.texts
    max_term_count = MAX_WEIGHT_COUNT // indicators.shape[1] // len(texts)
    vocabularies, matrices = [], []
    for text in texts:
        presence = text.compute_term_presence()
        row_counts = np.bincount(presence.indices, minlength=len(text.term_hashes))
        term_indices = np.flatnonzero(row_counts >= MIN_SHARED_ROW_COUNT)
        if len(term_indices) > max_term_count:
            term_indices = np.sort(np.argsort(-row_counts, kind="stable")[:max_term_count])
        vocabularies.append(text.term_hashes[term_indices])
        matrices.append(presence[:, term_indices])
    terms = _stack_columns(matrices)
    counts = terms.T @ indicators
    log_likelihoods = _compute_log_likelihoods(counts)
    inverse_frequencies = 1 + np.log(len(dataset) / counts.sum(axis=1))
    weights = np.sqrt(inverse_frequencies * (np.ptp(log_likelihoods, axis=1) + 0.01))
    log_priors = np.log((indicators.sum(axis=0, dtype=float) + 1e-3) / len(dataset))
    model = TextModel(tuple(vocabularies), log_priors, log_likelihoods, weights.astype(np.float32))
    return model, terms


def cross_fit_text_scores(dataset: Dataset, terms: SparseMatrix, parts: IntArray) -> FloatArray:
    """Score each row with a model that excludes its part, so that it resembles a new row."""
    indicators = build_class_indicators(dataset)
    counts = terms.T @ indicators
    scores = np.zeros((len(dataset), _compute_scores(terms[:0], counts).shape[1]))
    for row_indices in (np.flatnonzero(parts == part) for part in np.unique(parts)):
        part_terms = terms[row_indices]
        other_counts = counts - part_terms.T @ indicators[row_indices]
        scores[row_indices] = _compute_scores(part_terms, _compute_log_likelihoods(other_counts))
    return scores


def build_class_indicators(dataset: Dataset) -> FloatArray:
    """Return the (rows, classes) one-hot matrix of the discretised target."""
    classes, names = dataset.task.discretize_target(dataset.y)
    return np.eye(len(names), dtype=np.float32).take(classes, axis=0)


def align_terms(text: TokenizedText, matrix: SparseMatrix, hashes: IntArray) -> SparseMatrix:
    """Reindex the columns of `matrix` from the terms of `text` to `hashes`. Resizes `matrix`."""
    term_count, indices = len(text.term_hashes), np.searchsorted(text.term_hashes, hashes)
    is_shared = indices < term_count
    is_shared[is_shared] = text.term_hashes[indices[is_shared]] == hashes[is_shared]
    matrix.resize(matrix.shape[0], term_count + 1)  # an empty column, for terms absent from `text`
    return matrix[:, np.where(is_shared, indices, term_count)]


def _compute_log_likelihoods(counts: FloatArray) -> FloatArray:
    """Smoothing is proportional to class size, so an unseen term is evidence for no class."""
    totals = counts.sum(axis=0, dtype=float) + 1
    smoothed = counts + SMOOTHING_COUNT * len(totals) * totals / totals.sum()
    logs: FloatArray = np.log(smoothed / totals)
    return np.asarray(logs - logs.mean(axis=1, keepdims=True), np.float32)


def _compute_scores(terms: SparseMatrix, log_likelihoods: FloatArray) -> FloatArray:
    """Return the evidence for each class (only the second, of two), normalised for text length."""
    weights = log_likelihoods[:, 1:] if log_likelihoods.shape[1] == 2 else log_likelihoods
    scores: FloatArray = terms @ weights.astype(float) / np.sqrt(np.diff(terms.indptr) + 1)[:, None]
    return scores


def _stack_columns(matrices: list[SparseMatrix]) -> SparseMatrix:
    from scipy.sparse import hstack  # Tables without text do not pay for this import.

    return hstack(matrices, "csr") if matrices[1:] else matrices[0]
