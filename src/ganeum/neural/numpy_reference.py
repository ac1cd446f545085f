"""A NumPy reference implementation of the kernel's arithmetic, for one network.

Tests compare the kernel with this module, and this module with finite differences.
"""

from dataclasses import astuple

import numpy as np
from scipy.special import expit as sigmoid

from ganeum.neural.job import (
    BETA1,
    BETA2,
    EPSILON,
    LabeledRows,
    NetworkSettings,
    NetworkWeights,
    Recipe,
    RowOrderGenerator,
    initialize_weights,
)
from ganeum.probability.softmax import cross_entropy, softmax
from ganeum.runtime.arrays import FloatArray


def compute_forward_pass(
    recipe: Recipe, weights: NetworkWeights, x: FloatArray
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return the hidden activations (rows, hidden), logits and outputs (both (rows, outputs))."""
    z = x @ weights.hidden_weights + weights.hidden_biases
    activations = sigmoid(z) if recipe == "classic" else np.maximum(z, 0)
    logits = activations @ weights.output_weights + weights.output_biases
    if recipe == "classic":
        return activations, logits, sigmoid(logits)
    return activations, logits, softmax(logits) if logits.shape[1] > 1 else logits


def compute_loss_and_gradients(
    recipe: Recipe, weights: NetworkWeights, rows: LabeledRows
) -> tuple[float, NetworkWeights]:
    """Return the summed loss, and the gradient of the cross-entropy or half the squared error."""
    is_labeled = ~np.isnan(rows.y)
    x, y = rows.x[is_labeled], rows.y[is_labeled]
    activations, logits, outputs = compute_forward_pass(recipe, weights, x)
    output_count = outputs.shape[1]
    error = outputs - (np.eye(output_count)[y.astype(int)] if output_count > 1 else y[:, None])
    if recipe == "classic":
        loss = error**2
        output_deltas = error * outputs * (1 - outputs)
        hidden_deltas = output_deltas @ weights.output_weights.T * activations * (1 - activations)
    else:
        loss = cross_entropy(logits, y.astype(int)) if output_count > 1 else error**2
        output_deltas = error
        hidden_deltas = output_deltas @ weights.output_weights.T * (activations > 0)
    gradients = NetworkWeights(
        x.T @ hidden_deltas,
        hidden_deltas.sum(0),
        activations.T @ output_deltas,
        output_deltas.sum(0),
    )
    return float(loss.sum()), gradients


def train_network(
    settings: NetworkSettings, training: LabeledRows
) -> tuple[list[NetworkWeights], list[float]]:
    """Return the weights after each epoch, and each epoch's mean training loss."""
    recipe, learning_rate = settings.recipe, settings.learning_rate
    row_count, feature_count = training.x.shape
    sizes = (feature_count, settings.hidden_count, settings.output_count)
    parameters = astuple(initialize_weights(recipe, *sizes, settings.seed))  # a deep copy
    first_moments = [np.zeros_like(parameter) for parameter in parameters]
    second_moments = [np.zeros_like(parameter) for parameter in parameters]
    batch_size = 1 if recipe == "classic" else settings.batch_size
    history, losses, step = [], [], 0
    for order in RowOrderGenerator(recipe, row_count).generate_orders(settings.epoch_count):
        summed_loss = 0.0
        for row_indices in np.split(order, range(batch_size, row_count, batch_size)):
            rows = LabeledRows(training.x[row_indices], training.y[row_indices])
            loss, gradients = compute_loss_and_gradients(recipe, NetworkWeights(*parameters), rows)
            summed_loss += loss
            step += 1
            for parameter, gradient, first_moment, second_moment in zip(
                parameters, astuple(gradients), first_moments, second_moments, strict=True
            ):
                if recipe == "classic":
                    parameter -= learning_rate * gradient
                    continue
                mean_gradient = gradient / len(row_indices)
                first_moment += (1 - BETA1) * (mean_gradient - first_moment)
                second_moment += (1 - BETA2) * (mean_gradient**2 - second_moment)
                denominator = np.sqrt(second_moment / (1 - BETA2**step)) + EPSILON
                direction = first_moment / (1 - BETA1**step) / denominator
                parameter -= learning_rate * (direction + settings.weight_decay * parameter)
        history.append(NetworkWeights(*(parameter.copy() for parameter in parameters)))
        losses.append(summed_loss / int(np.count_nonzero(~np.isnan(training.y))))
    return history, losses
