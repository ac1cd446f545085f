"""Target leakage: a column that is a copy, a transform or a discretisation of the target."""

import math
from collections.abc import Sequence

import numpy as np

from ganeum.checks import column_names
from ganeum.checks.column_profile import (
    ColumnProfile,
    compute_correlation,
    compute_fractional_ranks,
)
from ganeum.checks.finding import UNDO_EXCLUSION, Finding
from ganeum.i18n import _, ngettext
from ganeum.i18n.notes import Note
from ganeum.i18n.text import format_list
from ganeum.runtime.arrays import FloatArray, IntArray
from ganeum.tasks import ClassificationTask, Target

MAX_ERROR_RATE = 0.01  # the fraction of rows in which a copy may differ, through typing errors
MIN_RANK_CORRELATION = 0.999
MAX_DISCRETE_VALUES = 30
# A rare flag must span this many target values: "closed" beside sales of 0 is a cause, not a bin.
MIN_FLAGGED_TARGET_VALUES = 10


def detect_target_leakage(profile: ColumnProfile, y: FloatArray, target: Target) -> bool:
    if not profile.present_count:
        return False
    if profile.column.format.option_separator:
        # One option may decide the target, but the cell holds more than a copy of it does. The
        # column still leaks if it is filled only after the outcome.
        is_present = (profile.codes > 0).astype(int)
        return bool(target.labels) and _predicts_labels(is_present, y.astype(int))
    has_enough_rows = profile.present_count >= min(max(len(y) / 20, 20), len(y))
    max_level_count = max(MAX_DISCRETE_VALUES, target.task.class_count)
    is_discrete = profile.column.kind == "category" or profile.distinct_count <= max_level_count
    has_labels = isinstance(target.task, ClassificationTask)
    if has_labels and _leaks_labels(profile, y.astype(int), is_discrete, has_enough_rows):
        return True
    # Two values have no order beyond what the label check has already tested.
    has_order = target.is_ordered and target.positive is None
    return has_enough_rows and has_order and _leaks_order(profile, y, is_discrete)


def _leaks_labels(
    profile: ColumnProfile, labels: IntArray, is_discrete: bool, has_enough_rows: bool
) -> bool:
    is_present = profile.codes > 0
    if any(
        _predicts_labels(mask.astype(int), labels) for mask in (is_present, profile.is_non_modal)
    ):
        return True  # It is missing, or 0, until the outcome occurs.
    if is_discrete and _predicts_labels(profile.codes, labels):
        return True
    if not has_enough_rows:
        return False
    codes, labels = profile.codes[is_present], labels[is_present]
    if is_discrete and _predicts_labels(codes, labels):
        return True
    return profile.numbers is not None and _has_disjoint_ranges(codes, labels)


def _leaks_order(profile: ColumnProfile, y: FloatArray, is_discrete: bool) -> bool:
    is_present, kind = profile.codes > 0, profile.column.kind
    if kind in ("date", "text") or column_names.suggests_year(profile.name):
        return False  # A trend is not a leak.
    codes = profile.codes[is_present]
    if kind == "number" and profile.distinct_count > 2 and _is_monotonic(codes, y[is_present]):
        return True
    if not is_discrete:
        return _is_monotonic_except_mode(profile, y)
    is_rare_flag = profile.is_non_modal.mean(where=is_present) < 0.1
    if is_rare_flag and len(np.unique(y[profile.is_non_modal])) < MIN_FLAGGED_TARGET_VALUES:
        return False
    return _has_disjoint_ranges(y[is_present], codes) and _has_adjacent_ranges(y[is_present], codes)


def _predicts_labels(codes: IntArray, labels: IntArray) -> bool:
    """Return whether the other rows with the same code nearly always predict a row's label."""
    class_count = int(labels.max()) + 1
    cells = np.bincount(codes * class_count + labels, minlength=(codes.max() + 1) * class_count)
    counts = cells.reshape(-1, class_count)
    majority_label = counts.sum(axis=0).argmax()
    is_singleton = counts.sum(axis=1) == 1  # A code that occurs once gets the majority label.
    correct_count = (
        counts[~is_singleton].max(axis=1, initial=0).sum()
        + counts[is_singleton, majority_label].sum()
    )
    return _is_decisive(len(labels) - int(correct_count), labels)


def _has_disjoint_ranges(values: FloatArray | IntArray, groups: IntArray) -> bool:
    """Return whether the groups occupy disjoint intervals of `values`."""
    _, group_indices, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    if len(sizes) > len(groups) / 3:
        return False
    mean_ranks = np.bincount(group_indices, compute_fractional_ranks(values)) / sizes
    group_ranks = np.argsort(np.argsort(mean_ranks))[group_indices]
    # Equal values in two groups count as overlap.
    ranks_by_value = group_ranks[np.lexsort((-group_ranks, values))]
    return _is_decisive(np.count_nonzero(ranks_by_value != np.sort(group_ranks)) / 2, group_indices)


def _is_decisive(error_count: float, labels: IntArray) -> bool:
    """Return whether errors are rare, in a table so large that chance cannot explain it."""
    counts = np.bincount(labels)
    minority_count = len(labels) - counts.max()
    log_factorials = sum(math.lgamma(count + 1) for count in counts)
    log_permutations = math.lgamma(len(labels) + 1) - log_factorials
    return bool(
        error_count <= min(MAX_ERROR_RATE * len(labels), 3 * MAX_ERROR_RATE * minority_count)
        and log_permutations > math.log(1e5)
    )


def _is_monotonic(codes: IntArray, y: FloatArray) -> bool:
    column_ranks, target_ranks = compute_fractional_ranks(codes), compute_fractional_ranks(y)
    if abs(correlation := compute_correlation(column_ranks, target_ranks)) < 0.9:
        return False
    differences = np.abs((column_ranks if correlation > 0 else 1 - column_ranks) - target_ranks)
    is_inlier = differences <= np.quantile(differences, 1 - MAX_ERROR_RATE, method="higher")
    inlier_correlation = compute_correlation(column_ranks[is_inlier], target_ranks[is_inlier])
    return abs(inlier_correlation) >= MIN_RANK_CORRELATION


def _is_monotonic_except_mode(profile: ColumnProfile, y: FloatArray) -> bool:
    """A capped copy, or one with a missing-value code, agrees everywhere except at its mode."""
    is_compared = profile.is_non_modal
    return int(is_compared.sum()) >= len(y) / 4 and _is_monotonic(
        profile.codes[is_compared], y[is_compared]
    )


def _has_adjacent_ranges(y: FloatArray, groups: IntArray) -> bool:
    """Bins of the target are adjacent, whereas a cause with a huge effect leaves a gap."""
    values, first_indices = np.unique(y, return_index=True)
    steps = np.diff(values)
    boundaries = np.flatnonzero(np.diff(groups[first_indices]))
    return any(
        steps[index] <= 12 * np.median(steps[max(index - 5, 0) : index + 6]) for index in boundaries
    )


def build_finding(names: Sequence[str], is_formula: bool) -> Finding:
    if is_formula:
        message = _("Left out {names}: the target can be worked out from them (undo: {undo}).")
    else:
        message = ngettext(
            "Left out {names}, which gives the target away (undo: {undo}).",
            "Left out {names}, each of which gives the target away (undo: {undo}).",
            len(names),
        )
    message = message.format(names=format_list(names), undo=UNDO_EXCLUSION)
    return Finding("leak", tuple(names), Note(message), is_applied=True, undo=UNDO_EXCLUSION)


def build_retained_finding(names: Sequence[str], is_requested: bool) -> Finding:
    if is_requested:
        message = _(
            "The target can be read from {names}, kept as you asked. The score holds only if that "
            "is known before the target is."
        )
    else:
        message = _(
            "The target can be read from {names}, kept because nothing else remains. The score "
            "holds only if that is known before the target is."
        )
    return Finding("leak", tuple(names), Note(message.format(names=format_list(names))))
