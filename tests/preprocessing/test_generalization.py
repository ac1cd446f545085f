"""Values that fewer than five rows share do not reach a fit."""

from dataclasses import replace

import numpy as np
import polars as pl
from factories.datasets import build_column, build_dataset

from ganeum.datasets.features import MISSING_CODE, UNSEEN_CODE, build_features
from ganeum.datasets.text import tokenize_text
from ganeum.preprocessing.generalization import generalize_features
from ganeum.preprocessing.training_set import build_training_set
from ganeum.tables.table import ColumnFormat


def generalize_column(name, values):
    return generalize_features(build_features([build_column(name, values)]))


def test_rare_categories_are_pooled_as_unseen():
    features = generalize_column("town", ["a"] * 4 + ["B"] * 5 + ["c", None] + ["d"] * 6)
    (spec,) = features.specs
    assert (spec.levels, spec.level_labels, spec.has_rare_levels) == (("b", "d"), ("B", "d"), True)
    expected = [UNSEEN_CODE] * 4 + [0] * 5 + [UNSEEN_CODE, MISSING_CODE] + [1] * 6
    assert features.codes[:, 0].tolist() == expected
    assert not generalize_column("town", ["a", "b"] * 5).specs[0].has_rare_levels


def test_rare_options_are_dropped():
    column = build_column("transport", ["bus;taxi"] * 4 + ["bus;walk"] * 2 + ["walk"] * 3)
    columns = [replace(column, format=ColumnFormat(option_separator=";"))]
    features = generalize_features(build_features([*columns, build_column("age", range(9))]))
    assert features.specs[0].levels == ("bus", "walk")
    assert features.numbers.T.tolist() == [[1] * 6 + [0] * 3, [0] * 4 + [1] * 5, list(range(9))]


def test_a_number_needs_five_values():
    assert np.isnan(generalize_column("x", [1.5, 2.5, 3.5, 4.5, None]).numbers).all()
    assert generalize_column("x", [1.5, 2.5, 3.5, 4.5, 7.25]).numbers[:, 0].tolist()[0] == 1.5


def test_the_few_values_of_a_nearly_constant_column_are_rounded():
    features = generalize_column("x", [8_137.25, None, 96.6] + [100.0] * 20)
    np.testing.assert_equal(features.numbers[:, 0], [8_100, np.nan, 97] + [100] * 20)
    for values in ([0.0] * 20 + [1.0], [0.0] * 20 + [1.25, 2.25, 3.25, 4.25, 5.25]):
        assert generalize_column("x", values).numbers[:, 0].tolist() == values


def test_rare_words_and_pieces_of_addresses_are_dropped():
    cells = ["hello zqkim@zqxv.jp 150p"] * 6 + ["hello bird"] * 4
    (text,) = generalize_column("text", cells).texts

    def count_dropped_terms(word):
        return np.count_nonzero(
            ~np.isin(tokenize_text(pl.Series([word])).term_hashes, text.term_hashes)
        )

    assert count_dropped_terms("hello") == 0
    assert count_dropped_terms("150p") == 1  # the whole word, but not the pattern "000p"
    for word in ("zqkim", "zqxv", "bird"):
        assert count_dropped_terms(word) == len(tokenize_text(pl.Series([word])).term_hashes)


def test_no_target_encoding_depends_on_the_target_of_a_lone_pooled_or_missing_row():
    shops = ["rare", None, *(f"shop {index % 15}" for index in range(90))]
    dataset = build_dataset(np.random.default_rng(0).normal(size=92), shop=shops)
    dataset = replace(dataset, features=generalize_features(dataset.features))
    (encoder,) = build_training_set(dataset, 0).preprocessor.target_encoders
    assert (encoder.encode(dataset.features)[:, 0] == 0).tolist() == [True] * 2 + [False] * 90
