"""Fits are deterministic, finite and cancellable, and never read the labels that they predict."""

import pickle
import subprocess
import sys
import threading
from dataclasses import dataclass, field, replace

import numpy as np
import pytest
from factories.datasets import build_dataset, build_mixed_dataset, predict_holdout
from factories.models import get_supported_keys
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from ganeum.ensemble.ensemble import predict_in_chunks
from ganeum.ensemble.fitting import FitJob, fit_and_predict_jobs, fit_ensemble
from ganeum.ensemble.selection import ModelSelection
from ganeum.learners.baseline import BaselineLearner
from ganeum.learners.portfolio import build_portfolio
from ganeum.runtime.cancellation import OperationCancelled

ALL_TASKS = pytest.mark.parametrize("class_count", [0, 2, 4])
EXTREME_NUMBERS = [0.0, 1.0, -3.0, np.nan, 1e-300, 1e-30, 1e30, 1.7e308, -1.7e308]
TIMEOUT_SECONDS = 30


def assert_valid_outputs(outputs, row_count, class_count):
    for name, values in outputs.items():
        assert values.shape[1:] == (row_count, class_count or 1), name
        assert np.isfinite(values).all(), name
        if class_count:
            assert (values >= 0).all(), name
            np.testing.assert_allclose(values.sum(axis=2), 1, atol=1e-5, err_msg=name)


@ALL_TASKS
def test_outputs_depend_on_neither_job_count_nor_test_labels(class_count):
    dataset = build_mixed_dataset(class_count)
    expected = predict_holdout(dataset, 30)
    assert_valid_outputs(expected, 30, class_count)
    np.testing.assert_equal(predict_holdout(dataset, 30, job_count=3), expected)
    unlabeled = replace(dataset, y=np.append(dataset.y[:-30], np.full(30, np.nan)))
    np.testing.assert_equal(predict_holdout(unlabeled, 30), expected)


def test_outputs_of_a_job_depend_on_neither_other_jobs_nor_pickling():
    dataset = build_mixed_dataset(2)
    learners = build_portfolio(dataset).learners
    jobs = [FitJob(np.arange(start, start + 60), np.arange(100, 150), start) for start in range(4)]
    events = []
    batched = fit_and_predict_jobs(dataset, learners, jobs, 2, events.append, "Fitting")
    single = fit_and_predict_jobs(*pickle.loads(pickle.dumps((dataset, learners, jobs[2:3]))), 1)
    np.testing.assert_equal(single[0], batched[2])
    progress = [(event.completed, event.total) for event in events if event.stage == "Fitting"]
    assert progress == [(count, 4) for count in range(5)]


@ALL_TASKS
@pytest.mark.parametrize("variant", [0, -1])
def test_ensemble_keeps_the_selected_variant_and_predicts_rows_independently(class_count, variant):
    dataset = build_mixed_dataset(class_count)
    models = get_supported_keys(dataset.task)
    all_variants = predict_holdout(dataset, 30, models)
    variants = {name: variant % len(outputs) for name, outputs in all_variants.items()}
    selection = ModelSelection(
        "blend", variants, dict.fromkeys(variants, 1 / len(variants)), dataset.task.blend_exponent
    )
    learners = build_portfolio(dataset, models).learners
    ensemble = fit_ensemble(dataset.take(np.arange(120)), learners, selection, seed=0)
    (member,) = ensemble.members

    def predict_rows(row_indices):
        fitted = dataset.task, member.preprocessor, member.predictors
        return predict_in_chunks(*fitted, dataset.features, row_indices)

    batched, single = predict_rows(np.arange(120, 150)), predict_rows(np.array([127]))
    assert batched.keys() == all_variants.keys()
    for name, outputs in batched.items():
        np.testing.assert_allclose(outputs, all_variants[name][[variant]], atol=1e-6, err_msg=name)
        np.testing.assert_allclose(single[name], outputs[:, 7:8], atol=1e-9, err_msg=name)
    assert_valid_outputs(predict_rows(np.arange(0)), 0, class_count)
    blended = ensemble.predict(dataset.features.take(np.arange(120, 150))).values
    np.testing.assert_allclose(blended, selection.blend_outputs(all_variants), atol=1e-6)
    assert "120 training rows" in " ".join(ensemble.describe_stored_data())
    assert "vocabulary" in " ".join(ensemble.describe_stored_data())


@settings(max_examples=60)
@given(st.data())
def test_outputs_are_finite_for_any_table(data):
    row_count, class_count = data.draw(st.integers(5, 12)), data.draw(st.sampled_from([0, 2, 3]))

    def draw_cells(choices):
        return data.draw(st.lists(st.sampled_from(choices), min_size=row_count, max_size=row_count))

    columns = {
        "x": data.draw(arrays(float, (row_count, 2), elements=st.sampled_from(EXTREME_NUMBERS))),
        "word": [*draw_cells(["a", "b", "c", None])[1:], "a"],
        "text": [*draw_cells(["", "가 나", "!", None])[1:], ""],
    }
    used_names = data.draw(st.sets(st.sampled_from(list(columns)), min_size=1))
    y = draw_cells(range(class_count) if class_count else [0.0, 1.0, 1e-200, 1e100, -1e100])
    dataset = build_dataset(y, class_count, **{name: columns[name] for name in sorted(used_names)})
    models = get_supported_keys(dataset.task)
    assert_valid_outputs(predict_holdout(dataset, 2, models), 2, class_count)


@dataclass(frozen=True, kw_only=True)
class NonTerminatingLearner(BaselineLearner):
    started: threading.Event = field(default_factory=threading.Event)
    cancelled: threading.Event = field(default_factory=threading.Event)

    def fit(self, training_set):
        self.started.set()
        try:
            while not self.cancelled.wait(0.001):
                training_set.cancellation.raise_if_cancelled()
        except OperationCancelled:
            self.cancelled.set()
            raise


def test_an_exception_in_the_progress_listener_cancels_running_fits():
    learner = NonTerminatingLearner(name="non-terminating", max_row_count=100)
    learners = [learner, BaselineLearner(name="baseline", max_row_count=100)]

    def interrupt_after_first_fit(event):
        if event.completed and learner.started.wait(TIMEOUT_SECONDS):
            raise KeyboardInterrupt

    job = FitJob(np.arange(100), np.arange(100, 150), 0)
    with pytest.raises(KeyboardInterrupt):
        fit_and_predict_jobs(build_mixed_dataset(2), learners, [job], 2, interrupt_after_first_fit)
    was_cancelled = learner.cancelled.wait(TIMEOUT_SECONDS)
    learner.cancelled.set()  # End the thread even if the test fails.
    assert was_cancelled


def test_built_in_learners_import_neither_scikit_learn_nor_pandas():
    script = """
import sys
sys.modules.update(sklearn=None, pandas=None)
import numpy as np, ganeum
x = np.arange(12.0)
ganeum.evaluate({"x": x * 7 % 12 / 5, "y": x % 2}, "y").model
assert "scipy.stats" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
