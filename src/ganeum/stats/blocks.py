"""Jackknife blocks: sets of correlated rows, such as one patient's visits or adjacent days."""

from dataclasses import dataclass

import numpy as np

from ganeum.runtime.arrays import BoolArray, FloatArray, IntArray

MAX_BLOCK_COUNT = 2_000  # More groups are pooled at random, which barely changes an interval.


@dataclass(frozen=True, eq=False)
class JackknifeBlocks:
    """Blocks are mutually independent; the rows within one block need not be."""

    block_indices: IntArray  # (rows,)
    count: int
    group_size: float = 1.0  # the mean size of a row's group, weighted by rows

    @staticmethod
    def create_single(row_count: int) -> JackknifeBlocks:
        return JackknifeBlocks(np.zeros(row_count, np.intp), 1)

    @staticmethod
    def from_groups(groups: IntArray, max_count: int = MAX_BLOCK_COUNT) -> JackknifeBlocks:
        _, block_indices, sizes = np.unique(groups, return_inverse=True, return_counts=True)
        group_size = float((sizes**2).sum() / sizes.sum())
        if len(sizes) > max_count:
            pools = np.random.default_rng(0).permutation(len(sizes)) % max_count
            block_indices = pools[block_indices]
        return JackknifeBlocks(block_indices, min(len(sizes), max_count), group_size)

    def sum_columns(self, *columns: FloatArray | BoolArray) -> FloatArray:
        """Return the (blocks, columns) sums."""
        sums = [np.bincount(self.block_indices, column, self.count) for column in columns]
        return np.stack(sums, axis=1).astype(float)

    def count_labels(
        self, labels: FloatArray | IntArray, class_count: int, weights: BoolArray | None
    ) -> FloatArray:
        """Return the (blocks, classes) counts."""
        cells = self.block_indices * class_count + labels.astype(np.intp)
        counts = np.bincount(cells, weights, self.count * class_count)
        return counts.reshape(self.count, class_count).astype(float)
