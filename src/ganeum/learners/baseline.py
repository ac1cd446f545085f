"""The baseline learner, which predicts the mean target and ignores every feature."""

import sys
from dataclasses import dataclass
from typing import Self

import numpy as np

from ganeum.i18n import _
from ganeum.learners.base import Learner, Predictor, ProblemSize
from ganeum.preprocessing.preprocessor import LearnerInputs
from ganeum.preprocessing.training_set import TrainingSet
from ganeum.runtime.arrays import FloatArray
from ganeum.runtime.serialization import json_field, record


@record(eq=False)
class BaselinePredictor(Predictor):
    saved_name = "baseline"

    outputs: FloatArray = json_field("outputs")  # (1, outputs)

    def predict(self, inputs: LearnerInputs) -> FloatArray:
        return np.repeat(self.outputs[:, None], len(inputs), axis=1)

    def describe_stored_data(self) -> str:
        return _("The baseline keeps only the target's average or the share of each label.")


@dataclass(frozen=True, kw_only=True)
class BaselineLearner(Learner):
    key = "baseline"
    aliases = ("dummy", "majority", "기준선")
    predictor_type = BaselinePredictor
    prior_blend_weight = 0.0

    @staticmethod
    def get_title() -> str:
        return _("baseline")

    @classmethod
    def configure(cls, name: str, size: ProblemSize) -> Self:
        return cls(name=name, max_row_count=sys.maxsize)

    def fit(self, training_set: TrainingSet) -> BaselinePredictor:
        return BaselinePredictor(training_set.task.average_targets(training_set.y[None]))
