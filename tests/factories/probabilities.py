"""Binary outcomes with known true probabilities."""

import numpy as np
from scipy.special import expit


def to_binary_outputs(positive_probabilities):
    return np.c_[1 - positive_probabilities, positive_probabilities]


def draw_binary_outcomes(row_count=20_000):
    """Return the true log-odds, and labels drawn from them."""
    generator = np.random.default_rng(0)
    logits = generator.normal(size=row_count) * 2
    return logits, (generator.random(row_count) < expit(logits)).astype(float)
