"""Detection of summary rows: a labelled sum, mean, standard deviation, minimum and the like.

A label is never enough, since `Max` is also a name and `Average` a rating. The row's numbers must
be that statistic of the whole table, or of the group of rows next to it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from ganeum.runtime.arrays import BoolArray, FloatArray, IntArray
from ganeum.tables.layout.totals import DEFINITE_TOTAL_LABEL, TOTAL_LABEL, match_label

END_ROW_COUNT = 3  # A table's summary starts in its first row, or ends in this many last rows.
MAX_RUN_LENGTH = 20  # consecutive summary rows
RELATIVE_TOLERANCE = 0.005
MAX_COINCIDENCE_PROBABILITY = 0.001


class _Statistic(NamedTuple):
    label: str  # a regular expression
    compute: Callable[[FloatArray], Any]  # the value of one column under each common definition
    is_name: bool = False  # whether the label is also a common name or code


def _compute_variances(values: FloatArray) -> FloatArray:
    return np.array([values.var(ddof=1), values.var()])


def _compute_deviations(values: FloatArray) -> FloatArray:
    return np.sqrt(_compute_variances(values))


def _compute_modes(values: FloatArray) -> FloatArray:
    distinct_values, counts = np.unique(values, return_counts=True)
    modes: FloatArray = distinct_values[counts == counts.max()]
    return modes if counts.max() > 1 else modes[:0]


def _compute_quantiles(values: FloatArray, level: float) -> list[Any]:
    """Return Excel's inclusive and exclusive quantiles."""
    return [np.quantile(values, level), np.quantile(values, level, method="weibull")]


def _estimate_rounding_error(value: float) -> float:
    """Return half a unit of the last decimal. A small statistic is shown with at least one."""
    decimal_counts = range(int(abs(value) < 10), 6)
    return 0.501 * 10.0 ** -next((n for n in decimal_counts if round(value, n) == value), 6)


SUM = _Statistic(TOTAL_LABEL, np.sum)
STATISTICS = (
    _Statistic(r"(?:.* )?(?:average|mean|avg)(?: .*)?|.*평 *균(?: *(?:값|치|점|점수))?", np.mean),
    _Statistic(
        r"s\.?d|std?\.? ?dev(?:iation|\.?[ps])?|std|standard deviation|표준 *편차",
        _compute_deviations,
    ),
    _Statistic(r"var(?:iance)?|분 *산", _compute_variances),
    _Statistic(
        r"s\.?e\.?m?|(?:std\.?|standard) ?err(?:or)?|표준 *오차",
        lambda values: _compute_deviations(values) / np.sqrt(len(values)),
    ),
    _Statistic(r"median|q2|50%|중[앙간위] *[값수치]", np.median),
    _Statistic(
        r"q1|25%|(?:1st|first|lower) qu(?:artile)?|제? *1 *사분위수?",
        partial(_compute_quantiles, level=0.25),
    ),
    _Statistic(
        r"q3|75%|(?:3rd|third|upper) qu(?:artile)?|제? *3 *사분위수?",
        partial(_compute_quantiles, level=0.75),
    ),
    _Statistic(
        r"(?:min|minimum|lowest)(?: score| value)?|최[소솟저] *(?:값|치|점|점수)?", np.min, True
    ),
    _Statistic(
        r"(?:max|maximum|highest)(?: score| value)?|최[대댓고] *(?:값|치|점|점수)?", np.max, True
    ),
    _Statistic(r"range|범 *위", np.ptp),
    _Statistic(r"mode|최빈[값치]", _compute_modes, True),
    _Statistic(
        r"count|(?:valid )?n|[개갯건] *수|(?:응시 *)?인원 *수?|(?:관측|표본|사례|응답자?|학생) *수",
        len,
    ),
    SUM,
)
ANY_LABEL = "|".join(statistic.label for statistic in STATISTICS)


@dataclass(frozen=True, eq=False)
class _LabelledRows:
    """The rows that have the label of a statistic, and the table that they are compared with."""

    values: FloatArray  # (rows, columns) NaN if missing
    statistic_indices: IntArray  # (rows,) index into STATISTICS, or -1
    has_other_text: BoolArray  # (rows,) beside its label, as a person's row has

    def find_summaries(self, run: IntArray, is_term: BoolArray, scope: slice) -> IntArray:
        """Return the rows of `run` that summarise the rows in `scope` where `is_term` is set.

        The rows of `run` that are nearest to the terms may be data, so each boundary is tried.
        """
        is_leading = run[0] <= scope.start
        best = run[:0]
        for count in range(1, min(len(run), MAX_RUN_LENGTH) + 1):
            candidates = run[:count] if is_leading else run[-count:]
            indices = scope.start + np.flatnonzero(is_term[scope])
            terms = self.values[indices[~np.isin(indices, candidates)]]
            if len(summaries := self._verify_rows(candidates, terms)) > len(best):
                best = summaries
        return best

    def _verify_rows(self, rows: IntArray, terms: FloatArray) -> IntArray:
        is_match = np.array([self._matches_statistic(row, terms) for row in rows])
        is_name = np.array([STATISTICS[self.statistic_indices[row]].is_name for row in rows])
        match_count = len(set(self.statistic_indices[rows[is_match]]))
        for index in np.flatnonzero(is_match & is_name):
            is_corroborated = match_count > 1 and not self.has_other_text[rows[index]]
            is_match[index] = is_corroborated or self._is_improbable(rows[index], terms)
        if match_count > 1 and is_match.any():  # A stale value among summaries is one of them.
            offsets = np.arange(len(rows))
            is_outer = offsets < offsets[is_match][-1] if rows[0] == 0 else is_match.cumsum() > 0
            is_match |= is_outer & ~is_name & ~self.has_other_text[rows]
        summaries: IntArray = rows[is_match]
        return summaries

    def _matches_statistic(self, row: int, terms: FloatArray) -> bool:
        statistic = STATISTICS[self.statistic_indices[row]]
        matches = []
        for value, column in zip(self.values[row], terms.T, strict=True):
            column = column[~np.isnan(column)]
            if np.isnan(value) or len(column) < 2:
                continue
            if statistic is SUM and (not value or np.count_nonzero(column) < 2):
                continue
            tolerance = 0 if statistic is SUM else _estimate_rounding_error(value)
            if not statistic.is_name:
                tolerance = max(tolerance, RELATIVE_TOLERANCE * abs(value))
            matches.append(np.any(np.abs(statistic.compute(column) - value) <= tolerance))
        if statistic is SUM:  # The row may hold means or rates in its other columns.
            return any(matches)
        # One value is often near its column's mean by chance, so most columns must match.
        return 2 * sum(map(bool, matches)) > len(matches) and (
            all(matches) or not statistic.is_name
        )

    def _is_improbable(self, row: int, terms: FloatArray) -> bool:
        """Test whether an ordinary row is unlikely to have the same values as `row`."""
        values = self.values[row]
        is_equal = (terms == values)[:, ~np.isnan(values)]
        frequencies = np.maximum(is_equal.sum(axis=0), 1) / len(terms)
        # If columns are correlated, as marks are, one row often holds the extremes of several.
        is_copy = self.has_other_text[row] and is_equal.all(axis=1).any()
        return bool(frequencies.prod() < MAX_COINCIDENCE_PROBABILITY and not is_copy)


def find_summary_rows(
    label_columns: list[pl.Series],
    number_columns: list[pl.Series],
    text_columns: list[pl.Series],
    is_subtotal: BoolArray,
) -> tuple[BoolArray, BoolArray]:
    """Return (rows,) masks of the labelled sums and of the other statistics, except subtotals."""
    row_count = len(is_subtotal)
    statistic_indices = np.full(row_count, -1)
    is_summary = np.zeros(row_count, dtype=bool)
    end_indices = np.unique(np.arange(-END_ROW_COUNT, 1) % row_count)
    for cells in label_columns:
        statistic_indices = np.maximum(statistic_indices, _classify_labels(cells))
        is_summary[end_indices] |= match_label(cells.gather(end_indices), DEFINITE_TOTAL_LABEL)
    is_summary &= ~is_subtotal
    indices = np.flatnonzero((statistic_indices >= 0) & ~is_subtotal)
    if len(indices):
        values = np.column_stack([column.to_numpy() for column in number_columns])
        text_counts = sum(
            (cells.is_not_null().to_numpy() for cells in text_columns), np.zeros(row_count)
        )
        rows = _LabelledRows(values.clip(-1e100, 1e100), statistic_indices, text_counts > 1)
        runs: list[IntArray] = np.split(indices, np.flatnonzero(np.diff(indices) > 1) + 1)
        is_excluded = is_subtotal | is_summary
        for is_leading in (False, True) if len(runs) > 1 else ():
            is_summary[_find_group_summaries(rows, runs, is_excluded, is_leading=is_leading)] = True
        is_summary[_find_table_summaries(rows, runs, is_subtotal | is_summary)] = True
    is_sum = statistic_indices == STATISTICS.index(SUM)
    return is_summary & is_sum, is_summary & ~is_sum


def _classify_labels(cells: pl.Series) -> IntArray:
    """Return the index into STATISTICS of each cell's label, or -1."""
    statistic_indices = np.full(len(cells), -1)
    # A label that often repeats in consecutive rows is a category, such as the `N` of `Y` and `N`.
    repeat_counts = cells.filter(cells == cells.shift()).alias("label").value_counts()
    categories = repeat_counts.filter(pl.col("count") > 2)["label"]
    is_label = match_label(cells.set(cells.is_in(categories.implode()), None), ANY_LABEL)
    if len(indices := np.flatnonzero(is_label)):
        labels = cells.gather(indices)
        for index, statistic in reversed(list(enumerate(STATISTICS))):
            statistic_indices[indices[match_label(labels, statistic.label)]] = index
    return statistic_indices


def _find_group_summaries(
    rows: _LabelledRows, runs: list[IntArray], is_excluded: BoolArray, *, is_leading: bool
) -> IntArray:
    """Return the summaries above (`is_leading`) or below each group, if most runs are such."""
    row_count, is_term = len(is_excluded), ~is_excluded
    group_starts = [0, *(run[-1] + 1 for run in runs)]
    group_stops = [*(run[0] for run in runs), row_count]
    summaries: list[IntArray] = []
    failure_count = 0
    for index, run in enumerate(runs):
        is_at_end = run[0] == 0 or run[-1] == row_count - 1
        # At an end of the table, the run may also hold the summaries of the whole table.
        counts = range(1, len(run[:MAX_RUN_LENGTH]) + 1) if is_at_end else [len(run)]
        found = run[:0]
        for count in counts:
            part = run[-count:] if is_leading else run[:count]
            scope = (
                slice(part[0], group_stops[index + 1])
                if is_leading
                else slice(group_starts[index], part[-1] + 1)
            )
            found = max(found, rows.find_summaries(part, is_term, scope), key=len)
        if len(found):
            summaries.append(found)
        failure_count += not (len(found) or is_at_end)
        if failure_count > 2 + len(summaries) / 4:
            break
    # The rows of a category such as `Average` repeat the same values, unlike those of groups.
    distinct_count = len({rows.values[found].tobytes() for found in summaries})
    is_accepted = distinct_count >= max(2, 4 * failure_count, len(summaries) / 2)
    return np.concatenate(summaries) if is_accepted else runs[0][:0]


def _find_table_summaries(
    rows: _LabelledRows, runs: list[IntArray], is_excluded: BoolArray
) -> IntArray:
    """Return the summaries of the whole table in its first and last rows."""
    row_count = len(is_excluded)
    end_runs = [run for run in runs if run[0] == 0 or run[-1] >= row_count - END_ROW_COUNT]
    is_term = ~is_excluded
    summaries = [runs[0][:0]]
    for run in end_runs:
        run = run[~is_excluded[run]]
        if not len(run):
            continue
        is_run_term = is_term.copy()
        for other_run in end_runs:
            is_run_term[other_run] &= other_run[0] <= run[0] <= other_run[-1]
        scopes = (
            [slice(run[0], row_count)]
            if run[0] == 0
            else [slice(0, run[-1] + 1), slice(0, row_count)]
        )
        summaries.append(
            max((rows.find_summaries(run, is_run_term, scope) for scope in scopes), key=len)
        )
    indices = np.concatenate(summaries)
    # A label that recurs in the data is a category, and one of its rows may match by chance.
    is_term[indices] = False
    label_counts = np.bincount(rows.statistic_indices[is_term] + 1, minlength=len(STATISTICS) + 1)
    is_category = label_counts[rows.statistic_indices[indices] + 1] > 1
    return indices if (~is_category).any() else indices[:0]
