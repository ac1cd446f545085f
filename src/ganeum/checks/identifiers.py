"""Identifier columns, which a model can memorise but which do not generalise."""

from collections.abc import Sequence

from ganeum.checks import column_names
from ganeum.checks.column_profile import ColumnProfile
from ganeum.checks.finding import UNDO_EXCLUSION, Finding
from ganeum.i18n import ngettext
from ganeum.i18n.notes import Note
from ganeum.i18n.text import format_list


def is_identifier(profile: ColumnProfile) -> bool:
    """Measurements can be unique too, so a numeric column must also look like a sequence."""
    name = profile.name
    present_count, distinct_count = profile.present_count, profile.distinct_count
    if present_count < max(len(profile) / 2, 5):
        return False
    if profile.column.kind == "category":
        if distinct_count >= 0.9 * present_count:
            return True
        has_many_levels = distinct_count >= max(present_count / 2, 30)
        return has_many_levels and not column_names.suggests_category(name)
    if profile.column.kind == "text":  # Full names may be inferred as text.
        return column_names.suggests_id(name) and distinct_count >= 0.9 * present_count
    if not profile.is_integer or distinct_count < 0.9 * present_count:
        return False
    if column_names.suggests_id(name) or column_names.suggests_numbering(name):
        return True
    if column_names.suggests_measure(name) or distinct_count < 0.98 * present_count:
        return False
    if (profile.column.values.unique().sort().diff() == 1).sum() >= 0.9 * distinct_count:
        return True  # The sequence may restart, as in 2023001, 2023002, 2024001.
    if distinct_count < present_count:
        return False
    steps = profile.rank_steps
    is_monotonic = bool((steps > 0).all() or (steps < 0).all())
    # Deleted rows leave gaps in a sequence. Measurements this dense would have duplicates.
    return profile.integer_density >= (0.25 if is_monotonic and present_count >= 30 else 0.9)


def may_be_measurement(profile: ColumnProfile) -> bool:
    """1, 2, 3 may be the hours of an experiment, unless the name suggests row numbering."""
    return profile.is_integer and not (
        column_names.suggests_id(profile.name) or column_names.suggests_numbering(profile.name)
    )


def build_finding(names: Sequence[str]) -> Finding:
    message = ngettext(
        "Left out {names}, which only names or numbers the rows (undo: {undo}).",
        "Left out {names}, which only name or number the rows (undo: {undo}).",
        len(names),
    )
    message = message.format(names=format_list(names), undo=UNDO_EXCLUSION)
    return Finding("identifier", tuple(names), Note(message), is_applied=True, undo=UNDO_EXCLUSION)
