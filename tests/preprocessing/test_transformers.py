"""The asinh transform, and cross-fitting of the derived scores."""

import numpy as np
from factories.datasets import build_dataset

from ganeum.preprocessing.asinh_transformer import fit_asinh_transformer
from ganeum.preprocessing.training_set import build_training_set


def test_asinh_transform_applies_only_to_skewed_columns_and_is_invertible():
    generator = np.random.default_rng(0)
    x = np.column_stack([generator.lognormal(size=500), generator.normal(size=500), np.eye(500)[0]])
    assert fit_asinh_transformer(x).column_indices.tolist() == [0]
    skewed = x[:, :1]
    transformer = fit_asinh_transformer(skewed)
    np.testing.assert_allclose(transformer.inverse_transform(transformer.transform(skewed)), skewed)


def test_derived_scores_do_not_leak_the_label_of_their_row():
    generator = np.random.default_rng(0)
    y, ids = generator.integers(0, 2, 2_000), generator.integers(0, 1_000, 2_000).astype(str)
    scores = build_training_set(build_dataset(y, 2, code=ids, text=ids), 0).inputs.derived_scores
    assert scores.shape[1] == 2  # the target encoding and the text score
    assert np.abs(np.corrcoef(y, scores.T)[0, 1:]).max() < 0.1
