"""Parsing a lesson's `dashboard` settings with the option specs of the dashboard and `train`."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from ganeum.datasets.examples import example, list_examples
from ganeum.i18n import _
from ganeum.i18n.text import format_list
from ganeum.options import training
from ganeum.options.dashboard import DATA, EXAMPLE_DEFAULTS, X_AXIS, Y_AXIS
from ganeum.options.dataset import KEEP, SPLIT, TARGET
from ganeum.options.evaluation import COST_FN, COST_FP, THRESHOLD
from ganeum.options.spec import OptionSpec
from ganeum.options.training import TrainOptions
from ganeum.runtime.errors import UserError
from ganeum.tables.reading import read_table
from ganeum.tables.table import Table

TRAINING_SPECS: tuple[OptionSpec[Any], ...] = (
    *training.SWEEP_SPECS,
    training.SCALE,
    training.RECIPE,
    training.TEST_SHARE,
    training.PATIENCE,
    training.SHUFFLE,
    training.SCALE_ON_ALL_ROWS,
    COST_FP,
    COST_FN,
    SPLIT,
    KEEP,
)
VIEW_SPECS: tuple[OptionSpec[Any], ...] = (THRESHOLD, X_AXIS, Y_AXIS)  # no effect on training
SPECS_BY_NAME = {spec.name: spec for spec in (DATA, *TRAINING_SPECS, *VIEW_SPECS)}


def parse_dashboard_settings(settings: Mapping[str, str]) -> tuple[str, TrainOptions]:
    """Validate all `settings`, and return the example table's name and the options of `train`."""
    if unknown_names := settings.keys() - SPECS_BY_NAME.keys():
        message = _("The dashboard has no setting {name}. Its settings are: {names}.")
        name = format_list([min(unknown_names)])
        raise UserError(message.format(name=name, names=", ".join(SPECS_BY_NAME)))
    for spec in VIEW_SPECS:
        spec.parse(settings.get(spec.name))
    table_name = DATA.parse(settings.get(DATA.name))
    load_example_table(table_name)  # raises UserError for an unknown name
    values = {
        TARGET.name: list_examples()[table_name].target,
        **EXAMPLE_DEFAULTS.get(table_name, {}),
    }
    values |= {spec.name: settings[spec.name] for spec in TRAINING_SPECS if spec.name in settings}
    if KEEP.name in settings:
        values[KEEP.name] = settings[KEEP.name].split(",")
    return table_name, TrainOptions(**values)


def encode_dashboard_settings(settings: Mapping[str, str]) -> dict[str, str]:
    """Return valid `settings` as URL parameters, which identify a column by its 1-based number."""
    if KEEP.name not in settings:
        return dict(settings)
    table_name, options = parse_dashboard_settings(settings)
    table = load_example_table(table_name)
    numbers = (table.column_names.index(table.get_column(name).name) + 1 for name in options.keep)
    return {**settings, KEEP.name: ",".join(map(str, numbers))}


@cache
def load_example_table(name: str) -> Table:
    return read_table(example(name))
