"""Every Python name that the documentation of release 0.1.0 shows still works.

The names here are a public contract: when one fails, restore it instead of editing the test.
"""

import json
import math
import subprocess
import sys
import zipfile

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from sklearn.datasets import load_wine
from sklearn.model_selection import cross_val_score
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import ganeum
from ganeum.probability import bayes, gradients, normal, softmax

TARGET = "leftovers"
FEATURES = ["temperature", "menu_heat", "preference", "pe_class"]
NEW_ROW = {"temperature": 31, "menu_heat": 9, "preference": 2.0, "pe_class": 0}


@pytest.fixture(scope="module")
def cafeteria():
    return ganeum.example("cafeteria")


@pytest.fixture(scope="module")
def cafeteria_path(cafeteria, tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "cafeteria.csv"
    cafeteria.write_csv(path)
    return path


@pytest.fixture(scope="module")
def evaluation(cafeteria_path):
    return ganeum.evaluate(str(cafeteria_path), target=TARGET, models=["knn"], lang="en")


@pytest.fixture(scope="module")
def messages():
    rng = np.random.default_rng(0)
    words = {"spam": "free prize winner cash", "ham": "meeting lunch report home"}
    labels = ["spam", "ham", "ham"] * 30
    vocabularies = (f"{words[label]} you to now call the today".split() for label in labels)
    return {"text": [" ".join(rng.choice(each, 8)) for each in vocabularies], "label": labels}


def evaluate_linear(source, target=TARGET, **options):
    return ganeum.evaluate(source, target, models=["linear"], **options).to_dict()


def get_used_columns(document):
    return [column["name"] for column in document["columns"] if column["used"]]


def contains_hangul(text):
    return any("가" <= character <= "힣" for character in text)


def assert_result_renders(result, directory):
    assert len(str(result).splitlines()) > 1
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False)) == result.to_dict()
    assert "<" in result._repr_html_()
    result.save_report(str(directory / "report.html"))
    assert (directory / "report.html").read_text("utf-8").lower().startswith("<!doctype html>")


def test_subpackages_are_attributes_after_importing_the_package():
    code = "import ganeum; ganeum.labs.bayes(); print(ganeum.probability.bayes.odds(0.5))"
    assert float(subprocess.check_output([sys.executable, "-c", code], text=True)) == 1


def test_user_error_is_a_value_error(cafeteria):
    assert issubclass(ganeum.UserError, ValueError)
    with pytest.raises(ganeum.UserError, match="absent"):
        ganeum.evaluate(cafeteria, target="absent")


@pytest.mark.parametrize(
    ("name", "row_count"),
    [("cafeteria", 240), ("cafeteria-truth", 240), ("xor", 4), ("iris", 150), ("diabetes", 442)],
)
def test_example_returns_a_polars_frame(name, row_count):
    frame = ganeum.example(name)
    assert isinstance(frame, pl.DataFrame)
    assert frame.height == row_count


def test_evaluation_attributes(evaluation, tmp_path):
    accuracy = evaluation.metrics["accuracy"]
    assert accuracy.baseline < accuracy.low < accuracy.value < accuracy.high
    assert evaluation.to_dict()["metrics"]["accuracy"]["value"] == accuracy.value
    assert evaluation.beats_baseline is True
    assert evaluation.rows == 240
    assert "Accuracy" in str(evaluation)
    assert_result_renders(evaluation, tmp_path)


def test_held_out_predictions_reproduce_the_score(evaluation):
    held_out = evaluation.held_out
    assert held_out.lines.tolist() == list(range(2, 242))
    assert held_out.actual.shape == (240,)
    assert held_out.folds.shape == (3, 240)
    assert set(held_out.folds.ravel()) == set(range(5))
    assert held_out.values.shape == (3, 240, 2)
    accuracy = np.mean(held_out.values.argmax(axis=-1) == held_out.actual)
    assert accuracy == pytest.approx(evaluation.metrics["accuracy"].value, abs=0.01)


def test_evaluate_task_and_cost_keywords(cafeteria):
    options = {"positive": "low", "metric": "auc", "cost_fp": 4, "cost_fn": 1, "prevalence": 0.1}
    document = evaluate_linear(cafeteria, task="binary", seed=3, jobs=1, details=True, **options)
    assert (document["task"], document["positive"], document["seed"]) == ("binary", "low", 3)
    assert document["headline"] == "auc"
    assert (document["cost"]["fp"], document["cost"]["fn"]) == (4, 1)
    assert document["at_prevalence"]["prevalence"] == 0.1
    assert document["learning_curve"]
    assert document["importances"]


def test_evaluate_column_and_split_keywords(cafeteria):
    table = cafeteria.with_columns(row_id=pl.int_range(240), school=pl.int_range(240) % 30)
    document = evaluate_linear(table, ignore=["pe_class"], keep=["row_id"], group="school")
    assert get_used_columns(document) == [*FEATURES[:3], "row_id"]
    assert (document["split"]["kind"], document["split"]["column"]) == ("groups", "school")
    assert evaluate_linear(table, time="row_id")["split"]["kind"] == "time"
    subjects = cafeteria.with_columns(patient_id=pl.int_range(240) // 4)
    assert evaluate_linear(subjects)["split"]["kind"] == "groups"
    assert evaluate_linear(subjects, split="rows")["split"]["kind"] == "rows"


def test_lang_keyword(cafeteria, evaluation):
    assert not contains_hangul(str(evaluation))
    for result in (
        ganeum.evaluate(cafeteria, target=TARGET, models=["linear"], lang="ko"),
        ganeum.score(cafeteria, actual="temperature", predicted="preference", lang="ko"),
        ganeum.train(cafeteria, TARGET, epochs=5, lang="ko"),
        ganeum.labs.bayes(lang="ko"),
    ):
        assert contains_hangul(str(result))


def test_models_keyword_accepts_aliases_and_estimators(cafeteria, tmp_path):
    table = cafeteria.head(60)
    listed = ganeum.evaluate(table, target=TARGET, models=["logistic", "k-NN", "mlp", SVC()])
    assert {"linear", "knn", "nets", "SVC"} <= {each["name"] for each in listed.to_dict()["models"]}
    named = ganeum.evaluate(cafeteria, target=TARGET, models={"custom": SVC()})
    assert named.to_dict()["chosen"] == "custom"
    assert len(named.model.predict(table)) == 60
    with pytest.raises(ganeum.UserError):
        named.model.save(tmp_path / "model.ganeum")


@pytest.mark.parametrize(
    "convert",
    [
        lambda frame: pd.DataFrame(frame.to_dict(as_series=False)),
        lambda frame: frame.to_dict(as_series=False),
        lambda frame: frame.to_dicts(),
    ],
    ids=["pandas", "columns", "records"],
)
def test_in_memory_sources(convert, cafeteria):
    table = cafeteria.head(60)
    assert evaluate_linear(convert(table))["metrics"] == evaluate_linear(table)["metrics"]


def test_matrix_and_parquet_sources(cafeteria, tmp_path):
    assert evaluate_linear(cafeteria.select(FEATURES).to_numpy(), "1")["task"] == "regression"
    cafeteria.write_parquet(tmp_path / "table.parquet")
    assert evaluate_linear(tmp_path / "table.parquet")["rows"] == 240


def test_notes_describe_how_the_file_was_read(cafeteria, tmp_path):
    path, text = tmp_path / "report.csv", cafeteria.write_csv(separator=";").replace(".", ",")
    path.write_text(f"Kitchen report\n\n{text}\nSource: made up\n", "utf-16")
    result = ganeum.evaluate(path, target=TARGET, models=["linear"])
    assert result.rows == 240
    assert result.notes
    assert all(isinstance(note, str) for note in result.notes)


def test_reading_keywords(tmp_path):
    path = tmp_path / "table.txt"
    dates = [f"{day:02}/{month:02}/2024" for month in range(1, 5) for day in range(1, 11)]
    lines = [
        f"{date}|{index % 3}|é{index % 2}|{index * 7 % 31},125" for index, date in enumerate(dates)
    ]
    path.write_text("\n".join(lines), "cp850")
    options = {"encoding": "cp850", "separator": "|", "decimal": ",", "dates": "dmy"}
    result = ganeum.evaluate(
        path, "4", models=["linear"], header=False, kinds={"2": "category"}, **options
    )
    assert [column.kind for column in result.model.inputs] == ["date", "category", "category"]
    assert sorted(result.model.inputs[2].levels) == ["é0", "é1"]
    assert result.held_out.actual.max() == 30.125


def test_sheet_and_keep_totals_keywords(tmp_path):
    rows = [("ab"[index % 2], index * 5 % 17, index * 7 % 31) for index in range(30)]
    total = ("Grand total", sum(row[1] for row in rows), sum(row[2] for row in rows))
    path = tmp_path / "table.xlsx"
    with xlsxwriter.Workbook(path) as workbook:
        for name, body in {"first": rows[:20], "second": [*rows, total]}.items():
            sheet = workbook.add_worksheet(name)
            for index, row in enumerate([("kind", "x", "y"), *body]):
                sheet.write_row(index, 0, row)
    assert evaluate_linear(path, "y", sheet="second")["rows"] == 30
    assert evaluate_linear(path, "y", sheet="second", keep_totals=True)["rows"] == 31


def test_score_keywords(evaluation, cafeteria, tmp_path):
    table = evaluation.model.predict_table(cafeteria).with_columns(school=pl.int_range(240) % 30)
    result = ganeum.score(table, actual=TARGET, predicted="prediction")
    accuracy = (table["prediction"] == table[TARGET]).mean()
    assert result.metrics["accuracy"].value == pytest.approx(accuracy)
    assert_result_renders(result, tmp_path)

    options = {"task": "binary", "positive": "low", "metric": "f1", "group": "school"}
    options |= {"threshold": 0.3, "cost_fp": 4, "cost_fn": 1, "prevalence": 0.1}
    document = ganeum.score(table, actual=TARGET, predicted=["p_low"], **options).to_dict()
    assert (document["positive"], document["headline"], document["threshold"]) == ("low", "f1", 0.3)
    assert (document["cost"]["fp"], document["cost"]["fn"]) == (4, 1)
    assert document["at_prevalence"]["prevalence"] == 0.1


def test_loaded_model_attributes(evaluation, tmp_path):
    path = str(tmp_path / "model.ganeum")
    evaluation.model.save(path)
    model, document = ganeum.load(path), evaluation.to_dict()
    assert list(model.labels) == document["labels"] == ["low", "high"]
    assert model.threshold == document["threshold"]
    assert model.evaluation["metrics"]["accuracy"] == document["metrics"]["accuracy"]
    assert [column.name for column in model.inputs] == FEATURES
    column = model.inputs[1]
    assert (column.kind, list(column.levels), column.low, column.high) == ("number", [], 0, 10)
    assert model.contains
    assert all(isinstance(line, str) for line in model.contains)
    with zipfile.ZipFile(path) as archive:
        header = json.loads(archive.read("model.json"))
    assert header["format"] == "ganeum model"
    assert {"version", "ganeum", "model"} <= header.keys()


def test_model_predicts_from_every_kind_of_source(evaluation, cafeteria, cafeteria_path):
    model = evaluation.model
    labels, probabilities = model.predict(str(cafeteria_path)), model.predict_proba(cafeteria)
    assert isinstance(labels, np.ndarray)
    assert probabilities.shape == (240, 2)
    assert np.array_equal(labels == "high", probabilities[:, 1] >= model.threshold)
    assert model.predict(rows=[NEW_ROW, NEW_ROW]).tolist() == ["high", "high"]
    assert model.predict_proba(rows=NEW_ROW).shape == (1, 2)
    table = model.predict_table(rows=NEW_ROW)
    assert isinstance(table, pl.DataFrame)
    assert table.columns == [*FEATURES, "prediction", "p_low", "p_high", "flags"]
    with pytest.warns(UserWarning, match="flagged"):
        model.predict(NEW_ROW | {"temperature": 500})


def test_model_explains_a_message(messages):
    model = ganeum.evaluate(messages, target="label").model
    assert "prize" in str(model.explain(text="a free prize"))


def test_train_result_attributes(cafeteria_path, tmp_path):
    result = ganeum.train(str(cafeteria_path), TARGET, cost_fp=4, cost_fn=1)
    assert result.run.test.accuracy == result.run.score == pytest.approx(58 / 72)
    assert result.costs.formula.threshold == pytest.approx(0.8)
    assert_result_renders(result, tmp_path)


def test_sweep_ranks_a_score(cafeteria, tmp_path):
    sweep = ganeum.train(cafeteria, TARGET, split_seed=range(1, 11), twins=0, epochs=30)
    scores = [run["test"]["accuracy"] for run in sweep.to_dict()["runs"]]
    rank = sweep.place_of(scores[0])
    assert rank.worse == sum(score < scores[0] for score in scores)
    assert rank.same == scores.count(scores[0])
    assert rank.better == sum(score > scores[0] for score in scores)
    assert_result_renders(sweep, tmp_path)


def test_train_keywords():
    table = ganeum.example("cafeteria-truth").with_columns(row_id=pl.int_range(240))
    run_options = {"hidden": 2, "lr": 0.1, "epochs": 10, "seed": 4}
    options = {"recipe": "modern", "scale": "zscore", "scale_on_all_rows": True, "twins": 1}
    options |= {"test_share": 0.25, "patience": 3, "task": "binary", "positive": "low"}
    columns = {"true_labels": "true_leftovers", "ignore": ["pe_class"], "keep": ["row_id"]}
    document = ganeum.train(
        table, target=TARGET, shuffle=False, k=[1, 3], jobs=1, **run_options, **options, **columns
    ).to_dict()
    assert options.items() <= document.items()
    assert (run_options | {"split_seed": None}).items() <= document["runs"][0].items()
    assert [each["k"] for each in document["knn"]] == [1, 3]
    assert document["columns"] == [*FEATURES[:3], "row_id"]
    assert document["ceiling"]


LAB_SETTINGS = [
    ("bias_variance", "capacity", {"degree": 2, "rows": 20, "noise": 0.2, "draws": 20, "seed": 1}),
    ("bias_variance", "readings", {"readings": [1.0, 2.0], "truth": 1.5}),
    ("bias_variance", "shrinkage", {"signal": 2, "spread": 3, "draws": 20}),
    ("bias_variance", "table", {"hidden": [1, 2], "epochs": 5, "most_rows": 50, "draws": 4}),
    ("bias_variance", "table", {"model": "knn", "draws": 4}),
    ("averaging", "forecasts", {"models": 5, "shared": 2, "own": 3, "draws": 200, "seed": 1}),
    ("averaging", "table", {"models": 4, "hidden": 2, "epochs": 5, "most_rows": 50}),
    ("averaging", "table", {"models": 4, "epochs": 5, "differ": "seed"}),
    ("double_descent", "hills", {"against": "rows", "features": 10, "ridge": 0.1, "draws": 3}),
    ("double_descent", "gaussian", {"rows": 10, "noise": 0.2, "draws": 3, "seed": 1}),
    ("double_descent", "table", {"against": "steps", "rows": 10, "draws": 3}),
    ("normal", "curve", {"mean": 0, "sd": 2, "values": [1.0, 2.0]}),
    ("normal", "dice", {"dice": [1, 3], "throws": 200, "seed": 1}),
    ("softmax", "probabilities", {"logits": [1.0, 2.0], "label": 2, "temperature": 3}),
    ("softmax", "gradient", {"logits": [1.0, 2.0], "label": 2, "step": 0.001}),
    ("softmax", "twice", {"classes": 3, "epochs": 5, "seed": 1}),
    ("bayes", "test", {"prevalence": 0.02, "sensitivity": 0.9, "false_positive_rate": 0.1}),
    ("bayes", "test", {"positives": 2, "negatives": 1, "people": 1000}),
    ("bayes", "overlap", {"in_a": 20, "in_b": 40, "in_both": 10}),
    ("bayes", "tries", {"chance": 0.5, "tries": 2}),
    ("spam", "ratios", {"prior": 0.2, "ratios": "free=10,meeting=0.1", "message": "free"}),
]


@pytest.mark.parametrize(("lab", "experiment", "settings"), LAB_SETTINGS)
def test_lab_keywords(lab, experiment, settings, cafeteria_path):
    run_lab = getattr(ganeum.labs, lab)
    if experiment == "table":
        result = run_lab(str(cafeteria_path), target=TARGET, jobs=1, **settings)
    else:
        result = run_lab(experiment=experiment, **settings)
    document = result.to_dict()
    assert (settings | {"experiment": experiment}).items() <= document["settings"].items()
    assert document["done"] == document["total"]
    assert len(str(result).splitlines()) > 1


def test_lab_table_keywords(cafeteria, messages):
    table = cafeteria.with_columns(row_id=pl.int_range(240))

    def compute_points(**options):
        options |= {"target": TARGET, "task": "binary", "positive": "low"}
        return ganeum.labs.bias_variance(table, model="knn", draws=4, **options).to_dict()["points"]

    points = compute_points()
    assert compute_points(ignore=["pe_class"]) != points
    assert compute_points(keep=["row_id"]) != points
    assert compute_points(kinds={"menu_heat": "category"}) != points
    column = ganeum.labs.normal(cafeteria, target="temperature").to_dict()
    assert column["mean"] == pytest.approx(cafeteria["temperature"].mean())
    spam = ganeum.labs.spam(messages, target="label", message="free prize").to_dict()
    assert spam["posterior"] > spam["prior"]


def test_bias_variance_accepts_estimators(cafeteria):
    trees = {f"depth {depth}": DecisionTreeClassifier(max_depth=depth) for depth in (1, 3)}
    for model, point_count in ((trees, 2), (trees["depth 1"], 1)):
        result = ganeum.labs.bias_variance(cafeteria, target=TARGET, model=model, draws=4)
        assert len(result.to_dict()["points"]) == point_count


def test_double_descent_peak(tmp_path):
    result = ganeum.labs.double_descent(rows=12, draws=5, experiment="gaussian")
    assert abs(result.peak.features - 12) <= 1
    assert result.peak.test_error == result.to_dict()["peak"]["test_error"]
    assert_result_renders(result, tmp_path)


def test_grokking_resumes():
    settings = {"lr": 0.01, "modulus": 7, "operation": "subtract", "train_share": 0.6, "seed": 1}
    early = ganeum.labs.grokking(weight_decay=1, steps=20, **settings)
    assert settings.items() <= early.to_dict()["settings"].items()
    later = early.resume(steps=40)
    uninterrupted = ganeum.labs.grokking(weight_decay=1, steps=40, **settings)
    assert later.to_dict()["runs"] == uninterrupted.to_dict()["runs"]
    assert later.runs[0].latest.test_accuracy == later.to_dict()["runs"][0]["test_accuracy"]


def test_normal_functions():
    assert normal.density(x=3, mean=3, sd=2) == pytest.approx(1 / (2 * math.sqrt(2 * math.pi)))
    assert normal.above(z=0) == pytest.approx(0.5)
    assert normal.within(z=1) == pytest.approx(0.682689492)
    assert np.sign(normal.z_scores(values=[1, 2, 3])).tolist() == [-1, 0, 1]


def test_softmax_functions():
    logits, labels = np.log([[1.0, 3.0]]), np.array([1])
    np.testing.assert_allclose(softmax.softmax([1000, 1000]), [0.5, 0.5])
    np.testing.assert_allclose(softmax.softmax(logits=logits, temperature=0.5), [[0.1, 0.9]])
    np.testing.assert_allclose(softmax.log_softmax(logits=logits), np.log([[0.25, 0.75]]))
    np.testing.assert_allclose(softmax.cross_entropy(logits=logits, labels=labels), -np.log(0.75))
    gradient = softmax.cross_entropy_gradient(logits=logits, labels=labels)
    np.testing.assert_allclose(gradient, [[0.25, -0.25]])


def test_bayes_functions():
    posterior = bayes.posterior(prior=0.5, sensitivity=0.9, false_positive_rate=0.3)
    assert posterior == pytest.approx(0.75)
    assert bayes.conditional(both=160, given=400) == pytest.approx(0.4)
    assert bayes.odds(0.75) == pytest.approx(3)
    evidence = {"prior": 0.5, "log_ratios": np.log([3, 3])}
    assert bayes.running_log_odds(**evidence)[-1] == pytest.approx(math.log(9))
    assert bayes.running_posterior(**evidence)[-1] == pytest.approx(0.9)
    assert bayes.at_least_once(chance=0.5, tries=2) == pytest.approx(0.75)


def test_central_differences():
    gradient = gradients.central_differences(
        function=lambda point: np.sum(point**2), at=np.array([1.0, 2.0]), step=1e-4
    )
    np.testing.assert_allclose(gradient, [2, 4])


@pytest.mark.parametrize("name", ["NetClassifier", "NetRegressor"])
def test_estimator_parameters(name):
    estimator_class = getattr(ganeum, name)
    defaults = {"hidden": 32, "nets": 16, "rate": 0.01, "decay": 0.03, "epochs": 200, "batch": 32}
    defaults |= {"validation_share": 0.125, "patience": 20, "random_state": None}
    assert defaults.items() <= estimator_class().get_params().items()

    features, labels = load_wine(return_X_y=True)
    estimator = estimator_class(**defaults | {"nets": 2, "epochs": 40, "random_state": 0})
    estimator.fit(X=features, y=labels, groups=np.arange(len(labels)) // 2)
    assert estimator.score(features, labels) > 0.8


def test_classifier_works_in_cross_validation():
    classifier = ganeum.NetClassifier(hidden=16, random_state=0)
    assert cross_val_score(classifier, *load_wine(return_X_y=True), cv=2).mean() > 0.9


def test_cluster_and_joblib_backend_give_the_local_result(cafeteria, tmp_path):
    from distributed import Client, LocalCluster

    table = cafeteria.head(60)
    expected = evaluate_linear(table)["metrics"]["accuracy"]
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp://"}
    with LocalCluster(
        n_workers=1, threads_per_worker=1, local_directory=tmp_path, **options
    ) as cluster:
        with ganeum.cluster(cluster.scheduler_address):
            assert evaluate_linear(table)["metrics"]["accuracy"] == pytest.approx(expected)
        with Client(cluster), joblib.parallel_config("dask"):
            assert evaluate_linear(table)["metrics"]["accuracy"] == pytest.approx(expected)
