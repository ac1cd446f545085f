"""The normal, softmax, Bayes and spam labs."""

import numpy as np
import polars as pl
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB

from ganeum import UserError, labs
from ganeum.labs.probability.double_softmax import compute_logit_gradient
from ganeum.probability.gradients import central_differences
from ganeum.probability.softmax import cross_entropy, softmax

VOCABULARY = ["prize", "cash", "win", "lunch", "home", "soon", "the", "and", "you"]
MESSAGE_OPTIONS = {"target": "kind", "kinds": {"text": "text"}}


@pytest.fixture(scope="module")
def message_table():
    rng = np.random.default_rng(0)
    word_probabilities = {
        "spam": np.array([6, 5, 4, 1, 1, 1, 4, 4, 4]) / 30,
        "ham": np.array([1, 1, 1, 6, 5, 4, 4, 4, 4]) / 30,
    }
    labels = ["spam"] * 300 + ["ham"] * 700
    texts = [" ".join(rng.choice(VOCABULARY, 5, p=word_probabilities[label])) for label in labels]
    return pl.DataFrame({"text": texts, "kind": labels})


def test_normal_curve_matches_reference_values():
    result = labs.normal()
    assert [round(point.density, 6) for point in result.values] == [0.049868, 0.030246, 0.006749]
    assert [round(band.probability, 4) for band in result.bands] == [0.6827, 0.9545, 0.9973]
    point = result.values[2]
    assert (point.z_score, round(point.upper_tail_probability, 4)) == (2, 0.0228)
    assert "peaks at 3.99, above 1" in repr(labs.normal(sd=0.1))


@pytest.mark.parametrize("seed", range(3))
def test_dice_means_approach_normal_distribution(seed):
    distributions = labs.normal(experiment="dice", seed=seed).distributions
    theoretical_sds = [distribution.theoretical_sd for distribution in distributions]
    measured_sds = [distribution.measured_sd for distribution in distributions]
    assert np.round(theoretical_sds, 3).tolist() == [1.708, 1.208, 0.764, 0.312]
    assert measured_sds == pytest.approx(theoretical_sds, rel=0.02)
    first, *_, last = distributions
    assert first.total_variation_distance > 5 * last.total_variation_distance


def test_normality_check_accepts_normal_columns():
    rng = np.random.default_rng(0)
    columns = [rng.normal(size=row_count) for row_count in [30, 300, 3_000] * 10]
    assert sum(labs.normal({"x": column}, target="x").is_consistent for column in columns) >= 29


def test_normality_check_rejects_skewed_column():
    incomes = np.append(np.random.default_rng(0).lognormal(size=500), np.nan)
    result = labs.normal(pl.DataFrame({"income": incomes}), target="income")
    widest_band = result.bands[2]
    assert (result.row_count, result.is_consistent, widest_band.lower_tail_count) == (500, False, 0)
    assert widest_band.upper_tail_count == (incomes > result.mean + 3 * result.sd).sum()
    assert result.extremes[0].value == np.nanmax(incomes)
    assert "misleads" in repr(result)


def test_softmax_matches_reference_values():
    result = labs.softmax()
    assert result.probabilities.round(4).tolist() == [0.8566, 0.0859, 0.0576]
    assert (round(result.loss, 4), result.is_naive_wrong) == (0.1548, False)
    losses = [round(point.loss, 4) for point in result.loss_points]
    assert losses == [0.0101, 0.1054, 0.6931, 2.3026, 4.6052]
    cold, hot = (labs.softmax(temperature=value).probabilities[0] for value in (0.5, 2))
    assert cold > result.probabilities[0] > hot
    binary = labs.softmax(logits="2,-1")
    assert binary.sigmoid == pytest.approx(binary.probabilities[0])


def test_softmax_is_stable_where_naive_formula_overflows():
    result = labs.softmax(logits=[1000, 1001, 1002])
    assert result.probabilities.round(6).tolist() == [0.090031, 0.244728, 0.665241]
    assert result.to_dict()["naive"] == [None] * 3


def test_central_difference_error_is_u_shaped_in_step_size():
    result = labs.softmax(experiment="gradient")
    assert result.numerical_gradient.round(6).tolist() == [-0.143443, 0.085877, 0.057565]
    assert result.is_u_shaped
    assert 1e-7 < result.best.step_size < 1e-3
    assert not labs.softmax(experiment="gradient", logits="900,0").is_u_shaped


@pytest.mark.parametrize("seed", range(3))
def test_double_softmax_lowers_accuracy_and_bounds_loss(seed):
    result = labs.softmax(experiment="twice", seed=seed)
    assert result.once.accuracy > result.twice.accuracy + 0.3
    assert result.twice.loss > result.min_loss > result.once.loss
    assert result.max_probability == pytest.approx(np.e / (np.e + 9))


def test_double_softmax_gradient_matches_finite_differences():
    logits, label = np.array([0.3, -1.0, 2.0]), np.array(1)
    expected = central_differences(lambda z: float(cross_entropy(softmax(z), label)), logits)
    actual = compute_logit_gradient(logits, label, is_applied_twice=True)
    np.testing.assert_allclose(actual, expected, atol=1e-8)


def test_diagnostic_test_matches_reference_values():
    result = labs.bayes()
    assert [round(update.posterior, 4) for update in result.updates] == [0.0194, 0.2818, 0.8860]
    assert result.to_dict()["counts"] == {"tp": 99, "fp": 4_995, "fn": 1, "tn": 94_905}
    assert result.prior_odds * result.likelihood_ratio == pytest.approx(result.posterior_odds)
    from_text = labs.bayes(prevalence="2%", sensitivity=0.95, false_positive_rate="1/10")
    assert round(from_text.posterior, 4) == 0.1624
    balanced = labs.bayes(sensitivity=0.9, false_positive_rate=0.1, positives=20, negatives=20)
    assert balanced.updates[-1].posterior == pytest.approx(0.001)
    assert labs.bayes(false_positive_rate=0).posterior == 1


def test_conditional_probabilities_match_reference_values():
    result = labs.bayes(in_a=200)
    assert (result.a_given_b, result.b_given_a) == (0.4, 0.8)


def test_repeated_trials_match_reference_values():
    assert round(labs.bayes(tries=4).any_success_probability, 4) == 0.5177
    assert "200.00%" in repr(labs.bayes(chance=0.5, tries=4))


def test_spam_posterior_from_given_ratios():
    posteriors = [labs.spam(ratios=text).posterior for text in ("10,20", "0.1,0.2", "10,0.1")]
    assert np.round(posteriors, 3).tolist() == [0.988, 0.008, 0.300]
    result = labs.spam(ratios="Free=10, 당첨=20", message="FREE! free 당첨, hello")
    assert [update.word for update in result.updates] == ["free", "당첨", "hello"]
    assert [update.ratio for update in result.updates] == pytest.approx([10, 20, 1])
    assert labs.spam(ratios=[10, 20]).posterior == posteriors[0]
    assert labs.spam(ratios={"free": 10, "winner": 20}).posterior == posteriors[0]


def test_trained_filter_matches_scikit_learn(message_table):
    message = "cash prize soon zzz"
    result = labs.spam(message_table, message=message, **MESSAGE_OPTIONS)
    vectorizer = CountVectorizer(binary=True)
    counts = vectorizer.fit_transform(message_table["text"])
    reference = MultinomialNB(alpha=0.5).fit(counts, message_table["kind"].to_list())
    expected = reference.predict_proba(vectorizer.transform([message]))[0, 1]
    assert (result.label, result.updates[-1].ratio) == ("spam", 1)
    assert result.posterior == pytest.approx(expected, abs=0.01)
    assert dict(result.top_words)["cash"] == pytest.approx(result.updates[0].ratio, rel=1e-5)
    assert result.updates[-1].posterior == pytest.approx(result.posterior)


def test_trained_filter_composes_message_from_informative_words(message_table):
    result = labs.spam(message_table, **MESSAGE_OPTIONS)
    assert {update.word for update in result.updates} == set(VOCABULARY[:6])


def test_trained_filter_requires_text_column(message_table):
    with pytest.raises(UserError, match="no text column"):
        labs.spam(message_table, ignore="text", **MESSAGE_OPTIONS)
