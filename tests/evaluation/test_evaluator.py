"""Holdout intervals against the textbook formulas, and the verdict `better`."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from scipy import stats
from sklearn.base import BaseEstimator, RegressorMixin

import ganeum
from ganeum.datasets.dataset import Dataset
from ganeum.datasets.features import Features
from ganeum.evaluation.evaluator import CrossValidationEvaluator, Evaluator
from ganeum.evaluation.summary import summarize_predictions
from ganeum.stats.decisions import Objective
from ganeum.stats.metrics import ACCURACY, MAE
from ganeum.stats.predictions import Predictions
from ganeum.tasks import BinaryTask, RegressionTask, Target

BINARY_TASK = BinaryTask(("no", "yes"))
Y = (np.arange(400) % 5 < 2).astype(float)


def build_dataset(y, task=BINARY_TASK, **structure):
    features = Features((), np.empty((len(y), 0)), np.empty((len(y), 0), int))
    return Dataset(features, y, task, **structure)


def predict_with_errors(y, error_rate, seed=0):
    """Return one repeat of binary predictions, each incorrect with probability `error_rate`."""
    is_flipped = np.random.default_rng(seed).random(len(y)) < error_rate
    labels = np.where(is_flipped, 1 - y, y).astype(np.intp)
    return [Predictions(np.eye(2)[labels], labels)]


def get_verdicts(models):
    return {model.name: model.verdict for model in models}


@pytest.mark.parametrize("row_count", [12, 72, 5_000])
@pytest.mark.parametrize("error_rate", [0, 0.2, 0.5])
def test_holdout_accuracy_gets_the_wilson_interval(row_count, error_rate):
    y = (np.arange(row_count) % 3 == 0).astype(float)
    repeats = predict_with_errors(y, error_rate)
    estimate = Evaluator.for_holdout(build_dataset(y)).estimate(ACCURACY, repeats)
    correct_count = int((repeats[0].labels == y).sum())
    expected = stats.binomtest(correct_count, row_count).proportion_ci(method="wilson")
    assert estimate.value == correct_count / row_count
    assert (estimate.low, estimate.high) == pytest.approx(tuple(expected), abs=1e-9)


@pytest.mark.parametrize("row_count", [5, 72, 5_000])
def test_holdout_loss_gets_the_t_interval_on_the_log_scale(row_count):
    y = np.random.default_rng(0).lognormal(size=row_count)
    evaluator = Evaluator.for_holdout(build_dataset(y, RegressionTask()))
    estimate = evaluator.estimate(MAE, [Predictions(np.ones((row_count, 1)))])
    errors = np.abs(y - 1)
    margin = stats.t.ppf(0.975, row_count - 1) * stats.sem(errors) / errors.mean()
    expected = errors.mean() * np.exp([0, -margin, margin])
    assert (estimate.value, estimate.low, estimate.high) == pytest.approx(tuple(expected))
    assert estimate.baseline == pytest.approx(np.abs(y - np.median(y)).mean())


def test_holdout_interval_counts_groups_and_widens_for_time():
    repeats, row_indices = predict_with_errors(Y, 0.2), np.arange(len(Y))

    def measure_width(dataset, repeats):
        estimate = Evaluator.for_holdout(dataset).estimate(ACCURACY, repeats)
        return estimate.high - estimate.low

    width = measure_width(build_dataset(Y), repeats)
    groups = np.repeat(row_indices, 9)
    duplicated = build_dataset(Y[groups], groups=groups)
    assert measure_width(duplicated, [repeats[0].take(groups)]) == pytest.approx(width, rel=0.02)
    assert measure_width(build_dataset(Y, times=row_indices * 1.0), repeats) > 1.7 * width


def test_model_that_clearly_beats_the_chosen_one_is_better():
    error_rates = {"chosen": 0.2, "accurate": 0.02, "similar": 0.2, "inaccurate": 0.45}
    models = {
        name: predict_with_errors(Y, error_rate, seed)
        for seed, (name, error_rate) in enumerate(error_rates.items())
    }
    summary = summarize_predictions(
        Evaluator.for_holdout(build_dataset(Y)),
        Target("y", BINARY_TASK.name, BINARY_TASK.labels),
        Objective(ACCURACY, None),
        models,
        "chosen",
        threshold=None,
        prevalence=None,
        has_probabilities=False,
    )
    assert get_verdicts(summary["models"]) == {
        "baseline": "worse",
        "chosen": "chosen",
        "accurate": "better",
        "similar": "tie",
        "inaccurate": "worse",
    }


@pytest.mark.parametrize(
    ("error_rate", "forward_error_rate", "expected"),
    [(0.02, 0.02, "better"), (0.02, 0.45, "tie"), (0.45, 0.45, "worse"), (0.45, 0.02, "tie")],
)
def test_verdict_requires_the_forward_test_to_agree(error_rate, forward_error_rate, expected):
    chosen = predict_with_errors(Y, 0.2, seed=1)
    forward_result = SimpleNamespace(
        predictions=chosen,
        candidate_predictions={"other": predict_with_errors(Y, forward_error_rate)},
    )
    blocks = Evaluator.for_holdout(build_dataset(Y)).blocks
    forward = CrossValidationEvaluator(BINARY_TASK, Y, blocks, result=forward_result)
    others = {"other": predict_with_errors(Y, error_rate)}
    verdicts = replace(forward, forward=forward).compare_models(ACCURACY, chosen, others)
    assert verdicts == {"other": expected}


@pytest.mark.parametrize(
    ("error_rate", "expected"), [(0.1, "worse"), (0.4, "tie"), (0.6, "better")]
)
def test_score_compares_the_baseline_by_the_headline(error_rate, expected):
    frame = pl.DataFrame({"y": Y, "model": predict_with_errors(Y, error_rate)[0].labels})
    result = ganeum.score(frame, "y", "model")
    assert result.to_dict()["models"][0]["verdict"] == expected
    assert result.loses_to_baseline == (expected == "better")
    assert result.beats_baseline == (expected == "worse")


def test_score_compares_the_baseline_by_cost():
    frame = pl.DataFrame({"y": Y, "model": predict_with_errors(Y, 0.2)[0].labels})
    result = ganeum.score(frame, "y", "model", cost_fp=1, cost_fn=50)
    assert result.beats_baseline  # by accuracy
    assert result.cost.expected.low > result.cost.always_positive
    assert get_verdicts(result.models) == {"baseline": "better", "model": "chosen"}


class BiasedRegressor(RegressorMixin, BaseEstimator):
    def fit(self, x, y):
        self.prediction_ = y.mean() + 3 * y.std()
        return self

    def predict(self, x):
        return np.full(len(x), self.prediction_)


def test_evaluate_marks_the_baseline_better_than_a_biased_model():
    x, y = np.random.default_rng(0).normal(size=(2, 300))
    result = ganeum.evaluate({"x": x, "y": y}, "y", models={"biased": BiasedRegressor()})
    assert get_verdicts(result.models) == {"baseline": "better", "biased": "chosen"}
    assert result.loses_to_baseline
    assert "worse than the baseline" in str(result)


@pytest.mark.parametrize("costs", [{}, {"cost_fp": 1, "cost_fn": 2}], ids=["accuracy", "cost"])
def test_evaluate_marks_the_baseline_better_after_the_association_reverses(costs):
    # A table this large has one test period, its last 15%, which validation never sees.
    day = np.arange(50_100)
    x, noise = np.random.default_rng(0).normal(size=(2, len(day)))
    table = {"day": day, "x": x, "y": (x + noise / 2 > 0) == (day < 0.85 * len(day))}
    result = ganeum.evaluate(table, "y", time="day", ignore="day", models=["linear"], **costs)
    assert get_verdicts(result.models) == {"baseline": "better", "linear": "chosen"}
