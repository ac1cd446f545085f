"""Detection of the footnotes below a table."""

import re

import numpy as np

from ganeum.runtime.arrays import BoolArray, IntArray
from ganeum.tables.layout.header import HeaderDetector
from ganeum.tables.raw import CellGrid

MAX_FOOTNOTE_COUNT = 30
WIDTH_SAMPLE_ROW_COUNT = 200
FOOTNOTE_PREFIX = re.compile(
    r"[*※†]|# |```|(?:sources?|notes?|출처|자료|주|단위|비고|참고) ?[0-9]* ?[:：)]", re.IGNORECASE
)


def count_footnotes(
    grid: CellGrid, row_indices: IntArray, is_filled: BoolArray, detector: HeaderDetector
) -> int:
    """Count the footnotes at the end of `row_indices`. Missing values alone do not make one."""
    if not len(row_indices):
        return 0
    # All data rows may be narrower than the header, as in a list of messages without labels.
    filled_counts = is_filled[row_indices[:WIDTH_SAMPLE_ROW_COUNT]].sum(axis=1)
    full_width = min(detector.full_row_width, np.quantile(filled_counts, 0.75, method="higher"))
    footnote_count = 0
    for offset in range(1, min(len(row_indices), MAX_FOOTNOTE_COUNT + 1)):
        row = int(row_indices[-offset])
        filled_columns = np.flatnonzero(is_filled[row])
        column, width = int(filled_columns[0]), len(filled_columns)
        if column >= detector.column_count:
            break
        text = grid.text[row, column].strip()
        has_prefix = FOOTNOTE_PREFIX.match(text) is not None
        is_single_cell = width == 1 < full_width
        if not (is_single_cell or width * (1 if has_prefix else 2) < full_width):
            break
        typical_cells = detector.text[detector.row_count // 2 :, column]
        typical_word_count = np.median([len(cell.split()) for cell in typical_cells])
        is_sentence = len(text.split()) > 2 * typical_word_count + 1
        is_after_gap = row > row_indices[-offset - 1] + 1
        has_word = re.search(r"[^\W\d_]{2}", text) is not None
        is_atypical = is_single_cell and (is_sentence or detector.is_number_column[column])
        if has_prefix or (has_word and (is_after_gap or is_atypical)):
            footnote_count = offset
    return footnote_count
