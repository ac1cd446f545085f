"""Grouped rows, such as several visits of one patient.

A model can score well by recognising a group, without learning anything that holds for a new one.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ganeum.checks import column_names
from ganeum.checks.column_profile import (
    ColumnProfile,
    compute_correlation,
    compute_fractional_ranks,
)
from ganeum.checks.finding import UNDO_EXCLUSION, UNDO_SPLIT, Finding
from ganeum.checks.identifiers import is_identifier
from ganeum.i18n import _
from ganeum.i18n.notes import Note
from ganeum.runtime.arrays import FloatArray, IntArray

MIN_GROUP_COUNT = 10  # With fewer values a column is a category, unless its name suggests groups.
MIN_NAMED_GROUP_COUNT = 4
MAX_COMPARED_COLUMNS = 30  # that are tested for being constant within groups
SUFFIX_PATTERN = r"[-_./# ][^-_./# ]{1,12}$"


def find_group_columns(
    profiles: Sequence[ColumnProfile], y: FloatArray, class_count: int
) -> list[tuple[str, bool]]:
    """Return each group column's name, and whether the groups are its values' prefixes.

    The most certain comes first. An attribute of a group, such as its age, is not a group column.
    """
    candidates = []
    for profile in profiles:
        if profile.column.kind not in ("number", "category"):
            continue
        if _is_relabeled_target(y, class_count, profile):
            continue
        if _is_group_column(profile, profiles, y):
            candidates.append((profile, False))
        elif _has_group_prefixes(profile, profiles, y):
            candidates.append((strip_suffixes(profile), True))
    candidates.sort(key=lambda candidate: _get_sort_key(candidate[0]))
    selected: list[tuple[ColumnProfile, bool]] = []
    for profile, uses_prefix in candidates:
        is_attribute = any(
            _is_constant_within(profile.codes, other) for other, _uses_prefix in selected
        )
        if not is_attribute or column_names.suggests_id(profile.name) or is_identifier(profile):
            selected.append((profile, uses_prefix))
    return [(profile.name, uses_prefix) for profile, uses_prefix in selected]


def _get_sort_key(profile: ColumnProfile) -> tuple[bool, bool, int]:
    return (
        not column_names.suggests_id(profile.name),
        not _is_code(profile),
        -profile.distinct_count,
    )


def strip_suffixes(profile: ColumnProfile) -> ColumnProfile:
    """Remove the last part of each value: `S01_3` is the third recording of `S01`."""
    values = profile.column.values.str.replace(SUFFIX_PATTERN, "")
    return ColumnProfile(replace(profile.column, values=values))


def is_named_group_column(profile: ColumnProfile) -> bool:
    """Return whether the name suggests groups and the values are consistent with that."""
    return (
        column_names.suggests_subject(profile.name)
        and _is_discrete(profile)
        and _has_repeats(profile)
        and (profile.distinct_count >= 15 or _is_code(profile))
    )


def _is_relabeled_target(y: FloatArray, class_count: int, profile: ColumnProfile) -> bool:
    """With one value for each label, a split by it would withhold whole labels from training."""
    return profile.distinct_count < 1.5 * class_count and _is_constant_within(
        y, profile, max_error_rate=0.01
    )


def _is_group_column(
    profile: ColumnProfile, profiles: Sequence[ColumnProfile], y: FloatArray
) -> bool:
    name = profile.name
    if is_named_group_column(profile):
        return True
    if profile.distinct_count < MIN_GROUP_COUNT or not _has_repeats(profile):
        return False
    if _determines_target(profile, y):
        return _is_group_rather_than_leak(profile, profiles, y)
    if (
        column_names.suggests_category(name)
        or column_names.suggests_measure(name)
        or not _is_discrete(profile)
    ):
        return False
    if column_names.suggests_id(name) or is_identifier(profile):
        return True
    if (
        not profile.is_integer
        and _has_small_groups(profile)
        and _is_code(profile)
        and profile.has_contiguous_values
    ):
        return True
    return _has_group_structure(profile, profiles) and _is_identified_by_others(profile, profiles)


def _is_discrete(profile: ColumnProfile) -> bool:
    return profile.is_integer or profile.column.kind == "category"


def _has_repeats(profile: ColumnProfile) -> bool:
    row_count, distinct_count = len(profile), profile.distinct_count
    if (
        profile.present_count - distinct_count < max(0.02 * row_count, 3)
        or distinct_count < MIN_NAMED_GROUP_COUNT
    ):
        return False
    return bool(
        profile.present_count >= row_count / 2 and profile.value_counts.max() <= 0.4 * row_count
    )


def _has_group_structure(profile: ColumnProfile, profiles: Sequence[ColumnProfile]) -> bool:
    """Return whether it has many values of few rows each, and is no attribute of a category."""
    mean_group_size = profile.present_count / profile.distinct_count
    if profile.distinct_count < 15:
        return False
    if _is_code(profile):
        return not profile.is_integer or mean_group_size >= 3 or _is_regular(profile)
    if profile.is_integer and not (mean_group_size >= 2 and _is_regular(profile)):
        return False
    if not profile.is_integer and not _has_small_groups(profile):
        return False
    return not any(
        _is_constant_within(profile.codes, other)
        for other in profiles
        if other.distinct_count <= profile.distinct_count * 1.5
        if other.column.kind == "date"
        or column_names.suggests_category(other.name)
        or column_names.suggests_year(other.name)
    )


def _has_small_groups(profile: ColumnProfile) -> bool:
    return profile.distinct_count >= max(30, profile.present_count / 12)


def _is_regular(profile: ColumnProfile) -> bool:
    """Return whether each value's rows are adjacent, or all values have similar counts."""
    return profile.has_contiguous_values or bool(
        profile.value_counts.var() < profile.value_counts.mean() / 4
    )


def _has_group_prefixes(
    profile: ColumnProfile, profiles: Sequence[ColumnProfile], y: FloatArray
) -> bool:
    if profile.column.kind != "category" or not is_identifier(profile):
        return False
    prefixes = strip_suffixes(profile)
    if not MIN_GROUP_COUNT <= prefixes.distinct_count <= profile.distinct_count / 1.5:
        return False
    return _determines_target(prefixes, y) or _is_identified_by_others(prefixes, profiles)


def _is_code(profile: ColumnProfile) -> bool:
    """Return whether the values look like 1, 2, 3 or P01, P02, P03 or A, B, C."""
    if profile.column.kind == "category":
        return bool(profile.column.values.unique().drop_nulls().str.contains(r"\d|^[A-Z]$").all())
    return profile.integer_density >= 0.5


def _determines_target(profile: ColumnProfile, y: FloatArray) -> bool:
    """Return whether the target is constant within each value, beyond what chance explains."""
    repeat_counts = profile.value_counts[profile.value_counts > 1]
    if repeat_counts.sum() < profile.present_count / 2 or not _is_constant_within(
        y, profile, max_error_rate=0.01
    ):
        return False
    targets = y[profile.codes > 0]
    frequencies = np.sort(np.unique(targets, return_counts=True)[1])[-20:] / len(targets)
    exponents = np.minimum(repeat_counts, 200)[:500]
    chance_probabilities = (frequencies[:, None] ** exponents).sum(axis=0)
    return bool(np.log(np.maximum(chance_probabilities, 1e-300)).sum() < -12)


def _is_group_rather_than_leak(
    profile: ColumnProfile, profiles: Sequence[ColumnProfile], y: FloatArray
) -> bool:
    """A score that decides a pass, or a renamed label, also determines the target, as a leak."""
    is_measurement = column_names.suggests_measure(profile.name)
    if profile.column.kind == "category":
        if is_measurement:
            return False
        label_count = len(np.unique(y))
        return (
            profile.distinct_count > label_count
            or _is_code(profile)
            or _is_identified_by_others(profile, profiles)
        )
    mean_target_ranks = _compute_group_means(compute_fractional_ranks(y), profile)
    if column_names.suggests_id(profile.name) or not _is_smooth(mean_target_ranks):
        return True
    if is_measurement or not _is_code(profile):
        return False
    return _is_regular(profile) or _is_identified_by_others(profile, profiles)


def _is_identified_by_others(profile: ColumnProfile, profiles: Sequence[ColumnProfile]) -> bool:
    """Return whether other columns identify its values, other than through a smooth trend."""
    evidence = 0.0
    compared_profiles = [
        other
        for other in profiles
        if other.numbers is not None and other.name != profile.name and other.distinct_count >= 5
    ]
    for other in compared_profiles[:MAX_COMPARED_COLUMNS]:
        other_ranks = np.cumsum(np.bincount(other.codes))[other.codes] / len(other)
        means = _compute_group_means(other_ranks, profile)
        residuals = (other_ranks - np.r_[0, means][profile.codes])[profile.codes > 0]
        within_fraction = (
            (residuals**2).sum()
            / max(profile.present_count - profile.distinct_count, 1)
            / other_ranks.var()
        )
        if within_fraction < 0.4 and (profile.numbers is None or not _is_smooth(means)):
            evidence += 1 if within_fraction < 0.01 else 0.5
    return evidence >= 1


def _compute_group_means(values: FloatArray, profile: ColumnProfile) -> FloatArray:
    means: FloatArray = np.bincount(profile.codes, values)[1:] / profile.value_counts
    return means


def _is_smooth(means: FloatArray) -> bool:
    return abs(compute_correlation(means[1:], means[:-1])) > 0.5


def _is_constant_within(
    values: IntArray | FloatArray, profile: ColumnProfile, max_error_rate: float = 0.0
) -> bool:
    if not profile.distinct_count:
        return False
    representatives = np.empty(profile.distinct_count + 1, values.dtype)
    representatives[profile.codes] = values  # of an arbitrary row with each code
    mismatch_counts = np.bincount(profile.codes, values != representatives[profile.codes])[1:]
    # The representative row may itself be the erroneous one.
    error_counts = np.minimum(mismatch_counts, profile.value_counts - mismatch_counts)
    return bool(
        error_counts.sum() <= max_error_rate * profile.present_count
        and (error_counts > 0).mean() <= max_error_rate
    )


def build_finding(names: Sequence[str], group_count: int, is_requested: bool) -> Finding:
    details = {"name": names[0], "count": group_count}
    if is_requested:
        message = _('Split by "{name}": each of {count:,} groups is tested as a stranger.')
        return Finding("groups", tuple(names), Note(message.format(**details)), is_applied=True)
    message = _(
        'Split by "{name}" and left it out: it ties the rows into {count:,} groups, each tested as '
        "a stranger (undo: {undo})."
    )
    message = message.format(undo=UNDO_SPLIT, **details)
    return Finding("groups", tuple(names), Note(message), is_applied=True, undo=UNDO_SPLIT)


def build_score_finding(name: str, group_count: int) -> Finding:
    message = _(
        '"{name}" ties the rows into {count:,} groups, so the intervals count groups, not rows.'
    )
    return Finding(
        "groups", (name,), Note(message.format(name=name, count=group_count)), is_applied=True
    )


def build_time_split_finding(original: Finding) -> Finding:
    message = _(
        'Left out "{name}", which ties rows into groups. Testing on new groups was tried too, and '
        "was not clearly harder than testing on later rows (undo: {undo})."
    )
    message = message.format(name=original.columns[0], undo=UNDO_EXCLUSION)
    return replace(original, message=Note(message), undo=UNDO_EXCLUSION)
