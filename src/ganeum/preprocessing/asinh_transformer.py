"""A log-like transform for right-skewed columns, such as prices and counts, that allows zero."""

import numpy as np

from ganeum.runtime.arrays import FloatArray, IntArray
from ganeum.runtime.serialization import json_field, record
from ganeum.stats.microaggregation import round_outward
from ganeum.tasks import ClassificationTask, Task

MIN_SKEWNESS = 1.0
MAX_EXTRAPOLATION = 1.0  # beyond the training range, on the asinh scale


@record(eq=False)
class AsinhTransformer:
    """Maps a skewed column x to gain * asinh((x - minimum) / scale), which keeps its variance."""

    column_indices: IntArray = json_field("column_indices")
    minimums: FloatArray = json_field("minimums")  # (skewed columns,), like the fields below
    scales: FloatArray = json_field("scales")
    gains: FloatArray = json_field("gains")
    max_asinh_values: FloatArray = json_field("max_asinh_values")  # in the training rows

    def transform(self, x: FloatArray) -> FloatArray:
        transformed, indices = x.copy(), self.column_indices
        transformed[:, indices] = self.gains * np.arcsinh(
            (x[:, indices] - self.minimums) / self.scales
        )
        return transformed

    def inverse_transform(
        self, transformed: FloatArray, bias_correction: FloatArray | float = 1.0
    ) -> FloatArray:
        """Invert the transform of a single column, which is the last axis."""
        if not len(self.column_indices):
            return transformed
        bounds = -MAX_EXTRAPOLATION, self.max_asinh_values + MAX_EXTRAPOLATION
        restored = np.sinh(np.clip(transformed / self.gains, *bounds))
        return np.asarray(self.minimums + bias_correction * self.scales * restored)

    def fit_bias_corrections(self, fitted: FloatArray, actual: FloatArray) -> FloatArray:
        """Return the factor that gives each variant of `fitted` the mean of `actual`."""
        if not len(self.column_indices):
            return np.ones(len(fitted))
        fitted_means = (self.inverse_transform(fitted) - self.minimums).mean(axis=(1, 2))
        factors = (actual - self.minimums).mean() / np.maximum(fitted_means, 1e-9)
        return np.asarray(np.clip(factors, 0.5, 2))


def transform_numeric_targets(
    target_matrix: FloatArray, task: Task
) -> tuple[AsinhTransformer | None, FloatArray]:
    """Return the fitted transformer and the transformed targets. Class indicators have none."""
    if isinstance(task, ClassificationTask):
        return None, target_matrix
    transformer = fit_asinh_transformer(target_matrix)
    return transformer, transformer.transform(target_matrix)


def fit_asinh_transformer(x: FloatArray) -> AsinhTransformer:
    means, minimums, maximums = x.mean(axis=0), x.min(axis=0), x.max(axis=0)
    squares = (x - means) ** 2
    deviations = np.sqrt(squares.mean(axis=0))
    is_skewed = (squares * (x - means)).mean(axis=0) > MIN_SKEWNESS * deviations**3 + 1e-9
    is_binary = ((x == minimums) | (x == maximums)).all(axis=0)
    indices = np.flatnonzero(is_skewed & ~is_binary)
    minimums = round_outward(minimums, means, (1,))[0]  # Neither extreme is stored exactly.
    scales = (means - minimums)[indices] / 2
    transformed = np.arcsinh((x[:, indices] - minimums[indices]) / scales)
    gains = deviations[indices] / transformed.std(axis=0)
    return AsinhTransformer(
        indices, minimums[indices], scales, gains, np.ceil(10 * transformed.max(axis=0)) / 10
    )
