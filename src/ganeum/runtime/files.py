"""Atomic file writes: a full disk, a signal or a kill never damages a file or leaves a partial one.

Commands write through `ganeum.options.output_paths`, which decides what may be replaced.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from ganeum.i18n import _
from ganeum.runtime.errors import UserError

type StrPath = str | os.PathLike[str]

_partial_paths: set[Path] = set()
_input_versions: set[tuple[int, ...]] = set()


def expand_path(path: StrPath) -> Path:
    """Expand `~`. Unlike `Path.expanduser`, accept a name such as `~draft.csv`."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def register_input_file(file: BinaryIO) -> None:
    """Record that this process has read `file`, under any of its names."""
    _input_versions.add(_get_version(file))


def is_input_file(file: BinaryIO) -> bool:
    """Return whether `file` was registered as an input, and has not changed since."""
    return _get_version(file) in _input_versions


@contextmanager
def open_atomic_writer(path: StrPath) -> Iterator[BinaryIO]:
    """Open a file without a name, which replaces `path` if the block succeeds.

    Any `OSError`, including one raised in the block, becomes a `UserError` that names `path`.
    """
    final_path = expand_path(path).resolve()
    # No system call replaces a file with an unnamed one, so it has this name just before.
    partial_path = final_path.parent / f".ganeum-{os.urandom(8).hex()}.part"
    _partial_paths.add(partial_path)
    try:
        with report_write_errors(path), open_unnamed_file(final_path.parent) as file:
            yield file
            file.flush()
            mode = final_path.stat().st_mode if final_path.exists() else None
            _name_file(file, partial_path, mode)
            partial_path.replace(final_path)
    finally:
        if os.path.lexists(partial_path):
            partial_path.unlink()
        _partial_paths.discard(partial_path)


def open_unnamed_file(directory: Path) -> BinaryIO:
    """Open a file in `directory` that the operating system deletes however the process ends."""
    if sys.platform == "linux":
        with suppress(OSError):  # FAT and NFS lack O_TMPFILE.
            return os.fdopen(os.open(directory, os.O_TMPFILE | os.O_RDWR, 0o666), "w+b")
    import tempfile

    return tempfile.TemporaryFile(dir=directory)


@contextmanager
def report_write_errors(path: StrPath) -> Iterator[None]:
    """Convert an `OSError` in the block to a `UserError` that names `path`."""
    try:
        yield
    except OSError as error:
        # Windows denies access to a file that Excel has open, although its permissions allow it.
        file_path = expand_path(path).resolve()
        is_writable = all(os.access(each, os.W_OK) for each in (file_path, file_path.parent))
        if isinstance(error, PermissionError) and is_writable:
            message = _(
                'Could not write "{path}": {reason}. If it is open in Excel or another program, '
                "close it and try again."
            )
        else:
            message = _('Could not write "{path}": {reason}.')
        reason = error.strerror or error  # Polars raises OSError without `strerror`.
        raise UserError(message.format(path=path, reason=reason)) from error


def remove_partial_files() -> None:
    """Delete the temporary files of open writers, before an exit that does not unwind the stack."""
    for partial_path in list(_partial_paths):
        with suppress(OSError):
            partial_path.unlink()


def _name_file(file: BinaryIO, path: Path, mode: int | None) -> None:
    """Make the content of the unnamed `file` durable at the new `path`, with permissions `mode`."""
    if sys.platform == "linux":
        os.fsync(file.fileno())
        with suppress(OSError):  # Only an O_TMPFILE file can be linked.
            if mode is not None:
                os.fchmod(file.fileno(), mode)
            os.link(f"/proc/self/fd/{file.fileno()}", path, follow_symlinks=True)
            return
    import shutil

    with path.open("xb") as copy:
        if mode is not None:
            path.chmod(mode)
        file.seek(0)
        shutil.copyfileobj(file, copy)
        copy.flush()
        os.fsync(copy.fileno())


def _get_version(file: BinaryIO) -> tuple[int, ...]:
    """The size and time distinguish a new file that reuses the inode of a deleted one."""
    status = os.fstat(file.fileno())
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns
