"""Validation of output paths: which existing files a command or a Python call may replace."""

import os
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from ganeum.i18n import _
from ganeum.options.general import FORCE
from ganeum.runtime.errors import UserError
from ganeum.runtime.files import (
    StrPath,
    expand_path,
    is_input_file,
    open_atomic_writer,
    open_unnamed_file,
    report_write_errors,
)
from ganeum.runtime.output_kinds import OutputKind


@contextmanager
def open_output_file(path: StrPath, kind: OutputKind, *, force: bool) -> Iterator[BinaryIO]:
    """Write `path` atomically, if `validate_output_paths` allows it before and after the block."""
    validate_output_paths([(path, kind)], force=force)
    with open_atomic_writer(path) as file:
        yield file
        validate_output_paths([(path, kind)], force=force)  # The user may have saved it meanwhile.


def validate_output_paths(
    outputs: Iterable[tuple[StrPath | None, OutputKind]],
    input_paths: Iterable[StrPath | None] = (),
    *,
    force: bool,
) -> None:
    """Raise UserError unless each output can be written, and replaces nothing of the user's.

    An existing file must be empty or of the output's kind. `force` allows any other file, except
    one of `input_paths` or a file that this process has read. A path of None is skipped.
    """
    used_paths = [expand_path(path).resolve() for path in input_paths if path is not None]
    for path, kind in outputs:
        if path is None:
            continue
        real_path = expand_path(path).resolve()
        if any(_is_same_file(real_path, used_path) for used_path in used_paths):
            message = _('"{path}" is already in use by this command. Choose another name.')
            raise UserError(message.format(path=path))
        used_paths.append(real_path)
        if not real_path.parent.is_dir():
            message = _('The directory "{path}" does not exist.')
            raise UserError(message.format(path=Path(path).parent))
        if real_path.exists() and not real_path.is_file():
            raise UserError(_('"{path}" is not a file. Name a file to write.').format(path=path))
        with report_write_errors(path):
            open_unnamed_file(real_path.parent).close()  # Is the directory writable?
            # On Windows, opening for writing fails while Excel has the file open.
            with suppress(FileNotFoundError), real_path.open("r+b") as file:
                _validate_replacement(file, path, kind, force)


def _validate_replacement(file: BinaryIO, path: StrPath, kind: OutputKind, force: bool) -> None:
    with suppress(Exception):  # A parser can raise almost anything on a foreign file.
        if not os.fstat(file.fileno()).st_size or kind.matches(file):
            return
    if is_input_file(file):
        message = _('"{path}" is an input, which is never replaced. Choose another name.')
        raise UserError(message.format(path=path))
    if not force:
        message = _(
            '"{path}" already exists and is not {kind}. Choose another name, or replace it with '
            "{option}."
        )
        raise UserError(message.format(path=path, kind=kind.describe(), option=FORCE))


def _is_same_file(first: Path, second: Path) -> bool:
    """Two files that do not exist yet may be one on a file system that ignores case."""
    if first.exists() or second.exists():
        return first.exists() and second.exists() and first.samefile(second)
    first_name, second_name = (unicodedata.normalize("NFC", str(path)) for path in (first, second))
    return first_name.casefold() == second_name.casefold()
