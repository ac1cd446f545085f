"""Training of any number of networks: grouping into batches of lanes, which run in parallel."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numba.core import event  # documented as Numba's "Event API"

from ganeum.i18n import _
from ganeum.neural.batch import NetworkBatch, choose_layout
from ganeum.neural.job import LabeledRows, NetworkJob, NetworkSettings, Recipe, TrainedNetwork
from ganeum.neural.packing import NARROW_LANE_COUNT
from ganeum.runtime.parallel import run_parallel
from ganeum.runtime.progress import ProgressEvent, ProgressListener, ignore_progress

MAX_COPIED_CELLS = 100_000  # A larger feature matrix is never copied into each lane.


def train_networks(
    jobs: Sequence[NetworkJob], job_count: int | None = None
) -> list[TrainedNetwork]:
    """Train each of `jobs` on up to `job_count` threads. A result depends only on its own job."""
    batches = group_into_batches(jobs)
    tasks = (partial(train_batch, [jobs[index] for index in indices]) for indices in batches)
    batch_results = run_parallel(tasks, job_count if len(batches) > 1 else 1)
    networks_by_index: dict[int, TrainedNetwork] = {}
    for indices, networks in zip(batches, batch_results, strict=True):
        networks_by_index.update(zip(indices, networks, strict=True))
    return [networks_by_index[index] for index in range(len(jobs))]


def train_batch(jobs: Sequence[NetworkJob]) -> list[TrainedNetwork]:
    """Train one batch of `group_into_batches` on the calling thread."""
    batch = NetworkBatch(jobs)
    while not batch.is_finished:
        batch.advance()
    return batch.get_results()


def group_into_batches(
    jobs: Sequence[NetworkJob], max_copied_cells: int = MAX_COPIED_CELLS
) -> list[list[int]]:
    """Partition the indices of `jobs` into lists that can each form one `NetworkBatch`."""
    compatible_indices = defaultdict(list)
    for index, job in enumerate(jobs):
        settings = job.settings
        key = (
            (settings.recipe, settings.hidden_count, settings.output_count, settings.batch_size),
            _build_sharing_key(job.training, max_copied_cells),
            # Each bagged network has its own few validation rows, so those are always copied.
            None if job.validation is None else job.validation.x.shape,
            _build_sharing_key(job.test, max_copied_cells),
        )
        compatible_indices[key].append(index)
    batches = []
    for indices in compatible_indices.values():
        # Two narrow batches are still faster than a wide one.
        layout_indices = indices[:1] if len(indices) <= 2 * NARROW_LANE_COUNT else indices
        size = choose_layout([jobs[index] for index in layout_indices]).lane_count
        batches += [indices[start : start + size] for start in range(0, len(indices), size)]
    return batches


def _build_sharing_key(rows: LabeledRows | None, max_copied_cells: int) -> Hashable:
    """Small matrices share a batch if their shapes match; large ones only if they are identical."""
    if rows is None:
        return None
    return rows.x.shape if rows.x.size <= max_copied_cells else id(rows.x)


def load_kernel(
    recipe: Recipe,
    output_count: int,
    progress: ProgressListener = ignore_progress,
    *,
    narrow_only: bool = False,
) -> None:
    """Load the compiled kernel now, and notify `progress` if it must be compiled first.

    With `narrow_only`, skip the classic recipe's specialisation for wide batches.
    """

    class CompilationListener(event.Listener):  # type: ignore[misc]
        def on_start(self, compile_event: Any) -> None:
            stage = _("Compiling the network code (first run only, about 5 seconds)")
            progress(ProgressEvent(stage))

        def on_end(self, compile_event: Any) -> None:
            pass

    rows = LabeledRows(np.zeros((1, 1)), np.zeros(1))
    settings = NetworkSettings(recipe, 1, output_count, learning_rate=0.1, epoch_count=1, seed=0)
    job = NetworkJob(settings, rows, rows)
    with event.install_listener("numba:compile", CompilationListener()):
        train_batch([job])
        if recipe == "classic" and not narrow_only:
            train_batch([job] * (NARROW_LANE_COUNT + 1))
