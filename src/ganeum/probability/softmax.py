"""Softmax and cross-entropy. The last axis of `logits` is the class.

SciPy has the first two functions, but its import would take a third of `ganeum predict`'s run time.
"""

import numpy as np
from numpy.typing import ArrayLike

from ganeum.runtime.arrays import FloatArray


def log_softmax(logits: ArrayLike) -> FloatArray:
    """Return the logarithms of the class probabilities."""
    # Subtracting the largest logit changes no probability, and keeps exp from overflowing.
    logits = np.asarray(logits)
    shifted = logits - logits.max(axis=-1, keepdims=True)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True)))


def softmax(logits: ArrayLike, temperature: float = 1.0) -> FloatArray:
    """Return the class probabilities. A `temperature` below 1 sharpens them; above 1, flattens."""
    logits = np.asarray(logits)
    exponentials = np.exp((logits - logits.max(axis=-1, keepdims=True)) / temperature)
    return np.asarray(exponentials / exponentials.sum(axis=-1, keepdims=True))


def cross_entropy(logits: ArrayLike, labels: ArrayLike) -> FloatArray:
    """Return each row's negative log probability of its true class. `labels` are class indices."""
    true_class = np.asarray(labels)[..., None]
    return -np.take_along_axis(log_softmax(logits), true_class, axis=-1)[..., 0]


def cross_entropy_gradient(logits: ArrayLike, labels: ArrayLike) -> FloatArray:
    """Return d(cross-entropy) / d(logits): the probabilities, minus 1 at the true class."""
    gradient, true_class = softmax(logits), np.asarray(labels)[..., None]
    # p - 1 rounds to 0 as p nears 1. The negated sum of the other classes is equal, and accurate.
    np.put_along_axis(gradient, true_class, 0.0, axis=-1)
    np.put_along_axis(gradient, true_class, -gradient.sum(axis=-1, keepdims=True), axis=-1)
    return gradient
