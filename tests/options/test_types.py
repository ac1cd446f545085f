"""Value types: parsing, bounds, idempotence and round trips through text."""

import ast
import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ganeum import UserError
from ganeum.options.evaluation import LearnerList
from ganeum.options.general import MAX_SEED, JobCount
from ganeum.options.reading import COLUMN_KINDS, SEPARATOR, ColumnKindMapping
from ganeum.options.spec import OptionSpec
from ganeum.options.types import (
    Boolean,
    ColumnNames,
    FilePath,
    Integer,
    Number,
    NumberList,
    Text,
)

FRACTION = Number(0, 1)
OPEN_FRACTION = Number(0, 1, excludes_minimum=True, excludes_maximum=True)
SEED = Integer(0, MAX_SEED)
DIGIT = Integer(-9, 9)
DIGIT_LIST = NumberList(DIGIT, 20)
DIGIT_SET = NumberList(DIGIT, 20, is_unique=True)
NAMES = st.text(max_size=8)
DIGIT_LISTS = st.lists(st.integers(-9, 9) | st.integers(1, 4), min_size=1, max_size=20)

# Each value type, with a strategy for its valid Python values.
VALID_VALUES = {
    "number": (Number(-1e300, 1e300), st.floats(-1e300, 1e300)),
    "integer": (SEED, st.integers(0, MAX_SEED)),
    "job count": (JobCount(), st.just(-1) | st.integers(1, 999)),
    "number list": (NumberList(FRACTION, 5), st.lists(st.floats(0, 1), min_size=1, max_size=5)),
    "integer list": (DIGIT_LIST, DIGIT_LISTS),
    "integer set": (
        DIGIT_SET,
        DIGIT_LISTS | st.builds(range, st.integers(-9, 0), st.integers(1, 9)),
    ),
    "boolean": (Boolean(), st.booleans()),
    "choice": (COLUMN_KINDS, st.sampled_from(list(COLUMN_KINDS.labels))),
    "separator": (SEPARATOR.value_type, st.sampled_from(list(SEPARATOR.value_type.labels))),
    "text": (Text(), NAMES),
    "column names": (ColumnNames(), st.lists(NAMES, min_size=1, max_size=3)),
    "column kinds": (ColumnKindMapping(), st.dictionaries(NAMES, st.just("date"), min_size=1)),
    "learners": (LearnerList(), st.lists(st.sampled_from(["linear", "k-NN"]), min_size=1)),
}
ALL_TYPES = pytest.mark.parametrize(
    ("value_type", "strategy"), VALID_VALUES.values(), ids=VALID_VALUES.keys()
)


def parse_option(value_type, value):
    return OptionSpec("size", value_type, lambda: "Size", default=None).parse(value)


@pytest.mark.parametrize(
    ("value_type", "value", "expected"),
    [
        (FRACTION, " 0.05 ", 0.05),
        (FRACTION, "5%", 0.05),
        (FRACTION, "1/20", 0.05),
        (FRACTION, "1e-3", 0.001),
        (FRACTION, 0, 0.0),
        (FRACTION, "1", 1.0),
        (FRACTION, np.float32(0.5), 0.5),
        (DIGIT, "−3", -3),
        (DIGIT, "3.0", 3),
        (DIGIT, np.int8(9), 9),
        (SEED, str(MAX_SEED), MAX_SEED),  # A float cannot represent it.
        (DIGIT_LIST, "2, 3 2", (2, 3, 2)),
        (DIGIT_SET, "2, 3 2", (2, 3)),
        (DIGIT_LIST, "-1 .. 1,5", (-1, 0, 1, 5)),
        (DIGIT_LIST, 4, (4,)),
        (DIGIT_LIST, range(3), (0, 1, 2)),
        (DIGIT_LIST, [range(2), "5..6", 9], (0, 1, 5, 6, 9)),
        (Boolean(), " TRUE", True),
        (Boolean(), 0, False),
        (Boolean(), np.True_, True),
        (SEPARATOR.value_type, "tab", "\t"),
        (Text(3), 123, "123"),
        (ColumnNames(), "a,b", ("a,b",)),  # A column name may contain a comma.
        (ColumnNames(), ["a", 2], ("a", "2")),
        (ColumnKindMapping(), "a=b=date", {"a=b": "date"}),
        (FilePath(), "a/b", Path("a/b")),
    ],
)
def test_a_valid_value_is_parsed(value_type, value, expected):
    parsed = parse_option(value_type, value)
    assert (parsed, type(parsed)) == (expected, type(expected))


@pytest.mark.parametrize(
    ("value_type", "values"),
    [
        (FRACTION, [-1e-9, 1.0001, "101%", "nan", math.nan, "inf", "1/0", "", "abc", [0.5], 1j]),
        (OPEN_FRACTION, [0, 1, "100%"]),
        (DIGIT, [-10, 10, 1.5, "1/2", "9" * 5_000, 10**400]),
        (SEED, [-1, MAX_SEED + 1]),
        (JobCount(), [0, -2]),
        (DIGIT_LIST, ["", [], "3..1", "1,x", "1..10", [1] * 21, "1..2..3", [None]]),
        (DIGIT_LIST, [f"0..{10**12}", f"0..{10**29}", range(10**30)]),  # never expanded
        (Boolean(), ["", "maybe", 2]),
        (COLUMN_KINDS, ["Number", "", 1, ["number"]]),
        (Text(3), ["abcd"]),
        (ColumnNames(), [1.5]),
        (ColumnKindMapping(), ["zip", "zip=code", {"zip": None}, 3]),
        (FilePath(), [3]),
    ],
)
def test_an_invalid_value_raises_user_error(value_type, values):
    for value in values:
        with pytest.raises(UserError, match=r"^`size` cannot be ") as error_info:
            parse_option(value_type, value)
        assert str(error_info.value).endswith(f"Expected {value_type.describe()}.")


@given(st.floats(-1, 2) | st.sampled_from([0.0, 1.0]), st.booleans(), st.booleans())
def test_a_number_is_accepted_exactly_within_its_bounds(number, excludes_minimum, excludes_maximum):
    value_type = Number(0, 1, excludes_minimum=excludes_minimum, excludes_maximum=excludes_maximum)
    is_excluded = (number == 0 and excludes_minimum) or (number == 1 and excludes_maximum)
    if 0 <= number <= 1 and not is_excluded:
        assert parse_option(value_type, number) == number
    else:
        with pytest.raises(UserError):
            parse_option(value_type, number)


@pytest.mark.parametrize(
    ("value_type", "expected"),
    [
        (FRACTION, "a number from 0 to 1"),
        (OPEN_FRACTION, "a number above 0 and below 1"),
        (Number(0, 1e6, excludes_minimum=True), "a number above 0 and at most 1,000,000"),
        (Number(0, 0.5, excludes_maximum=True), "a number of at least 0 and below 0.5"),
        (DIGIT_LIST, "a comma-separated list of up to 20 values, each an integer from -9 to 9"),
        (COLUMN_KINDS, "one of number, category, text, date"),
    ],
)
def test_the_description_states_the_bounds(value_type, expected):
    assert value_type.describe() == expected


@ALL_TYPES
@given(data=st.data())
def test_parsing_is_idempotent(value_type, strategy, data):
    parsed = value_type.parse(data.draw(strategy))
    assert value_type.parse(parsed) == parsed


@ALL_TYPES
@given(data=st.data())
def test_command_line_text_round_trips(value_type, strategy, data):
    parsed = value_type.parse(data.draw(strategy))
    texts = value_type.format_all(parsed)
    assert value_type.is_repeatable or texts == [value_type.format(parsed)]
    assert value_type.parse(texts if value_type.is_repeatable else texts[0]) == parsed


@ALL_TYPES
@given(data=st.data())
def test_python_expression_round_trips(value_type, strategy, data):
    parsed = value_type.parse(data.draw(strategy))
    assert value_type.parse(ast.literal_eval(value_type.format_python(parsed))) == parsed


@ALL_TYPES
@given(text=st.text("0123456789.,/%-e= x", max_size=12) | st.text(max_size=5))
def test_any_text_is_parsed_or_raises_user_error(value_type, strategy, text):
    try:
        parsed = parse_option(value_type, text)
    except UserError:
        return
    assert value_type.parse(parsed) == parsed


def test_consecutive_unique_integers_are_formatted_as_a_range():
    assert DIGIT_SET.format((-3, -2, -1, 1, 2, 5, 6, 7, 8)) == "-3..-1,1,2,5..8"
    assert DIGIT_LIST.format((1, 2, 3)) == "1,2,3"
