"""An adapter that makes a learner of any scikit-learn estimator. It gets the encoded matrix."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import clone, is_classifier, is_regressor
from threadpoolctl import threadpool_limits

from ganeum.i18n import _
from ganeum.learners.base import Learner, Predictor, ProblemSize
from ganeum.preprocessing.preprocessor import LearnerInputs
from ganeum.preprocessing.training_set import TrainingSet
from ganeum.runtime.arrays import FloatArray, IntArray
from ganeum.runtime.errors import UserError
from ganeum.tasks import ClassificationTask, Task


@dataclass(frozen=True, eq=False)
class SklearnPredictor(Predictor):
    """Not a record: an estimator could only be saved as a pickle."""

    name: str
    estimator: Any  # None if the training rows had a single class
    task: Task
    training_classes: IntArray | None  # the estimator's classes 0, 1, 2...; None for regression

    def predict(self, inputs: LearnerInputs) -> FloatArray:
        with _run_estimator(self.name):
            outputs = self._compute_outputs(inputs)
            if not np.isfinite(outputs).all():
                raise ValueError(_("it predicted NaN or infinity"))
        return outputs[None]

    def describe_stored_data(self) -> str:
        message = _('"{name}" is a scikit-learn estimator, and may keep training rows.')
        return message.format(name=self.name)

    def _compute_outputs(self, inputs: LearnerInputs) -> FloatArray:
        x, classes, fitted = inputs.matrix.copy(), self.training_classes, inputs.preprocessor
        if classes is None:
            values = np.asarray(self.estimator.predict(x), float).reshape(len(x), 1)
            return np.asarray((values - fitted.target_center) / fitted.target_scale)
        outputs = np.zeros((len(x), self.task.output_count))
        if self.estimator is None:
            outputs[:, classes] = 1
        elif hasattr(self.estimator, "predict_proba"):
            outputs[:, classes] = self.estimator.predict_proba(x)
        else:  # Calibration later turns these votes into probabilities.
            outputs[np.arange(len(x)), classes[np.ravel(self.estimator.predict(x))]] = 1
        return outputs


@dataclass(frozen=True, kw_only=True, eq=False)
class SklearnLearner(Learner):
    estimator: Any

    @staticmethod
    def get_title() -> str:
        return "scikit-learn"

    @classmethod
    def configure(cls, name: str, size: ProblemSize, estimator: Any = None) -> Self:
        _validate_estimator(name, estimator, size.task)
        return cls(name=name, max_row_count=4 * size.max_matrix_rows, estimator=estimator)

    def fit(self, training_set: TrainingSet) -> SklearnPredictor:
        y: FloatArray | IntArray = training_set.dataset.y
        classes = estimator = None
        if isinstance(training_set.task, ClassificationTask):
            classes, y = np.unique(y.astype(int), return_inverse=True)
        if classes is None or len(classes) > 1:
            with _run_estimator(self.name):
                estimator = _clone_with_seed(self.estimator, training_set.seed)
                estimator.fit(training_set.inputs.matrix.copy(), y.copy())  # It may modify them.
        return SklearnPredictor(self.name, estimator, training_set.task, classes)


def _validate_estimator(name: str, estimator: Any, task: Task) -> None:
    has_methods = all(hasattr(estimator, method) for method in ("fit", "predict", "get_params"))
    is_classification = isinstance(task, ClassificationTask)
    if isinstance(estimator, type) or not has_methods:
        message = _(
            '"{name}" is not a model. Give a name such as "linear", or a scikit-learn estimator '
            "such as RandomForestClassifier(), with its brackets."
        )
    elif not hasattr(estimator, "__sklearn_tags__"):
        return
    elif is_classification and is_regressor(estimator):
        message = _('"{name}" predicts numbers, but the target holds labels. Use a classifier.')
    elif not is_classification and is_classifier(estimator):
        message = _('"{name}" predicts labels, but the target holds numbers. Use a regressor.')
    else:
        return
    raise UserError(message.format(name=name))


def _clone_with_seed(estimator: Any, seed: int) -> Any:
    """Return a clone in which every unset `random_state` is `seed`."""
    cloned = clone(estimator)
    unset = [key for key, value in cloned.get_params().items() if value is None]
    seeds = {key: seed % 2**31 for key in unset if key.split("__")[-1] == "random_state"}
    return cloned.set_params(**seeds) if seeds else cloned


@contextmanager
def _run_estimator(name: str) -> Iterator[None]:
    try:
        with threadpool_limits(1, "openmp"):  # This limit applies to the calling thread only.
            yield
    except MemoryError:
        raise
    except Exception as error:
        message = _('The model "{name}" failed: {reason}')
        raise UserError(message.format(name=name, reason=error)) from error
