"""`score` reads the column layouts that other tools write, or rejects an ambiguous one."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy.special import softmax
from sklearn import metrics as sklearn_metrics

import ganeum

CASE_DIRECTORY = Path(__file__).with_name("cases")
ROW_COUNT = 240
LABEL_SETS = {
    "words": ("no", "yes"),
    "symbols": ("<=50K", ">50K"),
    "bits": ("0", "1"),
    "signs": ("-1", "1"),
    "korean": ("불합격", "합격"),
    "species": ("Iris-setosa", "Iris-versicolor", "Iris-virginica"),
    "letters": ("a", "b", "p"),
    "ratings": ("1", "2", "3"),
    "many integers": tuple(map(str, range(12))),
}
LAYOUTS = {  # (the column of predicted labels, the name of each label's probability)
    "scikit-learn and AutoGluon": ("y_pred", "{}"),
    "PyCaret raw scores": ("prediction_label", "prediction_score_{}"),
    "tidymodels": (".pred_class", ".pred_{}"),
    "H2O": ("predict", "p{}"),
    "Orange": ("Logistic Regression", "Logistic Regression ({})"),
    "mlr3": ("response", "prob.{}"),
    "KNIME": ("Prediction (y)", "P (y={})"),
    "suffix": ("class", "{}_proba"),
    "Korean": ("예측", "{} 확률"),
    "ganeum": ("prediction", "p_{}"),
}


def simulate_model(labels, seed=0, effect=2.0):
    """Return the actual labels, the most probable labels and the (rows, labels) probabilities."""
    codes = np.arange(ROW_COUNT) % len(labels)
    logits = np.random.default_rng(seed).normal(size=(ROW_COUNT, len(labels)))
    probabilities = softmax(logits + effect * np.eye(len(labels))[codes], axis=1)
    return np.array(labels)[codes], np.array(labels)[probabilities.argmax(axis=1)], probabilities


def name_columns(template, labels, probabilities):
    return dict(zip(map(template.format, labels), probabilities.T, strict=True))


def score_columns(y, columns, names=None, **options):
    """Score `names`, by default all of `columns`, in a table that also has two features."""
    features = {"age": np.arange(len(y)) % 70, "ratio": np.linspace(0, 1, len(y))}
    table = pl.DataFrame({**features, "y": y, **columns})
    return ganeum.score(table, "y", list(names or columns), **options)


def get_model_names(result):
    return [model.name for model in result.models[1:]]


def assert_matches_sklearn(result, y, predicted, probabilities, labels):
    """Assert one model, with scikit-learn's figures. `labels` names the probability columns."""
    assert len(get_model_names(result)) == 1
    expected_matrix = sklearn_metrics.confusion_matrix(y, predicted, labels=list(result.labels))
    assert result.confusion.counts.tolist() == expected_matrix.tolist()
    order = np.argsort(labels)
    aucs = [
        sklearn_metrics.roc_auc_score(np.asarray(y) == label, probabilities[:, index])
        for index, label in enumerate(labels)
        if label in y
    ]
    expected = {
        "accuracy": sklearn_metrics.accuracy_score(y, predicted),
        "log_loss": sklearn_metrics.log_loss(y, probabilities[:, order], labels=sorted(labels)),
        "auc": np.mean(aucs),
    }
    assert {name: result.metrics[name].value for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize(
    "names", [["p_a", "p_b", "p_c"], ["prediction"], ["prediction", "p_a", "p_b", "p_c"]]
)
def test_model_with_a_label_that_never_occurs(names):
    path = CASE_DIRECTORY / "absent_label.csv"
    result, frame = ganeum.score(path, "actual", names), pl.read_csv(path)
    assert (result.task, result.labels) == ("multiclass", ("a", "b", "c"))
    assert result.metrics["accuracy"].value == pytest.approx(0.792, abs=0.0005)
    y, probabilities = frame["actual"].to_numpy(), frame.select("^p_.*$").to_numpy()
    assert_matches_sklearn(result, y, frame["prediction"], probabilities, result.labels)


@pytest.mark.parametrize("names", [["prediction_label", "prediction_score"], ["prediction_score"]])
def test_score_beside_a_label_is_its_confidence(names):
    path = CASE_DIRECTORY / "confidence.csv"
    result = ganeum.score(path, "actual", names)
    y, predicted, confidences = (column.to_numpy() for column in pl.read_csv(path))
    assert (result.chosen, result.metrics["accuracy"].value) == ("prediction_label", 0.905)
    positive = np.where(predicted == "yes", confidences, 1 - confidences)
    assert_matches_sklearn(result, y, predicted, np.c_[1 - positive, positive], ("no", "yes"))
    assert '"prediction_score" as the confidence' in str(result)


@pytest.mark.parametrize("labels", LABEL_SETS.values(), ids=LABEL_SETS)
@pytest.mark.parametrize(("label_name", "template"), LAYOUTS.values(), ids=LAYOUTS)
def test_probability_columns_are_one_model(label_name, template, labels):
    y, predicted, probabilities = simulate_model(labels)
    probability_columns = name_columns(template, labels, probabilities)
    columns = {label_name: predicted, **probability_columns}
    for names in (list(columns), list(probability_columns)[::-1]):
        result = score_columns(y, columns, names)
        assert_matches_sklearn(result, y, predicted, probabilities, labels)
    # Without probabilities, more than 10 distinct integers are a regression target by default.
    result = score_columns(y, columns, [label_name], task=result.task)
    assert result.metrics["accuracy"].value == pytest.approx((y == predicted).mean())


@pytest.mark.parametrize("labels", [("a", "b", "c"), ("0", "1", "2"), ("1", "2", "3", "4")])
@pytest.mark.parametrize(("label_name", "template"), LAYOUTS.values(), ids=LAYOUTS)
def test_model_may_have_an_extra_label_or_lack_one(label_name, template, labels):
    y, predicted, probabilities = simulate_model(labels)
    columns = {label_name: predicted, **name_columns(template, labels, probabilities)}
    is_retained = y != labels[-1]
    result = score_columns(y[is_retained], {name: columns[name][is_retained] for name in columns})
    retained = (array[is_retained] for array in (y, predicted, probabilities))
    assert_matches_sklearn(result, *retained, labels)

    y = np.where(np.arange(ROW_COUNT) < 9, "9", y)
    result = score_columns(y, columns)
    assert get_model_names(result) == [label_name]
    assert result.metrics["accuracy"].value == pytest.approx((y == predicted).mean())
    one_hot = y[:, None] == np.array([*labels, "9"])
    squared_errors = (np.c_[probabilities, np.zeros(ROW_COUNT)] - one_hot) ** 2
    assert result.metrics["brier"].value == pytest.approx(squared_errors.sum(axis=1).mean())


@pytest.mark.parametrize("labels", [("no", "yes"), ("1", "2", "3")])
@pytest.mark.parametrize("cell_format", ["{:.10f}%", "{:.10f}"])
def test_percentages(labels, cell_format):
    y, predicted, probabilities = simulate_model(labels)
    cells = np.vectorize(cell_format.format)(100 * probabilities)
    result = score_columns(y, name_columns("P({})", labels, cells))
    assert_matches_sklearn(result, y, predicted, probabilities, labels)


def test_names_may_replace_the_punctuation_of_labels():
    labels = LABEL_SETS["species"]
    y, predicted, probabilities = simulate_model(labels)
    columns = name_columns(".pred_{}", [label.replace("-", ".") for label in labels], probabilities)
    assert_matches_sklearn(score_columns(y, columns), y, predicted, probabilities, labels)


@pytest.mark.parametrize("labels", [("0", "1"), ("no", "yes")])
@pytest.mark.parametrize("names", [["predict", "p0", "p1"], ["p0", "predict"], ["predict", "p1"]])
def test_labels_from_a_tuned_threshold_stay_with_their_probabilities(labels, names):
    y, _predicted, probabilities = simulate_model(labels)
    predicted = np.array(labels)[(probabilities[:, 1] >= 0.3).astype(int)]
    columns = {"predict": predicted, **name_columns("p{}", "01", probabilities)}
    assert_matches_sklearn(score_columns(y, columns, names), y, predicted, probabilities, labels)
    rethresholded = np.array(labels)[(probabilities[:, 1] >= 0.8).astype(int)]
    result = score_columns(y, columns, names, threshold=0.8)
    assert_matches_sklearn(result, y, rethresholded, probabilities, labels)


@pytest.mark.parametrize("labels", [("cat", "dog"), ("0", "1")])
@pytest.mark.parametrize("label_index", [0, 1])
def test_predicted_labels_determine_the_label_of_an_unnamed_probability(labels, label_index):
    y, predicted, probabilities = simulate_model(labels)
    result = score_columns(y, {"y_pred": predicted, "y_proba": probabilities[:, label_index]})
    assert_matches_sklearn(result, y, predicted, probabilities, labels)


@pytest.mark.parametrize("labels", [("no", "yes"), ("0", "1"), ("a", "b", "c")])
def test_several_models_with_several_columns_each(labels):
    columns, expected_scores = {}, {}
    for seed, (name, effect) in enumerate({"Tree": 1.0, "kNN": 3.0, "Tree 2": 2.0}.items()):
        y, predicted, probabilities = simulate_model(labels, seed, effect)
        columns |= {name: predicted, **name_columns(name + " ({})", labels, probabilities)}
        expected_scores[name] = sklearn_metrics.log_loss(y, probabilities)
    result = score_columns(y, columns, metric="log_loss")
    assert get_model_names(result) == list(expected_scores)
    assert {row.name: row.score for row in result.models[1:]} == pytest.approx(expected_scores)


def test_labels_of_another_model_are_not_joined_to_the_probabilities():
    labels = ("no", "yes")
    y, _predicted, probabilities = simulate_model(labels)
    columns = {"predict": simulate_model(labels, seed=1)[1], "always": np.full(ROW_COUNT, "no")}
    result = score_columns(y, columns | name_columns("{}", labels, probabilities))
    assert get_model_names(result) == ["predict", "always", "no, yes"]


@pytest.mark.parametrize("template", ["model_{}", "p{}"])
def test_numbered_models_are_not_probabilities_of_numeric_labels(template):
    models = [simulate_model(("0", "1"), seed) for seed in range(2)]
    y, values = models[0][0], np.stack([model[2][:, 1] for model in models], axis=1)
    result = score_columns(y, name_columns(template, "01", values), metric="auc")
    expected = [sklearn_metrics.roc_auc_score(y == "1", column) for column in values.T]
    assert [model.score for model in result.models[1:]] == pytest.approx(expected)


def test_numbered_regression_models_are_not_probabilities_of_ratings():
    y = np.arange(ROW_COUNT) % 3 + 1
    result = score_columns(y, {"pred_1": y + 0.25, "pred_2": y - 0.5, "score": y + 0.75})
    assert [model.score for model in result.models[1:]] == pytest.approx([0.25, 0.5, 0.75])


@pytest.mark.parametrize("labels", LABEL_SETS.values(), ids=LABEL_SETS)
@pytest.mark.parametrize(
    "names", [("prediction_label", "prediction_score"), ("Label", "Score"), ("예측", "신뢰도")]
)
def test_confidence_is_not_a_model(labels, names):
    y, predicted, probabilities = simulate_model(labels)
    columns = dict(zip(names, (predicted, probabilities.max(axis=1)), strict=True))
    for selected_names in (names, names[1:]):
        result = score_columns(y, columns, selected_names)
        assert get_model_names(result) == [names[0]]
        if len(labels) == 2:
            assert_matches_sklearn(result, y, predicted, probabilities, labels)
        else:
            assert result.metrics["accuracy"].value == pytest.approx((y == predicted).mean())
            assert "auc" not in result.metrics


@pytest.mark.parametrize("threshold", [0.3, 1], ids=["tuned threshold", "constant label"])
def test_confidence_in_a_label_that_is_not_split_at_one_half(threshold):
    labels = ("0", "1")
    y, _predicted, probabilities = simulate_model(labels)
    positive = probabilities[:, 1] / 2
    predicted = np.where(positive >= threshold, "1", "0")
    confidences = np.where(predicted == "1", positive, 1 - positive)
    result = score_columns(y, {"prediction_label": predicted, "prediction_score": confidences})
    assert_matches_sklearn(result, y, predicted, np.c_[1 - positive, positive], labels)


def test_probabilities_of_zero_and_one_are_not_labels():
    y, predicted, _probabilities = simulate_model(("0", "1"))
    for columns in (
        {"prediction_label": predicted, "prediction_score": np.ones(ROW_COUNT)},
        {"p_0": (predicted == "0") * 1.0},
        {"0": predicted},  # pandas's name for an unnamed Series of labels
    ):
        (model,) = score_columns(y, columns).models[1:]
        assert model.score == pytest.approx((y == predicted).mean())


def test_reversed_probabilities_are_reported_for_any_model():
    y, _predicted, probabilities = simulate_model(("no", "yes"))
    inverted = simulate_model(("no", "yes"), seed=1)[2][:, 0]
    result = score_columns(y, {"first": probabilities[:, 1], "second": inverted})
    reversals = [finding.columns for finding in result.findings if finding.code == "reversed"]
    assert (result.chosen, reversals) == ("first", [("second",)])


@pytest.mark.parametrize("options", [{"metric": "balanced_accuracy"}, {}])
@pytest.mark.parametrize("labels", [("no", "yes"), ("1", "2", "3")])
@pytest.mark.filterwarnings("ignore:.* flagged")
def test_output_of_predict(labels, options, tmp_path):
    x, noise = np.random.default_rng(0).normal(size=(2, ROW_COUNT))
    y = np.array(labels)[np.digitize(x + noise, [0.8, 1.6][: len(labels) - 1])]
    frame = pl.DataFrame({"x": x, "p_value": np.linspace(0, 1, ROW_COUNT) ** 2, "y": y})
    model = ganeum.evaluate(frame, "y", models=["linear"], **options).model
    output = model.predict_table(frame)
    output.write_csv(path := tmp_path / "output.csv")
    names = [f"p_{label}" for label in labels]
    probabilities = output.select(names).to_numpy()
    for selected_names in (["prediction"], ["prediction", *names]):
        result = ganeum.score(path, "y", selected_names)
        assert_matches_sklearn(result, y, output["prediction"], probabilities, labels)


@pytest.mark.parametrize(
    ("labels", "names", "selected_count", "expected_message"),
    [
        (("cat", "dog"), ["0", "1"], 2, 'sum to 1.*none is named after the label "cat", "dog"'),
        (("a", "b", "c"), ["V1", "V2", "V3"], 3, 'none is named after the label "a"'),
        (("1", "2", "3"), ["0", "1", "2"], 3, 'none is named after the label "3"'),
        (("1", "2"), ["proba_1", "proba_0"], 1, 'none is named after the label "2"'),
        (("a", "b", "c"), ["p_a", "p_b", "p_typo"], 3, 'none is named after the label "c"'),
        (("a", "b", "c"), ["p_a", "p_b", "p_c"], 2, 'Add "p_c" to `predicted`'),
        (("0", "1", "2"), ["p0", "p1", "p2"], 1, 'Add "p1", "p2" to `predicted`'),
        (("a", "b", "c"), ["p_a", "p_b"], 2, r"sum to 0\.\d+ on line \d+"),
        (("0", "1", "2"), ["0", "1"], 2, r"sum to 0\.\d+ on line \d+"),
        (("0", "1", "2"), ["y_proba"], 1, "one probability, but the target has 3 labels"),
    ],
)
def test_ambiguous_probability_columns_are_rejected(
    labels, names, selected_count, expected_message
):
    y, _predicted, probabilities = simulate_model(labels)
    columns = dict(zip(names, probabilities.T, strict=False))
    with pytest.raises(ganeum.UserError, match=expected_message):
        score_columns(y, columns, names[:selected_count])


@pytest.mark.parametrize("names", [["p_a", "p_b"], ["p_c"]])
def test_part_of_a_model_with_an_extra_label_is_rejected(names):
    with pytest.raises(ganeum.UserError, match=r"are one model's probabilities\. Add"):
        ganeum.score(CASE_DIRECTORY / "absent_label.csv", "actual", names)


def test_confidence_without_its_labels_is_rejected():
    frame = pl.read_csv(CASE_DIRECTORY / "confidence.csv").drop("prediction_label")
    with pytest.raises(ganeum.UserError, match="confidence in a predicted label"):
        ganeum.score(frame, "actual", "prediction_score")


def test_score_with_two_readings_is_rejected():
    y, predicted, _probabilities = simulate_model(("no", "yes"))
    values = np.where(predicted == "yes", 0.9, 0.7)
    with pytest.raises(ganeum.UserError, match="probability of one label, or the confidence"):
        score_columns(y, {"label": predicted, "score": values})
    for name in ("p_yes", "confidence"):
        result = score_columns(y, {"label": predicted, name: values})
        positive = np.where(predicted == "yes", 0.9, 0.7 if name == "p_yes" else 0.3)
        assert_matches_sklearn(result, y, predicted, np.c_[1 - positive, positive], ("no", "yes"))


def test_class_indices_are_not_read_as_labels():
    y, _predicted, probabilities = simulate_model(("1", "2", "3"))
    with pytest.raises(ganeum.UserError, match="class indices 0 to 2"):
        score_columns(y, {"y_pred": probabilities.argmax(axis=1)})


def test_respelled_binary_label_is_not_a_third_label():
    y = np.where(np.arange(ROW_COUNT) % 4, "ham", "spam")
    with pytest.raises(ganeum.UserError, match='line 1 has "junk"'):
        score_columns(y, {"predicted": np.where(y == "spam", "junk", "ham")})
