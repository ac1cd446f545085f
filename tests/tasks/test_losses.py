"""Each loss's gradient and curvature, against finite differences of its textbook definition."""

import numpy as np
import pytest
from factories.datasets import build_task
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp

from ganeum.tasks.losses import LogisticLoss, SoftmaxLoss, SquaredErrorLoss
from ganeum.tasks.registry import TASK_TYPES

STEP = 1e-3
VARIANT_COUNT, ROW_COUNT = 3, 20
SEEDS = st.integers(0, 10_000)
ALL_TASKS = pytest.mark.parametrize("class_count", [0, 2, 4])

# Each row's loss, for (variants, scores, rows) raw scores and (rows,) targets.
ROW_LOSSES = {
    SquaredErrorLoss: lambda scores, y: (scores[:, 0] - y) ** 2 / 2,
    LogisticLoss: lambda scores, y: np.logaddexp(0, scores[:, 0]) - y * scores[:, 0],
    SoftmaxLoss: lambda scores, y: logsumexp(scores, 1) - scores[:, y.astype(int), range(len(y))],
}


def draw_problem(task, seed):
    """Return targets, raw scores and a direction in the space of raw scores."""
    generator = np.random.default_rng(seed)
    y = generator.integers(task.class_count or 9, size=ROW_COUNT).astype(float)
    scores, direction = generator.normal(size=(2, VARIANT_COUNT, task.raw_score_count, ROW_COUNT))
    return y, 2 * scores, direction


def compute_losses_along(task, y, scores, direction):
    """Return each variant's total loss one step before `scores`, at it, and one step after it."""
    compute_row_losses = ROW_LOSSES[type(task.loss)]
    points = (scores + step * direction for step in (-STEP, 0, STEP))
    return [compute_row_losses(point, y).sum(axis=1) for point in points]


def test_every_registered_loss_has_a_reference():
    assert {type(task_type.loss) for task_type in TASK_TYPES} == ROW_LOSSES.keys()


@ALL_TASKS
@given(SEEDS)
def test_gradient_matches_finite_differences(class_count, seed):
    task = build_task(class_count)
    y, scores, direction = draw_problem(task, seed)
    before, _, after = compute_losses_along(task, y, scores, direction)
    targets = task.loss.to_score_targets(task.to_target_matrix(y))
    gradient = task.loss.apply_inverse_link(scores) - targets
    expected = (after - before) / (2 * STEP)
    assert (gradient * direction).sum(axis=(1, 2)) == pytest.approx(expected, abs=1e-4)


@ALL_TASKS
@given(SEEDS)
def test_curvature_matches_finite_differences(class_count, seed):
    task = build_task(class_count)
    y, scores, direction = draw_problem(task, seed)
    before, center, after = compute_losses_along(task, y, scores, direction)
    curvature = task.loss.compute_curvature(task.loss.apply_inverse_link(scores), direction)
    assert curvature.shape == (VARIANT_COUNT, 1, 1)
    assert curvature.ravel() == pytest.approx((before - 2 * center + after) / STEP**2, rel=1e-4)


@pytest.mark.parametrize("class_count", [2, 4])
def test_outputs_are_the_probabilities_of_the_cross_entropy(class_count):
    task = build_task(class_count)
    y, scores, _ = draw_problem(task, 0)
    outputs = task.loss.to_outputs(scores)
    assert outputs.shape == (VARIANT_COUNT, ROW_COUNT, class_count)
    losses = -np.log(outputs[:, range(ROW_COUNT), y.astype(int)])
    assert losses == pytest.approx(ROW_LOSSES[type(task.loss)](scores, y))
    assert task.loss.to_outputs(1e300 * scores).sum(axis=2) == pytest.approx(1)


@pytest.mark.parametrize("class_count", [2, 4])
def test_precise_outputs_resolve_tiny_probabilities(class_count):
    task = build_task(class_count)
    y, scores, _ = draw_problem(task, 0)
    losses = -np.log(task.loss.to_precise_outputs(30 * scores)[:, range(ROW_COUNT), y.astype(int)])
    assert losses == pytest.approx(ROW_LOSSES[type(task.loss)](30 * scores, y))
