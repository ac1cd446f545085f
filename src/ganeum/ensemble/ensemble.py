"""`Ensemble`: fitted preprocessors and predictors, combined into calibrated predictions."""

from collections.abc import Mapping
from typing import Annotated

import numpy as np
from numpy.typing import DTypeLike

from ganeum.datasets.features import Features
from ganeum.ensemble.blending import blend_outputs
from ganeum.learners.base import FittedVariants, Predictor
from ganeum.preprocessing.preprocessor import Preprocessor
from ganeum.runtime.arrays import FloatArray, IntArray
from ganeum.runtime.serialization import CodecReference, json_field, record
from ganeum.runtime.threads import limit_blas_threads
from ganeum.stats.calibration import Calibration
from ganeum.stats.decisions import DecisionRule, postprocess_outputs
from ganeum.stats.predictions import Predictions
from ganeum.tasks.base import SavedTask, Task

CELLS_PER_CHUNK, MAX_ROWS_PER_CHUNK = 2_000_000, 8_192

type SavedPredictor = Annotated[Predictor, CodecReference("predictor")]
type LearnerOutputs = dict[str, FloatArray]
"""By learner name: the (variants, rows, outputs) predictions, in the target's own unit."""


@record(eq=False)
class EnsembleMember:
    """Predictors that were fitted on the same rows, and so share a preprocessor."""

    preprocessor: Preprocessor = json_field("preprocessor")
    predictors: dict[str, SavedPredictor] = json_field("predictors")  # by learner name
    weights: dict[str, float] = json_field("weights")


@record(eq=False)
class Ensemble:
    name: str = json_field("name")  # a learner's name, or "blend"
    task: SavedTask = json_field("class_count")
    members: tuple[EnsembleMember, ...] = json_field("members")  # All their weights sum to 1.
    blend_exponent: float = json_field("blend_exponent")
    calibration: Calibration | None = json_field("calibration")
    rule: DecisionRule | None = json_field("rule")

    @property
    def learner_weights(self) -> dict[str, float]:
        totals: dict[str, float] = {}
        for member in self.members:
            for name, weight in member.weights.items():
                totals[name] = totals.get(name, 0.0) + weight
        return totals

    @limit_blas_threads()
    def predict(self, features: Features) -> Predictions:
        row_indices, terms = np.arange(len(features)), []
        for member in self.members:
            outputs = predict_in_chunks(
                self.task, member.preprocessor, member.predictors, features, row_indices
            )
            terms += [(weight, outputs[name][0]) for name, weight in member.weights.items()]
        values = blend_outputs(terms, self.blend_exponent)
        return postprocess_outputs(values, self.calibration, self.rule)

    def describe_stored_data(self) -> tuple[str, ...]:
        """Return sentences that tell the user what this holds of the training data."""
        sentences: list[str] = []
        for member in self.members:
            sentences += member.preprocessor.describe_stored_data()
            sentences += [
                predictor.describe_stored_data() for predictor in member.predictors.values()
            ]
        return tuple(dict.fromkeys(sentences))


def predict_in_chunks(
    task: Task,
    preprocessor: Preprocessor,
    fits: Mapping[str, FittedVariants],
    features: Features,
    row_indices: IntArray,
    dtype: DTypeLike = np.float64,
) -> LearnerOutputs:
    """Predict the rows `row_indices`, with little more memory than the outputs take."""
    chunk_size = min(max(CELLS_PER_CHUNK // (preprocessor.column_count + 1), 1), MAX_ROWS_PER_CHUNK)
    outputs: LearnerOutputs = {}
    for start in range(0, max(len(row_indices), 1), chunk_size):
        chunk = slice(start, start + chunk_size)
        inputs = preprocessor.transform(features.take(row_indices[chunk]))
        for name, fit in fits.items():
            values = fit.predict(inputs)
            if name not in outputs:
                outputs[name] = np.empty((len(values), len(row_indices), values.shape[2]), dtype)
            outputs[name][:, chunk] = task.clip_outputs(
                values * preprocessor.target_scale + preprocessor.target_center
            )
    return outputs
