"""Prediction with boosted trees stored as plain arrays, which load safely and need no LightGBM.

Leaves are numbered from left to right. A row that goes right at a split cannot reach a leaf of that
split's left subtree, and it exits at the first leaf that no split excludes. So no tree is
traversed: each column looks up a bit mask of the leaves that its value allows, and the masks are
ANDed (Lucchese and others, "QuickScorer", 2015).
"""

from itertools import batched
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ganeum.runtime.arrays import BoolArray, FloatArray, IntArray
from ganeum.runtime.serialization import json_field, record

MAX_TREE_COUNT, MAX_LEAF_COUNT = 128, 256  # in one block, which keeps its lookup tables small
ROWS_PER_CHUNK = 1_024  # Their masks fit in the processor's cache.
ALL_BITS = np.uint32(2**32 - 1)

type BitMasks = NDArray[np.uint32]


@record(eq=False)
class TreeBlock:
    """Trees that add to one raw score."""

    score_index: int = json_field("score_index")
    leaf_values: FloatArray = json_field("leaf_values")  # (trees, leaves)
    # The next six arrays have one entry for each split.
    split_trees: IntArray = json_field("split_trees")
    split_columns: IntArray = json_field("split_columns")
    # The left subtree's leaves are [start, stop).
    left_starts: IntArray = json_field("left_starts")
    left_stops: IntArray = json_field("left_stops")
    thresholds: FloatArray = json_field("thresholds")  # A number goes left if it is at most this.
    is_missing_left: BoolArray = json_field("is_missing_left")
    # A category goes left only for these pairs of a split index and a code.
    category_splits: IntArray = json_field("category_splits")
    category_codes: IntArray = json_field("category_codes")

    def __post_init__(self) -> None:
        tree_count, leaf_count = self.leaf_values.shape
        is_too_large = tree_count > MAX_TREE_COUNT or leaf_count > MAX_LEAF_COUNT
        if is_too_large or len(self.split_trees) > tree_count * leaf_count:
            raise ValueError(f"A block cannot hold {tree_count} trees of {leaf_count} leaves.")
        if (self.left_stops >= leaf_count).any():
            raise ValueError(f"left_stops must be below the leaf count, {leaf_count}.")

    def sum_leaf_values(self, x: FloatArray) -> FloatArray:
        """Return, for each row, the sum of its exit leaves' values."""
        tree_count, leaf_count = self.leaf_values.shape
        leaves = np.arange(-(-leaf_count // 32) * 32)
        is_allowed = (leaves < self.left_starts[:, None]) | (leaves >= self.left_stops[:, None])
        masks = np.packbits(is_allowed, axis=1, bitorder="little").view("<u4")  # (splits, words)
        columns = np.unique(self.split_columns)
        lookups = [self._build_lookup(column, x[:, column], masks) for column in columns]
        sums = np.empty(len(x))
        for start in range(0, len(x), ROWS_PER_CHUNK):
            rows = slice(start, start + ROWS_PER_CHUNK)
            reachable = np.full((len(sums[rows]), tree_count, masks.shape[1]), ALL_BITS)
            for table, bins in lookups:
                reachable &= table.take(bins[rows], axis=0)
            exit_leaves = _find_lowest_set_bit(reachable) + leaf_count * np.arange(tree_count)
            sums[rows] = self.leaf_values.take(exit_leaves).sum(axis=1)
        return sums

    def _build_lookup(
        self, column: int, values: FloatArray, masks: BitMasks
    ) -> tuple[BitMasks, IntArray]:
        """Return the (bins, trees, words) masks of allowed leaves, and each value's bin."""
        splits = np.flatnonzero(self.split_columns == column)
        trees, masks = self.split_trees[splits], masks[splits]
        entry_shape = len(self.leaf_values), masks.shape[1]
        is_listed = self.split_columns[self.category_splits] == column
        if is_listed.any():
            codes, code_bins = np.unique(self.category_codes[is_listed], return_inverse=True)
            goes_right = np.ones((len(codes) + 1, len(splits)), bool)  # The last bin is "other".
            goes_right[code_bins, np.searchsorted(splits, self.category_splits[is_listed])] = False
            table = np.full((len(goes_right), *entry_shape), ALL_BITS)
            bins, right_splits = np.nonzero(goes_right)
            np.bitwise_and.at(table, (bins, trees[right_splits]), masks[right_splits])
            bins = np.searchsorted(codes, values).clip(max=len(codes) - 1)
            return table, np.where(codes[bins] == values, bins, len(codes))
        thresholds, threshold_bins = np.unique(self.thresholds[splits], return_inverse=True)
        table = np.full((len(thresholds) + 2, *entry_shape), ALL_BITS)  # The last bin is NaN.
        np.bitwise_and.at(table, (threshold_bins + 1, trees), masks)
        table[:-1] = np.bitwise_and.accumulate(table[:-1])  # Above one is above all lower ones.
        is_missing_right = ~self.is_missing_left[splits]
        np.bitwise_and.at(table[-1], trees[is_missing_right], masks[is_missing_right])
        value_bins = np.searchsorted(thresholds, values)
        return table, np.where(np.isnan(values), len(thresholds) + 1, value_bins)


def compute_raw_scores(
    blocks: tuple[TreeBlock, ...], x: FloatArray, score_count: int
) -> FloatArray:
    """Return (rows, scores), as LightGBM's `predict(x, raw_score=True)` does."""
    scores = np.zeros((len(x), score_count))
    for block in blocks:
        scores[:, block.score_index] += block.sum_leaf_values(x)
    return scores


def convert_lightgbm_dump(dump: dict[str, Any]) -> tuple[TreeBlock, ...]:
    """Convert the result of `Booster.dump_model`."""
    score_count, blocks = dump["num_tree_per_iteration"], []
    for score_index in range(score_count):
        roots = [tree["tree_structure"] for tree in dump["tree_info"][score_index::score_count]]
        blocks += [
            _build_block(score_index, part) for part in batched(roots, MAX_TREE_COUNT, strict=False)
        ]
    return tuple(blocks)


def _build_block(score_index: int, roots: tuple[dict[str, Any], ...]) -> TreeBlock:
    leaves: list[list[float]] = []
    splits: list[tuple[int, int, int, int]] = []
    left_categories: list[tuple[int, int]] = []
    thresholds, is_missing_left = [], []

    def visit_node(node: dict[str, Any]) -> None:
        if "leaf_value" in node:
            leaves[-1].append(node["leaf_value"])
            return
        left_start, threshold = len(leaves[-1]), node["threshold"]
        visit_node(node["left_child"])
        if node["decision_type"] == "==":
            left_categories.extend((len(splits), int(code)) for code in str(threshold).split("||"))
            threshold = 0.0
        splits.append((len(leaves) - 1, node["split_feature"], left_start, len(leaves[-1])))
        thresholds.append(threshold)
        # If training saw no missing value, LightGBM treats one as 0.
        has_missing = node["missing_type"] == "NaN"
        is_missing_left.append(node["default_left"] if has_missing else threshold >= 0)
        visit_node(node["right_child"])

    for root in roots:
        leaves.append([])
        visit_node(root)
    leaf_count = max(map(len, leaves))
    trees, columns, left_starts, left_stops = np.array(splits, np.int32).reshape(-1, 4).T
    category_splits, category_codes = np.array(left_categories, np.int32).reshape(-1, 2).T
    return TreeBlock(
        score_index,
        np.array([values + [0.0] * (leaf_count - len(values)) for values in leaves], float),
        *(trees, columns, left_starts, left_stops),
        np.array(thresholds, float),
        np.array(is_missing_left, bool),
        category_splits,
        category_codes,
    )


def _find_lowest_set_bit(words: BitMasks) -> IntArray:
    """Return the bit index along the last axis, which holds 32 bits in each word."""
    trailing_zeros = np.bitwise_count(~words & (words - np.uint32(1)))
    index: IntArray = trailing_zeros[..., -1].astype(np.int16)
    for word in range(words.shape[-1] - 2, -1, -1):
        index = np.where(trailing_zeros[..., word] == 32, index + 32, trailing_zeros[..., word])
    return index
