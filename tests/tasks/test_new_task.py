"""One `Task` subclass and one registry entry add a kind of target to the whole pipeline."""

import numpy as np
import polars as pl
import pytest

import ganeum
from ganeum.tasks import RegressionTask
from ganeum.tasks.losses import Loss, dot_by_variant
from ganeum.tasks.registry import TASK_TYPES

EXTREME_ROWS = pl.DataFrame({"x": np.linspace(-3.5, 3.5, 29), "noise": 0.0})


class NonNegativeTask(RegressionTask):
    name = "non_negative"

    @classmethod
    def from_column(cls, target):
        extracted = super().from_column(target)
        return extracted if extracted and extracted[1].min() >= 0 else None

    def clip_outputs(self, outputs):
        return np.maximum(outputs, 0)


class PoissonLoss(Loss):
    lightgbm_objective = "poisson"

    def apply_inverse_link(self, raw_scores):
        return np.exp(raw_scores)

    def compute_curvature(self, means, direction):
        return dot_by_variant(means * direction, direction)

    def get_typical_curvature(self, output_count):
        return 1


class CountTask(NonNegativeTask):
    name = "count"
    loss = PoissonLoss()

    def standardize_target(self, y):
        """The log link needs non-negative targets, so they are scaled but not centred."""
        return y / y.mean(), 0.0, float(y.mean())


@pytest.fixture
def register_task():
    original_types = TASK_TYPES.copy()
    yield lambda task_type: TASK_TYPES.insert(0, task_type)
    TASK_TYPES[:] = original_types


@pytest.fixture(scope="module")
def counts():
    generator = np.random.default_rng(0)
    x, noise = generator.uniform(-3, 3, (2, 150))
    return pl.DataFrame({"x": x, "noise": noise, "y": generator.poisson(np.exp(1 + x))})


def test_plain_regression_predicts_negative_counts(counts):
    assert ganeum.evaluate(counts, "y", models="linear").model.predict(EXTREME_ROWS).min() < 0


@pytest.mark.parametrize("task_type", [NonNegativeTask, CountTask])
@pytest.mark.parametrize("models", ["linear", "blend"])
def test_a_new_task_is_evaluated_saved_and_loaded(
    register_task, counts, tmp_path, task_type, models
):
    register_task(task_type)
    result = ganeum.evaluate(counts, "y", models=models, details=models == "linear")
    assert (result.to_dict()["task"], result.beats_baseline) == ("regression", True)
    assert result.held_out.values.min() >= 0
    assert "MAE" in str(result)

    result.model.save(tmp_path / "model.ganeum")
    loaded = ganeum.load(tmp_path / "model.ganeum")
    assert type(loaded.target.task) is task_type
    assert loaded.predict(EXTREME_ROWS).min() >= 0
    assert loaded.predict(EXTREME_ROWS).tolist() == result.model.predict(EXTREME_ROWS).tolist()


@pytest.mark.parametrize(("models", "tolerance"), [("linear", 0.2), ("trees", 0.5)])
def test_learners_use_the_link_function_of_a_new_task(register_task, counts, models, tolerance):
    register_task(CountTask)
    log_means = np.log(ganeum.evaluate(counts, "y", models=models).model.predict(counts))
    assert np.abs(log_means - (1 + counts["x"].to_numpy())).mean() < tolerance


def test_a_new_task_leaves_other_targets_to_the_other_tasks(register_task, counts):
    register_task(CountTask)
    model = ganeum.evaluate(counts, "x", models="linear").model
    assert type(model.target.task) is RegressionTask
