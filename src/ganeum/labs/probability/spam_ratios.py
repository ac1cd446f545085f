"""A naive Bayes spam filter with given likelihood ratios. Each word's ratio multiplies the odds."""

import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Self

import numpy as np

from ganeum.i18n import _
from ganeum.i18n.notes import Note
from ganeum.i18n.text import truncate_end
from ganeum.labs.experiment import LabContext, LabResult
from ganeum.labs.probability.settings import SpamSettings
from ganeum.options.types import Number
from ganeum.probability.bayes import running_log_odds, running_posterior
from ganeum.runtime.errors import UserError
from ganeum.runtime.serialization import json_field, record

LIKELIHOOD_RATIO = Number(1e-9, 1e9)


@record
class WordUpdate:
    """One word of the message, and the odds and posterior after it."""

    word: Note = json_field("word")
    ratio: float = json_field("ratio")  # P(word | spam) / P(word | not spam); 1 if it is unknown
    odds: float = json_field("odds")
    posterior: float = json_field("posterior")


@record(eq=False, repr=False)
class SpamFilterResult(LabResult[SpamSettings]):
    view_module = "labs.spam_filter"
    label: Note | None = json_field("label")  # the positive label of a trained filter
    prior: float = json_field("prior")
    updates: tuple[WordUpdate, ...] = json_field("words")
    posterior: float = json_field("posterior")
    # The most informative words of a trained filter, with their likelihood ratios.
    top_words: tuple[tuple[str, float], ...] = json_field("telling", default=())

    def redact(self) -> Self:
        """The message may be a row of the table, so only its shared words remain."""
        settings, words = self.settings, [update.word for update in self.updates]
        if any(word != word.redacted for word in words):
            message = " ".join(word if word == word.redacted else "…" for word in words)
            settings = settings.replace(message=message)
        return replace(
            super().redact(),
            settings=settings,
            label=self.label and self.label.redact(),
            updates=tuple(replace(update, word=update.word.redact()) for update in self.updates),
        )


def compute_word_updates(
    prior: float, words: Sequence[Note], log_ratios: Sequence[float]
) -> tuple[WordUpdate, ...]:
    with np.errstate(over="ignore"):  # The odds may overflow; the probability cannot.
        odds = np.exp(running_log_odds(prior, log_ratios))[1:].tolist()
        ratios = np.exp(log_ratios).tolist()
    posteriors = running_posterior(prior, log_ratios)[1:].tolist()
    return tuple(map(WordUpdate, words, ratios, odds, posteriors, strict=True))


def run_experiment(settings: SpamSettings, context: LabContext) -> Iterator[SpamFilterResult]:
    entries = _parse_ratios(settings.ratios)
    if settings.message.strip():
        ratio_by_word = {_normalize_text(word): ratio for word, ratio in entries}
        distinct_words = dict.fromkeys(re.findall(r"\w+", _normalize_text(settings.message)))
        entries = [(word, ratio_by_word.get(word, 1.0)) for word in distinct_words]
    words = [Note(word) for word, _ratio in entries]
    log_ratios = [math.log(ratio) for _word, ratio in entries]
    updates = compute_word_updates(settings.prior, words, log_ratios)
    posterior = updates[-1].posterior if updates else settings.prior
    yield SpamFilterResult(settings, None, settings.prior, updates, posterior)


def _parse_ratios(text: str) -> list[tuple[str, float]]:
    """Parse `free=10,meeting=0.1` or `10,20` into (word, ratio) pairs."""
    entries = []
    for position, entry in enumerate(text.strip(", ").split(","), start=1):
        word, _separator, number = entry.rpartition("=")
        try:
            ratio = LIKELIHOOD_RATIO.parse(number)
        except ValueError, ArithmeticError:
            ratio = None
        if ratio is None or not re.fullmatch(r"\s*\w*\s*", word):
            message = _(
                '"{entry}" is not a likelihood ratio. Write one word and a number from {low:g} to '
                "{high:g}, such as free=10, or the number alone."
            )
            bounds = {"low": LIKELIHOOD_RATIO.minimum, "high": LIKELIHOOD_RATIO.maximum}
            raise UserError(message.format(entry=truncate_end(entry.strip()), **bounds))
        entries.append((word.strip() or _("word {number}").format(number=position), ratio))
    return entries


def _normalize_text(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()
