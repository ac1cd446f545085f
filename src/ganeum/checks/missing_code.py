"""Missing-value codes, such as -999, that the reader detected and masked."""

from collections.abc import Iterable

from ganeum.checks.finding import Finding
from ganeum.i18n import _, ngettext
from ganeum.i18n.notes import MIN_SHARED_ROW_COUNT, Note
from ganeum.i18n.text import format_list, join_truncated
from ganeum.options.reading import MISSING
from ganeum.tables.missing_codes import NO_DETECTION_KEYWORD
from ganeum.tables.table import Column

UNDO_MASKING = " ".join(MISSING.format_arguments((NO_DETECTION_KEYWORD,)))


def check_missing_codes(columns: Iterable[Column]) -> Finding | None:
    if not (masked_columns := [column for column in columns if column.sentinel_counts]):
        return None
    template = _("Codes far outside a column's other values count as missing: {columns}.")
    text, redacted = (
        template.format(
            columns=join_truncated(
                [_describe_column(column, min_row_count) for column in masked_columns], 5, "; "
            )
        )
        for min_row_count in (1, MIN_SHARED_ROW_COUNT)
    )
    names = tuple(column.name for column in masked_columns)
    message = Note(text, redacted=redacted)
    return Finding("missing_code", names, message, is_applied=True, undo=UNDO_MASKING)


def _describe_column(column: Column, min_row_count: int) -> str:
    """Count the masked cells, and quote the codes that at least `min_row_count` rows have."""
    counts = column.sentinel_counts
    total = sum(counts.values())
    detail = ngettext("{count:,} cell", "{count:,} cells", total).format(count=total)
    if codes := [code for code, count in counts.items() if count >= min_row_count]:
        detail += f": {join_truncated(codes, 3)}"
    return f"{format_list([column.name])} ({detail})"
