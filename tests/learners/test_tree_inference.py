"""Trees that are stored as arrays predict what LightGBM predicts."""

import lightgbm
import numpy as np
import pytest

from ganeum.learners.tree_inference import compute_raw_scores, convert_lightgbm_dump


def generate_columns(row_count, seed, missing_rate):
    """Return a category, a number that is 20% missing, and two more columns with `missing_rate`.

    A higher `seed` adds category levels. The last column includes 0, a special case in LightGBM.
    """
    generator = np.random.default_rng(seed)
    codes = generator.integers(0, 40 + 5 * seed, row_count)
    numbers = generator.normal(size=(2, row_count))
    x = np.column_stack([codes, *numbers, generator.integers(-3, 4, row_count)])
    x[generator.random(row_count) < 0.2, 1] = np.nan
    x[generator.random(row_count) < missing_rate, 2:] = np.nan
    return x


@pytest.mark.parametrize(
    ("score_count", "leaf_count", "round_count", "min_leaf_size"),
    [(1, 31, 140, 5), (1, 32, 5, 1), (1, 100, 10, 1), (3, 6, 10, 5), (1, 6, 3, 5_000)],
)
def test_raw_scores_match_lightgbm(score_count, leaf_count, round_count, min_leaf_size):
    x, test_x = generate_columns(1_500, 0, missing_rate=0), generate_columns(2_500, 1, 0.2)
    test_x[:2, 1:] = [[1e200], [-1e200]]
    y = x[:, 0] % 3 + np.nan_to_num(x[:, 1], nan=3) + x[:, 2] * x[:, 3]
    parameters = {"num_leaves": leaf_count, "min_data_in_leaf": min_leaf_size}
    parameters |= {"verbosity": -1, "num_threads": 1}
    if score_count > 1:
        y, parameters = y.round() % 3, parameters | {"objective": "multiclass", "num_class": 3}
    training_data = lightgbm.Dataset(x, y, categorical_feature=[0])
    booster = lightgbm.train(parameters, training_data, round_count)
    expected = booster.predict(test_x, raw_score=True, num_threads=1).reshape(-1, score_count)
    blocks = convert_lightgbm_dump(booster.dump_model())
    actual = compute_raw_scores(blocks, test_x, score_count)
    assert actual == pytest.approx(expected, abs=1e-12)
    assert (compute_raw_scores(blocks, test_x[:1], score_count) == actual[:1]).all()
