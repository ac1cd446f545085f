"""Blend weights, against a general-purpose optimiser and in degenerate cases."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.stats import pmean

from ganeum.ensemble import blending
from ganeum.ensemble.blending import blend_outputs, fit_blend_weights, get_prior_weights
from ganeum.ensemble.selection import select_model
from ganeum.learners.base import ProblemSize
from ganeum.learners.portfolio import Portfolio
from ganeum.learners.registry import get_learner_types
from ganeum.stats.decisions import Objective
from ganeum.stats.metrics import MAE
from ganeum.tasks import RegressionTask


def configure_learners(keys):
    size = ProblemSize(RegressionTask(), 20, 1, 1)
    return tuple(get_learner_types()[key].configure(key, size) for key in keys)


def select_blend_weights(outputs, y):
    portfolio = Portfolio(configure_learners(outputs), is_blended=True, notes=())
    return select_model(outputs, y, RegressionTask(), portfolio, Objective(MAE)).best.weights


def test_blend_weights_minimize_the_squared_error(monkeypatch):
    monkeypatch.setattr(blending, "PRIOR_ROW_COUNT", 0)
    generator, equal_weights = np.random.default_rng(0), np.full(4, 0.25)
    y = generator.normal(size=500)
    noise = generator.normal(size=(3, 500)) * [[1], [1.5], [2]]
    outputs = y + np.vstack([noise, 3 * noise[0]])
    optimum = minimize(
        lambda weights: ((weights @ outputs - y) ** 2).mean(),
        equal_weights,
        bounds=[(0, 1)] * 4,
        constraints={"type": "eq", "fun": lambda weights: weights.sum() - 1},
    )
    actual = fit_blend_weights(outputs[..., None], y[:, None], equal_weights)
    np.testing.assert_allclose(actual, optimum.x, atol=1e-3)


@pytest.mark.parametrize("exponent", [1.0, 0.5])
def test_blended_probabilities_are_the_normalized_power_mean(exponent):
    outputs, weights = np.random.default_rng(0).dirichlet([1, 1, 1], (3, 20)), [0.5, 0.3, 0.2]
    expected = pmean(outputs, exponent, axis=0, weights=np.reshape(weights, (3, 1, 1)))
    actual = blend_outputs(list(zip(weights, outputs, strict=True)), exponent)
    np.testing.assert_allclose(actual, expected / expected.sum(axis=1, keepdims=True))


def test_the_prior_does_not_give_weight_to_the_baseline():
    generator = np.random.default_rng(0)
    y = generator.normal(size=(20, 1))
    outputs = [np.zeros((20, 1)), *(y + generator.normal(0, 0.3, (2, 20, 1)))]
    prior_weights = get_prior_weights(configure_learners(["baseline", "knn", "naive_bayes"]))
    assert fit_blend_weights(outputs, y, prior_weights)[0] < 0.05


def test_a_perfect_learner_gets_all_the_weight():
    y, noise = np.random.default_rng(0).normal(size=(2, 20))
    outputs = {"trees": noise[None, :, None], "knn": y[None, :, None]}
    assert select_blend_weights(outputs, y) == {"knn": 1.0}


def test_identical_learners_get_equal_weights():
    y, noise = np.random.default_rng(0).normal(size=(2, 20))
    outputs = dict.fromkeys(["linear", "nets"], noise[None, :, None])
    assert select_blend_weights(outputs, y) == pytest.approx({"linear": 0.5, "nets": 0.5})
