"""A naive Bayes spam filter that is trained on the messages in a user's table."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from ganeum.datasets.features import Features, build_features_from_specs
from ganeum.evaluation.preparation import PreparedTable, prepare_dataset
from ganeum.i18n import _
from ganeum.i18n.notes import Note
from ganeum.labs.experiment import LabContext
from ganeum.labs.probability.settings import SpamSettings
from ganeum.labs.probability.spam_ratios import SpamFilterResult, compute_word_updates
from ganeum.options.dataset import DatasetOptions
from ganeum.options.reading import KINDS
from ganeum.preprocessing.text_model import TextModel, fit_text_model
from ganeum.preprocessing.word_evidence import (
    LabelWords,
    compute_message_evidence,
    find_discriminative_words,
)
from ganeum.runtime.errors import UserError
from ganeum.stats.redaction import redact_trained_labels
from ganeum.tables.table import Table
from ganeum.tasks import BinaryTask

MAX_ROW_COUNT = 20_000
TOP_WORDS_PER_LABEL = 8
MESSAGE_WORDS_PER_LABEL = 3  # in the message that is composed when none is given


def run_experiment(settings: SpamSettings, context: LabContext) -> Iterator[SpamFilterResult]:
    table = context.get_table()
    prepared = _prepare_text_columns(table, settings)
    features = _select_longest_text(prepared)
    words = features.texts[0].words
    dataset = replace(prepared.dataset, features=_use_words_as_terms(features, words))
    model, _terms = fit_text_model(dataset)
    label_words = find_discriminative_words(dataset, TOP_WORDS_PER_LABEL)
    top_words = [entry.word for label in label_words for entry in label.words]
    if top_words and not settings.message.strip():
        settings = settings.replace(message=_compose_message(label_words))

    message_features = build_features_from_specs(features.specs, [pl.Series([settings.message])])
    evidence = compute_message_evidence(
        model, _use_words_as_terms(message_features, words), prepared.target.labels
    )
    top_ratios = [(word, _get_likelihood_ratio(model, words, word)) for word in top_words]
    note = _(
        'The filter learned whole words from column "{column}" in {rows:,} rows. Real words are '
        "not independent, so it is surer than it should be."
    ).format(column=features.specs[0].name, rows=len(dataset))
    check_notes = [finding.message for finding in prepared.screening.findings]
    yield SpamFilterResult(
        settings,
        Note(evidence.label, redacted=redact_trained_labels(prepared.target.labels, dataset.y)[-1]),
        evidence.prior,
        compute_word_updates(
            evidence.prior,
            [step.word for step in evidence.steps],
            [step.log_ratio for step in evidence.steps],
        ),
        evidence.posterior,
        top_words=tuple(sorted(top_ratios, key=lambda pair: -pair[1])),
        notes=(*table.notes, Note(note), *check_notes),
    )


def _prepare_text_columns(table: Table, settings: SpamSettings) -> PreparedTable:
    """Run the checks on the text columns. The filter has no test rows, so none is about a split."""
    excluded_names = {table.get_column(name).name for name in (settings.target, *settings.ignore)}
    excluded_names |= {column.name for column in table.columns if column.kind != "text"}
    if len(excluded_names) == len(table.columns):
        message = _("The table has no text column. Declare the column of messages with {option}.")
        raise UserError(message.format(option=KINDS.format_usage({"COL": "text"})))
    names = DatasetOptions.get_specs().keys() & settings.get_specs().keys()
    options = DatasetOptions(split="rows", **{name: settings.get_value(name) for name in names})
    prepared = prepare_dataset(
        table, options, max_row_count=MAX_ROW_COUNT, excluded_columns=excluded_names
    )
    if not isinstance(prepared.dataset.task, BinaryTask):
        message = _('A spam filter needs a binary target, but column "{name}" is not binary.')
        raise UserError(message.format(name=prepared.target.name))
    return prepared


def _select_longest_text(prepared: PreparedTable) -> Features:
    """Return the features of the column with the most characters. Every used column is text."""
    lengths = [column.values.str.len_chars().sum() for column in prepared.screening.used_columns]
    index, features = int(np.argmax(lengths)), prepared.dataset.features
    return replace(features, specs=(features.specs[index],), texts=(features.texts[index],))


def _use_words_as_terms(features: Features, vocabulary: pl.Series) -> Features:
    """Drop the character n-grams, so that each likelihood ratio belongs to one word.

    A term's hash becomes its word's index in the sorted `vocabulary`. Other words have no term.
    """
    [text] = features.texts
    word_indices = np.flatnonzero(text.words.is_in(vocabulary.implode()).to_numpy())
    term_indices = vocabulary.search_sorted(text.words.gather(word_indices)).to_numpy()
    entries = np.ones(len(word_indices)), (word_indices, term_indices)
    word_terms = csr_array(entries, (len(text.words), len(vocabulary)))
    text = replace(text, word_terms=word_terms, term_hashes=np.arange(len(vocabulary)))
    return replace(features, texts=(text,))


def _compose_message(label_words: tuple[LabelWords, ...]) -> str:
    """Join the most frequent of each label's top words."""
    words = []
    for label in label_words:
        entries = sorted(label.words, key=lambda entry: -entry.label_word_count)
        words += [entry.word for entry in entries[:MESSAGE_WORDS_PER_LABEL]]
    return " ".join(words)


def _get_likelihood_ratio(model: TextModel, vocabulary: pl.Series, word: str) -> float:
    term_index = np.searchsorted(model.vocabularies[0], vocabulary.search_sorted(word))
    negative, positive = model.log_likelihoods[term_index]
    return float(np.exp(positive - negative))
