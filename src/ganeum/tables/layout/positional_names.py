"""Matching of new rows that have no column names to the columns of the training table."""

from collections.abc import Sequence
from dataclasses import replace

from ganeum.i18n import _
from ganeum.i18n.notes import Note
from ganeum.i18n.text import format_list
from ganeum.tables.raw import RawTable

NUMBERINGS = (("", 0), ("", 1), ("column_", 0), ("column_", 1))  # of pandas, ganeum and Polars


def assign_positional_names(
    table: RawTable, expected_names: Sequence[str], target_name: str | None
) -> RawTable:
    """Rename columns that are only numbered, since libraries number from 0 and ganeum from 1.

    `expected_names` are the columns of the training table, in order, without `target_name`.
    """
    names = table.column_names
    if not expected_names or (table.has_header and not _are_default_names(names)):
        return table
    training_names = [*expected_names, *filter(None, [target_name])]
    if table.has_header and set(names) == set(training_names):
        return table
    if len(names) == len(expected_names):
        new_names = tuple(expected_names)
    else:
        new_names = names
        for prefix, start in NUMBERINGS:
            if set(_number_columns(prefix, start, len(training_names))) == set(training_names):
                new_names = _number_columns(prefix, start, len(names))
    if new_names == names:
        return table
    note = _("The columns have no names, so they were matched by position: {names}.")
    notes = (*table.notes, Note(note.format(names=format_list(new_names))))
    return replace(table, column_names=new_names, notes=notes)


def _are_default_names(names: tuple[str, ...]) -> bool:
    """`1, 2, 3` is excluded: in a header, it may be a selection from `0, 1, 2, 3`."""
    return any(names == _number_columns(prefix, 0, len(names)) for prefix in ("", "column_"))


def _number_columns(prefix: str, start: int, count: int) -> tuple[str, ...]:
    return tuple(f"{prefix}{number}" for number in range(start, start + count))
