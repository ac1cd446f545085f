"""The entry points for reading a file or data frame.

The stages are bytes -> `CellGrid` (readers) -> `RawTable` (layout) -> `Table` (type_inference).
"""

import io
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import BinaryIO

from ganeum.i18n import _
from ganeum.i18n.notes import Note
from ganeum.options.dataset import TARGET
from ganeum.options.reading import ColumnKind, ReadOptions
from ganeum.runtime.errors import UserError
from ganeum.runtime.files import expand_path, register_input_file
from ganeum.tables.layout.aggregates import remove_aggregate_rows
from ganeum.tables.layout.detection import extract_tables
from ganeum.tables.layout.positional_names import assign_positional_names
from ganeum.tables.limits import MAX_FILE_BYTES, check_byte_count
from ganeum.tables.raw import RawTable, concatenate_grids
from ganeum.tables.readers.delimited import read_delimited
from ganeum.tables.readers.formats import (
    FileFormat,
    build_unsupported_format_error,
    detect_file_format,
)
from ganeum.tables.readers.frames import read_frame, read_parquet
from ganeum.tables.table import Table
from ganeum.tables.type_inference.inferrer import ColumnTypeInferrer

DEFAULT_OPTIONS = ReadOptions()
BLOCK_ROW_COUNT = 50_000

type FileSource = str | os.PathLike[str] | io.BytesIO


@dataclass(frozen=True)
class _ExpectedColumns:
    """What the caller knows of the table's columns. `read_blocks` describes the fields."""

    names: Sequence[str] = ()
    target_name: str | None = None
    kinds: Mapping[str, ColumnKind] = field(default_factory=dict)


def read_table(source: object, options: ReadOptions = DEFAULT_OPTIONS) -> Table:
    """Read a `FileSource`, or any source of `read_frame`. Raise UserError if it is ambiguous."""
    if isinstance(source, Table):
        return source
    expected = _ExpectedColumns(target_name=options.to_dict().get(TARGET.name))
    (raw_table,) = _read_raw_tables(source, options, expected, is_streaming=False)
    table = ColumnTypeInferrer(raw_table, options).build_table()
    if options.keep_totals or not raw_table.may_have_totals:
        return table
    data_rows = remove_aggregate_rows(raw_table, table.columns)
    # Infer the types again, because a label such as "Total" must not affect a column's kind.
    return table if data_rows is raw_table else ColumnTypeInferrer(data_rows, options).build_table()


def read_raw_table(
    source: object, options: ReadOptions = DEFAULT_OPTIONS, *, expected_names: Sequence[str] = ()
) -> RawTable:
    """Read the unparsed cells of a table, including any total rows. See `read_blocks`."""
    expected = _ExpectedColumns(expected_names)
    (raw_table,) = _read_raw_tables(source, options, expected, is_streaming=False)
    return assign_positional_names(raw_table, expected_names, None)


def read_blocks(
    source: object,
    options: ReadOptions = DEFAULT_OPTIONS,
    *,
    expected_names: Sequence[str] = (),
    target_name: str | None = None,
    expected_kinds: Mapping[str, ColumnKind] | None = None,
) -> Iterator[RawTable]:
    """Read new rows in blocks of unparsed cells. Text and Parquet files are streamed.

    `expected_names` are the columns of the training table, in order, without `target_name`. They
    help to locate the header, and they name columns that have no names. `expected_kinds` decide
    between the codes and the value labels of an SPSS, Stata or SAS file.
    """
    expected = _ExpectedColumns(expected_names, kinds=expected_kinds or {})
    raw_tables = _read_raw_tables(source, options, expected, is_streaming=True)
    for index, raw_table in enumerate(raw_tables):
        renamed = assign_positional_names(raw_table, expected_names, target_name)
        notes = raw_table.notes if index else renamed.notes
        yield from replace(renamed, notes=notes).iter_slices(BLOCK_ROW_COUNT)


def describe_reading(table: Table) -> tuple[str, ...]:
    """Return the table's notes, preceded by its encoding unless that is ASCII or UTF-8."""
    encoding = table.encoding
    if encoding is None or encoding.lower().replace("_", "-").startswith(("ascii", "utf-8")):
        return table.notes
    return (Note(_("Read the text as {name} (--encoding).").format(name=encoding)), *table.notes)


@contextmanager
def open_input_file(source: FileSource) -> Iterator[BinaryIO]:
    """Open a seekable binary file, buffering a pipe in memory. OSError becomes UserError."""
    if isinstance(source, io.BytesIO):
        content = source.getvalue()  # Readers close their file, so they get one of their own.
        check_byte_count(len(content), MAX_FILE_BYTES)
        yield io.BytesIO(content)
        return
    path = expand_path(source)
    try:
        with path.open("rb") as stream:
            register_input_file(stream)
            file = stream if path.is_file() else io.BytesIO(stream.read(MAX_FILE_BYTES + 1))
            check_byte_count(file.seek(0, os.SEEK_END), MAX_FILE_BYTES)
            file.seek(0)
            yield file
    except FileNotFoundError as error:
        raise UserError(_('There is no file "{path}".').format(path=path)) from error
    except OSError as error:
        message = _('Could not read "{path}": {reason}.')
        raise UserError(message.format(path=path, reason=error.strerror)) from error


def _read_raw_tables(
    source: object, options: ReadOptions, expected: _ExpectedColumns, *, is_streaming: bool
) -> Iterator[RawTable]:
    """Yield the table in one piece, or in several if `is_streaming` and the format allows it."""
    if not isinstance(source, str | os.PathLike | io.BytesIO):
        yield read_frame(source)
        return
    with open_input_file(source) as input_file:
        file, file_format = _extract_if_archive(input_file)
        match file_format:
            case "parquet":
                yield from read_parquet(file, BLOCK_ROW_COUNT if is_streaming else None)
                return
            case "workbook":
                from ganeum.tables.readers.workbooks import read_workbook

                grids = iter([read_workbook(file.read(), options.sheet)])
            case "text":
                grids = read_delimited(file, options, expected.names)
                if not is_streaming:
                    grids = iter([concatenate_grids(list(grids))])
            case "gzip" | "zip":  # an archive in an archive
                raise build_unsupported_format_error()
            case _:
                from ganeum.tables.readers.statistical import read_statistical_file

                path = None if isinstance(source, io.BytesIO) else expand_path(source)
                yield read_statistical_file(file, file_format, options, expected.kinds, path)
                return
        yield from extract_tables(grids, options, expected.names, expected.target_name)


def _extract_if_archive(file: BinaryIO) -> tuple[BinaryIO, FileFormat]:
    """Return `file`, or the table inside it, with its format."""
    file_format = detect_file_format(file)
    if file_format not in ("gzip", "zip"):
        return file, file_format
    from ganeum.tables.readers.archives import extract_gzip, extract_zip

    content = extract_gzip(file) if file_format == "gzip" else extract_zip(file)
    return content, detect_file_format(content)
