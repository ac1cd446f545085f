"""New rows are matched by column name, parsed as in training, and flagged if unreliable."""

import math

import pandas as pd
import polars as pl
import pytest
from factories.models import generate_rows, train_model

from ganeum import UserError, evaluate, load
from ganeum.tables.reading import read_table

ROWS = generate_rows(40)  # the first training rows
FIRST_ROW = ROWS.row(0, named=True)


def test_columns_match_by_name_in_any_container(model):
    expected = model.predict_proba(ROWS)
    reordered = ROWS.select(ROWS.columns[::-1]).drop("passed").with_columns(extra=pl.lit("x"))
    containers = [pd.DataFrame(ROWS.to_dicts()), ROWS.to_dicts(), ROWS.lazy(), read_table(ROWS)]
    for rows in (reordered, ROWS.rename({"age": " AGE"}), *containers):
        assert (model.predict_proba(rows) == expected).all()


def test_the_error_names_missing_and_unmatched_columns(model):
    with pytest.raises(UserError, match=r'columns "age", "city".*other columns are "town"'):
        model.predict(ROWS.drop("age").rename({"city": "town"}))


def test_one_column_cannot_match_two_inputs():
    model = train_model(generate_rows().select("age", "passed", AGE="score"), "passed", ["linear"])
    with pytest.raises(UserError, match='column "AGE"'):
        model.predict({"age": 30})


def test_a_nearly_empty_training_column_is_optional():
    overflow = pl.Series(["a b", "c"] + [None] * 118)
    table = generate_rows().select("review", "passed", overflow=overflow)
    model = train_model(table, "passed", ["linear"])
    assert model.predict_table(table[2:].drop("overflow"))["flags"].null_count() == 118
    assert (model.predict(table[2:].drop("overflow")) == model.predict(table[2:])).all()


@pytest.mark.parametrize(("common_count", "flagged_count"), [(0, 0), (20, 20)])
def test_pooled_levels_are_flagged_only_beside_retained_levels(common_count, flagged_count):
    cabins = ["deck"] * common_count + [f"C{index // 2}" for index in range(20)]
    cabin = pl.Series(cabins + [None] * (120 - len(cabins)))
    table = generate_rows().select("age", "passed", cabin=cabin)
    model = evaluate(table, "passed", models="linear", split="rows", keep="cabin").model
    assert model.predict_table(table)["flags"].count() == flagged_count


@pytest.mark.parametrize("dropped_names", [[], ["grade"]])
def test_columns_match_by_position_without_a_header(tmp_path, dropped_names):
    table = generate_rows().select("grade", "age", "score")
    training_path, new_path = tmp_path / "training.csv", tmp_path / "new.csv"
    table.write_csv(training_path, include_header=False)
    table.drop(dropped_names)[:2].write_csv(new_path, include_header=False)
    model = train_model(training_path, "1", ["linear"])
    assert (model.predict(new_path) == model.predict(training_path)[:2]).all()


@pytest.mark.parametrize(
    ("cells", "expected_flags"),
    [
        ({"city": "Paris"}, "city: not seen in training"),
        ({"age": "5세"}, "age: not a number"),
        ({"age": math.inf}, "age: not a number"),
        ({"age": 1e300}, "age: far outside the training range"),
        ({"age": -5}, "age: far outside the training range"),
        ({"day": "soon"}, "day: not a date"),
        ({"day": "1990-01-01"}, "day: far outside the training range"),
        ({"age": "", "city": "?!"}, "age: empty; city: not seen in training"),
        ({"review": " "}, "review: empty"),
        ({"age": 65, "income": "NA", "city": " BUSAN"}, None),
    ],
)
def test_unreliable_cells_are_flagged(model, cells, expected_flags):
    table = model.predict_table([FIRST_ROW, FIRST_ROW | cells])
    assert table["flags"].to_list() == [None, expected_flags]
    assert table["p_yes"].is_between(0, 1).all()


def test_predict_reports_flags_as_a_warning(model):
    with pytest.warns(UserWarning, match="city: not seen"):
        model.predict(FIRST_ROW | {"city": "Paris"})


def test_a_prediction_does_not_depend_on_the_other_rows(model, tmp_path):
    expected, path = model.predict_proba(ROWS), tmp_path / "row.csv"
    for row_index in range(8):
        ROWS[row_index].write_csv(path)  # In isolation, "1,395" could have a decimal comma.
        assert model.predict_proba(path) == pytest.approx(expected[[row_index]], abs=1e-6)


def test_a_single_row_is_parsed_with_the_training_format():
    x = [f"1.{digit}00,5" for digit in range(10)]
    y = [1000.5 + 100 * digit for digit in range(10)]
    model = train_model({"x": x, "y": y}, "y", ["linear"])
    assert model.predict({"x": "1.200"}) == model.predict({"x": 1200})
    assert model.predict_table({"x": "3.5"})["flags"][0] == "x: not a number"
    assert model.predict({"x": "1200.5"}, decimal=".") == model.predict({"x": 1200.5})


def test_unparsable_cells_establish_another_number_and_date_format(tmp_path):
    table = generate_rows().select("score", pl.col("day").str.to_date(), "age")
    model = train_model(table, "age", ["linear"])
    table.write_csv(tmp_path / "eu.csv", separator=";", decimal_comma=True, date_format="%d/%m/%Y")
    assert (model.predict(tmp_path / "eu.csv") == model.predict(table)).all()


@pytest.fixture(scope="module")
def visitor_model():
    visitors = range(0, 5_000, 100)
    table = {"visitors": [f"{count:,}" for count in visitors], "sales": [*visitors]}
    return train_model(table, "sales", ["linear"])


@pytest.mark.parametrize("counts", [[800, 4_000, 5_100, 5_200, 5_300], [6_000, 7_000, 900_000]])
def test_growth_is_no_evidence_of_another_decimal_mark(visitor_model, counts):
    (block,) = visitor_model.predict_blocks({"visitors": [f"{count:,}" for count in counts]})
    (expected,) = visitor_model.predict_blocks({"visitors": counts})
    assert (block.predictions.values == expected.predictions.values).all()
    assert not block.source.notes


def test_typing_errors_are_no_evidence_of_another_decimal_mark():
    visitors = range(1_000, 5_000, 100)
    cells = [f"{count:,}" for count in visitors]
    model = train_model({"visitors": cells, "sales": [*visitors]}, "sales", ["linear"])
    table = model.predict_table({"visitors": [*cells, "1,20", "2,5", "3,45"]})
    assert table["flags"].to_list() == [None] * len(cells) + ["visitors: not a number"] * 3


def test_a_changed_decimal_mark_is_noted(visitor_model):
    (block,) = visitor_model.predict_blocks({"visitors": ["1.200,5", "3,5", "40,25", "2.000"]})
    expected = visitor_model.predict({"visitors": [1200.5, 3.5, 40.25, 2000]})
    assert (block.predictions.values[:, 0] == expected).all()
    assert '"visitors"' in block.source.notes[0]


@pytest.fixture(scope="module")
def survey_model(tmp_path_factory):
    """A saved and reopened model of a table with a missing-value code, yes/no and option lists."""
    table = {
        "rating": [1, 2, 3, 4, 5, 99] * 10,
        "renewed": ["yes", "Y", "no", "N", "yes"] * 12,
        "transport": ["bus;car", "car;walk", "bus;walk", "bus"] * 15,
        "y": [index % 6 + index % 5 + 0.5 for index in range(60)],
    }
    path = tmp_path_factory.mktemp("survey") / "survey.ganeum"
    train_model(table, "y", ["linear"]).save(path)
    return load(path)


@pytest.mark.parametrize(
    ("cells", "options", "equivalent_cells", "expected_flags"),
    [
        ({"rating": 99}, {}, {"rating": None}, None),
        ({"rating": " 99.0"}, {}, {"rating": None}, None),
        ({"rating": 3}, {"missing": "rating=3"}, {"rating": None}, None),
        ({"rating": "refused"}, {"missing": "Refused"}, {"rating": None}, None),
        ({"renewed": "Y"}, {}, {"renewed": "yes"}, None),
        ({"renewed": "예"}, {}, {"renewed": "yes"}, None),
        ({"renewed": False}, {}, {"renewed": "no"}, None),
        ({"renewed": 0}, {}, {"renewed": "no"}, None),
        ({"transport": "Car; bus"}, {}, {"transport": "bus;car"}, None),
        ({"transport": "bus;boat"}, {}, {"transport": "bus"}, "transport: not seen in training"),
    ],
)
def test_codes_and_answers_are_read_as_in_training(
    survey_model, cells, options, equivalent_cells, expected_flags
):
    row = {"rating": 1, "renewed": "no", "transport": "walk"}
    table = survey_model.predict_table(row | cells, **options)
    assert table["prediction"][0] == survey_model.predict(row | equivalent_cells)[0]
    assert table["flags"][0] == expected_flags


def test_missing_none_keeps_a_stored_code_as_a_value(survey_model):
    row = {"rating": 99, "renewed": "no", "transport": "walk", "extra": 1}
    table = survey_model.predict_table(row, missing=["none", "extra=1"])
    assert table["flags"][0] == "rating: far outside the training range"
    with pytest.raises(UserError, match=r'no column "ratnig".*"rating"'):
        survey_model.predict(row, missing="ratnig=1")
