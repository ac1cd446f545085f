"""The reader for SPSS, Stata and SAS files, with their value labels and missing-value codes."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl
import pyreadstat

from ganeum.i18n import _
from ganeum.i18n.notes import Note
from ganeum.i18n.text import format_list
from ganeum.options.reading import ENCODING, ColumnKind, ReadOptions
from ganeum.runtime.errors import UserError
from ganeum.tables.limits import check_table_size
from ganeum.tables.raw import RawTable
from ganeum.tables.readers.formats import StatisticalFormat
from ganeum.tables.readers.frames import format_cell, read_frame
from ganeum.tables.table import cast_to_text, find_name_index

BATCH_CELL_COUNT = 5_000_000  # bounds the number of cells that exist as Python objects
MIN_LABELLED_FRACTION = 0.9  # of a column's values, for it to be a category
# Stata stores a month, quarter or half-year as the number of such periods since 1960.
STATA_PERIOD_MONTHS = {"%tm": 1, "%tq": 3, "%th": 6}
READ_ERRORS = (
    pyreadstat.ReadstatError,
    pyreadstat.PyreadstatError,
    pl.exceptions.PolarsError,
    UnicodeError,
    OverflowError,
)

type Reader = Callable[..., tuple[pl.DataFrame, pyreadstat.metadata_container]]
type ValueLabels = Mapping[Any, str]


def read_statistical_file(
    file: BinaryIO,
    file_format: StatisticalFormat,
    options: ReadOptions,
    expected_kinds: Mapping[str, ColumnKind],
    path: Path | None,
) -> RawTable:
    """Read `file`. If it is SAS data on disk, `path` locates the catalog of its value labels.

    `expected_kinds` are those of the training table, since a few new rows cannot show whether a
    column's codes or its labels were learned.
    """
    read: Reader = partial(_read_from_start, file, file_format, options.encoding)
    # SPSS's missing codes are ordinary numbers. Stata's and SAS's, such as `.a`, have no value.
    is_spss = file_format == "sav"
    keeps_codes = is_spss and "none" in map(str.lower, options.missing)
    try:
        _frame, metadata = read(metadataonly=True, **({"user_missing": True} if is_spss else {}))
        check_table_size(metadata.number_rows or 0, len(metadata.column_names))
        batches = _iter_batches(partial(read, user_missing=True) if keeps_codes else read, metadata)
        frame = pl.concat(batches, how="vertical_relaxed")
        frame = frame.with_columns(_convert_storage_types(frame, metadata))
        labels_by_name = dict(metadata.variable_value_labels)
        if file_format == "sas7bdat" and path is not None:
            labels_by_name = _read_catalog_labels(path, metadata, options.encoding)
    except READ_ERRORS as error:
        message = _(
            "The SPSS, Stata or SAS file could not be read: {reason}. Export it again, or specify "
            "its encoding with {option}."
        )
        raise UserError(message.format(reason=error, option=ENCODING)) from error

    kinds = {
        frame.columns[index]: kind
        for name, kind in [*expected_kinds.items(), *(options.kinds or {}).items()]
        if (index := find_name_index(name, frame.columns)) is not None
    }
    labelled_columns = [
        column
        for name, labels in labels_by_name.items()
        if (column := _apply_labels(frame[name], labels, kinds.get(name))) is not None
    ]
    notes = []
    if labelled_columns:
        note = _("Read value labels in place of codes (--kind): {columns}.")
        notes.append(Note(note.format(columns=format_list([c.name for c in labelled_columns]))))
    if metadata.missing_ranges and not keeps_codes:
        note = _("The file declares missing-value codes (--missing): {columns}.")
        notes.append(Note(note.format(columns=format_list(list(metadata.missing_ranges)))))
    raw_table = read_frame(frame.with_columns(labelled_columns))
    return replace(raw_table, notes=(*raw_table.notes, *notes))


def _read_from_start(
    file: BinaryIO, file_format: StatisticalFormat, encoding: str | None, **keywords: Any
) -> Any:
    if file_format != "por":  # A portable file has its own character table.
        keywords["encoding"] = encoding
    file.seek(0)
    return getattr(pyreadstat, f"read_{file_format}")(file, output_format="polars", **keywords)


def _iter_batches(read: Reader, metadata: pyreadstat.metadata_container) -> Iterator[pl.DataFrame]:
    """Yield the rows in batches, under the size limits also if the file declares no row count."""
    column_count, row_count = max(len(metadata.column_names), 1), 0
    batch_row_count = BATCH_CELL_COUNT // column_count
    while True:
        batch, _metadata = read(row_offset=row_count, row_limit=batch_row_count)
        row_count += len(batch)
        check_table_size(row_count, column_count)
        yield batch
        if len(batch) < batch_row_count or row_count == metadata.number_rows:
            return


def _convert_storage_types(
    frame: pl.DataFrame, metadata: pyreadstat.metadata_container
) -> Iterator[pl.Expr]:
    for name, dtype in frame.schema.items():
        column = pl.nth(frame.get_column_index(name))
        display_format = metadata.original_variable_types.get(name) or ""
        if dtype == pl.String:
            yield column.replace("", None)
        elif dtype.is_numeric() and (month_count := STATA_PERIOD_MONTHS.get(display_format[:3])):
            months = column.cast(pl.Int64) * month_count
            yield pl.date(1960 + months // 12, months % 12 + 1, 1).alias(name)
        elif dtype.is_float() and metadata.readstat_variable_types.get(name) == "float":
            yield column.cast(pl.Float32)  # Its 0.1 then reads as 0.1, not as 0.10000000149.


def _read_catalog_labels(
    path: Path, metadata: pyreadstat.metadata_container, encoding: str | None
) -> dict[str, Any]:
    """Return the labels in the catalog that has the name of `path`, or SAS's default name."""
    for catalog_path in (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")):
        if catalog_path.is_file():
            _frame, catalog = pyreadstat.read_sas7bcat(
                catalog_path, encoding=encoding, output_format="dict"
            )
            return {
                name: labels
                for name, sas_format in metadata.original_variable_types.items()
                # A format's name may be followed by a display width, as in `SEX8.`.
                if (labels := catalog.value_labels.get((sas_format or "").rstrip("0123456789.")))
            }
    return {}


def _apply_labels(
    codes: pl.Series, labels: ValueLabels, kind: ColumnKind | None
) -> pl.Series | None:
    """Return the labels as a category column, or None if the column keeps its codes.

    A measurement may have a few labels, such as the ends of a scale or "90 or older".
    """
    if kind in ("number", "date") or codes.dtype.is_temporal():
        return None
    code_texts = cast_to_text(codes)
    label_by_code = {
        text: label
        for code, label in labels.items()
        if (text := format_cell(code)) and label.strip() not in ("", text)
    }
    present_codes = code_texts.drop_nulls()
    is_labelled = present_codes.is_in(list(label_by_code))
    is_category = (
        is_labelled.sum() >= MIN_LABELLED_FRACTION * len(present_codes)
        and 2 * present_codes.filter(is_labelled).n_unique() > present_codes.n_unique()
    )
    if not (is_category or (label_by_code and (kind is not None or codes.dtype == pl.String))):
        return None
    return code_texts.replace(label_by_code).cast(pl.Categorical)
