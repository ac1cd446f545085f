"""The checks that exclude columns, or that decide which rows must stay together.

They only ever withhold information from the learners, so they may examine all rows.
"""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from ganeum.checks import column_names, constant, duplicates, groups, identifiers, leakage
from ganeum.checks.column_profile import ColumnProfile
from ganeum.checks.column_roles import ColumnRoles
from ganeum.checks.finding import Finding
from ganeum.checks.formula_leakage import find_formula_columns
from ganeum.checks.strong_column import compute_strength
from ganeum.checks.time_order import find_time_column
from ganeum.i18n import _
from ganeum.i18n.text import format_list
from ganeum.options.dataset import GROUP, KEEP, TIME
from ganeum.options.reading import KINDS
from ganeum.runtime.arrays import FloatArray, IntArray
from ganeum.runtime.errors import UserError
from ganeum.runtime.threads import limit_blas_threads
from ganeum.splitters.assignment import merge_groups
from ganeum.stats.sampling import sample_from
from ganeum.tables.table import Column
from ganeum.tasks import LabeledTable, Target

MIN_GROUP_COUNT = 3  # one each for training, validation and testing
MAX_LEAKAGE_SAMPLE_SIZE = 20_000

type Profiles = dict[str, ColumnProfile]


@dataclass(frozen=True, eq=False)
class ScreeningResult:
    candidate_columns: tuple[Column, ...]  # all that the user did not ignore
    used_columns: tuple[Column, ...]
    strengths: dict[str, float]  # of each used column alone
    groups: IntArray | None
    group_column: str | None  # None if the groups only keep duplicates together
    time_column: ColumnProfile | None
    findings: tuple[Finding, ...]


@limit_blas_threads()
def screen_columns(labeled: LabeledTable, roles: ColumnRoles) -> ScreeningResult:
    y, task, findings = labeled.y, labeled.target.task, []
    row_indices = np.arange(len(y))
    profiles = {column.name: ColumnProfile(column) for column in labeled.table.columns}
    remaining = {name: profile for name, profile in profiles.items() if name not in roles.ignored}
    candidate_columns = tuple(profile.column for profile in remaining.values())

    def exclude_columns(names: Collection[str]) -> list[str]:
        names = [name for name in names if name in remaining and name not in roles.kept]
        for name in names:
            del remaining[name]
        return names

    names = [name for name, profile in remaining.items() if constant.is_constant(profile)]
    if names := exclude_columns(names):
        findings.append(constant.build_finding(names))

    # Duplicate rows make every column appear to repeat, so examine only the first of each.
    non_identifiers = [
        profile
        for profile in remaining.values()
        if profile.distinct_count < len(y) or not identifiers.is_identifier(profile)
    ]
    original_indices = duplicates.find_original_rows(non_identifiers or list(remaining.values()), y)
    unique_indices = np.flatnonzero(original_indices == row_indices)
    deduplicated = {name: profile.take(unique_indices) for name, profile in remaining.items()}

    # An ignored identifier still defines groups.
    ignored_ids = filter(column_names.suggests_id, roles.ignored)
    candidates = deduplicated | {name: profiles[name].take(unique_indices) for name in ignored_ids}
    groupings = _find_groupings(profiles, candidates, y[unique_indices], task.class_count, roles)
    row_groups, group_names = _merge_groupings(groupings)
    if row_groups is not None:
        exclude_columns([name for name in group_names if name != roles.time])
        group_count = len(np.unique(row_groups))
        findings.append(groups.build_finding(group_names, group_count, roles.group is not None))

    names = [
        name
        for name in remaining
        if _is_single_valued(remaining[name]) and identifiers.is_identifier(deduplicated[name])
    ]
    if len(names) == len(remaining) and not set(names) & set(roles.kept):
        names = [name for name in names if not identifiers.may_be_measurement(deduplicated[name])]
    if names := exclude_columns(names):
        findings.append(identifiers.build_finding(names))
    if not remaining:
        raise _build_no_features_error(findings)

    sampled_indices = sample_from(unique_indices, MAX_LEAKAGE_SAMPLE_SIZE)
    sample = {name: profile.take(sampled_indices) for name, profile in remaining.items()}
    sample_y = y[sampled_indices]
    leak_names, leak_findings = _find_leaks(sample, sample_y, labeled.target, roles.kept)
    exclude_columns(leak_names)
    findings += leak_findings

    original_indices = duplicates.find_original_rows(list(remaining.values()), y)
    if not roles.splits_by_row and (
        duplicate_count := int((original_indices != row_indices).sum())
    ):
        merged = (
            original_indices if row_groups is None else merge_groups(row_groups, original_indices)
        )
        if _can_split(merged):
            row_groups = merged
            findings.append(duplicates.build_finding(duplicate_count))

    # A leak that remains has its own finding, so it is not also reported as a strong column.
    reported_leaks = {name for finding in leak_findings for name in finding.columns}
    strengths = dict.fromkeys(remaining, 0.0) | {
        name: compute_strength(sample[name], sample_y, task)
        for name in remaining
        if name not in reported_leaks
    }
    return ScreeningResult(
        candidate_columns,
        used_columns=tuple(profile.column for profile in remaining.values()),
        strengths=strengths,
        groups=row_groups,
        group_column=group_names[0] if group_names else None,
        time_column=_resolve_time_column(profiles, remaining, roles),
        findings=tuple(findings),
    )


def _is_single_valued(profile: ColumnProfile) -> bool:
    """The combinations in a multiple-choice column are neither groups nor identifiers."""
    return not profile.column.format.option_separator


def _find_groupings(
    profiles: Profiles, candidates: Profiles, y: FloatArray, class_count: int, roles: ColumnRoles
) -> dict[str, IntArray]:
    """Return each group column's groups for all rows. `y` belongs to the rows of `candidates`."""
    if roles.group is not None:
        profile = profiles[roles.group]
        if profile.distinct_count < MIN_GROUP_COUNT:
            message = _('{option} needs at least {min_count} groups, but "{name}" has {count}.')
            counts = {"min_count": MIN_GROUP_COUNT, "count": profile.distinct_count}
            raise UserError(message.format(option=GROUP, name=profile.name, **counts))
        return {profile.name: profile.to_groups()}
    if roles.splits_by_row:
        return {}
    eligible = list(filter(_is_single_valued, candidates.values()))
    groupings = {
        name: (groups.strip_suffixes(profiles[name]) if uses_prefix else profiles[name]).to_groups()
        for name, uses_prefix in groups.find_group_columns(eligible, y, class_count)
        if name not in roles.kept and name != roles.time
    }
    # If no other column remains, this one is the feature and does not define groups.
    return groupings if candidates.keys() - groupings.keys() - set(roles.ignored) else {}


def _merge_groupings(groupings: dict[str, IntArray]) -> tuple[IntArray | None, list[str]]:
    """Apply every grouping that still leaves the table splittable. Return their names too."""
    row_groups, names = None, []
    for name, grouping in groupings.items():
        merged = grouping if row_groups is None else merge_groups(row_groups, grouping)
        if row_groups is None or _can_split(merged):
            row_groups = merged
            names.append(name)
    return row_groups, names


def _can_split(row_groups: IntArray) -> bool:
    sizes = np.unique(row_groups, return_counts=True)[1]
    return len(sizes) >= MIN_GROUP_COUNT and int(sizes.max()) <= len(row_groups) / 2


def _find_leaks(
    profiles: Profiles, y: FloatArray, target: Target, kept_names: Collection[str]
) -> tuple[list[str], list[Finding]]:
    """Return the columns to exclude, and the findings."""
    direct = [name for name in profiles if leakage.detect_target_leakage(profiles[name], y, target)]
    terms = find_formula_columns([profiles[name] for name in profiles if name not in direct], y)
    if len(direct) + len(terms) == len(profiles):
        if direct and terms:  # Exclude the copy; only the formula's terms then remain.
            retained_finding = leakage.build_retained_finding(terms, is_requested=False)
            return direct, [leakage.build_finding(direct, is_formula=False), retained_finding]
        return [], [leakage.build_retained_finding(direct + terms, is_requested=False)]
    findings = []
    for names, is_formula in ((direct, False), (terms, True)):
        if excluded := [name for name in names if name not in kept_names]:
            findings.append(leakage.build_finding(excluded, is_formula))
    retained = [name for name in direct if name in kept_names]
    if set(terms) <= set(kept_names):
        retained += terms
    if retained:
        findings.append(leakage.build_retained_finding(retained, is_requested=True))
    return direct + terms, findings


def _resolve_time_column(
    profiles: Profiles, remaining: Profiles, roles: ColumnRoles
) -> ColumnProfile | None:
    if roles.time is None:
        return None if roles.splits_by_row else find_time_column(list(remaining.values()))
    profile = profiles[roles.time]
    if not profile.present_count:
        message = _('Column "{name}" is empty. Name one that has values.')
        raise UserError(message.format(name=roles.time))
    if profile.numbers is None:
        message = _('{time} needs dates or numbers, but "{name}" holds text. Set it with {kinds}.')
        raise UserError(message.format(time=TIME, name=roles.time, kinds=KINDS))
    return profile


def _build_no_features_error(findings: list[Finding]) -> UserError:
    names = [name for finding in findings for name in finding.columns]
    if not names:
        return UserError(_("There is no column to predict from, only the target."))
    message = _(
        "There is no column to predict from: {names} are identifiers or constants. Add columns, "
        "use one anyway with {keep}, or read it as text with {kinds}."
    )
    return UserError(message.format(names=format_list(names), keep=KEEP, kinds=KINDS))
