"""`TrainingPlan`: the runs to train, validated against the limits on time and memory."""

import math
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

from ganeum.checks.finding import Finding
from ganeum.i18n import _
from ganeum.neural.packing import NARROW_LANE_COUNT, LaneLayout
from ganeum.neural.training import MAX_COPIED_CELLS
from ganeum.options.dataset import IGNORE, SPLIT
from ganeum.options.training import (
    EPOCHS,
    HIDDEN,
    INITIAL_SEED,
    LEARNING_RATE,
    RECIPE_DEFAULTS,
    SPLIT_SEED,
    TEST_SHARE,
    TrainOptions,
    get_default_recipe,
)
from ganeum.runtime.errors import UserError
from ganeum.stats.thresholds import Costs
from ganeum.training.method import PartSizes, TrainingMethod
from ganeum.training.problem import TrainingProblem
from ganeum.training.splits import partition_rows

MAX_NARROW_NETWORK_COUNT = 2 * NARROW_LANE_COUNT  # More networks use the wide kernel.

MIN_TRAINING_ROW_COUNT = 2
MAX_WEIGHT_COUNT = 200_000
MAX_INPUT_CELL_COUNT = 50_000_000  # rows times inputs
MAX_HOURS = 6
MAX_STORED_ERROR_COUNT = 50_000_000  # cells times test rows, all stored for the paired tests

# The processor time of one batch for each row and weight slot, and of setting up one run.
SECONDS_PER_STEP = {"classic": 8e-9, "narrow": 1.5e-9, "modern": 4e-9}
SECONDS_PER_RUN = 1e-4


class RunSettings(NamedTuple):
    """One value of each of `SWEEP_SPECS`, in that order."""

    hidden_count: int
    learning_rate: float
    epoch_count: int
    seed: int
    split_seed: int | None  # None keeps the rows in file order.


@dataclass(frozen=True, eq=False)
class TrainingPlan:
    problem: TrainingProblem
    options: TrainOptions  # with the recipe and its defaults filled in
    method: TrainingMethod
    sizes: PartSizes  # of the first split; with groups, those of other splits may differ
    hidden_counts: tuple[int, ...]
    learning_rates: tuple[float, ...]
    epoch_counts: tuple[int, ...]
    seeds: tuple[int, ...]
    split_seeds: tuple[int | None, ...]
    costs: Costs | None

    @property
    def axes(self) -> tuple[tuple[Any, ...], ...]:
        """The values of each field of `RunSettings`."""
        network_axes = self.hidden_counts, self.learning_rates, self.epoch_counts
        return *network_axes, self.seeds, self.split_seeds

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(map(len, self.axes))

    @property
    def run_count(self) -> int:
        return math.prod(self.shape)

    @property
    def has_holdout(self) -> bool:
        return self.sizes.train < len(self.problem)

    @property
    def is_time_ordered(self) -> bool:
        return self.problem.is_time_ordered and self.has_holdout

    @property
    def findings(self) -> list[Finding]:
        """The problem's findings, without those about the split if no row is held out."""
        omitted_codes = () if self.has_holdout else ("duplicates", "time_order")
        return [finding for finding in self.problem.findings if finding.code not in omitted_codes]

    @property
    def estimated_seconds(self) -> float:
        """The processor time, to within a factor of about three."""
        layouts = [self.build_layout(hidden_count) for hidden_count in self.hidden_counts]
        copy_count, split_count = 1 + self.method.perturbation_count, len(self.split_seeds)
        network_count = len(self.learning_rates) * len(self.seeds) * split_count * copy_count
        batch_count = math.ceil(network_count / layouts[0].lane_count)
        if self.problem.input_cell_count > MAX_COPIED_CELLS:  # A batch then holds one split.
            batch_count = max(batch_count, split_count)
        if self.problem.input_cell_count > get_max_copied_cells(network_count // split_count):
            batch_count = max(batch_count, split_count * copy_count)
        recipe = self.method.recipe
        is_narrow = recipe == "classic" and network_count / batch_count <= NARROW_LANE_COUNT
        slot_count = sum(layout.slot_count + 10 for layout in layouts)
        step_count = batch_count * len(self.problem) * sum(self.epoch_counts) * slot_count
        seconds_per_step = SECONDS_PER_STEP["narrow" if is_narrow else recipe]
        return step_count * seconds_per_step + self.run_count * SECONDS_PER_RUN

    def list_run_settings(self) -> list[RunSettings]:
        return list(map(RunSettings._make, product(*self.axes)))

    def build_layout(self, hidden_count: int) -> LaneLayout:
        output_count = self.problem.scoring.count_outputs(self.method.recipe)
        return LaneLayout(self.method.recipe, self.problem.input_count, hidden_count, output_count)


def build_plan(problem: TrainingProblem, options: TrainOptions) -> TrainingPlan:
    """Validate `options` against `problem`, without training anything."""
    recipe = options.recipe or get_default_recipe(problem.target.task.family)
    defaults = RECIPE_DEFAULTS[recipe]
    hidden_counts = options.hidden_counts or (defaults.hidden_count,)
    learning_rates = options.learning_rates or (defaults.learning_rate,)
    split_seeds = options.split_seeds if options.is_shuffled else (None,)
    method = TrainingMethod(
        recipe,
        options.scale,
        options.is_scaled_on_all_rows,
        options.test_fraction,
        options.perturbation_count,
        options.patience,
    )
    plan = TrainingPlan(
        problem,
        options.replace(
            recipe=recipe,
            hidden=hidden_counts,
            lr=learning_rates,
            split_seed=split_seeds,
            shuffle=True,  # `split_seed` now holds this choice.
        ),
        method,
        _compute_part_sizes(problem, method, split_seeds[0]),
        hidden_counts,
        learning_rates,
        options.epoch_counts,
        options.seeds,
        split_seeds,
        problem.target.task.resolve_costs(options),
    )
    _validate_split(plan)
    _validate_size(plan)
    return plan


def get_max_copied_cells(network_count: int) -> int:
    """Return the largest input matrix that each network may copy in order to share a batch."""
    return MAX_COPIED_CELLS * (40 if network_count <= MAX_NARROW_NETWORK_COUNT else 1)


def count_weights(input_count: int, hidden_count: int, output_count: int) -> int:
    return (input_count + 1) * hidden_count + (hidden_count + 1) * output_count


def _compute_part_sizes(
    problem: TrainingProblem, method: TrainingMethod, split_seed: int | None
) -> PartSizes:
    nominal_sizes = method.compute_nominal_sizes(len(problem))
    if problem.has_independent_rows or nominal_sizes.train < MIN_TRAINING_ROW_COUNT:
        return nominal_sizes
    return partition_rows(problem.dataset, method, [split_seed])[1][0]


def _validate_split(plan: TrainingPlan) -> None:
    if plan.sizes.train < MIN_TRAINING_ROW_COUNT:
        message = _(
            "Only {training_count} of the {row_count} rows would train the net, and it needs "
            "{min_count}. Add rows, or lower {option}."
        )
        raise UserError(
            message.format(
                training_count=plan.sizes.train,
                row_count=len(plan.problem),
                min_count=MIN_TRAINING_ROW_COUNT,
                option=TEST_SHARE,
            )
        )
    if plan.is_time_ordered and len(plan.split_seeds) > 1:
        message = _(
            'The latest rows by "{name}" are the test rows, so every value of {split_seed} gives '
            "the same split. Vary {seed} instead, or ignore the time order with {split}."
        )
        raise UserError(
            message.format(
                name=plan.problem.split.column,
                split_seed=SPLIT_SEED,
                seed=INITIAL_SEED,
                split=SPLIT.format_usage("rows"),
            )
        )


def _validate_size(plan: TrainingPlan) -> None:
    problem, layout = plan.problem, plan.build_layout(max(plan.hidden_counts))
    if problem.input_cell_count > MAX_INPUT_CELL_COUNT:
        message = _(
            "The table has {input_count:,} inputs for each of {row_count:,} rows, and the limit is "
            "{limit:,} numbers. Use fewer rows, or exclude columns with {option}."
        )
        counts = {"input_count": problem.input_count, "row_count": len(problem)}
        raise UserError(message.format(**counts, limit=MAX_INPUT_CELL_COUNT, option=IGNORE))
    weight_count = count_weights(layout.feature_count, layout.hidden_count, layout.output_count)
    if weight_count > MAX_WEIGHT_COUNT:
        message = _(
            "This net would have {count:,} weights, and the limit is {limit:,}. Lower {hidden}, or "
            "exclude columns with {ignore}."
        )
        raise UserError(
            message.format(count=weight_count, limit=MAX_WEIGHT_COUNT, hidden=HIDDEN, ignore=IGNORE)
        )
    if (hours := plan.estimated_seconds / 3600) > MAX_HOURS:
        message = _(
            "This would take about {hours:,.0f} hours of processor time (runs: {count:,}), and the "
            "limit is {limit} hours. Use fewer runs, epochs or hidden units."
        )
        raise UserError(message.format(hours=hours, count=plan.run_count, limit=MAX_HOURS))
    cell_count = math.prod(plan.shape[:3])
    if cell_count * plan.sizes.test > MAX_STORED_ERROR_COUNT:
        message = _(
            "This sweep compares {count:,} settings, and the limit for this table is {limit:,}. "
            "Shorten {hidden}, {lr} or {epochs}."
        )
        limit = MAX_STORED_ERROR_COUNT // plan.sizes.test
        specs = {"hidden": HIDDEN, "lr": LEARNING_RATE, "epochs": EPOCHS}
        raise UserError(message.format(count=cell_count, limit=limit, **specs))
