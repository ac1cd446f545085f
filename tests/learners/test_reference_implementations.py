"""Each learner against its scikit-learn counterpart."""

import numpy as np
import pytest
from factories.datasets import build_dataset, encode_holdout, predict_holdout
from scipy.linalg import block_diag
from sklearn.gaussian_process.kernels import Matern
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from ganeum.learners.kernel_ridge import KernelRidgeLearner
from ganeum.learners.knn import K_VALUES, quantize
from ganeum.learners.linear import PENALTIES
from ganeum.preprocessing.training_set import build_training_set


@pytest.mark.parametrize("class_count", [0, 2, 5])
def test_linear_matches_scikit_learn(generator, class_count):
    x, output_count = (
        generator.normal(size=(400, 6)) @ generator.normal(size=(6, 6)),
        class_count or 1,
    )
    logits = x @ generator.normal(size=(6, output_count)) / 2
    logits += generator.gumbel(size=(400, output_count))
    dataset = build_dataset(logits.argmax(axis=1) if class_count else logits[:, 0], class_count, x)
    (training_x, test_x), training_y = encode_holdout(dataset, 50), dataset.y[:-50]
    outputs = predict_holdout(dataset, 50, ["linear"])["linear"]
    for penalty, actual in zip(PENALTIES, outputs, strict=True):
        if class_count:
            reference = LogisticRegression(alpha=penalty, tol=1e-8, max_iter=999)
            expected = reference.fit(training_x, training_y).predict_proba(test_x)
        else:
            expected = Ridge(penalty).fit(training_x, training_y).predict(test_x)[:, None]
        np.testing.assert_allclose(actual, expected, atol=0.02 if class_count else 1e-3)


@pytest.mark.parametrize("class_count", [0, 3])
def test_knn_matches_scikit_learn(generator, class_count):
    y = generator.integers(0, 3, 100)
    dataset = build_dataset(y, class_count, generator.normal(size=(100, 8)))
    training_x, test_x = (quantize(x).astype(float) for x in encode_holdout(dataset, 20))
    reference_type = KNeighborsClassifier if class_count else KNeighborsRegressor
    for k, actual in zip(K_VALUES, predict_holdout(dataset, 20, ["knn"])["knn"], strict=True):
        reference = reference_type(k).fit(training_x, dataset.y[:80])
        expected = (
            reference.predict_proba(test_x) if class_count else reference.predict(test_x)[:, None]
        )
        np.testing.assert_allclose(actual, expected, atol=1e-6)


def test_naive_bayes_matches_scikit_learn(generator):
    y = generator.choice(3, 4_000, p=[0.5, 0.3, 0.2])
    dataset = build_dataset(y, 3, generator.normal(y[:, None] / 2, 1 + y[:, None] / 4, (4_000, 4)))
    training_x, test_x = encode_holdout(dataset, 100)
    expected = GaussianNB().fit(training_x, y[:-100]).predict_proba(test_x)
    actual = predict_holdout(dataset, 100, ["nb"])["naive_bayes"][0]
    np.testing.assert_allclose(actual, expected, atol=0.02)


def test_kernel_ridge_matches_scikit_learn(generator):
    x = generator.uniform(-1, 1, (120, 3))
    training_set = build_training_set(build_dataset(np.sin(3 * x[:, 0]) + x[:, 1], x=x), 0)
    learner = KernelRidgeLearner(name="", max_row_count=1_000, bandwidths=(0.7,), penalties=(0.1,))
    predictor = learner.fit(training_set)
    assert predictor.column_weights[0] > 2 * predictor.column_weights[2]  # Column 2 is noise.
    x, y = training_set.inputs.matrix * predictor.column_weights, training_set.y
    kernel, landmarks = Matern(0.7 * 3**0.5, nu=1.5), predictor.landmarks
    assert len(landmarks) == 120 // 5
    nystroem = Nystroem(kernel, n_components=len(landmarks), random_state=0).fit(landmarks)
    # The learner adds 1e-6 to the diagonal of its system, in the basis of the landmarks.
    features = np.hstack([nystroem.transform(x), x - landmarks.mean(axis=0)])
    jitter = 1e-3 * block_diag(nystroem.normalization_.T, np.eye(3))
    ridge = Ridge(0.1, fit_intercept=False)
    ridge.fit(np.vstack([features, jitter]), np.append(y, np.zeros(len(jitter))))
    expected = ridge.predict(features)
    actual = predictor.predict(training_set.inputs)[0, :, 0]
    np.testing.assert_allclose(actual, expected, atol=1e-6)
