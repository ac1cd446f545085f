"""Rolling-origin validation: each period is tested by a model of the earlier periods."""

import numpy as np

from ganeum.datasets.dataset import Dataset
from ganeum.runtime.arrays import FloatArray, IntArray
from ganeum.splitters.assignment import assign_periods
from ganeum.splitters.base import Fold, FoldPlan, FoldRequest, compute_weighted_size

TIME_BLOCK_COUNT = 12


class RollingOriginSplitter:
    """The first period only trains, and the second selects the model for the third."""

    def split(self, dataset: Dataset) -> FoldPlan:
        assert dataset.times is not None
        size = compute_weighted_size(dataset)
        if size <= 3_000:
            quantiles = [0.25, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]
        else:
            quantiles = [0.45, 0.55, 0.7, 0.85] if size <= 50_000 else [0.75, 0.85]
        periods = assign_periods(dataset.times, quantiles)
        later_periods = range(1, periods.max() + 1)
        requests = [FoldRequest(0, frozenset(range(period)), period) for period in later_periods]
        folds = (
            Fold(requests[index], tuple(requests[:index])) for index in range(1, len(requests))
        )
        return FoldPlan(periods[None], tuple(folds))

    def can_split(self, dataset: Dataset) -> bool:
        """Return whether there are enough distinct times for a test with an interval."""
        if dataset.times is None or not (plan := self.split(dataset)).folds:
            return False
        return bool(np.ptp(assign_time_blocks(dataset.times[plan.test_indices])))


def assign_time_blocks(times: FloatArray) -> IntArray:
    """Return each row's jackknife block. Rows that are close in time are correlated."""
    return assign_periods(times, np.arange(1, TIME_BLOCK_COUNT) / TIME_BLOCK_COUNT)
