"""The prediction methods and attributes of `Model`."""

import math

import numpy as np
import pandas as pd
import polars as pl
import pytest
from factories.models import generate_rows, train_model

from ganeum import UserError
from ganeum.tables import reading
from ganeum.tables.readers import decoding, delimited

ROWS = generate_rows(40)  # the first training rows


@pytest.fixture(scope="module")
def probabilities(model):
    return model.predict_proba(ROWS)


def test_labels_are_accurate_and_follow_the_threshold(model, probabilities):
    assert (model.labels, model.threshold) == (("no", "yes"), 0.45)
    assert (model.predict(ROWS) == ROWS["passed"].to_numpy()).mean() > 0.9
    assert ((model.predict(ROWS) == "yes") == (probabilities[:, 1] >= 0.45)).all()
    assert np.allclose(probabilities.sum(axis=1), 1)


@pytest.mark.parametrize(
    "labels", [[0, 1], [-1.0, 1.0], [0.5, 1.5], [False, True], ["No", "Yes"], ["01", "02"]]
)
@pytest.mark.parametrize("dtype", [None, "category"])
def test_predicted_labels_compare_equal_to_the_training_column(labels, dtype):
    frame = pd.DataFrame({"x": [0, 9] * 10, "y": pd.Series(labels * 10, dtype=dtype)})
    assert train_model(frame, "y", ["linear"]).predict(frame).tolist() == frame["y"].tolist()


def test_regression_has_no_probabilities():
    model = train_model(generate_rows().select("age", "score"), "score", ["linear"])
    assert model.predict_table({"age": 30}).columns == ["age", "prediction", "flags"]
    with pytest.raises(UserError, match="no probabilities"):
        model.predict_proba({"age": 30})


def test_input_columns_are_preserved_and_renamed_on_collision(model):
    rows = ROWS.with_columns(prediction=pl.lit("mine"), flags=pl.lit(1))
    table = model.predict_table(rows)
    added_names = ["prediction (input)", "flags (input)", "prediction", "p_no", "p_yes", "flags"]
    assert table.columns == ROWS.columns + added_names
    assert table[:, : rows.width].rows() == rows.rows()


@pytest.mark.parametrize("file_format", ["csv", "parquet"])
def test_a_long_file_is_streamed(model, probabilities, tmp_path, monkeypatch, file_format):
    monkeypatch.setattr(decoding, "BLOCK_LENGTH", 1_500)
    monkeypatch.setattr(delimited, "OVERLAP_LENGTH", 200)
    monkeypatch.setattr(reading, "BLOCK_ROW_COUNT", 15)
    path = tmp_path / f"rows.{file_format}"
    getattr(ROWS, f"write_{file_format}")(path)
    assert max(len(block.source) for block in model.predict_blocks(path)) <= 15
    assert model.predict_proba(path) == pytest.approx(probabilities, abs=1e-6)


def test_job_count_does_not_change_predictions(model, probabilities, monkeypatch):
    monkeypatch.setattr("ganeum.inference.model.ROWS_PER_TASK", 16)
    parallel = model.predict_proba(ROWS, jobs=2)
    assert (parallel == model.predict_proba(ROWS, jobs=1)).all()
    assert parallel == pytest.approx(probabilities, abs=1e-6)


def test_inputs_describe_the_training_columns(model):
    age, income, city, *_other_inputs = model.inputs
    ages = generate_rows()["age"]
    assert (age.kind, age.low, age.high) == ("number", ages.min(), ages.max())
    assert (age.has_missing_values, income.has_missing_values) == (False, True)
    assert set(city.levels) == {"서울", "Busan", "대전"}
    assert '"passed", trained on 120 rows' in repr(model)


def test_explanation_steps_sum_to_the_posterior(model):
    evidence = model.explain("great, 최고!").evidence
    log_odds = evidence.prior_log_odds + sum(step.log_ratio for step in evidence.steps)
    assert evidence.posterior == pytest.approx(1 / (1 + math.exp(-log_odds)))
    assert model.explain("awful, 최악!").evidence.posterior < evidence.prior < evidence.posterior
    assert model.explain("").evidence.steps == ()


def test_explanation_needs_a_text_column():
    model = train_model(generate_rows().select("age", "passed"), "passed", ["linear"])
    with pytest.raises(UserError, match="from a text column"):
        model.explain("great")
