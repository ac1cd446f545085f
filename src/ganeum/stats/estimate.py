"""Scores with their confidence intervals and baselines, and the verdicts that follow."""

from dataclasses import replace
from typing import Literal

from ganeum.runtime.serialization import json_field, record
from ganeum.stats.metrics import Metric

type Verdict = Literal["chosen", "better", "tie", "worse"]
"""How a model compares with the chosen one. `tie` means that no difference was shown."""


@record
class PrecisionAtPrevalence:
    prevalence: float = json_field("prevalence")
    precision: float = json_field("precision")
    low: float = json_field("low")
    high: float = json_field("high")


@record
class Estimate:
    value: float = json_field("value")
    low: float = json_field("low")  # of the 95% interval
    high: float = json_field("high")
    baseline: float = json_field("baseline")  # the score of the best constant prediction

    def extend_to(self, low: float, high: float) -> Estimate:
        """Return a copy whose interval also contains [`low`, `high`]."""
        return replace(self, low=min(self.low, low), high=max(self.high, high))

    def get_worse_bound(self, metric: Metric) -> float:
        return self.low if metric.sign > 0 else self.high

    def beats_baseline(self, metric: Metric) -> bool:
        """Return whether the whole interval is better than the baseline."""
        margin = metric.sign * (self.get_worse_bound(metric) - self.baseline)
        return margin > 1e-12 * abs(self.baseline)

    def loses_to_baseline(self, metric: Metric) -> bool:
        """Return whether the whole interval is worse than the baseline."""
        better_bound = self.high if metric.sign > 0 else self.low
        return metric.sign * (self.baseline - better_bound) > 1e-12 * abs(self.baseline)
