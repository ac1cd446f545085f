"""Parsing of new rows as in training, with a flag for each cell that the model cannot rely on."""

from collections.abc import Sequence
from dataclasses import replace
from operator import attrgetter
from typing import Any

import numpy as np
import polars as pl

from ganeum.datasets.features import UNSEEN_CODE, Features, FeatureSpec, build_features_from_specs
from ganeum.i18n import _
from ganeum.i18n.notes import Note
from ganeum.i18n.text import format_list, join_truncated
from ganeum.inference.input_schema import MAX_LISTED_COLUMNS, MatchedColumn, get_values_by_spec
from ganeum.options.reading import DATE_ORDERS, DecimalMark, ReadOptions
from ganeum.runtime.arrays import BoolArray, FloatArray
from ganeum.tables.column_values import parse_column
from ganeum.tables.missing_codes import resolve_declared_codes
from ganeum.tables.multiple_choice import split_options
from ganeum.tables.normalization import normalize_labels
from ganeum.tables.table import ColumnFormat, find_name_index

RANGE_TOLERANCE = 0.5  # A value is flagged beyond this fraction of the training range's width.
MIN_EVIDENCE_COUNT = 3  # cells that must show another number or date format


def resolve_formats(
    columns: Sequence[MatchedColumn], options: ReadOptions, column_names: Sequence[str] = ()
) -> list[ColumnFormat]:
    """Return the training formats, unless `options` or unreadable cells establish others.

    Several cells such as `3,5`, with none such as `3.5`, establish a decimal comma. Readable
    values outside the training range do not. `column_names` are those of the new rows.
    """
    marks: dict[DecimalMark, DecimalMark] = {".": ",", ",": "."}
    numbers = [column for column in columns if column.spec.kind == "number"]
    for mark, other_mark in marks.items():
        same_mark = [column for column in numbers if column.spec.format.decimal_mark == mark]
        has_other_mark = _count_repaired_cells(same_mark, decimal_mark=other_mark)
        marks[mark] = options.decimal or (other_mark if has_other_mark else mark)
    names = [column.spec.name for column in columns]
    other_names = column_names if options.missing else ()
    names += [name for name in other_names if find_name_index(name, names) is None]
    formats = []
    for column, declared in zip(
        columns, resolve_declared_codes(options.missing, names), strict=False
    ):
        column_format = column.spec.format
        if column.spec.kind == "number":
            column_format = replace(column_format, decimal_mark=marks[column_format.decimal_mark])
        elif column.spec.kind == "date":
            counts = {
                order: _count_repaired_cells([column], date_order=order) for order in DATE_ORDERS
            }
            best = [order for order, count in counts.items() if count == max(counts.values())]
            detected = best[0] if len(best) == 1 else column_format.date_order
            column_format = replace(column_format, date_order=options.dates or detected)
        if not declared.allows_detection:
            column_format = replace(column_format, missing_codes=(), missing_markers=())
        codes = (*column_format.missing_codes, *declared.codes)
        formats.append(replace(column_format, missing_codes=codes))
    return formats


def describe_format_changes(
    columns: Sequence[MatchedColumn], formats: Sequence[ColumnFormat]
) -> tuple[str, ...]:
    get_notation = attrgetter("decimal_mark", "date_order")
    names = [
        column.spec.name
        for column, column_format in zip(columns, formats, strict=True)
        if get_notation(column_format) != get_notation(column.spec.format)
    ]
    note = _("Read with another decimal mark or date order than in training: {names}.")
    return (Note(note.format(names=format_list(names))),) if names else ()


def parse_rows(
    columns: Sequence[MatchedColumn], formats: Sequence[ColumnFormat]
) -> tuple[Features, pl.Series]:
    """Return the features, and each row's flags as text, or null if it has none."""
    parsed = [
        parse_column(column.cells, column.spec.kind, column_format)
        for column, column_format in zip(columns, formats, strict=True)
    ]
    specs = tuple(column.spec for column in columns)
    features = build_features_from_specs(specs, [values for values, _is_invalid in parsed])
    flags_by_row: dict[int, list[str]] = {}
    for column, encoded, (values, is_invalid) in zip(
        columns, get_values_by_spec(features), parsed, strict=True
    ):
        is_empty = values.is_null().to_numpy() & ~is_invalid
        if column.spec.is_multiple_choice:
            encoded = np.where(_find_unknown_options(column.spec, values), UNSEEN_CODE, encoded)
        for reason, is_flagged in _find_flags(column, encoded, is_invalid, is_empty).items():
            flag = f"{column.spec.name}: {reason}"
            for row_index in np.flatnonzero(is_flagged).tolist():
                flags_by_row.setdefault(row_index, []).append(flag)
    texts: list[str | None] = [None] * len(features)
    for row_index, flags in flags_by_row.items():
        texts[row_index] = join_truncated(flags, MAX_LISTED_COLUMNS, "; ")
    return features, pl.Series(texts, dtype=pl.String)


def _find_flags(
    column: MatchedColumn, values: FloatArray, is_invalid: BoolArray, is_empty: BoolArray
) -> dict[str, BoolArray]:
    spec, statistics, _cells = column
    flags = {_("not a date") if spec.kind == "date" else _("not a number"): is_invalid}
    if statistics.fill_rate == 1:
        flags[_("empty")] = is_empty
    # If every training level was pooled as rare, an unknown level is what the model was fitted on.
    if spec.kind == "category" and (spec.levels or not spec.has_rare_levels):
        is_rare = spec.has_rare_levels
        reason = _("rare or not seen in training") if is_rare else _("not seen in training")
        flags[reason] = values == UNSEEN_CODE
    if statistics.minimum is not None and statistics.maximum is not None:
        margin = RANGE_TOLERANCE * (statistics.maximum - statistics.minimum)
        is_outside = (values < statistics.minimum - margin) | (values > statistics.maximum + margin)
        flags[_("far outside the training range")] = is_outside
    return flags


def _find_unknown_options(spec: FeatureSpec, values: pl.Series) -> BoolArray:
    """Return a mask of the multiple-choice cells that list an option which `spec` lacks."""
    options = split_options(values, spec.format).to_frame("option").with_row_index()
    options = options.explode("option", empty_as_null=False).drop_nulls()
    keys = normalize_labels(options["option"], is_case_sensitive=spec.format.is_case_sensitive)
    row_indices = options["index"].filter(~keys.is_in(list(spec.levels)))
    return np.isin(np.arange(len(values)), row_indices.to_numpy())


def _count_repaired_cells(columns: Sequence[MatchedColumn], **format_changes: Any) -> int:
    """Count the invalid cells that the changed format can parse.

    Return 0 if they are too few, if another cell becomes invalid, or if the change moves a larger
    number of cells out of the training range, as when a few typing errors resemble the format.
    """
    columns = [column for column in columns if column.cells.dtype == pl.String]
    current = [_find_parse_errors(column, column.spec.format) for column in columns]
    if sum(is_invalid.sum() for is_invalid, _is_outside in current) < MIN_EVIDENCE_COUNT:
        return 0
    changed = [
        _find_parse_errors(column, replace(column.spec.format, **format_changes))
        for column in columns
    ]
    was_invalid, was_outside = np.hstack(current)
    is_invalid, is_outside = np.hstack(changed)
    count = int((was_invalid & ~is_invalid).sum())
    displaced_count = (is_outside & ~was_outside & ~was_invalid).sum()
    is_worse = (is_invalid & ~was_invalid).any() or displaced_count > count
    return 0 if count < MIN_EVIDENCE_COUNT or is_worse else count


def _find_parse_errors(
    column: MatchedColumn, column_format: ColumnFormat
) -> tuple[BoolArray, BoolArray]:
    """Return masks of the invalid cells, and of the numbers outside the training range."""
    spec, statistics, cells = column
    values, is_invalid = parse_column(cells, spec.kind, column_format)
    if spec.kind != "number" or statistics.minimum is None or statistics.maximum is None:
        return is_invalid, np.zeros_like(is_invalid)
    numbers = values.to_numpy()
    return is_invalid, (numbers < statistics.minimum) | (numbers > statistics.maximum)
