"""Click commands built from option specs."""

from pathlib import Path

import pytest
from click.testing import CliRunner

from ganeum.cli.builder import build_command
from ganeum.options.commands import PredictCommandOptions
from ganeum.options.spec import get_interface
from ganeum.options.training import TrainOptions

REQUIRED_ARGUMENTS = ["m.ganeum", "rows.csv", "--target", "y"]


def invoke_command(*arguments):
    """Return Click's result, and the handler's options, API values and interface for each call."""
    calls = []

    def record_call(options, **api_values):
        calls.append((options, api_values, get_interface()))

    command = build_command("demo", "A demo.", record_call, PredictCommandOptions, TrainOptions)
    return CliRunner().invoke(command, arguments, catch_exceptions=False), calls


def test_command_options_are_parsed():
    _result, [(options, _api_values, interface)] = invoke_command(
        *REQUIRED_ARGUMENTS, "-o", "out.csv", "--json"
    )
    assert (options.model_path, options.source) == (Path("m.ganeum"), Path("rows.csv"))
    assert (options.output_path, options.is_json) == (Path("out.csv"), True)
    assert interface == "cli"


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("", {}),
        ("--epochs 1..3 --test-share 20%", {"epochs": "1..3", "test_share": "20%"}),
        ("--no-shuffle --header", {"shuffle": False, "header": True}),
        ("--scale-on-all-rows", {"scale_on_all_rows": True}),
        ("--kind a=text --kind b=date", {"kinds": ("a=text", "b=date")}),
    ],
)
def test_only_supplied_api_options_are_passed_on_unparsed(arguments, expected):
    _result, [(_options, api_values, _interface)] = invoke_command(
        *REQUIRED_ARGUMENTS, *arguments.split()
    )
    assert api_values == {"target": "y"} | expected


def test_help_lists_arguments_choices_and_defaults():
    result, calls = invoke_command("--help")
    text = " ".join(result.stdout.split())
    assert calls == []
    assert "demo [OPTIONS] MODEL.ganeum FILE" in text
    assert "--scale [minmax|zscore|none] How to scale the inputs. [default: minmax]" in text
    assert "[default: 1,3,5,9,15,25]" in text
    assert "--shuffle / --no-shuffle" in text
    assert "--no-json" not in text
