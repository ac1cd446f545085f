"""The permutation of `random.Random(seed).shuffle`, computed in compiled code.

Python's own shuffle takes a third as long as training the network, so a sweep over split seeds
draws the same random bits in bulk.
"""

import random
from collections.abc import Sequence

import numpy as np

from ganeum.neural.kernel import compile_kernel
from ganeum.runtime.arrays import IntArray


def shuffle_rows(row_count: int, seeds: Sequence[int | None]) -> IntArray:
    """Return (seeds, rows) row indices. A seed of None keeps the file order."""
    row_orders = np.tile(np.arange(row_count), (len(seeds), 1))
    for row_order, seed in zip(row_orders, seeds, strict=True):
        if seed is None:
            continue
        generator, remaining_count = random.Random(seed), row_count
        while remaining_count > 1:
            words = np.frombuffer(generator.randbytes(4 * (2 * remaining_count)), "<u4")
            remaining_count = _apply_fisher_yates(row_order, remaining_count, words)
    return row_orders


@compile_kernel
def _apply_fisher_yates(row_order: IntArray, remaining_count: int, words: IntArray) -> int:
    """Shuffle the first `remaining_count` entries. Return how many remain when `words` ends."""
    bit_count = 32
    for word in words:
        if remaining_count <= 1:
            break
        while remaining_count >> (bit_count - 1) == 0:
            bit_count -= 1
        index = word >> (32 - bit_count)  # As in CPython: the top bits, rejected if too large.
        if index < remaining_count:
            remaining_count -= 1
            last = row_order[remaining_count]
            row_order[remaining_count], row_order[index] = row_order[index], last
    return remaining_count
