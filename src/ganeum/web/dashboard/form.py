"""The dashboard's controls: `TrainOptions` narrowed to one run, and the display settings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ganeum.i18n import _
from ganeum.options.dashboard import EXAMPLE_DEFAULTS, X_AXIS, Y_AXIS
from ganeum.options.evaluation import COST, COST_FN, COST_FP, THRESHOLD
from ganeum.options.spec import OptionSpec
from ganeum.options.training import (
    EPOCHS,
    HIDDEN,
    INITIAL_SEED,
    LEARNING_RATE,
    PATIENCE,
    RECIPE,
    RECIPE_DEFAULTS,
    SCALE,
    SCALE_ON_ALL_ROWS,
    SHUFFLE,
    SPLIT_SEED,
    TEST_SHARE,
    TRUE_LABELS,
    RecipeName,
    get_default_recipe,
    narrow_to_single_value,
)
from ganeum.options.types import ColumnName
from ganeum.tasks import Target
from ganeum.web.dataset_form import build_column_controls, build_task_controls
from ganeum.web.forms import FormControl
from ganeum.web.table_sources import TableSource

MAX_DASHBOARD_EPOCHS = 100_000
MAX_RECORDED_VALUE_LENGTH = 1000  # bounds the memory of the run history

HIDDEN_STOPS = (1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 16, 24, 32, 48, 64)
RATE_STOPS = (0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 100)
EPOCH_STOPS = (1, 5, 10, 25, 50, 100, 150, 200, 300, 400, 600, 800, 1200, 2000, 3000, 5000)

# The initial state of the threshold explorer, where a cost may be 0. It does not affect training.
THRESHOLD_CONTROLS = [
    FormControl(replace(THRESHOLD, default=0.5)),
    *(
        FormControl(replace(spec, value_type=replace(COST, excludes_minimum=False), default=1.0))
        for spec in (COST_FP, COST_FN)
    ),
]


@dataclass(frozen=True)
class DashboardForm:
    """The controls that determine what is trained, grouped by their position on the page."""

    method_controls: list[FormControl]
    sliders: list[FormControl]
    advanced_controls: list[FormControl]
    dataset_controls: list[FormControl]  # reset when the table or target changes

    @property
    def controls(self) -> list[FormControl]:
        return self.method_controls + self.sliders + self.advanced_controls + self.dataset_controls

    def select_values(self, values: Mapping[str, str]) -> dict[str, str]:
        """Return the form values of these controls, from which the page can restore a run."""
        names = (control.name for control in self.controls)
        return {name: values[name][:MAX_RECORDED_VALUE_LENGTH] for name in names if name in values}


def build_dashboard_form(
    source: TableSource, target: Target | None, values: Mapping[str, str]
) -> DashboardForm:
    """`target` is None if the selected column cannot be a target."""
    default_recipe: RecipeName = (
        "classic" if target is None else get_default_recipe(target.task_name)
    )
    recipe = values.get(RECIPE.name, default_recipe)
    recipe_defaults = RECIPE_DEFAULTS.get(recipe, RECIPE_DEFAULTS[default_recipe])
    hidden = replace(HIDDEN, default=(recipe_defaults.hidden_count,))
    learning_rate = replace(LEARNING_RATE, default=(recipe_defaults.learning_rate,))
    test_share = _apply_example_default(TEST_SHARE, source)
    true_labels = _apply_example_default(TRUE_LABELS, source)
    if true_labels.default == source.target:
        true_labels = TRUE_LABELS
    return DashboardForm(
        method_controls=[
            FormControl(replace(RECIPE, default=default_recipe), reloads_page=True),
            FormControl(SCALE),
        ],
        sliders=[
            _build_slider(hidden, HIDDEN_STOPS),
            _build_slider(learning_rate, RATE_STOPS),
            _build_slider(EPOCHS, EPOCH_STOPS, maximum=MAX_DASHBOARD_EPOCHS),
            _build_slider(INITIAL_SEED, range(1, 21)),
            _build_slider(SPLIT_SEED, range(1, 201)),
        ],
        advanced_controls=[
            FormControl(spec) for spec in (test_share, PATIENCE, SHUFFLE, SCALE_ON_ALL_ROWS)
        ],
        dataset_controls=[
            FormControl(true_labels, codes=source.input_columns, empty_label=_("Not known")),
            *build_task_controls(target),
            *build_column_controls(source),
        ],
    )


def build_axis_controls(source: TableSource) -> list[FormControl]:
    """Return the controls for the decision surface's axes. They parse to column names."""
    kinds = {column.name: column.kind for column in source.table.columns}
    codes = {
        number: name
        for number, name in source.input_columns.items()
        if kinds[name] in ("number", "category")
    }
    specs = (replace(spec, value_type=ColumnName()) for spec in (X_AXIS, Y_AXIS))
    return [FormControl(spec, codes=codes) for spec in specs]


def _apply_example_default(spec: OptionSpec[Any], source: TableSource) -> OptionSpec[Any]:
    return replace(spec, default=EXAMPLE_DEFAULTS.get(source.key, {}).get(spec.name, spec.default))


def _build_slider(spec: OptionSpec[Any], stops: Sequence[float], **bounds: float) -> FormControl:
    return FormControl(narrow_to_single_value(spec, **bounds), slider_stops=stops)
