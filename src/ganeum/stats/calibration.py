"""Probability calibration: Platt scaling for two classes, temperature scaling for more."""

import numpy as np

from ganeum.probability.softmax import cross_entropy, softmax
from ganeum.runtime.arrays import FloatArray
from ganeum.runtime.serialization import json_field, record

MIN_PROBABILITY = 1e-6  # Probabilities are clipped here, so that every logarithm is finite.
IDENTITY_PENALTY = 4.0  # L2 penalty on the distance from "no correction"; it dominates a few rows.
MAX_NEWTON_STEPS = 20


@record
class Calibration:
    """logits = slope * log(probabilities), plus `intercept` for the last class."""

    slope: float = json_field("slope", default=1.0)  # 1 / temperature
    intercept: float = json_field("intercept", default=0.0)

    def compute_logits(self, probabilities: FloatArray) -> FloatArray:
        logits = self.slope * np.log(np.maximum(probabilities, MIN_PROBABILITY))
        logits[:, -1] += self.intercept
        return logits

    def apply(self, probabilities: FloatArray) -> FloatArray:
        return softmax(self.compute_logits(probabilities))


def fit_calibration(y: FloatArray, probabilities: FloatArray) -> Calibration:
    """Minimise the penalised log loss by Newton's method with step halving."""
    labels, row_indices = y.astype(np.intp), np.arange(len(y))
    logs = Calibration().compute_logits(probabilities)
    design = logs[None]  # (parameters, rows, classes): what each parameter multiplies
    if logs.shape[1] == 2:
        design = np.stack([logs, np.broadcast_to([0.0, 1.0], logs.shape)])
    identity = np.array([1.0, 0.0][: len(design)])

    def compute_loss(parameters: FloatArray) -> float:
        penalty = IDENTITY_PENALTY / 2 * ((parameters - identity) ** 2).sum()
        return float(cross_entropy(np.tensordot(parameters, design, 1), labels).sum() + penalty)

    parameters, loss = identity, compute_loss(identity)
    for _step in range(MAX_NEWTON_STEPS):
        fitted = softmax(np.tensordot(parameters, design, 1))
        centered = design - np.einsum("arc,rc->ar", design, fitted)[..., None]
        gradient = IDENTITY_PENALTY * (parameters - identity)
        gradient -= centered[:, row_indices, labels].sum(axis=1)
        hessian = np.einsum("arc,brc->ab", centered * fitted, centered)
        step = np.linalg.solve(hessian + IDENTITY_PENALTY * np.eye(len(parameters)), gradient)
        if np.abs(step).max() < 1e-3:
            break
        # The slope stays positive, so that calibration never reverses the ranking.
        while (
            step[0] >= parameters[0] or (new_loss := compute_loss(parameters - step)) > loss + 1e-9
        ):
            step /= 2
        parameters, loss = parameters - step, new_loss
    return Calibration(*parameters.tolist())
