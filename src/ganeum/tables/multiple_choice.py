"""Multiple-choice cells, such as `walk;car` or `bus, subway`: their detection and their options."""

import re

import numpy as np
import polars as pl

from ganeum.tables.normalization import normalize_labels
from ganeum.tables.table import ColumnFormat

OPTION_SEPARATORS = (";", "|", ",")
MAX_SAMPLE_SIZE = 1_000  # cells, evenly spaced
MIN_LIST_COUNT = 5  # cells with several options
MIN_DISTINCT_LIST_COUNT = 2  # A triangle needs `a;b;c` and `a;c`.
MIN_OPTION_ROW_COUNT = 3  # A rarer option is a write-in answer.
MAX_OPTION_COUNT = 100  # A larger vocabulary is keywords.
MIN_OPTION_COVERAGE = 0.8  # the fraction of all list items that are not write-in answers
MIN_TRIANGLE_FRACTION = 0.5
FIXED_LENGTH_FRACTION = 0.8  # Lists need more evidence if this many have the same length.
MIN_PAIR_FRACTION = 0.9  # of all pairs of options, that then occur together


def split_options(values: pl.Series, column_format: ColumnFormat) -> pl.Series:
    """Return each cell's distinct options as List(String), or null for a missing cell.

    Options retain their spelling; compare them through `normalize_labels`. A separator inside
    parentheses belongs to its option, as in `social media (blogs, video), radio`.
    """
    item_pattern = rf"(?:\([^()]*\)|[^{re.escape(column_format.option_separator)}])+"
    option = pl.element().str.strip_chars()
    items = values.cast(pl.String).str.extract_all(item_pattern)
    return items.list.eval(option.filter(option != "")).list.unique(maintain_order=True)


def find_option_separator(values: pl.Series) -> str:
    """Return the separator of a multiple-choice column, or "". `values` is cleaned text."""
    sample = values.drop_nulls() if values.null_count() else values
    sample = sample.gather(np.arange(0, len(sample), len(sample) // MAX_SAMPLE_SIZE + 1))
    distinct_cells = set(sample.to_list())
    for separator in OPTION_SEPARATORS:
        if sum(separator in cell for cell in distinct_cells) >= MIN_DISTINCT_LIST_COUNT:
            keys = normalize_labels(sample).drop_nulls()
            if _are_option_lists(split_options(keys, ColumnFormat(option_separator=separator))):
                return separator
    return ""


def has_numbered_options(cells: pl.Series, invalid_cells: pl.Series) -> bool:
    """Detect that `1,3` is a list and not a number, from `invalid_cells` such as `1,3,4`."""
    is_list = invalid_cells.str.contains(r"^[0-9]{1,2}(?:[;|,] ?[0-9]{1,2})+$")
    return 2 * is_list.sum() > max(len(invalid_cells), 2) and bool(find_option_separator(cells))


def _are_option_lists(lists: pl.Series) -> bool:
    """Test whether the lists are free combinations from one small set of options.

    The parts of sentences rarely recur. Those of names and addresses do, but each has a fixed
    position, so the graph that joins adjacent parts is multipartite or a tree. Among options,
    `a;b`, `b;c` and `a;c` all occur, so most edges of that graph belong to a triangle.
    """
    lists = lists.filter(lists.list.len() > 0)
    if len(lists) < MIN_LIST_COUNT:
        return False
    lengths = lists.list.len().to_numpy()
    item_codes = lists.explode(empty_as_null=False).rank("dense").to_numpy() - 1
    is_option = np.bincount(item_codes) >= MIN_OPTION_ROW_COUNT
    is_retained, option_count = is_option[item_codes], int(is_option.sum())
    if option_count > MAX_OPTION_COUNT or is_retained.mean() < MIN_OPTION_COVERAGE:
        return False
    codes = (np.cumsum(is_option) - 1)[item_codes[is_retained]]
    row_indices = np.repeat(np.arange(len(lists)), lengths)[is_retained]
    is_adjacent = row_indices[1:] == row_indices[:-1]
    if len(np.unique(row_indices[1:][is_adjacent])) < MIN_LIST_COUNT:
        return False
    left, right = codes[:-1][is_adjacent], codes[1:][is_adjacent]
    precedes = np.zeros((option_count, option_count), bool)
    precedes[left, right] = True
    if np.bincount(lengths)[2:].max() >= FIXED_LENGTH_FRACTION * len(lengths):
        # "Choose two" has a fixed order and pairs any options. A ranking has both orders, and in
        # `Smith, John` two surnames are never paired, although some names have both roles.
        indicators = np.zeros((len(lists), option_count))
        indicators[row_indices, codes] = 1
        pair_fraction = (indicators.T @ indicators > 0).mean()
        if (precedes & precedes.T).any() or pair_fraction < MIN_PAIR_FRACTION:
            return False
    is_edge = precedes | precedes.T
    return bool((is_edge @ is_edge)[left, right].mean() >= MIN_TRIANGLE_FRACTION)
