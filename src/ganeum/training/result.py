"""`TrainResult`: what a single run and a sweep both report, and its JSON document."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import batched
from typing import Any, Self

from ganeum.runtime.results import Result
from ganeum.runtime.serialization import (
    get_json_keys,
    internal_field,
    json_field,
    record,
    to_json_value,
)
from ganeum.training.diagnoses import Diagnosis
from ganeum.training.plan import TrainingPlan
from ganeum.training.runs import RunSummary
from ganeum.training.scoring import NetworkScores
from ganeum.training.splits import BaselineScores

RUNS_PER_BLOCK = 500


@record(eq=False, repr=False)
class TrainResult(Result):
    plan: TrainingPlan = internal_field()
    runs: list[RunSummary] = internal_field()  # `_serialize_runs` is faster than `to_json_value`.
    baseline: BaselineScores = json_field("baseline")  # the mean over the splits
    diagnoses: list[Diagnosis] = json_field("diagnoses")

    def redact(self) -> Self:
        problem, options = self.plan.problem.redact(), self.plan.options
        if options.positive is not None:
            options = options.replace(positive=problem.target.positive)
        return replace(
            self,
            plan=replace(self.plan, problem=problem, options=options),
            diagnoses=[replace(item, message=item.message.redact()) for item in self.diagnoses],
        )

    def to_dict(self) -> dict[str, Any]:
        return self._serialize_header() | {"runs": self._serialize_runs(self.runs)}

    def to_json(self) -> str:
        """Serialise `to_dict()` without holding a dictionary for every run at once."""
        dumps = partial(json.dumps, ensure_ascii=False, allow_nan=False, check_circular=False)
        blocks = batched(self.runs, RUNS_PER_BLOCK, strict=False)
        runs = ", ".join(dumps(self._serialize_runs(block))[1:-1] for block in blocks)
        return f'{dumps(self._serialize_header())[:-1]}, "runs": [{runs}]}}'

    def _serialize_header(self) -> dict[str, Any]:
        """Return every key except `runs`."""
        plan, problem, target = self.plan, self.plan.problem, self.plan.problem.target
        return {
            "task": target.task.family,
            "target": target.name,
            "positive": target.positive,
            "labels": list(target.labels),
            "headline": problem.scoring.metric.name,
            "columns": problem.column_names,
            "left_out": dict(problem.excluded_columns),
            "findings": to_json_value(plan.findings),
            "split": to_json_value(problem.split) if plan.has_holdout else None,
            "rows": plan.sizes._asdict(),
            "blank_targets": problem.missing_target_count,
            **to_json_value(plan.method),
            **super().to_dict(),
        }

    def _serialize_runs(self, runs: Sequence[RunSummary]) -> list[dict[str, Any]]:
        run_keys, all_score_keys = get_json_keys(RunSummary).items(), get_json_keys(NetworkScores)
        score_keys = [
            (name, all_score_keys[name]) for name in self.plan.problem.scoring.score_names
        ]
        return [
            {key: getattr(run, name) for name, key in run_keys}
            | {
                "train": {key: getattr(run.train, name) for name, key in score_keys},
                "test": run.test and {key: getattr(run.test, name) for name, key in score_keys},
                "baseline": {"train": run.baseline.train, "test": run.baseline.test},
                "range": run.ranges and to_json_value(run.ranges),
            }
            for run in runs
        ]
