"""Word likelihood ratios, for a dataset and for one message."""

import numpy as np
import polars as pl
import pytest
from factories.datasets import predict_holdout

from ganeum.datasets.features import build_features_from_specs
from ganeum.preprocessing.text_model import fit_text_model
from ganeum.preprocessing.word_evidence import compute_message_evidence, find_discriminative_words

LABELS = ("ham", "spam")


def explain_text(dataset, text):
    cells = pl.Series([text], dtype=pl.String)
    message = build_features_from_specs(dataset.features.specs, [cells])
    return compute_message_evidence(fit_text_model(dataset)[0], message, LABELS)


def test_likelihood_ratios_multiply_to_the_posterior_odds(messages):
    evidence = explain_text(messages, "내일 무료 lunch 내일 ☂")
    ratios = [step.likelihood_ratio for step in evidence.steps]
    assert [step.word for step in evidence.steps] == ["내일", "무료", "lunch", "내일", "☂"]
    assert ratios[1] > 100 > 0.01 > ratios[2]  # "무료" is known only as an n-gram of "무료로".
    assert ratios[3:] == [1, 1]
    assert evidence.prior == pytest.approx(0.25, abs=1e-4)
    assert np.log(np.prod(ratios) / 3) == pytest.approx(evidence.log_odds, abs=1e-3)


def test_posterior_matches_the_naive_bayes_learner(messages):
    expected = predict_holdout(messages, 1, ["naive_bayes"])["naive_bayes"][0, 0, 1]
    model, _terms = fit_text_model(messages.take(np.arange(399)))
    evidence = compute_message_evidence(model, messages.features.take(np.array([399])), LABELS)
    assert evidence.posterior == pytest.approx(expected, rel=1e-4, abs=0)


@pytest.mark.parametrize(
    "text",
    ["", None, "x" * 100_000, "prize " * 5_000],
    ids=["empty", "missing", "long word", "many words"],
)
def test_evidence_is_finite_for_any_message(messages, text):
    evidence = explain_text(messages, text)
    assert 0 <= evidence.posterior <= 1
    assert all(np.isfinite(step.likelihood_ratio) for step in evidence.steps)


def test_discriminative_words_are_found_but_exclude_phone_numbers(messages):
    ham, spam = find_discriminative_words(messages, max_count=2)
    assert {word.word for word in ham.words} == {"엄마가", "lunch"}
    assert {word.word for word in spam.words} == {"무료로", "prize"}
    assert sum(word.label_word_count for word in ham.words) == 300
    for word in spam.words:
        assert (word.label_row_count, word.other_word_count, word.other_row_count) == (100, 0, 300)
