"""The naive Bayes text model, alone and as an input to the learners."""

import numpy as np
import polars as pl
import pytest
from factories.datasets import build_dataset, predict_holdout
from sklearn.naive_bayes import MultinomialNB

import ganeum
from ganeum.datasets.text import tokenize_text
from ganeum.preprocessing import text_model
from ganeum.preprocessing.text_model import SMOOTHING_COUNT, fit_text_model
from ganeum.preprocessing.training_set import build_training_set
from ganeum.preprocessing.word_evidence import find_discriminative_words


def test_log_likelihood_ratios_match_scikit_learn():
    # With equal term counts in both classes, the smoothing is ordinary additive smoothing.
    dataset = build_dataset([0, 0, 1, 1] * 5, 2, text=["abc abd", "xy", "xyz xyw", "ab"] * 5)
    model, terms = fit_text_model(dataset)
    expected = MultinomialNB(alpha=SMOOTHING_COUNT).fit(terms, dataset.y).feature_log_prob_
    actual = model.log_likelihoods.T
    np.testing.assert_allclose(actual[1] - actual[0], expected[1] - expected[0], atol=1e-6)


def test_vocabulary_contains_only_terms_of_five_training_rows():
    dataset = build_dataset([0, 1] * 10, 2, text=["가나", "ab"] * 5 + ["secret"] * 10)
    [term_hashes] = fit_text_model(dataset.take(np.arange(14)))[0].vocabularies
    np.testing.assert_equal(term_hashes, tokenize_text(pl.Series(["가나", "ab"])).term_hashes)


def test_learners_combine_text_with_a_number():
    generator = np.random.default_rng(0)
    x, sentiments = generator.normal(size=(400, 1)), generator.integers(0, 2, 400)
    phrases = ["정말 별로였다", "정말 좋았다"]
    texts = [f"{phrases[sentiment]} {generator.integers(999)}" for sentiment in sentiments]
    dataset = build_dataset(x[:, 0] + 2 * sentiments, x=x, text=texts)
    outputs = predict_holdout(dataset, 100)
    for name in outputs.keys() - {"baseline"}:
        assert np.abs(outputs[name][..., 0] - dataset.y[-100:]).mean(axis=1).min() < 0.25, name
    strongest_words = [label.words[0].word for label in find_discriminative_words(dataset)]
    assert strongest_words == ["별로였다", "좋았다"]


def test_rows_are_subsampled_above_the_term_limit(messages, monkeypatch):
    monkeypatch.setattr(text_model, "MAX_TERM_OCCURRENCES", 10_000)
    assert 100 < len(build_training_set(messages, 0)) < 200


@pytest.mark.parametrize(
    ("file_name", "target", "min_accuracy"),
    [("sms_spam_kaggle.csv", "v1", 0.985), ("nsmc_sample.tsv", "label", 0.81)],
)
def test_accuracy_on_real_messages_and_reviews(shared_data, file_name, target, min_accuracy):
    result = ganeum.evaluate(shared_data / file_name, target)
    assert result.metrics["accuracy"].value >= min_accuracy
