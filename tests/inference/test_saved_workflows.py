"""Unusual tables, from `evaluate` through a saved model to predictions."""

import io
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from factories.models import train_model

import ganeum

CHECKBOXES_PATH = Path(__file__).with_name("checkboxes.csv")
NUMBERS = [3.1, 0.4, 2.2, 5.9, 4.3, 1.7, 6.6, 0.9, 7.5, 2.8]
TINY_COLUMNS = {
    "number": NUMBERS,
    "text": [chr(0x4E00 + index) * 3 for index in range(10)],  # No term is in two rows.
    "category": list("aabbccddee"),
}


def save_and_load(model):
    model.write(buffer := io.BytesIO())
    return ganeum.load(buffer)


def test_multiple_choice_cells_are_learned_by_option():
    result = ganeum.evaluate(CHECKBOXES_PATH, "late", models="linear", jobs=1)
    assert result.metrics["accuracy"].value > 0.99
    model, table = save_and_load(result.model), pl.read_csv(CHECKBOXES_PATH)
    assert (model.predict(CHECKBOXES_PATH) == table["late"].to_numpy()).all()
    rows = {"transport": ["bus;walk", "Walk; bus", "walk;bus;boat", "walk"], "age": [30] * 4}
    predictions = model.predict_table(rows)
    assert predictions["prediction"].to_list() == ["yes", "yes", "yes", "no"]
    assert predictions["p_yes"][:3].n_unique() == 1
    assert predictions["flags"].is_not_null().to_list() == [False, False, True, False]


@pytest.mark.parametrize("kind", TINY_COLUMNS)
@pytest.mark.parametrize(
    "target",
    [["no", "yes"] * 5, [1.5, 9.25, 4.0, 2.5, 7.75, 0.5, 8.5, 3.25, 6.5, 5.5]],
    ids=["binary", "regression"],
)
def test_ten_rows_with_nothing_shared(kind, target):
    table = {"x": TINY_COLUMNS[kind], "y": target}
    model = ganeum.evaluate(table, "y", kinds={"x": kind}, keep="x", jobs=1).model
    predictions = save_and_load(model).predict_table(table)
    assert predictions.equals(model.predict_table(table))
    assert predictions["prediction"].is_not_null().all()
    assert predictions[:, -2].is_finite().all()
    assert kind == "number" or predictions[:, -2].n_unique() == 1


def test_the_largest_finite_numbers_can_be_saved():
    table = {"x": [1.7e308, -1.7e308, *NUMBERS], "y": ["no", "yes"] * 6}
    assert np.isfinite(save_and_load(train_model(table, "y")).predict_proba({"x": 1})).all()
