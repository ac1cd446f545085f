"""Statistics that stand in for single cells and rows in a saved model."""

import numpy as np

from ganeum.i18n.notes import MIN_SHARED_ROW_COUNT
from ganeum.runtime.arrays import FloatArray, IntArray

MIN_WIDTH = 1e-300  # The reciprocal of a smaller step could overflow.


def round_outward(
    low: FloatArray, high: FloatArray, mantissas: tuple[int, ...] = (1, 2, 5)
) -> tuple[FloatArray, FloatArray]:
    """Widen each range to multiples of a round step, which hides its extreme values.

    The step is the largest mantissa times a power of ten that fits 10 times in the range.
    The bounds' magnitudes must not exceed `MAX_MAGNITUDE`.
    """
    has_width = high > low
    widths = np.where(has_width, np.maximum(high - low, MIN_WIDTH), 1.0)
    powers = 10.0 ** np.floor(np.log10(widths))
    indices = np.searchsorted(mantissas[1:], widths / powers, side="right")
    steps = np.take(mantissas, indices) * powers / 10
    # The tolerance keeps a value that is on the grid, such as 0.3, from moving by a whole step.
    rounded_low, rounded_high = np.floor(low / steps + 1e-9), np.ceil(high / steps - 1e-9)
    return (
        np.where(has_width, np.minimum(_scale_exactly(rounded_low, steps), low), low),
        np.where(has_width, np.maximum(_scale_exactly(rounded_high, steps), high), high),
    )


def average_around_ranks(
    sorted_columns: FloatArray, ranks: IntArray, last_indices: IntArray
) -> FloatArray:
    """Return each column's mean of the `MIN_SHARED_ROW_COUNT` order statistics around its rank.

    `last_indices` are the columns' last non-missing rows. A column with no values gives 0.
    """
    offsets = np.arange(MIN_SHARED_ROW_COUNT)[:, None] - MIN_SHARED_ROW_COUNT // 2
    window = np.take_along_axis(sorted_columns, np.clip(ranks + offsets, 0, last_indices), axis=0)
    return np.nan_to_num(np.where(window[0] == window[-1], window[0], window.mean(axis=0)))


def compute_centroids(x: FloatArray, groups: IntArray | None, max_count: int) -> FloatArray:
    """Microaggregate the rows of `x` into at most `max_count` means of disjoint, compact clusters.

    Each averages at least `MIN_SHARED_ROW_COUNT` rows, or that many groups, so no row can be
    solved from them. Clusters come from recursive bisection along the direction of largest spread.
    """
    if groups is not None:
        _, group_indices, sizes = np.unique(groups, return_inverse=True, return_counts=True)
        sums = np.zeros((len(sizes), x.shape[1]))
        np.add.at(sums, group_indices, x)
        x = sums / sizes[:, None]
    pending, centroids = [(x, min(max(len(x) // MIN_SHARED_ROW_COUNT, 1), max_count))], []
    while pending:
        points, count = pending.pop()
        mean = points.mean(axis=0)
        if count == 1:
            centroids.append(mean)
            continue
        centered = points - mean
        farthest = centered[np.einsum("rc,rc->r", centered, centered).argmax()]
        direction = (centered @ farthest) @ centered  # one step of power iteration
        order = np.argsort(centered @ direction, kind="stable")
        first, second = np.split(points[order], [len(points) * (count // 2) // count])
        pending += [(first, count // 2), (second, count - count // 2)]
    return np.array(centroids)


def _scale_exactly(multiples: FloatArray, steps: FloatArray) -> FloatArray:
    """Return multiples * steps. Dividing by an integer gives 0.3 where 3 * 0.1 does not."""
    return np.where(steps < 1, multiples / np.maximum(np.round(1 / steps), 1), multiples * steps)
