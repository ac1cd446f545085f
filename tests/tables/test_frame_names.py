"""A pandas index becomes a column, and unnamed columns are matched by position."""

import io
from datetime import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest

from ganeum.tables.reading import read_blocks, read_table

MONTHS = [datetime(2024, month, 1) for month in (1, 2, 3)]
MATRIX = np.arange(20.0).reshape(5, 4) ** 2 % 17 + 0.5
CONVERTERS = {
    "numpy": np.array,
    "pandas": pd.DataFrame,
    "polars": pl.DataFrame,
    "csv": lambda matrix: io.BytesIO(pl.DataFrame(matrix).write_csv(include_header=False).encode()),
}


@pytest.mark.parametrize(
    ("index", "names"),
    [
        (pd.DatetimeIndex(MONTHS), ("date", "y")),
        (pd.period_range("2024-01", periods=3, freq="M", name="month"), ("month", "y")),
        (
            pd.MultiIndex.from_arrays([list("aab"), MONTHS], names=["store", None]),
            ("store", "date", "y"),
        ),
        (pd.Index([7, 3, 5]), ("y",)),
        (pd.Index([1, 2, 3], name="y"), ("y",)),
    ],
)
def test_named_and_date_indexes_are_columns(index, names):
    frame = pd.DataFrame({"y": [1, 2, 3]}, index=index)
    table = read_table(frame)
    assert (table.column_names, list(frame.columns)) == (names, ["y"])
    assert len(names) == 1 or table.columns[-2].values.to_list() == MONTHS


@pytest.mark.parametrize("training_source", CONVERTERS)
@pytest.mark.parametrize("target_index", [0, 3])
def test_unnamed_columns_are_matched_by_position(training_source, target_index):
    names = list(read_table(CONVERTERS[training_source](MATRIX)).column_names)
    target_name = names.pop(target_index)
    features = np.delete(MATRIX, target_index, axis=1)
    for convert in CONVERTERS.values():
        for matrix in (MATRIX, features):
            (block,) = read_blocks(convert(matrix), expected_names=names, target_name=target_name)
            actual = [block.get_column(name).cast(pl.Float64).to_list() for name in names]
            assert actual == features.T.tolist()


def test_selected_numbered_columns_keep_their_names():
    frame = pd.DataFrame(MATRIX)[[1, 2]]
    (block,) = read_blocks(frame, expected_names=["1", "2", "3"], target_name="0")
    assert block.column_names == ("1", "2")
