"""Extreme values, which may be typing errors or missing-value codes."""

from collections.abc import Sequence

import numpy as np

from ganeum.checks.finding import Finding
from ganeum.i18n import _
from ganeum.i18n.notes import Note
from ganeum.i18n.text import format_list, join_truncated
from ganeum.probability.normal import z_scores
from ganeum.runtime.arrays import BoolArray, FloatArray, IntArray
from ganeum.stats.hypothesis_tests import compute_bonferroni_z
from ganeum.stats.outliers import MAX_MAGNITUDE
from ganeum.tables.table import Column

MIN_ROW_COUNT, MIN_DISTINCT_COUNT = 20, 10
MIN_SKEWNESS = 0.6
FALSE_POSITIVE_RATE = 0.02  # for a whole table of normally distributed columns


def check_outliers(columns: Sequence[Column], line_numbers: IntArray) -> Finding | None:
    number_columns = [column for column in columns if column.kind == "number"]
    cell_count = len(number_columns) * len(line_numbers)
    max_z_score = compute_bonferroni_z(max(cell_count, 1), FALSE_POSITIVE_RATE)
    lines_by_name = {}
    for column in number_columns:
        values = np.clip(column.values.to_numpy(), -MAX_MAGNITUDE, MAX_MAGNITUDE)
        is_present = ~np.isnan(values)
        if (is_outlier := _detect_outliers(values[is_present], max_z_score)).any():
            lines_by_name[column.name] = line_numbers[is_present][is_outlier].tolist()
    if not lines_by_name:
        return None
    locations = [
        _("{name} (line {lines})").format(name=format_list([name]), lines=format_list(lines, 2))
        for name, lines in lines_by_name.items()
    ]
    message = _("Check some values far from the rest, which were kept: {places}.")
    names = tuple(lines_by_name)
    return Finding(
        "outliers",
        names,
        Note(message.format(places=join_truncated(locations, 2))),
        message_without_lines=Note(message.format(places=format_list(names, 2))),
    )


def _detect_outliers(values: FloatArray, max_z_score: float) -> BoolArray:
    """Use z-scores, or percentiles for a skewed column, in which a long tail is expected."""
    sorted_values = np.sort(values)
    if len(values) < MIN_ROW_COUNT or np.count_nonzero(np.diff(sorted_values)) < MIN_DISTINCT_COUNT:
        return np.zeros(len(values), bool)
    trim_count = len(values) // 100 + 2
    low, median, high = (
        sorted_values[trim_count],
        sorted_values[len(values) // 2],
        sorted_values[-1 - trim_count],
    )
    z = z_scores(sorted_values[trim_count:-trim_count])
    if low < high and abs((z * z * z).mean()) < MIN_SKEWNESS:
        is_extreme: BoolArray = np.abs(z_scores(values)) > max_z_score
        return is_extreme
    # A log-normal column stays within about this distance of its trimmed range.
    margin = max_z_score**2 / 2 * max(high - median, median - low)
    is_distant: BoolArray = np.abs(values - np.clip(values, low, high)) > (margin or np.inf)
    return is_distant
