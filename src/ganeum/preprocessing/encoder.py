"""`Encoder`: imputation, scaling and one-hot encoding of features into one finite matrix."""

from typing import Literal

import numpy as np

from ganeum.datasets.features import DATE_PARTS, MISSING_CODE, UNSEEN_CODE, Features
from ganeum.i18n import _
from ganeum.runtime.arrays import FloatArray, IntArray
from ganeum.runtime.serialization import json_field, record
from ganeum.stats.microaggregation import average_around_ranks, round_outward
from ganeum.stats.outliers import MAX_MAGNITUDE, compute_outlier_bounds, get_order_statistics

type ScalingMethod = Literal["minmax", "zscore", "none"]

MAX_ONE_HOT_LEVELS = 32  # for each category; its most frequent levels are encoded
MAX_ONE_HOT_COLUMNS = 4_000  # over all categories
MIN_DAYS_FOR_SEASONALITY = 400


@record(eq=False)
class Encoder:
    """The matrix has scaled numbers, then missing-value indicators, then one-hot levels."""

    medians: FloatArray = json_field("medians")  # (numbers,) imputed for missing values
    lower_bounds: FloatArray = json_field("lower_bounds")  # (numbers,) for clipping
    upper_bounds: FloatArray = json_field("upper_bounds")
    centers: FloatArray = json_field("centers")
    scales: FloatArray = json_field("scales")
    # Numbers with missing training values.
    indicator_indices: IntArray = json_field("indicator_indices")
    # (one-hot columns,) category indices.
    one_hot_categories: IntArray = json_field("one_hot_categories")
    one_hot_codes: IntArray = json_field("one_hot_codes")

    @property
    def column_count(self) -> int:
        return len(self.medians) + len(self.indicator_indices) + len(self.one_hot_codes)

    def encode(self, features: Features) -> FloatArray:
        is_missing = np.isnan(features.numbers)
        scaled = np.where(is_missing, self.medians, features.numbers)
        np.clip(scaled, self.lower_bounds, self.upper_bounds, out=scaled)
        scaled -= self.centers
        scaled /= self.scales
        one_hot = features.codes[:, self.one_hot_categories] == self.one_hot_codes
        return np.hstack([scaled, is_missing[:, self.indicator_indices], one_hot])

    def get_column_names(self, features: Features) -> list[str]:
        numbers: list[str] = []
        for spec in features.specs:
            numbers += [spec.name] * (spec.kind == "number")
            numbers += [f"{spec.name} ({part})" for part in DATE_PARTS if spec.kind == "date"]
            if spec.is_multiple_choice:
                numbers += [f"{spec.name} = {label}" for label in spec.level_labels]
        missing = _("missing")
        indicators = [f"{numbers[index]} = {missing}" for index in self.indicator_indices]
        specs = [features.category_specs[index] for index in self.one_hot_categories]
        levels = [
            f"{spec.name} = {missing if code == MISSING_CODE else spec.level_labels[code]}"
            for spec, code in zip(specs, self.one_hot_codes, strict=True)
        ]
        return numbers + indicators + levels


def fit_encoder(
    training: Features,
    scaling: ScalingMethod = "zscore",
    *,
    clips_outliers: bool = True,
    min_level_frequency: float = 0.0,
) -> Encoder:
    """Fit an encoder on training rows.

    With `clips_outliers`, one extreme value can neither compress its column nor distort a
    prediction, and the encoder holds no single cell's value, so it can be saved.
    `min_level_frequency` applies to categories with too many levels to encode them all.
    """
    ordered = np.sort(np.clip(training.numbers, -MAX_MAGNITUDE, MAX_MAGNITUDE), axis=0)  # NaN last
    present_counts = np.count_nonzero(~np.isnan(ordered), axis=0)
    last = np.maximum(present_counts - 1, 0)
    minimums, maximums, medians = (
        get_order_statistics(ordered, ranks) for ranks in (0 * last, last, last // 2)
    )
    lower, upper = np.full_like(medians, -MAX_MAGNITUDE), np.full_like(medians, MAX_MAGNITUDE)
    if clips_outliers:
        lower, upper = compute_outlier_bounds(ordered, last)
        lower = np.maximum(minimums - (maximums - minimums) / 2, lower)
        upper = np.minimum(maximums + (maximums - minimums) / 2, upper)
        for days, *season in training.date_part_indices[:, :3]:
            # Trends are not extrapolated, and one year of data cannot show a yearly cycle.
            lower[days] = max(lower[days], minimums[days])
            upper[days] = min(upper[days], maximums[days])
            if upper[days] - lower[days] < MIN_DAYS_FOR_SEASONALITY:
                lower[season] = upper[season] = 0.0
        lower, upper = round_outward(lower, upper)
        medians = average_around_ranks(ordered, last // 2, last)

    imputed = np.clip(np.where(np.isnan(ordered), medians, ordered), lower, upper)
    centers, scales = np.zeros_like(medians), np.ones_like(medians)
    if scaling == "minmax":
        centers, scales = imputed.min(axis=0), np.ptp(imputed, axis=0)
    elif scaling == "zscore":
        centers, scales = imputed.mean(axis=0), imputed.std(axis=0)
    scales = np.where((maximums > minimums) & (scales > 0), scales, 1.0)

    max_levels = _compute_max_levels(training)
    levels = [_select_levels(codes, max_levels, min_level_frequency) for codes in training.codes.T]
    return Encoder(
        *(medians, lower, upper, centers, scales),
        indicator_indices=np.flatnonzero((present_counts > 0) & (present_counts < len(training))),
        one_hot_categories=np.repeat(np.arange(len(levels)), [len(codes) for codes in levels]),
        one_hot_codes=np.concatenate([np.empty(0, int), *levels]),
    )


def estimate_column_count(features: Features) -> int:
    """Return about how many columns the encoded matrix will have."""
    max_levels = _compute_max_levels(features)
    level_counts = (len(spec.levels) for spec in features.category_specs)
    one_hot_count = sum(min(count, max_levels) if count > 2 else 1 for count in level_counts)
    return int(features.numbers.shape[1]) + one_hot_count


def _compute_max_levels(features: Features) -> int:
    return min(max(MAX_ONE_HOT_COLUMNS // max(features.codes.shape[1], 1), 3), MAX_ONE_HOT_LEVELS)


def _select_levels(codes: IntArray, max_count: int, min_frequency: float) -> IntArray:
    counts = np.bincount(codes - UNSEEN_CODE)
    present = np.flatnonzero(counts)
    if len(present) <= 2:  # One column distinguishes two levels.
        return present[1:] + UNSEEN_CODE
    if len(present) > max_count:
        present = present[counts[present] >= min_frequency * len(codes)]
    return np.sort(present[np.argsort(-counts[present], kind="stable")[:max_count]]) + UNSEEN_CODE
