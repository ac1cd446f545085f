"""The layout of `model.json` in the current format, which docs/predict.md describes.

A field with a default may be added to any saved record: files that lack it still load. Once a
format is released, that also needs a new version, because its readers reject unknown keys.
"""

from typing import Any

from ganeum.datasets.features import UNSEEN_CODE
from ganeum.ensemble.ensemble import Ensemble
from ganeum.inference.input_schema import InputSchema
from ganeum.runtime.serialization import json_field, record
from ganeum.tasks import Target

FORMAT_NAME, FORMAT_VERSION = "ganeum model", 2


@record(eq=False, repr=False)
class ModelContents:
    """Everything that a model is made of, and that its file holds."""

    target: Target = json_field("target")
    schema: InputSchema = json_field("schema")
    ensemble: Ensemble = json_field("ensemble")
    training_row_count: int = json_field("training_row_count")
    # The document of `ganeum evaluate --json`, without what concerns single rows.
    evaluation: dict[str, Any] = json_field("evaluation")
    # True for a model from format 1, which kept rare categories and words, and exact extremes.
    holds_rare_values: bool = json_field("holds_rare_values", default=False)

    def is_consistent(self) -> bool:
        """Check the invariants that a trial prediction would not expose, or would not survive."""
        task, ensemble, specs = self.target.task, self.ensemble, self.schema.specs
        categories = [spec for spec in specs if spec.is_single_category]
        rule = ensemble.rule
        return (
            task.is_consistent()
            and (ensemble.calibration is None) == (task.identity_calibration is None)
            and bool(task.labels) == (rule is not None)
            and (rule is None or rule.threshold is None or task.positive_label is not None)
            and (
                ensemble.blend_exponent == 1
                or (bool(task.labels) and 0 < ensemble.blend_exponent < 1)
            )
            and len({spec.name for spec in specs}) == len(specs)
            and all(
                len(encoder.deviations)
                == len(categories[encoder.category_index].levels) - UNSEEN_CODE
                for member in ensemble.members
                for encoder in member.preprocessor.target_encoders
            )
            and all(
                predictor.is_consistent()
                for member in ensemble.members
                for predictor in member.predictors.values()
            )
        )
