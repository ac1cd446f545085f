"""Rows that have no target value."""

from ganeum.checks.finding import Finding
from ganeum.i18n import ngettext
from ganeum.i18n.notes import Note
from ganeum.tasks import LabeledTable


def check_missing_target(labeled: LabeledTable) -> Finding | None:
    if not labeled.missing_target_count:
        return None
    name = labeled.target.name
    message = ngettext(
        'Left out {count:,} row with no "{name}".',
        'Left out {count:,} rows with no "{name}".',
        labeled.missing_target_count,
    )
    message = message.format(count=labeled.missing_target_count, name=name)
    return Finding("missing_target", (name,), Note(message))
