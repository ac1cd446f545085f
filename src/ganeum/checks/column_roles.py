"""`ColumnRoles`: what the user specified about the columns, resolved to their exact names."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from ganeum.i18n import _
from ganeum.options.dataset import GROUP, IGNORE, KEEP, TIME, DatasetOptions
from ganeum.options.spec import OptionSpec
from ganeum.runtime.errors import UserError
from ganeum.tables.table import Table


@dataclass(frozen=True)
class ColumnRoles:
    ignored: tuple[str, ...] = ()
    kept: tuple[str, ...] = ()
    group: str | None = None
    time: str | None = None
    splits_by_row: bool = False


def resolve_column_roles(table: Table, options: DatasetOptions) -> ColumnRoles:
    def resolve_all(option: OptionSpec[Any], names: Iterable[str]) -> tuple[str, ...]:
        return tuple(resolve_feature_name(table, options.target, option, name) for name in names)

    def resolve_optional(option: OptionSpec[Any], name: str | None) -> str | None:
        return None if name is None else resolve_feature_name(table, options.target, option, name)

    ignored, kept = resolve_all(IGNORE, options.ignore), resolve_all(KEEP, options.keep)
    if conflicts := set(ignored) & set(kept):
        message = _('Column "{name}" is named by both {ignore} and {keep}.')
        raise UserError(message.format(name=min(conflicts), ignore=IGNORE, keep=KEEP))
    group, time = resolve_optional(GROUP, options.group), resolve_optional(TIME, options.time)
    return ColumnRoles(ignored, kept, group, time, splits_by_row=options.split == "rows")


def resolve_feature_name(table: Table, target: str, option: OptionSpec[Any], name: str) -> str:
    """Return the exact name of the column that `option` names, which must not be the target."""
    column = table.get_column(name)
    if column is table.get_column(target):
        message = _('{option} cannot name the target, "{name}".')
        raise UserError(message.format(option=option, name=target))
    return column.name
