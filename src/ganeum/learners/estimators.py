"""The MLP ensemble as two scikit-learn estimators."""

from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.preprocessing import StandardScaler
from sklearn.utils import check_consistent_length, check_random_state, check_scalar
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from ganeum.datasets.dataset import Dataset
from ganeum.datasets.features import Features
from ganeum.learners.mlp import average_network_outputs, train_network_ensemble
from ganeum.neural.job import NetworkSettings
from ganeum.runtime.arrays import FloatArray
from ganeum.runtime.cancellation import CancellationToken
from ganeum.splitters.validation import select_validation_rows
from ganeum.tasks import MulticlassTask, RegressionTask, Task


class _NetworkEstimator(BaseEstimator):  # type: ignore[misc]
    def __init__(
        self,
        hidden: int = 32,
        *,
        nets: int = 16,
        rate: float = 0.01,
        decay: float = 0.03,
        epochs: int = 200,
        batch: int = 32,
        patience: int = 20,
        validation_share: float = 0.125,
        random_state: Any = None,
    ) -> None:
        self.hidden = hidden
        self.nets = nets
        self.rate = rate
        self.decay = decay
        self.epochs = epochs
        self.batch = batch
        self.patience = patience
        self.validation_share = validation_share
        self.random_state = random_state

    def _fit_networks(self, x: FloatArray, y: FloatArray, task: Task, groups: Any) -> Self:
        for name in ("hidden", "nets", "epochs", "batch", "patience"):
            check_scalar(getattr(self, name), name, Integral, min_val=1)
        fraction = self.validation_share
        check_scalar(fraction, "validation_share", Real, min_val=0, max_val=0.5)
        check_consistent_length(x, groups)
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        shared = (self.hidden, task.output_count, self.rate, self.epochs)
        settings = [
            NetworkSettings("modern", *shared, seed + index, self.decay, self.batch, self.patience)
            for index in range(self.nets)
        ]
        splits = None
        if fraction and len(y) > 1:
            group_indices = None if groups is None else np.unique(groups, return_inverse=True)[1]
            dataset = Dataset(Features((), x, np.empty((len(x), 0), int)), y, task, group_indices)
            splits = select_validation_rows(dataset, self.nets, fraction, seed)
        self.scaler_ = StandardScaler().set_output(transform="default").fit(x)
        x = self.scaler_.transform(x)
        self.networks_ = train_network_ensemble(x, y, settings, splits, CancellationToken())
        return self

    def _compute_outputs(self, x: Any) -> FloatArray:
        check_is_fitted(self)
        x = validate_data(self, x, reset=False, dtype=np.float64)
        return average_network_outputs(self.networks_, self.scaler_.transform(x))


class NetClassifier(ClassifierMixin, _NetworkEstimator):  # type: ignore[misc]
    """The average of `nets` networks, each with one layer of `hidden` ReLU units.

    Inputs are standardised. Each net trains by AdamW with the given `rate` and weight `decay`, on
    batches of `batch` rows, for at most `epochs`. It holds out its own `validation_share` of the
    rows, stops after `patience` epochs without improving on them, and keeps its best weights.
    With a share of 0, every net trains on every row for all the epochs.
    """

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Rows with the same value in `groups` are held out together."""
        x, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("NetClassifier needs at least two classes, but y has only one class.")
        task = MulticlassTask(tuple(map(str, self.classes_)))
        return self._fit_networks(x, codes.astype(float), task, groups)

    def predict_proba(self, X: Any) -> FloatArray:
        return self._compute_outputs(X)

    def predict(self, X: Any) -> Any:
        class_indices = self._compute_outputs(X).argmax(axis=1)
        return self.classes_[class_indices]


class NetRegressor(RegressorMixin, _NetworkEstimator):  # type: ignore[misc]
    """`NetClassifier`'s nets and parameters, for one number. The target is standardised too."""

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Rows with the same value in `groups` are held out together."""
        x, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        y = y.astype(float)
        self.target_center_, self.target_scale_ = float(y.mean()), float(y.std()) or 1.0
        return self._fit_networks(
            x, (y - self.target_center_) / self.target_scale_, RegressionTask(), groups
        )

    def predict(self, X: Any) -> FloatArray:
        return self._compute_outputs(X)[:, 0] * self.target_scale_ + self.target_center_
