"""Extraction of the target from a table: its task, its encoded values and the usable rows."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ganeum.i18n import _
from ganeum.i18n.text import format_list
from ganeum.runtime.arrays import FloatArray, IntArray
from ganeum.runtime.errors import UserError
from ganeum.runtime.serialization import json_field, record
from ganeum.tables.table import Column, Table
from ganeum.tasks.base import Task
from ganeum.tasks.registry import TASK_TYPES, create_task
from ganeum.tasks.target_column import TargetColumn


@record
class Target:
    name: str = json_field("name")
    task_name: str = json_field("task")
    labels: tuple[str, ...] = json_field("labels", default=())
    has_numeric_labels: bool = json_field("numeric", default=False)

    @cached_property
    def task(self) -> Task:
        return create_task(self.task_name, self.labels)

    @property
    def positive(self) -> str | None:
        return self.task.positive_label

    @property
    def is_ordered(self) -> bool:
        """Whether `y` increases with a number in the file."""
        return self.has_numeric_labels or not self.labels


@dataclass(frozen=True, eq=False)
class LabeledTable:
    """The rows that have a usable target. `table` does not include the target column."""

    table: Table
    target: Target
    y: FloatArray  # (rows,) the number, or the index in `target.labels`
    missing_target_count: int  # rows dropped for having no target
    dropped_labels: tuple[str, ...] = ()  # labels dropped for having too few rows

    def take(self, row_indices: IntArray) -> LabeledTable:
        return replace(self, table=self.table.take(row_indices), y=self.y[row_indices])


def extract_target(
    table: Table,
    name: str,
    family: str | None = None,
    positive: str | None = None,
    min_label_count: int = 1,
) -> LabeledTable:
    """Separate column `name` from `table`, and infer its task unless `family` specifies it."""
    column = table.get_column(name)
    table = replace(table, columns=tuple(other for other in table.columns if other is not column))
    if missing_count := column.values.null_count():
        row_indices = np.flatnonzero(column.values.is_not_null().to_numpy())
        table, column = table.take(row_indices), column.take(row_indices)
    _validate_column(column, family)

    target_column = TargetColumn(column, table.line_numbers, family, positive, min_label_count)
    task, y = next(filter(None, (task_type.from_column(target_column) for task_type in TASK_TYPES)))
    target = Target(
        column.name, task.name, task.labels, bool(task.labels) and column.kind == "number"
    )
    labeled = LabeledTable(table, target, y, missing_count)
    if not (is_dropped := np.isnan(y)).any():
        return labeled
    counts = target_column.label_counts
    dropped_labels = counts.get_labels(np.unique(counts.codes[is_dropped]))
    return replace(labeled.take(np.flatnonzero(~is_dropped)), dropped_labels=dropped_labels)


def _validate_column(column: Column, family: str | None) -> None:
    name = column.name
    if not len(column.values):
        raise UserError(_('Column "{name}" is empty. Name one that has values.').format(name=name))
    if column.values.n_unique() == 1:
        message = _('Column "{name}" has only one value, {value}. At least two are needed.')
        raise UserError(message.format(name=name, value=format_list([column.get_labels()[0]])))
    if column.kind == "date" and family in (None, "regression"):
        message = _('Column "{name}" holds dates. Predict a number, such as days elapsed, instead.')
        raise UserError(message.format(name=name))
