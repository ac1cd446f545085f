"""`RunHistory`: one session's dashboard runs on one table and target, with its caches."""

import itertools
import threading
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from ganeum.i18n import get_language
from ganeum.options.training import ProblemOptions, TrainOptions
from ganeum.runtime.serialization import to_json_value
from ganeum.training.problem import TrainingProblem, prepare_problem
from ganeum.training.runs import RunSummary
from ganeum.training.single import LossCurves, SingleRunResult
from ganeum.web.session_store import Session
from ganeum.web.table_sources import TableSource, save_default_target

MAX_ENTRY_COUNT = 1000
MAX_CURVE_COUNT = 8  # Only the latest runs can be plotted behind a new one.
EXPORTED_RUN_KEYS = ("split_seed", "loss", "best_test_epoch", "stable", "saturated")


@dataclass(frozen=True, eq=False)
class HistoryEntry:
    number: int
    option_values: Mapping[str, Any]  # the parsed values of the dashboard's form
    form_values: Mapping[str, str]  # the same values as the page posted them
    run: RunSummary
    is_accuracy: bool  # whether its headline scores are accuracies
    html_cache: dict[str, str] = field(default_factory=dict)  # its table cells, by language


class RunHistory:
    """Several jobs may use it at once. Results contain text, so the caches are per language."""

    def __init__(self, source: TableSource) -> None:
        self.source = source
        self.entries: list[HistoryEntry] = []  # the most recent last
        self.curves: dict[int, LossCurves] = {}  # by entry number
        self._cached_problem: tuple[tuple[ProblemOptions, str], TrainingProblem] | None = None
        self._cached_result: tuple[tuple[Mapping[str, Any], str], SingleRunResult] | None = None
        self._entry_numbers = itertools.count(1)
        self._lock = threading.Lock()

    def get_problem(self, options: TrainOptions) -> TrainingProblem:
        """Return the prepared problem. The checks run again only if their options changed."""
        cache_key, cached = (options.problem_options, get_language()), self._cached_problem
        if cached is None or cached[0] != cache_key:
            problem = prepare_problem(self.source.table, options, source_name=self.source.file_name)
            cached = self._cached_problem = (cache_key, problem)
        return cached[1]

    def get_cached_result(self, option_values: Mapping[str, Any]) -> SingleRunResult | None:
        """Return the latest result if it matches, so that a new axis or a sweep reuses it."""
        cached = self._cached_result
        return cached[1] if cached and cached[0] == (option_values, get_language()) else None

    def record_run(
        self,
        option_values: Mapping[str, Any],
        form_values: Mapping[str, str],
        result: SingleRunResult,
    ) -> HistoryEntry:
        """Make `result` the most recent entry. Options that were run before keep their number."""
        with self._lock:
            matches = (entry for entry in self.entries if entry.option_values == option_values)
            entry = next(matches, None) or HistoryEntry(
                next(self._entry_numbers),
                option_values,
                form_values,
                result.run,
                result.plan.problem.scoring.is_accuracy,
            )
            other_entries = [other for other in self.entries if other is not entry]
            self.entries = [*other_entries, entry][-MAX_ENTRY_COUNT:]
            curves = self.curves | {entry.number: result.curves}
            recent_numbers = (recent.number for recent in self.entries[-MAX_CURVE_COUNT:])
            self.curves = {number: curves[number] for number in recent_numbers if number in curves}
            self._cached_result = ((option_values, get_language()), result)
        return entry

    def to_frame(self) -> pl.DataFrame:
        entries = sorted(self.entries, key=lambda entry: entry.number)
        return pl.DataFrame([_build_row(entry) for entry in entries], infer_schema_length=None)


def get_history(session: Session, source: TableSource) -> tuple[str, RunHistory]:
    """Return the key and the history for this table and target, which is created if necessary."""

    def has_same_source(history: RunHistory) -> bool:
        return history.source.table is source.table and history.source.target == source.target

    if key := session.find_key(RunHistory, has_same_source):
        return key, session.get(key, RunHistory)
    save_default_target(session, source)
    history, estimated_bytes = RunHistory(source), 100_000 + 24 * source.cell_count
    return session.put(history, estimated_bytes, parent_key=source.key), history


def _build_row(entry: HistoryEntry) -> dict[str, Any]:
    """The column names are the option names and the keys of `ganeum train --json`."""
    run = to_json_value(entry.run)
    row: dict[str, Any] = {"run": entry.number}
    for name, value in entry.option_values.items():
        row[name] = (", ".join(value) or None) if isinstance(value, tuple) else value
    row |= {key: run[key] for key in EXPORTED_RUN_KEYS}
    for part in ("train", "test"):
        scores = run[part] or {}
        row |= {f"{part}_{name}": score for name, score in scores.items() if score is not None}
        row[f"{part}_baseline"] = run["baseline"][part]
    return row
