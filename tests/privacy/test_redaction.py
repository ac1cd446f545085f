"""The rules that decide which words, labels and axis limits a report may show."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ganeum
from ganeum.checks.finding import Finding, redact_findings
from ganeum.checks.outliers import check_outliers
from ganeum.datasets.text import tokenize_text
from ganeum.preprocessing.shared_words import find_shared_words
from ganeum.stats.redaction import compute_bin_edges
from ganeum.tables.table import Column


def list_shared_words(cells):
    text = tokenize_text(pl.Series(cells, dtype=pl.String))
    return {word for word in text.words.filter(find_shared_words(text)) if word.isalnum()}


@pytest.mark.parametrize(
    "identifier",
    [
        "010-1234-5678",
        "(02) 555 0199",
        "06 12 34 56 78",
        "+82.10.12.34",
        "０１０－１２３４",
        "900101-1234567로",
        "AB-1234-XY",
        "GB29NWBK6016",
        "kim.o'brien+tag@mail.example.co.kr",
        "<minsu@example.com>",
    ],
)
def test_no_piece_of_a_recurring_identifier_is_shared(identifier):
    assert list_shared_words([f"call: {identifier} now"] * 50) == {"call", "now"}


def test_a_word_needs_five_rows_and_repeats_in_a_row_do_not_count():
    cells = ["four four five 10점"] * 4 + ["five 10점", None, ""]
    assert list_shared_words(cells) == {"five", "10점"}
    assert list_shared_words([None]) == set()


@pytest.mark.parametrize("seed", range(5))
def test_bin_edges_do_not_move_with_an_extreme_value(seed):
    values = np.random.default_rng(seed).normal(500, 100, 200)
    shifted = values + 1e-3 * np.isin(values, [values.min(), values.max()])
    assert np.array_equal(compute_bin_edges(values, 30), compute_bin_edges(shifted, 30))


def test_a_rare_integer_shares_its_bin_with_a_neighbour():
    values = np.repeat(np.arange(20.0), 5)
    assert np.diff(compute_bin_edges(values, 30)).max() == 1
    assert np.diff(compute_bin_edges(np.append(values, 20), 30)).min() >= 2


@given(st.lists(st.floats(-1e100, 1e100), min_size=1, max_size=40))
def test_bin_edges_increase_and_cover_the_median(values):
    edges = compute_bin_edges(np.array(values), 30)
    assert 2 <= len(edges) <= 33
    assert (np.diff(edges) > 0).all()
    tolerance = 1e-3 * (edges[1] - edges[0])
    assert edges[0] - tolerance <= np.quantile(values, 0.5, method="lower") <= edges[-1] + tolerance


def test_score_names_a_rare_label_only_if_a_model_predicts_it():
    actual = ["a"] * 10 + ["b"] * 10 + ["predicted"] * 2 + ["unpredicted"] * 4
    predicted = ["a"] * 10 + ["b"] * 10 + ["predicted", "stray"] + ["a"] * 4
    frame = pl.DataFrame({"actual": actual, "guess": predicted})
    labels = ganeum.score(frame, actual="actual", predicted="guess").redact().confusion.labels
    assert labels == ("a", "b", "predicted", "(rare value 1)", "(rare value 2)")


def test_a_finding_without_a_redacted_form_is_dropped():
    assert redact_findings([Finding("code", (), "a cell")]) == ()


def test_line_numbers_stay_in_a_report_but_not_in_a_model():
    column = Column("x", "number", pl.Series([*np.arange(40.0), 1e6]))
    finding = check_outliers([column], np.arange(100, 141))
    assert "140" in redact_findings([finding])[0].message
    assert "140" not in redact_findings([finding], has_lines=False)[0].message
