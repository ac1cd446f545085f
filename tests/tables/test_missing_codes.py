"""Missing-value codes are detected or declared, and genuine extreme values are retained."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from ganeum.checks.missing_code import check_missing_codes
from ganeum.evaluation.preparation import prepare_dataset
from ganeum.options.dataset import DatasetOptions
from ganeum.options.reading import ReadOptions
from ganeum.runtime.errors import UserError
from ganeum.tables.reading import read_table
from ganeum.tables.table import Column
from ganeum.tables.type_inference.sentinels import find_sentinels

SCALE = [1, 2, 3, 4, 5] * 12
AGES = list(range(18, 91))
TEMPERATURES = [value / 2 for value in range(-40, 71)]
AMOUNTS = [round(100 * 1.08**exponent) for exponent in range(79)]  # up to 40,465
DAYS = [date(2020, 1, 1) + timedelta(30 * index) for index in range(30)]


def read_column(cells, **options):
    return read_table({"x": cells}, ReadOptions(**options)).columns[0]


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        (SCALE, [99]),
        (SCALE, [-9, -9, -8]),
        (SCALE, [97, 98, 99, -99]),
        (list(range(31)), [77, 88, 88, 99]),
        (list(range(28)), [999] * 500),
        (AGES, [999]),
        (AGES, [-1] * 3),
        (list(range(1950, 2025)), [9999] * 2),
        (AMOUNTS, [-999]),
        (AMOUNTS, [9_999_999] * 3),
        (TEMPERATURES, [-200] * 5),
        (TEMPERATURES, [-99.9] * 3),
        (TEMPERATURES, [-999, 999.9]),
        (TEMPERATURES, [-32768]),
        (list(range(600, 2_000, 7)), [-200] * 9),
        (DAYS, [date(1900, 1, 1), date(2099, 12, 31)]),
        (DAYS, ["9999-12-31"] * 70 + ["0000-00-00"]),
    ],
)
def test_codes_become_missing(values, codes):
    cells = [str(value) for value in values + codes]
    column = read_column(cells)
    assert column.values.is_null().to_list() == [False] * len(values) + [True] * len(codes)
    assert column.sentinel_counts == {str(code): codes.count(code) for code in codes}
    for entry in ("none", "x=none"):
        assert read_column(cells, missing=entry).values.null_count() == 0


@pytest.mark.parametrize(
    "values",
    [
        pytest.param(list(range(60, 200)) + [0] * 20, id="zeros"),
        pytest.param(AMOUNTS + [0] * 500 + [99_999] * 9, id="top-coded amounts"),
        pytest.param(list(range(5, 950, 7)) + [999] * 30, id="cap"),
        pytest.param([*AGES, 98, 99, 99], id="old ages"),
        pytest.param([*range(9, 200, 10), 999, 999, 999], id="prices"),
        pytest.param(SCALE + [9] * 4, id="class"),
        pytest.param([0] * 30 + [999] * 5, id="two values"),
        pytest.param([-1, 0, 1] * 20, id="signs"),
        pytest.param([-3, -2, -1, 0, 1, 2, 3] * 9, id="centred scale"),
        pytest.param(list(range(1, 500, 3)) + [-1] * 40, id="adjacent -1"),
        pytest.param(list(range(10, 150)) + [-100] * 9, id="total loss"),
        pytest.param(list(range(100, 400, 5)) + [-200] * 60, id="stake"),
        pytest.param([*range(-950, 3_000, 31), -999], id="balance"),
        pytest.param([1, 2, 3, 999], id="few rows"),
        pytest.param([f"{value}%" for value in [*range(20), 99, 99, 99]], id="percentages"),
        pytest.param([date(1970, 1, 1) + timedelta(400 * i) for i in range(30)], id="dates"),
    ],
)
def test_genuine_extremes_are_retained(values):
    assert read_column(values).values.null_count() == 0


def test_random_measurements_have_no_codes():
    rng = np.random.default_rng(0)
    draws = (
        lambda size: rng.poisson(rng.uniform(0.3, 6), size),
        lambda size: rng.geometric(rng.uniform(0.02, 0.6), size),
        lambda size: rng.normal(rng.uniform(-20, 90), rng.uniform(1, 40), size).round(),
        lambda size: rng.lognormal(rng.uniform(1, 6), 1, size).round().clip(max=999),
    )
    for draw in draws * 150:
        values = pl.Series(draw(rng.integers(20, 300)), dtype=pl.Float64)
        assert find_sentinels({0: Column("x", "number", values)}) == {}


def test_a_code_in_one_column_is_evidence_in_another():
    table = read_table(
        {
            **dict.fromkeys("abc", (*SCALE, 8, 9, 9, 9)),
            "once": [*SCALE, 1, 2, 3, 9],
            "counts": [0] * 40 + [1] * 16 + [2, 2, 3, 4, 5, 9, 9, 9],
            "classes": [0, 1, 9, 9] * 16,
        }
    )
    expected = [{"8": 1, "9": 3}] * 3 + [{"9": 1}, {}, {}]
    assert [column.sentinel_counts for column in table.columns] == expected


@pytest.mark.parametrize(
    ("cells", "missing", "kind"),
    [
        (["0", "1.5", "0.0", "2"], "0", "number"),
        ([0, 1, 0, 2], {"x": 0}, "number"),
        (["9,999", "1,200", "9999", "35.5"], "X=9999", "number"),
        (["-9,0", "1,5", "−9", "2,5"], "-9", "number"),
        (["Refused", "1", "refused ", "2"], "x=refused", "number"),
        (["<=5", "7", "<=5", "8"], "<=5", "number"),
        (["모름", "서울", "None", "부산"], ["모름", "None"], "category"),
        (["2000-01-01", "2024-03-01", "2000.1.1.", "2024-03-02"], "2000-01-01", "date"),
        (["skip", "I loved it a lot", "SKIP", "it was not good"], "skip", "text"),
    ],
)
def test_declared_codes_apply_to_every_kind(cells, missing, kind):
    table = read_table({"x": cells}, ReadOptions(missing=missing))
    (column,) = table.columns
    assert (column.kind, column.values.is_null().to_list()) == (kind, [True, False] * 2)
    assert '(--missing): "x" (2 cells' in table.notes[-1]


def test_a_column_code_applies_to_that_column_only():
    source = {"a=b": [0, 1], "age": [0, 1]}
    table = read_table(source, ReadOptions(missing="a=b=0"))
    assert [column.values.null_count() for column in table.columns] == [1, 0]
    with pytest.raises(UserError, match=r'no column "aeg".*"age"'):
        read_table(source, ReadOptions(missing="aeg=0"))


def test_the_finding_covers_the_target_and_the_features_but_not_ignored_columns():
    rng = np.random.default_rng(0)
    source = {name: rng.normal(50, 10, 100).round(1) for name in ("humidity", "wind", "ozone")}
    source["humidity"][:20], source["wind"][:9], source["ozone"][-12:] = -999, -999, -200
    prepared = prepare_dataset(read_table(source), DatasetOptions(target="ozone", ignore="wind"))
    finding = prepared.screening.findings[0]
    assert (finding.code, finding.columns) == ("missing_code", ("ozone", "humidity"))
    assert (finding.is_applied, finding.undo) == (True, "--missing none")
    assert '"ozone" (12 cells: -200); "humidity" (20 cells: -999)' in finding.message
    assert prepared.labeled.missing_target_count == 12
    assert np.isnan(prepared.dataset.features.numbers).sum() == 20


def test_the_redacted_finding_omits_a_rare_code():
    message = check_missing_codes([read_column([*AGES, 999])]).message
    assert ("999" in message, "999" in message.redacted) == (True, False)
