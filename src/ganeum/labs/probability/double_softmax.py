"""Training with probabilities passed to a loss that expects logits.

The loss applies softmax again. Its inputs then lie between 0 and 1, so no class can exceed
e / (e + class_count - 1), and a confidently wrong prediction gets almost no gradient. No exception
is raised.
"""

import math
from collections.abc import Iterator

import numpy as np

from ganeum.labs.experiment import LabContext, LabResult
from ganeum.labs.probability.settings import SoftmaxSettings
from ganeum.probability.softmax import cross_entropy, cross_entropy_gradient, softmax
from ganeum.runtime.arrays import FloatArray, IntArray
from ganeum.runtime.serialization import json_field, record

FEATURE_COUNT = 8
ROWS_PER_CLASS = 20
LEARNING_RATE = 0.1


@record(eq=False)
class ClassifierHistory:
    loss: float = json_field("loss")  # the final training loss, as the training code reports it
    accuracy: float = json_field("accuracy")  # the final test accuracy
    losses: FloatArray = json_field("losses")  # at each of `DoubleSoftmaxResult.epochs`
    accuracies: FloatArray = json_field("accuracies")


@record(eq=False, repr=False)
class DoubleSoftmaxResult(LabResult[SoftmaxSettings]):
    view_module = "labs.double_softmax"
    epochs: IntArray = json_field("epochs")
    once: ClassifierHistory = json_field("once")
    twice: ClassifierHistory = json_field("twice")
    max_probability: float = json_field("most_probability")  # with softmax applied twice
    min_loss: float = json_field("loss_floor")


def run_experiment(settings: SoftmaxSettings, context: LabContext) -> Iterator[DoubleSoftmaxResult]:
    """Train a linear classifier on Gaussian clusters both ways, from the same initial weights."""
    rng, class_count = np.random.default_rng(settings.seed), settings.class_count
    centers = rng.normal(0, 2, (class_count, FEATURE_COUNT))
    y = np.repeat(range(class_count), ROWS_PER_CLASS)
    x, test_x = centers[y] + rng.normal(size=(2, len(y), FEATURE_COUNT))
    initial_weights = rng.normal(0, FEATURE_COUNT**-0.5, (FEATURE_COUNT, class_count))
    recorded_epochs = np.unique(np.linspace(0, settings.epoch_count, 51).round().astype(int))

    def train_classifier(is_applied_twice: bool) -> ClassifierHistory:
        weights, losses, accuracies = initial_weights, [], []
        for epoch in range(settings.epoch_count + 1):
            logits = x @ weights
            if epoch in recorded_epochs:
                loss_input = softmax(logits) if is_applied_twice else logits
                losses.append(float(cross_entropy(loss_input, y).mean()))
                accuracies.append(((test_x @ weights).argmax(axis=1) == y).mean())
            gradient = compute_logit_gradient(logits, y, is_applied_twice)
            weights = weights - LEARNING_RATE * x.T @ gradient / len(y)
        return ClassifierHistory(losses[-1], accuracies[-1], np.array(losses), np.array(accuracies))

    max_probability = float(softmax(np.eye(class_count)[0])[0])
    yield DoubleSoftmaxResult(
        settings,
        recorded_epochs,
        once=train_classifier(is_applied_twice=False),
        twice=train_classifier(is_applied_twice=True),
        max_probability=max_probability,
        min_loss=-math.log(max_probability),
    )


def compute_logit_gradient(
    logits: FloatArray, labels: IntArray, is_applied_twice: bool
) -> FloatArray:
    """Return the gradient of each row's loss with respect to its logits, (rows, classes)."""
    if not is_applied_twice:
        return cross_entropy_gradient(logits, labels)
    probabilities = softmax(logits)
    outer_gradient = cross_entropy_gradient(probabilities, labels)
    mean_gradient = (outer_gradient * probabilities).sum(axis=-1, keepdims=True)
    return np.asarray(probabilities * (outer_gradient - mean_gradient))
