"""The modular-arithmetic dataset of the grokking lab, and the network that learns it."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ganeum.labs.generalisation import grokking_kernel as kernel
from ganeum.labs.generalisation.grokking_kernel import (
    CLASS_PADDING_MULTIPLE,
    PAIRS_PER_BLOCK,
    WIDTH,
)
from ganeum.labs.generalisation.settings import GrokkingSettings
from ganeum.neural.packing import LaneLayout
from ganeum.runtime.arrays import FloatArray, IntArray


@dataclass(frozen=True, eq=False)
class ModularDataset:
    """Every pair of residues, split at random. The columns are a, modulus + b and the label."""

    training_pairs: IntArray
    test_pairs: IntArray
    cyclic_order: IntArray  # the residues, ordered so that the operation adds their positions


def build_modular_dataset(settings: GrokkingSettings) -> ModularDataset:
    modulus = settings.modulus
    a, b = np.divmod(np.random.default_rng([settings.seed, 0]).permutation(modulus**2), modulus)
    results = {"add": a + b, "subtract": a - b, "multiply": a * b, "squares": a * a + b * b}
    pairs = np.column_stack([a, modulus + b, results[settings.operation] % modulus])
    training_count = int(settings.training_fraction * len(pairs))
    is_multiplicative = settings.operation == "multiply"
    cyclic_order = _find_longest_orbit(modulus) if is_multiplicative else np.arange(modulus)
    return ModularDataset(pairs[:training_count], pairs[training_count:], cyclic_order)


def _find_longest_orbit(modulus: int) -> IntArray:
    """Return the longest sequence of distinct powers of one residue."""
    orbits = [
        list(dict.fromkeys(pow(base, exponent, modulus) for exponent in range(modulus)))
        for base in range(2, modulus)
    ]
    longest_orbit = max(orbits, key=len)
    return np.array(longest_orbit)


@dataclass(frozen=True, eq=False)
class ModularNetwork:
    """The network and its optimiser state after `step_count` steps. Training returns a copy."""

    modulus: int
    step_count: int
    state: FloatArray  # (3, rows, WIDTH): the weights in the kernel's layout, and AdamW's moments

    @classmethod
    def initialize(cls, modulus: int, seed: int) -> Self:
        rng = np.random.default_rng([seed, 1])
        padded_class_count = math.ceil(modulus / CLASS_PADDING_MULTIPLE) * CLASS_PADDING_MULTIPLE
        state = _allocate_aligned(3, 2 * modulus + padded_class_count, WIDTH)
        state[0, : 2 * modulus] = rng.normal(0, (2 * modulus) ** -0.5, (2 * modulus, WIDTH))
        state[0, 2 * modulus : 3 * modulus] = rng.normal(0, WIDTH**-0.5, (modulus, WIDTH))
        return cls(modulus, 0, state)

    @property
    def weights(self) -> FloatArray:
        return np.asarray(self.state[0])

    @property
    def weight_norm(self) -> float:
        return float(np.sqrt(np.square(self.weights, dtype=float).sum()))

    def train_steps(
        self, step_count: int, pairs: IntArray, learning_rate: float, weight_decay: float
    ) -> Self:
        state = _allocate_aligned(*self.state.shape)
        state[:] = self.state
        weights, first_moment, second_moment = state
        kernel.train_steps(
            weights,
            first_moment,
            second_moment,
            self.step_count,
            step_count,
            pairs,
            self.modulus,
            learning_rate,
            weight_decay,
            self.allocate_workspace(),
        )
        return replace(self, step_count=self.step_count + step_count, state=state)

    def compute_logits(self, pairs: IntArray) -> FloatArray:
        logits = np.empty((len(pairs), self.modulus), np.float32)
        kernel.compute_logits(self.weights, pairs, self.modulus, self.allocate_workspace(), logits)
        return logits

    def compute_power_spectrum(self, cyclic_order: IntArray) -> FloatArray:
        """Return the Fourier power of each unit's embedding of a, (frequencies from 1, WIDTH)."""
        embedding = self.weights[cyclic_order].astype(float)
        return np.asarray(np.abs(np.fft.rfft(embedding, axis=0)[1:]) ** 2)

    def allocate_workspace(self) -> kernel.GrokkingWorkspace:
        padded_class_count = len(self.weights) - 2 * self.modulus
        return kernel.GrokkingWorkspace(
            gradient=_allocate_aligned(*self.weights.shape),
            transposed_output_weights=_allocate_aligned(WIDTH, padded_class_count),
            hidden=_allocate_aligned(PAIRS_PER_BLOCK, WIDTH),
            hidden_gradient=_allocate_aligned(PAIRS_PER_BLOCK, WIDTH),
            logits=_allocate_aligned(PAIRS_PER_BLOCK, padded_class_count),
        )


def _allocate_aligned(*shape: int) -> FloatArray:
    """Return float32 zeros that start on a cache line."""
    vector_count = math.prod(shape) // kernel.LANE_COUNT
    return LaneLayout("modern", 1, 1, 1).allocate(vector_count).reshape(shape)
