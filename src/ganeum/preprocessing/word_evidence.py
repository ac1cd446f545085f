"""Word likelihood ratios: the most discriminative words, and the evidence in one message."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Self

import numpy as np

from ganeum.datasets.dataset import Dataset
from ganeum.datasets.features import Features
from ganeum.i18n import _
from ganeum.i18n.notes import MIN_SHARED_ROW_COUNT, Note
from ganeum.preprocessing.shared_words import find_identifier_tokens, find_shared_words
from ganeum.preprocessing.text_model import TextModel, align_terms, build_class_indicators
from ganeum.probability.bayes import running_posterior
from ganeum.runtime.serialization import json_field, record
from ganeum.stats.sampling import sample_indices

MAX_ROW_COUNT = 100_000


@record
class WordStatistics:
    column: str = json_field("column")
    word: str = json_field("word")
    # The ratio of the word's frequency with the label to its frequency without, smoothed.
    likelihood_ratio: float = json_field("ratio")
    label_word_count: int = json_field("rows")  # rows with the label and the word
    label_row_count: int = json_field("of_rows")
    other_word_count: int = json_field("others")  # rows with another label and the word
    other_row_count: int = json_field("of_others")


@record
class LabelWords:
    label: str = json_field("label")
    words: tuple[WordStatistics, ...] = json_field("words")  # strongest first


@record
class EvidenceStep:
    column: str = json_field("column")
    word: Note = json_field("word")
    log_ratio: float = json_field("log_ratio")  # 0 for an unknown or already counted word
    likelihood_ratio: float = json_field("ratio")
    posterior: float = json_field("probability")  # after this word


@record
class MessageEvidence:
    """The odds of `label` against `other_label`. `log_odds` is the prior's plus all log ratios."""

    label: str = json_field("label")
    other_label: str = json_field("against")
    prior: float = json_field("prior")
    prior_log_odds: float = json_field("prior_log_odds")
    steps: tuple[EvidenceStep, ...] = json_field("steps")  # in text order
    log_odds: float = json_field("log_odds")
    posterior: float = json_field("probability")

    def redact(self) -> Self:
        steps = tuple(replace(step, word=step.word.redact()) for step in self.steps)
        return replace(self, steps=steps)


def find_discriminative_words(dataset: Dataset, max_count: int = 10) -> tuple[LabelWords, ...]:
    """Return the strongest words for each class of the discretised target; () without text."""
    if not dataset.features.texts:
        return ()
    dataset = dataset.take(sample_indices(len(dataset), MAX_ROW_COUNT))
    indicators = build_class_indicators(dataset)
    labels = dataset.task.discretize_target(dataset.y)[1]
    candidates: list[list[tuple[float, WordStatistics]]] = [[] for _label in labels]
    for column, text in zip(dataset.features.text_names, dataset.features.texts, strict=True):
        row_words = text.row_words.copy()
        row_words.sum_duplicates()
        counts = row_words.sign().T @ indicators  # (words, classes)
        totals = counts.sum(axis=1)
        is_displayable = text.words.str.contains(r"\w").to_numpy() & find_shared_words(text)
        for label_index, label_candidates in enumerate(candidates):
            label_counts, other_counts = counts[:, label_index], totals - counts[:, label_index]
            label_size = int(indicators[:, label_index].sum())
            other_size = len(dataset) - label_size
            # Each word gets one pseudo-observation, divided in proportion to the class sizes.
            label_rates = (label_counts + (label_size + 1) / (len(dataset) + 2)) / (label_size + 1)
            other_rates = (other_counts + (other_size + 1) / (len(dataset) + 2)) / (other_size + 1)
            ratios = label_rates / other_rates
            # Ranking by the lower 95% bound of the log ratio discounts rare words.
            standard_errors = np.sqrt(1 / (label_counts + 1) + 1 / (other_counts + 1))
            bounds = np.log(ratios) - 1.96 * standard_errors
            is_eligible = (bounds > 0) & (label_counts >= MIN_SHARED_ROW_COUNT)
            eligible = np.flatnonzero(is_eligible & is_displayable)
            strongest = eligible[np.argsort(-bounds[eligible], kind="stable")[:max_count]]
            for index in strongest.tolist():
                sizes = (int(label_counts[index]), label_size, int(other_counts[index]), other_size)
                word = WordStatistics(column, text.words[index], float(ratios[index]), *sizes)
                label_candidates.append((bounds[index], word))
    ranked = (sorted(pairs, key=lambda pair: -pair[0])[:max_count] for pairs in candidates)
    return tuple(
        LabelWords(label, tuple(word for _bound, word in pairs))
        for label, pairs in zip(labels, ranked, strict=True)
    )


def compute_message_evidence(
    model: TextModel, message: Features, labels: Sequence[str]
) -> MessageEvidence:
    """Accumulate the first row of `message` word by word. A word's ratio includes its n-grams'.

    With two labels the odds are for the second. With more, they are for the most probable label
    against the second most probable.
    """
    words: list[tuple[str, Note]] = []
    evidence = [np.zeros((0, len(labels)))]
    tables = np.split(model.log_likelihoods, np.cumsum(list(map(len, model.vocabularies))))
    columns = zip(message.text_names, message.texts, model.vocabularies, tables, strict=False)
    for column, text, hashes, log_likelihoods in columns:
        word_indices = text.row_words.indices[: text.row_words.indptr[1]]
        terms = align_terms(text, text.word_terms[word_indices], hashes).tocoo()
        # The vocabulary has only terms that enough training rows share, and one is the whole word.
        known_counts = np.bincount(terms.row, minlength=len(word_indices))
        is_shared = known_counts >= np.maximum(np.diff(text.word_terms.indptr)[word_indices], 1)
        is_shared &= ~find_identifier_tokens(text)[: len(word_indices)]
        words += [
            (column, Note(word, redacted=word if is_kept else _("(withheld)")))
            for word, is_kept in zip(text.words.gather(word_indices), is_shared, strict=True)
        ]
        term_indices, first_entries = np.unique(terms.col, return_index=True)  # counted once each
        evidence.append(np.zeros((len(word_indices), len(labels))))
        np.add.at(evidence[-1], terms.row[first_entries], log_likelihoods[term_indices])
    word_evidence = np.vstack(evidence)  # (words, labels)

    ranking = np.argsort(model.log_priors + word_evidence.sum(axis=0), kind="stable")
    other, label = (0, 1) if len(labels) == 2 else ranking[-2:]
    prior_log_odds = float(model.log_priors[label] - model.log_priors[other])
    prior = float(1 / (1 + np.exp(-prior_log_odds)))
    log_ratios = word_evidence[:, label] - word_evidence[:, other]
    posteriors = [prior, *running_posterior(prior, log_ratios).tolist()[1:]]
    steps = tuple(
        EvidenceStep(*word, log_ratio, float(np.exp(min(log_ratio, 700))), posterior)
        for word, log_ratio, posterior in zip(
            words, log_ratios.tolist(), posteriors[1:], strict=True
        )
    )
    log_odds = prior_log_odds + float(log_ratios.sum())
    return MessageEvidence(
        labels[label], labels[other], prior, prior_log_odds, steps, log_odds, posteriors[-1]
    )
