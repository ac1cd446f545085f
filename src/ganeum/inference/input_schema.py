"""`InputSchema`: the columns that a model reads, and what training saw of each."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from ganeum.datasets.features import MISSING_CODE, Features, FeatureSpec
from ganeum.i18n import _, ngettext
from ganeum.i18n.text import format_list
from ganeum.options.reading import ColumnKind
from ganeum.runtime.arrays import FloatArray
from ganeum.runtime.errors import UserError
from ganeum.runtime.serialization import json_field, record
from ganeum.stats.microaggregation import round_outward
from ganeum.stats.outliers import MAX_MAGNITUDE
from ganeum.tables.raw import RawTable
from ganeum.tables.table import find_name_index

MAX_OPTIONAL_FILL_RATE = 0.02
MAX_LISTED_COLUMNS = 20  # in a message, or in one row's flags


@record
class FeatureStatistics:
    fill_rate: float = json_field("fill_rate")  # the fraction of training rows that had a value
    minimum: float | None = json_field("minimum", default=None)  # for a date, in days since 1970
    maximum: float | None = json_field("maximum", default=None)

    @property
    def is_required(self) -> bool:
        """New rows may lack a column that was nearly always empty, such as overflowed text."""
        return self.fill_rate > MAX_OPTIONAL_FILL_RATE


@dataclass(frozen=True)
class ModelInput:
    """What a form needs to ask for one column's value."""

    name: str
    kind: ColumnKind
    levels: tuple[str, ...]  # a category's values, as the training file spells them
    low: float | None  # for a date, in days since 1970
    high: float | None
    has_missing_values: bool
    has_rare_levels: bool  # whether training had categories that `levels` omits
    option_separator: str  # If set, a cell lists any number of `levels`, separated by this.


class MatchedColumn(NamedTuple):
    spec: FeatureSpec
    statistics: FeatureStatistics
    cells: pl.Series  # from the new rows


@record
class InputSchema:
    # Of the training file, used or not, without the target.
    column_names: tuple[str, ...] = json_field("column_names")
    specs: tuple[FeatureSpec, ...] = json_field("specs")
    statistics: tuple[FeatureStatistics, ...] = json_field("statistics")  # one for each spec
    # A format 1 model learned the numbers that a workbook stores, such as 0.69 for 69%.
    ignores_number_formats: bool = json_field("ignores_number_formats", default=False)

    @staticmethod
    def from_training(column_names: tuple[str, ...], features: Features) -> InputSchema:
        columns = zip(features.specs, get_values_by_spec(features), strict=True)
        statistics = tuple(_compute_statistics(spec, values) for spec, values in columns)
        return InputSchema(column_names, features.specs, statistics)

    def describe_inputs(self) -> tuple[ModelInput, ...]:
        return tuple(
            ModelInput(
                spec.name,
                spec.kind,
                spec.level_labels,
                statistics.minimum,
                statistics.maximum,
                has_missing_values=statistics.fill_rate < 1,
                has_rare_levels=spec.has_rare_levels,
                option_separator=spec.format.option_separator,
            )
            for spec, statistics in zip(self.specs, self.statistics, strict=True)
        )

    def match_columns(self, table: RawTable) -> list[MatchedColumn]:
        """Match by name, ignoring case and spaces. A column matches at most one spec."""
        unmatched = {name: index for index, name in enumerate(table.column_names)}
        indices = {
            spec.name: unmatched.pop(spec.name) for spec in self.specs if spec.name in unmatched
        }
        pairs = list(zip(self.specs, self.statistics, strict=True))
        missing_names: list[str] = []
        for spec, statistics in pairs:
            if spec.name in indices or len(missing_names) > MAX_LISTED_COLUMNS:
                continue
            if (index := find_name_index(spec.name, list(unmatched))) is not None:
                indices[spec.name] = unmatched.pop(list(unmatched)[index])
            elif statistics.is_required:
                missing_names.append(spec.name)
        if missing_names:
            raise _build_missing_columns_error(missing_names, list(unmatched))
        return [
            MatchedColumn(spec, statistics, self._get_cells(table, indices.get(spec.name), spec))
            for spec, statistics in pairs
        ]

    def _get_cells(self, table: RawTable, index: int | None, spec: FeatureSpec) -> pl.Series:
        if index is None:
            return pl.repeat(None, len(table), dtype=pl.String, eager=True)
        return table.get_cells(
            index, spec.kind, spec.format, ignores_number_formats=self.ignores_number_formats
        )


def get_values_by_spec(features: Features) -> list[FloatArray]:
    """Return each spec's numbers, day numbers, category codes or word counts.

    A multiple-choice column gives the code 0 if a row has any known option.
    """
    # A date has several columns. Reversal makes the first, the day number, win.
    values = dict(zip(features.number_names[::-1], features.numbers.T[::-1], strict=True))
    values |= zip((spec.name for spec in features.category_specs), features.codes.T, strict=True)
    word_counts = (np.diff(text.row_words.indptr) for text in features.texts)
    values |= zip(features.text_names, word_counts, strict=True)
    for spec in features.specs:
        if spec.is_multiple_choice:
            is_option = [name == spec.name for name in features.number_names]
            values[spec.name] = np.where(
                features.numbers[:, is_option].any(axis=1), 0, MISSING_CODE
            )
    return [values[spec.name] for spec in features.specs]


def _compute_statistics(spec: FeatureSpec, values: FloatArray) -> FeatureStatistics:
    present = values[~np.isnan(values)]
    if spec.kind == "category":
        return FeatureStatistics(float(np.mean(values != MISSING_CODE)))
    if spec.kind == "text" or not len(present):
        return FeatureStatistics(float(np.mean(values > 0)))
    minimum, maximum = round_outward(
        *np.clip([present.min(), present.max()], -MAX_MAGNITUDE, MAX_MAGNITUDE)
    )
    return FeatureStatistics(len(present) / len(values), float(minimum), float(maximum))


def _build_missing_columns_error(missing_names: list[str], other_names: list[str]) -> UserError:
    message = ngettext(
        "The model needs the column {names}, which the new rows lack.",
        "The model needs the columns {names}, which the new rows lack.",
        len(missing_names),
    ).format(names=format_list(missing_names, MAX_LISTED_COLUMNS))
    if other_names:
        others = _("Their other columns are {names}.")
        message += " " + others.format(names=format_list(other_names, MAX_LISTED_COLUMNS))
    return UserError(message)
