"""Detection of the columns that hold one model's probability for each label.

Such columns sum to 1 in every row, and their names differ only in the label: `p_a`, `.pred_a`,
`Tree (a)`, `a 확률` or just `a`.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from ganeum.evaluation.prediction_values import clip_probabilities, has_fractions
from ganeum.runtime.arrays import FloatArray
from ganeum.tables.normalization import normalize_labels
from ganeum.tables.table import Column, Table
from ganeum.tasks.binary import parse_boolean_labels

ROUNDING_TOLERANCE = 0.01  # of the row sum, for each column
# Unless the columns match the labels exactly, a larger shortfall means that a column is missing.
MAX_INEXACT_TOLERANCE = 0.05
NUMBER_PATTERN = re.compile(r"[-+]?\d+(\.\d+)?")
WORD_SEPARATOR_PATTERN = re.compile(r"(?<=[^\W_])[\W_]+(?=[^\W_])")


class NameTemplate(NamedTuple):
    """The text around the label in a column name."""

    prefix: str = ""
    suffix: str = ""


@dataclass(frozen=True, eq=False)
class ProbabilitySet:
    template: NameTemplate
    column_names: dict[str, str]  # by label; the model may have extra labels, or lack some
    probabilities: dict[str, FloatArray]  # by label


def find_probability_sets(
    table: Table, selected_names: Sequence[str], labels: Sequence[str]
) -> list[ProbabilitySet]:
    """Return the disjoint sets that include any of `selected_names`."""
    templates = dict.fromkeys([NameTemplate(), *_iter_templates(selected_names, labels)])
    candidates = [
        candidate
        for template in templates
        if (candidate := find_probability_set(table, selected_names, labels, template))
    ]
    candidates.sort(key=lambda candidate: -len(candidate.column_names.keys() & labels))
    probability_sets, claimed_names = [], set[str]()
    for candidate in candidates:
        names = set(candidate.column_names.values())
        if names.isdisjoint(claimed_names) and not names.isdisjoint(selected_names):
            probability_sets.append(candidate)
            claimed_names |= names
    return probability_sets


def find_probability_set(
    table: Table, selected_names: Collection[str], labels: Sequence[str], template: NameTemplate
) -> ProbabilitySet | None:
    """Return the columns named by `template` that sum to 1.

    Columns that name none of `labels` are returned only if they are all in `selected_names`.
    """
    pattern = re.compile("(.+)".join(map(re.escape, template)), re.IGNORECASE)
    label_texts = {
        column: match[1]
        for column in table.columns
        if column.kind == "number" and (match := pattern.fullmatch(column.name))
        if not column.values.null_count()
    }
    if len(label_texts) < 2:
        return None
    named_labels = dict(
        zip(label_texts, match_labels([*label_texts.values()], labels), strict=True)
    )
    known = [column for column, label in named_labels.items() if label is not None]
    # Without a known label, the empty template would examine every column of a wide table.
    examines_all = bool(known) or any(template)
    extra = [
        column
        for column, label in named_labels.items()
        if label is None and (examines_all or column.name in selected_names)
        if _may_name_extra_label(column, label_texts[column], labels)
    ]
    selected_extra = [column for column in extra if column.name in selected_names]
    for columns in (known + selected_extra, known, known + extra):
        set_labels = [named_labels[column] or label_texts[column] for column in columns]
        set_labels = _match_boolean_labels(set_labels, labels)
        if len(set(set_labels)) < max(len(columns), 2):
            continue
        if set(set_labels).isdisjoint(labels) and (
            columns != selected_extra or not any(map(has_fractions, columns))
        ):
            continue
        values = _stack_probabilities(columns, is_exact=set(set_labels) == set(labels))
        if values is not None:
            names = {label: column.name for label, column in zip(set_labels, columns, strict=True)}
            return ProbabilitySet(template, names, dict(zip(set_labels, values, strict=True)))
    return None


def match_labels(texts: Sequence[str], labels: Sequence[str]) -> list[str | None]:
    """Return the label that each text spells. R writes `very good` as `very.good` in a name."""
    exact_keys = [*labels, *texts]
    normalized_keys = normalize_labels(pl.Series(exact_keys)).fill_null("").to_list()
    word_keys = [WORD_SEPARATOR_PATTERN.sub(" ", key) for key in normalized_keys]
    matches: list[str | None] = [None] * len(texts)
    for keys in (exact_keys, normalized_keys, word_keys):
        label_by_key = dict(zip(keys, labels, strict=False))
        if len(label_by_key) == len(labels):
            pairs = zip(matches, keys[len(labels) :], strict=True)
            matches = [match or label_by_key.get(key) for match, key in pairs]
    return matches


def _iter_templates(names: Sequence[str], labels: Sequence[str]) -> Iterator[NameTemplate]:
    """Yield the text around every label, class index, first word and last word of `names`."""
    label_patterns = (
        r"[\W_]+".join(map(re.escape, WORD_SEPARATOR_PATTERN.split(label))) for label in labels
    )
    for label_pattern in (*label_patterns, r"\d+", r"^[^\W_]+", r"[^\W_]+(?=\W*$)"):
        pattern = re.compile(rf"(?<!\d){label_pattern}(?!\d)", re.IGNORECASE)
        for name in names:
            for match in pattern.finditer(name):
                yield NameTemplate(name[: match.start()], name[match.end() :])


def _may_name_extra_label(column: Column, label_text: str, labels: Sequence[str]) -> bool:
    """Exclude a column of predicted 0s and 1s, such as `.pred_class` beside `.pred_0`."""
    if NUMBER_PATTERN.fullmatch(label_text):
        return True
    if label_text != column.name and not all(map(NUMBER_PATTERN.fullmatch, labels)):
        return True
    return not all(value.is_integer() for value in column.values.head(1_000))


def _match_boolean_labels(set_labels: list[str], labels: Sequence[str]) -> list[str]:
    """`p0` and `p1` are the probabilities of `no` and `yes`."""
    if not len(set_labels) == len(labels) == 2:
        return set_labels
    predicted, actual = parse_boolean_labels(set_labels), parse_boolean_labels(labels)
    if predicted is None or actual is None:
        return set_labels
    return [labels[actual.index(value)] for value in predicted]


def _stack_probabilities(columns: Sequence[Column], *, is_exact: bool) -> FloatArray | None:
    """Return the (columns, rows) probabilities if every row sums to 1, or every row to 100."""
    tolerance = ROUNDING_TOLERANCE * len(columns)
    if not is_exact:
        tolerance = min(tolerance, MAX_INEXACT_TOLERANCE)
    first_total = sum(column.values[0] for column in columns)
    scale = 1 if first_total < 10 else 100
    if not np.isclose(first_total / scale, 1, atol=tolerance):  # Most candidates fail here.
        return None
    values = clip_probabilities(np.stack([column.values.to_numpy() for column in columns]) / scale)
    return values if values is not None and np.allclose(values.sum(0), 1, atol=tolerance) else None
