"""Missing-value codes, such as -999 or `refused`: the `missing` option, and masking of cells."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from ganeum.tables.normalization import map_distinct_values, normalize_labels
from ganeum.tables.table import cast_to_text, get_name_index

NO_DETECTION_KEYWORD = "none"  # in lower case only, so that `None` can declare that word as a code


@dataclass(frozen=True)
class DeclaredCodes:
    """What the `missing` option says about one column."""

    codes: tuple[str, ...] = ()
    allows_detection: bool = True


def resolve_declared_codes(entries: Sequence[str], names: Sequence[str]) -> list[DeclaredCodes]:
    """Resolve `CODE` and `COL=CODE` entries for each of `names`. An unknown COL is a UserError."""
    codes_by_column: list[list[str]] = [[] for _name in names]
    for entry in entries:
        name, code = _split_entry(entry, names)
        for index in range(len(names)) if name is None else [get_name_index(name, names)]:
            codes_by_column[index].append(code.strip())
    return [
        DeclaredCodes(
            tuple(code for code in dict.fromkeys(codes) if code and code != NO_DETECTION_KEYWORD),
            allows_detection=NO_DETECTION_KEYWORD not in codes,
        )
        for codes in codes_by_column
    ]


def is_numeric_literal(code: str) -> bool:
    return bool(pl.Series([code]).cast(pl.Float64, strict=False).is_finite()[0])


def match_missing_codes(cells: pl.Series, codes: Sequence[str]) -> pl.Series:
    """Return a mask of the cells of any type that equal a code, as numbers or as labels."""
    numbers = [float(code) for code in codes if is_numeric_literal(code)]
    keys = normalize_labels(
        pl.Series([code for code in codes if not is_numeric_literal(code)], dtype=pl.String)
    )
    if cells.dtype == pl.Float64:
        return cells.is_in(numbers).fill_null(False)
    text = cast_to_text(cells)
    is_code = text.str.strip_chars().cast(pl.Float64, strict=False).is_in(numbers)
    if len(keys):
        is_code |= map_distinct_values(text, normalize_labels).is_in(keys.to_list())
    return is_code.fill_null(False)


def mask_missing_codes(cells: pl.Series, codes: Sequence[str]) -> pl.Series:
    """Replace the cells that equal one of `codes` with null."""
    if not codes:
        return cells
    is_code = match_missing_codes(cells, codes)
    return pl.select(pl.when(~is_code).then(cells)).to_series().alias(cells.name)


def _split_entry(entry: str, names: Sequence[str]) -> tuple[str | None, str]:
    """Return the column name, or None for every column, and the code. Either may contain `=`."""
    if prefixes := [name for name in names if entry.startswith(f"{name}=")]:
        name = max(prefixes, key=len)
        return name, entry[len(name) + 1 :]
    name, separator, code = entry.partition("=")
    return (name, code) if separator and any(map(str.isalnum, name)) else (None, entry)
