"""Labels with too few rows to be learned or scored."""

from collections.abc import Mapping, Sequence

import numpy as np

from ganeum.checks.finding import Finding
from ganeum.i18n import _, ngettext
from ganeum.i18n.notes import Note
from ganeum.i18n.text import format_list, join_truncated
from ganeum.tasks import LabeledTable

MIN_LABEL_COUNT = 20


def check_rare_classes(labeled: LabeledTable, redacted_labels: Sequence[str]) -> Finding | None:
    target, sentences, redacted_sentences = labeled.target, [], []
    if dropped_count := len(labeled.dropped_labels):
        sentence = ngettext(
            "Left out the label {labels}, which has only one row.",
            "Left out the labels {labels}, which have only one row each.",
            dropped_count,
        )
        sentences.append(sentence.format(labels=format_list(labeled.dropped_labels, 5)))
        sentence = ngettext(
            "Left out {count:,} label that has only one row.",
            "Left out {count:,} labels that have only one row each.",
            dropped_count,
        )
        redacted_sentences.append(sentence.format(count=dropped_count))
    if target.labels:
        counts = np.bincount(labeled.y.astype(int))
        min_count = min(MIN_LABEL_COUNT, max(counts.max() / 3, 5))
        order = np.argsort(counts, kind="stable").tolist()
        if rare_counts := {index: counts[index] for index in order if counts[index] < min_count}:
            sentences.append(_describe_rare_labels(target.labels, rare_counts))
            redacted_sentences.append(_describe_rare_labels(redacted_labels, rare_counts))
    message = Note(" ".join(sentences), redacted=" ".join(redacted_sentences))
    return Finding("rare_class", (target.name,), message) if sentences else None


def _describe_rare_labels(labels: Sequence[str], counts: Mapping[int, int]) -> str:
    descriptions = [f"{format_list([labels[index]])} ({count})" for index, count in counts.items()]
    sentence = _("Too few rows to learn or judge {labels}. Add rows, or merge labels.")
    return sentence.format(labels=join_truncated(descriptions, 3))
