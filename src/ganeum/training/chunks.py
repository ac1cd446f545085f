"""Parallel execution of a sweep, in chunks of runs that fill the lanes and return only scores."""

import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextvars import copy_context
from dataclasses import dataclass
from functools import partial

import numpy as np

from ganeum.i18n import _
from ganeum.neural.batch import NetworkBatch
from ganeum.neural.packing import NARROW_LANE_COUNT
from ganeum.neural.training import MAX_COPIED_CELLS
from ganeum.runtime.arrays import FloatArray, IntArray
from ganeum.runtime.cancellation import CancellationToken
from ganeum.runtime.parallel import run_parallel
from ganeum.runtime.progress import ProgressEvent, ProgressListener
from ganeum.training.diagnoses import has_rising_test_loss
from ganeum.training.fitting import Trial, fit_trials
from ganeum.training.method import TrainingMethod
from ganeum.training.plan import RunSettings, TrainingPlan
from ganeum.training.problem import TrainingProblem
from ganeum.training.runs import RunSummary, add_perturbed_trials, summarize_run
from ganeum.training.splits import build_splits

PROGRESS_INTERVAL_SECONDS = 0.1
MAX_CHUNK_VALUE_COUNT = 10_000_000  # in the loss curves and outputs of one chunk


@dataclass(frozen=True, eq=False)
class ChunkResult:
    runs: list[RunSummary]
    is_overfit: list[bool]
    first_losses: list[float]
    test_errors: FloatArray | None  # (runs, test rows) on the network's scale; for one split only


class PausableToken(CancellationToken):
    """Chunks on this machine also pause at their next poll while `pause_lock` is held."""

    def __init__(self) -> None:
        super().__init__()
        self.pause_lock = threading.Lock()

    def __reduce__(self) -> tuple[type[PausableToken], tuple[()]]:
        return PausableToken, ()  # A chunk on a cluster worker gets an independent token.

    def poll(self, trial_index: int, batch: NetworkBatch) -> None:
        with self.pause_lock:
            self.raise_if_cancelled()


def train_chunks(
    plan: TrainingPlan, progress: ProgressListener
) -> Iterator[tuple[IntArray, ChunkResult]]:
    """Yield each chunk's indices into `plan.list_run_settings()`, and its result."""
    settings, chunks, token = plan.list_run_settings(), _group_into_chunks(plan), PausableToken()
    train = partial(train_chunk, plan.problem, plan.method, len(plan.split_seeds) == 1, token)
    tasks = (partial(train, [settings[index] for index in chunk.tolist()]) for chunk in chunks)
    results, completed_count = run_parallel(tasks, plan.options.job_count), 0
    # Another thread waits for the results, so that this one can report progress, and be
    # interrupted, during a long chunk.
    with ThreadPoolExecutor(1) as executor:
        try:
            for chunk in chunks:
                future = executor.submit(copy_context().run, results.__next__)
                while True:
                    with token.pause_lock:  # A listener that blocks must also pause the training.
                        progress(ProgressEvent(_("Training"), completed_count, plan.run_count))
                    if wait([future], PROGRESS_INTERVAL_SECONDS).done:
                        break
                completed_count += len(chunk)
                yield chunk, future.result()
        finally:
            token.cancel()
            executor.submit(results.close)


def train_chunk(
    problem: TrainingProblem,
    method: TrainingMethod,
    has_one_split: bool,
    token: PausableToken,
    run_settings: Sequence[RunSettings],
) -> ChunkResult:
    seeds = list(dict.fromkeys(settings.split_seed for settings in run_settings))
    splits = dict(zip(seeds, build_splits(problem, method, seeds), strict=True))
    trials = [
        Trial(settings, splits[settings.split_seed], method.patience) for settings in run_settings
    ]
    all_trials = add_perturbed_trials(trials, method.perturbation_count)
    all_fits = fit_trials(problem, method, all_trials, token.poll)
    runs = [
        summarize_run(trial, all_fits[index :: len(trials)], method.recipe, problem.scoring)
        for index, trial in enumerate(trials)
    ]
    fits, test_rows, test_errors = all_fits[: len(trials)], trials[0].split.test, None
    if has_one_split and test_rows is not None:
        outputs = np.array([fit.test_outputs for fit in fits])
        test_errors = problem.scoring.compute_errors(outputs, test_rows.y)
    is_overfit = list(map(has_rising_test_loss, runs, fits, strict=True))
    return ChunkResult(runs, is_overfit, [fit.first_loss for fit in fits], test_errors)


def _group_into_chunks(plan: TrainingPlan) -> list[IntArray]:
    """Group runs by width, to share a batch; by epochs, to waste none; by split, to share rows."""
    hidden, rate, epochs, seed, split = range(5)
    indices = np.arange(plan.run_count).reshape(plan.shape)
    indices = indices.take(np.argsort(plan.epoch_counts), axis=epochs)
    if plan.problem.input_cell_count > MAX_COPIED_CELLS:
        groups = indices.transpose(hidden, split, epochs, rate, seed)
        groups = groups.reshape(len(plan.hidden_counts) * len(plan.split_seeds), -1)
    else:
        groups = indices.transpose(hidden, epochs, split, rate, seed)
        groups = groups.reshape(len(plan.hidden_counts), -1)
    layout = plan.build_layout(1)
    values_per_network = 2 * max(plan.epoch_counts) + len(plan.problem) * layout.output_count
    values_per_run = values_per_network * (1 + plan.method.perturbation_count)
    fits_wide_batch = values_per_run * layout.lane_count <= MAX_CHUNK_VALUE_COUNT
    size = layout.lane_count if fits_wide_batch else NARROW_LANE_COUNT
    size = min(size, MAX_CHUNK_VALUE_COUNT // values_per_run + 1)
    return [group[start : start + size] for group in groups for start in range(0, len(group), size)]
