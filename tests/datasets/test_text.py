"""Tokenisation, against a plain Python reference."""

import re
import unicodedata

import numpy as np
import polars as pl
from factories.datasets import build_dataset
from hypothesis import given
from hypothesis import strategies as st

from ganeum.datasets.text import tokenize_text


def extract_reference_terms(text):
    """N-grams are strings, and whole words are 1-tuples, so that the two never coincide."""
    terms = set()
    for word in re.findall(r"\w+|[^\w\s]+", text.lower()):
        padded = re.sub("[0-9]", "0", f" {word} ")
        starts = range(len(padded))
        terms |= {padded[start : start + length] for length in (1, 2, 3) for start in starts}
        terms.add((word,))
        if re.search("[가-힣]", word):
            jamo = unicodedata.normalize("NFD", padded)
            terms |= {
                jamo[start : start + length]
                for length in (3, 4, 5)
                for start in range(len(jamo) - length + 1)
            }
    return terms - {" "}


@given(st.lists(st.text("abA 가나난19!?\n😀", max_size=12), min_size=1, max_size=6))
def test_shared_term_counts_match_the_reference(cells):
    presence = tokenize_text(pl.Series(cells)).compute_term_presence()
    terms = [extract_reference_terms(cell) for cell in cells]
    expected = [[len(first & second) for first in terms] for second in terms]
    assert (presence @ presence.T).toarray().tolist() == expected


@given(st.lists(st.none() | st.text(max_size=20), max_size=4))
def test_terms_of_a_row_do_not_depend_on_other_rows(cells):
    column = tokenize_text(pl.Series(cells, dtype=pl.String))
    for row_index, cell in enumerate(cells):
        expected = tokenize_text(pl.Series([cell], dtype=pl.String)).term_hashes.tolist()
        term_indices = column.take(np.array([row_index])).compute_term_presence().indices
        assert sorted(column.term_hashes[term_indices]) == expected


def test_decomposed_hangul_is_normalized():
    column = tokenize_text(pl.Series(["재미있다", unicodedata.normalize("NFD", "재미있다")]))
    assert column.words.to_list() == ["재미있다"]


def test_permuting_a_text_column_reorders_its_terms():
    features = build_dataset(range(4), text=["오늘 점심", "call me", "prize", ""]).features
    row_order = np.array([2, 0, 3, 1])
    permuted = features.permute_columns(["text"], row_order).texts[0].compute_term_presence()
    assert (permuted != features.texts[0].compute_term_presence()[row_order]).nnz == 0
