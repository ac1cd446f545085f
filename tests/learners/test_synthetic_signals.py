"""The learners recover known signals from synthetic data."""

import numpy as np
import pytest
from factories.datasets import build_dataset, predict_holdout

from ganeum.learners.knn import K_VALUES


def compute_holdout_errors(dataset, test_row_count, models=None):
    """Return the mean squared error of each learner's best variant."""
    y = dataset.y[-test_row_count:]
    return {
        name: dataset.task.compute_squared_errors(y, outputs).mean(axis=1).min()
        for name, outputs in predict_holdout(dataset, test_row_count, models).items()
    }


def find_max_learner_error(errors):
    return max(error for name, error in errors.items() if name != "baseline")


def test_linear_separates_a_rare_class_in_the_tail(generator):
    x = generator.lognormal(size=(3_000, 3))
    dataset = build_dataset(x[:, 0] > 8, 2, x)
    assert compute_holdout_errors(dataset, 1_000, ["linear"])["linear"] < 0.003


def test_k_is_capped_at_the_training_row_count():
    dataset = build_dataset([1, 2, 6, 0], x=np.arange(4.0)[:, None])
    outputs = predict_holdout(dataset, 1, ["knn"])["knn"]
    np.testing.assert_allclose(outputs[:, 0, 0], [6, *[3] * (len(K_VALUES) - 1)])


def test_only_nonlinear_learners_fit_xor(generator):
    x = generator.uniform(-1, 1, (700, 3))
    dataset, names = (
        build_dataset(x[:, 0] * x[:, 1] > 0, 2, x),
        ["knn", "kernel_ridge", "nets", "trees"],
    )
    errors = compute_holdout_errors(dataset, 200, ["linear", "additive", *names])
    assert min(errors["linear"], errors["additive"]) > 0.45
    assert max(errors[name] for name in names) < 0.15


@pytest.mark.parametrize("class_count", [0, 2])
def test_additive_learns_curves_that_linear_cannot(generator, class_count):
    x = generator.uniform(-1, 1, (600, 3))
    y = x[:, 0] ** 2 + np.abs(x[:, 1])
    dataset = build_dataset(y > 0.8 if class_count else y, class_count, x)
    errors = compute_holdout_errors(dataset, 200, ["linear", "additive"])
    assert errors["linear"] > 0.95 * errors["baseline"]
    assert errors["additive"] < (0.15 if class_count else 0.02) * errors["baseline"]


def test_a_large_target_offset_does_not_affect_accuracy(generator):
    x = generator.normal(size=(300, 2))
    errors = compute_holdout_errors(build_dataset(1e12 + x[:, 0], x=x), 50)
    assert find_max_learner_error(errors) < 0.1


def test_one_target_outlier_does_not_dominate_the_fit(generator):
    x = generator.normal(size=(300, 2))
    errors = compute_holdout_errors(build_dataset(np.append(999_999, x[1:, 0]), x=x), 50)
    assert find_max_learner_error(errors) < 0.2


def test_a_category_with_400_levels_is_learned(generator):
    levels = generator.integers(0, 400, 4_000)
    dataset = build_dataset(generator.normal(size=400)[levels], shop=levels.astype(str))
    errors = compute_holdout_errors(dataset, 500)
    assert max(errors[name] for name in ("linear", "nets", "trees")) < 0.25 * errors["baseline"]


def test_100_classes_are_learned(generator):
    y = np.arange(1_200) % 100
    x = generator.normal(size=(100, 8))[y] + generator.normal(0, 0.1, (1_200, 8))
    for name, outputs in predict_holdout(build_dataset(y, 100, x), 200).items():
        accuracies = (outputs.argmax(axis=2) == y[-200:]).mean(axis=1)
        assert name == "baseline" or accuracies.max() > 0.9, name


def test_two_relevant_columns_are_found_among_1000(generator):
    x = generator.normal(size=(300, 1_000))
    errors = compute_holdout_errors(build_dataset(x[:, 700] - x[:, 900], x=x), 100)
    assert errors["linear"] < 0.01 * errors["baseline"]
    assert max(errors["trees"], errors["kernel_ridge"]) < 0.3 * errors["baseline"]


def test_a_date_trend_is_not_extrapolated():
    offsets = np.append(np.arange(100), [7 * 20, 7 * 40]).astype("m8[D]")
    dataset = build_dataset(np.arange(102.0), day=np.datetime64("2024-01-01") + offsets)
    for name, outputs in predict_holdout(dataset, 2).items():
        np.testing.assert_allclose(outputs[:, 0], outputs[:, 1], err_msg=name)
