"""Training and scoring of many networks, side by side in the lanes of the kernel."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from ganeum.neural.batch import NetworkBatch
from ganeum.neural.job import LabeledRows, NetworkJob, NetworkSettings, TrainedNetwork
from ganeum.neural.training import group_into_batches
from ganeum.runtime.arrays import FloatArray
from ganeum.training.method import PartSizes, TrainingMethod
from ganeum.training.plan import RunSettings, get_max_copied_cells
from ganeum.training.problem import TrainingProblem
from ganeum.training.scoring import NetworkScores, TaskScoring, replace_non_finite
from ganeum.training.splits import EncodedSplit, group_equal_values

WEIGHT_DECAY = 0.01  # AdamW's usual value

type BatchListener = Callable[[int, NetworkBatch], None]
"""Called whenever a batch has advanced, with the index of its first trial. It may raise."""


@dataclass(frozen=True, eq=False)
class Trial:
    """One network to train."""

    settings: RunSettings
    split: EncodedSplit
    patience: int | None


@dataclass(frozen=True, eq=False)
class NetworkFit:
    network: TrainedNetwork
    has_stuck_outputs: bool
    train: NetworkScores
    train_outputs: FloatArray  # (rows, outputs)
    test: NetworkScores | None = None
    test_outputs: FloatArray | None = None

    @property
    def first_loss(self) -> float:
        return float(self.network.training_loss[0])

    @property
    def last_loss(self) -> float:
        return float(self.network.training_loss[-1])


def fit_trials(
    problem: TrainingProblem,
    method: TrainingMethod,
    trials: Sequence[Trial],
    on_batch: BatchListener,
) -> list[NetworkFit]:
    jobs = _build_jobs(problem, method, trials)
    fits: dict[int, NetworkFit] = {}
    with np.errstate(over="ignore", invalid="ignore"):  # Divergence is diagnosed later.
        for indices in group_into_batches(jobs, get_max_copied_cells(len(jobs))):
            notify = partial(on_batch, indices[0])
            batch = NetworkBatch([jobs[index] for index in indices], on_pause=notify)
            while not batch.is_finished:
                batch.advance()
                notify(batch)
            splits = [trials[index].split for index in indices]
            for lane, fit in _score_batch(batch, splits, problem.scoring):
                fits[indices[lane]] = fit
    return [fits[index] for index in range(len(trials))]


def compute_padded_sizes(problem: TrainingProblem, method: TrainingMethod) -> PartSizes:
    """Return the row counts to which each part is padded; zeros if none needs padding.

    Networks share a batch only if their parts have equal sizes, and with unequal groups the sizes
    depend on the split seed. The padding does not, so a run is the same alone and in a sweep.
    """
    sizes, margin = method.compute_nominal_sizes(len(problem)), problem.max_part_size_shift
    if not margin or sizes.train == len(problem):
        return PartSizes(0, 0, 0)
    return PartSizes(sizes.train + margin, sizes.validation + 2 * margin, sizes.test + margin)


def _pad_rows(rows: LabeledRows, row_count: int) -> LabeledRows:
    """Append rows with a NaN label, which add no loss and no gradient."""
    if (padding := row_count - len(rows.y)) <= 0:
        return rows
    x = np.concatenate([rows.x, np.zeros((padding, rows.x.shape[1]), rows.x.dtype)])
    return LabeledRows(x, np.concatenate([rows.y, np.full(padding, np.nan)]))


def _build_jobs(
    problem: TrainingProblem, method: TrainingMethod, trials: Sequence[Trial]
) -> list[NetworkJob]:
    output_count = problem.scoring.count_outputs(method.recipe)
    sizes = compute_padded_sizes(problem, method)
    pad_rows = cache(_pad_rows)  # Trials on the same rows must share one array.

    def build_job(trial: Trial) -> NetworkJob:
        hidden_count, learning_rate, epoch_count, seed, _split_seed = trial.settings
        settings = NetworkSettings(
            method.recipe,
            hidden_count,
            output_count,
            learning_rate,
            epoch_count,
            seed,
            min(WEIGHT_DECAY, 0.5 / learning_rate) if method.recipe == "modern" else 0.0,
            patience=trial.patience,
        )
        split = trial.split
        return NetworkJob(
            settings,
            pad_rows(split.training, sizes.train),
            split.validation and pad_rows(split.validation, sizes.validation),
            split.test and pad_rows(split.test, sizes.test),
        )

    return list(map(build_job, trials))


def _score_batch(
    batch: NetworkBatch, splits: Sequence[EncodedSplit], scoring: TaskScoring
) -> Iterator[tuple[int, NetworkFit]]:
    """Yield each lane's index and fit. Lanes with equal part sizes are scored together."""
    networks, scales = batch.get_results(), np.array([split.target_scale for split in splits])
    training = batch.compute_outputs(batch.training)
    test = batch.test and batch.compute_outputs(batch.test)

    def score_part(
        measured: tuple[FloatArray, FloatArray], lanes: list[int], parts: list[LabeledRows | None]
    ) -> tuple[list[NetworkScores], FloatArray]:
        y = np.array([rows.y for rows in parts if rows is not None])
        losses = list(map(replace_non_finite, measured[0][lanes].tolist()))
        outputs = np.nan_to_num(measured[1][lanes, : y.shape[1]], copy=False)
        return scoring.score_networks(outputs, y, losses, scales[lanes]), outputs

    for lanes in group_equal_values([split.sizes for split in splits]).values():
        scores, outputs = score_part(training, lanes, [splits[lane].training for lane in lanes])
        is_stuck = scoring.detect_stuck_outputs(outputs, batch.layout.recipe).tolist()
        test_columns = (
            score_part(test, lanes, [splits[lane].test for lane in lanes]) if test else ()
        )
        lane_networks = [networks[lane] for lane in lanes]
        fits = map(NetworkFit, lane_networks, is_stuck, scores, outputs, *test_columns, strict=True)
        yield from zip(lanes, fits, strict=True)
