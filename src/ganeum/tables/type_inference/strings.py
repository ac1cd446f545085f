"""Heuristics for string columns: free text, case sensitivity, missing markers, yes/no answers."""

import re
from dataclasses import replace

import polars as pl

from ganeum.tables.normalization import normalize_labels
from ganeum.tables.numbers import NULL_MARKER
from ganeum.tables.table import ColumnFormat
from ganeum.tables.yes_no import TRUTH_VALUES, find_truth_values

MAX_SAMPLE_SIZE = 300  # distinct cells
# Function words, endings and punctuation that occur in sentences, but not in names or addresses.
SENTENCE_MARKER = re.compile(
    r"\b(?:the|is|was|are|not|very|it|this|that|you|my|so|too|but|I|really|would|will)\b"
    r"|[가-힣](?:요|다|네|죠|음|함|임|듯|냐)(?:[\s.,~]|$)|[ㅋㅎㅠㅜ!?]|\.\.|[。，]"
    r"|너무|정말|진짜|최고|최악|별로|[가-힣][을를는] "
)
# One letter, as in the grades `a` and `A`, or pairs of letters, as in the genotype `AaBb`.
CASE_SENSITIVE_CODE = re.compile(r"[a-z][-+0-9]*|(?:([a-z])/?\1)+")
CASE_INSENSITIVE_CODES = {"y", "n", "t", "f", "m", "w", "o", "x"}  # yes, no, true, male, ...
NULL_MARKER_CELL = f"(?i)^(?:{NULL_MARKER})$"
MAX_YES_NO_SPELLING_COUNT = 1_000  # including write-in answers
MIN_ANSWER_FRACTION = 0.5  # of the cells of a yes/no column, which may also hold `maybe`


def is_free_text(cells: pl.Series) -> bool:
    """Detect sentences or keywords that rarely repeat. `cells` is cleaned and has no nulls."""
    distinct_cells = cells.unique(maintain_order=True)
    max_category_count = min(max(30, len(cells) // 20), 200, len(cells) // 2)
    if len(distinct_cells) <= max_category_count:
        return False  # Multiple-choice answers are categories, whatever their length.
    sample = distinct_cells.gather_every(len(distinct_cells) // MAX_SAMPLE_SIZE + 1).to_list()
    return sum(map(_is_sentence, sample)) >= 0.3 * len(sample) or _is_keyword_sample(sample)


def has_case_sensitive_codes(spelling_counts: pl.DataFrame) -> bool:
    """Detect short codes that differ only in case, with both forms too frequent to be typos.

    `spelling_counts` is the `value_counts` of the cleaned cells.
    """
    spellings, counts = spelling_counts.get_columns()
    rows = pl.DataFrame({"key": normalize_labels(spellings), "count": counts})
    collisions = rows.filter(pl.col("key").is_duplicated()).group_by("key").agg("count")
    return any(
        CASE_SENSITIVE_CODE.fullmatch(key)
        and key not in CASE_INSENSITIVE_CODES
        and sorted(key_counts)[-2] >= max(2, max(key_counts) / 10)
        for key, key_counts in collisions.drop_nulls().iter_rows()
    )


def find_missing_markers(spellings: pl.Series, table_markers: set[str]) -> tuple[str, ...]:
    """Return the `spellings` of a category column that denote a missing value.

    A null marker such as `NA` qualifies only if it is in `table_markers`, the non-values of the
    number and date columns. Among two-letter codes such as `KR` and `US`, `NA` is always Namibia.
    """
    if not table_markers:
        return ()
    is_marker = spellings.is_in(table_markers) & spellings.str.contains(NULL_MARKER_CELL)
    markers = set(spellings.filter(is_marker))
    if spellings.str.contains("^[A-Z]{2}$").sum() > 1:
        markers.discard("NA")
    return tuple(sorted(markers))


def detect_yes_no_format(
    spelling_counts: pl.DataFrame, keys: pl.Series, column_format: ColumnFormat
) -> ColumnFormat:
    """If the column holds yes/no answers, add their spellings, and treat `NA` as missing.

    `spelling_counts` is the `value_counts` of the cleaned cells, and `keys` their normal forms.
    Each answer is labelled with its most frequent spelling.
    """
    if len(keys) > MAX_YES_NO_SPELLING_COUNT or TRUTH_VALUES.keys().isdisjoint(keys.to_list()):
        return column_format
    all_rows = spelling_counts.with_columns(key=keys).rows()
    markers = sorted(row[0] for row in all_rows if re.match(NULL_MARKER_CELL, row[0]))
    rows = [row for row in all_rows if row[0] not in markers]
    truth_values = find_truth_values({key for _spelling, _count, key in rows})
    answers = [row for row in rows if row[2] in truth_values]
    answer_count, row_count = (sum(row[1] for row in part) for part in (answers, rows))
    if not answers or answer_count < MIN_ANSWER_FRACTION * row_count:
        return column_format
    ranked = sorted(answers, key=lambda row: (-row[1], len(row[0]), row[0]))
    no_spellings, yes_spellings = (
        (
            next(spelling for spelling, _count, key in ranked if truth_values[key] is answer),
            *(key for key, value in truth_values.items() if value is answer),
        )
        for answer in (False, True)
    )
    return replace(
        column_format,
        missing_markers=tuple(markers),
        yes_spellings=yes_spellings,
        no_spellings=no_spellings,
    )


def _is_keyword_sample(sample: list[str]) -> bool:
    """Detect distinct short phrases or tags that are drawn from a small vocabulary."""
    words = [word for cell in sample for word in cell.split() if word[0].isalpha()]
    is_capitalized = sum(word[0].isupper() for word in words) > len(words) / 2
    return (
        not is_capitalized and len(words) >= 2.5 * len(sample) and 4 * len(set(words)) <= len(words)
    )


def _is_sentence(cell: str) -> bool:
    tokens = cell.split()
    words = [token for token in tokens if any(map(str.isalpha, token))]
    if "://" in cell and len(words) == 1:
        return False
    if len(words) > 1 and not cell.isupper():
        capitalized_count = sum(word.lstrip("(\"'")[:1].isupper() for word in words)
        if capitalized_count > 0.6 * len(words) and len(words) < 10 and cell[-1] not in "!?":
            return False  # a proper name or a title
    digitless_count = sum(not any(map(str.isdigit, word)) for word in words)
    if digitless_count >= (5 if cell.isupper() or digitless_count < len(tokens) else 4):
        return True
    if len(words) >= 5 and not cell.isupper():
        return True
    if digitless_count > 1 and cell.endswith("."):
        return True
    return len(cell) > 3 and digitless_count > 0 and SENTENCE_MARKER.search(cell) is not None
