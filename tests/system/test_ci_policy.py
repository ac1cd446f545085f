"""The hook in conftest.py that fails skipped tests under CI=true."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

SKIPPING_MODULES = {
    "test_marker.py": "@pytest.mark.skip\ndef test_marker(): pass",
    "test_call.py": "def test_call(): pytest.skip()",
    "test_module.py": "pytest.importorskip('missing_module')",
    "test_shared_data.py": "def test_shared_data(shared_data): pass",
}


@pytest.mark.parametrize(
    ("ci_value", "expected_exit_code", "expected_summary"),
    [("", 0, "4 skipped in"), ("true", 1, "1 failed, 3 errors in")],
)
def test_skips_fail_only_under_ci(tmp_path, ci_value, expected_exit_code, expected_summary):
    test_directory = tmp_path / "clone" / "tests"
    test_directory.mkdir(parents=True)
    shutil.copy(Path(__file__).parents[1] / "conftest.py", test_directory)
    for name, source in SKIPPING_MODULES.items():
        (test_directory / name).write_text(f"import pytest\n{source}\n")
    process = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "--continue-on-collection-errors"],
        cwd=test_directory,
        env=os.environ | {"CI": ci_value, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        text=True,
    )
    assert process.returncode == expected_exit_code
    assert process.stdout.splitlines()[-1].startswith(expected_summary)
