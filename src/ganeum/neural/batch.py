"""`NetworkBatch`: incremental training of networks in parallel lanes, with early stopping."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from ganeum.neural import kernel
from ganeum.neural.job import (
    LabeledRows,
    NetworkJob,
    RowOrderGenerator,
    TrainedNetwork,
    initialize_weights,
)
from ganeum.neural.packing import NARROW_LANE_COUNT, LaneLayout
from ganeum.runtime.arrays import FloatArray, IntArray

# Rows times weight slots. A kernel call of this size takes some tens of milliseconds, which bounds
# the latency of Ctrl-C and of progress events.
MAX_WORK_PER_CALL = 4_000_000
MAX_HISTORY_SLOTS = 16_384  # epochs times weight slots in one call


def choose_layout(jobs: Sequence[NetworkJob]) -> LaneLayout:
    settings, feature_count = jobs[0].settings, jobs[0].training.x.shape[1]
    is_narrow = settings.recipe == "classic" and len(jobs) <= NARROW_LANE_COUNT
    return LaneLayout(
        settings.recipe, feature_count, settings.hidden_count, settings.output_count, is_narrow
    )


class NetworkBatch:
    """Networks of one shape, one per lane. Call `advance` until `is_finished`, then `get_results`.

    A lane that has stopped keeps computing, but its later weights and losses are discarded. No
    network's result therefore depends on the other networks in its batch.

    `on_pause` is called between the kernel calls of a very long epoch. It may raise to cancel.
    """

    def __init__(
        self, jobs: Sequence[NetworkJob], on_pause: Callable[[NetworkBatch], None] | None = None
    ) -> None:
        self.jobs = jobs
        self.on_pause = on_pause
        self.layout = layout = choose_layout(jobs)
        all_settings = [job.settings for job in jobs]
        sizes = (layout.feature_count, layout.hidden_count, layout.output_count)
        self.weights = layout.pack_weights(
            [initialize_weights(layout.recipe, *sizes, settings.seed) for settings in all_settings]
        )
        self.training = layout.pack_rows([job.training for job in jobs])
        self.validation = self._pack_optional_rows([job.validation for job in jobs])
        self.test = self._pack_optional_rows([job.test for job in jobs])

        row_count, unit_count = len(self.training.x), layout.units_per_tile
        batch_size = 1 if layout.recipe == "classic" else min(all_settings[0].batch_size, row_count)
        self._batch_size = batch_size
        self._steps_per_epoch = -(-row_count // batch_size)
        self._row_orders = RowOrderGenerator(layout.recipe, row_count)
        self._activations = layout.allocate(layout.tile_count, batch_size, unit_count)
        self._outputs = layout.allocate_outputs(batch_size)
        self.optimizer = kernel.OptimizerState(
            learning_rate=layout.allocate(),
            weight_decay=layout.allocate(),
            first_moment=layout.allocate(layout.slot_count, unit_count),
            second_moment=layout.allocate(layout.slot_count, unit_count),
            hidden_deltas=layout.allocate(batch_size, unit_count),
        )
        self.optimizer.learning_rate[: len(jobs)] = [job.settings.learning_rate for job in jobs]
        self.optimizer.weight_decay[: len(jobs)] = [job.settings.weight_decay for job in jobs]

        self.completed_epoch_count = 0
        # These five arrays have shape (networks,). Epoch numbers are 1-based.
        self.max_epochs = np.array([settings.epoch_count for settings in all_settings])
        self.last_epochs = np.zeros(len(jobs), int)
        self.selected_epochs = np.zeros(len(jobs), int)
        self._selected_losses = np.full(len(jobs), np.inf)
        self._patience = np.array(
            [settings.patience or settings.epoch_count for settings in all_settings]
        )
        self.selected_weights = layout.allocate(1, layout.slot_count, unit_count)
        self.selected_weights[0] = self.weights
        # One (epochs, lanes) array for each call of `advance`.
        self.summed_losses: dict[str, list[FloatArray]] = {
            "training": [],
            "validation": [],
            "test": [],
        }

    @property
    def is_finished(self) -> bool:
        return self._count_required_epochs() == 0

    def advance(self) -> None:
        """Train for at least one more epoch, and for as many as fit in one kernel call."""
        layout, row_count = self.layout, len(self.training.x)
        epochs_per_call = (
            min(MAX_WORK_PER_CALL // row_count, MAX_HISTORY_SLOTS) // layout.slot_count
        )
        epoch_count = min(self._count_required_epochs(), max(epochs_per_call, 1))
        history = layout.allocate(epoch_count, layout.slot_count, layout.units_per_tile)
        losses = layout.allocate(epoch_count)
        orders, view = self._row_orders.generate_orders(epoch_count), layout.view_for_kernel
        completed_step_count = self.completed_epoch_count * self._steps_per_epoch
        for chunk in self._iterate_chunks(row_count):  # There is one chunk if epoch_count > 1.
            kernel.train_epochs(
                view(self.weights),
                kernel.OptimizerState(*map(view, self.optimizer)),
                completed_step_count + chunk.start // self._batch_size,
                view(self.training.x),
                view(self.training.y),
                orders[:, chunk],
                *map(view, (self._activations, self._outputs, losses, history)),
            )
        self.summed_losses["training"].append(losses)
        for name, rows in (("validation", self.validation), ("test", self.test)):
            if rows is not None:
                self.summed_losses[name].append(self._evaluate_history(history, rows)[0])
        if self.validation is None:
            self._select_last_epochs(history)
        else:
            self._select_best_epochs(history)
        self.completed_epoch_count += epoch_count

    def get_results(self) -> list[TrainedNetwork]:
        weights = self.layout.unpack_weights(self.selected_weights[0], len(self.jobs))
        training, validation, test = (
            None if rows is None else self._average_losses(np.concatenate(losses), rows)
            for losses, rows in zip(
                self.summed_losses.values(),
                (self.training, self.validation, self.test),
                strict=True,
            )
        )
        assert training is not None
        return [
            TrainedNetwork(
                weights[lane],
                int(self.selected_epochs[lane]),
                training[lane, :last_epoch],
                None if validation is None else validation[lane, :last_epoch],
                None if test is None else test[lane, :last_epoch],
            )
            for lane, last_epoch in enumerate(self.last_epochs.tolist())
        ]

    def compute_outputs(self, rows: LabeledRows) -> tuple[FloatArray, FloatArray]:
        """Return mean losses (networks,) and outputs (networks, rows, outputs) of selected weights.

        `rows` is this batch's `training`, `validation` or `test`.
        """
        losses, outputs = self._evaluate_history(self.selected_weights, rows)
        by_lane = outputs.reshape(len(rows.x), self.layout.output_count, -1)[..., : len(self.jobs)]
        return self._average_losses(losses, rows)[:, 0], by_lane.transpose(2, 0, 1)

    def _pack_optional_rows(self, rows_by_lane: Sequence[LabeledRows | None]) -> LabeledRows | None:
        present_rows = [rows for rows in rows_by_lane if rows is not None]
        return self.layout.pack_rows(present_rows) if present_rows else None

    def _evaluate_history(
        self, history: FloatArray, rows: LabeledRows
    ) -> tuple[FloatArray, FloatArray]:
        """Return the summed losses (epochs, lanes), and the outputs of the last epoch."""
        row_count, view = len(rows.x), self.layout.view_for_kernel
        losses = self.layout.allocate(len(history))
        outputs = self.layout.allocate_outputs(row_count)
        row_indices = np.arange(row_count)
        weights, x, y = map(view, (history, rows.x, rows.y))
        for chunk in self._iterate_chunks(row_count):
            buffers = map(view, (self._activations, outputs[chunk], losses))
            kernel.evaluate_epochs(weights, x, y, row_indices[chunk], *buffers)
        return losses, outputs

    def _iterate_chunks(self, row_count: int) -> Iterator[slice]:
        """Split the rows into whole mini-batches of about `MAX_WORK_PER_CALL` in total."""
        step_count = MAX_WORK_PER_CALL // (self.layout.slot_count * self._batch_size) + 1
        chunk_size = step_count * self._batch_size
        for start in range(0, row_count, chunk_size):
            if start and self.on_pause is not None:
                self.on_pause(self)
            yield slice(start, start + chunk_size)

    def _average_losses(self, summed_losses: FloatArray, rows: LabeledRows) -> FloatArray:
        """Convert summed losses (epochs, lanes) to mean losses (networks, epochs)."""
        labeled_counts = np.maximum(np.count_nonzero(~np.isnan(rows.y), axis=0), 1)
        mean_losses = summed_losses / labeled_counts.astype(float)
        return np.ascontiguousarray(mean_losses.T[: len(self.jobs)])

    def _compute_stop_epochs(self, selected_epochs: IntArray) -> IntArray:
        stop_epochs: IntArray = np.minimum(selected_epochs + self._patience, self.max_epochs)
        return stop_epochs

    def _count_required_epochs(self) -> int:
        """Count the epochs that some network must still run, even if none improves again."""
        return int((self._compute_stop_epochs(self.selected_epochs) - self.last_epochs).max())

    def _select_last_epochs(self, history: FloatArray) -> None:
        offset = self.completed_epoch_count
        active_lanes = np.flatnonzero(self.last_epochs < self.max_epochs)
        last_epochs = np.minimum(self.max_epochs[active_lanes], offset + len(history))
        self.last_epochs[active_lanes] = self.selected_epochs[active_lanes] = last_epochs
        self._store_selected_weights(history, active_lanes)

    def _select_best_epochs(self, history: FloatArray) -> None:
        """Apply early stopping to the epochs in `history`, as if it had run after each of them."""
        lanes, first_epoch = np.arange(len(self.jobs)), self.completed_epoch_count + 1
        epochs = first_epoch + np.arange(len(history))[:, None]  # (epochs, 1)
        losses = self.summed_losses["validation"][-1][:, lanes]
        min_losses = np.fmin.accumulate(np.vstack([self._selected_losses, losses]))  # ignores NaN
        is_improvement = losses < min_losses[:-1]
        best_epochs = np.maximum.accumulate(np.where(is_improvement, epochs, self.selected_epochs))
        is_stopped = epochs >= self._compute_stop_epochs(best_epochs)
        last_indices = np.where(is_stopped.any(axis=0), is_stopped.argmax(axis=0), len(epochs) - 1)

        active_lanes = lanes[self.last_epochs < self._compute_stop_epochs(self.selected_epochs)]
        last_indices = last_indices[active_lanes]
        self.last_epochs[active_lanes] = first_epoch + last_indices
        self.selected_epochs[active_lanes] = best_epochs[last_indices, active_lanes]
        self._selected_losses[active_lanes] = min_losses[last_indices + 1, active_lanes]
        improved_lanes = active_lanes[self.selected_epochs[active_lanes] >= first_epoch]
        self._store_selected_weights(history, improved_lanes)

    def _store_selected_weights(self, history: FloatArray, lanes: IntArray) -> None:
        history_indices = self.selected_epochs[lanes] - self.completed_epoch_count - 1
        self.selected_weights[0, :, :, lanes] = history[history_indices, :, :, lanes]
