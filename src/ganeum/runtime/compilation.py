"""Numba compilation with a disk cache that never loads the wrong code and never fails a run.

Numba's `cache=True` selects the directory and writes each file atomically, but has three gaps:

- It detects edits only to the function's own file.
- A function's signatures share one index of numbered files, so two processes that compile
  different signatures at once can take the same number and later load each other's code.
- A full disk or a truncated file raises an exception.

Numba names the files after the function. Each signature is therefore compiled from a copy of the
function whose name holds a digest of all that the code depends on, so each index has one entry.
"""

import ast
import hashlib
import inspect
import pickle
import sys
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from functools import cache, update_wrapper
from pathlib import Path
from types import FunctionType
from typing import Any, cast

import llvmlite.binding
import numba
import numpy as np

TRACKED_PACKAGE = "ganeum"

type Dispatcher = Any  # what `numba.njit` returns
type Signature = tuple[Any, ...]  # the Numba type of each argument


def compile_cached[F: Callable[..., Any]](function: F, **options: Any) -> F:
    """Compile `function` on first use, like `numba.njit(cache=True, **options)`.

    The result takes positional arguments, and cannot be called from other compiled code.
    """
    return cast(F, CachedFunction(function, options))


@cache
def get_cpu_features() -> str:
    """Return the LLVM features that Numba compiles for, such as "+avx2,-avx512f"."""
    if numba.config.CPU_FEATURES is not None:
        return str(numba.config.CPU_FEATURES)
    try:
        features = llvmlite.binding.get_host_cpu_features().flatten()
    except RuntimeError:  # LLVM cannot detect them on this platform.
        return ""
    return str(features if numba.config.ENABLE_AVX else features.replace("+avx", "-avx"))


class CachedFunction:
    """A function with one Numba dispatcher, and one pair of cache files, for each signature."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        update_wrapper(self, function)
        self.dispatchers: dict[Signature, Dispatcher] = {}
        self._function = function
        self._options = options
        self._dispatchers_by_type_key: dict[Hashable, Dispatcher] = {}
        # Computed at import, because an upgrade may replace the files before the first call.
        self._source_digest = _hash_sources(Path(inspect.getfile(function)))

    def __call__(self, *arguments: Any) -> Any:
        type_key = _build_type_key(arguments)
        dispatcher = self._dispatchers_by_type_key.get(type_key)
        if dispatcher is None:
            signature = tuple(map(numba.typeof, arguments))
            if signature not in self.dispatchers:
                self.dispatchers[signature] = self._compile_signature(signature)
            dispatcher = self._dispatchers_by_type_key[type_key] = self.dispatchers[signature]
        return dispatcher(*arguments)

    def _compile_signature(self, signature: Signature) -> Dispatcher:
        function = self._copy_with_unique_name(signature)
        try:
            dispatcher = numba.njit(cache=True, **self._options)(function)
        except RuntimeError, UnicodeError:  # No directory is writable, or its name is undecodable.
            return numba.njit(**self._options)(function)
        with suppress(OSError):  # If only saving fails, the dispatcher keeps the compiled code.
            try:
                dispatcher.compile(signature)
            except EOFError, pickle.UnpicklingError:  # A power failure truncated a file.
                dispatcher.recompile()  # This empties the index.
                dispatcher.compile(signature)
        return dispatcher if dispatcher.signatures else numba.njit(**self._options)(function)

    def _copy_with_unique_name(self, signature: Signature) -> FunctionType:
        cpu_name = numba.config.CPU_NAME or llvmlite.binding.get_host_cpu_name()
        target = (llvmlite.binding.get_process_triple(), cpu_name, get_cpu_features())
        key = (self._source_digest, list(map(str, signature)), target, numba.__version__)
        digest = hashlib.sha256(repr(key).encode()).hexdigest()[:24]
        original = self._function
        renamed = FunctionType(
            original.__code__, original.__globals__, closure=original.__closure__
        )
        renamed.__qualname__ = f"{original.__qualname__}_{digest}"
        return renamed


def _build_type_key(values: tuple[Any, ...]) -> Hashable:
    """Return a key that determines the Numba types of `values`, far faster than `numba.typeof`."""
    key: list[object] = []
    for value in values:
        if isinstance(value, np.ndarray):
            key += value.dtype, value.ndim, value.flags.num
        else:
            key.append(type(value))
            if isinstance(value, tuple):
                key.append(_build_type_key(value))
    return tuple(key)


def _hash_sources(module_path: Path) -> str:
    """Hash a module, and the ganeum modules that it imports at top level, transitively."""
    sources: dict[Path, bytes] = {}
    pending_paths = [module_path]
    while pending_paths:
        if (path := pending_paths.pop()) not in sources:
            sources[path] = path.read_bytes()
            pending_paths += _find_imported_paths(sources[path])
    return hashlib.sha256(b"\0".join(sources.values())).hexdigest()


@cache
def _find_imported_paths(source: bytes) -> list[Path]:
    module_paths = (
        getattr(sys.modules.get(name), "__file__", None)
        for name in _list_imported_names(ast.parse(source))
        if name.partition(".")[0] == TRACKED_PACKAGE
    )
    return [Path(path) for path in module_paths if path]


def _list_imported_names(module: ast.Module) -> Iterator[str]:
    """Yield each dotted name that may be a module. ganeum has no relative imports."""
    for statement in module.body:
        match statement:
            case ast.Import(names=aliases):
                yield from (alias.name for alias in aliases)
            case ast.ImportFrom(module=str(parent), names=aliases):
                yield parent
                yield from (f"{parent}.{alias.name}" for alias in aliases)
