"""`Splitter`, and the `FoldPlan` that it produces.

Rows are assigned to parts, and a fit is identified by the parts that it trains on. Folds that need
the same fit share it, so K nested folds cost K(K + 1) / 2 fits instead of K².
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from ganeum.datasets.dataset import Dataset
from ganeum.runtime.arrays import IntArray


class FoldRequest(NamedTuple):
    """A request for the predictions on `predicted_part` of a fit on `training_parts`."""

    repeat: int
    training_parts: frozenset[int]
    predicted_part: int


@dataclass(frozen=True)
class Fold:
    test: FoldRequest
    validation: tuple[FoldRequest, ...]  # the predictions that select the model for `test`


@dataclass(frozen=True, eq=False)
class FoldPlan:
    parts: IntArray  # (repeats, rows)
    folds: tuple[Fold, ...]  # of all repeats, in order

    @property
    def repeat_count(self) -> int:
        return len(self.parts)

    @property
    def fold_count(self) -> int:
        """The number of folds in one repeat."""
        return len(self.folds) // self.repeat_count

    @cached_property
    def test_indices(self) -> IntArray:
        """The rows that every repeat tests, in ascending order."""
        test_parts = [fold.test.predicted_part for fold in self.folds]
        return np.flatnonzero(np.isin(self.parts[0], test_parts))

    def get_training_indices(self, request: FoldRequest) -> IntArray:
        return np.flatnonzero(np.isin(self.parts[request.repeat], list(request.training_parts)))

    def get_predicted_indices(self, request: FoldRequest) -> IntArray:
        return np.flatnonzero(self.parts[request.repeat] == request.predicted_part)


class Splitter(Protocol):
    def split(self, dataset: Dataset) -> FoldPlan: ...


def compute_weighted_size(dataset: Dataset) -> float:
    """Return the row count, scaled up for over 20 outputs or 100 columns, as a proxy for cost."""
    column_factor = (len(dataset.features.specs) / 100) ** 0.5
    return len(dataset) * max(1.0, dataset.task.output_count / 20, column_factor)
