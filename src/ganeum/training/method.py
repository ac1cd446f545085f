"""`TrainingMethod`: the settings that all runs of a plan share."""

import math
from typing import NamedTuple

from ganeum.neural.job import Recipe
from ganeum.preprocessing.encoder import ScalingMethod
from ganeum.runtime.serialization import json_field, record

VALIDATION_FRACTION = 0.2  # of the rows that are not test rows


class PartSizes(NamedTuple):
    """Row counts. Training rows fit the weights, and validation rows select the epoch."""

    train: int
    validation: int
    test: int


@record
class TrainingMethod:
    recipe: Recipe = json_field("recipe")
    scale: ScalingMethod = json_field("scale")
    is_scaled_on_all_rows: bool = json_field("scale_on_all_rows")
    test_fraction: float = json_field("test_share")
    # Perturbed copies that check each run's stability.
    perturbation_count: int = json_field("twins")
    patience: int | None = json_field("patience")

    def compute_nominal_sizes(self, row_count: int) -> PartSizes:
        """Return the part sizes of a split that may divide the rows anywhere."""
        fitted_count = int(round(1 - self.test_fraction, 12) * row_count)
        validation_count = math.ceil(VALIDATION_FRACTION * fitted_count) if self.patience else 0
        return PartSizes(
            fitted_count - validation_count, validation_count, row_count - fitted_count
        )
