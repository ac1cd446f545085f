"""`ColumnTypeInferrer`: conversion of a `RawTable` to a typed `Table`.

A sample proposes each column's kind, and the whole column must confirm it. The options and the
other columns resolve what one column leaves ambiguous, such as whether `1,234` exceeds 1000.
"""

import re
from collections import Counter, defaultdict
from dataclasses import replace
from operator import attrgetter

import numpy as np
import polars as pl

from ganeum.i18n import _, ngettext
from ganeum.i18n.notes import MIN_SHARED_ROW_COUNT, Note
from ganeum.i18n.text import format_list, join_truncated
from ganeum.options.reading import COLUMN_KINDS, DATES, DECIMAL, KINDS, ColumnKind, ReadOptions
from ganeum.runtime.arrays import BoolArray
from ganeum.runtime.errors import UserError
from ganeum.tables.column_values import parse_column
from ganeum.tables.dates import parse_excel_serials
from ganeum.tables.missing_codes import (
    is_numeric_literal,
    mask_missing_codes,
    match_missing_codes,
    resolve_declared_codes,
)
from ganeum.tables.multiple_choice import find_option_separator, has_numbered_options
from ganeum.tables.normalization import map_distinct_values, normalize_labels, unify_spellings
from ganeum.tables.numbers import HOURS_UNIT
from ganeum.tables.parsing import parse_cells, parse_string_cells
from ganeum.tables.raw import RawTable
from ganeum.tables.table import (
    DEFAULT_FORMAT,
    Column,
    ColumnFormat,
    Table,
    cast_to_text,
    get_name_index,
)
from ganeum.tables.type_inference.candidates import TypeCandidate, propose_type
from ganeum.tables.type_inference.sentinels import count_limit_dates, find_sentinels
from ganeum.tables.type_inference.strings import (
    detect_yes_no_format,
    find_missing_markers,
    has_case_sensitive_codes,
    is_free_text,
)
from ganeum.tables.type_inference.validation import (
    MAX_LEVEL_COUNT,
    has_too_many_invalid_cells,
    is_numeric_code,
)
from ganeum.tables.yes_no import TRUTH_VALUES, unify_answers

MAX_LABEL_COUNT = 1_000  # A column with more distinct values has no `raw_text`.
DATE_COLUMN_NAME = re.compile(
    r"(?i)(?:^|[ _])date$|^(?:day|datetime|timestamp)$|날짜|일자$|일시$|년월일"
    r"|^(?:joined|created|updated|born|signup|hired|ordered)$|_(?:at|on)$|(?:가입|등록|주문|생성|입사)일$"
)
DECIMAL_POINT_CURRENCIES = ("₩", "원", "$", "£", "¥")


class ColumnTypeInferrer:
    """Infers the types of one table's columns, and collects notes on its decisions."""

    def __init__(self, raw_table: RawTable, options: ReadOptions) -> None:
        self._names = raw_table.column_names
        self._declared = resolve_declared_codes(options.missing, self._names)
        self._source_columns = raw_table.columns
        # A declared code is masked first, so that it has no influence on its column's kind.
        masked_columns = tuple(
            mask_missing_codes(cells, declared.codes)
            for cells, declared in zip(raw_table.columns, self._declared, strict=True)
        )
        self._raw_table = replace(raw_table, columns=masked_columns)
        self._options = options
        self._forced_kinds = {
            get_name_index(name, self._names): kind for name, kind in (options.kinds or {}).items()
        }
        self._details_by_note: dict[str, list[Note]] = defaultdict(list)
        self._candidates = [self._propose_type(index) for index in range(len(self._names))]
        self._limit_date_counts: dict[int, dict[str, int]] = {}
        for index, declared in enumerate(self._declared):
            if declared.allows_detection and self._candidates[index].kind != "number":
                self._mask_limit_dates(index)
        # The formats that some column proves, which apply to the ambiguous columns.
        self._certain_formats = {
            (candidate.kind, candidate.formats[0])
            for candidate in self._candidates
            if candidate.is_format_certain
        }
        self._has_comma_grouping = any(
            candidate.suggests_grouping and "," in candidate.ambiguous_cell
            for candidate in self._candidates
        )

    def build_table(self) -> Table:
        """Return the typed table. Call this once, because the notes accumulate."""
        value_columns = {
            index: column
            for index, candidate in enumerate(self._candidates)
            if candidate.kind != "category"
            and (column := self._build_value_column(index, candidate))
        }
        markers = self._collect_missing_markers(value_columns)
        value_columns |= self._mask_sentinels(value_columns)
        columns = tuple(
            value_columns.get(index) or self._build_string_column(index, markers)
            for index in range(len(self._names))
        )
        if self._options.missing:
            columns = self._record_declared_codes(columns)
        notes = tuple(
            Note(
                template.format(columns=join_truncated(details, 3, "; ")),
                redacted=template.format(
                    columns=join_truncated([detail.redacted for detail in details], 3, "; ")
                ),
            )
            for template, details in self._details_by_note.items()
        )
        raw_table = self._raw_table
        return Table(columns, raw_table.line_numbers, raw_table.notes + notes, raw_table.encoding)

    def _add_note(self, template: str, index: int, detail: str, redacted: str = "") -> None:
        """Add a column to the note `template`. All columns with that template share one note.

        `detail` may quote cells. Reports and models show `redacted` instead, which must not.
        """
        name = format_list([self._names[index]])
        note = Note(f"{name} ({detail})", redacted=f"{name} ({redacted})" if redacted else name)
        self._details_by_note[template].append(note)

    def _propose_type(self, index: int) -> TypeCandidate:
        """Extend `propose_type` with the column name, which identifies Excel's date serials."""
        cells, forced_kind = self._raw_table.columns[index], self._forced_kinds.get(index)
        candidate = propose_type(cells, forced_kind, self._names[index])
        if (
            candidate.kind == "number"
            and forced_kind is None
            and DATE_COLUMN_NAME.search(self._names[index])
            and parse_excel_serials(cast_to_text(cells)).count() == cells.count() > 0
        ):
            template = _("Read Excel's day numbers as dates (--kind): {columns}.")
            self._add_note(template, index, cast_to_text(cells).drop_nulls()[0])
            return propose_type(cells, "date", self._names[index])
        return candidate

    def _mask_limit_dates(self, index: int) -> None:
        """Mask cells such as `9999-12-31`, which may be the majority, if the others are dates."""
        columns = list(self._raw_table.columns)
        if not (counts := count_limit_dates(columns[index])):
            return
        columns[index] = mask_missing_codes(columns[index], list(counts))
        candidate = propose_type(columns[index], self._forced_kinds.get(index), self._names[index])
        if candidate.kind == "date":
            self._raw_table = replace(self._raw_table, columns=tuple(columns))
            self._candidates[index], self._limit_date_counts[index] = candidate, counts

    def _resolve_format(self, index: int, candidate: TypeCandidate) -> ColumnFormat:
        """Select one of the formats by the options, else the other columns, else convention."""
        if candidate.kind == "number":
            option_value: str | None = self._options.decimal
            get_setting = attrgetter("decimal_mark")
        else:
            option_value, get_setting = self._options.dates, attrgetter("date_order")
        formats = {get_setting(column_format): column_format for column_format in candidate.formats}
        certain_settings = {
            get_setting(column_format)
            for kind, column_format in self._certain_formats
            if kind == candidate.kind
        }
        for setting in (
            option_value,
            certain_settings.pop() if len(certain_settings) == 1 else None,
        ):
            if setting is not None and setting in formats:
                return formats[setting]
        if not candidate.ambiguous_cell:
            return candidate.formats[0]
        if candidate.kind == "number":
            self._check_decimal_point(index, candidate)
            return formats["."]
        message = _(
            'In column "{column}", the date "{value}" is valid in more than one order. Set '
            "{option} to one of {orders} (d is the day, m the month, y the year)."
        )
        raise UserError(
            message.format(
                column=self._names[index],
                value=candidate.ambiguous_cell,
                option=DATES,
                orders=format_list(list(formats)),
            )
        )

    def _check_decimal_point(self, index: int, candidate: TypeCandidate) -> None:
        """Note or reject the default decimal point for an ambiguous column, unless it is safe."""
        cell = candidate.ambiguous_cell
        has_comma = "," in cell
        is_currency = candidate.formats[0].unit in DECIMAL_POINT_CURRENCIES
        if has_comma and (is_currency or self._has_comma_grouping):
            return
        if self._raw_table.separator == ";":  # the CSV separator of locales with a decimal comma
            message = _(
                'In column "{column}", "{value}" is valid with a decimal point and with a decimal '
                "comma. Specify {point_option} or {comma_option}."
            )
            raise UserError(
                message.format(
                    column=self._names[index],
                    value=cell,
                    point_option=DECIMAL.format_usage("."),
                    comma_option=DECIMAL.format_usage(","),
                )
            )
        if has_comma or candidate.suggests_grouping:
            template = _("Took the point as the decimal mark (--decimal): {columns}.")
            self._add_note(template, index, cell)

    def _build_value_column(self, index: int, candidate: TypeCandidate) -> Column | None:
        """Return a number or date column, or None if the whole column contradicts `candidate`."""
        name, cells = self._names[index], self._raw_table.columns[index]
        if candidate.kind == "date":
            cells = self._raw_table.get_date_cells(index)
        column_format = self._resolve_format(index, candidate)
        declared_format = replace(column_format, missing_codes=self._declared[index].codes)
        values, is_invalid = parse_column(cells, candidate.kind, declared_format)
        if index not in self._forced_kinds:
            if (
                cells.dtype == pl.String
                and is_invalid.any()
                and has_numbered_options(cells, cells.filter(is_invalid))
            ):
                return None
            if has_too_many_invalid_cells(cells, values, is_invalid):
                if values.n_unique() > MAX_LEVEL_COUNT:
                    template = _(
                        "Too many other cells to be read as numbers or dates (--kind): {columns}."
                    )
                    example = cast_to_text(cells.filter(is_invalid))[0]
                    self._add_note(template, index, format_list([example]))
                return None
            if is_numeric_code(cells, values):
                return None
        if is_invalid.any():
            self._report_invalid_cells(index, candidate.kind, values, is_invalid)
        if column_format.unit == HOURS_UNIT:
            self._add_note(_("Times are read as hours: {columns}."), index, HOURS_UNIT, HOURS_UNIT)
        elif column_format.unit:
            template = _("Numbers are read without their units: {columns}.")
            self._add_note(template, index, column_format.unit, column_format.unit)
        has_raw_text = cells.dtype == pl.String and (
            len(values) <= MAX_LABEL_COUNT or values.approx_n_unique() <= MAX_LABEL_COUNT  # type: ignore[operator]
        )
        raw_text = cells if has_raw_text else None
        return Column(name, candidate.kind, values.alias(name), column_format, raw_text)

    def _report_invalid_cells(
        self, index: int, kind: ColumnKind, values: pl.Series, is_invalid: BoolArray
    ) -> None:
        """Add a note with examples, or raise UserError if no cell is valid."""
        row_indices = np.flatnonzero(is_invalid)
        invalid_cells = cast_to_text(self._raw_table.columns[index].gather(row_indices))
        examples = format_list(invalid_cells.unique(maintain_order=True)[:3].to_list(), 2)
        if values.null_count() == len(values):
            message = _('No cell of column "{column}" is a valid {kind}: {cells}. Check {option}.')
            name, label = self._names[index], COLUMN_KINDS.format_label(kind)
            raise UserError(message.format(column=name, kind=label, cells=examples, option=KINDS))
        if kind == "number":
            template = _("Cells that are not finite numbers count as missing: {columns}.")
        else:
            template = _("Cells that are not dates count as missing: {columns}.")
        count, line = len(row_indices), self._raw_table.line_numbers[row_indices[0]]
        detail = _("{cells} on line {line}") if count == 1 else _("{count} cells: {cells}")
        detail = detail.format(cells=examples, line=line, count=count)
        self._add_note(template, index, detail, _format_cell_count(count))

    def _mask_sentinels(self, value_columns: dict[int, Column]) -> dict[int, Column]:
        """Return the columns that have detectable missing-value codes, with those as null."""
        searched_columns = {
            index: column
            for index, column in value_columns.items()
            if self._declared[index].allows_detection
        }
        sentinels, masked_columns = find_sentinels(searched_columns), {}
        for index, column in searched_columns.items():
            codes = sentinels.get(index, ())
            counts = {code: _count_matches(column.values, code) for code in codes}
            if counts := counts | self._limit_date_counts.get(index, {}):
                masked_columns[index] = replace(
                    column,
                    values=mask_missing_codes(column.values, codes),
                    format=replace(column.format, missing_codes=tuple(counts)),
                    sentinel_counts=counts,
                )
        return masked_columns

    def _record_declared_codes(self, columns: tuple[Column, ...]) -> tuple[Column, ...]:
        """Note the declared codes that occur, and add them to the formats for new rows.

        Formats are saved with a model, so they omit a text that only a few cells have.
        """
        cell_counts = Counter[str]()
        for index, column in enumerate(columns):
            if counts := self._count_declared_codes(index, column):
                cell_count = _format_cell_count(sum(counts.values()))
                template = _("The given codes count as missing (--missing): {columns}.")
                detail = f"{cell_count}: {format_list(list(counts))}"
                self._add_note(template, index, detail, cell_count)
            cell_counts.update(counts)
        private_codes = {
            code
            for code, count in cell_counts.items()
            if count < MIN_SHARED_ROW_COUNT and not is_numeric_literal(code)
        }
        recorded_columns = []
        for column, declared in zip(columns, self._declared, strict=True):
            codes = [code for code in declared.codes if code not in private_codes]
            column_format = replace(
                column.format, missing_codes=(*codes, *column.format.missing_codes)
            )
            recorded_columns.append(replace(column, format=column_format))
        return tuple(recorded_columns)

    def _count_declared_codes(self, index: int, column: Column) -> dict[str, int]:
        """Count each code that occurs in the source, as given or in the column's notation."""
        cells = self._source_columns[index]
        missing_cells = cells.filter(column.values.is_null() & cells.is_not_null())
        values, _is_invalid = parse_cells(missing_cells, column.kind, column.format)
        counts = {
            code: max(_count_matches(missing_cells, code), _count_matches(values, code))
            for code in self._declared[index].codes
        }
        return {code: count for code, count in counts.items() if count}

    def _collect_missing_markers(self, value_columns: dict[int, Column]) -> set[str]:
        """Return the texts that were parsed as missing in the number and date columns."""
        markers: set[str] = set()
        for index, column in value_columns.items():
            cells = self._raw_table.columns[index]
            if column.values.null_count() > cells.null_count():
                texts = cast_to_text(cells.filter(column.values.is_null()).drop_nulls().unique())
                markers.update(text.strip() for text in texts if text)
        return markers

    def _build_string_column(self, index: int, table_markers: set[str]) -> Column:
        """Return a category or text column."""
        name, cells = self._names[index], self._raw_table.columns[index]
        forced_kind = self._forced_kinds.get(index)
        values = parse_string_cells(cells, DEFAULT_FORMAT)
        is_inferred_text = forced_kind is None and cells.dtype == pl.String
        separator = find_option_separator(values) if is_inferred_text else ""
        if separator:
            template = _(
                "Cells are lists of multiple-choice options (--kind COL=category keeps them "
                "whole): {columns}."
            )
            self._add_note(template, index, format_list([separator]), format_list([separator]))
        elif forced_kind == "text" or (is_inferred_text and is_free_text(values.drop_nulls())):
            return Column(name, "text", values.alias(name))
        spelling_counts = values.drop_nulls().alias("spelling").value_counts()
        spellings = spelling_counts["spelling"]
        keys = normalize_labels(spellings)
        markers = find_missing_markers(spellings, table_markers)
        column_format = ColumnFormat(missing_markers=markers, option_separator=separator)
        if forced_kind is None:
            column_format = detect_yes_no_format(spelling_counts, keys, column_format)
        if not self._declared[index].allows_detection:
            column_format = replace(column_format, missing_markers=())
        if column_format.missing_markers:
            values = parse_string_cells(cells, column_format)
            template = _("These marks count as missing (--missing none): {columns}.")
            self._add_note(template, index, format_list(column_format.missing_markers))
        if keys.n_unique() < len(keys):
            if not column_format.yes_spellings and has_case_sensitive_codes(spelling_counts):
                column_format = replace(column_format, is_case_sensitive=True)
                examples = spellings.filter(keys.is_duplicated()).sort()[:4].to_list()
                self._add_note(
                    _("Case tells codes apart: {columns}."), index, format_list(examples)
                )
            values = self._merge_spellings(index, values, column_format.is_case_sensitive)
        if column_format.yes_spellings and len(TRUTH_VALUES.keys() & keys.to_list()) > 2:
            values = self._merge_answers(index, values, column_format)
        return Column(name, "category", values.alias(name), column_format)

    def _merge_spellings(self, index: int, values: pl.Series, is_case_sensitive: bool) -> pl.Series:
        keys = map_distinct_values(
            values, lambda cells: normalize_labels(cells, is_case_sensitive=is_case_sensitive)
        )
        merged = unify_spellings(values, keys)
        template = _("Spellings of one label were merged: {columns}.")
        self._add_merge_note(template, index, values, merged)
        return merged

    def _merge_answers(
        self, index: int, values: pl.Series, column_format: ColumnFormat
    ) -> pl.Series:
        merged = unify_answers(values, column_format)
        template = _(
            "Spellings of yes and no were merged (--kind COL=category keeps them apart): {columns}."
        )
        self._add_merge_note(template, index, values, merged)
        return merged

    def _add_merge_note(
        self, template: str, index: int, values: pl.Series, merged: pl.Series
    ) -> None:
        if merged is not values and len(changed_indices := (merged != values).arg_true()):
            row = changed_indices[0]
            example = f"{format_list([values[row]])} → {format_list([merged[row]])}"
            self._add_note(template, index, example, _format_cell_count(len(changed_indices)))


def _count_matches(cells: pl.Series, code: str) -> int:
    return int(match_missing_codes(cells, [code]).sum())


def _format_cell_count(count: int) -> str:
    return ngettext("{count:,} cell", "{count:,} cells", count).format(count=count)
