"""Every command's exit code and JSON match the snapshots of the released version.

After an intended change of output, run `python benchmarks/compare_outputs.py snapshot --only NAME`.
"""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import pytest
from compare_outputs import (
    SNAPSHOT_DIRECTORY,
    create_snapshot,
    extract_structure,
    find_differences,
    get_snapshot_path,
    read_snapshots,
    summarise_differences,
)
from output_cases import CASES

TOLERANCE = 1e-4  # The linear solver uses float32, whose rounding depends on the BLAS kernel.
SNAPSHOT_NAMES = [name for name, case in CASES.items() if case.snapshot]


@pytest.fixture(scope="module")
def executor():
    """One child process for all cases, because `ganeum.cli.main` changes process-wide settings."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        yield pool


@pytest.fixture(scope="module")
def working_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("snapshots")


@pytest.mark.parametrize("name", SNAPSHOT_NAMES)
def test_output_matches_snapshot(name, executor, working_directory):
    expected = read_snapshots(get_snapshot_path(name))[name]
    actual = executor.submit(create_snapshot, CASES[name], working_directory).result()
    differences = list(find_differences(expected, actual, TOLERANCE))
    assert not differences, "\n".join(summarise_differences(differences, max_line_count=20))
    assert actual["exit_code"] == (2 if name.startswith("error/") else 0)


def test_every_snapshot_has_a_case():
    stored = [name for path in SNAPSHOT_DIRECTORY.glob("*.json") for name in read_snapshots(path)]
    assert sorted(stored) == sorted(SNAPSHOT_NAMES)


@pytest.mark.parametrize(
    ("expected", "actual", "difference"),
    [
        ({"a": [{"b": 0.5}]}, {"a": [{"b": 0.501}]}, "a[0].b: 0.5 -> 0.501"),
        ({"a": None}, {}, "a: null -> (absent)"),
        ({}, {"a": 1}, "a: (absent) -> 1"),
        ({"a": 1}, {"a": 1.0}, "a: 1 -> 1.0"),
        ({"a": 1}, {"a": True}, "a: 1 -> true"),
        ({"a": "tie"}, {"a": "worse"}, 'a: "tie" -> "worse"'),
        ({"a": [1]}, {"a": [1, 2]}, "a: length 1 -> 2"),
    ],
)
def test_comparison_reports_path_and_values(expected, actual, difference):
    assert list(find_differences(expected, actual, TOLERANCE)) == [difference]


def test_comparison_ignores_key_order_and_differences_within_tolerance():
    expected, actual = {"a": 0.5, "b": 1}, {"b": 1, "a": 0.5 + 1e-9}
    assert not list(find_differences(expected, actual, TOLERANCE))
    assert list(find_differences(expected, actual))


def test_structure_keeps_keys_types_and_words():
    document = {
        "runs": [{"loss": 0.25}, {"loss": 0.5}],
        "rows": 3,
        "note": "About 85.0%",
        "x": True,
    }
    expected = {"runs": [{"loss": "<float>"}], "rows": "<int>", "note": "About #%", "x": True}
    assert extract_structure(document) == expected
