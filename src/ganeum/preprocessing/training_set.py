"""`TrainingSet`: the preprocessed training rows of one fit."""

from dataclasses import dataclass, replace

import numpy as np

from ganeum.datasets.dataset import Dataset
from ganeum.preprocessing.encoder import fit_encoder
from ganeum.preprocessing.feature_selection import MAX_SELECTED_COLUMNS, select_features
from ganeum.preprocessing.preprocessor import LearnerInputs, Preprocessor
from ganeum.preprocessing.target_encoding import fit_target_encoders
from ganeum.preprocessing.text_model import (
    compute_max_text_rows,
    cross_fit_text_scores,
    fit_text_model,
)
from ganeum.runtime.arrays import FloatArray
from ganeum.runtime.cancellation import CancellationToken
from ganeum.splitters.validation import assign_cross_fitting_parts
from ganeum.stats.sampling import sample_indices
from ganeum.tasks import Task

# Medians and correlations are estimated on a sample of this many cells.
SAMPLE_CELL_COUNT, MIN_SAMPLE_ROW_COUNT = 2_000_000, 2_000
MIN_LEVEL_FREQUENCY = 0.005  # Rarer levels of a large category get only a target encoding.
CROSS_FITTING_PART_COUNT = 5


@dataclass(frozen=True, eq=False)
class TrainingSet:
    dataset: Dataset
    inputs: LearnerInputs
    y: FloatArray  # from `Task.standardize_target`
    seed: int
    cancellation: CancellationToken  # Long fits poll it.

    def __len__(self) -> int:
        return len(self.dataset)

    @property
    def task(self) -> Task:
        return self.dataset.task

    @property
    def preprocessor(self) -> Preprocessor:
        return self.inputs.preprocessor

    @property
    def target_matrix(self) -> FloatArray:
        return self.task.to_target_matrix(self.y)

    def subsample(self, max_row_count: int) -> TrainingSet:
        if len(self) <= max_row_count:
            return self
        indices = sample_indices(len(self), max_row_count, self.seed)
        dataset, inputs = self.dataset.take(indices), self.inputs.take(indices)
        return replace(self, dataset=dataset, inputs=inputs, y=self.y[indices])


def build_training_set(
    dataset: Dataset, seed: int, cancellation: CancellationToken | None = None
) -> TrainingSet:
    """Fit a preprocessor on `dataset`, which holds training rows only, and apply it."""
    if (max_row_count := compute_max_text_rows(dataset.features)) < len(dataset):
        dataset = dataset.take(sample_indices(len(dataset), max_row_count, seed))
    features = dataset.features
    sample_size = max(SAMPLE_CELL_COUNT // len(features.specs), MIN_SAMPLE_ROW_COUNT)
    sampled_features = features.take(sample_indices(len(dataset), sample_size, seed))
    encoder = fit_encoder(sampled_features, min_level_frequency=MIN_LEVEL_FREQUENCY)
    y, target_center, target_scale = dataset.task.standardize_target(dataset.y)

    target_encoders, scores = fit_target_encoders(dataset, y, CROSS_FITTING_PART_COUNT, seed)
    text_model = terms = None
    if features.texts:
        text_model, terms = fit_text_model(dataset)
        parts = assign_cross_fitting_parts(dataset, CROSS_FITTING_PART_COUNT, seed)
        scores = np.hstack([scores, cross_fit_text_scores(dataset, terms, parts)])
    preprocessor = Preprocessor(
        encoder,
        target_encoders,
        text_model,
        score_centers=scores.mean(axis=0),
        score_scales=np.where(scores.std(axis=0) > 1e-6, scores.std(axis=0), 1.0),
        target_center=target_center,
        target_scale=target_scale,
    )
    inputs = LearnerInputs(preprocessor, features, scores, terms)
    training_set = TrainingSet(dataset, inputs, y, seed, cancellation or CancellationToken())
    if preprocessor.column_count > MAX_SELECTED_COLUMNS:
        sample_size = max(4 * SAMPLE_CELL_COUNT // preprocessor.column_count, MIN_SAMPLE_ROW_COUNT)
        sample = training_set.subsample(sample_size)
        selection = select_features(sample.inputs.matrix, sample.target_matrix, encoder, features)
        inputs.preprocessor = replace(preprocessor, feature_selection=selection)
    return training_set
