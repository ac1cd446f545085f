"""The two recipes in JAX and scikit-learn, taking the same steps as the lane kernel.

Each builder returns a callable that trains `network_count` networks and waits for the result.
"""

import warnings

import jax
import jax.numpy as jnp
import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

jax.config.update("jax_enable_x64", True)


def initialize_weights(network_count, feature_count, settings, dtype, scale=1.0):
    rng = np.random.default_rng(0)
    hidden_count, output_count = settings.hidden_count, settings.output_count

    def draw_uniform(*shape):
        return jnp.asarray(rng.uniform(-scale, scale, (network_count, *shape)), dtype)

    return (
        draw_uniform(feature_count, hidden_count),
        jnp.zeros((network_count, hidden_count), dtype),
        draw_uniform(hidden_count, output_count),
        jnp.zeros((network_count, output_count), dtype),
    )


def compute_logits(weights, x, activation):
    hidden_weights, hidden_biases, output_weights, output_biases = weights
    return activation(x @ hidden_weights + hidden_biases) @ output_weights + output_biases


def build_jax_classic_trainer(rows, network_count, settings):
    x, y = jnp.asarray(rows.x), jnp.asarray(rows.y)

    def compute_half_squared_error(weights, features, label):
        output = jax.nn.sigmoid(compute_logits(weights, features, jax.nn.sigmoid))
        return 0.5 * (output[0] - label) ** 2

    def apply_gradient(weight, gradient):
        return weight - settings.learning_rate * gradient

    def run_step(weights, row):
        loss, gradients = jax.value_and_grad(compute_half_squared_error)(weights, *row)
        return jax.tree.map(apply_gradient, weights, gradients), 2 * loss

    def run_epoch(weights, _):
        weights, losses = jax.lax.scan(run_step, weights, (x, y))
        return weights, losses.mean()

    def train_network(weights):
        return jax.lax.scan(run_epoch, weights, length=settings.epoch_count)

    train_networks = jax.jit(jax.vmap(train_network))
    initial_weights = initialize_weights(network_count, x.shape[1], settings, jnp.float64)
    return lambda: jax.block_until_ready(train_networks(initial_weights))


def build_jax_modern_trainer(rows, network_count, settings):
    x, y = jnp.asarray(rows.x, jnp.float32), jnp.asarray(rows.y, jnp.int32)
    rng = np.random.default_rng(0)
    permutations = np.stack([rng.permutation(len(x)) for _ in range(settings.epoch_count)])
    orders = jnp.asarray(permutations.reshape(settings.epoch_count, -1, settings.batch_size))

    def compute_cross_entropy(weights, row_indices):
        logits = compute_logits(weights, x[row_indices], jax.nn.relu)
        targets = jax.nn.one_hot(y[row_indices], settings.output_count, dtype=jnp.float32)
        return -(jax.nn.log_softmax(logits) * targets).sum(axis=1).mean()

    def run_step(state, row_indices):
        weights, first_moments, second_moments, step = state
        loss, gradients = jax.value_and_grad(compute_cross_entropy)(weights, row_indices)
        step = step + 1
        first_moments = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, first_moments, gradients)
        second_moments = jax.tree.map(
            lambda v, g: 0.999 * v + 0.001 * g * g, second_moments, gradients
        )

        def apply_adamw(weight, m, v):
            direction = m / (1 - 0.9**step) / (jnp.sqrt(v / (1 - 0.999**step)) + 1e-8)
            return weight - settings.learning_rate * (direction + settings.weight_decay * weight)

        weights = jax.tree.map(apply_adamw, weights, first_moments, second_moments)
        return (weights, first_moments, second_moments, step), loss

    def run_epoch(state, batches):
        state, losses = jax.lax.scan(run_step, state, batches)
        return state, losses.mean()

    def train_network(weights):
        zeros = jax.tree.map(jnp.zeros_like, weights)
        return jax.lax.scan(run_epoch, (weights, zeros, zeros, jnp.float32(0)), orders)

    train_networks = jax.jit(jax.vmap(train_network))
    scale = x.shape[1] ** -0.5
    initial_weights = initialize_weights(network_count, x.shape[1], settings, jnp.float32, scale)
    return lambda: jax.block_until_ready(train_networks(initial_weights))


def build_sklearn_modern_trainer(rows, network_count, settings):
    """scikit-learn has Adam with an L2 penalty in place of AdamW; the work per step is the same."""

    def train_networks():
        for seed in range(network_count):
            classifier = MLPClassifier(
                (settings.hidden_count,),
                learning_rate_init=settings.learning_rate,
                alpha=settings.weight_decay,
                batch_size=settings.batch_size,
                max_iter=settings.epoch_count,
                n_iter_no_change=settings.epoch_count,
                random_state=seed,
            )
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                classifier.fit(rows.x.astype(np.float32), rows.y)

    return train_networks
