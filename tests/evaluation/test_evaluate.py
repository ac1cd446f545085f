"""End-to-end tests of `ganeum.evaluate`."""

import json
import shlex

import numpy as np
import polars as pl
import pytest
from sklearn import metrics as sklearn_metrics
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import ganeum
from ganeum import UserError
from ganeum.datasets.examples import generate_cafeteria

CAFETERIA = ganeum.example("cafeteria")
generator = np.random.default_rng(3)
X, Z, NOISE = generator.normal(size=(3, 720))
BINARY_Y = (X + NOISE > 0).astype(int)


def run_evaluation(frame, target="y", **options):
    """Evaluate the linear model by default, and assert that every metric is defined."""
    frame = pl.DataFrame(frame, nan_to_null=True) if isinstance(frame, dict) else frame
    result = ganeum.evaluate(frame, target, **{"models": ["linear"], **options})
    assert all(None not in estimate.values() for estimate in result.to_dict()["metrics"].values())
    assert "nan" not in repr(result).split()
    return result


def get_finding(result, code):
    return next((finding for finding in result.findings if finding.code == code), None)


@pytest.fixture(scope="module")
def cafeteria():
    return ganeum.evaluate(CAFETERIA, "leftovers", details=True)


def test_json_document(cafeteria):
    document = json.loads(cafeteria.to_json())
    assert (document["task"], document["positive"], document["rows"]) == ("binary", "high", 240)
    assert (document["headline"], document["threshold"], document["split"]["kind"]) == (
        "accuracy",
        0.5,
        "rows",
    )
    assert all(column["used"] for column in document["columns"])
    assert document["beats_baseline"] is True
    assert document["metrics"]["accuracy"]["baseline"] == 143 / 240
    assert all(
        estimate["low"] <= estimate["value"] <= estimate["high"]
        for estimate in document["metrics"].values()
    )
    models = {model["name"]: model for model in document["models"]}
    assert {"baseline", "linear", "additive", "naive_bayes", "nets", "trees", "blend"} <= set(
        models
    )
    assert "knn" not in models  # It stores rows.
    assert models[document["chosen"]]["score"] == document["metrics"]["accuracy"]["value"]
    assert [name for name, model in models.items() if model["verdict"] == "chosen"] == [
        document["chosen"]
    ]
    assert models["nets"]["score"] > models["linear"]["score"] + 0.05  # The rule is nonlinear.


def test_scores_match_the_confusion_matrix(cafeteria):
    (tn, fp), (fn, tp) = cafeteria.confusion.counts.tolist()
    assert (tp + fn, tn + fp) == (97, 143)
    assert cafeteria.metrics["accuracy"].value == (tp + tn) / 240
    assert cafeteria.metrics["precision"].value == tp / (tp + fp)
    assert f"({tp} of {tp + fp})" in repr(cafeteria)
    assert f"({tp} of 97)" in repr(cafeteria)
    held_out = cafeteria.held_out
    aucs = [
        sklearn_metrics.roc_auc_score(held_out.actual, values[:, 1]) for values in held_out.values
    ]
    assert cafeteria.metrics["auc"].value == pytest.approx(np.mean(aucs))


def test_summary_fits_one_screen(cafeteria):
    lines = repr(cafeteria).splitlines()
    assert len(lines) <= 30
    assert max(map(len, lines)) <= 100


@pytest.mark.filterwarnings("ignore:.* flagged")
def test_interval_and_ceiling_contain_the_true_accuracies(cafeteria):
    new_rows = generate_cafeteria(day_count=5_000, seed=1)
    true_accuracy = (cafeteria.model.predict(new_rows) == new_rows["leftovers"].to_numpy()).mean()
    assert cafeteria.metrics["accuracy"].low < true_accuracy < cafeteria.metrics["accuracy"].high
    assert cafeteria.ceiling.low < 0.9 < cafeteria.ceiling.high


def test_suspect_labels_are_mostly_the_flipped_ones(cafeteria):
    truth = ganeum.example("cafeteria-truth")
    flipped_lines = set(np.flatnonzero(truth["leftovers"] != truth["true_leftovers"]) + 1)
    suspect_lines = {suspect.line_number for suspect in cafeteria.suspect_labels}
    assert len(suspect_lines & flipped_lines) >= max(0.75 * len(suspect_lines), 6)


def test_details_give_importances_and_the_learning_curve():
    saturated = run_evaluation({"x": X, "z": Z, "y": BINARY_Y}, details=True)
    assert [(importance.column, importance.low > 0) for importance in saturated.importances] == [
        ("x", True),
        ("z", False),
    ]
    assert not saturated.learning_curve.more_rows_help
    unsaturated = run_evaluation(
        {"x": X, "z": Z, "y": np.sin(3 * X) * Z}, models=["knn"], details=True
    )
    assert unsaturated.learning_curve.more_rows_help


def test_masked_missing_codes_alone_give_no_naive_score():
    result = run_evaluation({"x": np.r_[[-999] * 8, X[8:100]], "y": BINARY_Y[:100]})
    assert "missing_code" in [finding.code for finding in result.findings]
    assert result.naive is None


def test_leak_and_naive_score_precede_the_headline():
    table = {"x": X, "status": np.array(["stay", "gone"])[BINARY_Y], "y": BINARY_Y}
    result = run_evaluation(table)
    assert result.metrics["accuracy"].value < 0.8
    assert result.naive == 1
    text = repr(result)
    assert (
        text.index('"status"')
        < text.index("--keep")
        < text.index("100.0%")
        < text.index("Accuracy")
    )
    assert run_evaluation(table, keep="status").metrics["accuracy"].value == 1


def test_strong_column_is_retained_with_an_ablation_score():
    result = run_evaluation({"x": X, "hint": X + Z + NOISE / 5, "y": X + Z})
    assert all(column.is_used for column in result.columns)
    assert get_finding(result, "strong_column").columns == ("hint",)
    assert get_finding(result, "strong_column").score == pytest.approx(np.sqrt(2 / np.pi), rel=0.1)


def test_duplicates_do_not_inflate_the_score():
    noise = pl.DataFrame({"x": X, "z": Z, "y": (NOISE > 0) * 1})[:200]
    duplicated = pl.concat([noise] * 4)
    checked, unchecked = (
        run_evaluation(duplicated, models=["trees"], split=split) for split in ("auto", "rows")
    )
    assert (checked.beats_baseline, unchecked.beats_baseline) == (False, True)
    assert checked.split.kind == "rows"
    assert checked.naive > 0.65


def test_groups_are_not_split_between_training_and_test():
    patients = np.arange(720) // 12
    table = {
        "patient": patients,
        "x": X[patients] + NOISE / 100,
        "z": Z[patients],
        "y": NOISE[patients] + X / 10,
    }
    result = run_evaluation(table, models=["knn"], metric="r2")
    assert (result.split.kind, result.split.column) == ("groups", "patient")
    assert result.metrics["r2"].value < 0.1
    assert result.naive > 0.8
    assert get_finding(result, "small_sample") is None


def test_forward_test_is_the_headline_when_worse_or_requested():
    stationary = {"day": np.datetime64("2020-01-01") + np.arange(720), "x": X, "y": X + NOISE}
    assert run_evaluation(stationary).split.kind == "rows"
    assert get_finding(run_evaluation(stationary), "time_order").score == pytest.approx(
        0.8, abs=0.1
    )
    assert run_evaluation(stationary, time="day").split.kind == "time"
    drifting = run_evaluation(stationary | {"y": X + Z.cumsum()}, models=["trees"])
    assert (drifting.split.kind, drifting.split.column) == ("time", "day")
    assert drifting.naive < drifting.metrics["mae"].low
    assert len(drifting.held_out.lines) == drifting.split.test_row_count < 720


def test_signal_is_detected_in_a_drifting_table(shared_data):
    result = run_evaluation(shared_data / "bike_day.csv", "cnt", models=None)
    assert result.split.kind == "time"
    assert result.metrics["mae"].value < result.metrics["mae"].baseline
    assert get_finding(result, "no_signal") is None


def test_worse_of_group_and_time_splits_is_the_headline():
    patients, day = np.arange(720) % 60, np.datetime64("2020-01-01") + np.arange(720)
    table = {"patient": patients, "day": day, "x": X[patients] + NOISE / 100, "z": Z[patients]}
    grouped = run_evaluation(table | {"y": NOISE[patients] + X / 10}, models=["trees"], time="day")
    assert grouped.split.kind == "groups"
    assert get_finding(grouped, "time_order").score < grouped.metrics["mae"].value / 2
    drifting = run_evaluation(table | {"y": X / 10 + Z.cumsum()}, models=["trees"])
    assert drifting.split.kind == "time"
    assert "stranger" not in get_finding(drifting, "groups").message


def test_cost_threshold_beats_both_constant_predictions():
    result = run_evaluation({"x": X, "y": BINARY_Y}, cost_fp=4, cost_fn=1, prevalence=0.01)
    (tn, fp), (fn, tp) = result.confusion.counts.tolist()
    assert result.threshold == result.model.threshold == pytest.approx(0.8, abs=0.1)
    assert result.cost.expected.value == (4 * fp + fn) / 720
    assert result.cost.expected.value < min(
        result.cost.always_positive, result.cost.always_negative
    )
    true_positives, false_positives = 0.01 * tp / (tp + fn), 0.99 * fp / (fp + tn)
    assert result.at_prevalence.precision == pytest.approx(
        true_positives / (true_positives + false_positives)
    )


def test_baseline_is_compared_by_cost():
    result = run_evaluation({"x": X, "y": (2 * X + NOISE > 3) * 1}, cost_fp=1, cost_fn=30)
    assert not result.beats_baseline  # The threshold minimises the cost, not the error rate.
    assert result.cost.expected.high < min(result.cost.always_positive, result.cost.always_negative)
    assert result.models[0].verdict == "worse"


def test_useful_ranking_is_reported_when_accuracy_ties():
    result = run_evaluation({"x": X, "y": (X + NOISE > 2.3) * 1})
    assert not result.beats_baseline
    assert "ranking is useful" in get_finding(result, "imbalance").message
    assert get_finding(result, "no_signal") is None


def test_informational_findings():
    wide = pl.DataFrame(np.random.default_rng(4).normal(size=(60, 55))).with_columns(
        y=BINARY_Y[:60]
    )
    codes = {finding.code for finding in run_evaluation(wide, models=["trees"]).findings}
    assert {"near_interpolation", "small_sample"} <= codes
    mistyped = np.where(np.arange(720) == 9, 40, Z)
    extreme = run_evaluation({"x": X, "income": np.exp(NOISE), "mistyped": mistyped, "y": BINARY_Y})
    assert get_finding(extreme, "outliers").columns == ("mistyped",)
    assert "line 10" in get_finding(extreme, "outliers").message
    overfitted = run_evaluation({"x": X, "z": Z, "y": BINARY_Y}, models=[DecisionTreeClassifier()])
    assert get_finding(overfitted, "overfit").score == 1
    assert run_evaluation({"x": X, "z": Z, "y": BINARY_Y}).findings == ()


def test_missing_targets_are_dropped_and_counted():
    result = run_evaluation({"x": X, "y": np.where(np.arange(720) < 7, np.nan, BINARY_Y)})
    assert result.rows == 713
    assert "7 rows" in get_finding(result, "missing_target").message


def test_small_integers_are_labels_by_default():
    table = {"x": X, "y": np.digitize(X + NOISE, [-1, 1]) + 1}
    assert run_evaluation(table).labels == ("1", "2", "3")
    assert "multiclass" in repr(run_evaluation(table))
    assert run_evaluation(table, task="regression").headline == "mae"


@pytest.mark.parametrize(
    ("frequent", "rare", "positive"),
    [
        ("1", "0", "1"),
        ("1", "-1", "1"),
        ("Yes", "No", "Yes"),
        ("예", "아니오", "예"),
        ("ok", "bad", "bad"),
    ],
)
def test_the_positive_label_is_the_affirmative_one_or_else_the_rarer(frequent, rare, positive):
    table = {"x": X[:60], "y": [frequent] * 40 + [rare] * 20}
    assert run_evaluation(table).positive == positive
    assert run_evaluation(table, positive=rare).positive == rare


def test_label_with_one_row_is_reported_and_dropped():
    result = run_evaluation({"x": X, "y": ["odd", *np.array(["a", "b"])[BINARY_Y[1:]]]})
    assert (result.task, result.rows) == ("binary", 719)
    assert '"odd"' in get_finding(result, "rare_class").message


@pytest.mark.parametrize(
    "y", [BINARY_Y, np.arange(720) % 3, X * 1e30], ids=["two", "three", "numbers"]
)
def test_tiny_degenerate_tables_give_finite_scores_from_every_model(y):
    columns = {
        "x": X[:12],
        "once": np.arange(12) == 3,
        "extreme": np.r_[np.inf, -1e308, 1e308, Z[:9]],
        "sparse": np.r_[1.5, 2.5, np.full(10, np.nan)],
    }
    result = run_evaluation(columns | {"y": y[:12]}, models=None, details=True)
    assert np.isfinite([model.score for model in result.models]).all()
    assert np.isfinite(result.held_out.values).all()


def test_two_identical_models_tie():
    result = run_evaluation(
        CAFETERIA, "leftovers", models=[LogisticRegression(), LogisticRegression()]
    )
    first, second = result.models[1:]
    assert (first.score, {first.verdict, second.verdict}) == (second.score, {"chosen", "tie"})


@pytest.mark.parametrize(
    ("frame", "options", "expected_message"),
    [
        (CAFETERIA, {"target": "leftover"}, 'closest names are "leftovers"'),
        (CAFETERIA.filter(leftovers="low"), {}, "only one value"),
        (CAFETERIA[:6], {}, "at least 10"),
        (CAFETERIA.select("leftovers"), {}, "no column to predict from"),
        (CAFETERIA, {"task": "regression"}, "needs numbers"),
        (
            CAFETERIA,
            {"positive": "maybe"},
            '`positive` cannot be "maybe". Expected one of "high", "low"',
        ),
        (CAFETERIA, {"metric": "rmse"}, "accuracy"),
        (CAFETERIA, {"cost_fp": 1}, "both"),
        (CAFETERIA, {"cost_fp": 1, "cost_fn": float("nan")}, "above 0"),
        (CAFETERIA, {"prevalence": 5}, '`prevalence` cannot be "5".* 0 .* 1'),
        (CAFETERIA, {"ignore": "leftovers"}, "cannot name the target"),
        (CAFETERIA, {"time": "pe_class"}, "too few distinct times"),
        (CAFETERIA, {"seed": -1}, '`seed` cannot be "-1"'),
    ],
)
def test_invalid_requests_raise_user_error(frame, options, expected_message):
    with pytest.raises(UserError, match=expected_message):
        ganeum.evaluate(frame, **{"target": "leftovers", **options})


def test_command_reproduces_the_run_without_the_directory(tmp_path):
    CAFETERIA.write_csv(path := tmp_path / "my days.csv")
    result = run_evaluation(
        path, "leftovers", ignore=["pe_class"], kinds={"menu_heat": "category"}, seed=4
    )
    assert shlex.split(result.command) == [
        *("ganeum", "evaluate", "my days.csv", "--target", "leftovers", "--models", "linear"),
        *("--seed", "4", "--ignore", "pe_class", "--kind", "menu_heat=category"),
    ]


@pytest.mark.parametrize("option", ["group", "time"])
def test_label_confined_to_one_group_or_period_is_reported(option):
    row_indices = np.arange(120)
    y = np.where(row_indices < 10, "early", np.where(row_indices % 2, "odd", "even"))
    frame = pl.DataFrame({"x": np.sin(row_indices), "when": row_indices // 10, "y": y})
    result = ganeum.evaluate(frame, "y", models=["linear"], **{option: "when"})
    (message,) = [
        finding.message for finding in result.findings if finding.code == "confined_label"
    ]
    assert '"early"' in message
    assert '"odd"' not in message
