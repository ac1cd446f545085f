"""The compile cache stores code when it can, and never loads the wrong code."""

import errno
import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest

import ganeum
from ganeum.runtime.compilation import compile_cached

KERNEL_SCRIPT = """
from ganeum.neural.kernel import compile_kernel

@compile_kernel
def increment(value):
    return value + 1

assert increment(1) == 2
(dispatcher,) = increment.dispatchers.values()
print("loaded" if dispatcher.stats.cache_hits else "compiled")
"""


@pytest.fixture
def load_function(tmp_path, monkeypatch):
    """Return a loader of a cached function, in the state in which a new process would see it."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setattr("sys.dont_write_bytecode", True)

    def load_scale_function(factor=2):
        path = tmp_path / "scaling.py"
        path.write_text(f"FACTOR = {factor}\ndef scale(x):\n    return FACTOR * x\n")
        spec = importlib.util.spec_from_file_location("operator", path)  # any importable name
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return compile_cached(module.scale)

    return load_scale_function


def count_cache_hits(function):
    return sum(dispatcher.stats.cache_hits.total() for dispatcher in function.dispatchers.values())


def test_concurrent_first_runs_with_different_signatures_share_no_file(load_function, tmp_path):
    """Hiding the first run's files from the second reproduces the worst interleaving."""
    cache_directory, first_directory = tmp_path / "__pycache__", tmp_path / "first"
    assert load_function()(3) == 6
    cache_directory.rename(first_directory)
    assert load_function()(0.25) == 0.5
    assert not {path.name for path in first_directory.iterdir()} & {
        path.name for path in cache_directory.iterdir()
    }
    shutil.copytree(first_directory, cache_directory, dirs_exist_ok=True)
    scale = load_function()
    assert (scale(0.25), scale(3), count_cache_hits(scale)) == (0.5, 6, 2)


def test_each_array_type_has_one_dispatcher_with_one_signature(load_function):
    scale, values = load_function(), np.arange(4.0)
    for array in (values, values[1:], values[::2], values.astype(np.float32)):
        assert scale(array).tolist() == (2 * array).tolist()
    assert [len(dispatcher.signatures) for dispatcher in scale.dispatchers.values()] == [1, 1, 1]


def test_edited_function_is_recompiled(load_function):
    assert (load_function(2)(1), load_function(30)(1)) == (2, 30)


def test_editing_any_module_that_the_kernel_imports_recompiles(tmp_path):
    package_directory = tmp_path / "ganeum"
    ignore_caches = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(ganeum.__file__).parent, package_directory, ignore=ignore_caches)
    script_path = tmp_path / "script.py"  # Its directory comes first in `sys.path`.
    script_path.write_text(KERNEL_SCRIPT)

    def run_after_editing(module_path):
        with (package_directory / module_path).open("a") as file:
            file.write("\nEDITED = True\n")
        return subprocess.check_output([sys.executable, script_path], text=True).strip()

    assert run_after_editing("neural/batch.py") == "compiled"
    assert run_after_editing("neural/batch.py") == "loaded"  # The kernel does not import it.
    assert run_after_editing("neural/lanes.py") == "compiled"
    assert run_after_editing("neural/job.py") == "compiled"


def test_another_processor_gets_its_own_files(load_function, tmp_path, monkeypatch):
    load_function()(3)
    monkeypatch.setattr("llvmlite.binding.get_host_cpu_name", lambda: "another")
    load_function()(3)
    assert len(list((tmp_path / "__pycache__").glob("*.nbi"))) == 2


def test_numba_cache_dir_takes_precedence(load_function, tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "custom"))
    assert load_function()(3) == 6
    assert [path.relative_to(tmp_path).parts[0] for path in tmp_path.rglob("*.nbc")] == ["custom"]


def test_read_only_install_falls_back_to_the_user_cache(load_function, tmp_path):
    (tmp_path / "__pycache__").touch()  # Permissions would not restrict root.
    assert load_function()(3) == 6
    scale = load_function()
    assert (scale(3), count_cache_hits(scale)) == (6, 1)
    assert list((tmp_path / "home").rglob("*.nbc"))


def test_function_runs_without_a_writable_directory(load_function, tmp_path):
    (tmp_path / "__pycache__").touch()
    (tmp_path / "home").touch()
    assert load_function()(3) == 6


@pytest.mark.parametrize("failing_suffix", [".nbi", ".nbc"])
def test_full_disk_neither_fails_the_run_nor_revives_stale_code(
    load_function, tmp_path, failing_suffix
):
    def replace_or_fail(source, destination, replace=os.replace):
        if destination.endswith(failing_suffix):
            raise OSError(errno.ENOSPC, "No space left on device")
        replace(source, destination)

    assert load_function(30)(3) == 90
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "replace", replace_or_fail)
        assert load_function()(3) == 6
    assert {path.suffix for path in (tmp_path / "__pycache__").iterdir()} == {".nbi", ".nbc"}
    scale = load_function()
    assert (scale(3), count_cache_hits(scale)) == (6, 0)


@pytest.mark.parametrize("byte_count", [0, 100])
@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
def test_truncated_file_is_replaced(load_function, tmp_path, pattern, byte_count):
    load_function()(3)
    (path,) = (tmp_path / "__pycache__").glob(pattern)
    path.write_bytes(path.read_bytes()[:byte_count])
    first, second = load_function(), load_function()
    assert (first(3), second(3), count_cache_hits(first), count_cache_hits(second)) == (6, 6, 0, 1)
