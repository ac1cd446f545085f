"""`NetClassifier` and `NetRegressor` as scikit-learn estimators."""

import numpy as np
from sklearn.utils.estimator_checks import parametrize_with_checks

from ganeum import NetClassifier, NetRegressor


@parametrize_with_checks([NetClassifier(), NetRegressor()])
def test_scikit_learn_estimator_checks(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # Without it, one check is skipped.
    check(estimator)


def test_classifier_fits_xor_without_validation_rows():
    x, y = [[0, 0], [0, 1], [1, 0], [1, 1]], ["no", "yes", "yes", "no"]
    assert NetClassifier(validation_share=0, random_state=0).fit(x, y).predict(x).tolist() == y


def test_a_network_does_not_depend_on_the_ensemble_size(generator):
    x = generator.normal(size=(40, 2))
    small, large = (
        NetRegressor(nets=count, epochs=5, validation_share=0, random_state=0).fit(x, x[:, 0])
        for count in (3, 37)
    )
    assert len(large.networks_) == 37
    np.testing.assert_equal(small.networks_[2].hidden_weights, large.networks_[2].hidden_weights)
