"""The schema and values of a typed table, and column lookup by name."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from typing import Self

import polars as pl

from ganeum.i18n import _
from ganeum.i18n.text import format_list, replace_surrogates
from ganeum.options.reading import ColumnKind, DateOrder, DecimalMark
from ganeum.runtime.arrays import IntArray
from ganeum.runtime.errors import UserError
from ganeum.runtime.serialization import json_field, record
from ganeum.tables.normalization import normalize_labels, unify_spellings


@record
class ColumnFormat:
    """The notation of a column's cells. A model stores it to parse new rows in the same way."""

    decimal_mark: DecimalMark = json_field("decimal", default=".")
    # A prefix or suffix of the numbers, such as "%" or "₩". It never rescales them.
    unit: str = json_field("unit", default="")
    # None if no cell of the column depends on the order.
    date_order: DateOrder | None = json_field("dates", default=None)
    # Whether `Aa` and `AA` are different categories.
    is_case_sensitive: bool = json_field("keep_case", default=False)
    # Strings that denote a missing value in this category column, such as `NA`.
    missing_markers: tuple[str, ...] = json_field("missing", default=())
    # A serialised `DateStyle`, for dates and times. "" in a format 1 model.
    date_style: str = json_field("date_style", default="")
    # If set, a category cell is a list of multiple-choice options, separated by this.
    option_separator: str = json_field("option_separator", default="")
    # Values that denote a missing value, such as -999, declared by the user or detected.
    missing_codes: tuple[str, ...] = json_field("missing_codes", default=())
    # For a yes/no column, an answer's label followed by the normalised spellings that mean it.
    yes_spellings: tuple[str, ...] = json_field("yes_spellings", default=())
    no_spellings: tuple[str, ...] = json_field("no_spellings", default=())


DEFAULT_FORMAT = ColumnFormat()


@dataclass(frozen=True, eq=False)
class Column:
    """A typed column. Missing values are null, and numbers are finite.

    `values` is Float64 for a number, Datetime("us") for a date and String otherwise. All spellings
    of a category are replaced by its most frequent one. `raw_text` holds the source text of a
    number or date column that has few enough distinct values to be used as labels.
    """

    name: str
    kind: ColumnKind
    values: pl.Series
    format: ColumnFormat = DEFAULT_FORMAT
    raw_text: pl.Series | None = field(default=None, repr=False)
    # The detected missing-value codes, with the number of cells in the source that had each.
    sentinel_counts: Mapping[str, int] = field(default_factory=dict)

    def get_labels(self) -> pl.Series:
        """Return the values as class labels, with one spelling from the source for each value."""
        if self.values.dtype == pl.String:
            return self.values
        text = (
            cast_to_text(self.values) if self.raw_text is None else self.raw_text.str.strip_chars()
        )
        return unify_spellings(text, self.values).alias(self.name)

    def take(self, row_indices: IntArray) -> Self:
        raw_text = None if self.raw_text is None else self.raw_text.gather(row_indices)
        return replace(self, values=self.values.gather(row_indices), raw_text=raw_text)


@dataclass(frozen=True, eq=False)
class Table:
    """Typed columns of equal length, with a record of how they were read."""

    columns: tuple[Column, ...]
    line_numbers: IntArray  # (rows,) 1-based line on which each row starts in its file or sheet
    notes: tuple[str, ...] = ()  # translated sentences on what was skipped or reinterpreted
    encoding: str | None = None  # None unless the source is a text file

    def __len__(self) -> int:
        return len(self.line_numbers)

    @property
    def column_names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    def get_column(self, name: str) -> Column:
        """Return the column that `get_name_index` matches to `name`."""
        return self.columns[get_name_index(name, self.column_names)]

    def take(self, row_indices: IntArray) -> Self:
        """Return the rows at `row_indices`, in that order."""
        columns = tuple(column.take(row_indices) for column in self.columns)
        return replace(self, columns=columns, line_numbers=self.line_numbers[row_indices])


def find_name_index(name: str, names: Sequence[str]) -> int | None:
    """Return the index of the unique match for `name`, or None.

    An exact match has priority, then one that ignores whitespace and Unicode normal form, then one
    that also ignores case.
    """
    if name in names:
        return names.index(name)
    for is_case_sensitive in (True, False):
        key, *keys = normalize_labels(
            pl.Series([name, *names]), is_case_sensitive=is_case_sensitive
        )
        if keys.count(key) == 1:
            return keys.index(key)
    return None


def get_name_index(name: str, names: Sequence[str]) -> int:
    """Like `find_name_index`, but raise UserError with the closest names if there is no match."""
    name = replace_surrogates(name)
    if (index := find_name_index(name, names)) is not None:
        return index
    if similar_names := _find_similar_names(name, names):
        message = _('There is no column "{name}". The closest names are {names}.')
        raise UserError(message.format(name=name, names=format_list(similar_names, 5)))
    message = _('There is no column "{name}". The columns are {names}.')
    raise UserError(message.format(name=name, names=format_list(names, 20)))


def _find_similar_names(name: str, names: Sequence[str]) -> list[str]:
    """Return the names that nearly equal `name`, followed by those that contain it."""
    query, *keys = normalize_labels(pl.Series([name, *names])).fill_null("")
    matches = get_close_matches(query, keys, n=3) + [key for key in keys if query in key]
    similar_names = (
        names[index] for match in matches[:5] for index, key in enumerate(keys) if key == match
    )
    return list(dict.fromkeys(similar_names))


def cast_to_text(cells: pl.Series) -> pl.Series:
    """Cast to String in spreadsheet notation: `1` for 1.0, and a date alone for its midnight."""
    if cells.dtype == pl.Boolean:
        return cells.cast(pl.String).str.to_titlecase()
    if cells.dtype.is_float():
        return cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if cells.dtype == pl.Datetime:
        return cells.dt.to_string("%Y-%m-%d %H:%M:%S%.f").str.strip_suffix(" 00:00:00")
    return cells.cast(pl.String)
