"""Compiled full-batch AdamW for logits = W relu(E[a] + E[modulus + b]).

Nearly all the work is three matrix products. Pairs pass through all three in blocks that fit in the
L1 cache, using the vector type of `neural.lanes`. Arrays are float32 and contiguous.

    weights  (2 × modulus + padded classes, WIDTH)   E, then W padded with zero rows
    pairs    (pairs, 3)                              a's row of E, b's row of E, and the label
"""

from collections.abc import Callable
from typing import Any, NamedTuple, cast

import numpy as np
from numba.extending import register_jitable

from ganeum.neural.lanes import (
    TILE_SHAPES,
    load_lanes,
    load_scalar,
    make_zero_lanes,
    select_if_less,
    store_vector,
)
from ganeum.runtime.arrays import FloatArray, IntArray
from ganeum.runtime.compilation import compile_cached

f32 = np.float32

WIDTH = 128
BETA1, BETA2, EPSILON = 0.9, 0.98, 1e-8
LANE_COUNT = TILE_SHAPES["f"].lane_count
VECTORS_PER_ROW = WIDTH // LANE_COUNT
PAIRS_PER_BLOCK = 48
CLASS_PADDING_MULTIPLE = 32  # `multiply_matrices` writes two vectors at a time.
MIN_MAGNITUDE = f32(1e-15)  # Smaller weights become 0, because subnormal products are slow.

# "reassoc" allows vectorised sums, and "contract" fused multiply-add. Neither assumes finite input.
JIT_OPTIONS = {"fastmath": {"reassoc", "contract"}, "error_model": "numpy"}


def compile_entry_point[F: Callable[..., Any]](function: F) -> F:
    return compile_cached(function, nogil=True, **JIT_OPTIONS)


def compile_helper[F: Callable[..., Any]](function: F) -> F:
    """Make `function` callable from compiled code."""
    return cast(F, register_jitable(**JIT_OPTIONS)(function))


class GrokkingWorkspace(NamedTuple):
    gradient: FloatArray  # shaped like the weights
    transposed_output_weights: FloatArray  # (WIDTH, padded classes)
    hidden: FloatArray  # (PAIRS_PER_BLOCK, WIDTH)
    hidden_gradient: FloatArray  # (PAIRS_PER_BLOCK, WIDTH)
    logits: FloatArray  # (PAIRS_PER_BLOCK, padded classes), overwritten with their gradient


@compile_entry_point
def train_steps(
    weights: FloatArray,
    first_moment: FloatArray,  # AdamW's moving average of each gradient
    second_moment: FloatArray,  # and of its square
    completed_step_count: int,
    step_count: int,
    pairs: IntArray,
    modulus: int,
    learning_rate: float,
    weight_decay: float,
    workspace: GrokkingWorkspace,
) -> None:
    gradient = workspace.gradient
    for step in range(completed_step_count + 1, completed_step_count + step_count + 1):
        compute_gradient(weights, pairs, modulus, workspace)
        decay_factor = f32(1 - learning_rate * weight_decay)
        step_size = f32(learning_rate / (1 - BETA1**step))
        bias_correction = f32(1 / (1 - BETA2**step))
        for row in range(len(weights)):
            for unit in range(WIDTH):
                g = gradient[row, unit]
                m = f32(BETA1) * first_moment[row, unit] + f32(1 - BETA1) * g
                v = f32(BETA2) * second_moment[row, unit] + f32(1 - BETA2) * g * g
                denominator = np.sqrt(v * bias_correction) + f32(EPSILON)
                w = decay_factor * weights[row, unit] - step_size * m / denominator
                weights[row, unit] = w if abs(w) > MIN_MAGNITUDE else f32(0)
                first_moment[row, unit] = m if abs(m) > MIN_MAGNITUDE * MIN_MAGNITUDE else f32(0)
                second_moment[row, unit] = v if v > MIN_MAGNITUDE * MIN_MAGNITUDE else f32(0)


@compile_entry_point
def compute_logits(
    weights: FloatArray,
    pairs: IntArray,
    modulus: int,
    workspace: GrokkingWorkspace,
    out: FloatArray,  # (pairs, modulus)
) -> None:
    transpose_output_weights(weights, modulus, workspace.transposed_output_weights)
    for start in range(0, len(pairs), PAIRS_PER_BLOCK):
        block = pairs[start : start + PAIRS_PER_BLOCK]
        run_forward_pass(weights, block, workspace)
        for pair in range(len(block)):
            for label in range(modulus):
                out[start + pair, label] = workspace.logits[pair, label]


@compile_helper
def compute_gradient(
    weights: FloatArray, pairs: IntArray, modulus: int, workspace: GrokkingWorkspace
) -> None:
    """Write the gradient of the mean cross-entropy to `workspace.gradient`."""
    gradient, transposed_output_weights, hidden, hidden_gradient, logits = workspace
    output_weights, output_gradient = weights[2 * modulus :], gradient[2 * modulus :]
    stride = logits.shape[1]
    transpose_output_weights(weights, modulus, transposed_output_weights)
    for index in range(gradient.size // LANE_COUNT):
        store_vector(gradient, index, make_zero_lanes(gradient))
    for start in range(0, len(pairs), PAIRS_PER_BLOCK):
        block = pairs[start : start + PAIRS_PER_BLOCK]
        size = len(block)
        run_forward_pass(weights, block, workspace)
        convert_logits_to_gradient(logits, block, modulus, f32(1 / len(pairs)))
        multiply_matrices(hidden_gradient, size, logits, stride, 1, output_weights, modulus, False)
        multiply_matrices(output_gradient, modulus, logits, 1, stride, hidden, size, True)
        for pair in range(size):
            a, b = block[pair, 0] * VECTORS_PER_ROW, block[pair, 1] * VECTORS_PER_ROW
            for offset in range(VECTORS_PER_ROW):
                index = pair * VECTORS_PER_ROW + offset
                activation = load_lanes(hidden, index)
                g = select_if_less(f32(0), activation, load_lanes(hidden_gradient, index), f32(0))
                store_vector(gradient, a + offset, load_lanes(gradient, a + offset) + g)
                store_vector(gradient, b + offset, load_lanes(gradient, b + offset) + g)


@compile_helper
def transpose_output_weights(weights: FloatArray, modulus: int, out: FloatArray) -> None:
    for label in range(modulus):
        for unit in range(WIDTH):
            out[unit, label] = weights[2 * modulus + label, unit]


@compile_helper
def run_forward_pass(weights: FloatArray, block: IntArray, workspace: GrokkingWorkspace) -> None:
    hidden, output_weights = workspace.hidden, workspace.transposed_output_weights
    for pair in range(len(block)):
        a, b = block[pair, 0] * VECTORS_PER_ROW, block[pair, 1] * VECTORS_PER_ROW
        for offset in range(VECTORS_PER_ROW):
            z = load_lanes(weights, a + offset) + load_lanes(weights, b + offset)
            activation = select_if_less(z, f32(0), f32(0), z)
            store_vector(hidden, pair * VECTORS_PER_ROW + offset, activation)
    multiply_matrices(workspace.logits, len(block), hidden, WIDTH, 1, output_weights, WIDTH, False)


@compile_helper
def convert_logits_to_gradient(
    logits: FloatArray, block: IntArray, modulus: int, pair_weight: np.float32
) -> None:
    """Compute `softmax.cross_entropy_gradient` in place, multiplied by `pair_weight`."""
    padded_class_count = logits.shape[1]
    vector_count = padded_class_count // LANE_COUNT
    for pair in range(len(block)):  # each class's odds against the true class
        true_logit = logits[pair, block[pair, 2]]
        for index in range(pair * vector_count, (pair + 1) * vector_count):
            store_vector(logits, index, approximate_exp(load_lanes(logits, index) - true_logit))
    for pair in range(len(block)):
        true_label, odds_sum = block[pair, 2], f32(0)
        for label in range(padded_class_count):
            odds = logits[pair, label] if (label < modulus) & (label != true_label) else f32(0)
            logits[pair, label] = odds
            odds_sum += odds
        scale = pair_weight / (f32(1) + odds_sum)
        for index in range(pair * vector_count, (pair + 1) * vector_count):
            store_vector(logits, index, load_lanes(logits, index) * scale)
        # Computed as p - 1, this would round to 0 near convergence and training would stall.
        logits[pair, true_label] = -odds_sum * scale


@register_jitable(forceinline=True)  # type: ignore[untyped-decorator]
def approximate_exp(x: Any) -> Any:
    """Return (e^(x/64))^64 from a Taylor series, for a vector `x` clipped to [-40, 64]."""
    x = select_if_less(x, f32(64), x, f32(64))
    x = select_if_less(x, f32(-40), f32(-40), x) * f32(1 / 64)
    power = x * f32(1 / 5040) + f32(1 / 720)
    for coefficient in (f32(1 / 120), f32(1 / 24), f32(1 / 6), f32(1 / 2), f32(1), f32(1)):
        power = power * x + coefficient
    for _squaring in range(6):
        power = power * power
    return power


@compile_helper
def multiply_matrices(
    out: FloatArray,
    row_count: int,
    left: FloatArray,
    row_stride: int,
    inner_stride: int,
    right: FloatArray,
    inner_count: int,
    accumulate: bool,
) -> None:
    """Set or add to out[i] the sum over k of left.flat[i row_stride + k inner_stride] × right[k].

    Four rows by two vectors of sums stay in registers, so up to three extra rows may be written.
    """
    vector_count = right.shape[1] // LANE_COUNT
    for column in range(0, vector_count, 2):
        for row in range(0, row_count, 4):
            a0 = a1 = b0 = b1 = c0 = c1 = d0 = d1 = make_zero_lanes(out)
            for k in range(inner_count):
                r0 = load_lanes(right, k * vector_count + column)
                r1 = load_lanes(right, k * vector_count + column + 1)
                start = row * row_stride + k * inner_stride
                a, b = load_scalar(left, start), load_scalar(left, start + row_stride)
                c = load_scalar(left, start + 2 * row_stride)
                d = load_scalar(left, start + 3 * row_stride)
                a0, a1, b0, b1 = a0 + r0 * a, a1 + r1 * a, b0 + r0 * b, b1 + r1 * b
                c0, c1, d0, d1 = c0 + r0 * c, c1 + r1 * c, d0 + r0 * d, d1 + r1 * d
            index = row * vector_count + column
            for sum0, sum1 in ((a0, a1), (b0, b1), (c0, c1), (d0, d1)):
                if accumulate:
                    sum0, sum1 = sum0 + load_lanes(out, index), sum1 + load_lanes(out, index + 1)
                store_vector(out, index, sum0)
                store_vector(out, index + 1, sum1)
                index += vector_count
