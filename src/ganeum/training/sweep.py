"""A sweep: every combination of settings and seeds, with tests of which settings really differ."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, Literal, NamedTuple

import numpy as np

from ganeum.evaluation.evaluator import Evaluator
from ganeum.neural.training import load_kernel
from ganeum.runtime.arrays import FloatArray
from ganeum.runtime.progress import ProgressListener, ignore_progress
from ganeum.runtime.serialization import get_json_keys, internal_field, json_field, record
from ganeum.stats.hypothesis_tests import apply_holm_correction
from ganeum.training.chunks import train_chunks
from ganeum.training.diagnoses import diagnose_sweep
from ganeum.training.paired_tests import compare_on_many_splits, compare_on_one_split
from ganeum.training.plan import MAX_NARROW_NETWORK_COUNT, TrainingPlan
from ganeum.training.result import TrainResult
from ganeum.training.runs import RunSummary
from ganeum.training.splits import BaselineScores, EncodedSplit, build_splits
from ganeum.training.variance_analysis import VarianceAnalysis, analyze_variance

CELL_AXIS_COUNT = 3  # The first axes of a plan define a cell; the other two are seeds.
MAX_ROW_ERROR = 1e15  # Sums and squares of float32 errors stay finite.


@record
class SweepCell:
    """One combination of network settings, over every starting seed and split seed."""

    hidden_count: int = json_field("hidden")
    learning_rate: float = json_field("lr")
    epoch_count: int = json_field("epochs")
    score: float = json_field("score")  # the mean over its runs
    min_score: float = json_field("low")  # including the perturbed copies of unstable runs
    max_score: float = json_field("high")
    # The best is selected on the test rows. A tie is not significantly worse than the best.
    verdict: Literal["best", "tie", "worse", "untested"] = json_field("verdict")
    p_value: float | None = json_field("p")  # of a paired test against the best, uncorrected
    unstable_count: int = json_field("unstable")
    saturated_count: int = json_field("saturated")


@dataclass(frozen=True)
class ScoreRank:
    """The numbers of runs whose score is worse than, equal to and better than a given score."""

    worse: int
    same: int
    better: int


class SweepGrid(NamedTuple):
    row_axis: int  # indices into `TrainingPlan.axes`
    column_axis: int
    cells: list[list[SweepCell]]


@record(eq=False, repr=False)
class SweepResult(TrainResult):
    """`runs` and `cells` follow the order of `plan.axes`, of which the last varies fastest."""

    view_module = "training.sweep"

    cells: list[SweepCell] = internal_field()  # `_serialize_header` is faster than `to_json_value`.
    variance: VarianceAnalysis | None = json_field("spread")  # None unless a seed is varied
    # The 2.5th, 50th and 97.5th percentiles of the best cell's scores.
    percentiles: tuple[float, float, float] = json_field("middle")
    scores: FloatArray = internal_field()  # (cells, seeds, split seeds) each `RunSummary.score`
    best_index: int = internal_field()  # into `cells`

    def place_of(self, score: float) -> ScoreRank:
        """Return the rank of `score` among the runs."""
        advantages = (self.scores - score) * self.plan.problem.scoring.metric.sign
        masks = advantages < 0, advantages == 0, advantages > 0
        return ScoreRank(*(int(mask.sum()) for mask in masks))

    def compute_histogram(self, max_bin_count: int) -> tuple[list[int], list[float]]:
        """Return the counts and the bin edges of the best cell's scores."""
        scores, sizes = self.scores[self.best_index], self.plan.sizes
        edges = self.plan.problem.scoring.build_bin_edges(
            float(scores.min()), float(scores.max()), sizes.test or sizes.train, max_bin_count
        )
        return np.histogram(scores, edges)[0].tolist(), edges.tolist()

    def arrange_cells(self) -> SweepGrid:
        """Arrange the cells along two axes. If all three vary, the epochs are the best cell's."""
        shape, axes = self.plan.shape[:CELL_AXIS_COUNT], range(CELL_AXIS_COUNT)
        fixed_axis = max((axis for axis in axes if shape[axis] == 1), default=axes[-1])
        fixed_index = np.unravel_index(self.best_index, shape)[fixed_axis]
        indices = np.moveaxis(np.arange(len(self.cells)).reshape(shape), fixed_axis, 0)[fixed_index]
        row_axis, column_axis = (axis for axis in axes if axis != fixed_axis)
        cells = [[self.cells[index] for index in row] for row in indices.tolist()]
        return SweepGrid(row_axis, column_axis, cells)

    def _serialize_header(self) -> dict[str, Any]:
        keys = get_json_keys(SweepCell).items()
        cells = [{key: getattr(cell, name) for name, key in keys} for cell in self.cells]
        return super()._serialize_header() | {"cells": cells}


def run_sweep(plan: TrainingPlan, *, progress: ProgressListener = ignore_progress) -> SweepResult:
    """Train every run. `progress` is called ten times a second, and may raise to cancel."""
    problem, method = plan.problem, plan.method
    networks_per_width = plan.run_count // len(plan.hidden_counts) * (1 + method.perturbation_count)
    load_kernel(
        method.recipe,
        problem.scoring.count_outputs(method.recipe),
        progress,
        narrow_only=networks_per_width <= MAX_NARROW_NETWORK_COUNT,
    )
    seed_count, split_count = plan.shape[CELL_AXIS_COUNT:]
    cell_count = plan.run_count // (seed_count * split_count)
    runs_by_index: dict[int, RunSummary] = {}
    is_overfit, first_losses = np.zeros(plan.run_count, bool), np.zeros(plan.run_count)
    error_sums = np.zeros((cell_count, plan.sizes.test if split_count == 1 else 0), np.float32)
    for indices, chunk in train_chunks(plan, progress):
        runs_by_index.update(zip(indices.tolist(), chunk.runs, strict=True))
        is_overfit[indices], first_losses[indices] = chunk.is_overfit, chunk.first_losses
        if chunk.test_errors is not None:
            errors = np.fmin(chunk.test_errors, MAX_ROW_ERROR, dtype=np.float32)
            np.add.at(error_sums, indices // seed_count, errors)

    runs = [runs_by_index[index] for index in range(plan.run_count)]
    scores = np.array([run.score for run in runs]).reshape(cell_count, seed_count, split_count)
    best_index = int((problem.scoring.metric.sign * scores.mean(axis=(1, 2))).argmax())
    (first_split,) = build_splits(problem, method, plan.split_seeds[:1])
    p_values = _compare_cells(plan, first_split, scores, error_sums / seed_count, best_index)
    low, median, high = np.percentile(scores[best_index], [2.5, 50, 97.5]).tolist()
    return SweepResult(
        plan=plan,
        runs=runs,
        baseline=_average_baselines(runs[:split_count]),
        diagnoses=diagnose_sweep(plan, first_split, runs, is_overfit, first_losses),
        cells=_build_cells(plan, runs, scores, best_index, p_values),
        variance=analyze_variance(scores),
        percentiles=(low, median, high),
        scores=scores,
        best_index=best_index,
    )


def _average_baselines(runs: Sequence[RunSummary]) -> BaselineScores:
    test_scores = [run.baseline.test for run in runs if run.baseline.test is not None]
    train_score = float(np.mean([run.baseline.train for run in runs]))
    return BaselineScores(train_score, float(np.mean(test_scores)) if test_scores else None)


def _compare_cells(
    plan: TrainingPlan,
    first_split: EncodedSplit,
    scores: FloatArray,
    mean_errors: FloatArray,
    best_index: int,
) -> FloatArray | None:
    """Return the p-value of each cell against the best, or None without test rows."""
    if not plan.sizes.test:
        return None
    problem, scores = plan.problem, scores / first_split.target_scale  # the scale of the errors
    if len(plan.split_seeds) > 1:
        sizes = plan.method.compute_nominal_sizes(len(problem))
        return compare_on_many_splits(scores.mean(axis=1), best_index, sizes.test / sizes.train)
    blocks = Evaluator.for_holdout(problem.dataset.take(first_split.test_indices)).blocks
    is_accuracy = problem.scoring.is_accuracy
    return compare_on_one_split(
        mean_errors, scores[:, :, 0], best_index, blocks, is_zero_one_loss=is_accuracy
    )


def _build_cells(
    plan: TrainingPlan,
    runs: list[RunSummary],
    scores: FloatArray,
    best_index: int,
    p_values: FloatArray | None,
) -> list[SweepCell]:
    def group_by_cell(values: Sequence[object]) -> FloatArray:
        return np.array(values, float).reshape(len(scores), -1)

    bounds = group_by_cell(
        [(run.ranges.test or run.ranges.train) if run.ranges else (run.score,) * 2 for run in runs]
    )
    verdicts = np.full(len(scores), "untested")
    if p_values is not None:
        is_other = np.arange(len(scores)) != best_index
        verdicts[is_other] = np.where(apply_holm_correction(p_values[is_other]), "worse", "tie")
        verdicts[best_index] = "best"
    columns = (
        scores.mean(axis=(1, 2)).tolist(),
        bounds.min(axis=1).tolist(),
        bounds.max(axis=1).tolist(),
        verdicts.tolist(),
        [None] * len(scores) if p_values is None else p_values.tolist(),
        group_by_cell([run.is_stable is False for run in runs]).sum(axis=1).astype(int).tolist(),
        group_by_cell([run.is_saturated for run in runs]).sum(axis=1).astype(int).tolist(),
    )
    cell_settings = product(*plan.axes[:CELL_AXIS_COUNT])
    return [
        SweepCell(*settings, *values)
        for settings, *values in zip(cell_settings, *columns, strict=True)
    ]
