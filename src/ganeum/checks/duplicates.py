"""Duplicate rows. A model that is tested on a copy of a training row needs only to recall it.

With a few discrete columns, different cases have equal rows by chance. New rows will too, so such
natural repeats are not duplicates.
"""

from collections.abc import Sequence

import numpy as np

from ganeum.checks.column_profile import ColumnProfile
from ganeum.checks.finding import UNDO_SPLIT, Finding
from ganeum.datasets.text import HASH_MULTIPLIER
from ganeum.i18n import ngettext
from ganeum.i18n.notes import Note
from ganeum.runtime.arrays import FloatArray, IntArray

MAX_CHANCE_MATCHES = 0.05  # A row with more matches expected by chance is not a duplicate.
# If a smaller fraction of the rows match, their targets and timestamps must match too.
MIN_MATCH_FRACTION = 0.05


def find_original_rows(profiles: Sequence[ColumnProfile], y: FloatArray) -> IntArray:
    """Return, for each row, the index of the first row that it duplicates, or its own index."""
    row_indices = np.arange(len(y))
    # A form that was submitted twice has two timestamps.
    timestamp_profiles = [
        profile
        for profile in profiles
        if profile.column.kind == "date" and profile.distinct_count == len(y)
    ]
    profiles = [profile for profile in profiles if profile not in timestamp_profiles]
    row_hashes, log_probabilities = np.zeros(len(y), np.uint64), np.zeros(len(y))
    for profile in profiles:
        row_hashes ^= (row_hashes >> np.uint64(29)) ^ profile.codes.astype(np.uint64)
        row_hashes *= HASH_MULTIPLIER
    _, first_indices, patterns, counts = np.unique(
        row_hashes, return_index=True, return_inverse=True, return_counts=True
    )
    if len(counts) == len(y) or not profiles:
        return row_indices
    match_counts, first_matches = counts[patterns], first_indices[patterns]
    for profile in profiles:
        # Estimate the probability that another row has this value, excluding the matching rows.
        other_counts = np.bincount(profile.codes)[profile.codes] - match_counts
        is_shared = other_counts > 0
        # A value unique to them is strong evidence in a continuous column, weak in a discrete one.
        unique_counts = match_counts * np.maximum(0.02 * match_counts, is_shared.mean())
        effective_counts = np.where(is_shared, other_counts + match_counts, unique_counts)
        log_probabilities += np.log(np.minimum(effective_counts / len(y), 1))
    is_duplicate = log_probabilities + np.log(len(y)) < np.log(MAX_CHANCE_MATCHES)
    if any(profile.column.kind == "text" for profile in profiles):
        is_duplicate[:] = True
    elif _has_excess_matches(first_matches, len(y) * np.exp(log_probabilities), y):
        is_duplicate |= match_counts <= 10
    # A row that occurs hundreds of times is a default value or a sensor's limit.
    is_duplicate &= match_counts <= max(len(y) / 10, 10)
    if (is_duplicate & (first_matches != row_indices)).mean() < MIN_MATCH_FRACTION:
        is_duplicate &= (y == y[first_matches]) & (not timestamp_profiles)
    return np.where(is_duplicate, first_matches, _find_table_copies(patterns, y))


def _has_excess_matches(first_matches: IntArray, chance_matches: FloatArray, y: FloatArray) -> bool:
    """Return whether there are far more matches than by chance, nearly all with equal targets.

    Natural repeats concentrate on frequent values, so only the rarer half of the rows is counted.
    """
    is_repeat = first_matches != np.arange(len(y))
    is_rare = chance_matches <= np.median(chance_matches)
    # On average, half of a row's chance matches precede it.
    expected_count = (1 - np.exp(-chance_matches[is_rare] / 2)).sum()
    if is_repeat[is_rare].sum() < max(2 * expected_count + 10, MIN_MATCH_FRACTION * is_rare.sum()):
        return False
    chance_disagreement = 1 - ((np.unique(y, return_counts=True)[1] / len(y)) ** 2).sum()
    return bool((y != y[first_matches])[is_repeat].mean() < 0.4 * chance_disagreement)


def _find_table_copies(patterns: IntArray, y: FloatArray) -> IntArray:
    """Detect a table concatenated with itself: all repeat counts then share a divisor."""
    order = np.lexsort((y, patterns))
    starts = np.flatnonzero(np.r_[True, (np.diff(patterns[order]) != 0) | (np.diff(y[order]) != 0)])
    counts = np.diff(np.r_[starts, len(y)])
    copy_count = int(np.gcd.reduce(counts)) if len(counts) >= 12 and np.ptp(counts) else 1
    original_indices = np.empty(len(y), int)
    original_indices[order] = order[np.arange(len(y)) // copy_count * copy_count]
    return original_indices


def build_finding(duplicate_count: int) -> Finding:
    message = ngettext(
        "{count:,} row duplicates another, so the two are never split (undo: {undo}).",
        "{count:,} rows duplicate others, so copies are never split (undo: {undo}).",
        duplicate_count,
    )
    message = message.format(count=duplicate_count, undo=UNDO_SPLIT)
    return Finding("duplicates", (), Note(message), is_applied=True, undo=UNDO_SPLIT)
