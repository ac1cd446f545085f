"""Extraction of the `RawTable` from a `CellGrid`, with notes on the rows and columns skipped."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from ganeum.i18n import _, ngettext
from ganeum.i18n.notes import Note
from ganeum.i18n.text import format_list
from ganeum.options.reading import HEADER, HEADER_ROW, SEPARATOR, ReadOptions
from ganeum.runtime.arrays import BoolArray, IntArray
from ganeum.runtime.errors import UserError
from ganeum.tables.layout.footnotes import count_footnotes
from ganeum.tables.layout.header import MAX_PREAMBLE_ROW_COUNT, HeaderDetector
from ganeum.tables.normalization import normalize_labels
from ganeum.tables.raw import CellGrid, RawTable, concatenate_grids, deduplicate_names
from ganeum.tables.table import find_name_index

# Bounds on the sample for header detection. A wide table needs fewer rows.
MIN_SAMPLE_ROW_COUNT = 40
MAX_SAMPLE_ROW_COUNT = 200
MAX_SAMPLE_CELL_COUNT = 50_000


@dataclass(frozen=True, eq=False)
class _ColumnLayout:
    """The columns of the table, as detected in the first grid of a file."""

    names: tuple[str, ...]
    indices: IntArray  # of the grid's columns
    field_count: int  # expected in each row
    has_header: bool


def extract_tables(
    grids: Iterator[CellGrid],
    options: ReadOptions,
    expected_names: Sequence[str] = (),
    target_name: str | None = None,
) -> Iterator[RawTable]:
    """Yield the table rows in each grid of one file. The first grid determines the layout.

    `expected_names` and `target_name` help to locate the header.
    """
    header_line, has_header = options.header_row, True if options.header_row else options.header
    grid = next(grids)
    while header_line and not grid.is_last and grid.line_numbers[-1] <= header_line:
        grid = concatenate_grids([grid, next(grids)])
    is_filled, row_indices = _find_filled_cells(grid)
    if not len(row_indices):
        raise UserError(_("The file is empty."))
    grid_width = grid.text.width
    offset = _count_rows_above(header_line, grid.line_numbers[row_indices]) if header_line else 0
    sample_size = min(MAX_SAMPLE_ROW_COUNT, MAX_SAMPLE_CELL_COUNT // grid_width)
    sample_indices = row_indices[offset:][: max(MIN_SAMPLE_ROW_COUNT, sample_size)]
    detector = HeaderDetector(grid.text[sample_indices], grid.line_numbers[sample_indices])
    if header_line:
        header = detector.extend_over_units(0)
    else:
        header = _select_header(detector, has_header, expected_names)
        if target_name is not None and has_header is not False:
            header = _move_header_to_target(detector, header, target_name)
    title_indices, header_indices, lower_indices = np.split(
        row_indices, [offset + header.start, offset + header.stop]
    )
    header_cells = grid.text.row(int(header_indices[0])) if header else ()
    data_indices, footnote_indices, repeat_indices = _partition_rows(
        grid, lower_indices, is_filled, detector, header_cells
    )
    if not len(data_indices):
        message = _("The table has column names but no rows. If that line is data, use {option}.")
        raise UserError(message.format(option=HEADER.format_usage(False)))

    field_count = _get_expected_field_count(grid, header_indices, data_indices)
    is_used = is_filled[data_indices].any(axis=0)
    is_used[:field_count] |= not grid.is_last  # An empty column may have values in a later grid.
    if header:
        header_names = detector.build_names(header[:1] if header_line else header)
        column_indices: IntArray = np.flatnonzero(is_used | list(map(bool, header_names)))
        names, name_notes = deduplicate_names([header_names[index] for index in column_indices])
    else:
        column_indices, names = _generate_names(is_used, expected_names)
        note = _("There is no header row, so the columns are {names} (--header).")
        name_notes = [Note(note.format(names=format_list(names)))] if has_header is None else []
    layout = _ColumnLayout(names, column_indices, field_count, bool(header))
    notes = [
        *_describe_skipped_rows(grid, np.append(title_indices, footnote_indices), repeat_indices),
        *_describe_header(detector, header, has_header is not None or bool(expected_names)),
        *name_notes,
        *_describe_gaps(grid, lower_indices, grid_width - len(column_indices)),
    ]
    yield _build_raw_table(grid, layout, data_indices, is_filled, notes)

    for block in grids:
        grid = _pad_columns(block, grid_width)
        is_filled, row_indices = _find_filled_cells(grid)
        data_indices, footnote_indices, repeat_indices = _partition_rows(
            grid, row_indices, is_filled, detector, header_cells
        )
        if len(data_indices):
            notes = _describe_skipped_rows(grid, footnote_indices, repeat_indices)
            yield _build_raw_table(grid, layout, data_indices, is_filled, notes)


def _find_filled_cells(grid: CellGrid) -> tuple[BoolArray, IntArray]:
    """Return the (rows, columns) mask of non-blank cells, and the indices of non-blank rows."""
    has_content = pl.all().str.contains(r"[^\s\x00\x1a]").fill_null(False)
    is_filled = grid.text.select(has_content).to_numpy()
    return is_filled, np.flatnonzero(is_filled.any(axis=1))


def _pad_columns(grid: CellGrid, column_count: int) -> CellGrid:
    padding = [
        pl.lit(None, pl.String).alias(f"padding {index}")
        for index in range(grid.text.width, column_count)
    ]
    return replace(grid, text=grid.text.with_columns(padding))


def _count_rows_above(header_line: int, line_numbers: IntArray) -> int:
    """Count the non-blank rows, which start on `line_numbers`, above the user's header line."""
    if header_line not in line_numbers:
        message = _("{option} cannot be {line}: that line is empty, or no row starts on it.")
        raise UserError(message.format(option=HEADER_ROW, line=header_line))
    return int(np.searchsorted(line_numbers, header_line))


def _move_header_to_target(detector: HeaderDetector, header: range, target_name: str) -> range:
    """If `header` lacks the target column, return a row of names that has it, if there is one."""
    if not header or find_name_index(target_name, detector.build_names(header)) is not None:
        return header
    for row in range(min(detector.row_count - 1, MAX_PREAMBLE_ROW_COUNT)):
        if (
            detector.is_name_row(row)
            and find_name_index(target_name, list(detector.text[row])) is not None
        ):
            return range(row, header.stop) if row in header else detector.extend_over_units(row)
    return header


def _select_header(
    detector: HeaderDetector, has_header: bool | None, expected_names: Sequence[str]
) -> range:
    """Prefer `expected_names` to detection, which is unreliable for a few prediction rows."""
    header = detector.detect_header(has_header)
    if not expected_names or has_header is False:
        return header
    if header and _has_most_names(detector.build_names(header), expected_names):
        # A first row of invalid cells resembles a header row, but it must receive a prediction.
        while (
            len(header) > 1
            and detector.build_names(header[:-1]) == detector.build_names(header)
            and not detector.is_unit_row(header[-1])
        ):
            header = header[:-1]
        return header
    if matching_header := detector.find_header_by_names(expected_names):
        return matching_header
    is_numbered = all(name.isdigit() for name in expected_names)  # Training had no header either.
    is_uncertain = header and (
        header.stop == detector.row_count
        or (is_numbered and detector.score_header_row(header.start) <= 0)
    )
    return detector.detect_header(has_header=False) if is_uncertain and not has_header else header


def _has_most_names(names: Sequence[str], expected_names: Sequence[str]) -> bool:
    expected_keys = normalize_labels(pl.Series(expected_names, dtype=pl.String))
    is_present = expected_keys.is_in(set(normalize_labels(pl.Series(names))))
    return bool(is_present.sum() > len(expected_keys) / 2)


def _partition_rows(
    grid: CellGrid,
    row_indices: IntArray,
    is_filled: BoolArray,
    detector: HeaderDetector,
    header_cells: Sequence[str | None],
) -> tuple[IntArray, IntArray, IntArray]:
    """Split the rows below the header into the indices of data, footnotes and repeated headers."""
    footnote_count = count_footnotes(grid, row_indices, is_filled, detector) if grid.is_last else 0
    body_indices, footnote_indices = np.split(row_indices, [len(row_indices) - footnote_count])
    repeat_indices = _find_repeated_headers(grid, header_cells, body_indices)
    data_indices = np.setdiff1d(body_indices, repeat_indices, assume_unique=True)
    return data_indices, footnote_indices, repeat_indices


def _find_repeated_headers(
    grid: CellGrid, header_cells: Sequence[str | None], row_indices: IntArray
) -> IntArray:
    """Return those of `row_indices` that equal the header, as in concatenated files."""
    if len(header_cells) <= 1:  # The name of a single column may also be one of its labels.
        return row_indices[:0]
    for column, name in zip(grid.text, header_cells, strict=False):
        if not len(row_indices):
            break
        is_equal = column.eq_missing(pl.Series([name], dtype=pl.String)).to_numpy()
        row_indices = row_indices[is_equal[row_indices]]
    return row_indices


def _get_expected_field_count(
    grid: CellGrid, header_indices: IntArray, data_indices: IntArray
) -> int:
    if grid.field_counts is None:
        return grid.text.width
    if len(header_indices):
        return int(grid.field_counts[header_indices].max())
    return int(np.bincount(grid.field_counts[data_indices]).argmax())


def _generate_names(
    is_used: BoolArray, expected_names: Sequence[str]
) -> tuple[IntArray, tuple[str, ...]]:
    """Return the column indices and names for a table without a header."""
    used_indices = np.flatnonzero(is_used)
    if not expected_names:
        return used_indices, tuple(str(index - used_indices[0] + 1) for index in used_indices)
    # In prediction input, an empty column is retained as a column of missing values.
    if used_indices[-1] < len(expected_names) <= len(is_used):
        return np.arange(len(expected_names)), tuple(expected_names)
    return np.arange(len(is_used)), tuple(str(index + 1) for index in range(len(is_used)))


def _build_raw_table(
    grid: CellGrid,
    layout: _ColumnLayout,
    data_indices: IntArray,
    is_filled: BoolArray,
    notes: list[str],
) -> RawTable:
    short_row_notes = _check_field_counts(grid, layout.field_count, data_indices, is_filled)
    start, row_count = data_indices[0], len(data_indices)
    is_contiguous = data_indices[-1] - start + 1 == row_count  # A slice then avoids a copy.
    rows = grid.text.slice(start, row_count) if is_contiguous else grid.text[data_indices]
    columns = rows.get_columns()
    if grid.is_stored_number is not None:
        is_number = grid.is_stored_number[data_indices]
        is_numeric = (is_number == is_filled[data_indices]).all(axis=0) & is_number.any(axis=0)
        for index in np.flatnonzero(is_numeric):
            columns[index] = columns[index].cast(pl.Float64, strict=False)
    return RawTable(
        layout.names,
        tuple(columns[index] for index in layout.indices),
        grid.line_numbers[data_indices],
        (*grid.notes, *notes, *short_row_notes),
        grid.encoding,
        grid.separator,
        layout.has_header,
        may_have_totals=True,
        stored_cells=grid.select_stored_cells(data_indices, layout.indices),
        uses_1904_dates=grid.uses_1904_dates,
    )


def _check_field_counts(
    grid: CellGrid, expected_count: int, data_indices: IntArray, is_filled: BoolArray
) -> list[str]:
    """Reject a row with extra fields, whose values are misaligned. Return notes on short rows."""
    if grid.field_counts is None:
        return []
    long_indices = data_indices[is_filled[data_indices, expected_count:].any(axis=1)]
    if len(long_indices):
        message = _(
            "Line {line} has {cell_count} cells, but the table has {column_count} columns. Quote "
            'any cell that contains "{separator}", name every column, or use {option}.'
        )
        raise UserError(
            message.format(
                line=grid.line_numbers[long_indices[0]],
                cell_count=grid.field_counts[long_indices[0]],
                column_count=expected_count,
                separator=grid.separator,
                option=SEPARATOR,
            )
        )
    last_column = np.flatnonzero(is_filled[data_indices].any(axis=0))[-1]
    short_indices = data_indices[grid.field_counts[data_indices] <= last_column]
    if not len(short_indices):
        return []
    note = _("Lines with too few cells end in missing values: {lines}.")
    return [Note(note.format(lines=format_list(grid.line_numbers[short_indices[:4]].tolist())))]


def _describe_skipped_rows(
    grid: CellGrid, outside_indices: IntArray, repeat_indices: IntArray
) -> list[str]:
    notes: list[str] = []
    if len(outside_indices):
        cells = grid.text.row(int(outside_indices[0]))
        text = next((cell.strip() for cell in cells if cell and cell.strip()), "")
        numbers = grid.line_numbers[outside_indices].tolist()
        note = ngettext(
            "Skipped {count} line outside the table: {lines} ({text}).",
            "Skipped {count} lines outside the table: {lines} ({text}).",
            len(numbers),
        )
        lines = format_list(numbers) if len(numbers) <= 3 else f"{numbers[0]}, …, {numbers[-1]}"
        redacted_note = ngettext(
            "Skipped {count} line outside the table: {lines}.",
            "Skipped {count} lines outside the table: {lines}.",
            len(numbers),
        )
        fields = {"count": len(numbers), "lines": lines, "text": format_list([text])}
        notes.append(Note(note.format(**fields), redacted=redacted_note.format(**fields)))
    if len(repeat_indices):
        note = _("Skipped lines that repeat the header: {lines}.")
        lines = format_list(grid.line_numbers[repeat_indices].tolist())
        notes.append(Note(note.format(lines=lines)))
    return notes


def _describe_header(detector: HeaderDetector, header: range, is_specified: bool) -> list[str]:
    lines = format_list(detector.line_numbers[header.start : header.stop].tolist())
    if len(header) > 1:
        return [Note(_("The header takes up lines {lines} (--header-row).").format(lines=lines))]
    if header and not is_specified and detector.score_header_row(header.start) <= 0:
        return [Note(_("Took line {line} as the column names (--no-header).").format(line=lines))]
    return []


def _describe_gaps(grid: CellGrid, row_indices: IntArray, empty_column_count: int) -> list[str]:
    notes: list[str] = []
    # A sheet's grid omits long gaps, and a row of a text file may span several lines.
    positions = grid.line_numbers[row_indices] if grid.field_counts is None else row_indices
    if count := int(positions[-1] - positions[0] + 1 - len(positions)):
        note = ngettext("Skipped {count} empty row.", "Skipped {count} empty rows.", count)
        notes.append(Note(note.format(count=count)))
    if count := empty_column_count:
        note = ngettext("Skipped {count} empty column.", "Skipped {count} empty columns.", count)
        notes.append(Note(note.format(count=count)))
    return notes
