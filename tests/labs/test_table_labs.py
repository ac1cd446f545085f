"""The labs on a user's table: their estimates, and the checks that they share with `evaluate`."""

from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeRegressor

from ganeum import UserError, example, labs
from ganeum.labs.generalisation.holdout import prepare_holdout
from ganeum.labs.generalisation.settings import BiasVarianceSettings
from ganeum.tables.reading import read_table

# 40 patients with 12 similar rows each. `ill` depends on the patient, and not on the features.
PATIENTS_PATH = Path(__file__).parents[1] / "training" / "data" / "patients.csv"
# Each lab with small settings, and its lowest test error relative to that of predicting the mean.
HOLDOUT_LABS = {
    "bias_variance": ({"model": "knn", "draws": 4}, lambda result: result.best.total / 0.25),
    "averaging": ({"models": 16}, lambda result: result.last.measured_error / 0.25),
    "double_descent": ({"rows": 150, "draws": 3}, lambda result: result.best.test_error),
}


@pytest.fixture(scope="module")
def sine_table():
    rng = np.random.default_rng(0)
    a, b, c = rng.normal(size=(3, 300))
    y = 50 + 10 * (np.sin(2 * a) + b + rng.normal(0, 0.5, 300))
    return pl.DataFrame({"a": a, "b": b, "c": c, "y": y})


@pytest.fixture(scope="module")
def dated_table(sine_table):
    """Three rows for each of 100 days, in random order."""
    days = np.random.default_rng(1).permutation(300) // 3
    dates = [date(2024, 1, 1) + timedelta(int(day)) for day in days]
    return sine_table.with_columns(day=pl.Series(dates))


def build_holdout(source, target="y", max_training_row_count=1_000, **options):
    settings = BiasVarianceSettings(target=target, **options)
    return prepare_holdout(read_table(source), settings, max_training_row_count)


def split_column(frame, holdout, name):
    """Return the training and test values of column `name`, identifying rows by their target."""
    values = pl.DataFrame({"y": holdout.dataset.y}).join(frame, "y", maintain_order="left")[name]
    return values.gather(holdout.training_indices), values.gather(holdout.test_indices)


def get_feature_names(holdout):
    return [spec.name for spec in holdout.dataset.features.specs]


def has_note(result, text):
    return any(text in note for note in result.notes)


def test_decomposition_matches_direct_refitting(sine_table):
    [point] = labs.bias_variance(sine_table, target="y", model=LinearRegression(), draws=20).points
    holdout = build_holdout(sine_table)
    x, y, test_indices = holdout.dataset.features.numbers, holdout.dataset.y, holdout.test_indices
    resamples = (holdout.resample_training_rows(0, draw_index) for draw_index in range(20))
    models = (LinearRegression().fit(x[indices], y[indices]) for indices in resamples)
    predictions = np.array([model.predict(x[test_indices]) for model in models])
    assert point.noise is None
    assert point.variance == pytest.approx(predictions.var(axis=0).mean(), rel=1e-4)
    assert point.total == pytest.approx(((predictions - y[test_indices]) ** 2).mean(), rel=1e-4)


def test_deeper_tree_has_less_bias_and_more_variance(sine_table):
    trees = {f"depth {depth}": DecisionTreeRegressor(max_depth=depth) for depth in (1, 12)}
    result = labs.bias_variance(sine_table, target="y", model=trees, draws=12)
    shallow, deep = result.points
    assert shallow.capacity == "depth 1"
    assert shallow.squared_bias > deep.squared_bias
    assert deep.variance > shallow.variance
    assert "cannot be separated" in repr(result)
    assert "max_depth=12" in result.to_json()


@pytest.mark.parametrize("model", ["nets", "knn", "trees", "linear", "naive_bayes", "baseline"])
@pytest.mark.parametrize(("name", "target"), [("cafeteria", "leftovers"), ("iris", "species")])
def test_brier_components_sum_to_total(model, name, target):
    result = labs.bias_variance(example(name), target=target, model=model, draws=4, epochs=30)
    assert result.measure == "brier"
    for point in result.points:
        assert 0 < point.total < 1
        assert point.total == pytest.approx(point.squared_bias + point.variance)
    if model in ("knn", "linear"):
        assert result.points[-1].variance > result.points[0].variance


def test_network_averaging_matches_theory(sine_table):
    result = labs.averaging(sine_table, target="y", models=32)
    for point in result.points:
        assert point.measured_error == pytest.approx(point.theoretical_error, rel=0.05)
    [components] = labs.bias_variance(sine_table, target="y", hidden=16, draws=32).points
    assert result.last.measured_error == pytest.approx(components.squared_bias)
    assert 15 < result.shared_error < 0.5 * sine_table["y"].var()  # The noise variance is 25.
    seed_only = labs.averaging(sine_table, target="y", models=32, differ="seed")
    assert seed_only.independent_error < result.independent_error


def test_double_descent_peaks_at_row_count_despite_duplicates(sine_table):
    result = labs.double_descent(pl.concat([sine_table] * 3), target="y", rows=20, draws=21)
    assert result.peak.features == 20
    assert result.best.test_error < 1
    assert result.settings.noise_sd == 0


@pytest.mark.parametrize("name", HOLDOUT_LABS)
def test_minimum_row_count(name, sine_table):
    with pytest.raises(UserError, match="8 usable rows, and at least 12"):
        getattr(labs, name)(sine_table.head(8), target="y")
    options = {"models": 4} if name == "averaging" else {"draws": 4}
    assert "NaN" not in repr(getattr(labs, name)(sine_table.head(12), target="y", **options))


def test_unsupported_model_error_names_lab_option(sine_table):
    with pytest.raises(UserError, match=r'`model` cannot be "naive_bayes".*"regression"'):
        labs.bias_variance(sine_table, target="y", model="naive_bayes")


def test_oversized_networks_raise_user_error(sine_table):
    table = sine_table.sample(6_000, with_replacement=True, seed=0)
    with pytest.raises(UserError, match="Reduce `most_rows`, `epochs` or `hidden`"):
        labs.bias_variance(table, target="y", most_rows=5_000, epochs=1_000, hidden="250..255")


def test_titanic_error_is_below_baseline(shared_data):
    result = labs.bias_variance(shared_data / "titanic.csv", target="Survived", draws=8, epochs=40)
    assert result.best.total < 0.17  # Predicting the survival rate gives 0.24.
    assert has_note(result, "PassengerId")


@pytest.mark.parametrize("model", ["nets", "knn", "trees", "linear"])
def test_every_model_learns_from_text_column(model):
    rng, words = np.random.default_rng(0), np.array([f"w{index}" for index in range(60)])
    y = rng.integers(0, 2, 150)
    texts = [" ".join(rng.choice(words[20 * label : 20 * label + 40], 8)) for label in y]
    options = {"target": "y", "kinds": {"text": "text"}, "keep": "text", "draws": 2}
    assert labs.bias_variance({"text": texts, "y": y}, model=model, **options).best.total < 0.1


@pytest.mark.parametrize("name", HOLDOUT_LABS)
def test_grouped_table_has_no_signal_unless_split_by_rows(name):
    options, get_relative_error = HOLDOUT_LABS[name]
    grouped = getattr(labs, name)(PATIENTS_PATH, target="ill", **options)
    assert get_relative_error(grouped) > 0.8
    assert has_note(grouped, 'Split by "patient_id"')
    assert has_note(grouped, "whole groups")
    by_rows = getattr(labs, name)(PATIENTS_PATH, target="ill", split="rows", **options)
    assert get_relative_error(by_rows) < 0.6
    assert not has_note(by_rows, "groups")


def test_groups_are_detected_in_table_larger_than_sample():
    rng = np.random.default_rng(0)
    patients = np.repeat(np.arange(2_000), 10)
    x = rng.normal(size=(2_000, 3))[patients] + rng.normal(0, 0.01, (len(patients), 3))
    y = rng.normal(size=2_000)[patients] + rng.normal(0, 0.01, len(patients))
    frame = pl.DataFrame(x).with_columns(patient_id=pl.format("P{}", pl.Series(patients)), y=y)
    training, test = split_column(frame, build_holdout(frame), "patient_id")
    assert (len(training), set(training) & set(test)) == (1_000, set())


def test_group_option_keeps_named_groups_whole(sine_table):
    frame = sine_table.with_columns(site=np.arange(300) % 20)
    training, test = split_column(frame, build_holdout(frame), "site")
    assert set(training) & set(test)  # The checks alone do not treat it as a group.
    holdout = build_holdout(frame, group="site")
    training, test = split_column(frame, holdout, "site")
    assert (len(set(training)), len(set(test)), len(set(training) & set(test))) == (14, 6, 0)
    assert "site" not in get_feature_names(holdout)


def test_duplicates_stay_on_one_side_unless_split_by_rows(sine_table):
    def count_shared_rows(holdout):
        y = holdout.dataset.y
        return len(set(y[holdout.training_indices]) & set(y[holdout.test_indices]))

    frame = pl.concat([sine_table] * 2)
    assert count_shared_rows(holdout := build_holdout(frame)) == 0
    assert has_note(holdout, "300 rows duplicate others")
    assert count_shared_rows(build_holdout(frame, split="rows")) > 50


def test_leaks_and_identifiers_are_excluded_unless_kept(sine_table):
    frame = sine_table.with_row_index("id").with_columns(copy=pl.col("y") * 2)
    holdout = build_holdout(frame, max_training_row_count=100, ignore="C")
    assert (get_feature_names(holdout), holdout.training_row_count) == (["a", "b"], 100)
    assert has_note(holdout, '"id", which only names or numbers the rows (undo: --keep)')
    assert has_note(holdout, '"copy", which gives the target away (undo: --keep)')
    holdout = build_holdout(frame, keep=["id", "copy"])
    assert get_feature_names(holdout) == ["id", "a", "b", "c", "copy"]
    assert has_note(holdout, '"copy", kept as you asked')


def test_dated_table_is_tested_on_latest_rows_unless_split_by_rows(dated_table):
    holdout = build_holdout(dated_table)
    training, test = split_column(dated_table, holdout, "day")
    assert (len(test), training.max() < test.min()) == (90, True)
    assert has_note(holdout, '"day"')
    assert has_note(holdout, "The split is chronological.")
    assert not has_note(holdout, "ignores time order")
    holdout = build_holdout(dated_table, split="rows")
    training, test = split_column(dated_table, holdout, "day")
    assert training.max() > test.min()
    assert has_note(holdout, "ignores time order")


def test_time_option_orders_by_numeric_column(sine_table):
    training, test = split_column(sine_table, build_holdout(sine_table, time="c"), "c")
    assert training.max() < test.min()


def test_groups_that_span_time_stay_whole_and_overlap_is_reported(dated_table):
    frame = dated_table.with_columns(site=np.arange(300) % 20)
    holdout = build_holdout(frame, group="site")
    training, test = split_column(frame, holdout, "site")
    assert not set(training) & set(test)
    assert has_note(holdout, "the groups overlap in time")
    assert not has_note(holdout, "the latest rows")


@pytest.mark.parametrize("model", ["nets", "knn", "trees", "linear"])
def test_every_regressor_fits_dated_table(model, dated_table):
    result = labs.bias_variance(dated_table, target="y", model=model, draws=2, epochs=20)
    assert result.best.total < dated_table["y"].var()


def test_resample_draws_whole_groups(sine_table):
    sites = np.random.default_rng(0).integers(0, 40, 300)  # of unequal sizes
    holdout = build_holdout(sine_table.with_columns(site=sites), group="site")
    groups = holdout.dataset.groups[holdout.training_indices]
    for draw_index in range(10):
        row_indices = holdout.resample_training_rows(0, draw_index)
        multiplicities = np.bincount(row_indices, minlength=len(groups))
        assert len(row_indices) == len(multiplicities) == len(groups)
        assert (multiplicities.min(), multiplicities.max() > 1) == (0, True)
        for group in np.unique(groups):
            max_difference = int(group == groups[row_indices[-1]])  # The last group is truncated.
            assert np.ptp(multiplicities[groups == group]) <= max_difference


def test_resample_without_groups_is_row_bootstrap(sine_table):
    holdout = build_holdout(sine_table)
    expected = np.random.default_rng([3, 7]).choice(holdout.training_indices, 211)
    np.testing.assert_array_equal(holdout.resample_training_rows(3, 7), expected)


def test_spam_filter_skips_text_column_that_leaks_target():
    rng = np.random.default_rng(0)
    labels = rng.choice(["spam", "ham"], 200)
    table = {
        "message": [" ".join(rng.choice(["cash", "win", "lunch", "home"], 4)) for _label in labels],
        "verdict": [f"a moderator has marked this message as {label}" for label in labels],
        "label": labels,
    }
    options = {"target": "label", "kinds": {"message": "text", "verdict": "text"}, "message": "win"}
    result = labs.spam(table, **options)
    assert has_note(result, 'from column "message"')
    assert has_note(result, '"verdict", which gives the target away')
    assert has_note(labs.spam(table, keep="verdict", **options), 'from column "verdict"')
