"""Target encoding: a high-cardinality category becomes the shrunken target mean of each level.

Training rows are cross-fitted. If a row's own label were in its mean, learners would rely on the
encoding far more than new rows justify.
"""

import numpy as np

from ganeum.datasets.dataset import Dataset
from ganeum.datasets.features import UNSEEN_CODE, Features
from ganeum.i18n.notes import MIN_SHARED_ROW_COUNT
from ganeum.runtime.arrays import FloatArray, IntArray
from ganeum.runtime.serialization import json_field, record
from ganeum.splitters.validation import assign_cross_fitting_parts

MAX_UNENCODED_LEVELS = 12
MAX_OUTPUT_COUNT = 8  # for each category
MAX_CELL_COUNT = 20_000_000  # which lowers the output count on a very large table
PRIOR_ROW_COUNT = 8  # pseudo-observations at the global mean, added to every level


@record(eq=False)
class TargetEncoder:
    category_index: int = json_field("category_index")  # in `Features.codes`
    # (codes, outputs): each level's deviation from the global mean, starting at UNSEEN_CODE
    deviations: FloatArray = json_field("deviations")

    def encode(self, features: Features) -> FloatArray:
        return self.deviations[features.codes[:, self.category_index] - UNSEEN_CODE]


def fit_target_encoders(
    dataset: Dataset, y: FloatArray, part_count: int, seed: int
) -> tuple[tuple[TargetEncoder, ...], FloatArray]:
    """Return the encoders for new rows, and the (rows, scores) cross-fitted training values."""
    features = dataset.features
    category_indices = [
        index
        for index, spec in enumerate(features.category_specs)
        if len(spec.levels) > MAX_UNENCODED_LEVELS
        if np.count_nonzero(np.bincount(features.codes[:, index] - UNSEEN_CODE))
        > MAX_UNENCODED_LEVELS
    ]
    if not category_indices:
        return (), np.empty((len(dataset), 0))
    max_output_count = MAX_CELL_COUNT // (len(category_indices) * max(len(y), 50_000))
    max_output_count = min(max(max_output_count, 1), MAX_OUTPUT_COUNT)
    outputs = dataset.task.get_target_encoding_columns(y, max_output_count)
    parts = assign_cross_fitting_parts(dataset, part_count, seed)
    fitted = (_fit_encoder(features, index, outputs, parts) for index in category_indices)
    encoders, training_scores = zip(*fitted, strict=True)
    return encoders, np.hstack(training_scores)


def _fit_encoder(
    features: Features, category_index: int, outputs: FloatArray, parts: IntArray
) -> tuple[TargetEncoder, FloatArray]:
    codes = features.codes[:, category_index] - UNSEEN_CODE
    code_count = len(features.category_specs[category_index].levels) - UNSEEN_CODE
    shape = (int(parts.max()) + 1, code_count)
    cells = parts * code_count + codes
    columns = [np.ones(len(codes)), *outputs.T]
    sums = np.stack([np.bincount(cells, column, np.prod(shape)) for column in columns], axis=1)
    sums = sums.reshape(*shape, -1)  # (parts, codes, the row count and then each output)
    # Rare levels were pooled, but the pool itself, or the missing cells, may be a single row.
    is_rare = sums[:, :-UNSEEN_CODE, 0].sum(axis=0) < MIN_SHARED_ROW_COUNT
    sums[:, np.flatnonzero(is_rare)] = 0
    totals = sums.sum(axis=0)
    encoder = TargetEncoder(category_index, _compute_deviations(totals))
    return encoder, _compute_deviations(totals - sums)[parts, codes]


def _compute_deviations(sums: FloatArray) -> FloatArray:
    counts, totals = sums[..., :1], sums[..., 1:]
    mean = totals.sum(axis=-2, keepdims=True) / np.maximum(counts.sum(axis=-2, keepdims=True), 1)
    deviations: FloatArray = (totals - counts * mean) / (counts + PRIOR_ROW_COUNT)
    return deviations
