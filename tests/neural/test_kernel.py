"""The lane kernel, checked against its NumPy reference, finite differences and pinned bits."""

import hashlib
import os
import random
import subprocess
import sys
from dataclasses import astuple, replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ganeum
from ganeum.neural import kernel
from ganeum.neural.batch import NetworkBatch
from ganeum.neural.job import (
    BETA1,
    RECIPES,
    LabeledRows,
    NetworkJob,
    NetworkSettings,
    NetworkWeights,
    initialize_weights,
)
from ganeum.neural.numpy_reference import (
    compute_forward_pass,
    compute_loss_and_gradients,
    train_network,
)
from ganeum.neural.training import group_into_batches, train_networks
from ganeum.probability.gradients import central_differences

CLASSIC_DIGEST = "f5bc453b69dcb4a1"


def generate_rows(row_count, feature_count, output_count, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(row_count, feature_count))
    y = rng.integers(output_count, size=row_count) if output_count > 1 else rng.random(row_count)
    return LabeledRows(x, y.astype(float))


def flatten_weights(weights):
    return np.concatenate([np.ravel(array) for array in astuple(weights)])


def unflatten_weights(vector, template):
    arrays = astuple(template)
    parts = np.split(vector, np.cumsum([array.size for array in arrays])[:-1])
    return NetworkWeights(*map(np.reshape, parts, map(np.shape, arrays), strict=True))


def assert_same_weights(network, expected_network):
    np.testing.assert_array_equal(
        flatten_weights(network.weights), flatten_weights(expected_network.weights)
    )


def run_batch(jobs, on_pause=None):
    batch = NetworkBatch(jobs, on_pause)
    while not batch.is_finished:
        batch.advance()
    return batch


def build_reference_split():
    rows = ganeum.example("cafeteria").rows()
    random.Random(150).shuffle(rows)
    x, y = np.array([row[:4] for row in rows]), np.array([row[4] == "high" for row in rows], float)
    x = (x - x[:168].min(0)) / (x[:168].max(0) - x[:168].min(0))
    return LabeledRows(x[:168], y[:168]), LabeledRows(x[168:], y[168:])


def compute_classic_digest(copy_count=1):
    """Learning rates 5 and 20 are chaotic, so one differently rounded operation changes this."""
    training, test = build_reference_split()
    jobs = [
        NetworkJob(NetworkSettings("classic", 3, 1, learning_rate, 150, 1), training, test=test)
        for learning_rate in (0.5, 5, 20)
    ]
    networks = train_networks(jobs * copy_count)[:3]
    curves = [[network.training_loss, network.test_loss] for network in networks]
    return hashlib.sha256(np.array(curves).tobytes()).hexdigest()[:16]


def test_classic_recipe_reproduces_the_published_figures():
    training, test = build_reference_split()
    settings = NetworkSettings("classic", 3, 1, learning_rate=0.5, epoch_count=300, seed=1)
    batch = run_batch([NetworkJob(settings, training, test=test)])
    losses = batch.get_results()[0].training_loss[[0, 49, 99, 149, 199, 249, 299]]
    assert losses.round(4).tolist() == [0.2359, 0.1726, 0.1238, 0.1072, 0.1021, 0.0986, 0.0958]
    predicted, actual = batch.compute_outputs(batch.test)[1][0, :, 0] >= 0.5, test.y == 1
    cells = [predicted & actual, predicted & ~actual, ~predicted & actual, ~predicted & ~actual]
    assert [cell.sum() for cell in cells] == [24, 13, 1, 34]


def test_classic_bits_are_pinned_in_narrow_and_wide_batches():
    assert compute_classic_digest() == compute_classic_digest(7) == CLASSIC_DIGEST


def test_classic_bits_are_identical_on_a_generic_processor(tmp_path):
    script = f"import runpy; print(runpy.run_path({__file__!r})['compute_classic_digest'](7))"
    environment = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    output = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert output.strip() == CLASSIC_DIGEST


@given(
    recipe=st.sampled_from(RECIPES),
    row_count=st.integers(1, 40),
    feature_count=st.integers(1, 6),
    hidden_count=st.integers(1, 20),
    output_count=st.integers(1, 5),
    batch_size=st.integers(1, 50),
)
def test_kernel_matches_the_numpy_reference(
    recipe, row_count, feature_count, hidden_count, output_count, batch_size
):
    training = generate_rows(row_count, feature_count, output_count)
    test = generate_rows(7, feature_count, output_count, seed=1)
    training.y[1::5] = np.nan
    settings = NetworkSettings(
        recipe,
        hidden_count,
        output_count,
        learning_rate=0.5 if recipe == "classic" else 0.01,
        epoch_count=3,
        seed=2,
        weight_decay=0.1,
        batch_size=batch_size,
    )
    (network,) = train_networks([NetworkJob(settings, training, test=test)])
    history, training_losses = train_network(settings, training)
    test_losses = [compute_loss_and_gradients(recipe, weights, test)[0] / 7 for weights in history]
    tolerance = {"atol": 1e-12 if recipe == "classic" else 1e-4, "rtol": 0}
    expected_weights = flatten_weights(history[-1])
    np.testing.assert_allclose(flatten_weights(network.weights), expected_weights, **tolerance)
    np.testing.assert_allclose(network.training_loss, training_losses, **tolerance)
    np.testing.assert_allclose(network.test_loss, test_losses, **tolerance)


@pytest.mark.parametrize("output_count", [1, 3])
@pytest.mark.parametrize("recipe", RECIPES)
def test_gradients_match_finite_differences(recipe, output_count):
    row_count = 1 if recipe == "classic" else 9
    rows = generate_rows(row_count, 4, output_count)
    initial_weights = initialize_weights(recipe, 4, 5, output_count, 3)
    loss_factor = 1 if recipe == "modern" and output_count > 1 else 0.5

    def compute_loss(vector):
        weights = unflatten_weights(vector, initial_weights)
        return loss_factor * compute_loss_and_gradients(recipe, weights, rows)[0]

    expected = central_differences(compute_loss, flatten_weights(initial_weights))
    assert np.abs(expected).max() > 0.01
    _loss, reference_gradients = compute_loss_and_gradients(recipe, initial_weights, rows)
    np.testing.assert_allclose(flatten_weights(reference_gradients), expected, atol=1e-8)

    settings = NetworkSettings(recipe, 5, output_count, learning_rate=1.0, epoch_count=1, seed=3)
    batch = run_batch([NetworkJob(settings, rows)])
    if recipe == "classic":  # One step at learning rate 1 subtracts exactly the gradient.
        step = flatten_weights(initial_weights) - flatten_weights(batch.get_results()[0].weights)
        np.testing.assert_allclose(step, expected, atol=1e-8)
    else:  # After one step, AdamW's first moment is (1 - BETA1) times the mean gradient.
        (first_moment,) = batch.layout.unpack_weights(batch.optimizer.first_moment, 1)
        gradient = -flatten_weights(first_moment) / (1 - BETA1) * row_count
        np.testing.assert_allclose(gradient, expected, atol=1e-5)


def test_kernel_sigmoid_has_float64_precision():
    x = np.linspace(-80, 80, 4001)[:, None]
    rows = LabeledRows(x, np.zeros(len(x)))
    batch = NetworkBatch([NetworkJob(NetworkSettings("classic", 1, 1, 0.5, 1, 0), rows)])
    weights = NetworkWeights(np.ones((1, 1)), np.zeros(1), np.full((1, 1), 9.0), np.full(1, -4.0))
    batch.selected_weights[0] = batch.layout.pack_weights([weights])
    expected = compute_forward_pass("classic", weights, x)[2]
    np.testing.assert_allclose(batch.compute_outputs(batch.training)[1][0], expected, rtol=3e-15)


@pytest.mark.parametrize("recipe", RECIPES)
def test_result_is_independent_of_lane_batch_and_thread_count(recipe):
    def build_job(seed):
        settings = NetworkSettings(
            recipe, 3 + seed % 2, 2, 0.02 * (seed + 1), 5 + seed % 7, seed, patience=1 + seed % 3
        )
        validation = generate_rows(8, 4, 2, seed=100 + seed)
        return NetworkJob(settings, generate_rows(30, 4, 2, seed=seed), validation)

    jobs = [build_job(seed) for seed in range(140)]
    parallel_networks = train_networks(jobs, job_count=2)
    reversed_networks = train_networks(jobs[::-1], job_count=1)[::-1]
    for index in range(0, 140, 9):
        (expected,) = train_networks([jobs[index]])
        for network in (parallel_networks[index], reversed_networks[index]):
            assert_same_weights(network, expected)
            assert np.array_equal(network.validation_loss, expected.validation_loss)


@pytest.mark.parametrize("patience", [1, 4, 15])
def test_early_stopping_restores_the_best_weights_after_patience_epochs(patience):
    training, validation = generate_rows(40, 5, 2), generate_rows(20, 5, 2, seed=5)
    settings = NetworkSettings("modern", 16, 2, 0.02, epoch_count=200, seed=0, batch_size=8)
    (unstopped,) = train_networks([NetworkJob(settings, training, test=validation)])
    best_epoch = 1
    for last_epoch, loss in enumerate(unstopped.test_loss, 1):
        best_epoch = last_epoch if loss < unstopped.test_loss[best_epoch - 1] else best_epoch
        if last_epoch - best_epoch >= patience:
            break
    stopping_job = NetworkJob(replace(settings, patience=patience), training, validation)
    (stopped,) = train_networks([stopping_job])
    (expected,) = train_networks([NetworkJob(replace(settings, epoch_count=best_epoch), training)])
    assert (stopped.selected_epoch, len(stopped.training_loss)) == (best_epoch, last_epoch)
    assert last_epoch < 200
    assert_same_weights(stopped, expected)


@pytest.mark.parametrize("output_count", [1, 3])
def test_classic_padding_rows_change_no_bits(output_count):
    rows = generate_rows(30, 4, output_count)
    unpadded = LabeledRows(rows.x[:25], rows.y[:25])
    rows.y[25:] = np.nan
    settings = NetworkSettings("classic", 3, output_count, 0.5, epoch_count=20, seed=0)
    network, expected = train_networks([NetworkJob(settings, rows), NetworkJob(settings, unpadded)])
    assert_same_weights(network, expected)
    assert np.array_equal(network.training_loss, expected.training_loss)


def test_long_training_produces_no_subnormal_numbers():
    training = generate_rows(64, 3, 2)
    training.x[:, 0] = 0  # This feature's weights have zero gradient, and only decay.
    settings = NetworkSettings("modern", 11, 2, 0.05, 1500, 0, weight_decay=1.0, batch_size=8)
    batch = run_batch([NetworkJob(settings, training)])
    for array in (batch.weights, batch.optimizer.first_moment, batch.optimizer.second_moment):
        assert np.abs(array[..., 0]).min() >= np.finfo(np.float32).tiny


def test_large_feature_matrix_is_not_copied_into_lanes():
    first, second = generate_rows(30_000, 4, 2), generate_rows(30_000, 4, 2, seed=1)
    settings = NetworkSettings("classic", 2, 2, 0.5, 1, 0)
    jobs = [NetworkJob(settings, rows) for rows in (first, second, first)]
    assert group_into_batches(jobs) == [[0, 2], [1]]
    assert np.shares_memory(NetworkBatch([jobs[0], jobs[2]]).training.x, first.x)


def test_mismatched_shapes_are_rejected_before_the_kernel_runs():
    settings = NetworkSettings("modern", 2, 2, 0.1, 1, 0)
    with pytest.raises(ValueError, match=r"x has shape \(5, 2\).*expected \(5, 3\)"):
        NetworkBatch([NetworkJob(settings, generate_rows(5, 3, 2), generate_rows(5, 2, 2))])


def test_new_shapes_and_settings_need_no_compilation():
    train_networks([NetworkJob(NetworkSettings("modern", 2, 2, 0.1, 1, 0), generate_rows(5, 3, 2))])
    signatures = set(kernel.train_epochs.dispatchers)
    settings = NetworkSettings("modern", 70, 1, 0.3, 2, 5)
    train_networks([NetworkJob(settings, generate_rows(1, 1, 1, seed)) for seed in (0, 1)])
    assert set(kernel.train_epochs.dispatchers) == signatures


@pytest.mark.parametrize("recipe", RECIPES)
def test_epoch_split_into_chunks_gives_identical_bits(recipe, monkeypatch):
    settings = NetworkSettings(recipe, 3, 2, 0.05, epoch_count=3, seed=0, batch_size=8)
    job = NetworkJob(settings, generate_rows(100, 4, 2), test=generate_rows(50, 4, 2, seed=1))
    (expected,) = train_networks([job])
    monkeypatch.setattr("ganeum.neural.batch.MAX_WORK_PER_CALL", 200)
    pauses = []
    (network,) = run_batch([job], on_pause=pauses.append).get_results()
    assert len(pauses) > 3
    assert_same_weights(network, expected)
    assert np.array_equal(network.test_loss, expected.test_loss)
