"""The `train` entry point: prepare the table, plan the runs, and train them."""

from ganeum.options.option_set import accepts_options
from ganeum.options.training import TrainOptions
from ganeum.runtime.progress import ProgressListener, ignore_progress
from ganeum.training.plan import TrainingPlan, build_plan
from ganeum.training.problem import prepare_problem
from ganeum.training.single import SingleRunResult, run_single
from ganeum.training.sweep import SweepResult, run_sweep


@accepts_options(TrainOptions)
def train(
    source: object, *, options: TrainOptions, progress: ProgressListener = ignore_progress
) -> SingleRunResult | SweepResult:
    """Train networks with chosen settings on one split of a file or a frame.

    `hidden`, `lr`, `epochs`, `seed` and `split_seed` each take a number, several numbers, or text
    such as "1..10". One value of each gives a single run; more give a sweep of every combination.
    """
    return run_plan(build_plan(prepare_problem(source, options), options), progress=progress)


def run_plan(
    plan: TrainingPlan, *, progress: ProgressListener = ignore_progress
) -> SingleRunResult | SweepResult:
    if plan.run_count == 1:
        return run_single(plan, progress=progress)
    return run_sweep(plan, progress=progress)
