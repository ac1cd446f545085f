"""scikit-learn estimators as learners."""

import numpy as np
from factories.datasets import build_dataset, build_mixed_dataset, encode_holdout, predict_holdout
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, PoissonRegressor
from sklearn.svm import LinearSVC


def test_estimators_are_cloned_and_seeded_and_tolerate_an_absent_class(generator):
    y = np.array([0, 2] * 15 + [1])
    dataset = build_dataset(y, 3, generator.normal(y[:, None], 0.3))
    estimators = {
        "probabilistic": LogisticRegression(),
        "voting": LinearSVC(),
        "randomized": RandomForestClassifier(3),
    }
    outputs = predict_holdout(dataset, 5, estimators)
    np.testing.assert_equal(outputs, predict_holdout(dataset, 5, estimators))
    assert not hasattr(estimators["probabilistic"], "coef_")
    for name in estimators:
        assert outputs[name][0, :4].argmax(axis=1).tolist() == [0, 2, 0, 2]
        assert not outputs[name][..., 1].any()


def test_a_regressor_receives_the_unscaled_target():
    dataset = build_mixed_dataset(0)
    training_x, test_x = encode_holdout(dataset, 10)
    expected = PoissonRegressor().fit(training_x, dataset.y[:140]).predict(test_x)
    outputs = predict_holdout(dataset, 10, [PoissonRegressor()])["PoissonRegressor"]
    np.testing.assert_allclose(outputs[0, :, 0], expected)
