"""The input and output types of every experiment, and the pacing of its partial results.

An experiment is a generator, `run_experiment(settings, context)`. It yields a first estimate early
and refines it as draws finish, so a page can render each result and a caller can stop between two.
"""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Self

from ganeum.i18n.notes import redact_notes
from ganeum.labs.settings import LabSettings
from ganeum.runtime.progress import ProgressEvent, ProgressListener, ignore_progress
from ganeum.runtime.results import Result
from ganeum.runtime.serialization import internal_field, json_field, record

if TYPE_CHECKING:  # Importing Polars would slow the labs that read no table.
    from ganeum.tables.table import Table

FIRST_ROUND_SECONDS = 0.08
LATER_ROUND_SECONDS = 0.3


@dataclass(frozen=True, kw_only=True)
class LabContext:
    """The inputs of an experiment other than its settings."""

    table: Table | None = None
    source_name: str = ""  # the table's file name; empty for a frame
    job_count: int | None = None
    progress: ProgressListener = ignore_progress
    previous_result: LabResult[Any] | None = None  # continued if it matches the settings

    def get_table(self) -> Table:
        assert self.table is not None  # `Lab.parse_settings` requires it for a table experiment.
        return self.table


@record(eq=False, repr=False)
class LabResult[SettingsType: LabSettings](Result):
    """A result that is based on `completed_count` of `total_count` draws or steps."""

    settings: SettingsType = internal_field()
    completed_count: int = json_field("done", default=1, kw_only=True)
    total_count: int = json_field("total", default=1, kw_only=True)
    notes: tuple[str, ...] = json_field("notes", default=(), kw_only=True)  # on a user's table
    source_name: str | None = internal_field(default=None, kw_only=True)  # None without a table

    @property
    def is_complete(self) -> bool:
        return self.completed_count >= self.total_count

    @property
    def is_budget_exhausted(self) -> bool:
        """Whether the run ended at its step budget, so that a larger budget would continue it."""
        return False

    def redact(self) -> Self:
        return replace(self, notes=redact_notes(self.notes))

    def to_dict(self) -> dict[str, Any]:
        values = self.settings.get_active_values()
        settings = {name: _serialize_setting(value) for name, value in values.items()}
        return {"settings": settings, **super().to_dict()}


def _serialize_setting(value: object) -> object:
    """Return a JSON value. A Python object, such as an estimator, becomes its `repr`."""
    if isinstance(value, tuple):
        return [_serialize_setting(item) for item in value]
    return value if isinstance(value, str | int | float) else repr(value)


def get_last_result[T: LabResult[Any]](
    results: Iterator[T], stage: str, context: LabContext, *, is_resumable: bool
) -> T:
    """Exhaust `results`, reporting progress. With `is_resumable`, Ctrl-C returns the latest one."""
    result = None
    try:
        for result in results:
            context.progress(ProgressEvent(stage, result.completed_count, result.total_count))
    except KeyboardInterrupt:
        if result is None or not is_resumable:
            raise
    assert result is not None
    return result


def split_range(count: int, batch_size: int) -> list[range]:
    """Partition `range(count)` into consecutive ranges of at most `batch_size`."""
    return [range(start, min(start + batch_size, count)) for start in range(0, count, batch_size)]


def compute_in_rounds[T](
    compute_part: Callable[[int], T], part_count: int, job_count: int | None
) -> Iterator[list[T]]:
    """Yield `compute_part(0)`, `compute_part(1)`, ... in order, in rounds of a fixed duration.

    Elapsed time decides only where the rounds end. Each part depends on its index alone, so the
    final result is the same at any machine speed and any `job_count`.
    """
    # Imported here because the labs that compute a formula need neither joblib nor threadpoolctl.
    from ganeum.runtime.parallel import resolve_job_count, run_parallel
    from ganeum.runtime.threads import limit_blas_threads

    compute_part = limit_blas_threads()(compute_part)
    job_count, start_time = resolve_job_count(job_count), time.perf_counter()
    with limit_blas_threads():
        parts = [compute_part(0)]
        while len(parts) < part_count and time.perf_counter() - start_time < FIRST_ROUND_SECONDS:
            parts.append(compute_part(len(parts)))
    completed_count = len(parts)
    while True:
        elapsed_seconds = time.perf_counter() - start_time
        round_size = max(round(len(parts) * LATER_ROUND_SECONDS / elapsed_seconds), job_count)
        yield parts
        if completed_count == part_count:
            return
        start_time = time.perf_counter()
        indices = range(completed_count, part_count)[:round_size]
        with limit_blas_threads():
            parts = list(
                run_parallel((partial(compute_part, index) for index in indices), job_count)
            )
        completed_count += len(parts)
