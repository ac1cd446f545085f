"""Model selection: variants, blend weights, calibration and decision rule.

All four are fitted on validation predictions, for rows that the learners did not train on.
"""

from dataclasses import dataclass, replace

from ganeum.ensemble.blending import blend_outputs, fit_blend_weights, get_prior_weights
from ganeum.ensemble.ensemble import LearnerOutputs
from ganeum.learners.portfolio import Portfolio
from ganeum.learners.registry import BASELINE, BLEND
from ganeum.runtime.arrays import FloatArray
from ganeum.stats.calibration import Calibration
from ganeum.stats.decisions import DecisionRule, Objective, postprocess_outputs
from ganeum.stats.predictions import Predictions
from ganeum.tasks import Task


@dataclass(frozen=True)
class ModelSelection:
    """How to turn the learners' outputs into one model's predictions."""

    name: str  # a learner's name, or BLEND
    variants: dict[str, int]  # for each participating learner
    weights: dict[str, float]  # positive, and summing to 1
    blend_exponent: float = 1.0
    calibration: Calibration | None = None
    rule: DecisionRule | None = None

    def blend_outputs(self, outputs: LearnerOutputs) -> FloatArray:
        weights = self.weights.items()
        terms = [(weight, outputs[name][self.variants[name]]) for name, weight in weights]
        return blend_outputs(terms, self.blend_exponent)

    def apply(self, outputs: LearnerOutputs) -> Predictions:
        return postprocess_outputs(self.blend_outputs(outputs), self.calibration, self.rule)


@dataclass(frozen=True)
class SelectionResult:
    best: ModelSelection
    candidates: dict[str, ModelSelection]  # by name, including `best`


def select_model(
    outputs: LearnerOutputs, y: FloatArray, task: Task, portfolio: Portfolio, objective: Objective
) -> SelectionResult:
    y = task.clip_target_outliers(y)  # One extreme row would otherwise decide the selection.
    variants = {
        name: int(task.compute_squared_errors(y, values).sum(axis=-1).argmin())
        for name, values in outputs.items()
    }
    candidates = {
        name: ModelSelection(name, {name: variants[name]}, {name: 1.0}) for name in outputs
    }
    if portfolio.is_blended:
        best_outputs = [outputs[name][variant] for name, variant in variants.items()]
        prior_weights = get_prior_weights(portfolio.learners)
        fitted = fit_blend_weights(best_outputs, task.to_target_matrix(y), prior_weights)
        weights = {
            name: weight for name, weight in zip(outputs, fitted.tolist(), strict=True) if weight
        }
        candidates[BLEND] = ModelSelection(
            BLEND, {name: variants[name] for name in weights}, weights, task.blend_exponent
        )

    for name, candidate in candidates.items():
        values = candidate.blend_outputs(outputs)
        # The baseline predicts the class frequencies, which are calibrated already.
        calibration = (
            task.identity_calibration if name == BASELINE else task.fit_calibration(y, values)
        )
        if calibration is not None:
            values = calibration.apply(values)
        rule = task.fit_decision_rule(y, values, objective)
        candidates[name] = replace(candidate, calibration=calibration, rule=rule)

    if portfolio.is_blended:
        return SelectionResult(candidates[BLEND], candidates)
    metric = objective.comparison_metric
    eligible = [candidates[name] for name in candidates if name != BASELINE or len(candidates) == 1]
    best = max(eligible, key=lambda model: metric.sign * metric.score(y, model.apply(outputs)))
    return SelectionResult(best, candidates)
