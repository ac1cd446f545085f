"""The spellings of a yes/no answer, in English and Korean."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import polars as pl

from ganeum.tables.normalization import map_distinct_values, normalize_labels
from ganeum.tables.table import ColumnFormat


class Notation(NamedTuple):
    no_keys: tuple[str, ...]  # as `normalize_labels` returns them
    yes_keys: tuple[str, ...]


WORD_NOTATIONS = (
    Notation(("no", "n"), ("yes", "y")),
    Notation(("false", "f"), ("true", "t")),
    Notation(("아니오", "아니요", "아뇨", "아니"), ("예", "네", "응", "넵")),
    Notation(("거짓",), ("참",)),
)
# Next to any other category, these may be codes or quantities.
SYMBOL_NOTATIONS = (
    Notation(("0",), ("1",)),
    Notation(("x", "×", "✕", "✗", "❌"), ("o", "○", "◯", "✓", "✔", "⭕")),
    Notation(("없음", "없다", "없어요", "무"), ("있음", "있다", "있어요", "유")),
    Notation(("부",), ("여",)),
)
# Any other key is an answer only if the column also has the opposite answer in its notation.
UNAMBIGUOUS_KEYS = {"no", "yes", "false", "true", "아니오", "아니요", "아뇨", "예", "네"}
TRUTH_VALUES = {
    key: bool(index)
    for notation in WORD_NOTATIONS + SYMBOL_NOTATIONS
    for index, keys in enumerate(notation)
    for key in keys
}


def find_truth_values(keys: Collection[str]) -> Mapping[str, bool]:
    """Return the spellings that mean yes or no in a column with the distinct normalised `keys`.

    The result includes spellings that only new rows may use. It is empty unless `keys` holds both
    answers. `T`, `F` and `N` are three categories, as are `Y`, `N` and `X`.
    """
    for notations in (WORD_NOTATIONS + SYMBOL_NOTATIONS, WORD_NOTATIONS):
        answer_keys = set(UNAMBIGUOUS_KEYS)
        for notation in notations:
            if all(any(key in keys for key in side) for side in notation):
                answer_keys.update(*notation)
        if has_only_answers := answer_keys.issuperset(keys):
            break
    if len({TRUTH_VALUES[key] for key in answer_keys if key in keys}) < 2:
        return {}
    return {
        key: value for key, value in TRUTH_VALUES.items() if has_only_answers or key in answer_keys
    }


def unify_answers(values: pl.Series, column_format: ColumnFormat) -> pl.Series:
    """Replace each of the format's spellings of an answer with the first one."""
    labels = {
        key: spellings[0]
        for spellings in (column_format.no_spellings, column_format.yes_spellings)
        for key in spellings[1:]
    }
    if not labels:
        return values

    def replace_answers(text: pl.Series) -> pl.Series:
        answers = normalize_labels(text).replace_strict(
            labels, default=None, return_dtype=pl.String
        )
        return answers.fill_null(text)

    return map_distinct_values(values, replace_answers)
