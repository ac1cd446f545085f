"""The controls for `DatasetOptions`, which the evaluation, the dashboard and the labs share."""

from collections.abc import Mapping
from weakref import WeakKeyDictionary

from ganeum.options.dataset import GROUP, IGNORE, KEEP, POSITIVE, SPLIT, TASK, TIME
from ganeum.tables.table import Table
from ganeum.tasks import Target, extract_target
from ganeum.web.forms import FormControl
from ganeum.web.table_sources import TableSource

TASK_CONTROL = FormControl(TASK, reloads_page=True)

# Every slider movement needs the target. The inner key is (column name, `task` option).
_target_cache: WeakKeyDictionary[Table, dict[tuple[str, str | None], Target]] = WeakKeyDictionary()


def resolve_target(source: TableSource, values: Mapping[str, str]) -> Target:
    """Return the target with its default positive label. Raise UserError if it is unusable."""
    cache_key = (source.target, TASK_CONTROL.parse(values))
    targets = _target_cache.setdefault(source.table, {})
    if cache_key not in targets:
        targets[cache_key] = extract_target(source.table, *cache_key).target
    return targets[cache_key]


def build_task_controls(target: Target | None) -> list[FormControl]:
    """`target` is None if the selected column cannot be a target."""
    if target is None or target.positive is None:
        return [TASK_CONTROL]
    codes = {"other": target.labels[0]}
    return [TASK_CONTROL, FormControl(POSITIVE, codes=codes, empty_label=target.positive)]


def build_column_controls(source: TableSource) -> list[FormControl]:
    """Return the controls that assign column roles and override the checks."""
    codes = source.input_columns
    return [
        FormControl(SPLIT),
        *(FormControl(spec, codes=codes) for spec in (GROUP, TIME, IGNORE, KEEP)),
    ]
