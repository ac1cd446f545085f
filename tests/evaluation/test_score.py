"""End-to-end tests of `ganeum.score`. test_score_layouts.py covers multi-column outputs."""

import numpy as np
import polars as pl
import pytest
from scipy import stats
from sklearn import metrics as sklearn_metrics

import ganeum

generator = np.random.default_rng(0)
Y = generator.integers(2, size=300)
STRONG, WEAK = (
    stats.norm.cdf(generator.normal(size=300) + effect * (Y - 0.5)) for effect in (2.5, 0.5)
)
LABELS = np.array(["no", "yes"])
FRAME = pl.DataFrame(
    {
        "y": LABELS[Y],
        "strong": STRONG,
        "weak": WEAK,
        "label": np.char.upper(LABELS[(STRONG >= 0.5) * 1]),
    }
)


def test_labels_get_the_wilson_interval_and_no_probability_metrics():
    result = ganeum.score(FRAME, "y", "label")
    correct_count = int(((STRONG >= 0.5) == Y).sum())
    accuracy = result.metrics["accuracy"]
    expected = stats.binomtest(correct_count, 300).proportion_ci(method="wilson")
    assert (accuracy.value, accuracy.low, accuracy.high) == pytest.approx(
        (correct_count / 300, *expected)
    )
    assert "auc" not in result.metrics
    assert result.threshold is None


def test_costs_set_the_threshold():
    result = ganeum.score(FRAME, "y", "strong", cost_fp=3, cost_fn=1)
    assert result.threshold == 0.75
    assert (
        result.confusion.counts.tolist()
        == sklearn_metrics.confusion_matrix(Y, STRONG >= 0.75).tolist()
    )
    assert result.metrics["auc"].value == pytest.approx(sklearn_metrics.roc_auc_score(Y, STRONG))


def test_several_columns_are_compared_on_the_same_rows():
    result = ganeum.score(FRAME, "y", ["weak", "strong", "label"])
    verdicts = {model.name: model.verdict for model in result.models}
    assert verdicts == {"baseline": "worse", "weak": "worse", "strong": "chosen", "label": "tie"}
    assert (
        result.metrics["accuracy"].low < ganeum.score(FRAME, "y", "strong").metrics["accuracy"].low
    )


def test_ratings_with_fractional_predictions_are_regression():
    y = generator.integers(1, 6, 100)
    predicted = y + generator.normal(size=100)
    result = ganeum.score(pl.DataFrame({"y": y, "predicted": predicted}), "y", "predicted")
    assert result.metrics["mae"].value == pytest.approx(
        sklearn_metrics.mean_absolute_error(y, predicted)
    )


def test_predicted_label_that_never_occurs_counts_as_incorrect():
    frame = pl.DataFrame({"y": list("abc") * 10, "label": list("abd") * 10})
    result = ganeum.score(frame, "y", "label")
    assert result.labels == tuple("abcd")
    assert result.metrics["accuracy"].value == pytest.approx(2 / 3)


def test_groups_widen_the_interval():
    duplicated = pl.concat([FRAME.with_row_index("source_row")] * 9)
    by_row, by_group = (
        ganeum.score(duplicated, "y", "label", group=group).metrics["accuracy"]
        for group in (None, "source_row")
    )
    assert by_group.high - by_group.low == pytest.approx(3 * (by_row.high - by_row.low), rel=0.05)


def test_missing_predictions_are_counted():
    frame = FRAME.with_columns(pl.when(pl.int_range(300) > 4).then("strong").alias("strong"))
    result = ganeum.score(frame, "y", "strong")
    assert result.rows == 295
    assert "5 rows" in result.findings[0].message


def test_scores_that_are_not_probabilities_are_rejected():
    with pytest.raises(ganeum.UserError, match="probabilities from 0 to 1"):
        ganeum.score(FRAME.with_columns(pl.col("strong") * 9), "y", "strong")


def test_output_of_predict_can_be_scored():
    iris = ganeum.example("iris")
    table = ganeum.evaluate(iris, "species", models=["linear"]).model.predict_table(iris)
    result = ganeum.score(table, "species", "prediction")
    probabilities = table.select("^p_.*$").to_numpy()
    assert result.metrics["log_loss"].value == pytest.approx(
        sklearn_metrics.log_loss(iris["species"], probabilities), abs=1e-3
    )


@pytest.mark.parametrize("positive", ["yes", "no"])
@pytest.mark.parametrize("predicted", [STRONG >= 0.5, (STRONG >= 0.5) * 1], ids=["true", "one"])
def test_boolean_spellings_are_equivalent(predicted, positive):
    result = ganeum.score(FRAME.with_columns(label=predicted), "y", "label", positive=positive)
    assert result.metrics["accuracy"].value == pytest.approx(
        sklearn_metrics.accuracy_score(Y, predicted)
    )
    assert "auc" not in result.metrics


@pytest.mark.parametrize("name", ["p_no", "P(no)", "no 확률"])
def test_column_name_selects_the_label_of_a_probability(name):
    result = ganeum.score(pl.DataFrame({"y": LABELS[Y], name: 1 - STRONG}), "y", name)
    assert result.metrics["auc"].value == pytest.approx(sklearn_metrics.roc_auc_score(Y, STRONG))


def test_reversed_probabilities_are_reported():
    result = ganeum.score(FRAME, "y", "strong", positive="no")
    assert [finding.code for finding in result.findings] == ["reversed"]
    assert "too close to call" not in str(result)


def test_a_column_for_each_label_is_one_model():
    probabilities, y = np.random.default_rng(1).dirichlet([1, 1, 1], 90), np.arange(90) % 3 + 1
    frame = pl.DataFrame(probabilities, ["p_1", "p_2", "p_3"]).with_columns(y=y)
    result = ganeum.score(frame, "y", ["p_3", "p_1", "p_2"])
    assert result.metrics["log_loss"].value == pytest.approx(
        sklearn_metrics.log_loss(y, probabilities)
    )


def test_threshold_is_applied_or_rejected():
    frame = FRAME.with_columns(prediction="label", p_no=1 - STRONG, p_yes=STRONG)
    result = ganeum.score(frame, "y", "prediction", threshold=0.9)
    assert (
        result.confusion.counts.tolist()
        == sklearn_metrics.confusion_matrix(Y, STRONG >= 0.9).tolist()
    )
    with pytest.raises(ganeum.UserError, match="only to the probabilities"):
        ganeum.score(frame, "y", "label", threshold=0.9)


def test_group_column_is_detected_by_name():
    duplicated = pl.concat([FRAME.with_row_index("patient_id")] * 3)
    detected, specified = (
        ganeum.score(duplicated, "y", "label", group=group) for group in (None, "patient_id")
    )
    assert detected.metrics == specified.metrics
    assert [finding.code for finding in detected.findings] == ["groups"]


def test_row_without_a_target_is_not_a_missing_prediction():
    frame = FRAME.select(pl.when(pl.int_range(300) > 4).then(pl.all()))
    assert [finding.code for finding in ganeum.score(frame, "y", "strong").findings] == [
        "missing_target"
    ]
