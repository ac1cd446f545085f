"""Splits within one fit's training rows, for cross-fitting and early stopping."""

from typing import NamedTuple

import numpy as np

from ganeum.datasets.dataset import Dataset
from ganeum.runtime.arrays import BoolArray, IntArray

MAX_VALIDATION_ROW_COUNT = 2_000


class ValidationSplits(NamedTuple):
    validation_indices: IntArray  # (models, validation rows)
    is_excluded: BoolArray  # (models, rows): the rows that a model must not train on


def assign_cross_fitting_parts(dataset: Dataset, part_count: int, seed: int) -> IntArray:
    """Return each row's part. With times, a part is a contiguous period."""
    parts = np.empty(len(dataset), np.intp)
    parts[_order_rows(dataset, seed)] = np.arange(len(dataset)) * part_count // len(dataset)
    if dataset.groups is None:
        return parts
    _, first_rows, group_indices = np.unique(dataset.groups, return_index=True, return_inverse=True)
    return parts[first_rows][group_indices]


def select_validation_rows(
    dataset: Dataset, model_count: int, fraction: float, seed: int
) -> ValidationSplits:
    """Give each of `model_count` models its own validation rows; with times, the latest rows.

    The rest of a validation row's group is excluded too, unless that would exclude half the rows.
    """
    row_count = len(dataset)
    size = min(max(int(row_count * fraction), 1), MAX_VALIDATION_ROW_COUNT)
    starts = np.arange(model_count) * row_count // model_count
    if dataset.times is not None:
        starts[:] = row_count - size
    indices = _order_rows(dataset, seed)[(starts[:, None] + np.arange(size)) % row_count]
    is_excluded = np.zeros((model_count, row_count), bool)
    np.put_along_axis(is_excluded, indices, True, axis=1)
    if dataset.groups is not None:
        group_indices = np.unique(dataset.groups, return_inverse=True)[1]
        is_validation_group = np.zeros_like(is_excluded)
        np.put_along_axis(is_validation_group, group_indices[indices], True, axis=1)
        by_group = is_validation_group[:, group_indices]
        is_excluded = np.where(by_group.mean(axis=1, keepdims=True) <= 0.5, by_group, is_excluded)
    return ValidationSplits(indices, is_excluded)


def _order_rows(dataset: Dataset, seed: int) -> IntArray:
    """Order the rows by time, or else randomly with each group's rows adjacent."""
    if dataset.times is not None:
        return np.argsort(dataset.times, kind="stable")
    permutation = np.random.default_rng(seed).permutation(len(dataset))
    if dataset.groups is None:
        return permutation
    return np.argsort(permutation[np.unique(dataset.groups, return_inverse=True)[1]], kind="stable")
