"""Tokenisation of free text into terms: words, and the character n-grams within them.

Korean attaches particles and endings to its words, so `재미있다` and `재미없어요` rarely recur.
Their n-grams `재미`, `있다` and `없어` do, and finding them needs no dictionary.
N-grams of jamo, the letters of a syllable, also connect `좋은` with `좋을`.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from ganeum.runtime.arrays import IntArray

type SparseMatrix = Any  # a SciPy `csr_array`

# A saved model identifies its terms by their hashes, so these are part of its format. A new kind
# of term may be added, because a model ignores the terms that are not in its vocabulary.
WORD_PATTERN = r"\w+|[^\w\s]+"
NGRAM_LENGTHS, JAMO_NGRAM_LENGTHS = range(1, 4), range(3, 6)
HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, eq=False)
class TokenizedText:
    """One text column."""

    row_words: SparseMatrix  # (rows, words), with each row's entries in text order
    words: pl.Series  # sorted
    word_terms: SparseMatrix  # (words, terms)
    term_hashes: IntArray  # (terms,) ascending 64-bit hashes

    def take(self, row_indices: IntArray) -> TokenizedText:
        return replace(self, row_words=self.row_words[row_indices])

    def compute_term_presence(self) -> SparseMatrix:
        """Return a (rows, terms) matrix that is 1 where a row contains a term."""
        presence = self.row_words @ self.word_terms
        presence.data[:] = 1
        return presence


def tokenize_text(cells: pl.Series) -> TokenizedText:
    from scipy.sparse import csr_array  # Tables without text do not pay for this import.

    by_row = (
        cells.fill_null("").str.normalize("NFC").str.to_lowercase().str.extract_all(WORD_PATTERN)
    )
    tokens = by_row.explode().drop_nulls()
    words = tokens.unique().sort()
    word_range = pl.int_range(len(words), eager=True)
    word_indices = tokens.replace_strict(words, word_range, return_dtype=pl.Int32)
    row_offsets = np.append(0, by_row.list.len().to_numpy().cumsum()).astype(np.int32)
    entries = np.ones(len(tokens), np.float32), word_indices.to_numpy(writable=True), row_offsets
    row_words = csr_array(entries, (len(cells), len(words)))

    owner_indices, hashes = _hash_terms(words)
    term_hashes, term_indices = np.unique(hashes, return_inverse=True)
    coordinates = owner_indices, term_indices.astype(np.int32)
    shape = len(words), len(term_hashes)
    word_terms = csr_array((np.ones(len(hashes), np.float32), coordinates), shape)
    return TokenizedText(row_words, words, word_terms, term_hashes)


def hash_whole_words(words: pl.Series) -> IntArray:
    """Return the hash of the term that stands for each word as a whole."""
    code_points, owners, offsets = _encode_words(words)
    positions = np.arange(len(owners)) - offsets[owners]
    powers = np.full(positions.max(initial=0) + 1, HASH_MULTIPLIER).cumprod()
    return np.asarray(~np.add.reduceat(code_points * powers[positions], offsets))


def _hash_terms(words: pl.Series) -> tuple[IntArray, IntArray]:
    """Return the word index and the polynomial hash of every term of every word."""
    korean_indices = words.str.contains("[가-힣]").arg_true().to_numpy().astype(np.int32)
    jamo_words = words.gather(korean_indices).str.normalize("NFD")
    owners, hashes = _hash_ngrams(words, NGRAM_LENGTHS)
    jamo_owners, jamo_hashes = _hash_ngrams(jamo_words, JAMO_NGRAM_LENGTHS)
    all_owners = [np.arange(len(words), dtype=np.int32), owners, korean_indices[jamo_owners]]
    return np.concatenate(all_owners), np.concatenate(
        [hash_whole_words(words), hashes, jamo_hashes]
    )


def _hash_ngrams(words: pl.Series, lengths: range) -> tuple[IntArray, IntArray]:
    code_points, owners, _offsets = _encode_words(words)
    # All digits are equal, so that only a number's pattern counts.
    code_points[(code_points >= ord("0")) & (code_points <= ord("9"))] = ord("0")
    hashes, owner_parts, hash_parts = code_points, [], []
    for shift in range(lengths[-1]):
        if shift:
            hashes = hashes[:-1] * HASH_MULTIPLIER + code_points[shift:]
        if shift + 1 in lengths:
            is_within_word = (owners[: len(hashes)] == owners[shift:]) & (hashes != ord(" "))
            owner_parts.append(owners[: len(hashes)][is_within_word])
            hash_parts.append(hashes[is_within_word])
    return np.concatenate(owner_parts), np.concatenate(hash_parts)


def _encode_words(words: pl.Series) -> tuple[IntArray, IntArray, IntArray]:
    """Return all code points, each one's word index, and each word's first position."""
    padded = " " + words + " "  # The spaces mark the word boundaries.
    lengths = padded.str.len_chars().to_numpy().astype(np.intp)
    code_points = np.frombuffer(padded.str.join().item().encode("utf-32-le"), "<u4")
    owners = np.repeat(np.arange(len(words), dtype=np.int32), lengths)
    return code_points.astype(np.uint64), owners, lengths.cumsum() - lengths
