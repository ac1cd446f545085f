"""Survey answers: the spellings of yes and no, and multiple-choice cells."""

import random

import polars as pl
import pytest

from ganeum.options.reading import ReadOptions
from ganeum.tables.multiple_choice import split_options
from ganeum.tables.reading import read_table
from ganeum.tables.table import ColumnFormat
from ganeum.tasks import extract_target

OPTIONS = ["bus", "subway", "bike", "walk", "car"]
SURNAMES = ["Smith", "Kim", "Lee", "Brown", "James"]
GIVEN_NAMES = ["John", "Mina", "Anna", "Lee", "James", "Tom"]
ADDRESSES = [
    ["Gangnam", "Seoul", "Korea"],
    ["Mapo", "Seoul", "Korea"],
    ["Haeundae", "Busan", "Korea"],
    ["Springfield", "Illinois", "USA"],
    ["Springfield", "Missouri", "USA"],
]


def read_cells(cells, **options):
    return read_table({"x": cells}, ReadOptions(**options))


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("yes yes Y y YES no no N NA", "yes yes yes yes yes no no no -"),
        ("예 예 네 아니오 아니오 아니요 아뇨", "예 예 예 아니오 아니오 아니오 아니오"),
        ("Yes Yes 예 TRUE No No 아니요 false", "Yes Yes Yes Yes No No No No"),
        ("yes yes 1 O no no 0 X n/a", "yes yes yes yes no no no no -"),
        ("있음 있음 유 없음 없음 무", "있음 있음 있음 없음 없음 없음"),
        ("yes yes Y no no N maybe", "yes yes yes no no no maybe"),
        ("Y N X", "Y N X"),
        ("T F N", "T F N"),
        ("yes no 0 1 2", "yes no 0 1 2"),
        ("M F NA", "M F NA"),
        ("NO N SE DK FI NA", "NO N SE DK FI NA"),
        ("남 여 예 아니오", "남 여 예 아니오"),
    ],
)
def test_spellings_of_yes_and_no(cells, expected):
    values = read_cells(cells.split()).columns[0].values
    assert values.fill_null("-").to_list() == expected.split()


def test_merged_answers_make_a_binary_target():
    cells = ["yes"] * 7 + ["Y"] * 3 + ["no"] * 6 + ["N"] * 2 + ["NA"] * 2
    table = read_cells(cells)
    labeled = extract_target(table, "x")
    assert (labeled.target.labels, labeled.missing_target_count) == (("no", "yes"), 2)
    assert labeled.y.tolist() == [1] * 10 + [0] * 8
    assert extract_target(table, "x", positive="N").target.positive == "no"
    other_column = read_cells(["예", "아니요"]).columns[0]
    assert labeled.target.task.encode_column(other_column).tolist() == [1, 0]
    assert "--missing none" in table.notes[0]
    assert "--kind" in table.notes[1]
    assert read_cells(cells, kinds={"x": "category"}).columns[0].values.to_list() == cells
    assert set(read_cells(cells, missing="none").columns[0].values) == {"yes", "no", "NA"}


def test_the_affirmative_label_is_positive_in_mixed_notations():
    assert extract_target(read_cells(["Y"] * 9 + ["no"]), "x").target.positive == "Y"


@pytest.mark.parametrize("separator", [";", ", ", ",", "|"])
@pytest.mark.parametrize(
    "options",
    [
        OPTIONS,
        ["버스", "지하철", "도보"],
        ["I read the news", "I watch videos (films, series)", "I talk to my friends", "I do not"],
    ],
)
def test_multiple_choice_cells_are_split_into_their_options(separator, options):
    generator = random.Random(0)
    lists = [[option for option in options if generator.random() < 0.45] for _row in range(60)]
    lists[0] = [options[0], "a write-in answer"]
    cells = [separator.join(chosen) for chosen in lists]
    table = read_cells(cells)
    (column,) = table.columns
    assert (column.kind, column.format.option_separator) == ("category", separator.strip())
    expected = [chosen or None for chosen in lists]
    assert split_options(column.values, column.format).to_list() == expected
    assert "--kind" in table.notes[0]
    assert not read_cells(cells, kinds={"x": "category"}).columns[0].format.option_separator


@pytest.mark.parametrize(
    "draw_parts",
    [
        pytest.param(lambda r: [r.choice(SURNAMES), r.choice(GIVEN_NAMES)], id="names"),
        pytest.param(lambda r: r.choice(ADDRESSES), id="addresses"),
        pytest.param(lambda r: r.choice(ADDRESSES)[r.randrange(3) :], id="partial addresses"),
        pytest.param(lambda r: r.sample(OPTIONS, 5), id="rankings"),
        pytest.param(lambda r: r.sample(OPTIONS, 2), id="origin and destination"),
        pytest.param(
            lambda r: r.choice([["Yes", "often"], ["Yes", "rarely"], ["No", "never"], ["No"]]),
            id="single choice",
        ),
        pytest.param(
            lambda r: [r.choice(["Well", "Sadly"]), f"it took {r.randrange(99)} minutes", "thanks"],
            id="sentences",
        ),
    ],
)
def test_other_lists_are_not_multiple_choice(draw_parts):
    for seed in range(3):
        generator = random.Random(seed)
        cells = [", ".join(draw_parts(generator)) for _row in range(100)]
        assert not read_cells(cells).columns[0].format.option_separator


def test_a_fixed_number_of_choices_is_multiple_choice():
    generator = random.Random(0)
    cells = [", ".join(sorted(generator.sample(OPTIONS, 2))) for _row in range(60)]
    assert read_cells(cells).columns[0].format.option_separator == ","


def test_numbered_options_are_not_decimal_numbers():
    generator = random.Random(0)
    lengths = [1, 2] * 50 + [3] * 4
    cells = [",".join(sorted(generator.sample("12345", length))) for length in lengths]
    assert read_cells(cells).columns[0].format.option_separator == ","
    assert read_cells([*cells[:100], "unknown"]).columns[0].kind == "number"


def test_options_are_stripped_and_distinct():
    lists = split_options(pl.Series(["a; b;a;", ";", None]), ColumnFormat(option_separator=";"))
    assert lists.to_list() == [["a", "b"], [], None]
