"""The grokking lab, and its kernel against a NumPy reference."""

import numpy as np
import pytest

from ganeum import labs
from ganeum.labs.generalisation import grokking_kernel as kernel
from ganeum.labs.generalisation.modular_network import ModularNetwork, build_modular_dataset
from ganeum.labs.generalisation.settings import GrokkingSettings
from ganeum.probability.softmax import cross_entropy, cross_entropy_gradient

SMALL_SETTINGS = {"modulus": 23, "train_share": 0.7, "weight_decay": "1,0"}

compute_kernel_gradient = kernel.compile_entry_point(kernel.compute_gradient)


def compute_reference_forward_pass(weights, pairs, modulus):
    hidden = np.maximum(weights[pairs[:, 0]] + weights[pairs[:, 1]], 0)
    return hidden @ weights[2 * modulus : 3 * modulus].T, hidden


def compute_reference_loss(weights, pairs, modulus):
    logits, _hidden = compute_reference_forward_pass(weights, pairs, modulus)
    return cross_entropy(logits, pairs[:, 2]).mean()


def compute_reference_gradient(weights, pairs, modulus):
    logits, hidden = compute_reference_forward_pass(weights, pairs, modulus)
    logit_gradient = cross_entropy_gradient(logits, pairs[:, 2]) / len(pairs)
    gradient = np.zeros_like(weights)
    gradient[2 * modulus : 3 * modulus] = logit_gradient.T @ hidden
    hidden_gradient = logit_gradient @ weights[2 * modulus : 3 * modulus] * (hidden > 0)
    np.add.at(gradient, pairs[:, 0], hidden_gradient)
    np.add.at(gradient, pairs[:, 1], hidden_gradient)
    return gradient


@pytest.mark.parametrize("modulus", [5, 32, 33, 59])
def test_kernel_gradient_matches_reference_and_finite_differences(modulus):
    pairs = build_modular_dataset(GrokkingSettings(modulus=modulus)).training_pairs
    network = ModularNetwork.initialize(modulus, seed=1).train_steps(30, pairs, 0.008, 1.0)
    workspace, weights = network.allocate_workspace(), network.weights.astype(float)
    compute_kernel_gradient(network.weights, pairs, modulus, workspace)
    expected = compute_reference_gradient(weights, pairs, modulus)
    np.testing.assert_allclose(workspace.gradient, expected, atol=1e-4 * np.abs(expected).max())
    expected_logits, _hidden = compute_reference_forward_pass(weights, pairs, modulus)
    np.testing.assert_allclose(network.compute_logits(pairs), expected_logits, atol=1e-4)
    delta = 1e-7 * np.random.default_rng(0).normal(size=weights.shape)
    upper_loss = compute_reference_loss(weights + delta, pairs, modulus)
    lower_loss = compute_reference_loss(weights - delta, pairs, modulus)
    expected_change = pytest.approx((upper_loss - lower_loss) / 2, rel=1e-2, abs=0)
    assert (workspace.gradient * delta).sum() == expected_change


def test_kernel_steps_match_reference_adamw():
    pairs = build_modular_dataset(GrokkingSettings(modulus=7)).training_pairs
    network = ModularNetwork.initialize(7, seed=0)
    weights, first_moment, second_moment = network.state.astype(float)
    for step in range(1, 6):
        gradient = compute_reference_gradient(weights, pairs, 7)
        first_moment = 0.9 * first_moment + 0.1 * gradient
        second_moment = 0.98 * second_moment + 0.02 * gradient**2
        update = first_moment / (1 - 0.9**step) / (np.sqrt(second_moment / (1 - 0.98**step)) + 1e-8)
        weights = weights - 0.008 * (update + 0.5 * weights)
    actual = network.train_steps(5, pairs, 0.008, 0.5).weights
    np.testing.assert_allclose(actual, weights, atol=1e-4)


def test_addition_modulo_59_generalises_after_memorising():
    result = labs.grokking(weight_decay=1)
    [run] = result.runs
    assert (result.training_pair_count, result.test_pair_count) == (1740, 1741)
    assert run.memorised_step <= 200
    assert 1800 / 1.5 <= run.generalised_step <= 1800 * 1.5
    [memorised] = (metrics for metrics in run.curve if metrics.step == run.memorised_step)
    assert memorised.test_accuracy < 0.05
    assert run.latest.spectral_concentration > 3 * memorised.spectral_concentration
    assert result.delay_factor == pytest.approx(run.generalised_step * 0.008)
    assert not result.is_budget_exhausted
    assert "Steps to generalise" in result._repr_html_()


def test_run_without_weight_decay_exhausts_budget():
    result = labs.grokking(weight_decay=0, steps=600)
    [run] = result.to_dict()["runs"]
    assert run["memorised_step"] <= 200
    assert (run["generalised_step"], run["timescale"]) == (None, None)
    assert result.is_budget_exhausted
    assert "not within 600 steps" in repr(result)


def test_resumed_run_equals_uninterrupted_run():
    def raise_interrupt(event):
        if event.completed:
            raise KeyboardInterrupt

    expected = labs.grokking(**SMALL_SETTINGS, steps=2_600).to_dict()
    interrupted = labs.grokking(**SMALL_SETTINGS, steps=2_600, progress=raise_interrupt)
    assert 0 < interrupted.completed_count < interrupted.total_count
    events = []
    assert interrupted.resume(progress=events.append).to_dict() == expected
    assert events[0].completed == interrupted.completed_count
    assert labs.grokking(**SMALL_SETTINGS, steps=100, jobs=1).resume(2_600).to_dict() == expected


@pytest.mark.parametrize(
    ("operation", "apply_operation"),
    [
        ("add", lambda a, b: a + b),
        ("subtract", lambda a, b: a - b),
        ("multiply", lambda a, b: a * b),
        ("squares", lambda a, b: a**2 + b**2),
    ],
)
def test_dataset_partitions_all_labeled_pairs(operation, apply_operation):
    settings = GrokkingSettings(modulus=11, operation=operation, train_share=0.3)
    dataset = build_modular_dataset(settings)
    pairs = sorted(np.vstack([dataset.training_pairs, dataset.test_pairs]).tolist())
    assert pairs == [[a, 11 + b, apply_operation(a, b) % 11] for a in range(11) for b in range(11)]
    assert len(dataset.training_pairs) == 36


def test_multiplication_spectrum_is_concentrated_in_cyclic_order():
    [run] = labs.grokking(operation="multiply", modulus=31, train_share=0.8, weight_decay=2).runs
    assert run.generalised_step is not None
    assert run.latest.spectral_concentration > 0.6
