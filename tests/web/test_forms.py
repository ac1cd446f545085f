"""The conversion between form values and option values."""

from dataclasses import replace

import pytest

from ganeum.options.dataset import GROUP, KEEP
from ganeum.options.general import SEED
from ganeum.options.reading import ReadOptions
from ganeum.options.spec import use_interface
from ganeum.runtime.errors import UserError
from ganeum.web.forms import FormControl
from ganeum.web.reading_form import format_read_options, parse_read_options

COLUMN_CODES = {"1": "age", "3": "clinic, ward"}


def test_column_numbers_parse_to_names_and_back():
    group, keep = (FormControl(spec, codes=COLUMN_CODES) for spec in (GROUP, KEEP))
    assert group.parse({"group": "3"}) == "clinic, ward"
    assert keep.parse({"keep": "3,2,1"}) == ("age", "clinic, ward")
    assert (group.format_value("age"), keep.format_value(("clinic, ward", "age"))) == ("1", "1,3")


@pytest.mark.parametrize("text", ["2", "age"])
def test_invalid_code_names_the_control(text):
    with use_interface("web"), pytest.raises(UserError, match=r'"Group column" .* one of 1, 3'):
        FormControl(GROUP, codes=COLUMN_CODES).parse({"group": text})


@pytest.mark.parametrize("values", [{}, {"seed": ""}, {"seed": " "}])
def test_blank_value_selects_the_default(values):
    assert FormControl(replace(SEED, default=7)).parse(values) == 7


def test_empty_choice_unsets_an_option_that_has_a_default_column():
    control = FormControl(replace(GROUP, default="age"), codes=COLUMN_CODES, empty_label="None")
    assert (control.parse({}), control.parse({"group": ""})) == ("age", None)
    assert (control.default_text, control.choices[""]) == ("1", "None")


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"separator": "\t", "header": False, "keep_totals": True},
        {"separator": " ", "header": True, "decimal": ",", "encoding": "cp949", "sheet": "2"},
    ],
)
def test_read_options_round_trip_through_the_form(options):
    values = format_read_options(ReadOptions(**options))
    assert values.keys() == options.keys()
    assert parse_read_options(values) == ReadOptions(**options)
