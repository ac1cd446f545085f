"""A network's decision surface over two columns, with the others fixed at a typical value."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ganeum.datasets.features import UNSEEN_CODE, Features
from ganeum.i18n import _
from ganeum.neural.numpy_reference import compute_forward_pass
from ganeum.preprocessing.encoder import MAX_ONE_HOT_LEVELS
from ganeum.runtime.arrays import BoolArray, FloatArray, IntArray
from ganeum.runtime.errors import UserError
from ganeum.stats.outliers import MAX_MAGNITUDE
from ganeum.stats.redaction import compute_bin_edges
from ganeum.tables.table import get_name_index
from ganeum.training.single import SingleRunResult
from ganeum.training.splits import refit_encoder

MAX_POINT_COUNT = 1000
AXIS_BIN_COUNT = 20  # Without rows, an axis ends at the edges of such a histogram.


@dataclass(frozen=True, eq=False)
class SurfaceAxis:
    name: str
    steps: FloatArray  # numbers in the column's unit, or indices into `levels`
    levels: list[str]  # a category's most frequent levels; empty for a number
    points: FloatArray  # (points,) the coordinates of a sample of rows; NaN if off the axis


@dataclass(frozen=True, eq=False)
class DecisionSurface:
    x: SurfaceAxis
    y: SurfaceAxis
    z: FloatArray  # (y steps, x steps) the positive probability, a class index, or the number
    hidden_outputs: FloatArray  # (hidden units, y steps, x steps)
    actual: FloatArray  # (points,) each sampled row's class index or number
    is_test: BoolArray  # (points,)


def list_surface_columns(result: SingleRunResult) -> list[str]:
    """Return the columns that can be an axis: numbers by decreasing influence, then categories."""
    features, weights = result.plan.problem.dataset.features, result.weights
    with np.errstate(over="ignore", invalid="ignore"):
        influences = np.abs(weights.hidden_weights) @ np.abs(weights.output_weights).sum(axis=1)
        influences = np.nan_to_num(influences * result.split.training.x.std(axis=0, dtype=float))
    kinds = {spec.name: spec.kind for spec in features.specs}
    sort_keys = {}
    # The numbers are the first inputs.
    for name, values, influence in zip(
        features.number_names, features.numbers.T, influences, strict=False
    ):
        if kinds[name] == "number" and (count := len(np.unique(values[~np.isnan(values)]))):
            sort_keys[name] = (count <= 2, -float(influence))  # Two values make a poor axis.
    categories = [spec.name for spec in features.category_specs if spec.levels]
    return sorted(sort_keys, key=sort_keys.__getitem__) + categories


def compute_surface(
    result: SingleRunResult,
    x_name: str,
    y_name: str,
    step_count: int = 40,
    *,
    has_rows: bool = True,
) -> DecisionSurface:
    """`has_rows` adds a sample of rows and their exact range, which a report must not show."""
    problem, method, split = result.plan.problem, result.plan.method, result.split
    columns = list_surface_columns(result)
    names = [columns[get_name_index(name, columns)] for name in (x_name, y_name)]
    if names[0] == names[1]:
        raise UserError(_("Choose two different columns."))
    features = problem.dataset.features.take(split.row_order)
    point_count = MAX_POINT_COUNT if has_rows else 0
    sample = np.unique(np.linspace(0, len(problem) - 1, point_count).astype(int))
    (x_axis, x_values), (y_axis, y_values) = (
        _build_axis(features, name, step_count, sample) for name in names
    )
    encoder = refit_encoder(problem, method, split)
    grid = _repeat_typical_row(features, encoder.medians, len(x_values) * len(y_values))
    for name, values in zip(names, np.meshgrid(x_values, y_values), strict=True):
        _get_column_view(grid, name)[:] = values.ravel()
    with np.errstate(over="ignore", invalid="ignore"):
        inputs = encoder.encode(grid)
        hidden, _logits, outputs = compute_forward_pass(method.recipe, result.weights, inputs)
        z = problem.scoring.get_surface_values(outputs).reshape(len(y_values), -1)
        z = z * split.target_scale + split.target_center
    actual = problem.dataset.y[split.row_order[sample]]
    is_test = sample >= len(problem) - split.sizes.test
    return DecisionSurface(x_axis, y_axis, z, hidden.T.reshape(-1, *z.shape), actual, is_test)


def _get_column_view(features: Features, name: str) -> NDArray[Any]:
    if name in features.number_names:
        return features.numbers[:, features.number_names.index(name)]
    return features.codes[:, [spec.name for spec in features.category_specs].index(name)]


def _build_axis(
    features: Features, name: str, step_count: int, sample: IntArray
) -> tuple[SurfaceAxis, FloatArray]:
    """Return the axis, and the number or category code at each of its steps."""
    values = _get_column_view(features, name)
    if name in features.number_names:
        values = np.clip(values, -MAX_MAGNITUDE, MAX_MAGNITUDE)
        limits = values[~np.isnan(values)]
        if not len(sample):
            limits = compute_bin_edges(limits, AXIS_BIN_COUNT)
        steps = np.linspace(limits.min(), limits.max(), step_count)
        return SurfaceAxis(name, steps, [], values[sample]), steps
    (spec,) = (spec for spec in features.category_specs if spec.name == name)
    counts = np.bincount(values[values >= 0].astype(int))
    codes = np.sort(np.argsort(-counts, kind="stable")[:MAX_ONE_HOT_LEVELS])
    is_match = values[sample, None] == codes
    points = np.where(is_match.any(axis=1), is_match.argmax(axis=1), np.nan)
    levels = [spec.level_labels[code] for code in codes]
    axis = SurfaceAxis(name, np.arange(len(codes), dtype=float), levels, points)
    return axis, codes.astype(float)


def _repeat_typical_row(features: Features, medians: FloatArray, row_count: int) -> Features:
    modes = [np.bincount(codes - UNSEEN_CODE).argmax() + UNSEEN_CODE for codes in features.codes.T]
    codes = np.tile(np.array(modes, int), (row_count, 1))
    return Features(features.specs, np.tile(medians, (row_count, 1)), codes)
