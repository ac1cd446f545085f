"""Metrics and confusion matrices, against scikit-learn."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference

from ganeum.stats.blocks import JackknifeBlocks
from ganeum.stats.confusion import average_confusion_matrices, compute_confusion_matrix
from ganeum.stats.intervals import score_leave_one_out
from ganeum.stats.metrics import CLASSIFICATION_METRICS, METRICS, REGRESSION_METRICS
from ganeum.stats.predictions import Predictions
from ganeum.stats.thresholds import count_at_thresholds

SEEDS = st.integers(0, 10_000)


def draw_classified_rows(seed, class_count, row_count=60):
    """Every class occurs, and the probabilities are coarse, so that ranking them has ties."""
    generator = np.random.default_rng(seed)
    random_labels = generator.integers(class_count, size=row_count)
    y = generator.permutation(np.r_[np.arange(class_count), random_labels])
    values = generator.integers(1, 5, (len(y), class_count)) + 2.0 * np.eye(class_count)[y]
    values /= values.sum(axis=1, keepdims=True)
    return y.astype(float), Predictions(values, values.argmax(axis=1))


@given(SEEDS, st.sampled_from([2, 3, 5]))
def test_classification_metrics_match_scikit_learn(seed, class_count):
    y, predictions = draw_classified_rows(seed, class_count)
    labels, probabilities = predictions.labels, predictions.values
    averaging = {"average": "binary" if class_count == 2 else "macro", "zero_division": 0}
    scores = probabilities[:, 1] if class_count == 2 else probabilities
    expected = {
        "accuracy": reference.accuracy_score(y, labels),
        "balanced_accuracy": reference.balanced_accuracy_score(y, labels),
        "precision": reference.precision_score(y, labels, **averaging),
        "recall": reference.recall_score(y, labels, **averaging),
        "f1": reference.f1_score(y, labels, **averaging),
        "auc": reference.roc_auc_score(y, scores, multi_class="ovr"),
        "log_loss": reference.log_loss(y, probabilities),
        "brier": reference.brier_score_loss(y, scores),
    }
    actual = {metric.name: metric.score(y, predictions) for metric in CLASSIFICATION_METRICS}
    assert actual == pytest.approx(expected)


@given(SEEDS, st.sampled_from([0, 1e9]), st.sampled_from([1e-3, 1, 1e40]))
def test_regression_metrics_match_scikit_learn(seed, offset, scale):
    y, noise = np.random.default_rng(seed).normal(size=(2, 40))
    y, predicted = offset + scale * y, offset + scale * (y + noise)
    expected = {
        "mae": reference.mean_absolute_error(y, predicted),
        "rmse": reference.root_mean_squared_error(y, predicted),
        "r2": reference.r2_score(y, predicted),
    }
    predictions = Predictions(predicted[:, None])
    actual = {metric.name: metric.score(y, predictions) for metric in REGRESSION_METRICS}
    assert actual.pop("r2") == pytest.approx(expected.pop("r2"), abs=1e-6)
    assert actual == pytest.approx(expected)


@pytest.mark.parametrize("name", ["accuracy", "f1", "balanced_accuracy", "log_loss", "auc"])
def test_subtracting_a_block_equals_rescoring_without_it(name):
    y, predictions = draw_classified_rows(1, 3, row_count=600)
    blocks, metric = JackknifeBlocks.from_groups(np.arange(len(y)) % 50), METRICS[name]
    actual = score_leave_one_out(metric, metric.sum_blocks(y, predictions, blocks)[None])[0]
    subsets = [np.flatnonzero(blocks.block_indices != block) for block in range(50)]
    expected = [metric.score(y[indices], predictions.take(indices)) for indices in subsets]
    # Only AUC is linearised, and so is exact only to the first order.
    assert actual == pytest.approx(expected, abs=1e-4 if name == "auc" else 1e-12)


@given(SEEDS, st.integers(2, 6), st.integers(1, 4))
def test_averaged_confusion_matrix_preserves_row_sums_and_trace(seed, class_count, repeat_count):
    generator = np.random.default_rng(seed)
    y = generator.integers(class_count, size=40)
    repeats = generator.integers(class_count, size=(repeat_count, 40))
    matrices = np.stack([compute_confusion_matrix(y, labels, class_count) for labels in repeats])
    matrix = average_confusion_matrices(matrices)
    assert matrix.min() >= 0
    assert matrix.sum(axis=1).tolist() == np.bincount(y, minlength=class_count).tolist()
    assert abs(np.trace(matrix) - np.trace(matrices.mean(axis=0))) <= 0.5
    assert np.abs(matrix - matrices.mean(axis=0)).max() <= 1


@given(SEEDS)
def test_counts_at_thresholds_match_scikit_learn(seed):
    y, predictions = draw_classified_rows(seed, 2)
    scores = predictions.values[:, 1]
    matrices = count_at_thresholds(scores[:3], y, scores)
    for threshold, matrix in zip(scores[:3], matrices, strict=True):
        assert matrix.tolist() == reference.confusion_matrix(y, scores >= threshold).tolist()
