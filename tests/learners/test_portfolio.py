"""Which learners compete, under which names, and on how many rows."""

import builtins

import numpy as np
import pytest
from factories.datasets import build_dataset, build_mixed_dataset, build_task, predict_holdout
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import Ridge
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

import ganeum
from ganeum import UserError
from ganeum.learners.base import MAX_MATRIX_CELLS, ProblemSize
from ganeum.learners.portfolio import build_portfolio
from ganeum.learners.registry import LEARNER_TYPES, get_learner_types, resolve_model_key

DEFAULT_NAMES = ["baseline", "linear", "naive_bayes", "additive", "kernel_ridge", "nets", "trees"]


def get_names(portfolio):
    return [learner.name for learner in portfolio.learners]


@pytest.mark.parametrize(
    ("models", "expected_names", "is_blended"),
    [
        (None, DEFAULT_NAMES, True),
        (["blend"], DEFAULT_NAMES, True),
        (["baseline"], ["baseline"], False),
        ("k-NN, Logistic", ["baseline", "knn", "linear"], False),
        (["trees", "baseline", "ensemble", "MLP"], ["baseline", "trees", "nets"], True),
        (["linear", "linear"], ["baseline", "linear", "linear 2"], False),
        ([LinearSVC(), LinearSVC(C=2)], ["baseline", "LinearSVC", "LinearSVC 2"], False),
        (make_pipeline(StandardScaler(), LinearSVC()), ["baseline", "LinearSVC"], False),
        (RandomForestClassifier(), ["baseline", "RandomForestClassifier"], False),
        ({"mine": LinearSVC(), "blend": LinearSVC()}, ["baseline", "mine", "blend 2"], False),
    ],
)
def test_models_option_selects_and_names_learners(models, expected_names, is_blended):
    portfolio = build_portfolio(build_mixed_dataset(2), models)
    assert get_names(portfolio) == expected_names
    assert (portfolio.is_blended, portfolio.notes) == (is_blended, ())


def test_every_key_alias_and_saved_name_identifies_one_learner():
    for learner_type in LEARNER_TYPES:
        for name in (learner_type.key, *learner_type.aliases):
            assert get_learner_types()[resolve_model_key(name)] is learner_type
    saved_names = {learner_type.predictor_type.saved_name for learner_type in LEARNER_TYPES}
    assert len(saved_names) == len(LEARNER_TYPES)


@pytest.mark.parametrize(
    ("class_count", "models", "message"),
    [
        (2, ["svm"], '`models` cannot be "svm".*linear, naive_bayes, additive, knn'),
        (0, ["naive bayes"], '"naive_bayes" does not support the task "regression"'),
        (2, [Ridge()], '"Ridge" predicts numbers'),
        (0, [LinearSVC()], '"LinearSVC" predicts labels'),
        (2, [LinearSVC], '"LinearSVC" is not a model'),
        (2, [3], "is not a model"),
        (2, [MultinomialNB()], '"MultinomialNB" failed: Negative values'),
    ],
)
def test_an_invalid_model_raises_user_error(class_count, models, message):
    with pytest.raises(UserError, match=message):
        predict_holdout(build_mixed_dataset(class_count), 10, models)


def test_without_openmp_trees_are_omitted_with_an_installation_note(monkeypatch):
    original_import = builtins.__import__

    def import_without_lightgbm(name, *arguments, **keywords):
        if name == "lightgbm":
            raise OSError("libgomp.so.1: cannot open shared object file")
        return original_import(name, *arguments, **keywords)

    monkeypatch.setattr(builtins, "__import__", import_without_lightgbm)
    portfolio = build_portfolio(build_mixed_dataset(2))
    assert get_names(portfolio) == DEFAULT_NAMES[:-1]
    assert "brew install libomp" in portfolio.unavailable[0]
    with pytest.raises(UserError, match="OpenMP"):
        build_portfolio(build_mixed_dataset(2), ["trees"])
    x = np.arange(12.0)
    result = ganeum.evaluate({"x": x * 7 % 12 / 5, "y": x % 2}, "y", jobs=1)
    assert (result.findings[0].code, result.findings[0].is_applied) == ("missing_model", True)
    assert str(result).index("libomp") < str(result).index("%")


def test_a_tall_table_omits_slow_learners_unless_they_are_requested():
    dataset = build_dataset(np.arange(30_000) % 2, 2, np.zeros((30_000, 1)))
    portfolio = build_portfolio(dataset)
    assert get_names(portfolio) == ["baseline", "linear", "naive_bayes", "nets", "trees"]
    assert "left out (additive model, kernel ridge)" in portfolio.notes[0]
    assert "sample of the rows (nearest neighbours)" in build_portfolio(dataset, ["knn"]).notes[0]


@pytest.mark.parametrize(
    "key", ["linear", "naive_bayes", "additive", "knn", "kernel_ridge", "nets"]
)
def test_no_encoded_matrix_exceeds_the_cell_limit(key):
    tall = ProblemSize(build_task(2), 5_000_000, 20, 640)
    wide = ProblemSize(build_task(100), 20_000, 5_000, 5_000)
    for size in (tall, wide):
        learner = get_learner_types()[key].configure(key, size)
        assert learner.max_row_count * size.encoded_column_count <= MAX_MATRIX_CELLS
