"""`Evaluator`: scores, confidence intervals, baselines and model comparisons.

Every adjustment of an interval is in this module. benchmarks/honesty.py measures their coverage.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from ganeum.datasets.dataset import Dataset
from ganeum.probability.bayes import posterior
from ganeum.runtime.arrays import FloatArray, IntArray
from ganeum.splitters.rolling_origin import assign_time_blocks
from ganeum.stats.blocks import MAX_BLOCK_COUNT, JackknifeBlocks
from ganeum.stats.confusion import (
    average_confusion_matrices,
    compute_confusion_matrix,
    compute_margins,
)
from ganeum.stats.estimate import Estimate, PrecisionAtPrevalence, Verdict
from ganeum.stats.hypothesis_tests import (
    ALPHA,
    apply_holm_correction,
    compute_bonferroni_z,
    compute_paired_difference,
    run_paired_test,
)
from ganeum.stats.intervals import (
    Z_95,
    compute_interval,
    compute_jackknife,
    compute_wilson_interval,
    score_leave_one_out,
)
from ganeum.stats.metrics import Metric, create_cost_metric
from ganeum.stats.predictions import Predictions
from ganeum.stats.thresholds import Costs
from ganeum.tasks import Task

if TYPE_CHECKING:  # `train` uses the evaluator, and none of the learners.
    from ganeum.ensemble.cross_validation import CrossValidationResult

# Variance inflation factors: an interval is computed as if there were this many times fewer rows.
SHUFFLED_INFLATION = 1.5  # Each row is tested by models that the other test rows trained.
FORWARD_INFLATION = 3.0
DRIFT_INFLATION = 4.0  # at most, added: past periods average out their drift, the next one cannot
# Two models' difference also varies with their training rows, which one table cannot show.
# Doubling the variance keeps false verdicts under 5%.
REFIT_INFLATION = 2.0

type Repeats = Sequence[Predictions]
"""One model's predictions for all of the evaluator's rows, once for each repeat."""


@dataclass(frozen=True, eq=False)
class Evaluator:
    """Scores predictions for fixed test rows, wherever the predictions came from."""

    task: Task
    y: FloatArray
    blocks: JackknifeBlocks
    variance_inflation: float = 1.0  # for intervals
    paired_inflation: float = 1.0  # for the difference between two models
    is_forward: bool = False  # whether the blocks are periods, and the next period is in question
    corrects_tails: bool = True

    @staticmethod
    def for_rows(dataset: Dataset, row_indices: IntArray) -> Evaluator:
        """For comparing fixed models on some rows of `dataset`."""
        return Evaluator(dataset.task, dataset.y[row_indices], _build_blocks(dataset, row_indices))

    @staticmethod
    def for_holdout(test: Dataset) -> Evaluator:
        """For one model on one test set. Independent rows get the textbook intervals.

        These are Wilson's for accuracy, and the t interval on the log scale for a loss.
        """
        row_indices, is_forward = np.arange(len(test)), test.times is not None
        is_independent = test.groups is None and not is_forward
        blocks = _build_blocks(test, row_indices, len(test) if is_independent else MAX_BLOCK_COUNT)
        inflation = FORWARD_INFLATION if is_forward else 1.0
        return Evaluator(
            test.task,
            test.y,
            blocks,
            inflation,
            is_forward=is_forward,
            corrects_tails=not is_independent,
        )

    @staticmethod
    def for_best_of(model_count: int, task: Task, y: FloatArray, groups: IntArray) -> Evaluator:
        """For fixed models of which the best is picked on these rows. Intervals hold for all."""
        inflation = (compute_bonferroni_z(model_count) / Z_95) ** 2
        return Evaluator(task, y, JackknifeBlocks.from_groups(groups), inflation)

    # Scores and intervals

    def compute_confusion_matrix(self, repeats: Repeats) -> IntArray:
        labels = (np.asarray(predictions.labels) for predictions in repeats)
        matrices = [compute_confusion_matrix(self.y, row, self.task.class_count) for row in labels]
        return average_confusion_matrices(np.stack(matrices))

    def score(self, metric: Metric, repeats: Repeats) -> float:
        """A proportion of labels comes from the confusion matrix, so that it can be checked."""
        if metric.input_type == "labels" and metric.kind == "proportion":
            return float(metric.from_sums(compute_margins(self.compute_confusion_matrix(repeats))))
        return float(np.mean([metric.score(self.y, predictions) for predictions in repeats]))

    def predict_baseline(self, metric: Metric) -> Predictions:
        return self.task.predict_baseline(self.y, metric)

    def estimate(self, metric: Metric, repeats: Repeats) -> Estimate:
        value, sums = self.score(metric, repeats), self._sum_blocks(metric, repeats)
        inflation = self.variance_inflation
        if self.is_forward:
            inflation += DRIFT_INFLATION * self._measure_drift(metric, repeats, sums)
        low, high = compute_interval(
            metric, value, sums, self.blocks, inflation, self.corrects_tails
        )
        return Estimate(value, low, high, metric.score(self.y, self.predict_baseline(metric)))

    def estimate_final_model(self, metric: Metric, repeats: Repeats) -> Estimate:
        """Estimate the score of the model that the user will get."""
        return self.estimate(metric, repeats)

    def estimate_cost(self, costs: Costs, repeats: Repeats) -> Estimate:
        """The value is computed from the confusion matrix, so that it can be checked."""
        value = float(costs.compute_total(self.compute_confusion_matrix(repeats))) / len(self.y)
        estimate = self.estimate(create_cost_metric(costs), repeats)
        return replace(estimate, value=value).extend_to(value, value)

    def estimate_precision_at(self, prevalence: float, repeats: Repeats) -> PrecisionAtPrevalence:
        """Apply Bayes' rule to the measured true and false positive rates."""
        (tn, fp), (fn, tp) = self.compute_confusion_matrix(repeats).tolist()
        tpr, fpr = tp / max(tp + fn, 1), fp / max(fp + tn, 1)
        design_effect = self.variance_inflation * self.blocks.group_size
        tpr_low, tpr_high = compute_wilson_interval(tpr, (tp + fn) / design_effect)
        fpr_low, fpr_high = compute_wilson_interval(fpr, (fp + tn) / design_effect)
        rates = ((tpr, fpr), (tpr_low, fpr_high), (tpr_high, fpr_low))
        precisions = (float(posterior(prevalence, *pair)) if pair[0] else 0.0 for pair in rates)
        return PrecisionAtPrevalence(prevalence, *precisions)

    # Comparisons

    def test_difference(
        self, metric: Metric, first: Repeats, second: Repeats
    ) -> tuple[float, float]:
        """Return the advantage of `first` on the same rows, and its two-sided p-value."""
        first_sums, second_sums = self._sum_blocks(metric, first), self._sum_blocks(metric, second)
        return run_paired_test(metric, first_sums, second_sums, self.paired_inflation)

    def estimate_differences(
        self, metric: Metric, reference: Repeats, others: Sequence[Repeats], comparison_count: int
    ) -> list[tuple[float, float, float]]:
        """Return the advantage of `reference` over each other, with simultaneous 95% bounds."""
        reference_sums = self._sum_blocks(metric, reference)
        z = compute_bonferroni_z(comparison_count)
        differences = (
            compute_paired_difference(metric, reference_sums, self._sum_blocks(metric, other))
            for other in others
        )
        return [(value, value - z * error, value + z * error) for value, error in differences]

    def compare_models(
        self, metric: Metric, chosen: Repeats, others: Mapping[str, Repeats]
    ) -> dict[str, Verdict]:
        """Compare each of `others` with `chosen`, with Holm's correction in each direction."""
        tests = [self.test_difference(metric, chosen, repeats) for repeats in others.values()]
        are_worse = apply_holm_correction([p if advantage > 0 else 1.0 for advantage, p in tests])
        are_better = apply_holm_correction([p if advantage < 0 else 1.0 for advantage, p in tests])
        return {
            name: "worse" if is_worse else "better" if is_better else "tie"
            for name, is_worse, is_better in zip(others, are_worse, are_better, strict=True)
        }

    @staticmethod
    def compare_baseline(metric: Metric, estimate: Estimate) -> Verdict:
        """Return the baseline's verdict, which needs the model's whole interval on one side."""
        if estimate.beats_baseline(metric):
            return "worse"
        return "better" if estimate.loses_to_baseline(metric) else "tie"

    def has_paired_advantage(self, repeats: Repeats) -> bool:
        """Return whether the squared error is significantly lower than the baseline's."""
        metric = self.task.squared_error_metric
        # Only the existence of an association matters, so periods need not agree on its size.
        evaluator = Evaluator(
            self.task, self.y, self._build_row_blocks() if self.is_forward else self.blocks
        )
        advantage, p_value = evaluator.test_difference(
            metric, repeats, [self.predict_baseline(metric)]
        )
        return advantage > 0 and p_value < ALPHA

    def _sum_blocks(
        self, metric: Metric, repeats: Repeats, blocks: JackknifeBlocks | None = None
    ) -> FloatArray:
        blocks = blocks or self.blocks
        return np.stack([metric.sum_blocks(self.y, predictions, blocks) for predictions in repeats])

    def _build_row_blocks(self) -> JackknifeBlocks:
        return JackknifeBlocks.from_groups(np.arange(len(self.y)))

    def _measure_drift(self, metric: Metric, repeats: Repeats, period_sums: FloatArray) -> float:
        """Return the fraction of the between-period variance that row noise cannot explain."""
        row_error, period_error = (
            compute_jackknife(score_leave_one_out(metric, sums)).standard_error
            for sums in (self._sum_blocks(metric, repeats, self._build_row_blocks()), period_sums)
        )
        return 1 - (row_error / period_error) ** 2 if period_error > row_error else 0.0


@dataclass(frozen=True, eq=False, kw_only=True)
class CrossValidationEvaluator(Evaluator):
    """Also allows for refitting, for the final model's extra rows, and for a forward test."""

    result: CrossValidationResult
    forward: CrossValidationEvaluator | None = None  # a forward test that is not the headline

    @staticmethod
    def from_result(result: CrossValidationResult) -> CrossValidationEvaluator:
        is_forward = result.dataset.times is not None
        return CrossValidationEvaluator(
            result.dataset.task,
            result.y,
            _build_blocks(result.dataset, result.plan.test_indices),
            FORWARD_INFLATION if is_forward else SHUFFLED_INFLATION,
            REFIT_INFLATION,
            is_forward,
            result=result,
        )

    def score_procedure(self, metric: Metric) -> float:
        """Score the whole procedure, including model selection."""
        return self.score(metric, self.result.predictions)

    def estimate_final_model(self, metric: Metric, repeats: Repeats) -> Estimate:
        """New rows will be later ones, so the interval also contains the forward test's."""
        estimate = self._extrapolate_to_all_rows(metric, self.estimate(metric, repeats))
        if self.forward is None:
            return estimate
        forward_estimate = self.forward.estimate(metric, self.forward.result.predictions)
        return estimate.extend_to(forward_estimate.low, forward_estimate.high)

    def compare_models(
        self, metric: Metric, chosen: Repeats, others: Mapping[str, Repeats]
    ) -> dict[str, Verdict]:
        """A difference counts only if a forward test shows it in the same direction."""
        verdicts = super().compare_models(metric, chosen, others)
        if self.forward is None:
            return verdicts
        chosen_score = self.forward.score_procedure(metric)
        forward_predictions = self.forward.result.candidate_predictions
        for name in others.keys() & forward_predictions.keys():
            other_score = self.forward.score(metric, forward_predictions[name])
            advantage = metric.sign * (chosen_score - other_score)
            is_confirmed = advantage > 0 if verdicts[name] == "worse" else advantage < 0
            if not is_confirmed:
                verdicts[name] = "tie"
        return verdicts

    def is_clearly_worse_than(self, other: CrossValidationEvaluator, metric: Metric) -> bool:
        """Compare two ways of splitting the same dataset.

        This score must be outside the interval of `other`, and worse on the rows that both test.
        Forward models have fewer training rows, which is no sign of drift and costs them about
        twice the learning gain, so that much is allowed for.
        """
        bound = other.estimate(metric, other.result.predictions).get_worse_bound(metric)
        shortfall = metric.sign * (bound - self.score_procedure(metric))
        if shortfall <= 2 * other._measure_learning_gain(metric):
            return False
        row_indices, self_indices, other_indices = np.intersect1d(
            self.result.plan.test_indices, other.result.plan.test_indices, return_indices=True
        )
        y = self.result.dataset.y[row_indices]
        score = metric.score(y, self.result.predictions[0].take(self_indices))
        other_score = metric.score(y, other.result.predictions[0].take(other_indices))
        return metric.sign * (other_score - score) > 0

    def _measure_learning_gain(self, metric: Metric) -> float:
        """Return how much the test fits outscore the validation fits, which have one part fewer."""
        smaller, larger = (
            predictions.score(metric) for predictions in self.result.by_training_size
        )
        return max(metric.sign * (larger - smaller), 0.0)

    def _extrapolate_to_all_rows(self, metric: Metric, estimate: Estimate) -> Estimate:
        """Move the better bound outward, because the final model has more rows than any tested one.

        The learning gain is extrapolated by one more step, on the log scale of the row count.
        """
        fold_count = self.result.plan.fold_count
        if fold_count < 3 or self.is_forward:
            return estimate
        next_step = math.log(fold_count / (fold_count - 1))
        step_ratio = next_step / math.log((fold_count - 1) / (fold_count - 2))
        gain = self._measure_learning_gain(metric) * step_ratio
        if metric.kind == "loss":
            return replace(estimate, low=estimate.low / (1 + gain / (estimate.value or 1.0)))
        low = estimate.low
        # A proportion has no long tail, so its worse bound follows halfway, after the verdict.
        if metric.kind == "proportion" and estimate.beats_baseline(metric):
            low += min(gain / 2, (estimate.value - estimate.low) / 3)
        return replace(estimate, low=low, high=min(estimate.high + gain, 1.0))


def _build_blocks(
    dataset: Dataset, row_indices: IntArray, max_count: int = MAX_BLOCK_COUNT
) -> JackknifeBlocks:
    """Group correlated rows into jackknife blocks: by period, else by group, else singly."""
    if dataset.times is not None:
        return JackknifeBlocks.from_groups(assign_time_blocks(dataset.times[row_indices]))
    groups = row_indices if dataset.groups is None else dataset.groups[row_indices]
    return JackknifeBlocks.from_groups(groups, max_count)
