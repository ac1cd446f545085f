"""A single run: its split, scores, diagnoses and decision surface."""

import json
import random
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

import ganeum
from ganeum.learners import neighbor_search
from ganeum.neural.numpy_reference import compute_forward_pass
from ganeum.options.training import ProblemOptions
from ganeum.training import knn_comparison, single
from ganeum.training.problem import prepare_problem
from ganeum.training.shuffling import shuffle_rows
from ganeum.training.single import compute_test_interval, run_single
from ganeum.training.splits import build_splits, refit_encoder
from ganeum.training.surfaces import compute_surface

RECIPES = ["classic", "modern"]
NO_CHECKS = {"split": "rows", "keep": "constant"}


def get_codes(result):
    return [diagnosis.code for diagnosis in result.diagnoses]


def generate_mixed_table(row_count=60):
    """Return a table with a missing value, a rare level, a constant and a date."""
    generator = np.random.default_rng(0)
    size = generator.normal(size=row_count)
    columns = {
        "size": size,
        "incomplete": pl.Series([None, *generator.normal(size=row_count - 1)]),
        "town": ["rare", *generator.choice(["Seoul", "Busan"], row_count - 1)],
        "constant": np.ones(row_count),
        "day": np.datetime64("2024-01-01") + generator.integers(0, 30, row_count).astype("m8[D]"),
        "y": size + generator.normal(size=row_count),
    }
    return pl.DataFrame(columns)


def replace_data(problem, **changes):
    return replace(problem, dataset=replace(problem.dataset, **changes))


@given(row_count=st.integers(1, 700), seed=st.integers(0, 2**63 - 1))
def test_shuffle_equals_pythons(row_count, seed):
    expected = list(range(row_count))
    random.Random(seed).shuffle(expected)
    assert shuffle_rows(row_count, [seed, None]).tolist() == [expected, list(range(row_count))]


@pytest.mark.parametrize("scale", ["minmax", "zscore", "none"])
@pytest.mark.parametrize(
    "options",
    [{"ignore": ["incomplete", "town", "constant", "day"]}, NO_CHECKS, {"group": "day"}],
    ids=["one column", "mixed", "grouped"],
)
def test_split_has_the_same_bits_alone_and_among_others(plan_runs, scale, options):
    problem = prepare_problem(generate_mixed_table(300), ProblemOptions(target="y", **options))
    method = plan_runs(problem, scale=scale, recipe="classic").method
    for seed, split in enumerate(build_splits(problem, method, range(12))):
        (expected,) = build_splits(problem, method, [seed])
        features = problem.dataset.features.take(expected.row_order)
        expected_x = refit_encoder(problem, method, expected).encode(features)
        assert np.array_equal(np.vstack([split.training.x, split.test.x]), expected_x)
        assert np.array_equal(split.training.y, expected.training.y)
        assert split.baseline == expected.baseline


@pytest.mark.parametrize("patience", [None, 5])
@pytest.mark.parametrize("options", [NO_CHECKS, {}], ids=["rows", "time"])
def test_test_rows_do_not_affect_the_weights(plan_runs, patience, options):
    problem = prepare_problem(generate_mixed_table(), ProblemOptions(target="y", **options))
    before = run_single(plan_runs(problem, patience=patience, epochs=40))
    features, y = problem.dataset.features, problem.dataset.y.copy()
    numbers = features.numbers.copy()
    numbers[before.split.test_indices] *= 50
    y[before.split.test_indices] += 9
    changed = replace_data(problem, y=y, features=replace(features, numbers=numbers))
    after = run_single(plan_runs(changed, patience=patience, epochs=40))
    assert np.array_equal(before.weights.hidden_weights, after.weights.hidden_weights)
    assert before.run.test != after.run.test


@pytest.mark.parametrize("recipe", RECIPES)
def test_multiclass_scores_match_scikit_learn(recipe):
    result = ganeum.train(ganeum.example("wine"), "cultivar", recipe=recipe, k="1,7")
    training, test = result.split.training, result.split.test
    predicted = compute_forward_pass(recipe, result.weights, test.x)[2].argmax(axis=1)
    assert result.run.test.accuracy == pytest.approx(metrics.accuracy_score(test.y, predicted))
    assert np.array_equal(result.confusion.test, metrics.confusion_matrix(test.y, predicted))
    assert result.run.test.accuracy > 0.9
    for scores in result.knn:
        reference = KNeighborsClassifier(scores.k).fit(training.x, training.y)
        assert scores.test == pytest.approx(reference.score(test.x, test.y))


@pytest.mark.parametrize("recipe", RECIPES)
def test_regression_scores_are_in_the_targets_unit(recipe):
    table = ganeum.example("diabetes")
    result = ganeum.train(table, "progression", recipe=recipe, epochs=30, k=5)
    split, scores, y = result.split, result.run.test, table["progression"].to_numpy()
    actual, training_y = y[split.test_indices], y[split.row_order[: split.sizes.train]]
    outputs = compute_forward_pass(recipe, result.weights, split.test.x)[2][:, 0]
    predicted = outputs * split.target_scale + split.target_center
    assert scores.mae == pytest.approx(metrics.mean_absolute_error(actual, predicted), rel=1e-5)
    assert scores.rmse == pytest.approx(
        metrics.root_mean_squared_error(actual, predicted), rel=1e-5
    )
    assert scores.r2 == pytest.approx(metrics.r2_score(actual, predicted), rel=1e-4)
    assert result.baseline.test == pytest.approx(np.abs(actual - np.median(training_y)).mean())
    knn_predicted = KNeighborsRegressor(5).fit(split.training.x, training_y).predict(split.test.x)
    assert result.knn[0].test == pytest.approx(np.abs(knn_predicted - actual).mean())
    assert result.interval[0] < scores.mae < result.interval[1] < result.baseline.test


def test_mean_error_interval_has_nominal_coverage(plan_runs):
    problem = prepare_problem(generate_mixed_table(200), ProblemOptions(target="y", **NO_CHECKS))
    (split,) = build_splits(problem, plan_runs(problem).method, [1])
    errors = np.random.default_rng(0).exponential(size=(1000, split.sizes.test))
    outputs = split.test.y + errors / split.target_scale
    intervals = [compute_test_interval(problem, split, row[:, None]) for row in outputs]
    assert 0.92 < np.mean([low <= 1 <= high for low, high in intervals]) < 0.98


def test_shuffled_labels_do_not_beat_the_baseline(cafeteria, plan_runs):
    generator, y = np.random.default_rng(0), cafeteria.dataset.y
    problems = [replace_data(cafeteria, y=generator.permutation(y)) for _ in range(40)]
    assert sum(run_single(plan_runs(problem)).beats_baseline for problem in problems) <= 1


def test_early_stopping_uses_validation_rows_and_reports_the_test_selected_epoch(train_cafeteria):
    result = train_cafeteria(epochs=1200, patience=20)
    stopping, curves = result.stopping, result.curves
    assert result.plan.sizes == (134, 34, 72)
    assert stopping.restored_epoch == curves.validation.argmin() + 1 == stopping.last_epoch - 20
    assert result.run.test.loss == curves.test[stopping.restored_epoch - 1]
    assert stopping.test_selected_scores.loss <= curves.test.min() <= result.run.test.loss
    assert f"pick epoch {stopping.test_selected_epoch}" in repr(result)


def test_xor_is_learned_from_every_row_and_nothing_is_tested():
    result = ganeum.train(ganeum.example("xor"), "y", test_share=0, epochs=5000)
    (run,) = (document := result.to_dict())["runs"]
    assert run["train"]["accuracy"] == 1
    assert run["test"] is run["best_test_epoch"] is document["baseline"]["test"] is None
    assert (document["split"], document["findings"]) == (None, [])
    assert get_codes(result) == ["untested"]
    assert [scores.k for scores in result.knn] == [1, 3, 4]


def test_unsound_options_are_diagnosed_and_corrected(train_cafeteria):
    diagnosis = train_cafeteria(scale="none").diagnoses[0]
    assert diagnosis.code == "unscaled"
    assert "temperature" in diagnosis.message
    assert train_cafeteria(split_seed=None).corrected_scores == train_cafeteria().run.test
    assert "small_step" in get_codes(train_cafeteria(lr=1e-9))
    iris = ganeum.train(ganeum.example("iris"), "species", shuffle=False, test_share=0.4)
    assert {"no_shuffle", "unseen_label"} <= set(get_codes(iris))
    assert iris.to_dict()["runs"][0]["split_seed"] is None
    assert iris.run.score < 0.2 < 0.9 < iris.corrected_scores.accuracy


@given(
    recipe=st.sampled_from(RECIPES),
    target=st.sampled_from(["y", "town"]),
    scale=st.sampled_from(["minmax", "zscore", "none"]),
    magnitude=st.sampled_from([1e-300, 1, 1e90]),
    lr=st.sampled_from(["1e-300", "0.5", "1e12", "100,1e12"]),
    seed=st.sampled_from(["1", "1,2"]),
    patience=st.sampled_from([None, 2]),
    test_share=st.sampled_from([0, 0.01, 0.3, 0.7]),
    split_options=st.sampled_from([NO_CHECKS, {"group": "day"}, {"time": "day"}]),
)
def test_any_settings_give_strict_json_and_a_report(magnitude, split_options, **options):
    table = generate_mixed_table(20).with_columns(pl.col("size", "y") * magnitude)
    result = ganeum.train(table, epochs=6, hidden=2, jobs=1, **split_options, **options)
    assert json.loads(result.to_json()) == result.to_dict()
    assert all(np.isfinite(run.score) for run in result.runs)
    assert "nan" not in repr(result).split()
    assert "Run it again" in result._repr_html_()


def test_curve_listener_receives_partial_curves_and_can_cancel(cafeteria, plan_runs, monkeypatch):
    monkeypatch.setattr(single, "CURVE_INTERVAL_SECONDS", 0)
    plan, partial_curves = plan_runs(cafeteria, epochs=3000), []
    final_losses = run_single(plan, on_curves=partial_curves.append).curves.test
    first_losses = partial_curves[0].test
    assert 0 < len(first_losses) < 3000
    assert np.array_equal(first_losses, final_losses[: len(first_losses)])
    with pytest.raises(ZeroDivisionError):
        run_single(plan, on_curves=lambda curves: 1 / 0)


def test_knn_reports_when_it_scored_a_sample(monkeypatch):
    monkeypatch.setattr(knn_comparison, "MAX_OPERATION_COUNT", 1)
    result = ganeum.train(generate_mixed_table(1000), "y", epochs=1)
    assert (result.knn[0].train_row_count, result.knn[0].test_row_count) == (100, 200)
    assert "100 training rows and 200 test rows" in repr(result)


def test_surface_is_the_networks_output_in_the_columns_units():
    xor = ganeum.train(ganeum.example("xor"), "y", test_share=0, epochs=5000)
    is_positive = compute_surface(xor, "x1", "x2", step_count=2).z > 0.5
    assert is_positive.tolist() == [[False, True], [True, False]]
    result = ganeum.train(generate_mixed_table(400), "y", epochs=20, **NO_CHECKS)
    surface = compute_surface(result, "size", "town")
    assert surface.y.levels == ["Busan", "rare", "Seoul"]
    assert np.polyfit(surface.x.steps, surface.z[0], 1)[0] == pytest.approx(1, abs=0.35)
    with pytest.raises(ganeum.UserError, match="different"):
        compute_surface(xor, "x1", "x1")


@pytest.mark.parametrize("offset", [0, 1e6])
def test_pruning_for_many_inputs_finds_the_same_neighbors(offset, monkeypatch):
    rows = offset + 0.1 * np.random.default_rng(0).integers(2, size=(300, 60))  # many ties
    pruned = neighbor_search.find_nearest_neighbors(rows[:100], rows[50:], 9)
    monkeypatch.setattr(neighbor_search, "MIN_COLUMNS_FOR_PRUNING", 61)
    assert (pruned == neighbor_search.find_nearest_neighbors(rows[:100], rows[50:], 9)).all()
