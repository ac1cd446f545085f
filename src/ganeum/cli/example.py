"""The command `example`."""

import io
from pathlib import Path
from typing import BinaryIO

import click

from ganeum.cli.builder import build_command
from ganeum.cli.output import print_notice
from ganeum.i18n import _
from ganeum.options.commands import ExampleOptions


def build_example_command() -> click.Command:
    description = _("Write an example table, or list them.")
    return build_command("example", description, run_example, ExampleOptions)


def run_example(options: ExampleOptions) -> None:
    from ganeum.datasets.examples import list_examples

    examples = list_examples()
    if options.name is None:
        for name, example in examples.items():
            print(f"{name:16} {example.description}")
        return
    output_path = options.output_path or Path(f"{options.name}.csv")
    write_example(options.name, output_path, options.force)
    message = _('Wrote "{path}". Its target is the column {target}.')
    print_notice(message.format(path=output_path, target=examples[options.name].target))


def write_example(name: str, path: Path, force: bool = False) -> None:
    """Write the example `name` in the format of the extension of `path`."""
    import zipfile

    from ganeum.datasets.examples import example
    from ganeum.options.output_paths import open_output_file
    from ganeum.runtime.output_kinds import OutputKind
    from ganeum.tables.writers import (
        OutputBlock,
        get_output_format,
        read_written_header,
        write_table,
    )

    frame, output_format, buffer = example(name), get_output_format(path), io.BytesIO()
    if output_format == "csv":  # Plain ASCII needs no byte order mark, which breaks some scripts.
        frame.write_csv(buffer)
    else:
        write_table([OutputBlock.from_frame(frame)], buffer, output_format)
    content = buffer.getvalue()

    def is_same_example(file: BinaryIO) -> bool:
        if output_format == "xlsx":  # Its bytes depend on the time and the release.
            return zipfile.is_zipfile(file) and read_written_header(file) == frame.columns
        return file.read(len(content) + 1) == content

    kind = OutputKind(lambda: _("an unedited copy of this example"), is_same_example)
    with open_output_file(path, kind, force=force) as file:
        file.write(content)
