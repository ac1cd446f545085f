import pytest

import ganeum
from ganeum.options.training import ProblemOptions, TrainOptions
from ganeum.training.pipeline import run_plan
from ganeum.training.plan import build_plan
from ganeum.training.problem import prepare_problem


@pytest.fixture(scope="session")
def cafeteria():
    options = ProblemOptions(target="leftovers", true_labels="true_leftovers")
    return prepare_problem(ganeum.example("cafeteria-truth"), options)


@pytest.fixture(scope="session")
def plan_runs():
    """Build a plan for a prepared problem from `train`'s keywords, on one core by default."""

    def build(problem, jobs=1, **values):
        return build_plan(problem, TrainOptions(target=problem.target.name, jobs=jobs, **values))

    return build


@pytest.fixture(scope="session")
def train_cafeteria(cafeteria, plan_runs):
    return lambda **values: run_plan(plan_runs(cafeteria, **values))
