"""Test sets with so few rows or groups that sampling error dominates the score."""

from ganeum.checks.finding import Finding
from ganeum.i18n import _
from ganeum.i18n.notes import Note

MIN_ROW_COUNT, MIN_GROUP_COUNT = 150, 50


def check_sample_size(row_count: int, group_count: int | None) -> Finding | None:
    if group_count is not None and group_count < min(MIN_GROUP_COUNT, row_count):
        message = _(
            "Only {count} groups were tested, however many rows each has. Trust the interval, not "
            "the single score; four times as many would halve it."
        )
        return Finding("small_sample", (), Note(message.format(count=group_count)))
    if row_count < MIN_ROW_COUNT:
        message = _(
            "Only {count} rows were tested. Trust the interval, not the single score; four times "
            "as many would halve it."
        )
        return Finding("small_sample", (), Note(message.format(count=row_count)))
    return None
