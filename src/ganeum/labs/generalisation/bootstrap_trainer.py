"""Training of many networks, each from its own seed and on its own bootstrap resample."""

from collections.abc import Sequence

import numpy as np

from ganeum.i18n import _
from ganeum.labs.generalisation.holdout import LabHoldout
from ganeum.labs.generalisation.settings import (
    EPOCH_COUNT,
    MAX_TRAINING_ROW_COUNT,
    BiasVarianceSettings,
)
from ganeum.neural.job import LabeledRows, NetworkJob, NetworkSettings, Recipe
from ganeum.neural.numpy_reference import compute_forward_pass
from ganeum.neural.training import load_kernel, train_networks
from ganeum.runtime.arrays import FloatArray
from ganeum.runtime.errors import UserError
from ganeum.runtime.progress import ProgressListener
from ganeum.tasks import ClassificationTask

NETWORKS_PER_BATCH = 16  # enough to fill the kernel's lanes
RECIPE: Recipe = "modern"
LEARNING_RATE = 0.01
MAX_WORK_PER_DRAW = 1e10  # rows × epochs × weights; several seconds for a batch of draws


class BootstrapTrainer:
    """A network's result depends only on its draw index and width, not on the rest of its batch."""

    def __init__(
        self,
        holdout: LabHoldout,
        hidden_counts: Sequence[int],
        epoch_count: int,
        seed: int,
        progress: ProgressListener,
    ) -> None:
        self.holdout, self.hidden_counts = holdout, hidden_counts
        self.epoch_count, self.seed = epoch_count, seed
        self.x = holdout.encode_features().astype(np.float32)
        y, task = holdout.dataset.y, holdout.dataset.task
        self.output_count = task.output_count
        self.target_center, self.target_scale = 0.0, 1.0
        if not isinstance(task, ClassificationTask):
            training_y = y[holdout.training_indices]
            self.target_center = float(training_y.mean())
            self.target_scale = float(training_y.std()) or 1.0
        self.y = (y - self.target_center) / self.target_scale
        self._validate_size()
        load_kernel(RECIPE, self.output_count, progress)

    def predict_test_rows(self, draw_indices: range, resample: bool = True) -> FloatArray:
        """Train a network for each draw and width. Return (draws, widths, test rows, outputs)."""
        holdout = self.holdout
        all_rows = LabeledRows(self.x[holdout.training_indices], self.y[holdout.training_indices])
        jobs = []
        for draw_index in draw_indices:
            rows = all_rows
            if resample:
                row_indices = holdout.resample_training_rows(self.seed, draw_index)
                rows = LabeledRows(self.x[row_indices], self.y[row_indices])
            jobs += [
                NetworkJob(self._build_settings(hidden_count, draw_index), rows)
                for hidden_count in self.hidden_counts
            ]
        test_x = self.x[holdout.test_indices]
        outputs = [
            compute_forward_pass(RECIPE, network.weights, test_x)[2]
            for network in train_networks(jobs, job_count=1)
        ]
        shape = len(draw_indices), len(self.hidden_counts), len(test_x), -1
        predictions = np.array(outputs, float).reshape(shape)
        return holdout.select_scored_outputs(predictions * self.target_scale + self.target_center)

    def _build_settings(self, hidden_count: int, draw_index: int) -> NetworkSettings:
        seed = self.seed * 10**6 + draw_index
        return NetworkSettings(
            RECIPE, hidden_count, self.output_count, LEARNING_RATE, self.epoch_count, seed
        )

    def _validate_size(self) -> None:
        weight_count = sum(self.hidden_counts) * (self.x.shape[1] + self.output_count)
        work = self.holdout.training_row_count * self.epoch_count * weight_count
        if work > MAX_WORK_PER_DRAW:
            raise UserError(
                _(
                    "Rows × epochs × weights is {work:.1e}, above the limit of {limit:.0e}. Reduce "
                    "{rows}, {epochs} or {hidden}."
                ).format(
                    work=work,
                    limit=MAX_WORK_PER_DRAW,
                    rows=MAX_TRAINING_ROW_COUNT,
                    epochs=EPOCH_COUNT,
                    hidden=BiasVarianceSettings.hidden_counts,
                )
            )
