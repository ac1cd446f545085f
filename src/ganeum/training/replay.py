"""Snapshots of a finished run at earlier epochs, made by training it again for fewer epochs."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ganeum.i18n import _
from ganeum.neural.batch import NetworkBatch
from ganeum.runtime.progress import ProgressEvent, ProgressListener, ignore_progress
from ganeum.training.fitting import Trial, fit_trials
from ganeum.training.single import LossCurves, SingleRunResult

MIN_FRAME_COUNT, MAX_FRAME_COUNT = 4, 60
TIME_BUDGET_SECONDS = 5.0  # of processor time; a slower run gets fewer frames


def replay_run(
    result: SingleRunResult, progress: ProgressListener = ignore_progress
) -> Iterator[SingleRunResult]:
    """Yield copies of `result` with earlier `weights` and `curves`. The last has the final ones."""
    plan, (settings,) = result.plan, result.plan.list_run_settings()
    last_epoch = len(result.curves.train)

    def report_batch(trial_index: int, batch: NetworkBatch) -> None:
        progress(ProgressEvent(_("Training"), batch.completed_epoch_count, last_epoch))

    affordable_count = 2 * TIME_BUDGET_SECONDS / plan.estimated_seconds
    frame_count = int(np.clip(affordable_count, MIN_FRAME_COUNT, MAX_FRAME_COUNT))
    # A network changes fastest at first, so the early frames are closer together.
    fractions = np.linspace(0, 1, frame_count) ** 1.5
    for epoch_count in np.unique(1 + fractions * (last_epoch - 1) // 1).astype(int).tolist():
        trial = Trial(
            settings._replace(epoch_count=epoch_count), result.split, plan.method.patience
        )
        network = fit_trials(plan.problem, plan.method, [trial], report_batch)[0].network
        yield replace(result, weights=network.weights, curves=LossCurves.from_network(network))
