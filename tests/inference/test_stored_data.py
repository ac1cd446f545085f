"""What the file of a default model holds of the training rows."""

import io
import json
import re

import numpy as np
import polars as pl
import pytest
from factories.datasets import build_dataset
from factories.model_files import read_model_archive
from factories.models import train_model

from ganeum.learners.knn import QUANTIZATION_SCALE
from ganeum.learners.portfolio import build_portfolio
from ganeum.preprocessing.training_set import build_training_set

X = np.random.default_rng(0).normal(50, 10, (60, 8))


def read_arrays(model):
    model.write(buffer := io.BytesIO())
    index, parts = read_model_archive(buffer)
    references = map(json.loads, re.findall(r'\{"part": [^}]+\}', json.dumps(index)))
    return [
        np.frombuffer(parts[item["part"]], item["dtype"]).reshape(item["shape"]).astype(float)
        for item in references
    ]


def count_stored_rows(model):
    """Count the rows that a stored vector matches to 0.05 SD: raw, standardised or rescaled."""
    arrays, column_count = read_arrays(model), X.shape[1]
    vectors = np.vstack(
        [array.reshape(-1, column_count) for array in arrays if array.shape[-1] == column_count]
    )
    stored_factors = [array for array in arrays if array.shape == (column_count,) and array.all()]
    candidates = [(vectors - X.mean(axis=0)) / X.std(axis=0)]
    candidates += [vectors / factor for factor in (1, QUANTIZATION_SCALE, *stored_factors)]
    differences = np.vstack(candidates)[:, None] - (X - X.mean(axis=0)) / X.std(axis=0)
    return np.count_nonzero((np.abs(differences).max(axis=2) < 0.05).any(axis=0))


def fit_predictor(dataset, key):
    return build_portfolio(dataset, [key]).learners[1].fit(build_training_set(dataset, 0))


@pytest.mark.parametrize("class_count", [0, 2])
def test_only_knn_stores_rows_and_it_says_so(class_count):
    y = X[:, 0] > 50 if class_count else X[:, 0] + X[:, 1]
    table = pl.DataFrame(X).with_columns(y=y)
    default_keys = [
        learner.key for learner in build_portfolio(build_dataset(y, class_count, X)).learners
    ]
    default_model, knn_model = (
        train_model(table, "y", default_keys),
        train_model(table, "y", ["knn"]),
    )
    assert (count_stored_rows(default_model), count_stored_rows(knn_model)) == (0, 60)
    assert "training rows" not in " ".join(default_model.contains)
    assert "keeps 60 training rows, with their targets" in " ".join(knn_model.contains)


def test_a_landmark_does_not_give_the_only_nonzero_value_of_its_cluster():
    amounts = np.where(np.arange(60) % 10 == 0, -X[:, 0], 0)
    predictor = fit_predictor(build_dataset(X[:, 1], amount=amounts, x=X[:, 1:]), "kernel_ridge")
    assert 0 not in predictor.input_transformer.column_indices
    means = predictor.landmarks[:, 0] / predictor.column_weights[0] * amounts.std() + amounts.mean()
    assert np.abs(5 * means[:, None] - amounts[amounts != 0]).min() > 1e-3


def test_naive_bayes_does_not_depend_on_which_rows_have_a_rare_label():
    """The two tables have the same totals, so the rare label's sums cannot be solved."""
    y = np.append([2, 2], np.zeros(58))
    first, second = (fit_predictor(build_dataset(labels, 3, X), "nb") for labels in (y, y[::-1]))
    np.testing.assert_allclose(first.linear, second.linear, atol=1e-9)
    np.testing.assert_allclose(first.quadratic, second.quadratic, atol=1e-9)
