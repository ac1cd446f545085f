"""Classification of the first rows of a grid as titles, header rows or data.

The lower rows determine the type of each column. A header row is one that conflicts with them: it
has text above numbers, or labels that do not recur in their column.
"""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import polars as pl

from ganeum.runtime.arrays import IntArray
from ganeum.tables.normalization import clean_text, map_distinct_values, normalize_labels
from ganeum.tables.numbers import is_missing, split_number_and_unit

MAX_HEADER_ROW_COUNT = 3
MAX_PREAMBLE_ROW_COUNT = 30
YEAR = re.compile(r"(?:19|20)[0-9]{2}")
DATE_PREFIX = (
    r"^[0-9]{1,4} ?[-./년] ?[0-9]{1,2} ?[-./월] ?[0-9]|^[0-9]{4} ?[-/년] ?[0-9]{1,2}월?$"
    r"|^(?:[0-9]{1,2}[- ])?(?i:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)[a-z]*[- ][0-9]"
)
# The first cell of a line on which a program describes its export.
METADATA_KEY = re.compile(
    r"(?:(?:data|file|report) )?(?:exported|generated|downloaded|extracted|printed|retrieved)\b"
    r"|(?:export|report|query)(?: (?:date|time|name|title|period))?$|(?:created|prepared) by\b"
    r"|(?:출력|조회|추출|다운로드|내보낸|내려받은) ?(?:일|날짜|기간|조건|시각|시간|자$)|보고서",
    re.IGNORECASE,
)


class HeaderDetector:
    """Cell types for a sample of the first non-empty rows. Every `row` is an index into it.

    A header is a range of rows. The data starts at its `stop`, also if the range is empty.
    """

    def __init__(self, sample: pl.DataFrame, line_numbers: IntArray) -> None:
        def to_matrix(cells: pl.Series) -> np.ndarray:
            return cells.to_numpy().reshape(sample.width, sample.height).T

        cells = pl.concat(sample.get_columns(), rechunk=True)
        is_float = cells.cast(pl.Float64, strict=False).is_finite().fill_null(False)
        other_cells = map_distinct_values(cells.set(is_float, None), clean_text)
        units = map_distinct_values(other_cells, _extract_units)
        lower_half = slice(sample.height // 2, None)
        has_unit = to_matrix(units.fill_null("") != "")
        # `0세` and `50%` are names if the numbers below them have no unit.
        is_name = has_unit & ~has_unit[lower_half].any(axis=0)

        self.line_numbers = line_numbers
        self.row_count, self.column_count = sample.shape
        # (rows, columns)
        self.text = to_matrix(cells.zip_with(is_float, other_cells).fill_null(""))
        self.is_date = to_matrix(other_cells.str.contains(DATE_PREFIX).fill_null(False))
        self.is_number = to_matrix(is_float | units.is_not_null()) & ~self.is_date & ~is_name
        self.is_text = to_matrix(~is_missing(other_cells)) & ~self.is_number & ~self.is_date
        # (columns,) A value is a number or a date.
        value_counts = (self.is_number | self.is_date)[lower_half].sum(axis=0)
        text_counts = self.is_text[lower_half].sum(axis=0)
        self.is_value_column = (value_counts > 0) & (value_counts >= text_counts)
        self.is_number_column = self.is_value_column & ~self.is_date[lower_half].any(axis=0)
        # (rows,) non-empty cells, and the count at which a row is considered full
        self.filled_counts = (self.text != "").sum(axis=1)
        upper_quartile = int(np.quantile(self.filled_counts, 0.75, method="higher"))
        self.full_row_width = max(upper_quartile, min(2, int(self.filled_counts.max())))

    def detect_header(self, has_header: bool | None) -> range:
        """Return the header rows. `has_header` is the user's option; None means unknown."""
        start = self._skip_metadata_rows(self._skip_preamble())
        first_full = next(filter(self._is_full, range(start, self.row_count)), start)
        leading_rows = range(start, first_full + 1)
        candidates = [row for row in leading_rows if not self._is_title(row)] or [first_full]
        if has_header is False:
            first = next(
                row
                for row in leading_rows
                if row in candidates or self._count_values(row) or self._has_recurring_label(row)
            )
            return range(first, first)
        name_rows = [
            row for row in candidates if self._count_mismatches(row) > self._count_values(row)
        ]
        row = max(name_rows, key=lambda row: self.filled_counts[row], default=candidates[0])
        if stacked_header := self._find_stacked_header(row):
            return stacked_header
        score = self.score_header_row(row)
        is_data = score < 0 or (
            score == 0 and self._count_values(row) and self._has_recurring_label(row)
        )
        if is_data and not has_header:
            return self.detect_header(has_header=False)
        first, last = row, row
        while last - first + 1 < MAX_HEADER_ROW_COUNT and self._is_header_continuation(last + 1):
            last += 1
        while last - first + 1 < MAX_HEADER_ROW_COUNT and self._is_group_header(first - 1, last):
            first -= 1
        return range(first, last + 1)

    def extend_over_units(self, row: int) -> range:
        """Return the header whose names are known to be in `row`, with any row of units below."""
        has_units = self._is_header_continuation(row + 1) and self.is_unit_row(row + 1)
        return range(row, row + 1 + has_units)

    def is_name_row(self, row: int) -> bool:
        """Test strictly for column names: distinct text in every column, unlike the rows below."""
        names = self.text[row][self.text[row] != ""]
        return bool(
            self._is_full(row)
            and len(set(names)) == len(names)
            and not self._count_values(row)
            and not self._has_recurring_label(row)
            and self.score_header_row(row) > 0
        )

    def find_header_by_names(self, names: Sequence[str]) -> range | None:
        """Return the first row with half of `names`, or with all (three or more) if numeric."""
        keys = set(normalize_labels(pl.Series(names, dtype=pl.String)))
        for row, cells in enumerate(self.text[:MAX_PREAMBLE_ROW_COUNT]):
            cell_keys = normalize_labels(pl.Series(list(cells), dtype=pl.String))
            is_match = cell_keys.is_in(keys).fill_null(False).to_numpy()
            has_text_match = (is_match & self.is_text[row]).any()
            if len(set(cells[is_match])) >= (
                len(keys) / 2 if has_text_match else max(len(keys), 3)
            ):
                return range(row, row + 1)
        return None

    def score_header_row(self, row: int) -> int:
        """Return a score that is positive if `row` resembles a header and negative for data."""
        score = 2 * self._count_mismatches(row)
        score += 1 if self._has_numeric_names(row) else -self._count_values(row)
        return score + self._score_label_novelty(row)

    def build_names(self, header: range) -> list[str]:
        """Return one name per column, with a group prefix only where needed, as in `2020 male`."""
        rows = self.text[header.start : header.stop].copy()
        top_names = [name for name, column in zip(rows[0], rows.T, strict=True) if any(column)]
        if len(rows) == 1 or (all(top_names) and len(set(top_names)) == len(top_names)):
            return list(rows[0])  # Any further rows hold units or descriptions.
        leaf_names = [next(filter(None, column[::-1]), "") for column in rows.T]
        for row in range(len(rows) - 1):  # A merged cell has text only in its first column.
            for column in range(1, rows.shape[1]):
                if not rows[row, column] and any(rows[row + 1 :, column]):
                    rows[row, column] = rows[row, column - 1]
        name_counts = Counter(leaf_names)
        return [
            name
            if name_counts[name] == 1 and any(map(str.isalpha, name))
            else " ".join(dict.fromkeys(filter(None, column)))
            for name, column in zip(leaf_names, rows.T, strict=True)
        ]

    def is_unit_row(self, row: int) -> bool:
        """Test strictly for units: only brackets or dashes, or text only above number columns."""
        cells = self.text[row]
        is_punctuated = all(cell[0] in "([-:" for cell in cells if cell)
        other_cells = cells[~self.is_number_column & (self.text[row + 1 :] != "").any(axis=0)]
        has_digit = any(map(str.isdigit, "".join(cells)))
        return is_punctuated or (not has_digit and len(other_cells) > 0 and not any(other_cells))

    def _count_mismatches(self, row: int) -> int:
        """Count the text cells in value columns, and the dates in number columns."""
        is_mismatch = self.is_text[row] & self.is_value_column
        return int((is_mismatch | self.is_date[row] & self.is_number_column).sum())

    def _count_values(self, row: int) -> int:
        """Count the numbers and dates that are consistent with their column."""
        is_value = self.is_number[row] | self.is_date[row] & ~self.is_number_column
        return int((is_value & self.is_value_column).sum())

    def _score_label_novelty(self, row: int) -> int:
        """Add 1 per unique label in a column of repeated labels; subtract 1 per recurring one."""
        score = 0
        for column in np.flatnonzero(self.is_text[row] & ~self.is_value_column):
            counts = self._count_cells_below(row, column)
            if self.text[row, column] in counts:
                score -= 1
            elif counts and sum(count == 1 for count in counts.values()) <= counts.total() / 10:
                score += 1
        return score

    def _count_cells_below(self, row: int, column: int | np.intp) -> Counter[str]:
        """Count each text below a cell, excluding the copies of `row` in concatenated files."""
        cell, cells_below = self.text[row, column], self.text[row + 1 :, column]
        matching_rows = row + 1 + np.flatnonzero(cells_below == cell)
        copy_count = sum(
            bool((self.text[other] == self.text[row]).all()) for other in matching_rows[:3]
        )
        copies = Counter({cell: copy_count if self.column_count > 1 else 0})
        return Counter(filter(None, cells_below)) - copies

    def _is_full(self, row: int) -> bool:
        return bool(self.filled_counts[row] >= self.full_row_width)

    def _is_title(self, row: int) -> bool:
        # The header of a two-column table may have an unnamed index: `,price`.
        has_unnamed_index = (
            self.full_row_width == 2 and self.text[row, -1] and not self.text[row, 0]
        )
        return bool(2 * self.filled_counts[row] <= self.full_row_width and not has_unnamed_index)

    def _skip_preamble(self) -> int:
        """Return the first row after export metadata, which may be as wide as the table.

        Such metadata is either followed by an empty line or prefixed with `#`.
        """
        for row in range(1, min(self.row_count // 2, MAX_PREAMBLE_ROW_COUNT) + 1):
            if row > 1 and self._is_full(row - 1) and self._count_values(row - 1) > 1:
                break
            is_comment = [cell.startswith("#") for cell in self.text[: row + 1, 0]]
            follows_comments = all(is_comment[:-1]) and not is_comment[-1]
            if (
                (follows_comments or self._is_after_gap(row))
                and 0 < self._count_mismatches(row) == self.is_value_column.sum()
                and self._is_full(row)
                and not self._has_recurring_label(row)
            ):
                return row
        return 0

    def _skip_metadata_rows(self, start: int) -> int:
        """Return the row of names that directly follows export metadata, or else `start`."""
        first_row, has_metadata, has_names = start, False, False
        for row in range(start, min(self.row_count - 1, MAX_PREAMBLE_ROW_COUNT)):
            # Below a row of names, text beside a number is more likely to be an invalid cell.
            if self._has_metadata_key(row) or (not has_names and self._has_key_value_pairs(row)):
                has_metadata = True
            elif self.is_name_row(row) and not self.is_unit_row(row):
                first_row = row if has_metadata else first_row
                has_metadata, has_names = False, True
            elif self._is_full(row) and not self._count_mismatches(row):  # the first row of data
                break
        return first_row

    def _has_metadata_key(self, row: int) -> bool:
        """Detect `Exported,by,sales` and `Station:,Seoul`."""
        cells = list(filter(None, self.text[row])) or [""]
        has_colon_key = cells[0].endswith(":") and not cells[-1].endswith(":")
        has_key = has_colon_key or METADATA_KEY.match(cells[0]) is not None
        return has_key and not self._has_recurring_label(row)

    def _has_key_value_pairs(self, row: int) -> bool:
        """Detect `From,2024-01-01,To,2024-02-01`, which conflicts with the types of the columns."""
        value_columns = np.flatnonzero(self.is_number[row] | self.is_date[row])
        return bool(
            len(value_columns)
            and value_columns[0] > 0
            and self.is_text[row, value_columns - 1].all()
            and self._count_mismatches(row)
            and not self._has_recurring_label(row)
        )

    def _is_after_gap(self, row: int) -> bool:
        return bool(self.line_numbers[row] > self.line_numbers[row - 1] + 1)

    def _is_recurring(self, row: int, column: int | np.intp) -> bool:
        return self.text[row, column] in self._count_cells_below(row, column)

    def _has_recurring_label(self, row: int) -> bool:
        return any(self._is_recurring(row, column) for column in np.flatnonzero(self.is_text[row]))

    def _has_numeric_names(self, row: int) -> bool:
        """Detect years, `0, 1, 2` or wavelengths: a sequence that the rows below do not have."""
        columns = np.flatnonzero(self.is_number[row] & self.is_value_column)
        if row + 1 == self.row_count or not len(columns):
            return False
        cells = pl.Series(self.text[row : row + 6, columns].ravel().tolist(), dtype=pl.String)
        values = cells.str.strip_suffix("년").cast(pl.Float64, strict=False).to_numpy()
        values = np.clip(values, -1e18, 1e18).reshape(-1, len(columns))
        is_year_row = ((values >= 1900) & (values <= 2100)).all(axis=1)  # or months: 2023.01
        if is_year_row[0] and len(columns) > 1:
            return not is_year_row[1:].any()
        steps = np.diff(values, axis=1)
        is_increasing = (steps > 0).all(axis=1)
        is_evenly_spaced = len(columns) >= 3 and (steps[0] == steps[0, 0]).all()
        return bool(
            is_increasing[0]
            and (is_evenly_spaced or len(columns) >= 8)
            and not is_increasing[1:].all()
            and not all(self._is_recurring(row, column) for column in columns)
        )

    def _find_stacked_header(self, row: int) -> range | None:
        """Find a header that repeats its merged cells, as in `area,2023` above `area,men`.

        Statistics offices export this layout.
        """
        is_label_column = ~self.is_value_column | (np.arange(self.column_count) == 0)
        stop = row + 1
        while stop < self.row_count and (self.text[stop] == self.text[row])[is_label_column].all():
            stop += 1
        rows = slice(row, stop)
        is_stacked = (
            1 < stop - row <= MAX_HEADER_ROW_COUNT + 1
            and stop < self.row_count
            and all(YEAR.match(cell) for cell in self.text[rows][self.is_number[rows]])
            and self.is_text[row, 0]
            and (self.is_text[rows] & ~is_label_column).any()
            and self.text[row, 0] not in self.text[stop:, 0]
        )
        return range(row, stop) if is_stacked else None

    def _is_header_continuation(self, row: int) -> bool:
        """Detect a further row of names or units, which has text above numbers and no values."""
        if row + 1 >= self.row_count:
            return False
        cells_above, cells = self.text[row - 1], self.text[row]
        if not "".join(cells).strip("-:"):  # a horizontal rule, or dashes that mean "no unit"
            return True
        mismatch_count = self._count_mismatches(row)
        if not mismatch_count or self._has_recurring_label(row) or self._count_values(row):
            return False
        names_above = cells_above[cells_above != ""]
        has_merged_cell_above = ((cells_above == "") & (cells != ""))[1:].any()
        has_no_new_label = ((cells == "") | (cells == cells_above))[~self.is_number_column].all()
        value_names = cells[self.is_value_column]
        return bool(
            len(set(names_above)) < len(names_above)
            or has_merged_cell_above
            or len(set(value_names)) == mismatch_count > 1
            or all(name[0] in "([" for name in value_names if name)
            or (has_no_new_label and self.filled_counts[row - 1] > 1)
            or self._score_label_novelty(row) > 0
        )

    def _is_group_header(self, row: int, last_header_row: int) -> bool:
        """Detect a row that names groups of columns whose own names are missing or repeated."""
        if row < 0 or self._is_after_gap(row + 1) or self.filled_counts[row] < 2:
            return False
        header = range(row + 1, last_header_row + 1)
        names = [name for name in self.build_names(header) if name]
        is_unnamed = (self.text[header.start : header.stop] == "").all(axis=0)
        return len(set(names)) < len(names) or bool((is_unnamed & (self.text[row] != "")).any())


def _extract_units(cells: pl.Series) -> pl.Series:
    """Return each number's unit, which may be empty, and null for a cell that is not a number."""
    digits, units = split_number_and_unit(cells)
    return units.set(~digits.str.contains("[0-9]").fill_null(False), None)
