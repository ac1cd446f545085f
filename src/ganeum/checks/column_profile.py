"""`ColumnProfile`: cached statistics of one column, for the checks."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from ganeum.runtime.arrays import BoolArray, FloatArray, IntArray
from ganeum.tables.table import Column


@dataclass(frozen=True, eq=False)
class ColumnProfile:
    column: Column

    @property
    def name(self) -> str:
        return self.column.name

    def __len__(self) -> int:
        return len(self.column.values)

    @cached_property
    def numbers(self) -> FloatArray | None:
        """The values of a number or date column, with NaN where missing."""
        if self.column.kind not in ("number", "date"):
            return None
        return self.column.values.to_physical().cast(pl.Float64).to_numpy()

    @cached_property
    def codes(self) -> IntArray:
        """Each row's dense rank, from 1. A missing value is 0."""
        return self.column.values.rank("dense").fill_null(0).cast(pl.Int32).to_numpy()

    @cached_property
    def value_counts(self) -> IntArray:
        return np.bincount(self.codes)[1:]

    @property
    def distinct_count(self) -> int:
        return len(self.value_counts)

    @property
    def present_count(self) -> int:
        return len(self) - self.column.values.null_count()

    @cached_property
    def is_integer(self) -> bool:
        if self.column.kind != "number" or self.numbers is None:
            return False
        return not (self.numbers > np.floor(self.numbers)).any()

    @property
    def is_non_modal(self) -> BoolArray:
        """The rows with a value other than the mode, which may be a 0, a cap or a -999."""
        mask: BoolArray = (self.codes > 0) & (self.codes != 1 + self.value_counts.argmax())
        return mask

    @property
    def has_contiguous_values(self) -> bool:
        """Whether the rows of each value are adjacent."""
        return int(np.count_nonzero(self.rank_steps)) < self.distinct_count

    @property
    def rank_steps(self) -> IntArray:
        """The change in rank from each non-missing value to the next."""
        return np.diff(self.codes[self.codes > 0])

    @property
    def integer_density(self) -> float:
        """The fraction of the integers in the column's range that occur in it."""
        if not self.is_integer or self.numbers is None or not self.present_count:
            return 0.0
        return self.distinct_count / float(np.nanmax(self.numbers) - np.nanmin(self.numbers) + 1)

    def to_groups(self) -> IntArray:
        """Group the rows by value. A row without a value is its own group."""
        return np.where(self.codes > 0, self.codes, self.distinct_count + 1 + np.arange(len(self)))

    def take(self, row_indices: IntArray) -> ColumnProfile:
        """`row_indices` is ascending and distinct."""
        return (
            self if len(row_indices) == len(self) else ColumnProfile(self.column.take(row_indices))
        )


def compute_fractional_ranks(values: FloatArray | IntArray) -> FloatArray:
    """Return ranks scaled to (0, 1). Ties get their mean rank."""
    _, inverse, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks: FloatArray = (np.cumsum(counts) - counts / 2)[inverse] / len(values)
    return ranks


def compute_correlation(first: FloatArray, second: FloatArray) -> float:
    """Return Pearson's correlation, or 0 if either input is constant."""
    first, second = (
        values / (np.abs(values).max() or 1.0)
        for values in (first - first.mean(), second - second.mean())
    )
    return float(first @ second / (np.sqrt((first @ first) * (second @ second)) or 1.0))
