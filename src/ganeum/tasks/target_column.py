"""`TargetColumn`: the column to predict, with what the user specified about it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from ganeum.i18n import _
from ganeum.options.dataset import POSITIVE
from ganeum.options.spec import OptionSpec
from ganeum.runtime.arrays import FloatArray, IntArray
from ganeum.runtime.errors import UserError
from ganeum.tables.normalization import normalize_labels
from ganeum.tables.table import Column


@dataclass(frozen=True, eq=False)
class LabelCounts:
    labels: list[str]  # sorted by value, so that neither spelling nor row order changes a result
    codes: IntArray  # (rows,) indices into `labels`
    counts: IntArray  # (labels,)
    frequent_indices: IntArray  # the labels that have the minimum number of rows

    def get_labels(self, label_indices: IntArray) -> tuple[str, ...]:
        return tuple(self.labels[index] for index in label_indices)

    def encode_rows(self, label_indices: IntArray) -> FloatArray:
        """Return each row's position in `label_indices`, or NaN if its label is not among them."""
        positions = np.full(len(self.labels), np.nan)
        positions[label_indices] = np.arange(len(label_indices))
        return positions[self.codes]


@dataclass(frozen=True, eq=False)
class TargetColumn:
    column: Column  # without missing values
    line_numbers: IntArray
    requested_family: str | None  # the `task` option
    requested_positive: str | None
    min_label_count: int  # Rows with a rarer label are dropped.

    @cached_property
    def label_counts(self) -> LabelCounts:
        rows = pl.DataFrame({"label": self.column.get_labels(), "value": self.column.values})
        distinct = rows.unique("label")
        if self.column.values.dtype == pl.String:
            distinct = distinct.with_columns(value=normalize_labels(distinct["label"]))
        labels = distinct.sort("value", "label")["label"]
        codes = rows["label"].replace_strict(labels, range(len(labels)), return_dtype=pl.Int64)
        counts = np.bincount(codes.to_numpy())
        frequent_indices = np.flatnonzero(counts >= self.min_label_count)
        return LabelCounts(labels.to_list(), codes.to_numpy(), counts, frequent_indices)

    def reject_positive_label(self) -> None:
        if self.requested_positive is not None:
            raise build_binary_only_error(POSITIVE)


def build_binary_only_error(option: OptionSpec[Any]) -> UserError:
    message = _("{option} applies only to a binary target (two labels).")
    return UserError(message.format(option=option))
