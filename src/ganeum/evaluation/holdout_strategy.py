"""Whether the single split of `train` and the labs is by rows, by groups or by time."""

from dataclasses import replace
from typing import Literal

import numpy as np

from ganeum.checks import time_order
from ganeum.checks.finding import UNDO_EXCLUSION, Finding
from ganeum.datasets.dataset import Dataset
from ganeum.evaluation.preparation import PreparedTable, build_too_few_times_error
from ganeum.i18n import _
from ganeum.i18n.notes import Note
from ganeum.runtime.arrays import FloatArray, IntArray
from ganeum.runtime.serialization import json_field, record

MIN_DISTINCT_TIME_COUNT = 3  # one each for training, validation and testing
# Whole groups can be put in time order only if each spans at most this fraction of the timeline.
MAX_ORDERABLE_GROUP_SPAN = 0.1


@record
class HoldoutStrategy:
    """Duplicate rows stay together in every kind of split, unless the options say otherwise."""

    kind: Literal["rows", "groups", "time"] = json_field("kind")
    column: str | None = json_field("column")


def choose_holdout_strategy(
    prepared: PreparedTable,
) -> tuple[Dataset, HoldoutStrategy, tuple[Finding, ...]]:
    """Return the dataset for `split_holdout`, its strategy, and the findings that describe both.

    One split cannot compare a shuffled test with a forward one, so it always respects time.
    If the groups overlap in time, no split can test on both new groups and later rows. The groups
    then take precedence, unless the user named a time column and no group column.
    """
    dataset, findings = prepared.timed_dataset, prepared.screening.findings
    group_name, time_column = prepared.screening.group_column, prepared.screening.time_column
    group_split = HoldoutStrategy("rows" if group_name is None else "groups", group_name)
    if time_column is None or dataset.times is None:
        return dataset, group_split, findings
    if time_column.distinct_count < MIN_DISTINCT_TIME_COUNT:
        raise build_too_few_times_error(time_column.name)
    if prepared.roles.time is None:
        findings += (time_order.build_holdout_finding(time_column.name),)
    else:
        findings += (time_order.build_requested_finding(time_column.name),)
    time_split = HoldoutStrategy("time", time_column.name)
    if (
        dataset.groups is None
        or _compute_mean_span(dataset.groups, dataset.times) <= MAX_ORDERABLE_GROUP_SPAN
    ):
        return dataset, time_split, findings
    if group_name is not None and prepared.roles.group is None and prepared.roles.time is not None:
        replacement = _build_known_groups_finding(group_name)
        return replace(dataset, groups=None), time_split, _replace_finding(findings, replacement)
    replacement = _build_overlap_finding(time_column.name, prepared.roles.time is not None)
    return replace(dataset, times=None), group_split, _replace_finding(findings, replacement)


def _compute_mean_span(groups: IntArray, times: FloatArray) -> float:
    """Return the fraction of all rows that lie within a group's period, averaged over the rows."""
    is_dated = ~np.isnan(times)
    group_indices = np.unique(groups[is_dated], return_inverse=True)[1]
    quantiles = np.searchsorted(np.sort(times[is_dated]), times[is_dated]) / len(group_indices)
    starts, ends = np.ones(group_indices.max() + 1), np.zeros(group_indices.max() + 1)
    np.minimum.at(starts, group_indices, quantiles)
    np.maximum.at(ends, group_indices, quantiles)
    return float((ends - starts)[group_indices].mean())


def _replace_finding(findings: tuple[Finding, ...], replacement: Finding) -> tuple[Finding, ...]:
    return tuple(
        replace(replacement, columns=finding.columns)
        if finding.code == replacement.code
        else finding
        for finding in findings
    )


def _build_known_groups_finding(name: str) -> Finding:
    message = _(
        'Left out "{name}", which ties rows into groups. The test rows are later rows of the same '
        "groups, so the score does not hold for new groups (undo: {undo})."
    ).format(name=name, undo=UNDO_EXCLUSION)
    return Finding("groups", (name,), Note(message), is_applied=True, undo=UNDO_EXCLUSION)


def _build_overlap_finding(name: str, is_requested: bool) -> Finding:
    message = _(
        'Not split by "{name}": the groups overlap in time, so the test rows are new groups and '
        "not later rows."
    )
    return Finding("time_order", (name,), Note(message.format(name=name)), is_applied=is_requested)
