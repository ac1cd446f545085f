"""The command or Python call that is shown with a result parses to the same options."""

import ast
import shlex
from pathlib import Path

import pytest
from click.core import ParameterSource
from hypothesis import given
from hypothesis import strategies as st
from sklearn.svm import SVC

from ganeum.cli.app import build_cli
from ganeum.options.evaluation import EvaluateOptions
from ganeum.options.general import MAX_SEED, SEED
from ganeum.options.option_set import OptionSet
from ganeum.options.reproduction import format_command, get_source_name

NAMES = st.text("ab 가'\"$=,-\\*", min_size=1, max_size=6)
EVALUATE_OPTIONS = st.fixed_dictionaries(
    {"target": NAMES},
    optional={
        "seed": st.integers(0, MAX_SEED),
        "prevalence": st.floats(0, 1, exclude_min=True, exclude_max=True),
        "ignore": st.lists(NAMES, max_size=3),
        "kinds": st.dictionaries(NAMES, st.just("text"), min_size=1, max_size=2),
        "models": st.lists(st.sampled_from(["linear", "blend"])),
        "separator": st.sampled_from("\t; |"),
        "header": st.booleans(),
        "details": st.booleans(),
        "positive": NAMES,
    },
).map(lambda values: EvaluateOptions(**values))


class SeedOptions(OptionSet):
    seed = SEED


@pytest.mark.parametrize(
    ("source", "expected"),
    [("/home/me/표 1.csv", "표 1.csv"), (Path("data/a.csv"), "a.csv"), ({"x": [1]}, "")],
)
def test_source_name_omits_the_directory(source, expected):
    assert get_source_name(source) == expected


def test_a_command_has_the_seed_and_changed_options_but_not_the_job_count():
    options = EvaluateOptions(target="y", split="auto", models="linear", jobs=2)
    expected = "ganeum evaluate 'my table.csv' --target y --models linear --seed 0"
    assert format_command("evaluate", "my table.csv", options) == expected


def test_a_frame_gives_a_python_call():
    expected = "ganeum.labs.double_descent(frame, seed=3)"
    assert format_command("lab double-descent", "", SeedOptions(seed=3)) == expected


def test_a_command_without_a_table_has_no_source():
    assert format_command("lab dice", None, SeedOptions()) == "ganeum lab dice --seed 0"


@pytest.mark.parametrize(
    ("models", "expression"), [([SVC(C=2)], "(SVC(C=2),)"), ({"a": "knn"}, "{'a': 'knn'}")]
)
def test_models_without_a_text_form_give_a_python_call(models, expression):
    command = format_command("evaluate", "a.csv", EvaluateOptions(target="y", models=models))
    assert command == f"ganeum.evaluate('a.csv', target='y', models={expression}, seed=0)"


def parse_shell_command(command):
    """Return the source path and the options that the command line passes to `evaluate`."""
    _program, subcommand, *arguments = shlex.split(command)
    with build_cli().commands[subcommand].make_context(subcommand, arguments) as context:
        values = {
            name: context.params[name]
            for name in EvaluateOptions.get_specs()
            if context.get_parameter_source(name) is ParameterSource.COMMANDLINE
        }
        return Path(context.params["source"]), EvaluateOptions(**values)


@given(EVALUATE_OPTIONS, NAMES.map("t{}.csv".format))
def test_the_shell_command_round_trips(options, source_name):
    command = format_command("evaluate", source_name, options)
    assert parse_shell_command(command) == (Path(source_name), options)


def test_a_source_name_with_a_leading_hyphen_is_not_parsed_as_an_option():
    command = format_command("evaluate", "-a.csv", EvaluateOptions(target="y"))
    assert parse_shell_command(command)[0] == Path("-a.csv")


@given(EVALUATE_OPTIONS)
def test_the_python_call_round_trips(options):
    call = ast.parse(format_command("evaluate", "", options), mode="eval").body
    values = {keyword.arg: ast.literal_eval(keyword.value) for keyword in call.keywords}
    assert EvaluateOptions(**values) == options
