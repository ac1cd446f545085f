"""Tables before type inference: the `CellGrid` of a file or sheet, and the `RawTable` inside it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from ganeum.i18n import _
from ganeum.i18n.notes import Note
from ganeum.i18n.text import format_list
from ganeum.options.reading import ColumnKind
from ganeum.runtime.arrays import BoolArray, IntArray
from ganeum.tables.dates import SERIAL_RANGE
from ganeum.tables.normalization import clean_text
from ganeum.tables.stored_cells import EPOCH_1904_SERIAL, classify_number_format, format_numbers
from ganeum.tables.table import ColumnFormat, cast_to_text, get_name_index


@dataclass(frozen=True, eq=False)
class CellGrid:
    """Every cell of a sheet, or of one block of a text file, including titles and footnotes."""

    text: pl.DataFrame  # String columns; empty cells are null
    line_numbers: IntArray  # (rows,) 1-based
    notes: tuple[str, ...] = ()
    encoding: str | None = None
    separator: str | None = None
    field_counts: IntArray | None = None  # (rows,) for a text file
    is_stored_number: BoolArray | None = None  # (rows, columns) a workbook's plain numbers
    is_last: bool = True  # False if another block of the same file follows
    stored_cells: tuple[pl.Series, ...] | None = None  # for a workbook; see stored_cells.py
    uses_1904_dates: bool = False  # the workbook's date system, for unformatted serial numbers

    def select_stored_cells(
        self, row_indices: IntArray, column_indices: IntArray
    ) -> tuple[pl.Series, ...] | None:
        if self.stored_cells is None:
            return None
        return tuple(self.stored_cells[index].gather(row_indices) for index in column_indices)


@dataclass(frozen=True, eq=False)
class RawTable:
    """Named columns of unparsed cells: String, or the source's own type if it has types."""

    column_names: tuple[str, ...]
    columns: tuple[pl.Series, ...]
    line_numbers: IntArray  # (rows,) 1-based
    notes: tuple[str, ...] = ()
    encoding: str | None = None
    separator: str | None = None
    has_header: bool = True
    may_have_totals: bool = False  # True for text files and workbooks, which may be reports
    stored_cells: tuple[pl.Series, ...] | None = None  # for a workbook; see stored_cells.py
    uses_1904_dates: bool = False  # the workbook's date system, for unformatted serial numbers

    def __len__(self) -> int:
        return len(self.line_numbers)

    def get_column(self, name: str) -> pl.Series:
        """Return the column that `get_name_index` matches to `name`."""
        return self.columns[get_name_index(name, self.column_names)]

    def get_cells(
        self,
        index: int,
        kind: ColumnKind,
        column_format: ColumnFormat,
        *,
        ignores_number_formats: bool = False,
    ) -> pl.Series:
        """Return a column, with a workbook's numbers in the notation of a trained column.

        `ignores_number_formats` is for format 1 models, which learned a workbook's `69%` as 0.69
        and its `02134` as 2134.
        """
        cells = self.columns[index]
        if kind == "date":
            return cells if ignores_number_formats else self.get_date_cells(index)
        if self.stored_cells is None or cells.dtype != pl.String:
            return cells
        numbers, number_formats = self.stored_cells[index].struct.unnest()
        if ignores_number_formats and not column_format.unit:
            ignored_formats = [
                number_format
                for number_format in number_formats.drop_nulls().unique()
                if kind == "number"
                or classify_number_format(number_format).startswith(("percent", "zero_padded"))
            ]
            is_ignored = numbers.is_not_null() & number_formats.is_in(ignored_formats)
            cells = format_numbers(numbers).zip_with(is_ignored, cells)
        if kind == "number" and column_format.decimal_mark == ",":
            cells = cells.zip_with(numbers.is_null(), cells.str.replace(".", ",", literal=True))
        return cells

    def get_date_cells(self, index: int) -> pl.Series:
        """Return a column of dates, with any serial numbers in the 1900 date system."""
        cells = self.columns[index]
        if not self.uses_1904_dates:
            return cells
        serials = cells.cast(pl.Float64, strict=False) + EPOCH_1904_SERIAL
        is_serial = serials.is_between(*SERIAL_RANGE).fill_null(False)
        return cast_to_text(serials).zip_with(is_serial, cast_to_text(cells))

    def take(self, row_indices: IntArray) -> Self:
        return self._select_rows(row_indices)

    def iter_slices(self, max_row_count: int) -> Iterator[Self]:
        """Yield consecutive slices of at most `max_row_count` rows. The first has the notes."""
        for start in range(0, len(self), max_row_count):
            rows = self._select_rows(slice(start, start + max_row_count))
            yield replace(rows, notes=()) if start else rows

    def _select_rows(self, rows: IntArray | slice) -> Self:
        return replace(
            self,
            columns=tuple(column[rows] for column in self.columns),
            line_numbers=self.line_numbers[rows],
            stored_cells=self.stored_cells and tuple(cells[rows] for cells in self.stored_cells),
        )


def concatenate_grids(grids: Sequence[CellGrid]) -> CellGrid:
    """Join the blocks of one text file. Only two notes are retained, as any block may add one."""
    if len(grids) == 1:
        return grids[0]
    field_counts = [grid.field_counts for grid in grids if grid.field_counts is not None]
    return replace(
        grids[-1],
        text=pl.concat([grid.text for grid in grids], how="diagonal"),
        line_numbers=np.concatenate([grid.line_numbers for grid in grids]),
        notes=tuple(note for grid in grids for note in grid.notes)[:2],
        field_counts=np.concatenate(field_counts),
    )


def deduplicate_names(names: Sequence[str]) -> tuple[tuple[str, ...], list[str]]:
    """Return unique column names, and a note if any was changed.

    An empty name becomes its 1-based position, and a second `age` becomes `age (2)`.
    """
    clean_names = clean_text(pl.Series(names, dtype=pl.String)).to_list()
    reserved_names, seen_names, suffixes = set(clean_names), set(), Counter[str]()
    unique_names, changed_names = [], []
    for position, name in enumerate(clean_names, 1):
        stem = unique_name = name or str(position)
        if name is None or name in seen_names:
            while unique_name in reserved_names:
                suffixes[stem] = max(suffixes[stem], 1) + 1
                unique_name = f"{stem} ({suffixes[stem]})"
            changed_names.append(unique_name)
        seen_names.add(name)
        reserved_names.add(unique_name)
        unique_names.append(unique_name)
    note = _("Empty or repeated column names became {names}.")
    notes: list[str] = [Note(note.format(names=format_list(changed_names)))]
    return tuple(unique_names), notes if changed_names else []
