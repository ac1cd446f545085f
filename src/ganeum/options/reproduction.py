"""The command or Python call that reproduces a result."""

import os
import re
import shlex
from contextlib import suppress
from pathlib import Path

from ganeum.i18n.notes import Note
from ganeum.i18n.text import replace_surrogates
from ganeum.options.option_set import OptionSet
from ganeum.options.reading import MISSING

# Missing-value codes that say nothing about a row. Any other may be the text of a single cell.
CONVENTIONAL_CODE_PATTERN = re.compile(
    r"none|null|nan|n/?a|\W*|-?(\d{1,3}|9[9.]*\d)", re.IGNORECASE
)


def get_source_name(source: object) -> str:
    """Return a file's base name, which does not reveal its directory, or "" for a frame."""
    return replace_surrogates(Path(source).name) if isinstance(source, str | os.PathLike) else ""


def format_command(command: str, source_name: str | None, options: OptionSet) -> Note:
    """Return a shell command, or a Python call if the source or an option has no text form.

    `command` is a subcommand such as "evaluate" or "lab double-descent". `source_name` is "" for a
    frame, and None for a command that reads no table.
    """
    text = _format_invocation(command, source_name, options)
    if MISSING.name not in options.get_specs() or not (codes := options.get_value(MISSING.name)):
        return Note(text)
    options = options.replace(**{MISSING.name: tuple(map(_redact_missing_code, codes))})
    return Note(text, redacted=_format_invocation(command, source_name, options))


def _redact_missing_code(text: str) -> str:
    """`text` is `CODE` or `COL=CODE`."""
    return text if CONVENTIONAL_CODE_PATTERN.fullmatch(text.rpartition("=")[2]) else "CODE"


def _format_invocation(command: str, source_name: str | None, options: OptionSet) -> str:
    values = {
        spec: value
        for name, spec in options.get_specs().items()
        if (value := options.get_value(name)) is not None and spec.reproduced != "never"
        if spec.reproduced == "always" or value != spec.default
    }
    sources = [] if source_name is None else [source_name]
    if source_name != "":
        with suppress(TypeError):  # raised by `ValueType.format` for a Python object
            flags = [
                part for spec, value in values.items() for part in spec.format_arguments(value)
            ]
            paths = [f"./{name}" if name.startswith("-") else name for name in sources]
            return shlex.join(["ganeum", *command.split(), *paths, *flags])
    arguments = [repr(name) if name else "frame" for name in sources]
    arguments += [
        f"{spec.name}={spec.value_type.format_python(value)}" for spec, value in values.items()
    ]
    function = command.replace("lab ", "labs.").replace("-", "_")
    return f"ganeum.{function}({', '.join(arguments)})"
