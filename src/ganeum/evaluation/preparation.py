"""`prepare_dataset`: how every command that trains turns a table into a checked dataset."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from ganeum.checks.column_roles import ColumnRoles, resolve_column_roles
from ganeum.checks.missing_code import check_missing_codes
from ganeum.checks.screening import ScreeningResult, screen_columns
from ganeum.datasets.dataset import Dataset
from ganeum.datasets.features import build_features
from ganeum.i18n import _
from ganeum.options.dataset import TIME, DatasetOptions
from ganeum.runtime.errors import UserError
from ganeum.stats.sampling import sample_indices
from ganeum.tables.table import Table
from ganeum.tasks import LabeledTable, Target, extract_target


@dataclass(frozen=True, eq=False)
class PreparedTable:
    labeled: LabeledTable  # with the same rows as `dataset`
    labeled_row_count: int  # before any subsampling
    roles: ColumnRoles
    screening: ScreeningResult
    dataset: Dataset  # with groups, and without times

    @property
    def target(self) -> Target:
        return self.labeled.target

    @property
    def timed_dataset(self) -> Dataset:
        """`dataset`, with its times if the table has a time column."""
        if (time_column := self.screening.time_column) is None:
            return self.dataset
        return replace(self.dataset, times=time_column.numbers)


def prepare_dataset(
    table: Table,
    options: DatasetOptions,
    *,
    min_label_count: int = 1,
    min_row_count: int = 1,
    max_row_count: int | None = None,
    seed: int = 0,
    excluded_columns: Collection[str] = (),
) -> PreparedTable:
    """Extract the target, run the checks and build the features. Nothing is fitted.

    Rows of a label with fewer than `min_label_count` rows are dropped. A table with more than
    `max_row_count` rows is sampled by `seed`. `excluded_columns` are exact names that the caller
    cannot use as features.
    """
    roles = resolve_column_roles(table, options)
    roles = replace(roles, ignored=(*roles.ignored, *excluded_columns))
    labeled = extract_target(table, options.target, options.task, options.positive, min_label_count)
    if (row_count := len(labeled.y)) < min_row_count:
        message = _(
            "The table has {count} usable rows, and at least {min_count} are needed. Add rows."
        )
        raise UserError(message.format(count=row_count, min_count=min_row_count))
    if max_row_count is not None and row_count > max_row_count:
        labeled = labeled.take(sample_indices(row_count, max_row_count, seed))
    screening = screen_columns(labeled, roles)
    read_columns = (table.get_column(options.target), *screening.candidate_columns)
    if finding := check_missing_codes(read_columns):
        screening = replace(screening, findings=(finding, *screening.findings))
    features = build_features(screening.used_columns)
    dataset = Dataset(features, labeled.y, labeled.target.task, screening.groups)
    return PreparedTable(labeled, row_count, roles, screening, dataset)


def build_too_few_times_error(name: str) -> UserError:
    message = _('Column "{name}" has too few distinct times for a forward test. Remove {option}.')
    return UserError(message.format(name=name, option=TIME))
