"""Detection of sentinel values, such as -999, that stand for a missing number or date.

A sentinel has a conventional form and lies beyond a gap that the column's other values do not
explain. Zero is never one. Nor is a cap or top-code, which the other values approach.
"""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
import polars as pl

from ganeum.runtime.arrays import FloatArray, IntArray
from ganeum.tables.table import Column, cast_to_text

# 99, 999.9, -9.99, and the limits of 16-bit and 32-bit integers
PRIMARY_CODE = re.compile(
    r"-?(?:9{2,15}(?:\.99?)?|32767|2147483647)|-9\.99?|-32768|-2147483648|65535|4294967295"
)
# 98, 997, 88, 7777: other reasons for a missing answer
SECONDARY_CODE = re.compile(r"-?(?:9{1,14}[5-8]|([678])\1{1,14})|-1{3,15}")
DIGIT_CODE = re.compile(r"[789]|-[1-9]")
ROUND_CODE = re.compile(r"-[1-9]0{2,14}")
DATE_CODES = [
    datetime.fromisoformat(text)
    for text in ("1899-12-30", "1899-12-31", "1900-01-01", "1970-01-01", "2099-12-31")
]
# The zero and the limits of databases' date types, which the date parser rejects
LIMIT_DATE = (
    r"^(?:[29]999[-./]12[-./]31|(?:12/31|31[-./]12)[-./]9999|0001-01-01|0000-00-00)"
    r"(?:[ T](?:00:00:00|23:59:59)(?:\.[09]+)?)?$"
)

MIN_OTHER_COUNT = 10  # rows that show what the ordinary values are
MIN_REPEAT_COUNT = 3  # rows with a code whose form alone is weak evidence
MAX_LEVEL_COUNT = 10  # With more distinct values, a column is a measurement and not a scale.
MAX_SCALE_VALUE = 5  # Above this, a 9 may belong to the scale.
MAX_DIGIT_FRACTION = 0.2  # A more frequent 9 is a class.
MIN_DIGIT_COLUMN_COUNT = 3  # So is a 9 in fewer columns, unless the table has other codes.
MAX_ROUND_FRACTION = 0.3  # A more frequent -200 is a fixed fee or stake.
MIN_DATE_GAP = timedelta(days=20 * 365)


@dataclass(frozen=True, eq=False)
class OrdinaryValues:
    """The distinct values that remain without the candidate codes, in ascending order."""

    levels: FloatArray
    counts: IntArray

    @property
    def row_count(self) -> int:
        return int(self.counts.sum())

    @property
    def span(self) -> float:
        return float(self.levels[-1]) - float(self.levels[0])

    @property
    def median(self) -> float:
        return float(self.levels[np.searchsorted(self.counts.cumsum(), self.row_count / 2)])

    @property
    def is_measurement(self) -> bool:
        return len(self.levels) > MAX_LEVEL_COUNT

    @property
    def is_scale(self) -> bool:
        """Whether the values are consecutive integers."""
        return bool(self.levels[0] % 1 == 0 and (self.levels[1:] == self.levels[:-1] + 1).all())


def find_sentinels(columns: Mapping[int, Column]) -> dict[int, tuple[str, ...]]:
    """Return the codes of each number or date column that has any.

    A code that one column proves needs less evidence in the other columns of the table.
    """
    codes = {index: _find_column_codes(column, ()) for index, column in columns.items()}
    known_codes = set[str]().union(*codes.values())
    column_count = sum(map(bool, codes.values()))
    if known_codes <= {"7", "8", "9"} and column_count < MIN_DIGIT_COLUMN_COUNT:
        return {}
    codes = {index: _find_column_codes(columns[index], known_codes) for index in columns}
    return {index: column_codes for index, column_codes in codes.items() if column_codes}


def count_limit_dates(cells: pl.Series) -> dict[str, int]:
    """Count the unparsed cells such as `9999-12-31` and `0000-00-00`, by their text."""
    if cells.dtype != pl.String:
        return {}
    limit_cells = cells.filter(cells.str.contains(LIMIT_DATE))
    return dict(sorted(Counter(limit_cells).items()))


def _find_column_codes(column: Column, known_codes: Collection[str]) -> tuple[str, ...]:
    if column.values.count() <= MIN_OTHER_COUNT:
        return ()
    if column.kind == "date":
        return _find_date_codes(column.values)
    if not (_has_code_form(column.values.min()) or _has_code_form(column.values.max())):
        return ()
    levels, counts = np.unique(column.values.drop_nulls().to_numpy(), return_counts=True)
    is_percentage = column.format.unit == "%"
    low_count = _count_leading_codes(levels[levels < 0])
    high_count = _count_leading_codes(levels[levels > (100 if is_percentage else 0)][::-1])
    # While one end is tested, large candidates at the other end must not widen the span.
    start = int((levels[:low_count] < -9).sum())
    stop = len(levels) - int((levels[len(levels) - high_count :] > 9).sum())
    codes: list[str] = []
    for size in range(low_count, 0, -1):
        others = OrdinaryValues(levels[size:stop], counts[size:stop])
        candidates = dict(zip(map(_format_code, levels[:size]), counts[:size], strict=True))
        if _has_enough_values(others) and _are_low_codes(candidates, others, known_codes):
            codes += candidates
            start = size
            break
    for split in range(len(levels) - high_count, len(levels)):
        others = OrdinaryValues(levels[start:split], counts[start:split])
        candidates = dict(zip(map(_format_code, levels[split:]), counts[split:], strict=True))
        if _has_enough_values(others) and _are_high_codes(candidates, others, known_codes):
            codes += candidates
            break
    return tuple(codes)


def _are_low_codes(
    counts: Mapping[str, int], others: OrdinaryValues, known_codes: Collection[str]
) -> bool:
    """Test negative candidates. Being the only negative values in a column is evidence too."""
    code, minimum = max(counts, key=float), float(others.levels[0])
    count = sum(counts.values())
    gap, lower_spread = minimum - float(code), others.median - minimum
    is_known, has_primary = code in known_codes, any(map(PRIMARY_CODE.fullmatch, counts))
    is_repeated = count >= MIN_REPEAT_COUNT or is_known
    if DIGIT_CODE.fullmatch(code):
        if minimum < 0 or not is_repeated or gap < 3:  # -1 may continue a scale or a difference.
            return is_known and minimum >= 1
        if others.is_measurement:
            return "-9" in counts or is_known or (gap >= 5 and gap >= lower_spread / 2)
        return gap >= others.span
    if has_primary or is_known:
        if minimum >= 0:
            return bool(PRIMARY_CODE.fullmatch(code)) or is_known or gap >= lower_spread
        return gap >= 3 * others.span or (is_repeated and gap >= max(lower_spread, -minimum))
    if not is_repeated or count > MAX_ROUND_FRACTION * (count + others.row_count):
        return is_repeated and gap >= 5 * others.span and code != "-100"
    if minimum >= 0 and others.is_measurement and code != "-100":  # -100% is a total loss.
        return gap >= lower_spread
    return gap >= 3 * others.span


def _are_high_codes(
    counts: Mapping[str, int], others: OrdinaryValues, known_codes: Collection[str]
) -> bool:
    """Test positive candidates, which must be too far to be the tail of the other values."""
    code, maximum = min(counts, key=float), float(others.levels[-1])
    count, gap = sum(counts.values()), float(code) - maximum
    is_known = code in known_codes
    if DIGIT_CODE.fullmatch(code):
        if "9" not in counts or not others.is_scale or maximum > MAX_SCALE_VALUE:
            return False
        # The last level of a scale is in regular use, whereas counts become ever rarer.
        has_abrupt_end = others.counts[-1] >= max(MIN_REPEAT_COUNT, others.row_count / 20)
        is_repeated = counts["9"] >= MIN_REPEAT_COUNT or is_known
        is_minority = count <= MAX_DIGIT_FRACTION * (count + others.row_count)
        return bool(has_abrupt_end and is_repeated and is_minority)
    if count < MIN_REPEAT_COUNT and not (is_known or any(map(PRIMARY_CODE.fullmatch, counts))):
        return False
    if not (others.is_measurement or others.is_scale):
        # A few separate levels, such as doses, say little about the next one.
        min_gap = 5.0 if count >= MIN_REPEAT_COUNT else 10.0
    else:
        min_gap = 1.0 if is_known else 5.0 if count == 1 else 1.5
    # On a logarithmic scale, a heavy tail may continue as far again beyond the upper quartile, or
    # beyond the median for a value that does not recur.
    levels, quantile = others.levels, 0.75 if count >= MIN_REPEAT_COUNT else 0.5
    body_span = float(levels[int(quantile * len(levels))]) - float(levels[0])
    is_beyond_tail = (gap + others.span) / others.span >= others.span / body_span
    are_prices = np.mean((levels % 10 == 9) | np.isclose(levels % 1, 0.99)) > 0.5
    return gap >= min_gap * others.span and is_beyond_tail and not are_prices


def _find_date_codes(dates: pl.Series) -> tuple[str, ...]:
    """Find the epochs and end dates of spreadsheets and databases."""
    if dates.min() not in DATE_CODES and dates.max() not in DATE_CODES:
        return ()
    is_candidate = dates.is_in(DATE_CODES)
    others = dates.filter(~is_candidate).sort()
    if len(others) < MIN_OTHER_COUNT:
        return ()
    first, median, last = others[0], others[len(others) // 2], others[-1]
    candidates = dates.filter(is_candidate).unique().sort()
    is_code = [
        first - date >= max(MIN_DATE_GAP, (median - first) / 2)
        or date - last >= max(MIN_DATE_GAP, last - median)
        for date in candidates
    ]
    return tuple(cast_to_text(candidates.filter(is_code)))


def _has_enough_values(others: OrdinaryValues) -> bool:
    return len(others.levels) >= 2 and others.row_count >= MIN_OTHER_COUNT


def _count_leading_codes(levels: FloatArray) -> int:
    return next((i for i, level in enumerate(levels) if not _has_code_form(level)), len(levels))


def _has_code_form(value: object) -> bool:
    text = _format_code(value)
    return any(
        pattern.fullmatch(text)
        for pattern in (PRIMARY_CODE, SECONDARY_CODE, DIGIT_CODE, ROUND_CODE)
    )


def _format_code(value: object) -> str:
    return str(value).removesuffix(".0")
