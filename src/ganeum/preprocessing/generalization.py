"""Removal of feature values that too few rows share, before a model that may be saved is fitted.

It reads no target, so it is applied once to all rows, and the tested and saved models agree.
"""

from dataclasses import replace

import numpy as np

from ganeum.datasets.features import UNSEEN_CODE, Features, FeatureSpec
from ganeum.datasets.text import TokenizedText, hash_whole_words
from ganeum.i18n.notes import MIN_SHARED_ROW_COUNT
from ganeum.preprocessing.shared_words import find_identifier_tokens, find_shared_words
from ganeum.runtime.arrays import BoolArray, FloatArray
from ganeum.stats.outliers import MAX_MAGNITUDE

MAX_PATTERN_LETTER_COUNT = 2


def generalize_features(features: Features) -> Features:
    """Pool rare categories as unseen, and drop rare options, words and nearly empty numbers."""
    specs = {spec.name: spec for spec in features.specs}
    codes = features.codes.copy()
    for index, spec in enumerate(features.category_specs):
        counts = np.bincount(
            codes[:, index] - UNSEEN_CODE, minlength=len(spec.levels) - UNSEEN_CODE
        )
        if not (is_common := counts[-UNSEEN_CODE:] >= MIN_SHARED_ROW_COUNT).all():
            new_codes = np.where(is_common, np.cumsum(is_common) - 1, UNSEEN_CODE)
            codes[:, index] = np.r_[UNSEEN_CODE:0, new_codes][codes[:, index] - UNSEEN_CODE]
            specs[spec.name] = _select_levels(spec, is_common)

    numbers, names = features.numbers, np.array(features.number_names, dtype=object)
    is_retained = np.ones(len(names), bool)
    for spec in filter(lambda spec: spec.is_multiple_choice, features.specs):
        is_common = numbers[:, names == spec.name].sum(axis=0) >= MIN_SHARED_ROW_COUNT
        if not is_common.all():
            is_retained[names == spec.name] = is_common
            specs[spec.name] = _select_levels(spec, is_common)
    if not is_retained.all():
        numbers = numbers[:, is_retained]
    if (is_sparse := np.count_nonzero(~np.isnan(numbers), axis=0) < MIN_SHARED_ROW_COUNT).any():
        numbers = np.where(is_sparse, np.nan, numbers)
    texts = tuple(map(_drop_private_terms, features.texts))
    return Features(tuple(specs.values()), _round_isolated_values(numbers), codes, texts)


def _round_isolated_values(numbers: FloatArray) -> FloatArray:
    """In a nearly constant column, keep one significant digit of each deviation from the mode.

    The column's mean and variance would otherwise give those few values exactly.
    """
    head = np.sort(numbers[: 2 * MIN_SHARED_ROW_COUNT], axis=0)  # It rules out most columns.
    distinct_counts = 1 + np.count_nonzero(head[1:] > head[:-1], axis=0)
    rounded = numbers
    for index in np.flatnonzero(distinct_counts <= MIN_SHARED_ROW_COUNT):
        column = np.clip(numbers[:, index], -MAX_MAGNITUDE, MAX_MAGNITUDE)
        present = column[~np.isnan(column)]
        values, counts = np.unique(present[: 2 * MIN_SHARED_ROW_COUNT], return_counts=True)
        mode = values[counts.argmax()] if len(values) else 0.0
        row_indices = np.flatnonzero(np.abs(column - mode) > 0)
        if 0 < len(row_indices) < MIN_SHARED_ROW_COUNT:
            rounded = numbers.copy() if rounded is numbers else rounded
            rounded[row_indices, index] = [
                mode + float(f"{value - mode:.0e}") for value in column[row_indices]
            ]
    return rounded


def _drop_private_terms(text: TokenizedText) -> TokenizedText:
    """Remove rare whole words, and the terms that spell out an address or an ID number."""
    private_hashes = hash_whole_words(text.words.filter(~find_shared_words(text)))
    # N-grams mask digits, so those of a word with few letters hold only a pattern, such as "00p".
    has_letters = text.words.str.count_matches(r"\p{L}").to_numpy() > MAX_PATTERN_LETTER_COUNT
    word_indices = text.row_words.indices
    is_public = ~(find_identifier_tokens(text) & has_letters[word_indices])
    public_counts = np.bincount(word_indices[is_public], minlength=len(text.words))
    is_retained = public_counts @ text.word_terms >= MIN_SHARED_ROW_COUNT
    is_retained &= ~np.isin(text.term_hashes, private_hashes)
    return replace(
        text, word_terms=text.word_terms[:, is_retained], term_hashes=text.term_hashes[is_retained]
    )


def _select_levels(spec: FeatureSpec, is_common: BoolArray) -> FeatureSpec:
    indices = np.flatnonzero(is_common)
    levels = tuple(spec.levels[index] for index in indices)
    labels = tuple(spec.level_labels[index] for index in indices)
    return replace(spec, levels=levels, level_labels=labels, has_rare_levels=True)
