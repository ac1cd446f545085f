"""The compiled forward and backward passes of a one-hidden-layer network, for all lanes at once.

`numpy_reference.py` has the same arithmetic for one network; read it first. The two recipes share
every loop and differ where `is_classic(...)` is tested. The dtype decides that at compile time:
float64 arrays get the classic recipe, and float32 arrays the modern one.

The last axis of every array is the lane. `x` and `y` may have one lane, which all networks share.

    x            (rows, features, lanes or 1)
    y            (rows, lanes or 1)            a class index or a number; NaN masks the row
    weights      (slots, units, lanes)         for each tile of hidden units: its input weights,
                                               biases and output weights; then the output biases
    activations  (tiles, batch, units, lanes)  scratch: the hidden layer
    outputs      (batch, outputs, lanes)       scratch: the outputs, then their deltas

Loop indices: `b` is a row of the mini-batch, `k` a feature and `c` an output.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, cast

from numba.extending import register_jitable

from ganeum.neural.job import BETA1, BETA2, EPSILON
from ganeum.neural.lanes import (
    align_stack,
    broadcast_to_lanes,
    ldexp,
    load_lanes,
    load_scalar,
    load_tile,
    make_zero_lanes,
    make_zero_tile,
    rint,
    select_if_equal,
    select_if_less,
    sqrt,
    store_vector,
    sum_units,
)
from ganeum.neural.lanes import is_float64 as is_classic
from ganeum.runtime.arrays import FloatArray, IntArray
from ganeum.runtime.compilation import compile_cached

type Vector = Any  # a value of `lanes.VectorType`, which exists only in compiled code

LOG2_E = 1.4426950408889634

# Kernels do not allocate, so reference counting would only slow the inner loops. `_nrt=False`
# disables it, as the documentation of `numba.extending.register_jitable` shows.
JIT_OPTIONS = {"_nrt": False, "error_model": "numpy"}


def compile_inline[F: Callable[..., Any]](function: F) -> F:
    """Make `function` callable from a kernel, into which it is inlined."""
    return cast(F, register_jitable(forceinline=True, **JIT_OPTIONS)(function))


def compile_kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile and cache an entry point that releases the GIL and does not allocate."""
    return compile_cached(function, nogil=True, no_cfunc_wrapper=True, **JIT_OPTIONS)


class OptimizerState(NamedTuple):
    learning_rate: FloatArray  # (lanes,)
    weight_decay: FloatArray  # (lanes,)
    first_moment: FloatArray  # AdamW's moving average of each gradient, shaped like the weights
    second_moment: FloatArray  # the same for the squared gradient
    hidden_deltas: FloatArray  # scratch: (batch, units, lanes) for one tile of hidden units


@compile_kernel
def train_epochs(
    weights: FloatArray,
    optimizer: OptimizerState,
    step: int,  # the number of steps already taken
    x: FloatArray,
    y: FloatArray,
    orders: IntArray,  # (epochs, rows) the row indices of each epoch
    activations: FloatArray,
    outputs: FloatArray,
    losses: FloatArray,  # in/out: (epochs, lanes) accumulates the loss just before each step
    history: FloatArray,  # out: (epochs, *weights.shape) the weights after each epoch
) -> None:
    """Train every lane for `len(orders)` more epochs."""
    align_stack()
    epoch_count, row_count = orders.shape
    batch_size = 1 if is_classic(weights) else activations.shape[1]
    for epoch in range(epoch_count):
        for start in range(0, row_count, batch_size):
            row_indices = orders[epoch][start : start + batch_size]
            step += 1
            loss = run_forward_pass(weights, x, y, row_indices, activations, outputs)
            store_vector(losses, epoch, load_lanes(losses, epoch) + loss)
            run_backward_pass(weights, optimizer, step, x, y, row_indices, activations, outputs)
        for slot in range(len(weights)):
            store_vector(history, epoch * len(weights) + slot, load_tile(weights, slot))


@compile_kernel
def evaluate_epochs(
    history: FloatArray,
    x: FloatArray,
    y: FloatArray,
    row_indices: IntArray,  # (rows,)
    activations: FloatArray,
    outputs: FloatArray,  # out: (rows, outputs, lanes) of the last weights in `history`
    losses: FloatArray,  # in/out: (epochs, lanes) accumulates each row's loss
) -> None:
    """Run the forward pass with each epoch's weights."""
    align_stack()
    batch_size = 1 if is_classic(history) else activations.shape[1]
    for epoch in range(len(history)):
        for start in range(0, len(row_indices), batch_size):
            indices = row_indices[start : start + batch_size]
            loss = run_forward_pass(history[epoch], x, y, indices, activations, outputs[start:])
            store_vector(losses, epoch, load_lanes(losses, epoch) + loss)


@compile_inline
def run_forward_pass(
    weights: FloatArray,
    x: FloatArray,
    y: FloatArray,
    row_indices: IntArray,
    activations: FloatArray,
    outputs: FloatArray,
) -> Vector:
    """Fill `activations` and `outputs` for one mini-batch, and return its summed loss."""
    batch_size = 1 if is_classic(weights) else len(row_indices)
    tile_count, feature_count, output_count = len(activations), x.shape[1], count_outputs(outputs)
    stride = feature_count + 1 + output_count
    for tile in range(tile_count):
        for b in range(batch_size):
            z = load_tile(weights, tile * stride + feature_count)
            row_offset = row_indices[b] * feature_count
            for k in range(feature_count):
                z = z + load_tile(weights, tile * stride + k) * load_input(x, row_offset + k)
            activation = sigmoid(z) if is_classic(z) else select_if_less(0.0, z, z, 0.0)
            store_vector(activations, tile * batch_size + b, activation)
    for b in range(batch_size):
        for c in range(output_count):
            z = load_tile(activations, b) * load_tile(weights, feature_count + 1 + c)
            for tile in range(1, tile_count):
                weight = load_tile(weights, tile * stride + feature_count + 1 + c)
                z = z + load_tile(activations, tile * batch_size + b) * weight
            logit = sum_units(z) + load_lanes(weights, (tile_count * stride + c) * weights.shape[1])
            store_vector(outputs, b * output_count + c, sigmoid(logit) if is_classic(z) else logit)
    summed_loss = make_zero_lanes(weights)
    for b in range(batch_size):
        label, loss = load_input(y, row_indices[b]), make_zero_lanes(weights)
        if output_count > 1 and not is_classic(weights):
            loss = apply_softmax(outputs, b, label)
        else:
            for c in range(output_count):
                output = load_lanes(outputs, b * output_count + c)
                error = output - encode_target(label, c, output_count)
                loss = loss + error * error
        summed_loss = summed_loss + mask_unlabeled(label, loss)
    return summed_loss


@compile_inline
def run_backward_pass(
    weights: FloatArray,
    optimizer: OptimizerState,
    step: int,
    x: FloatArray,
    y: FloatArray,
    row_indices: IntArray,
    activations: FloatArray,
    outputs: FloatArray,
) -> None:
    """Take one step on the mini-batch. Every gradient uses the weights from before the step.

    Deltas and gradients here are descent directions: the negated derivatives of the loss.
    """
    batch_size = 1 if is_classic(weights) else len(row_indices)
    tile_count, feature_count, output_count = len(activations), x.shape[1], count_outputs(outputs)
    stride = feature_count + 1 + output_count
    # Plain gradient descent is linear, so its learning rate scales the error, not every gradient.
    if is_classic(weights):
        error_scale, corrections = load_lanes(optimizer.learning_rate, 0), (0.0, 0.0)
    else:
        error_scale = make_zero_lanes(weights) + 1.0 / batch_size
        corrections = compute_bias_corrections(step)
    zero = make_zero_tile(weights)
    for c in range(output_count):
        gradient = zero
        for b in range(batch_size):
            label, output = load_input(y, row_indices[b]), load_lanes(outputs, b * output_count + c)
            error = (encode_target(label, c, output_count) - output) * error_scale
            error = error * output * (1.0 - output) if is_classic(y) else error
            output_delta = mask_unlabeled(label, error)
            store_vector(outputs, b * output_count + c, output_delta)
            gradient = gradient + output_delta
        update_weights(weights, optimizer, corrections, tile_count * stride + c, gradient)
    for tile in range(tile_count):
        output_slot = tile * stride + feature_count + 1
        delta = zero
        for b in range(batch_size):
            delta = zero
            for c in range(output_count):
                weight = load_tile(weights, output_slot + c)
                delta = delta + weight * load_lanes(outputs, b * output_count + c)
            activation = load_tile(activations, tile * batch_size + b)
            if is_classic(activation):  # The step has one row, whose delta stays in registers.
                delta = delta * activation * (1.0 - activation)
            else:
                delta = select_if_less(0.0, activation, delta, 0.0)
                store_vector(optimizer.hidden_deltas, b, delta)
        for c in range(output_count):
            gradient = zero
            for b in range(batch_size):
                activation = load_tile(activations, tile * batch_size + b)
                gradient = gradient + activation * load_lanes(outputs, b * output_count + c)
            update_weights(weights, optimizer, corrections, output_slot + c, gradient)
        for k in range(feature_count):
            gradient = zero
            for b in range(batch_size):
                delta = delta if is_classic(delta) else load_tile(optimizer.hidden_deltas, b)
                gradient = gradient + delta * load_input(x, row_indices[b] * feature_count + k)
            update_weights(weights, optimizer, corrections, tile * stride + k, gradient)
        gradient = zero
        for b in range(batch_size):
            row_delta = delta if is_classic(delta) else load_tile(optimizer.hidden_deltas, b)
            gradient = gradient + row_delta
        update_weights(weights, optimizer, corrections, tile * stride + feature_count, gradient)


@compile_inline
def update_weights(
    weights: FloatArray,
    optimizer: OptimizerState,
    corrections: tuple[float, float],
    slot: int,
    gradient: Vector,
) -> None:
    """Update one tile: by plain gradient descent (classic) or by AdamW (modern)."""
    if is_classic(weights):
        store_vector(weights, slot, load_tile(weights, slot) + gradient)
        return
    # The moments of a dead unit would decay into subnormal numbers, which are very slow on many
    # processors. The terms 1e-20 and 1e-30 prevent that, and are too small to affect training.
    first_moment = load_tile(optimizer.first_moment, slot) * BETA1 + (
        gradient * (1 - BETA1) + 1e-20
    )
    store_vector(optimizer.first_moment, slot, first_moment)
    second_moment = load_tile(optimizer.second_moment, slot) * BETA2 + (
        gradient * (1 - BETA2) * gradient + 1e-30
    )
    store_vector(optimizer.second_moment, slot, second_moment)
    learning_rate, (rate_factor, epsilon) = load_lanes(optimizer.learning_rate, 0), corrections
    direction = load_tile(optimizer.first_moment, slot) / (sqrt(second_moment) + epsilon)
    decay_factor = 1.0 - learning_rate * load_lanes(optimizer.weight_decay, 0)
    updated = load_tile(weights, slot) * decay_factor + direction * (learning_rate * rate_factor)
    store_vector(weights, slot, updated)


@compile_inline
def compute_bias_corrections(step: int) -> tuple[float, float]:
    """Return a learning-rate factor and an epsilon that correct for the moments' zero start."""
    second_correction = math.sqrt(1 - BETA2**step)
    return second_correction / (1 - BETA1**step), second_correction * EPSILON


@compile_inline
def load_input(array: FloatArray, index: int) -> Vector:
    """Load each lane's own value, or broadcast the value that all lanes share."""
    if array.shape[-1] == 1:
        return broadcast_to_lanes(load_scalar(array, index))
    return load_lanes(array, index)


@compile_inline
def count_outputs(outputs: FloatArray) -> int:
    """Without an outputs axis the count is the constant 1, so the compiler removes those loops."""
    return 1 if outputs.ndim == 2 else int(outputs.shape[1])


@compile_inline
def encode_target(label: Vector, c: int, output_count: int) -> Vector:
    """Return the target of output `c`: `label` itself, or its one-hot encoding."""
    return label if output_count == 1 else select_if_equal(label, c, 1.0, 0.0)


@compile_inline
def mask_unlabeled(label: Vector, value: Vector) -> Vector:
    """Return zero where `label` is NaN, the only value that is unequal to itself."""
    return select_if_equal(label, label, value, 0.0)


@compile_inline
def apply_softmax(outputs: FloatArray, b: int, label: Vector) -> Vector:
    """Convert the logits of row `b` to probabilities in place, and return its cross-entropy."""
    output_count = count_outputs(outputs)
    max_logit = load_lanes(outputs, b * output_count)
    for c in range(1, output_count):
        logit = load_lanes(outputs, b * output_count + c)
        max_logit = select_if_less(max_logit, logit, logit, max_logit)
    normalizer = label_gap = make_zero_lanes(outputs)
    for c in range(output_count):
        gap = max_logit - load_lanes(outputs, b * output_count + c)
        label_gap = select_if_equal(label, c, gap, label_gap)
        numerator, denominator = approximate_exp(select_if_less(30.0, gap, 30.0, gap))
        store_vector(outputs, b * output_count + c, denominator / numerator)
        normalizer = normalizer + denominator / numerator
    reciprocal = 1.0 / normalizer
    for c in range(output_count):
        index = b * output_count + c
        store_vector(outputs, index, load_lanes(outputs, index) * reciprocal)
    return label_gap + approximate_log(normalizer)


@compile_inline
def sigmoid(z: Vector) -> Vector:
    z = select_if_less(60.0, z, 60.0, z)
    numerator, denominator = approximate_exp(select_if_less(z, -60.0, -60.0, z))
    return numerator / (numerator + denominator)


@compile_inline
def approximate_exp(z: Vector) -> tuple[Vector, Vector]:
    """Return exp(z) as (numerator, denominator), for |z| <= 60. libm's exp varies by machine.

    exp(z) = 2**n * 2**f with |f| <= 1/2. The rational function below equals 2**f at eleven
    Chebyshev points and is within 4e-18 of it between them. The caller divides, so that a sigmoid
    needs only one division.
    """
    exponent = z * LOG2_E
    n = rint(exponent)
    f = exponent - n
    square = f * f
    even = (square + 233.18420261756) * square + 4368.211481512065
    odd = ((square * 0.023093349188131034 + 20.202065112551868) * square + 1513.9067362498347) * f
    return ldexp(even + odd, n), even - odd


@compile_inline
def approximate_log(value: Vector) -> Vector:
    """Return log(value) within 1e-6 for 1 <= value <= 1000: the atanh series of the eighth root."""
    root = sqrt(sqrt(sqrt(value)))
    s = (root - 1.0) / (root + 1.0)
    series = make_zero_lanes(value)
    for power in range(17, 0, -2):
        series = series * (s * s) + 16.0 / power
    return series * s
