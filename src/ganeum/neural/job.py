"""The settings, data, initial weights and result of training one network."""

import random
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal

import numpy as np

from ganeum.runtime.arrays import FloatArray, IntArray
from ganeum.runtime.serialization import json_field, record

type Recipe = Literal["classic", "modern"]

RECIPE_DTYPES: dict[Recipe, np.dtype[Any]] = {
    "classic": np.dtype(np.float64),
    "modern": np.dtype(np.float32),
}
RECIPES = tuple(RECIPE_DTYPES)
BETA1, BETA2, EPSILON = 0.9, 0.999, 1e-8  # AdamW's standard constants


@dataclass(frozen=True, eq=False)
class LabeledRows:
    """Features and labels. Networks that are given the same `x` object share it in memory."""

    x: FloatArray  # (rows, features), finite
    y: FloatArray  # (rows,) a class index, or the target of one output. NaN masks the row.


@dataclass(frozen=True)
class NetworkSettings:
    """Hyperparameters. One output fits a number or a 0/1 label; several have one output per class.

    Classic recipe: sigmoid activations, squared error, one row per step in the original row order.
    Modern recipe: ReLU, softmax cross-entropy (or squared error), AdamW on shuffled mini-batches.
    """

    recipe: Recipe
    hidden_count: int
    output_count: int
    learning_rate: float
    epoch_count: int
    seed: int
    weight_decay: float = 0.0  # modern only
    batch_size: int = 32  # modern only
    patience: int | None = None  # Stop after this many epochs without a lower validation loss.

    def __post_init__(self) -> None:
        counts = (self.hidden_count, self.output_count, self.epoch_count, self.batch_size)
        if min(*counts, self.patience or 1) < 1:
            raise ValueError(f"Every count must be at least 1 in {self}")
        if not (self.learning_rate > 0 and 0 <= self.learning_rate * self.weight_decay < 1):
            raise ValueError(
                f"Expected learning_rate > 0 and 0 <= learning_rate * weight_decay < 1 in {self}"
            )


@dataclass(frozen=True, eq=False)
class NetworkJob:
    """Training rows fit the weights, validation rows select the epoch, and test rows are scored."""

    settings: NetworkSettings
    training: LabeledRows
    validation: LabeledRows | None = None
    test: LabeledRows | None = None


@record(eq=False)
class NetworkWeights:
    hidden_weights: FloatArray = json_field("first")  # (features, hidden)
    hidden_biases: FloatArray = json_field("first_bias")  # (hidden,)
    output_weights: FloatArray = json_field("second")  # (hidden, outputs)
    output_biases: FloatArray = json_field("second_bias")  # (outputs,)


@dataclass(frozen=True, eq=False)
class TrainedNetwork:
    """Each loss curve holds the mean loss of every epoch that ran."""

    weights: NetworkWeights  # after `selected_epoch`
    selected_epoch: int  # 1-based: the lowest validation loss, or the last without validation rows
    training_loss: FloatArray  # accumulated during the epoch, just before each step
    validation_loss: FloatArray | None
    test_loss: FloatArray | None


@lru_cache(maxsize=64)
def initialize_weights(
    recipe: Recipe, feature_count: int, hidden_count: int, output_count: int, seed: int
) -> NetworkWeights:
    """Draw weights from U(-1, 1), over sqrt(fan-in) for the modern recipe. Do not mutate them."""
    weight_count = hidden_count * (feature_count + output_count)
    if recipe == "classic":
        draw_uniform = random.Random(seed).random  # Equals `uniform(-1, 1)`, in a third the time.
        samples = np.array([2 * draw_uniform() - 1 for _ in range(weight_count)])
    else:
        samples = np.random.default_rng(seed).uniform(-1, 1, weight_count)
    hidden_weights = samples[: hidden_count * feature_count].reshape(hidden_count, feature_count).T
    output_weights = samples[hidden_count * feature_count :].reshape(output_count, hidden_count).T
    if recipe == "modern":
        hidden_weights = hidden_weights / np.sqrt(feature_count)
        output_weights = output_weights / np.sqrt(hidden_count)
    return NetworkWeights(
        hidden_weights, np.zeros(hidden_count), output_weights, np.zeros(output_count)
    )


class RowOrderGenerator:
    """The order of the training rows in successive epochs.

    All lanes read the same row index at the same time, so the order depends only on `row_count`.
    A network's seed determines only its initial weights.
    """

    def __init__(self, recipe: Recipe, row_count: int) -> None:
        self._row_indices = np.arange(row_count)
        self._rng = np.random.default_rng(row_count) if recipe == "modern" else None

    def generate_orders(self, epoch_count: int) -> IntArray:
        """Return row indices (epochs, rows) for the next `epoch_count` epochs."""
        orders = np.tile(self._row_indices, (epoch_count, 1))
        return self._rng.permuted(orders, axis=1, out=orders) if self._rng else orders
