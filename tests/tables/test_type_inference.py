"""Each column has the expected kind and values, or raises an error that names an option."""

import json
import unicodedata
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from pydantic import TypeAdapter

from ganeum.options.reading import ReadOptions
from ganeum.runtime.errors import UserError
from ganeum.runtime.serialization import to_json_value
from ganeum.tables.normalization import normalize_label, normalize_labels
from ganeum.tables.parsing import parse_cells
from ganeum.tables.reading import read_raw_table, read_table
from ganeum.tables.table import ColumnFormat


def infer_table(cells, **options):
    return read_table(pl.DataFrame({"x": cells}), ReadOptions(**options))


def infer_column(cells, **options):
    return infer_table(cells, **options).columns[0]


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,395", "477", "1,234,567.5"], [1395, 477, 1234567.5]),
        (["3,5", "1,395", "2"], [3.5, 1.395, 2]),
        (["1.234,5", "1.000", "1\xa0234,5"], [1234.5, 1000, 1234.5]),
        (["1.234.567", "1.234"], [1234567, 1234]),
        (["12%", "0.5 %", "7"], [12, 0.5, 7]),
        (["₩1,200", "\\900", "-￦50"], [1200, 900, -50]),
        (["1,200원", "30 원"], [1200, 30]),
        (["3,5 €", "1.200 €"], [3.5, 1200]),
        (
            ["−3", "(4)", "5-", "+6", " 7 ", "８", "-.5", "3.38e-005"],
            [-3, -4, -5, 6, 7, 8, -0.5, 3.38e-5],
        ),
        (["1'234.5", "1,23,456"], [1234.5, 123456]),
        (["1", "", "NA", "N/A", "?", "-", "#N/A", " ", "NaN", "#DIV/0!"], [1] + [None] * 9),
        (["1e308", "-1e308", "1"], [1e308, -1e308, 1]),
    ],
)
def test_numbers(cells, numbers):
    column = infer_column(cells)
    assert (column.kind, column.values.to_list()) == ("number", numbers)


def test_invalid_cells_and_infinities_become_missing_with_a_note():
    table = infer_table([*map(str, range(30)), "5세", "about 7"])
    assert table.columns[0].values.null_count() == 2
    assert '"x" (2 cells: "5세", "about 7")' in table.notes[0]
    for cells in (["1", "inf", "2", "-1e999"], [1.0, np.inf, 2.0, -np.inf]):
        table = infer_table(cells)
        assert table.columns[0].values.to_list() == [1, None, 2, None]
        assert "inf" in table.notes[0]


def test_cells_outside_the_sample_are_checked():
    cells = [str(index) for index in range(5_000)]
    cells[1_001] = "oops"
    assert '"oops" on line 1002' in infer_table(cells).notes[0]
    cells[1_001] = "2,5"
    assert infer_table(cells).columns[0].values[1_001] in (2.5, None)
    sparse_cells = ["NA"] * 5_000
    sparse_cells[1_001] = "3"
    assert infer_column(sparse_cells).kind == "number"


def test_ambiguous_decimal_mark(read_content):
    text = "a;b\n1,234;1\n2,345;2\n"
    with pytest.raises(UserError, match=r'"a", "1,234".*decimal=.*decimal='):
        read_content(text)
    assert read_content(text, decimal=",").get_column("a").values[0] == 1.234
    assert read_content(text, decimal=".").get_column("a").values[0] == 1234
    assert read_content(text + "3,456;0,5\n").get_column("a").values[0] == 1.234
    assert read_content(text + "3,456;0.5\n").get_column("a").values[0] == 1234
    tsv_table = read_content(text.replace(";", "\t"))
    assert (tsv_table.get_column("a").values[0], "--decimal" in tsv_table.notes[0]) == (1234, True)


@pytest.mark.parametrize(
    "cell",
    [
        *["2024-03-01", "2024.3.1.", "2024. 3. 1.", "2024년 3월 1일", "24년 3월 1일", "2024/03/01"],
        *["1 Mar 2024", "01-Mar-24", "March 1st, 2024", "Fri, 1 Mar 2024", "2024-03-01 (금)"],
        *["2024-03", "2024년 3월", "Mar 2024", "2024-03-01T00:00:00+09:00", "2024-02-29 24:00"],
        *["2024-03-01T00:00:00.000Z", "2024. 3. 1 오전 12:00:00", "1 Mar 2024 12:00 AM"],
    ],
)
def test_dates(cell):
    column = infer_column([cell, "2024-12-25 15:30", "NA"])
    assert column.values.to_list() == [datetime(2024, 3, 1), datetime(2024, 12, 25, 15, 30), None]


def test_long_iso_timestamp_column():
    timestamps = pl.datetime_range(datetime(2024, 1, 1), datetime(2024, 1, 9), "1m", eager=True)
    assert infer_column(timestamps.cast(pl.String)).values.to_list() == timestamps.to_list()


def test_date_order(read_content):
    assert infer_column(["01/02/2024"] * 3_001 + ["13/02/2024"]).values[0] == datetime(2024, 2, 1)
    assert infer_column(["1/2/2024", "2/13/2024"]).values[0] == datetime(2024, 1, 2)
    with pytest.raises(UserError, match=r'"x".*"01/02/2024".*`dates`.*"dmy", "mdy"'):
        infer_column(["01/01/2024", "01/02/2024"])
    assert infer_column(["01/02/2024"], dates="mdy").values[0] == datetime(2024, 1, 2)
    assert infer_column(["24.03.01"], dates="ymd").values[0] == datetime(2024, 3, 1)
    table = read_content("a,b\n01/02/2024,13/02/2024\n03/04/2024,14/02/2024\n")
    assert table.get_column("a").values[0] == datetime(2024, 2, 1)


@pytest.mark.parametrize(
    "cells",
    [
        ["02134", "10001", "94105"],
        ["9007199254740993", "9007199254740995"],
        [2**60, 2**60 + 1],
        ["0", "1", "2"] * 20 + ["3+"] * 4,
        ["1호선", "2호선", "3호선"],
        ["5 kg", "7 lb", "3 kg", "9 lb"],
        ["10-19", "20-29", "30-39"],
        ["010-1234-5678", "010-2345-6789"],
        ["192.168.0.1", "10.0.0.2"],
        ["59:10", "1:02:03"],
        ["Braund, Mr. Owen Harris", "Heikkinen, Miss. Laina", "Vincent van Gogh"],
        ["김민수", "이지영", "박하늘", "최다은", "정보람"],
        ["서울특별시 종로구 세종대로 175", "경기도 성남시 분당구 판교역로 235"],
        ["chevrolet chevelle malibu", "buick skylark 320", "ford torino"],
        ["https://example.org/a?b=1", "https://example.org/the/c?d=2"],
        ["I agree with most of what was said.", "I do not agree with any of it."] * 20,
        ["매우 그렇다", "그렇다", "보통이다", "그렇지 않다"] * 5,
        [None, None],
    ],
)
def test_categories(cells):
    column = infer_column(cells)
    assert column.kind == "category"
    assert column.values.to_list() == [cell and str(cell) for cell in cells]


@pytest.mark.parametrize(
    "cells",
    [
        [
            "재밌어요",
            "최고의 영화",
            "별로",
            "시간 아깝다",
            "ㅋㅋㅋ",
            "배송 빠름",
            "좋아요",
            "좋아요",
        ],
        ["great movie", "not good", "I loved it", "boring", "would watch again"],
        ["Call me when you get home", "Free entry in a weekly draw", "ok"],
    ],
)
def test_free_text(cells):
    assert infer_column(cells).kind == "text"


def test_missing_markers_in_category_columns(read_content):
    text = "country,pain,sex,age\nKR,None,male,NA\nNA,Mild,NA,3\nUS,None,#N/A,4\nUS,-,female,5\n"
    table = read_content(text)
    assert table.get_column("country").values.to_list() == ["KR", "NA", "US", "US"]
    assert table.get_column("pain").values.to_list() == ["None", "Mild", "None", "-"]
    assert table.get_column("sex").values.to_list() == ["male", None, None, "female"]
    assert '"sex" ("NA")' in table.notes[0]
    assert infer_column(["Korea", "NA", "France"]).values[1] == "NA"


def test_spellings_of_one_label_are_merged():
    decomposed = unicodedata.normalize("NFD", "합격")
    table = infer_table(
        ["Yes", "yes ", "YES", "Yes", "합격", decomposed, "1", "1.0", "Y", "y", "Y", "y"]
    )
    assert (
        table.columns[0].get_labels().to_list()
        == ["Yes"] * 4 + ["합격"] * 2 + ["1"] * 2 + ["Y"] * 4
    )
    assert '"yes" → "Yes"' in table.notes[0]
    assert (normalize_label(" ＹＥＳ "), normalize_label(decomposed), normalize_label("")) == (
        "yes",
        "합격",
        "",
    )


def test_case_sensitive_codes_stay_distinct():
    table = infer_table(["AA", "Aa", "aa", "Aa "] * 5)
    genes = table.columns[0]
    assert set(
        normalize_labels(genes.values, is_case_sensitive=genes.format.is_case_sensitive)
    ) == {"AA", "Aa", "aa"}
    assert "Case tells codes apart" in table.notes[0]
    assert infer_column(["A", "B"] * 20 + ["a"]).values.n_unique() == 2


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["1", "1.0", " 1", "2.50", "NA"], ["1", "1", "1", "2.50", None]),
        ([1.0, 2.5, None], ["1", "2.5", None]),
        ([True, False], ["True", "False"]),
        (["2024.3.1.", "2024.3.2."], ["2024.3.1.", "2024.3.2."]),
    ],
)
def test_labels(cells, labels):
    table = infer_table(cells)
    assert table.columns[0].get_labels().to_list() == labels
    subset = table.take(np.array([len(cells) - 1, 0]))
    assert subset.columns[0].get_labels().to_list() == [labels[-1], labels[0]]
    assert subset.line_numbers.tolist() == [len(cells), 1]


def test_forced_kinds():
    assert infer_column(["007", "x", "y"], kinds={"X": "number"}).values.to_list() == [
        7,
        None,
        None,
    ]
    assert infer_column([1.0, 2.0], kinds={"x": "category"}).values.to_list() == ["1", "2"]
    assert infer_column([20240301], kinds={"x": "date"}).values[0] == datetime(2024, 3, 1)
    assert infer_column(["a", "a"], kinds={"x": "text"}).kind == "text"
    for kinds in ({"x": "number"}, {"x": "date"}, {"x": "colour"}, {"y": "text"}):
        with pytest.raises(UserError, match=r"`kinds`|no column"):
            infer_column(["a", "b"], kinds=kinds)


def test_column_lookup_by_name(read_content):
    table = read_content("합격 여부,Age,AGE,Income\n1,2,3,4\n")
    assert table.get_column(unicodedata.normalize("NFD", " 합격  여부")).name == "합격 여부"
    assert (table.get_column("income").name, table.get_column("AGE ").name) == ("Income", "AGE")
    for name, suggestions in [
        ("incom", '"Income"'),
        ("age", '"Age", "AGE"'),
        ("\udcff", '"합격 여부"'),
    ]:
        with pytest.raises(UserError, match=suggestions):
            table.get_column(name)


@pytest.mark.parametrize(
    ("training_cells", "new_cells", "expected", "invalid_indices"),
    [
        (["3,5", "4"], ["1.234", "1,234", "2.5", "NA"], [1234, 1.234, None, None], [2]),
        (["3,5", "4"], [1.234], [1.234], []),
        (["30", "41"], ["5세", "007", "inf", None], [None, 7, None, None], [0, 2]),
        (["12%", "30%"], ["5%", "5", "0.05", "$5"], [5, 5, None, None], [2, 3]),
        (["13/02/2024"], ["01/02/2024", "soon"], [datetime(2024, 2, 1), None], [1]),
        (["2024-02-13"], ["01/02/2024"], [None], [0]),
        (["A1", "02"], [2.0, None], ["2", None], []),
    ],
)
def test_new_cells_are_parsed_as_in_training(training_cells, new_cells, expected, invalid_indices):
    column = infer_column(training_cells)
    document = json.dumps(to_json_value(column.format))
    column_format = TypeAdapter(ColumnFormat).validate_json(document)
    values, is_invalid = parse_cells(pl.Series(new_cells), column.kind, column_format)
    assert column_format == column.format
    assert (values.to_list(), np.flatnonzero(is_invalid).tolist()) == (expected, invalid_indices)


@pytest.mark.parametrize(
    ("text", "expected_names", "names", "row"),
    [
        (
            "city,age,x\n Seoul ,5세,=1\n",
            ["age", "city"],
            ("city", "age", "x"),
            [" Seoul ", "5세", "=1"],
        ),
        ("New people\nage,city\nold,\n", ["age", "city"], ("age", "city"), ["old", None]),
        (
            "2023,2024,name\n2001,2002,a\n",
            ["name", "2023"],
            ("2023", "2024", "name"),
            ["2001", "2002", "a"],
        ),
        ("30,Seoul\n", ["age", "city"], ("age", "city"), ["30", "Seoul"]),
        ("red,Seoul\n", ["2", "3"], ("2", "3"), ["red", "Seoul"]),
        (",2,1,0\n", ["1", "2", "3"], ("1", "2", "3", "4"), [None, "2", "1", "0"]),
        ("1,2,3\n5,1,4\n", ["1", "2", "3"], ("1", "2", "3"), ["5", "1", "4"]),
        ("Hello, how are you?\n", ["2"], ("2",), ["Hello, how are you?"]),
        ("text\nHello, how are you?\n", ["text"], ("text",), ["Hello, how are you?"]),
    ],
)
def test_single_prediction_row(write_file, text, expected_names, names, row):
    raw_table = read_raw_table(write_file(text), expected_names=expected_names)
    assert (raw_table.column_names, [column.item() for column in raw_table.columns]) == (names, row)


def test_times_and_durations_are_hours():
    for cells in (["9:30", "26:45"], ["09:30:00", "26:45:00"]):
        assert infer_column(cells).values.to_list() == [9.5, 26.75]
    assert infer_column([timedelta(days=1, minutes=30)]).values.to_list() == [24.5]


@pytest.mark.parametrize("placeholder", ["X", "unknown", "미상", "<0.1"])
@pytest.mark.parametrize("count", [10, 60])
def test_a_placeholder_among_many_numbers_is_missing_with_a_note(placeholder, count):
    table = read_table({"x": [f"{index}.5" for index in range(30)] + [placeholder] * count})
    assert (table.columns[0].kind, table.columns[0].values.null_count()) == ("number", count)
    assert placeholder in table.notes[0]


def test_too_many_invalid_cells_give_a_category_with_a_note():
    table = read_table(
        {"x": [str(index) for index in range(30)] + [f"A/{index}" for index in range(8)]}
    )
    assert (table.columns[0].kind, "--kind" in table.notes[0]) == ("category", True)


def test_compact_dates_and_excel_serials():
    days = [datetime(2024, 2, 20) + timedelta(index) for index in range(20)]
    compact_dates = [int(f"{day:%Y%m%d}") for day in days]
    serials = list(range(45_342, 45_362))
    table = read_table({"a": compact_dates, "b": list(map(str, compact_dates)), "날짜": serials})
    assert [column.values.to_list() for column in table.columns] == [days] * 3
    table = read_table({"student": range(20240101, 20240121), "price": serials})
    assert [column.kind for column in table.columns] == ["number", "number"]


@pytest.mark.parametrize(
    "cell",
    ["2024년 3월 1일 14시 30분 10초", "2024/03/01 2:30:10 오후 GMT+9", "2024. 3. 1 오후 2:30:10"],
)
def test_korean_timestamps(cell):
    assert infer_column([cell]).values[0] == datetime(2024, 3, 1, 14, 30, 10)


def test_accounting_format_dash_is_zero():
    assert infer_column([" ₩ 1,200 ", " ₩ -   ", "-₩ 300"]).values.to_list() == [1200, 0, -300]


@pytest.mark.parametrize(("vocabulary_size", "length"), [(900, 7), (30, 3)])
def test_keywords_are_text(vocabulary_size, length):
    word_indices = np.random.default_rng(0).integers(0, vocabulary_size, (120, length))
    assert (
        infer_column([" ".join(f"word{index}" for index in row) for row in word_indices]).kind
        == "text"
    )
