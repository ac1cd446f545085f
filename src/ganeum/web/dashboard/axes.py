"""Selection of the two columns on the axes of the decision surface."""

import numpy as np

from ganeum.training.problem import TrainingProblem
from ganeum.training.single import SingleRunResult
from ganeum.training.surfaces import list_surface_columns

SAMPLE_ROW_COUNT = 500
MAX_RESOLUTION = 10  # Columns with at least this many distinct values plot equally well.
CATEGORY_RESOLUTION = 2
STABLE_COLUMN_COUNT = 3

type SurfaceAxes = tuple[str, str] | None
"""The names of the x and y columns, or None if fewer than two columns can be plotted."""


def choose_axes(result: SingleRunResult, x: str | None, y: str | None) -> SurfaceAxes:
    """Use columns `x` and `y` where possible, else important columns with many distinct values."""
    names = list_surface_columns(result)  # the most important first
    if len(names) < 2:
        return None
    if x not in names or y not in names or x == y:
        names = _rank_by_resolution(names, result.plan.problem)
    if x is None or x not in names:
        x = next(name for name in names if name != y)
    if y is None or y not in names or y == x:
        y = next(name for name in names if name != x)
    return x, y


def _rank_by_resolution(names: list[str], problem: TrainingProblem) -> list[str]:
    """Ties among the best columns follow table order, so that similar runs get the same axes."""
    features = problem.dataset.features
    sample = features.numbers[:: 1 + len(problem) // SAMPLE_ROW_COUNT].T  # (numbers, rows)
    resolutions = dict.fromkeys(names, CATEGORY_RESOLUTION) | {
        name: min(len(np.unique(values)), MAX_RESOLUTION)
        for name, values in zip(features.number_names, sample, strict=True)
    }
    ranked = sorted(names, key=lambda name: -resolutions[name])
    ranked[:STABLE_COLUMN_COUNT] = sorted(
        ranked[:STABLE_COLUMN_COUNT],
        key=lambda name: (-resolutions[name], problem.column_names.index(name)),
    )
    return ranked
