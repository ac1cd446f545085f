"""The words of a text column that a report or a saved model may name."""

import numpy as np

from ganeum.datasets.text import TokenizedText
from ganeum.i18n.notes import MIN_SHARED_ROW_COUNT
from ganeum.runtime.arrays import BoolArray

CONNECTOR_PATTERN = r"^[-‐–./+'%]$|[@＠]"  # joins the pieces of an address or an identifier
MAX_DIGIT_COUNT = 2  # in one word: "2nd" and "10점" are words, but "0199" may be a digit group


def find_shared_words(text: TokenizedText) -> BoolArray:
    """Return (words,): whether enough rows have the word outside an identifier."""
    row_words = text.row_words.copy()
    row_words.data = (~find_identifier_tokens(text)).astype(np.float32)
    row_words.sum_duplicates()
    row_counts = np.bincount(row_words.indices[row_words.data > 0], minlength=len(text.words))
    return row_counts >= MIN_SHARED_ROW_COUNT


def find_identifier_tokens(text: TokenizedText) -> BoolArray:
    """Return (tokens,): whether it is part of an e-mail address, or a phone, account or ID number.

    Such a value identifies a person however many rows repeat it. The tokens are the entries of
    `text.row_words`, in text order.
    """
    words, word_indices = text.words.str, text.row_words.indices
    row_indices = np.repeat(np.arange(text.row_words.shape[0]), np.diff(text.row_words.indptr))
    digit_counts = words.count_matches(r"\d").to_numpy()[word_indices]
    has_at_sign = words.contains("[@＠]").to_numpy()[word_indices]
    is_identifier = (digit_counts > MAX_DIGIT_COUNT) | has_at_sign
    # Short digit groups are adjacent, or have one token between them, as in 06 12 34 and 12-34.
    has_digits = digit_counts > 0
    for distance in (1, 2):
        is_pair = has_digits[distance:] & has_digits[:-distance]
        is_pair &= row_indices[distance:] == row_indices[:-distance]
        is_identifier[distance:] |= is_pair
        is_identifier[:-distance] |= is_pair
    # A compound is a run of tokens that connectors join, as in kim.minsu@example.com.
    is_connector = words.contains(CONNECTOR_PATTERN).to_numpy()[word_indices]
    is_joined = np.zeros(len(word_indices), bool)
    is_joined[1:] = (is_connector[1:] | is_connector[:-1]) & (np.diff(row_indices) == 0)
    compounds = np.cumsum(~is_joined)
    return np.asarray(np.bincount(compounds, is_identifier)[compounds] > 0)
