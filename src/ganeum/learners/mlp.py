"""An average of 16 small multilayer perceptrons, which train together in SIMD lanes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ganeum.i18n import _
from ganeum.learners.base import MANY_CLASS_COUNT, Learner, Predictor, ProblemSize
from ganeum.neural.job import LabeledRows, NetworkJob, NetworkSettings, NetworkWeights
from ganeum.neural.numpy_reference import compute_forward_pass
from ganeum.preprocessing.feature_selection import MAX_SELECTED_COLUMNS
from ganeum.preprocessing.preprocessor import LearnerInputs
from ganeum.preprocessing.training_set import TrainingSet
from ganeum.runtime.arrays import FloatArray
from ganeum.runtime.cancellation import CancellationToken
from ganeum.runtime.progress import ProgressListener
from ganeum.runtime.serialization import json_field, record
from ganeum.splitters.validation import ValidationSplits, select_validation_rows

NETWORK_COUNT = 16  # on every machine, whatever its lane count
LEARNING_RATES, WEIGHT_DECAYS = (0.01, 0.02), (0.01, 0.1)  # A quarter of the nets gets each pair.
VALIDATION_FRACTION = 1 / 8
LARGE_ROW_COUNT = 10_000  # From here on, batches are larger and epochs fewer.
MAX_ROWS_TIMES_WEIGHTS = 500_000_000


@record(eq=False)
class MlpPredictor(Predictor):
    saved_name = "nets"

    networks: tuple[NetworkWeights, ...] = json_field("networks")

    def predict(self, inputs: LearnerInputs) -> FloatArray:
        return average_network_outputs(self.networks, inputs.selected_matrix)[None]

    def describe_stored_data(self) -> str:
        return _("The neural nets keep weights, and no rows.")


@dataclass(frozen=True, kw_only=True)
class MlpLearner(Learner):
    key = "nets"
    aliases = (
        "net",
        "nn",
        "mlp",
        "neuralnet",
        "neuralnets",
        "neuralnetwork",
        "neuralnetworks",
        "신경망",
    )
    predictor_type = MlpPredictor

    hidden_count: int

    @staticmethod
    def get_title() -> str:
        return _("neural nets")

    @classmethod
    def configure(cls, name: str, size: ProblemSize) -> Self:
        hidden_count = 64 if size.is_tall or size.task.class_count > MANY_CLASS_COUNT else 32
        input_count = min(size.encoded_column_count, MAX_SELECTED_COLUMNS)
        weight_count = hidden_count * (input_count + 2 * size.task.class_count + 10)
        max_row_count = min(size.max_matrix_rows, MAX_ROWS_TIMES_WEIGHTS // weight_count)
        return cls(name=name, max_row_count=max_row_count, hidden_count=hidden_count)

    def warm_up(self, progress: ProgressListener) -> None:
        from ganeum.neural.training import load_kernel  # Numba is slow to import.

        load_kernel("modern", 2, progress)

    def fit(self, training_set: TrainingSet) -> MlpPredictor:
        row_count, seed = len(training_set), training_set.seed
        is_large = row_count >= LARGE_ROW_COUNT
        epoch_count = 30 if is_large else min(max(30_000 // row_count, 60), 150)
        rate_factor = min((LARGE_ROW_COUNT / row_count) ** 0.3, 1.0)
        settings = [
            NetworkSettings(
                "modern",
                self.hidden_count,
                training_set.task.output_count,
                learning_rate=LEARNING_RATES[index % 2] * rate_factor,
                epoch_count=epoch_count,
                seed=seed * NETWORK_COUNT + index,
                weight_decay=WEIGHT_DECAYS[index // 2 % 2] * rate_factor,
                batch_size=32 * min(1 + row_count // LARGE_ROW_COUNT, 8),
                patience=5 if is_large else max(epoch_count // 8, 10),
            )
            for index in range(NETWORK_COUNT)
        ]
        splits = select_validation_rows(
            training_set.dataset, NETWORK_COUNT, VALIDATION_FRACTION, seed
        )
        x, y = training_set.inputs.selected_matrix, training_set.y
        return MlpPredictor(
            train_network_ensemble(x, y, settings, splits, training_set.cancellation)
        )


def average_network_outputs(networks: Sequence[NetworkWeights], x: FloatArray) -> FloatArray:
    outputs = (compute_forward_pass("modern", weights, x)[2] for weights in networks)
    return np.asarray(sum(outputs) / len(networks))


def train_network_ensemble(
    x: FloatArray,
    y: FloatArray,
    settings: Sequence[NetworkSettings],
    splits: ValidationSplits | None,
    cancellation: CancellationToken,
) -> tuple[NetworkWeights, ...]:
    """All networks share one copy of `x`; a NaN in a network's own `y` excludes that row."""
    from ganeum.neural.batch import NetworkBatch  # Prediction does not import Numba.
    from ganeum.neural.training import group_into_batches

    x, y = np.ascontiguousarray(x, np.float32), y.astype(np.float32)
    if splits is None:
        jobs = [NetworkJob(setting, LabeledRows(x, y)) for setting in settings]
    else:
        jobs = [
            NetworkJob(
                setting,
                LabeledRows(x, np.where(is_excluded, np.nan, y)),
                LabeledRows(x[validation_indices], y[validation_indices]),
            )
            for setting, validation_indices, is_excluded in zip(settings, *splits, strict=True)
        ]
    networks: list[NetworkWeights] = []
    for job_indices in group_into_batches(jobs):
        batch_jobs = [jobs[index] for index in job_indices]
        batch = NetworkBatch(batch_jobs, on_pause=lambda _batch: cancellation.raise_if_cancelled())
        while not batch.is_finished:
            cancellation.raise_if_cancelled()
            batch.advance()
        networks += [network.weights for network in batch.get_results()]
    return tuple(networks)
