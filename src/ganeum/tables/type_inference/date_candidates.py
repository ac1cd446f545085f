"""Detection of a column's `DateStyle`: its notation, and the century of its two-digit years."""

import re
from datetime import date

import numpy as np
import polars as pl

from ganeum.tables import name_hints
from ganeum.tables.date_notations import (
    POSIX_MAX_YEAR,
    REVERSED_SHORT_MONTH,
    SHORT_MONTH,
    YEAR,
    YEAR_FRACTION,
    DateStyle,
    Notation,
)
from ganeum.tables.dates import parse_dates
from ganeum.tables.numbers import is_missing
from ganeum.tables.table import cast_to_text
from ganeum.tables.type_inference.validation import MAX_INVALID_FRACTION, MAX_LEVEL_COUNT

COMPACT_DATE = "(?:19|20)[0-9]{6}(?:[0-9]{4}|[0-9]{6})?"  # with optional hhmm or hhmmss
NUMBERED_PERIOD = rf"{YEAR}[.:]?[0-9]{{1,2}}"
NUMERIC_DATE = re.compile(rf"(?:{COMPACT_DATE}|{NUMBERED_PERIOD}|(?P<short>[0-9]{{5,6}}))(?:\.0)?")
NUMBER = "[-+]?[0-9][0-9.,:]*"
HEAD_CELL_COUNT = 10  # cells that rule out nearly every other column
MIN_DISTINCT_MONTH_COUNT = 4  # Quarterly data has four.
# Two-digit years reach this far ahead by default, as in Java, and at most twice as far.
FUTURE_YEAR_COUNT = 20
CENTURY_MARGIN = 10  # years between a column's own years and the change of century


def detect_numeric_style(cells: pl.Series, name: str, *, is_forced: bool) -> DateStyle | None:
    """Detect dates that are also numbers, such as `20240301`, `200501` and `2005.01`.

    Every number must be a valid date, which excludes prices near 2005.01 and serial numbers.
    """
    if not (cells.dtype.is_numeric() or cells.dtype == pl.String):
        return None
    head = [str(cell).strip() for cell in cells.drop_nulls()[:HEAD_CELL_COUNT].to_list()]
    if not any(map(NUMERIC_DATE.fullmatch, head)):
        return None
    is_named = is_forced or name_hints.suggests_date(name)
    matches = (NUMERIC_DATE.fullmatch(cell) for cell in head if re.fullmatch(NUMBER, cell))
    if not is_named and not all(match and not match["short"] for match in matches):
        return None
    text = cast_to_text(cells.unique())
    text = text.filter(~is_missing(text)).str.strip_chars()
    numbers = text.filter(text.str.contains(f"^{NUMBER}$"))
    if len(text) - len(numbers) > max(1, MAX_INVALID_FRACTION * len(text)):
        return None
    for notation in _list_numeric_notations(numbers, name, is_named=is_named):
        dates = parse_dates(numbers, None, DateStyle(notation))
        is_certain = is_forced and notation != "yymmdd"  # It may be an Excel serial.
        if not dates.null_count() and (is_certain or _has_date_variety(dates, notation, name)):
            return build_date_style(numbers, dates, notation, name)
    return None


def detect_text_notation(sample: pl.Series, name: str) -> Notation:
    """Return the notation without which `sample` would be invalid or misread, else "day"."""
    text = sample.str.to_lowercase().str.strip_chars()
    period = name_hints.find_named_period(name)
    has_months = text.str.contains(rf"^{YEAR}[-.:/](?:[5-9]|1[0-2])$").any()
    if period in ("quarter", "half") and not has_months:
        return period
    if period == "week" and _is_majority(text.str.contains(rf"^{YEAR}[-/][0-9]{{2}}$")):
        return period
    if _is_majority(text.str.contains(YEAR_FRACTION)) or _has_short_years(text, period):
        return "month"
    # `1/86`. Without the name, it may be a score or a ratio.
    if name_hints.suggests_date(name) and text.str.contains("^[0-9]{1,2}/[0-9]{2}$").all():
        return "month" if (text.str.tail(2) > "31").any() else "day"
    return "day"


def is_year_range(sample: pl.Series) -> bool:
    """Detect seasons and academic years, such as `2005-06`, which resemble year and month."""
    if not sample.str.contains(rf"^{YEAR}[-/][0-9]{{2}}$").all():
        return False
    start, end = sample.str.head(4).cast(pl.Int32), sample.str.tail(2).cast(pl.Int32)
    return start.n_unique() > 1 and bool(((start + 1) % 100 == end).all())


def build_date_style(
    cells: pl.Series, dates: pl.Series, notation: Notation, name: str
) -> DateStyle:
    """Complete the style, given `dates`, the result of parsing `cells` with `notation` alone."""
    if notation == "day" and _is_monthly(dates.drop_nulls()):
        # A spreadsheet may save these months as `Jan-05` in a later file.
        is_unpadded = cast_to_text(cells).str.contains(rf"^\s*{YEAR}\.[1-9]\s*$").any()
        notation = "unpadded_month" if is_unpadded else "month"
    is_birth = name_hints.suggests_birth(name)
    if notation == "yymmdd":
        short_dates = dates.drop_nulls()
    elif cells.dtype == pl.String:
        short_dates = dates.filter(~cells.str.contains("[12][0-9]{3}")).drop_nulls()
    else:
        short_dates = dates.clear()
    if is_birth:
        return DateStyle(notation, _find_max_birth_year(short_dates))
    return DateStyle(notation, _find_max_year(short_dates) if len(short_dates) else POSIX_MAX_YEAR)


def get_today() -> date:
    return date.today()


def _list_numeric_notations(numbers: pl.Series, name: str, *, is_named: bool) -> list[Notation]:
    """Return the notations that the shape of `numbers` and the name allow, most likely first."""

    def is_all(pattern: str) -> bool:
        return bool(numbers.str.contains(f"^(?:{pattern})$").all())

    if is_all(COMPACT_DATE):
        return ["day"]
    notations: list[Notation] = []
    period = name_hints.find_named_period(name)
    if is_all(NUMBERED_PERIOD) and not name_hints.suggests_non_date(name):
        if period == "week":
            return [period]
        if period in ("quarter", "half") and is_all(rf"{YEAR}[.:]?[1-4]"):
            return [period]
        is_quarterly = is_all(rf"{YEAR}[.:][1-4]") and numbers.str.ends_with("4").any()
        if is_quarterly and period is None and (is_named or is_all(".*:.")):
            return ["quarter"]
        if is_all(rf"{YEAR}(?:[.:]?[0-9]{{2}}|\.1)") and not is_all(rf"{YEAR}\.1"):
            notations.append("month")
        # Without 2005.10, either 2005.1 is both January and October, or these are tenths.
        elif is_all(rf"{YEAR}[.:][0-9]+") and numbers.str.contains("[.:]10$").any():
            notations.append("unpadded_month")
    # Only Korean has one conventional order for six digits.
    if is_named and re.search("[가-힣]", name) and is_all("[0-9]{3,6}"):
        notations.append("yymmdd")
    return notations


def _has_date_variety(dates: pl.Series, notation: Notation, name: str) -> bool:
    """Return whether there are too many valid `dates` for a coincidence."""
    month_count = dates.dt.month().n_unique()
    if notation in ("day", "yymmdd"):
        return len(dates) > MAX_LEVEL_COUNT and month_count > 1
    if name_hints.suggests_date(name):
        return len(dates) > 1
    return (
        len(dates) > MAX_LEVEL_COUNT
        and month_count >= MIN_DISTINCT_MONTH_COUNT
        and dates.dt.year().n_unique() > 1
    )


def _is_monthly(dates: pl.Series) -> bool:
    parts = (dates[:HEAD_CELL_COUNT], dates)
    return len(dates) > 0 and all((part == part.dt.truncate("1mo")).all() for part in parts)


def _is_majority(mask: pl.Series) -> bool:
    return mask.sum() > len(mask) / 2


def _has_short_years(text: pl.Series, period: Notation | None) -> bool:
    """Return whether the number in cells such as `Jan-05` is a year rather than a day."""
    patterns = (SHORT_MONTH, REVERSED_SHORT_MONTH)
    pattern = next((each for each in patterns if _is_majority(text.str.contains(each))), None)
    if pattern is None:
        return False
    parts = (
        text.str.extract_groups(pattern).struct.unnest().drop_nulls().unique(maintain_order=True)
    )
    numbers = parts["number"].cast(pl.Int32)
    if (parts["number"].str.len_bytes() == 1).any():
        return False
    if period == "month" or not numbers.is_between(1, 31).all():
        return True
    # From one row to the next, a series of months keeps its year, and one of days its month.
    if _is_majority((numbers == numbers.shift())[1:]):
        return True
    is_daily = _is_majority((parts["month"] == parts["month"].shift())[1:]) or (numbers > 27).any()
    return not is_daily and _is_majority(text.str.contains("^[a-z]{3}-"))  # Excel's mmm-yy


def _find_max_birth_year(short_dates: pl.Series) -> int:
    """Return this year, or the last if one of the dates would otherwise be in the future."""
    today = get_today()
    is_this_year = short_dates.dt.year() % 100 == today.year % 100
    is_later = short_dates.dt.to_string("%m%d") > f"{today:%m%d}"
    return today.year - bool((is_this_year & is_later).any())


def _find_max_year(short_dates: pl.Series) -> int:
    """Change century in a gap between the column's years, so that a series stays in one piece."""
    years = short_dates.dt.year().unique().to_numpy()
    offsets = np.arange(2 * FUTURE_YEAR_COUNT + 1)
    max_years = (
        get_today().year + offsets[np.argsort(abs(offsets - FUTURE_YEAR_COUNT), stable=True)]
    )
    gaps = (max_years[:, None] - years) % 100  # (candidates, years)
    margins = np.minimum(gaps, 99 - gaps).min(axis=1)
    return int(max_years[np.argmax(np.minimum(margins, CENTURY_MARGIN))])
