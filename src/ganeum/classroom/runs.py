"""Computing the runs that lessons declare. A lesson file stores no result.

Errors name the run's line in the lesson file, and spell each option as a lesson setting.
"""

import threading
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from ganeum.classroom.dashboard_settings import load_example_table, parse_dashboard_settings
from ganeum.classroom.json_path import resolve_json_path
from ganeum.classroom.lesson import DASHBOARD, RunSpec
from ganeum.i18n import _
from ganeum.labs.registry import get_lab
from ganeum.labs.runner import run_lab
from ganeum.options.evaluation import THRESHOLD
from ganeum.options.general import JOBS
from ganeum.options.spec import use_interface
from ganeum.options.training import SPLIT_SEED, TWINS, ProblemOptions
from ganeum.runtime.errors import UserError
from ganeum.training.pipeline import run_plan
from ganeum.training.plan import TrainingPlan, build_plan
from ganeum.training.problem import TrainingProblem, prepare_problem

# Concurrent requests for one run wait for the first, and then read its cached document.
_run_locks: defaultdict[RunSpec, threading.Lock] = defaultdict(threading.Lock)


def compute_document(run: RunSpec) -> dict[str, Any]:
    """Return what `ganeum train --json` or `ganeum lab --json` prints for `run`.

    The document is cached, and must not be modified.
    """
    with _run_locks[run], _use_lesson_context(run):
        return _compute_cached_document(run)


def compute_split_accuracy(run: RunSpec, split_seed: int) -> float:
    """Return the test accuracy of the dashboard's `run` with `split_seed`, for a board."""
    with _use_lesson_context(run):
        # The stability check does not affect the accuracy, so its extra runs are skipped.
        plan = _build_plan(run, {SPLIT_SEED.name: split_seed, TWINS.name: 0})
        if plan.run_count != 1 or not plan.problem.scoring.is_accuracy or not plan.sizes.test:
            raise UserError(_("A board needs one run with labels to predict and rows to test on."))
        return float(resolve_json_path(run_plan(plan).to_dict(), "runs[0].test.accuracy"))


def validate_settings(run: RunSpec) -> None:
    """Raise UserError for settings that the embedded page would reject. Nothing is trained."""
    with _use_lesson_context(run):
        if run.tool != DASHBOARD:
            get_lab(run.tool).parse_settings(dict(run.settings))
        elif _build_plan(run, {}).run_count != 1:
            raise UserError(_("The dashboard shows one run. Give each setting one value."))


@contextmanager
def _use_lesson_context(run: RunSpec) -> Iterator[None]:
    with use_interface("lesson"), run.location.annotate_errors():
        yield


@lru_cache(maxsize=256)
def _compute_cached_document(run: RunSpec) -> dict[str, Any]:
    settings = dict(run.settings)
    if run.tool != DASHBOARD:
        return run_lab(run.tool, settings).to_dict()
    if THRESHOLD.name in settings:
        message = _(
            "{option} affects only the dashboard's view. Remove it from @run, and use a path such "
            "as thresholds[threshold=0.7]."
        )
        raise UserError(message.format(option=THRESHOLD))
    return run_plan(_build_plan(run, {})).to_dict()


def _build_plan(run: RunSpec, overrides: Mapping[str, object]) -> TrainingPlan:
    """The plan uses one core, because it runs on a request's thread and not in the job queue."""
    table_name, options = parse_dashboard_settings(dict(run.settings))
    options = options.replace(**{JOBS.name: 1, **overrides})
    return build_plan(_prepare_example(table_name, options.problem_options), options)


@lru_cache(maxsize=32)
def _prepare_example(table_name: str, options: ProblemOptions) -> TrainingProblem:
    return prepare_problem(load_example_table(table_name), options)
