"""Confidence intervals, against SciPy and against known population values."""

import numpy as np
import pytest
from factories.probabilities import to_binary_outputs
from scipy import stats

from ganeum.stats.blocks import JackknifeBlocks
from ganeum.stats.intervals import compute_interval, compute_wilson_interval
from ganeum.stats.metrics import METRICS
from ganeum.stats.predictions import Predictions


def compute_metric_interval(metric_name, y, predictions, groups=None):
    metric = METRICS[metric_name]
    blocks = JackknifeBlocks.from_groups(np.arange(len(y)) if groups is None else groups)
    sums = metric.sum_blocks(y, predictions, blocks)[None]
    return compute_interval(metric, metric.score(y, predictions), sums, blocks)


def build_label_predictions(labels):
    return Predictions(np.eye(2)[labels.astype(int)], labels.astype(int))


@pytest.mark.parametrize(
    ("correct_count", "row_count"), [(58, 72), (0, 10), (30, 30), (999, 1_000)]
)
def test_accuracy_on_independent_rows_gets_the_wilson_interval(correct_count, row_count):
    expected = tuple(stats.binomtest(correct_count, row_count).proportion_ci(method="wilson"))
    assert compute_wilson_interval(correct_count / row_count, row_count) == pytest.approx(expected)
    predictions = build_label_predictions(np.arange(row_count) < correct_count)
    interval = compute_metric_interval("accuracy", np.ones(row_count), predictions)
    assert interval == pytest.approx(expected)


def draw_ranked_sample(generator):
    y = (np.arange(120) < 30).astype(float)
    probabilities = stats.norm.cdf(generator.normal(size=120) + y)
    return y, Predictions(to_binary_outputs(probabilities), (probabilities > 0.5) * 1)


def draw_labeled_sample(generator):
    y = (generator.random(150) < 0.3).astype(float)
    return y, build_label_predictions(generator.random(150) < np.where(y, 0.7, 0.1))


def draw_skewed_sample(generator):
    return generator.lognormal(size=150), Predictions(np.zeros((150, 1)))


def draw_grouped_sample(generator):
    groups = np.repeat(np.arange(25), 8)
    is_correct = generator.random(200) < generator.beta(1.6, 0.4, 25)[groups]
    return np.ones(200), build_label_predictions(is_correct), groups


@pytest.mark.parametrize(
    ("metric_name", "draw_sample", "true_value", "min_coverage"),
    [
        ("auc", draw_ranked_sample, stats.norm.cdf(0.5**0.5), 0.93),
        ("f1", draw_labeled_sample, 0.42 / (0.3 + 0.28), 0.93),
        ("mae", draw_skewed_sample, np.exp(0.5), 0.93),
        ("rmse", draw_skewed_sample, np.e, 0.88),  # Squaring makes the tail much heavier.
        ("accuracy", draw_grouped_sample, 0.8, 0.93),
    ],
)
def test_intervals_cover_the_true_value(metric_name, draw_sample, true_value, min_coverage):
    generator = np.random.default_rng(0)
    intervals = (compute_metric_interval(metric_name, *draw_sample(generator)) for _ in range(400))
    coverage = np.mean([low <= true_value <= high for low, high in intervals])
    assert min_coverage <= coverage < 0.995


def test_a_perfect_score_on_few_groups_has_a_wide_interval():
    y, groups = np.ones(500), np.arange(500) // 100
    low, high = compute_metric_interval("accuracy", y, build_label_predictions(y), groups)
    assert low < 0.6
    assert high == 1
