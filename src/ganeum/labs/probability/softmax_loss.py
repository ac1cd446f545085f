"""Softmax of a vector of logits, and the cross-entropy of the resulting probabilities."""

from collections.abc import Iterator

import numpy as np
from scipy.special import expit

from ganeum.i18n import _
from ganeum.labs.experiment import LabContext, LabResult
from ganeum.labs.probability.settings import SoftmaxSettings
from ganeum.probability.softmax import cross_entropy, softmax
from ganeum.runtime.arrays import FloatArray
from ganeum.runtime.errors import UserError
from ganeum.runtime.serialization import internal_field, json_field, record

TABULATED_PROBABILITIES = (0.99, 0.9, 0.5, 0.1, 0.01)


@record
class CrossEntropyPoint:
    probability: float = json_field("probability")  # of the true class
    loss: float = json_field("loss")


@record(eq=False, repr=False)
class SoftmaxLossResult(LabResult[SoftmaxSettings]):
    view_module = "labs.softmax_loss"
    probabilities: FloatArray = json_field("probabilities")
    loss: float = json_field("loss")
    naive_probabilities: FloatArray = json_field("naive")  # exp(z) / Σ exp(z); NaN on overflow
    is_naive_wrong: bool = json_field("naive_fails")
    sigmoid: float | None = json_field("sigmoid")  # of the logits' difference, with two classes
    loss_points: tuple[CrossEntropyPoint, ...] = json_field("losses")
    loss_curve: FloatArray = internal_field()  # (2, points): probability, loss
    temperatures: FloatArray = internal_field()
    probabilities_by_temperature: FloatArray = internal_field()  # (temperatures, classes)


def get_logits_and_label(settings: SoftmaxSettings) -> tuple[FloatArray, int]:
    """Return the logits and the 0-based index of the true class."""
    logit_count = len(settings.logits)
    if logit_count < max(settings.label, 2):
        message = _(
            "{logits} must have at least 2 values, and {label}, the true class, must not exceed "
            "their count. The count is {count} and the class is {value}."
        )
        options = {"logits": SoftmaxSettings.logits, "label": SoftmaxSettings.label}
        raise UserError(message.format(count=logit_count, value=settings.label, **options))
    return np.array(settings.logits), settings.label - 1


def run_experiment(settings: SoftmaxSettings, context: LabContext) -> Iterator[SoftmaxLossResult]:
    logits, label = get_logits_and_label(settings)
    temperature = settings.temperature
    scaled_logits, probabilities = logits / temperature, softmax(logits, temperature)
    with np.errstate(all="ignore"):  # The experiment demonstrates this overflow.
        naive_probabilities = np.exp(scaled_logits) / np.exp(scaled_logits).sum()
    temperatures = np.geomspace(min(0.1, temperature), max(10, temperature), 61)
    probability_grid = np.geomspace(0.005, 0.9999, 120)
    tabulated_losses = _compute_losses(np.array(TABULATED_PROBABILITIES)).tolist()
    yield SoftmaxLossResult(
        settings,
        probabilities,
        loss=float(cross_entropy(scaled_logits, label)) + 0.0,  # Adding 0.0 removes negative zero.
        naive_probabilities=naive_probabilities,
        is_naive_wrong=not np.allclose(naive_probabilities, probabilities),
        sigmoid=float(expit(scaled_logits[0] - scaled_logits[1])) if len(logits) == 2 else None,
        loss_points=tuple(
            map(CrossEntropyPoint, TABULATED_PROBABILITIES, tabulated_losses, strict=True)
        ),
        loss_curve=np.array([probability_grid, _compute_losses(probability_grid)]),
        temperatures=temperatures,
        probabilities_by_temperature=softmax(logits / temperatures[:, None]),
    )


def _compute_losses(probabilities: FloatArray) -> FloatArray:
    """Return the cross-entropy at each probability of the true class."""
    logits = np.log([probabilities, 1 - probabilities]).T
    return cross_entropy(logits, np.zeros(len(probabilities), int))
