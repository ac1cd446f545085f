"""The options of `train`, which the dashboard and lessons share."""

import math
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from ganeum.i18n import _
from ganeum.options.dataset import DatasetOptions
from ganeum.options.evaluation import CostOptions
from ganeum.options.general import JOBS, MAX_SEED, SEED
from ganeum.options.spec import OptionSpec, get_interface
from ganeum.options.types import Boolean, Choice, ColumnName, Integer, Number, NumberList
from ganeum.runtime.errors import UserError

type RecipeName = Literal["classic", "modern"]

MAX_RUN_COUNT = 250_000
MAX_EPOCH_COUNT = 1_000_000
NO_SHUFFLE = "none"  # the split seed that keeps the rows in file order


class RecipeDefaults(NamedTuple):
    hidden_count: int
    learning_rate: float


RECIPE_DEFAULTS = {"classic": RecipeDefaults(3, 0.5), "modern": RecipeDefaults(16, 0.01)}


def get_default_recipe(task_name: str) -> RecipeName:
    return "classic" if task_name == "binary" else "modern"


@dataclass(frozen=True)
class SplitSeedList(NumberList):
    """Seeds, or `none` for no shuffle, which parses to `(None,)`."""

    def parse(self, value: Any) -> tuple[Any, ...]:
        if isinstance(value, str | tuple) and value in (NO_SHUFFLE, (None,)):
            return (None,)
        return super().parse(value)

    def describe(self) -> str:
        return _("none, or {seeds}").format(seeds=super().describe())

    def format(self, value: Any) -> str:
        return NO_SHUFFLE if value == (None,) else super().format(value)


def _build_sweep_list(item_type: Number) -> NumberList:
    return NumberList(item_type, MAX_RUN_COUNT, is_unique=True)


def _describe_recipe_defaults(template: str, attribute: str) -> str:
    values = {name: getattr(defaults, attribute) for name, defaults in RECIPE_DEFAULTS.items()}
    return template.format(**values)


HIDDEN = OptionSpec[tuple[int, ...] | None](
    "hidden",
    _build_sweep_list(Integer(1, 4096)),
    lambda: _("Hidden units"),
    default=None,  # see RECIPE_DEFAULTS
    help=lambda: _describe_recipe_defaults(
        _("Hidden units: {classic} in the classic recipe, {modern} in the modern."), "hidden_count"
    ),
)
LEARNING_RATE = OptionSpec[tuple[float, ...] | None](
    "lr",
    _build_sweep_list(Number(0, 1e12, excludes_minimum=True)),
    lambda: _("Learning rate"),
    default=None,  # see RECIPE_DEFAULTS
    help=lambda: _describe_recipe_defaults(
        _("Learning rate: {classic} in the classic recipe, {modern} in the modern."),
        "learning_rate",
    ),
)
EPOCHS = OptionSpec[tuple[int, ...]](
    "epochs",
    _build_sweep_list(Integer(1, MAX_EPOCH_COUNT)),
    lambda: _("Epochs"),
    default=(300,),
    help=lambda: _("Passes over the training rows."),
    reproduced="always",
)
INITIAL_SEED = OptionSpec[tuple[int, ...]](
    SEED.name,
    _build_sweep_list(Integer(0, MAX_SEED)),
    lambda: _("Starting seed"),
    default=(1,),
    help=lambda: _("The seed of the starting weights."),
    reproduced="always",
)
SPLIT_SEED = OptionSpec[tuple[int | None, ...]](
    "split_seed",
    SplitSeedList(Integer(0, MAX_SEED), MAX_RUN_COUNT, is_unique=True),
    lambda: _("Split seed"),
    default=(150,),
    help=lambda: _("The seed of the shuffle before the split, or none for no shuffle."),
    reproduced="always",
)
TEST_SHARE = OptionSpec[float](
    "test_share",
    Number(0, 1, excludes_maximum=True),
    lambda: _("Share of test rows"),
    default=0.3,
    help=lambda: _("The share of rows kept for testing; 0 tests nothing."),
    metavar="SHARE",
    reproduced="always",
)
SHUFFLE = OptionSpec[bool](
    "shuffle",
    Boolean(),
    lambda: _("Shuffle the rows"),
    default=True,
    help=lambda: _("Whether to shuffle the rows before splitting."),
)
RECIPE = OptionSpec[RecipeName | None](
    "recipe",
    Choice(
        {
            "classic": lambda: _("Classic: sigmoid, SGD"),
            "modern": lambda: _("Modern: ReLU, AdamW"),
        }
    ),
    lambda: _("Recipe"),
    default=None,  # see get_default_recipe
    help=lambda: _("By default classic for two labels, and modern otherwise."),
)
SCALE = OptionSpec[Literal["minmax", "zscore", "none"]](
    "scale",
    Choice(
        {
            "minmax": lambda: _("Min-max"),
            "zscore": lambda: _("Z-score"),
            "none": lambda: _("No scaling"),
        }
    ),
    lambda: _("Scaling"),
    default="minmax",
    help=lambda: _("How to scale the inputs."),
    reproduced="always",
)
SCALE_ON_ALL_ROWS = OptionSpec[bool](
    "scale_on_all_rows",
    Boolean(),
    lambda: _("Scale on all rows (a leak)"),
    default=False,
    help=lambda: _("Leak on purpose: scale by the test rows too."),
)
TWINS = OptionSpec[int](
    "twins",
    Integer(0, 10),
    lambda: _("Twin runs"),
    default=2,
    help=lambda: _("Twin runs that check stability; 0 skips them."),
    reproduced="always",
)
PATIENCE = OptionSpec[int | None](
    "patience",
    Integer(1, MAX_EPOCH_COUNT),
    lambda: _("Early stopping"),
    default=None,
    help=lambda: _("Stop after this many epochs without a better validation loss."),
)
NEIGHBORS = OptionSpec[tuple[int, ...]](
    "k",
    _build_sweep_list(Integer(1, 1000)),
    lambda: _("Neighbours (k)"),
    default=(1, 3, 5, 9, 15, 25),
    help=lambda: _("Numbers of neighbours for the k-NN comparison."),
)
TRUE_LABELS = OptionSpec[str | None](
    "true_labels",
    ColumnName(),
    lambda: _("True labels"),
    default=None,
    help=lambda: _("A column of true labels, for the exact ceiling."),
)

SWEEP_SPECS: tuple[OptionSpec[Any], ...] = (HIDDEN, LEARNING_RATE, EPOCHS, INITIAL_SEED, SPLIT_SEED)
"""A sweep runs every combination of these options. The last varies fastest."""


class ProblemOptions(DatasetOptions):
    """The options that `prepare_problem` depends on."""

    true_labels = TRUE_LABELS


class TrainOptions(CostOptions, ProblemOptions):
    hidden_counts = HIDDEN
    learning_rates = LEARNING_RATE
    epoch_counts = EPOCHS
    seeds = INITIAL_SEED
    split_seeds = SPLIT_SEED
    test_fraction = TEST_SHARE
    is_shuffled = SHUFFLE
    recipe = RECIPE
    scale = SCALE
    is_scaled_on_all_rows = SCALE_ON_ALL_ROWS
    perturbation_count = TWINS
    patience = PATIENCE
    neighbor_counts = NEIGHBORS
    job_count = JOBS

    def __init__(self, /, **values: object) -> None:
        # In Python `split_seed=None` means no shuffle. Elsewhere None is an absent option.
        if values.get(SPLIT_SEED.name, NO_SHUFFLE) is None and get_interface() == "python":
            values[SPLIT_SEED.name] = NO_SHUFFLE
        super().__init__(**values)

    @property
    def problem_options(self) -> ProblemOptions:
        """Equal for all options that can share one prepared problem."""
        return ProblemOptions(**{name: self.get_value(name) for name in ProblemOptions.get_specs()})

    def validate(self) -> None:
        super().validate()
        if not self.is_shuffled and len(self.split_seeds) > 1:
            message = _("With {no_shuffle} there is only one split. Give {option} one value.")
            no_shuffle = SHUFFLE.format_usage(False)
            raise UserError(message.format(no_shuffle=no_shuffle, option=SPLIT_SEED))
        run_count = math.prod(len(self.get_value(spec.name) or [None]) for spec in SWEEP_SPECS)
        if run_count > MAX_RUN_COUNT:
            message = _(
                "This sweep has {count:,} runs, and the limit is {limit:,}. Shorten a list."
            )
            raise UserError(message.format(count=run_count, limit=MAX_RUN_COUNT))


def narrow_to_single_value(spec: OptionSpec[Any], **bounds: float) -> OptionSpec[Any]:
    """Return one of `SWEEP_SPECS` for a single number, optionally with other `bounds`."""
    assert isinstance(spec.value_type, NumberList)
    item_type = replace(spec.value_type.item_type, **bounds)  # type: ignore[arg-type]
    return replace(spec, value_type=item_type, default=spec.default and spec.default[0])
