"""Properties of every lab that follow from its declaration."""

import inspect
import json
import math
import pickle
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from ganeum import UserError, example, labs
from ganeum.cli.app import build_cli
from ganeum.labs import experiment as experiment_module
from ganeum.labs.experiment import LabContext
from ganeum.labs.registry import LABS
from ganeum.labs.runner import iterate_results, run_lab
from ganeum.options.spec import use_interface
from ganeum.options.types import Choice, Integer, NumberList, Text
from ganeum.reporting.display import build_report
from ganeum.reporting.html import render_fragment
from ganeum.reporting.labs.formatting import format_compact, format_probability

SIMULATED_EXPERIMENTS = [
    (name, experiment)
    for name, lab in LABS.items()
    for experiment in lab.experiments
    if experiment != "table"
]
SIZE_LIMITS = {"draws": 10, "steps": 20, "throws": 100, "epochs": 20, "rows": 16, "modulus": 12}
# The errors for valid values that are inconsistent with each other.
COMBINATION_ERRORS = ("the true class", "probability 0", "cannot exceed", "not a likelihood ratio")


def get_active_specs(name, experiment):
    return {
        key: spec
        for key, spec in LABS[name].setting_specs.items()
        if key != "experiment" and spec.applies_to(experiment)
    }


def get_number_type(spec):
    return spec.value_type.item_type if isinstance(spec.value_type, NumberList) else spec.value_type


def build_value_strategy(spec):
    """Generate valid values, with extra weight on the bounds."""
    if isinstance(spec.value_type, Choice):
        return st.sampled_from(list(spec.value_type.labels))
    if isinstance(spec.value_type, Text):
        return st.sampled_from(["", "=", "<b>=3", "a=1e9,b=1e-9", "a b"])
    number_type = get_number_type(spec)
    bounds = number_type.minimum, min(number_type.maximum, SIZE_LIMITS.get(spec.name, math.inf))
    build_strategy = st.integers if isinstance(number_type, Integer) else st.floats
    numbers = st.sampled_from(bounds) | build_strategy(*bounds)
    return numbers if number_type is spec.value_type else st.lists(numbers, min_size=1, max_size=3)


def list_invalid_values(spec):
    if isinstance(spec.value_type, Choice):
        return ["other", 3]
    if isinstance(spec.value_type, Text):
        return ["x" * 3_000]
    number_type = get_number_type(spec)
    return [number_type.minimum - 1, 2 * number_type.maximum, "nan", "inf", "1/0", "many", []]


def run_command(*arguments):
    invocation = CliRunner().invoke(build_cli(), arguments, catch_exceptions=False)
    assert invocation.exit_code == 0, invocation.output
    return invocation.stdout


@pytest.mark.parametrize(("name", "experiment"), SIMULATED_EXPERIMENTS)
@settings(max_examples=12)
@given(data=st.data())
def test_valid_settings_produce_report_or_combination_error(name, experiment, data):
    specs = get_active_specs(name, experiment)
    strategies = {key: build_value_strategy(spec) for key, spec in specs.items()}
    values = {key: value for key, value in SIZE_LIMITS.items() if key in specs}
    values |= data.draw(st.fixed_dictionaries({}, optional=strategies))
    try:
        result = run_lab(name, {"experiment": experiment, **values})
    except UserError as error:
        if not any(text in str(error) for text in COMBINATION_ERRORS):
            raise
        assert name in ("softmax", "bayes", "spam") or values.get("against") == "rows"
        return
    assert json.loads(result.to_json())["settings"]["experiment"] == experiment
    assert "data-figure" in render_fragment(build_report(result))
    assert LABS[name].title() in repr(result)


@pytest.mark.parametrize(("name", "experiment"), SIMULATED_EXPERIMENTS)
def test_invalid_value_error_names_option_and_range(name, experiment):
    for key, spec in get_active_specs(name, experiment).items():
        for value in list_invalid_values(spec):
            with use_interface("cli"), pytest.raises(UserError) as error:
                LABS[name].parse_settings({"experiment": experiment, key: value})
            assert spec.flag in str(error.value)
            assert spec.value_type.describe() in str(error.value)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: labs.bayes(prevalance=0.1), 'no option "prevalance"'),
        (lambda: labs.bayes(prevalence=0.1, tries=3), "`tries` has no effect"),
        (lambda: labs.bayes(prevalence=0, false_positive_rate=0), "have probability 0"),
        (lambda: labs.bayes(in_both=300), "`in_both` cannot exceed 200"),
        (lambda: labs.bayes(example("iris"), target="species"), "generates its own data"),
        (lambda: labs.softmax(label=4), "`label`, the true class"),
        (lambda: labs.spam(ratios="free=-1"), '"free=-1" is not a likelihood ratio'),
        (lambda: labs.normal(example("iris")), "both a file and its `target`"),
        (lambda: labs.normal(target="x"), "both a file and its `target`"),
        (lambda: labs.normal(example("iris"), target="species"), "is not numeric"),
        (lambda: labs.normal(example("iris"), target="x", group="y"), 'no option "group"'),
        (lambda: labs.bias_variance(model="knn"), "requires both a file"),
        (lambda: labs.bias_variance(degree=2, group="x"), "`group` has no effect"),
        (lambda: labs.double_descent(rows=7.5), "an integer from 5 to 150"),
        (lambda: labs.double_descent(against="rows", features=151), "`features` cannot exceed 150"),
        (lambda: labs.double_descent(jobs=0), "`jobs` cannot be"),
        (lambda: labs.bayes(in_both=300, lang="ko"), "`in_both` 옵션"),
    ],
)
def test_invalid_call_raises_user_error(call, message):
    with pytest.raises(UserError, match=message):
        call()


@pytest.mark.parametrize("name", ["bias-variance", "averaging", "double-descent"])
def test_final_result_is_independent_of_timing_and_job_count(name, monkeypatch):
    values = {"draws": 9 if name == "double-descent" else 3_500}
    expected = run_lab(name, values, LabContext(job_count=1))
    monkeypatch.setattr(experiment_module, "FIRST_ROUND_SECONDS", 0)
    lab_settings = LABS[name].parse_settings(values)
    first, *_, last = iterate_results(name, lab_settings, LabContext(job_count=2))
    assert 0 < first.completed_count < last.completed_count == last.total_count
    assert "so far" in render_fragment(build_report(first))
    assert last.to_json() == expected.to_json()


def test_result_can_be_pickled():
    result = labs.bayes(tries=3)
    assert pickle.loads(pickle.dumps(result)).to_json() == result.to_json()


@pytest.mark.parametrize(
    ("arguments", "list_key", "item_keys"),
    [
        ("bias-variance", "points", "capacity bias2 variance noise total"),
        (
            "double-descent --noise 0 --ridge 0.1 --draws 3",
            "points",
            "features test_error sigma_min norm",
        ),
        (
            "grokking --weight-decay 1,0.3 --steps 20",
            "runs",
            "weight_decay memorised_step generalised_step",
        ),
    ],
)
def test_json_has_documented_keys(arguments, list_key, item_keys):
    first, _second, *_ = json.loads(run_command("lab", *arguments.split(), "--json"))[list_key]
    assert set(item_keys.split()) <= first.keys()


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("bias_variance", {"readings": "1,2.5", "truth": -2}),
        ("double_descent", {"experiment": "gaussian", "draws": 2, "rows": 8, "seed": 3}),
        ("spam", {"message": "free 'meeting'"}),
        # The noise differs from the table experiment's default, but equals the other one.
        ("double_descent", {"source": "iris.csv", "target": "species", "noise": 0.1, "draws": 2}),
        ("averaging", {"source": "iris.csv", "target": "species", "models": 2, "split": "rows"}),
    ],
)
def test_report_command_reproduces_result(name, values, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example("iris").write_csv("iris.csv")
    result = getattr(labs, name)(**values)
    _program, *arguments = shlex.split(build_report(result).blocks[-1].text)
    assert json.loads(run_command(*arguments, "--json")) == result.to_dict()


def test_command_reads_file_and_writes_escaped_report(tmp_path):
    source_path, report_path = tmp_path / "heights.csv", tmp_path / "out.html"
    rows = "".join(f"{height},5;a\n" for height in range(160, 180))
    source_path.write_bytes(f"<b>키</b>;x\n{rows}".encode("cp949"))
    options = ["--target", "<b>키</b>", "--encoding", "cp949", "--report", str(report_path)]
    assert "The mean is 170," in run_command("lab", "normal", str(source_path), *options)
    html = report_path.read_text(encoding="utf-8")
    assert "&lt;b&gt;키" in html
    assert "<b>키" not in html


def test_help_does_not_import_numpy():
    code = (
        "import sys, ganeum.labs; from ganeum.cli.app import build_cli\n"
        "assert 'ganeum.labs.registry' not in sys.modules\n"
        "for arguments in (['lab'], ['lab', 'double-descent']):\n"
        "    build_cli()([*arguments, '--help'], standalone_mode=False)\n"
        "assert not {'numpy', 'polars'} & sys.modules.keys()"
    )
    output = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout
    assert all(word.encode() in output for word in [*LABS, "--ridge", "--sheet", "--group"])


@pytest.mark.parametrize("name", LABS)
def test_every_setting_is_in_signature_and_documentation(name):
    page = (Path(__file__).parents[2] / "docs" / "labs.md").read_text(encoding="utf-8")
    section = page.split(f"\n## {name}\n")[1].split("\n## ")[0]
    parameters = inspect.signature(getattr(labs, name.replace("-", "_"))).parameters
    assert LABS[name].settings_type.get_specs().keys() <= parameters.keys()
    for key, spec in LABS[name].setting_specs.items():
        assert key in ("experiment", "seed") or f"`{spec.flag}`" in section


@pytest.mark.parametrize(
    ("value", "digits", "expected"),
    [
        (170.0, 8, "170"),
        (0.49, 3, "0.49"),
        (0.1049, 3, "0.105"),
        (20_000.0, 3, "20,000"),
        (1e-5, 3, "1e-05"),
        (2.5e-10, 3, "2.5e-10"),
        (-0.0, 3, "0"),
        (-math.inf, 3, "−∞"),
    ],
)
def test_format_compact_removes_only_fractional_zeros(value, digits, expected):
    assert format_compact(value, digits) == expected


def test_format_probability_marks_bounds():
    texts = [format_probability(value) for value in (0, 1e-9, 0.16239, 1 - 1e-9, 1)]
    assert texts == ["0.00%", "< 0.01%", "16.24%", "> 99.99%", "100.00%"]
