"""Two-sided paired tests of every cell of a sweep against the best, vectorised over the cells."""

import numpy as np
from scipy.special import stdtr

from ganeum.runtime.arrays import FloatArray
from ganeum.stats.blocks import JackknifeBlocks
from ganeum.stats.hypothesis_tests import run_mcnemar_test


def compare_on_one_split(
    errors: FloatArray,
    scores: FloatArray,
    best_index: int,
    blocks: JackknifeBlocks,
    *,
    is_zero_one_loss: bool,
) -> FloatArray:
    """Return p-values from the (cells, test rows) mean errors and the (cells, seeds) scores.

    With one seed, independent rows and a 0/1 loss, this is McNemar's exact test. Otherwise it is a
    t test whose variance sums that over the rows (or their `blocks`) and that over the seeds.
    """
    differences = errors - errors[best_index]
    row_count, seed_count = differences.shape[1], scores.shape[1]
    has_independent_rows = blocks.group_size == 1
    if is_zero_one_loss and has_independent_rows and seed_count == 1:
        worse_counts = np.count_nonzero(differences > 0, axis=1)
        return run_mcnemar_test(worse_counts, np.count_nonzero(differences < 0, axis=1))
    unit_count = row_count if has_independent_rows else blocks.count
    if unit_count == 1:
        return np.ones(len(differences))
    means = differences.mean(axis=1, dtype=float)
    if has_independent_rows:
        variances = differences.var(axis=1, ddof=1, dtype=float) / row_count
    else:
        variances = _compute_clustered_variances(differences, means, blocks)
    if seed_count > 1:
        variances += (scores - scores[best_index]).var(axis=1, ddof=1) / seed_count
    return _run_t_test(means, variances, unit_count - 1)


def compare_on_many_splits(scores: FloatArray, best_index: int, test_ratio: float) -> FloatArray:
    """Run the corrected resampled t test (Nadeau and Bengio, 2003) on (cells, splits) scores.

    `test_ratio` is the number of test rows for each training row. Splits share most of their rows,
    so further splits soon stop adding evidence. The variance is doubled because the published
    correction alone gives too many false positives.
    """
    differences, split_count = scores - scores[best_index], scores.shape[1]
    variances = 2 * differences.var(axis=1, ddof=1) * (1 / split_count + test_ratio)
    return _run_t_test(differences.mean(axis=1), variances, split_count - 1)


def _compute_clustered_variances(
    values: FloatArray, means: FloatArray, blocks: JackknifeBlocks
) -> FloatArray:
    """Return the cluster-robust variance of the mean of each row of `values`."""
    sizes = np.bincount(blocks.block_indices)
    by_block = values[:, np.argsort(blocks.block_indices, kind="stable")]
    sums = np.add.reduceat(by_block, np.cumsum(sizes) - sizes, axis=1, dtype=float)
    squares = ((sums - means[:, None] * sizes) ** 2).sum(axis=1)
    return np.asarray(squares * blocks.count / (blocks.count - 1) / values.shape[1] ** 2)


def _run_t_test(means: FloatArray, variances: FloatArray, degrees_of_freedom: int) -> FloatArray:
    statistics = np.abs(means) / np.sqrt(np.maximum(variances, 1e-200))
    return np.asarray(2 * stdtr(degrees_of_freedom, -statistics))
