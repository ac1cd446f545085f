"""The scores of k-nearest neighbours on a run's split, as a simple method to compare with."""

from collections.abc import Sequence

import numpy as np

from ganeum.i18n import _
from ganeum.learners.neighbor_search import find_nearest_neighbors
from ganeum.neural.job import LabeledRows
from ganeum.runtime.progress import ProgressEvent, ProgressListener
from ganeum.runtime.serialization import json_field, record
from ganeum.training.scoring import TaskScoring
from ganeum.training.splits import EncodedSplit

MAX_OPERATION_COUNT = 4_000_000_000  # queries x training rows x operations per pair: a few seconds
OVERHEAD_PER_PAIR = 20  # operations, in addition to one for each input
MIN_QUERY_COUNT = 200


@record
class NeighborScores:
    """Headline scores. A training row is its own nearest neighbour, so k = 1 fits it exactly."""

    k: int = json_field("k")
    train: float = json_field("train")
    test: float | None = json_field("test")
    train_row_count: int = json_field("train_rows")  # On a large table, only the first are scored.
    test_row_count: int = json_field("test_rows")


def score_neighbors(
    split: EncodedSplit,
    neighbor_counts: Sequence[int],
    scoring: TaskScoring,
    progress: ProgressListener,
) -> list[NeighborScores]:
    training = LabeledRows(np.ascontiguousarray(split.training.x, float), split.training.y)
    row_count, input_count = training.x.shape
    ks = list(dict.fromkeys(min(k, row_count) for k in neighbor_counts))
    affordable_count = MAX_OPERATION_COUNT // (row_count * (input_count + OVERHEAD_PER_PAIR))
    max_query_count = max(affordable_count, MIN_QUERY_COUNT)

    def score_rows(rows: LabeledRows, max_count: int) -> tuple[list[float], int]:
        x, y = rows.x[:max_count], rows.y[:max_count]

        def report_progress(start: int) -> None:
            progress(ProgressEvent(_("Comparing with the nearest neighbours"), start, len(y)))

        targets = training.y[find_nearest_neighbors(x, training.x, max(ks), report_progress)]
        row_scores = (
            scoring.score_answers(scoring.combine_neighbors(targets[:, :k]), y) for k in ks
        )
        return [float(values.mean() * split.target_scale) for values in row_scores], len(y)

    train_scores, train_count = score_rows(training, max_query_count // 2)
    test_scores, test_count = (
        score_rows(split.test, max_query_count) if split.test else ([None] * len(ks), 0)
    )
    return [
        NeighborScores(*scores, train_count, test_count)
        for scores in zip(ks, train_scores, test_scores, strict=True)
    ]
