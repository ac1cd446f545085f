"""Time-ordered rows. Shuffled folds would let a model train on both sides of each test row."""

from collections.abc import Sequence

from ganeum.checks.column_profile import ColumnProfile
from ganeum.checks.finding import UNDO_SPLIT, Finding
from ganeum.i18n import _
from ganeum.i18n.notes import Note
from ganeum.tables.name_hints import suggests_birth

MIN_ROW_COUNT, MIN_DISTINCT_COUNT = 40, 5


def find_time_column(profiles: Sequence[ColumnProfile]) -> ColumnProfile | None:
    """Return the date column that the table is sorted by, else the first eligible one."""
    candidates = [
        profile
        for profile in profiles
        if profile.column.kind == "date"
        and profile.present_count >= max(0.8 * len(profile), MIN_ROW_COUNT)
        and profile.distinct_count >= MIN_DISTINCT_COUNT
        and not suggests_birth(profile.name)
    ]

    def is_sorted(profile: ColumnProfile) -> bool:
        steps = profile.rank_steps
        return bool((steps >= 0).all() or (steps <= 0).all())

    return max(candidates, key=is_sorted, default=None)


def build_requested_finding(name: str) -> Finding:
    message = _('Tested forward in time by "{name}", as you asked.').format(name=name)
    return Finding("time_order", (name,), Note(message), is_applied=True)


def build_holdout_finding(name: str) -> Finding:
    message = _('Split by time: the latest rows by "{name}" are the test rows (undo: {undo}).')
    message = message.format(name=name, undo=UNDO_SPLIT)
    return Finding("time_order", (name,), Note(message), is_applied=True, undo=UNDO_SPLIT)


def build_drift_finding(name: str, shuffled_score: float, formatted_score: str) -> Finding:
    message = _(
        'Tested forward in time by "{name}", because later rows are clearly harder to predict than '
        "shuffled ones, which score {score} (undo: {undo})."
    ).format(name=name, score=formatted_score, undo=UNDO_SPLIT)
    return Finding(
        "time_order", (name,), Note(message), is_applied=True, undo=UNDO_SPLIT, score=shuffled_score
    )


def build_no_drift_finding(name: str, forward_score: float, formatted_score: str) -> Finding:
    message = _(
        'Tested forward in time by "{name}", the score is {score}: not clearly worse, and '
        "the interval allows for it. --time makes it the headline."
    ).format(name=name, score=formatted_score)
    return Finding("time_order", (name,), Note(message), score=forward_score)


def build_harder_groups_finding(name: str, forward_score: float, formatted_score: str) -> Finding:
    message = _(
        'Tested forward in time by "{name}", the score is {score}. New groups are clearly harder '
        "than that, so they are the headline."
    ).format(name=name, score=formatted_score)
    return Finding("time_order", (name,), Note(message), is_applied=True, score=forward_score)
