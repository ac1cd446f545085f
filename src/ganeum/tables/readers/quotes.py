"""Repair of unbalanced quotes in delimited text.

A CSV parser treats an unmatched quote as the start of a field, and merges the following rows into
it. Here a quote is a delimiter only if it opens a field that another quote closes. Any other quote
is a literal character.
"""

import re
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import polars as pl

from ganeum.runtime.arrays import BoolArray, IntArray

QUOTED_FIELD = '"(?:[^"]|"")*"'


class RepairedRows(NamedTuple):
    rows: pl.Series  # correctly quoted; a row may contain newlines
    start_indices: IntArray  # (rows,) index of the first line of each row
    ambiguous_indices: list[int]  # starts of multi-line rows whose lines are also valid rows


class _ParsedRow(NamedTuple):
    fields: list[str]
    has_literal_quote: bool

    @property
    def line_count(self) -> int:
        return 1 + sum(field.count("\n") for field in self.fields)


def count_fields(lines: pl.Series, separator: str) -> IntArray:
    """Count the fields of each line, ignoring quotes."""
    return lines.str.count_matches(separator, literal=True).to_numpy().astype(np.int64) + 1


def escape_separator(separator: str) -> str:
    """Escape `separator` for the regular expressions of both Python and Polars."""
    return f"\\x{ord(separator):02x}"


def repair_quotes(lines: pl.Series, separator: str) -> RepairedRows:
    """Join the lines of each multi-line row, and escape the literal quotes."""
    escaped = escape_separator(separator)
    field = f'(?:{QUOTED_FIELD}|[^"{escaped}]*)'
    quoted_indices = lines.str.contains('"', literal=True).arg_true()
    is_valid_row = lines.gather(quoted_indices).str.contains(f"^{field}(?:{escaped}{field})*$")
    invalid_indices = quoted_indices.filter(~is_valid_row)
    if invalid_indices.is_empty():
        return RepairedRows(lines, np.arange(len(lines)), [])

    rows = lines.to_list()
    parsed_rows = _parse_rows(rows, invalid_indices, separator)
    is_complete = _find_complete_lines(lines, separator)
    literal_count = sum(row.has_literal_quote for row in parsed_rows.values())
    # Some writers never quote. Most quotes are then literal, and every line is a complete row.
    if 2 * literal_count > len(quoted_indices) and is_complete[quoted_indices.to_numpy()].all():
        parsed_rows = {
            index: _ParsedRow(rows[index].split(separator), True) for index in quoted_indices
        }
    ambiguous_indices = []
    for start, row in parsed_rows.items():
        stop = start + row.line_count
        if stop > start + 1 and is_complete[start:stop].all() and separator in rows[start]:
            if separator == "\t" or literal_count:  # Two literal quotes matched by coincidence.
                rows[start:stop] = [
                    _join_quoted(line.split(separator), separator) for line in rows[start:stop]
                ]
                continue
            ambiguous_indices.append(start)
        rows[start:stop] = [_join_quoted(row.fields, separator)] + [None] * (stop - start - 1)
    repaired = pl.Series(rows, dtype=pl.String)
    start_indices = np.flatnonzero(repaired.is_not_null().to_numpy())
    return RepairedRows(repaired.drop_nulls(), start_indices, ambiguous_indices)


def _parse_rows(lines: list[str], line_indices: pl.Series, separator: str) -> dict[int, _ParsedRow]:
    """Parse the row that starts at each of `line_indices`, unless an earlier row contains it."""
    text = "\n".join(lines) + "\n"
    offsets = [0, *accumulate(len(line) + 1 for line in lines)]
    escaped = escape_separator(separator)
    pattern = re.compile(f'(?: *"((?:[^"]++|"")*+)" *|([^{escaped}\n]*))([{escaped}\n])')
    rows, stop = {}, 0
    for start in line_indices:
        if start >= stop:
            rows[start] = _parse_row(text, offsets[start], pattern)
            stop = start + rows[start].line_count
    return rows


def _parse_row(text: str, offset: int, field_pattern: re.Pattern[str]) -> _ParsedRow:
    fields, has_literal_quote = [], False
    for match in field_pattern.finditer(text, offset):
        quoted, unquoted, terminator = match.groups()
        fields.append(unquoted if quoted is None else quoted.replace('""', '"'))
        has_literal_quote |= quoted is None and '"' in unquoted
        if terminator == "\n":
            break
    return _ParsedRow(fields, has_literal_quote)


def _find_complete_lines(lines: pl.Series, separator: str) -> BoolArray:
    """Return a mask of the lines whose field count is the mode among the lines without quotes."""
    field_counts = count_fields(lines, separator)
    is_unquoted = ~lines.str.contains('"', literal=True).to_numpy()
    unquoted_counts = field_counts[is_unquoted & (field_counts > 1)]
    mode = np.bincount(unquoted_counts if len(unquoted_counts) else field_counts).argmax()
    is_complete: BoolArray = field_counts == mode
    return is_complete


def _join_quoted(fields: list[str], separator: str) -> str:
    return separator.join('"' + field.replace('"', '""') + '"' if field else "" for field in fields)
