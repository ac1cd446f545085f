"""`OptionSpec`: defaults, and the spelling of an option in each interface."""

import pytest

import ganeum
from ganeum import UserError
from ganeum.i18n import use_language
from ganeum.options.dataset import IGNORE, SPLIT, TARGET
from ganeum.options.evaluation import COST_FP, DETAILS
from ganeum.options.reading import HEADER, KINDS
from ganeum.options.spec import get_interface, use_interface

COST_FP_SPELLINGS = {
    "python": "`cost_fp`",
    "cli": "--cost-fp",
    "web": '"Cost of a false alarm"',
    "lesson": "`cost_fp`",
}
ALL_INTERFACES = pytest.mark.parametrize(("interface", "spelling"), COST_FP_SPELLINGS.items())


def test_none_selects_the_default_unless_the_option_is_required():
    assert (SPLIT.parse(None), COST_FP.parse(None)) == ("auto", None)
    with pytest.raises(UserError, match=r"^`target` is required\.$"):
        TARGET.parse(None)


@ALL_INTERFACES
def test_a_value_error_spells_the_option_as_the_interface_does(interface, spelling):
    with use_interface(interface), pytest.raises(UserError) as error_info:
        COST_FP.parse("free")
    expected = f'{spelling} cannot be "free". Expected a number above 0 and below 1e+100.'
    assert str(error_info.value) == expected


@ALL_INTERFACES
def test_an_error_from_the_pipeline_spells_the_option_as_the_interface_does(interface, spelling):
    table = {"x": [index % 7 for index in range(30)], "y": [index / 4 for index in range(30)]}
    with use_interface(interface), pytest.raises(UserError) as error_info:
        ganeum.evaluate(table, "y", cost_fp=1, cost_fn=2)
    assert str(error_info.value) == f"{spelling} applies only to a binary target (two labels)."


def test_a_label_is_translated_but_a_flag_is_not():
    with use_language("ko"):
        with use_interface("web"):
            assert str(COST_FP) == f'"{COST_FP.label()}"' != COST_FP_SPELLINGS["web"]
        with use_interface("cli"):
            assert str(COST_FP) == "--cost-fp"


def test_the_interface_is_restored_after_an_error():
    with use_interface("web"):
        with pytest.raises(UserError), use_interface("cli"):
            TARGET.parse(None)
        assert get_interface() == "web"
    assert get_interface() == "python"


@pytest.mark.parametrize(
    ("interface", "split_usage", "header_usage"),
    [
        ("python", "split='rows'", "header=False"),
        ("cli", "--split rows", "--no-header"),
        ("web", '"Split: Individual rows"', '"Header row: off"'),
        ("lesson", "split=rows", "header=0"),
    ],
)
def test_usage_is_spelled_as_the_interface_does(interface, split_usage, header_usage):
    with use_interface(interface):
        assert SPLIT.format_usage("rows") == split_usage
        assert HEADER.format_usage(False) == header_usage


@pytest.mark.parametrize(
    ("spec", "value", "expected"),
    [
        (COST_FP, 4.0, ["--cost-fp", "4"]),
        (DETAILS, True, ["--details"]),
        (IGNORE, ("a", "b c"), ["--ignore", "a", "--ignore", "b c"]),
        (KINDS, {"zip": "category"}, ["--kind", "zip=category"]),
    ],
)
def test_command_line_arguments(spec, value, expected):
    assert spec.format_arguments(value) == expected


def test_an_error_with_an_undecodable_value_can_be_encoded():
    with pytest.raises(UserError) as error_info:
        SPLIT.parse("\udcff")
    assert str(error_info.value).encode().startswith(b"`split` cannot be")
