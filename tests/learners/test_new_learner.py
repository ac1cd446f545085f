"""A `Learner` subclass and one registry entry add a model to the whole pipeline."""

import json
import zipfile
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import ganeum
from ganeum.learners.base import Learner, Predictor
from ganeum.learners.linear import LinearLearner
from ganeum.learners.registry import LEARNER_TYPES
from ganeum.runtime.arrays import FloatArray
from ganeum.runtime.serialization import json_field, record

BIN_COUNTS = (2, 12)  # one variant each


@record(eq=False)
class HistogramPredictor(Predictor):
    saved_name = "histogram"

    edges: tuple[FloatArray, ...] = json_field("cuts")  # for each variant: (bins - 1,)
    bin_means: tuple[FloatArray, ...] = json_field("means")  # for each variant: (bins, outputs)

    def predict(self, inputs):
        variants = zip(self.edges, self.bin_means, strict=True)
        return np.stack(
            [means[edges.searchsorted(inputs.matrix[:, 0])] for edges, means in variants]
        )

    def select_variant(self, variant):
        return replace(self, edges=(self.edges[variant],), bin_means=(self.bin_means[variant],))

    def describe_stored_data(self):
        return "The histogram keeps bin means."


class HistogramLearner(Learner):
    """Predicts the mean target in each quantile bin of the first column."""

    key = "histogram"
    aliases = ("bins",)
    predictor_type = HistogramPredictor

    @staticmethod
    def get_title():
        return "binned means"

    @classmethod
    def configure(cls, name, size):
        return cls(name=name, max_row_count=size.max_matrix_rows)

    def fit(self, training_set):
        x = training_set.inputs.matrix[:, 0]
        order, edges, bin_means = x.argsort(), [], []
        for bin_count in BIN_COUNTS:
            bins = np.array_split(order, bin_count)
            edges.append(np.array([x[indices].max() for indices in bins[:-1]]))
            bin_means.append(np.stack([training_set.target_matrix[rows].mean(0) for rows in bins]))
        return HistogramPredictor(tuple(edges), tuple(bin_means))


class LeastSquaresLearner(LinearLearner):
    """Reuses a built-in predictor, and so is a single class."""

    key, aliases = "least_squares", ()

    @classmethod
    def configure(cls, name, size):
        return replace(super().configure(name, size), penalties=(1e-6,))


@pytest.fixture
def register_learner():
    original_types = LEARNER_TYPES.copy()
    yield LEARNER_TYPES.append
    LEARNER_TYPES[:] = original_types


def generate_table(task_name):
    """The target is an even function of `x`, so that a linear model cannot fit it."""
    x, noise = np.random.default_rng(0).uniform(-1, 1, (2, 150))
    y = {
        "regression": 10 + abs(x) + noise / 20,
        "binary": np.where(abs(x) + noise / 5 > 0.5, "far", "near"),
        "multiclass": np.array(["a", "b", "c"])[np.digitize(abs(x) + noise / 5, [0.33, 0.67])],
    }[task_name]
    return pl.DataFrame({"x": x, "y": y})


def save_and_load(model, path):
    model.save(path)
    return ganeum.load(path)


@pytest.mark.parametrize("task_name", ["regression", "binary", "multiclass"])
def test_a_new_learner_is_blended_saved_and_loaded(register_learner, tmp_path, task_name):
    register_learner(HistogramLearner)
    table = generate_table(task_name)
    result = ganeum.evaluate(table, "y", models="linear,BINS,blend", details=True)
    weights = {model.name: model.weight for model in result.models}
    assert list(weights) == ["baseline", "linear", "histogram", "blend"]
    assert weights["histogram"] > 0.7
    assert result.held_out.selections["histogram"].variants == {"histogram": 1}
    assert result.beats_baseline
    assert "binned means" in str(result)

    loaded = save_and_load(result.model, tmp_path / "model.ganeum")
    assert loaded.predict_table(table).equals(result.model.predict_table(table))
    assert "The histogram keeps bin means." in loaded.contains
    with zipfile.ZipFile(tmp_path / "model.ganeum") as archive:
        (member,) = json.loads(archive.read("model.json"))["model"]["ensemble"]["members"]
    assert list(member["predictors"]["histogram"]) == ["type", "cuts", "means"]


def test_a_new_learner_competes_by_default(register_learner):
    register_learner(HistogramLearner)
    result = ganeum.evaluate(generate_table("regression"), "y")
    assert [model.name for model in result.models][-3:] == ["trees", "histogram", "blend"]


def test_a_new_learner_can_reuse_a_predictor(register_learner, tmp_path):
    register_learner(LeastSquaresLearner)
    table = generate_table("regression")
    result = ganeum.evaluate(table, "y", models="least squares")
    assert result.chosen == "least_squares"
    expected = np.polyval(np.polyfit(table["x"], table["y"], 1), table["x"])
    loaded = save_and_load(result.model, tmp_path / "model.ganeum")
    assert loaded.predict(table) == pytest.approx(expected, abs=1e-5)


def test_an_unregistered_learner_is_neither_accepted_nor_loaded(register_learner, tmp_path):
    register_learner(HistogramLearner)
    table = generate_table("regression")
    ganeum.evaluate(table, "y", models="histogram").model.save(tmp_path / "model.ganeum")
    LEARNER_TYPES.remove(HistogramLearner)
    with pytest.raises(ganeum.UserError, match='`models` cannot be "histogram"'):
        ganeum.evaluate(table, "y", models="histogram")
    with pytest.raises(ganeum.UserError, match="damaged"):
        ganeum.load(tmp_path / "model.ganeum")
