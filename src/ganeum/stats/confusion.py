"""Confusion matrices, and the metrics that follow from their margins.

Margins have the shape (..., 3, classes): each class's correct, predicted and actual counts.
"""

import numpy as np

from ganeum.runtime.arrays import FloatArray, IntArray


def compute_confusion_matrix(
    actual: FloatArray | IntArray, predicted: FloatArray | IntArray, class_count: int
) -> IntArray:
    """Return (classes, classes) counts, with a row for each actual class."""
    cells = actual.astype(np.intp) * class_count + predicted.astype(np.intp)
    return np.bincount(cells, minlength=class_count**2).reshape(class_count, class_count)


def compute_margins(matrix: IntArray | FloatArray) -> FloatArray:
    correct = np.diagonal(matrix, axis1=-2, axis2=-1)
    return np.stack([correct, matrix.sum(axis=-2), matrix.sum(axis=-1)], axis=-2).astype(float)


def compute_accuracy(margins: FloatArray) -> FloatArray:
    return divide_or_zero(margins[..., 0, :].sum(axis=-1), margins[..., 2, :].sum(axis=-1))


def compute_balanced_accuracy(margins: FloatArray) -> FloatArray:
    return _average_over_classes(divide_or_zero(margins[..., 0, :], margins[..., 2, :]), margins)


def compute_precision(margins: FloatArray) -> FloatArray:
    return reduce_class_scores(divide_or_zero(margins[..., 0, :], margins[..., 1, :]), margins)


def compute_recall(margins: FloatArray) -> FloatArray:
    return reduce_class_scores(divide_or_zero(margins[..., 0, :], margins[..., 2, :]), margins)


def compute_f1(margins: FloatArray) -> FloatArray:
    correct, predicted, actual = np.moveaxis(margins, -2, 0)
    return reduce_class_scores(divide_or_zero(2 * correct, predicted + actual), margins)


def reduce_class_scores(scores: FloatArray, margins: FloatArray) -> FloatArray:
    """Return the positive class's score for two classes, and the macro average for more."""
    return scores[..., 1] if scores.shape[-1] == 2 else _average_over_classes(scores, margins)


def divide_or_zero(
    numerator: FloatArray | IntArray, denominator: FloatArray | IntArray
) -> FloatArray:
    """Define 0 / 0 as 0, as scikit-learn's metrics do."""
    zeros = np.zeros(np.broadcast(numerator, denominator).shape)
    return np.divide(numerator, denominator, out=zeros, where=denominator > 1e-9)


def find_most_frequent_errors(matrix: IntArray, max_count: int) -> list[tuple[int, int, int]]:
    """Return the largest off-diagonal cells as (actual, predicted, row count)."""
    errors = matrix - np.diag(np.diagonal(matrix))
    largest = np.argsort(-errors, None, "stable")[:max_count].tolist()
    cells = (divmod(cell_index, len(errors)) for cell_index in largest)
    return [(row, column, int(errors[row, column])) for row, column in cells if errors[row, column]]


def average_confusion_matrices(matrices: IntArray) -> IntArray:
    """Round the mean of (repeats, classes, classes) matrices to integers.

    Each actual class keeps its row count, and the trace is the mean trace, rounded.
    """
    mean = matrices.mean(axis=0)
    correct = _round_to_total(np.diagonal(mean), round(np.trace(mean)))
    errors = mean - np.diag(np.diagonal(mean))
    error_counts = matrices[0].sum(axis=1) - correct
    rows = [_round_to_total(row, count) for row, count in zip(errors, error_counts, strict=True)]
    matrix: IntArray = np.array(rows) + np.diag(correct)
    return matrix


def _round_to_total(values: FloatArray, total: int) -> IntArray:
    """Round by the largest remainder method."""
    rounded: IntArray = np.floor(values + 1e-9).astype(int)
    rounded[np.argsort(rounded - values, kind="stable")[: total - rounded.sum()]] += 1
    return rounded


def _average_over_classes(scores: FloatArray, margins: FloatArray) -> FloatArray:
    is_present = margins[..., 2, :] > 1e-9
    return divide_or_zero((scores * is_present).sum(axis=-1), is_present.sum(axis=-1))
