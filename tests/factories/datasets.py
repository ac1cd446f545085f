"""Datasets built from arrays, and a single holdout fit on them."""

import numpy as np
import polars as pl

from ganeum.datasets.dataset import Dataset
from ganeum.datasets.features import build_features
from ganeum.ensemble.fitting import FitJob, fit_and_predict_jobs
from ganeum.learners.portfolio import build_portfolio
from ganeum.preprocessing.training_set import build_training_set
from ganeum.tables.table import Column
from ganeum.tasks import BinaryTask, MulticlassTask, RegressionTask


def build_task(class_count):
    """A `class_count` of 0 gives regression."""
    task_type = {0: RegressionTask, 2: BinaryTask}.get(class_count, MulticlassTask)
    return task_type(tuple(map(str, range(class_count))))


def build_column(name, values):
    """Strings are categories, unless `name` starts with "text"."""
    values = pl.Series(name, values)
    if values.dtype == pl.String:
        return Column(name, "text" if name.startswith("text") else "category", values)
    if values.dtype.is_temporal():
        return Column(name, "date", values.cast(pl.Datetime("us")))
    return Column(name, "number", values.cast(pl.Float64).fill_nan(None))


def build_dataset(y, class_count=0, x=None, groups=None, times=None, **columns):
    """The features are `columns`, followed by the columns of the matrix `x`."""
    if x is not None:
        columns |= {f"x{index}": values for index, values in enumerate(x.T)}
    features = build_features([build_column(name, values) for name, values in columns.items()])
    return Dataset(features, np.asarray(y, float), build_task(class_count), groups, times)


def build_mixed_dataset(class_count, row_count=150):
    """Include numbers with missing values, a small and a large category, a date and text."""
    generator = np.random.default_rng(class_count)
    x = generator.normal(size=(row_count, 3))
    amounts = np.exp(x[:, 0] + x[:, 1] * x[:, 2] / 2)
    y = amounts.argsort().argsort() * class_count // row_count if class_count else amounts
    x[generator.random(x.shape) < 0.05] = np.nan
    return build_dataset(
        y,
        class_count,
        x,
        color=generator.choice(["red", "green", "blue"], row_count),
        shop=generator.integers(0, 40, row_count).astype(str),
        day=np.datetime64("2020-01-01") + generator.integers(0, 900, row_count).astype("m8[D]"),
        text=[" ".join(generator.choice(["좋아요", "별로", "fine", "so so"], 3)) for _ in y],
    )


def predict_holdout(dataset, test_row_count, models=None, job_count=1):
    """Return each learner's outputs for the last `test_row_count` rows, fitted on the others."""
    row_indices = np.arange(len(dataset))
    job = FitJob(row_indices[:-test_row_count], row_indices[-test_row_count:], seed=0)
    learners = build_portfolio(dataset, models).learners
    return fit_and_predict_jobs(dataset, learners, [job], job_count)[0]


def encode_holdout(dataset, test_row_count):
    """Return the training and test matrices that the learners of `predict_holdout` receive."""
    row_indices = np.arange(len(dataset))
    training_set = build_training_set(dataset.take(row_indices[:-test_row_count]), 0)
    test_features = dataset.features.take(row_indices[-test_row_count:])
    return training_set.inputs.matrix, training_set.preprocessor.transform(test_features).matrix
