"""No test row influences the fitting or the selection of the model that predicts it."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ganeum
from ganeum.datasets.dataset import Dataset
from ganeum.datasets.features import Features, build_features
from ganeum.ensemble.cross_validation import FitContext, run_cross_validation
from ganeum.runtime.progress import ignore_progress
from ganeum.splitters.nested import NestedSplitter
from ganeum.splitters.rolling_origin import RollingOriginSplitter
from ganeum.stats.decisions import Objective
from ganeum.stats.metrics import ACCURACY
from ganeum.stats.thresholds import Costs
from ganeum.tables.reading import read_table
from ganeum.tasks import BinaryTask

TASK = BinaryTask(("low", "high"))


def build_featureless_dataset(row_count, seed, has_groups=False):
    generator = np.random.default_rng(seed)
    features = Features((), np.empty((row_count, 0)), np.empty((row_count, 0), int))
    groups = generator.integers(max(row_count // 4, 3), size=row_count) if has_groups else None
    times = generator.integers(row_count, size=row_count).astype(float)
    y = generator.integers(2, size=row_count).astype(float)
    return Dataset(features, y, TASK, groups, times)


@given(st.sampled_from([30, 240, 900, 4_000, 9_000, 60_000]), st.integers(0, 99), st.booleans())
def test_training_and_validation_exclude_the_test_groups(row_count, seed, has_groups):
    dataset = build_featureless_dataset(row_count, seed, has_groups)
    plan = NestedSplitter(seed).split(dataset)
    groups = np.arange(row_count) if dataset.groups is None else dataset.groups
    assert plan.folds
    for fold in plan.folds:
        test_groups = groups[plan.get_predicted_indices(fold.test)]
        is_test_group = np.bincount(test_groups, minlength=row_count) > 0
        assert is_test_group.any()
        for request in (fold.test, *fold.validation):
            assert not is_test_group[groups[plan.get_training_indices(request)]].any()
        for request in fold.validation:
            assert not is_test_group[groups[plan.get_predicted_indices(request)]].any()
            assert request.predicted_part not in request.training_parts


@given(st.sampled_from([30, 240, 4_000, 60_000]), st.integers(0, 99))
def test_rolling_origin_trains_and_validates_on_earlier_rows(row_count, seed):
    dataset = build_featureless_dataset(row_count, seed)
    plan = RollingOriginSplitter().split(dataset)
    assert plan.folds
    for fold in plan.folds:
        start_time = dataset.times[plan.get_predicted_indices(fold.test)].min()
        assert dataset.times[plan.get_training_indices(fold.test)].max() < start_time
        for request in fold.validation:
            assert dataset.times[plan.get_predicted_indices(request)].max() < start_time


def test_five_nested_folds_share_fifteen_fits():
    plan = NestedSplitter(0).split(build_featureless_dataset(1_000, 0))
    requests = [request for fold in plan.folds for request in (fold.test, *fold.validation)]
    assert len({request.training_parts for request in requests}) == 15


def test_changing_the_test_labels_leaves_that_folds_model_unchanged():
    frame = ganeum.example("cafeteria").with_columns(day=pl.int_range(240).mod(40).cast(str) + "d")
    y = (frame["leftovers"] == "high").to_numpy().astype(float)
    dataset = Dataset(build_features(read_table(frame.drop("leftovers")).columns), y, TASK)
    plan = NestedSplitter(0).split(dataset)
    plan = replace(plan, parts=plan.parts[:1], folds=plan.folds[:5])
    is_test = plan.parts[0] == 2
    context = FitContext(Objective(ACCURACY, Costs(3, 1)), 0, None, ignore_progress)
    original = run_cross_validation(plan, dataset, context, "")
    flipped_dataset = replace(dataset, y=np.where(is_test, 1 - y, y))
    flipped = run_cross_validation(plan, flipped_dataset, context, "")
    assert flipped.fold_selections[2] == original.fold_selections[2]
    original_values, flipped_values = original.predictions[0].values, flipped.predictions[0].values
    assert np.array_equal(flipped_values[is_test], original_values[is_test])
    assert not np.allclose(flipped_values[~is_test], original_values[~is_test])


@pytest.mark.parametrize("seed", range(2))
def test_shuffled_labels_do_not_beat_the_baseline(seed):
    frame = ganeum.example("cafeteria").with_columns(pl.col("leftovers").shuffle(seed))
    result = ganeum.evaluate(frame, "leftovers")
    assert not result.beats_baseline
    assert result.ceiling is None
    assert "no_signal" in [finding.code for finding in result.findings]


def test_result_does_not_depend_on_the_job_count():
    frame = ganeum.example("iris")
    serial, parallel = (
        ganeum.evaluate(frame, "species", details=True, jobs=jobs) for jobs in (1, 3)
    )
    assert serial.to_json() == parallel.to_json()
