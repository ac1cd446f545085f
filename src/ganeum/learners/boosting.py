"""Gradient-boosted trees, fitted by LightGBM.

Except on tall tables there are two boosters. One finds the best threshold at each split, which
captures sharp edges. The other draws thresholds at random, which is smoother and overfits less.
"""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np

from ganeum.datasets.features import UNSEEN_CODE
from ganeum.i18n import _
from ganeum.learners.base import MANY_CLASS_COUNT, CapacityAxis, Learner, Predictor, ProblemSize
from ganeum.learners.tree_inference import TreeBlock, compute_raw_scores, convert_lightgbm_dump
from ganeum.preprocessing.feature_selection import MAX_SELECTED_COLUMNS
from ganeum.preprocessing.preprocessor import LearnerInputs
from ganeum.preprocessing.training_set import TrainingSet
from ganeum.runtime.arrays import FloatArray, IntArray
from ganeum.runtime.errors import UserError
from ganeum.runtime.serialization import json_field, record
from ganeum.stats.outliers import MAX_MAGNITUDE
from ganeum.tasks.base import SavedTask, Task

MAX_CATEGORY_LEVELS = 255  # A larger category is represented only by its target encoding.
MAX_WORK = 5_000_000_000  # rows times columns times trees


class BoostingVariant(NamedTuple):
    round_count: int
    booster_weights: tuple[float, ...]


def import_lightgbm() -> Any:
    """Import on demand, because it is slow and needs the system's OpenMP library."""
    try:
        import lightgbm
    except OSError as error:
        message = _(
            "Boosted trees need the OpenMP library, which is missing. Install it with "
            "`brew install libomp` on macOS, `sudo apt install libgomp1` on Debian or Ubuntu, or "
            "the Visual C++ Redistributable on Windows."
        )
        raise UserError(message) from error
    return lightgbm


@record(eq=False)
class BoostingPredictor(Predictor):
    saved_name = "trees"

    blocks: tuple[TreeBlock, ...] = json_field("blocks")
    # In [categories, numbers, derived scores].
    source_indices: IntArray = json_field("source_indices")
    task: SavedTask = json_field("class_count")

    def predict(self, inputs: LearnerInputs) -> FloatArray:
        x = _get_columns(inputs, self.source_indices)
        raw_scores = compute_raw_scores(self.blocks, x, self.task.raw_score_count)
        return self.task.loss.to_precise_outputs(raw_scores.T[None])

    def describe_stored_data(self) -> str:
        return _("The boosted trees keep cut points and leaf values, and no rows.")


@dataclass(frozen=True, eq=False)
class FittedBoosters:
    """Trees in LightGBM's memory. Converting them would take as long as a small fit."""

    boosters: tuple[Any, ...]
    variants: tuple[BoostingVariant, ...]
    source_indices: IntArray
    task: Task

    def predict(self, inputs: LearnerInputs) -> FloatArray:
        x = _get_columns(inputs, self.source_indices)
        raw_scores = np.zeros((len(self.variants), len(x), self.task.raw_score_count))
        round_counts = sorted({variant.round_count for variant in self.variants})
        for index, booster in enumerate(self.boosters):
            for start, stop in pairwise([0, *round_counts]):
                if start < booster.current_iteration() and len(x):  # It stops if no split remains.
                    scores = booster.predict(x, start, stop - start, raw_score=True, num_threads=1)
                    factors = [weights[index] * (count >= stop) for count, weights in self.variants]
                    raw_scores += np.multiply.outer(factors, scores.reshape(len(x), -1))
        return self.task.loss.to_precise_outputs(raw_scores.transpose(0, 2, 1))

    def select_variant(self, variant: int) -> BoostingPredictor:
        round_count, weights = self.variants[variant]
        blocks = tuple(
            replace(block, leaf_values=block.leaf_values * weight)
            for booster, weight in zip(self.boosters, weights, strict=True)
            if weight
            for block in convert_lightgbm_dump(booster.dump_model(round_count))
        )
        return BoostingPredictor(blocks, self.source_indices, self.task)


@dataclass(frozen=True, kw_only=True)
class BoostingLearner(Learner):
    key = "trees"
    aliases = (
        *("tree", "boosting", "boostedtrees", "gradientboosting"),
        *("gbm", "gbdt", "lgbm", "lightgbm", "트리"),
    )
    predictor_type = BoostingPredictor
    prior_blend_weight = 2.0

    round_counts: tuple[int, ...]  # of the first variants
    learning_rate: float
    max_leaf_count: int
    has_random_booster: bool

    @staticmethod
    def get_title() -> str:
        return _("boosted trees")

    @classmethod
    def is_too_slow(cls, size: ProblemSize) -> bool:
        return size.task.raw_score_count > MANY_CLASS_COUNT  # Each round has a tree for each score.

    @classmethod
    def configure(cls, name: str, size: ProblemSize) -> Self:
        import_lightgbm()
        trees_per_round = size.task.raw_score_count
        step_factor = min(max(trees_per_round / 3, 1) ** 0.7, 4)  # fewer, longer steps
        round_count = round((240 if size.is_tall else 120) / step_factor)
        divisors = (1,) if size.needs_single_variant else (8, 4, 2, 1)
        column_count = min(max(size.source_column_count, 20), MAX_SELECTED_COLUMNS)
        return cls(
            name=name,
            max_row_count=MAX_WORK // (column_count * trees_per_round * round_count),
            round_counts=tuple(round_count // divisor for divisor in divisors),
            learning_rate=0.1 * step_factor**0.5,
            max_leaf_count=63 if size.is_tall else 31,
            has_random_booster=not size.is_tall,
        )

    @property
    def variants(self) -> tuple[BoostingVariant, ...]:
        if not self.has_random_booster:
            return tuple(BoostingVariant(count, (1.0,)) for count in self.round_counts)
        averaged = (BoostingVariant(count, (0.5, 0.5)) for count in self.round_counts)
        single = (
            BoostingVariant(count, weights)
            for count in self.round_counts[-2:]
            for weights in ((1, 0), (0, 1))
        )
        return (*averaged, *single)

    def get_capacity_axis(self, has_text: bool) -> CapacityAxis:
        return CapacityAxis("trees", self.round_counts, 1)

    def fit(self, training_set: TrainingSet) -> FittedBoosters:
        lightgbm, inputs = import_lightgbm(), training_set.inputs
        source_indices = _select_sources(inputs)
        categories = list(range(np.count_nonzero(source_indices < inputs.features.codes.shape[1])))
        parameters = self._build_parameters(training_set, len(source_indices))
        x = _get_columns(inputs, source_indices)
        data = lightgbm.Dataset(
            x, training_set.y, categorical_feature=categories, params=parameters[0]
        )
        boosters = tuple(
            lightgbm.Booster(booster_parameters, data) for booster_parameters in parameters
        )
        del x  # LightGBM has its own binned copy, at one byte for each cell.
        for booster in boosters:
            for _round in range(self.round_counts[-1]):
                training_set.cancellation.raise_if_cancelled()
                booster.update()
        return FittedBoosters(boosters, self.variants, source_indices, training_set.task)

    def _build_parameters(
        self, training_set: TrainingSet, column_count: int
    ) -> list[dict[str, Any]]:
        task, row_count, is_small = training_set.task, len(training_set), self.has_random_booster
        shared = {
            "objective": task.loss.lightgbm_objective,
            "num_class": task.raw_score_count,
            "num_leaves": min(max(row_count // 40, 6), self.max_leaf_count),
            # The first Newton steps for a rare class can be huge.
            "max_delta_step": 0 if task.loss.is_quadratic else 10,
            "max_bin": min(max(4_000 // (column_count + 1), 31), 127) if is_small else 255,
            "min_data_in_bin": 1,
            "bin_construct_sample_cnt": 50_000,
            "min_data_per_group": min(max(row_count // 300, 10), 100),
            "max_cat_to_onehot": 8,
            "feature_pre_filter": False,
            "seed": training_set.seed % 2**31,
            "num_threads": 1,
            "force_row_wise" if row_count > 20_000 else "force_col_wise": True,
            "metric": "none",
            "verbosity": -1,
        }
        best_splits = {
            "learning_rate": self.learning_rate,
            "min_data_in_leaf": min(max(row_count // 60, 2), 8) if is_small else 20,
            "feature_fraction_bynode": 0.4 if is_small else 0.7,
            "lambda_l2": 1,
        }
        random_splits = {
            "learning_rate": 1.2 * self.learning_rate,
            "min_data_in_leaf": min(max(row_count // 100, 2), 5),
            "extra_trees": True,
        }
        return [shared | best_splits, shared | random_splits][: 1 + self.has_random_booster]


def _select_sources(inputs: LearnerInputs) -> IntArray:
    features, encoder = inputs.features, inputs.preprocessor.encoder
    category_count = features.codes.shape[1]
    indices = np.arange(category_count + features.numbers.shape[1] + inputs.derived_scores.shape[1])
    if (selection := inputs.preprocessor.feature_selection) is not None:
        indices = selection.source_indices
    specs = enumerate(features.category_specs)
    large_categories = [index for index, spec in specs if len(spec.levels) > MAX_CATEGORY_LEVELS]
    date_parts = features.date_part_indices.ravel()
    disabled_parts = date_parts[
        encoder.lower_bounds[date_parts] == encoder.upper_bounds[date_parts]
    ]
    return np.setdiff1d(indices, [*large_categories, *(category_count + disabled_parts)])


def _get_columns(inputs: LearnerInputs, source_indices: IntArray) -> FloatArray:
    """Return category codes, numbers and derived scores. Trees need no scaling or imputation."""
    features = inputs.features
    x = np.hstack([features.codes - UNSEEN_CODE, features.numbers, inputs.derived_scores])
    if len(source_indices) < x.shape[1]:
        x = x.take(source_indices, axis=1) if len(source_indices) else np.zeros((len(x), 1))
    return np.clip(x, -MAX_MAGNITUDE, MAX_MAGNITUDE, out=x)
