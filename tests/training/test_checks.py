"""`train` applies the checks of `evaluate`, reports them, and lets options undo them."""

import math
import random
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy import stats

import ganeum
from ganeum.stats.intervals import compute_wilson_interval
from ganeum.training import fitting

PATIENTS_PATH = Path(__file__).parent / "data" / "patients.csv"
PATIENTS_OPTIONS = {"target": "ill", "hidden": 16, "recipe": "modern"}
START_DATE = np.datetime64("2024-01-01")


def get_part_values(result, values):
    """Return the sets of `values` in the training, validation and test rows."""
    split = result.split
    parts = np.split(np.asarray(values)[split.row_order], np.cumsum(split.sizes)[:-1])
    return [set(part.tolist()) for part in parts]


def assert_parts_are_disjoint(result, values):
    parts = get_part_values(result, values)
    assert all(parts)
    assert sum(map(len, parts)) == len(set.union(*parts))


def get_findings(result):
    return {finding["code"]: finding for finding in result.to_dict()["findings"]}


def get_unwrapped_text(result):
    return " ".join(repr(result).split())


@pytest.fixture(scope="module")
def uneven_patients():
    """The patients table, with a different number of visits for each patient."""
    table = pl.read_csv(PATIENTS_PATH)
    return table.filter(np.random.default_rng(0).random(len(table)) < 0.7)


@pytest.fixture(scope="module")
def dated_table():
    """Two rows a day, in no order, with a relation that reverses in the last 30% of the days."""
    generator = np.random.default_rng(0)
    days, x = generator.permutation(300) // 2, generator.normal(size=300)
    y = np.where((x > 0) == (days < 105), "yes", "no")
    return pl.DataFrame({"date": START_DATE + days.astype("m8[D]"), "x": x, "y": y})


def test_patients_show_no_gain_and_the_split_is_reported_above_the_score():
    result = ganeum.train(PATIENTS_PATH, **PATIENTS_OPTIONS)
    document = result.to_dict()
    assert document["beats_baseline"] is False
    assert result.run.score < 0.7
    assert "no_gain" in [diagnosis.code for diagnosis in result.diagnoses]
    assert document["split"] == {"kind": "groups", "column": "patient_id"}
    assert document["left_out"] == {"patient_id": "groups"}
    assert get_findings(result)["groups"]["undo"] == "--split rows"
    for text in (get_unwrapped_text(result), result._repr_html_()):
        assert text.index("Split by") < text.index("(undo:") < text.index("Right on")


def test_split_rows_undoes_the_group_split():
    result = ganeum.train(PATIENTS_PATH, **PATIENTS_OPTIONS, split="rows")
    assert result.to_dict()["split"] == {"kind": "rows", "column": None}
    assert "groups" not in get_findings(result)
    assert result.beats_baseline


@pytest.mark.parametrize("options", [{}, {"shuffle": False}, {"group": "patient_id"}])
def test_no_group_is_in_two_parts(uneven_patients, options):
    result = ganeum.train(uneven_patients, "ill", epochs=5, patience=3, **options)
    assert_parts_are_disjoint(result, uneven_patients["patient_id"])
    assert result.plan.sizes == result.split.sizes


def test_no_shuffle_tests_the_last_groups_of_the_file(uneven_patients):
    result = ganeum.train(uneven_patients, "ill", epochs=5, shuffle=False)
    assert result.split.row_order.tolist() == list(range(len(uneven_patients)))


def test_interval_counts_groups():
    result = ganeum.train(PATIENTS_PATH, **PATIENTS_OPTIONS)
    row_low, row_high = compute_wilson_interval(result.run.score, result.plan.sizes.test)
    assert result.interval[1] - result.interval[0] > 2 * (row_high - row_low)


def test_paired_test_counts_groups():
    options = {"target": "ill", "recipe": "modern", "hidden": "1,16", "jobs": 1}
    sweep = ganeum.train(PATIENTS_PATH, **options)
    runs = [ganeum.train(PATIENTS_PATH, **options | {"hidden": count}) for count in (1, 16)]
    split = runs[0].split
    first, second = (run.outputs.argmax(axis=1) != split.test.y for run in runs)
    patients = pl.read_csv(PATIENTS_PATH)["patient_id"].to_numpy()[split.test_indices]
    rates = [
        [errors[patients == name].mean() for name in set(patients)] for errors in (first, second)
    ]
    expected = stats.ttest_rel(*rates).pvalue  # The groups have equal sizes.
    assert sweep.cells[1 - sweep.best_index].p_value == pytest.approx(expected)


@pytest.mark.parametrize("recipe", ["classic", "modern"])
def test_splits_of_unequal_size_share_a_batch_and_equal_their_single_runs(
    uneven_patients, recipe, monkeypatch
):
    options = {"target": "ill", "epochs": 20, "patience": 5, "twins": 0, "recipe": recipe}
    singles = [ganeum.train(uneven_patients, split_seed=seed, **options) for seed in range(24)]
    assert len({single.plan.sizes for single in singles}) > 6
    batch_sizes, create_batch = [], fitting.NetworkBatch

    def record_batch(jobs, **keywords):
        batch_sizes.append(len(jobs))
        return create_batch(jobs, **keywords)

    monkeypatch.setattr(fitting, "NetworkBatch", record_batch)
    sweep = ganeum.train(uneven_patients, split_seed=range(24), jobs=1, **options)
    assert len(batch_sizes) == math.ceil(24 / sweep.plan.build_layout(1).lane_count)
    assert sweep.runs == [single.run for single in singles]
    assert sum(sweep.compute_histogram(10)[0]) == 24


def test_padding_does_not_change_a_classic_run(uneven_patients, monkeypatch):
    expected = ganeum.train(uneven_patients, "ill", epochs=20, patience=5).to_dict()
    monkeypatch.setattr(fitting, "_pad_rows", lambda rows, row_count: rows)
    assert ganeum.train(uneven_patients, "ill", epochs=20, patience=5).to_dict() == expected


def test_duplicates_stay_together_unless_split_by_rows():
    generator = np.random.default_rng(0)
    rows = pl.DataFrame(generator.normal(size=(100, 6)))
    rows = rows.with_columns(y=generator.choice(["yes", "no"], 100))
    table, options = pl.concat([rows] * 3), {"target": "y", "recipe": "modern", "hidden": 32}
    assert_parts_are_disjoint(ganeum.train(table, patience=3, **options), table["column_0"])
    result = ganeum.train(table, **options)
    assert get_findings(result)["duplicates"]["undo"] == "--split rows"
    assert not result.beats_baseline
    undone = ganeum.train(table, split="rows", **options)
    assert (undone.beats_baseline, get_findings(undone)) == (True, {})
    assert get_findings(ganeum.train(table, test_share=0, epochs=1, **options)) == {}


def test_unusable_columns_are_excluded_and_keep_restores_them():
    words = ["the", "soup", "was", "too", "salty", "and", "cold", "so", "it", "came", "back"]
    generator, table = random.Random(0), ganeum.example("cafeteria")
    notes = pl.Series("note", [" ".join(generator.sample(words, 9)) for _ in range(240)])
    wider = table.with_row_index("id").with_columns(notes, school=1, copy=pl.col("leftovers"))
    result = ganeum.train(wider, "leftovers")
    expected = {"note": "text", "school": "constant", "id": "identifier", "copy": "leak"}
    assert result.to_dict()["left_out"] == expected
    assert (result.run, result.diagnoses) == (ganeum.train(table, "leftovers").run, [])
    assert all(f'"{name}"' in repr(result) for name in expected)
    restored = ganeum.train(wider, "leftovers", keep=list(expected), epochs=1).to_dict()
    assert restored["left_out"] == {"note": "text"}
    assert {"id", "school", "copy"} < set(restored["columns"])
    with pytest.raises(ganeum.UserError, match='only input is free text, "note"'):
        ganeum.train(wider.select("note", "leftovers"), "leftovers")


def test_retained_leak_is_diagnosed_once():
    table = ganeum.example("cafeteria").with_columns(copy=pl.col("leftovers"))
    result = ganeum.train(table, "leftovers", keep="copy")
    assert (result.run.score, result.diagnoses[0].code) == (1, "leak")
    assert repr(result).count('"copy"') == 1
    ignored = ganeum.train(table, "leftovers", ignore="copy")
    assert (ignored.diagnoses, ignored.to_dict()["left_out"]) == ([], {})


@pytest.mark.parametrize("options", [{}, {"true_labels": "true_leftovers"}])
def test_no_check_changes_the_cafeteria(options):
    document = ganeum.train(ganeum.example("cafeteria-truth"), "leftovers", **options).to_dict()
    assert (document["findings"], document["left_out"]) == ([], {})
    assert ("true_leftovers" in document["columns"]) == (not options)


@pytest.mark.parametrize("options", [{}, {"time": "date"}, {"shuffle": False}, {"split_seed": 7}])
def test_parts_are_in_time_order(dated_table, options):
    result = ganeum.train(dated_table, "y", epochs=5, patience=3, **options)
    training, validation, test = get_part_values(result, dated_table["date"])
    assert max(training) < min(validation) <= max(validation) < min(test)
    assert result.plan.sizes == (168, 42, 90)
    assert result.to_dict()["split"] == {"kind": "time", "column": "date"}
    assert get_findings(result)["time_order"]["acted"]
    assert "no_shuffle" not in [diagnosis.code for diagnosis in result.diagnoses]
    assert result.corrected_scores is None


def test_split_rows_undoes_the_time_split(dated_table):
    assert ganeum.train(dated_table, "y", recipe="modern").run.score < 0.2
    undone = ganeum.train(dated_table, "y", recipe="modern", split="rows")
    assert undone.run.score > 0.8
    assert get_findings(undone) == {}


def test_time_split_refuses_several_split_seeds_and_never_suggests_them(dated_table):
    with pytest.raises(ganeum.UserError, match=r"`split_seed` gives the same split.*split='rows'"):
        ganeum.train(dated_table, "y", split_seed="1..5")
    for options in ({"seed": "1..3"}, {"hidden": "2,3"}):
        assert "--split-seed" not in repr(ganeum.train(dated_table, "y", epochs=5, **options))
    assert len(ganeum.train(dated_table, "y", epochs=5, split_seed="1..5", split="rows").runs) == 5


def add_visit_dates(table, days):
    return table.with_columns(visit=pl.Series(START_DATE + np.asarray(days).astype("m8[D]")))


def test_consecutive_groups_are_split_whole_and_in_time_order(uneven_patients):
    table = add_visit_dates(uneven_patients, np.arange(len(uneven_patients)))
    result = ganeum.train(table, "ill", epochs=5, patience=3, group="patient_id", time="visit")
    assert_parts_are_disjoint(result, table["patient_id"])
    training, validation, test = get_part_values(result, table["visit"])
    assert max(training) < min(validation) <= max(validation) < min(test)


def test_groups_that_overlap_in_time_take_precedence_unless_only_time_is_named(uneven_patients):
    days = np.random.default_rng(0).integers(0, 300, len(uneven_patients))
    table, options = add_visit_dates(uneven_patients, days), {"epochs": 5, "patience": 3}
    for roles in ({}, {"group": "patient_id", "time": "visit"}):
        result = ganeum.train(table, "ill", **options, **roles)
        assert result.to_dict()["split"] == {"kind": "groups", "column": "patient_id"}
        assert_parts_are_disjoint(result, table["patient_id"])
        assert "the groups overlap in time" in get_unwrapped_text(result)
    result = ganeum.train(table, "ill", **options, time="visit")
    training, _validation, test = get_part_values(result, table["visit"])
    assert max(training) < min(test)
    assert "does not hold for new groups" in get_findings(result)["groups"]["message"]
