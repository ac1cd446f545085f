"""`Dataset`: features and target, with the structure that every split must respect."""

from dataclasses import dataclass

from ganeum.datasets.features import Features
from ganeum.runtime.arrays import FloatArray, IntArray
from ganeum.tasks import Task


@dataclass(frozen=True, eq=False)
class Dataset:
    features: Features
    y: FloatArray  # (rows,) a class index, or the number to predict
    task: Task
    groups: IntArray | None = None  # (rows,) Rows of one group stay on one side of every split.
    times: FloatArray | None = None  # (rows,) If set, only earlier rows predict later ones.

    def __len__(self) -> int:
        return len(self.y)

    def take(self, row_indices: IntArray) -> Dataset:
        groups = None if self.groups is None else self.groups[row_indices]
        times = None if self.times is None else self.times[row_indices]
        features = self.features.take(row_indices)
        return Dataset(features, self.y[row_indices], self.task, groups, times)
