"""Constant columns."""

from collections.abc import Sequence

from ganeum.checks.column_profile import ColumnProfile
from ganeum.checks.finding import UNDO_EXCLUSION, Finding
from ganeum.i18n import ngettext
from ganeum.i18n.notes import Note
from ganeum.i18n.text import format_list


def is_constant(profile: ColumnProfile) -> bool:
    """One value among missing cells is not constant: whether a box is ticked is informative."""
    return profile.distinct_count == 0 or (
        profile.distinct_count == 1 and profile.present_count == len(profile)
    )


def build_finding(names: Sequence[str]) -> Finding:
    message = ngettext(
        "Left out {names}, which never changes (undo: {undo}).",
        "Left out {names}, which never change (undo: {undo}).",
        len(names),
    )
    message = message.format(names=format_list(names), undo=UNDO_EXCLUSION)
    return Finding("constant", tuple(names), Note(message), is_applied=True, undo=UNDO_EXCLUSION)
