"""Conversion of typed columns to arrays. It is row-wise: `preprocessing` does all the fitting."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from ganeum.datasets.text import TokenizedText, tokenize_text
from ganeum.options.reading import ColumnKind
from ganeum.runtime.arrays import FloatArray, IntArray
from ganeum.runtime.serialization import json_field, record
from ganeum.tables.multiple_choice import split_options
from ganeum.tables.normalization import map_distinct_values, normalize_labels
from ganeum.tables.table import Column, ColumnFormat

MISSING_CODE, UNSEEN_CODE = -1, -2  # category codes below the known levels
DATE_PARTS = ("days", "season_sin", "season_cos", "weekday", "hour")


@record
class FeatureSpec:
    """What is needed to parse and encode a column as it was in training."""

    name: str = json_field("name")
    kind: ColumnKind = json_field("kind")
    format: ColumnFormat = json_field("format")
    levels: tuple[str, ...] = json_field("levels", default=())  # normalised; the index is the code
    # As the file spells them.
    level_labels: tuple[str, ...] = json_field("level_labels", default=())
    has_rare_levels: bool = json_field("has_rare_levels", default=False)  # omitted from `levels`

    @property
    def is_multiple_choice(self) -> bool:
        """Whether `levels` are options, of which a cell lists any number."""
        return bool(self.format.option_separator)

    @property
    def is_single_category(self) -> bool:
        """Whether it fills a column of `Features.codes`."""
        return self.kind == "category" and not self.is_multiple_choice

    @property
    def number_count(self) -> int:
        """How many columns of `Features.numbers` it fills."""
        if self.is_multiple_choice:
            return len(self.levels)
        return {"number": 1, "date": len(DATE_PARTS)}.get(self.kind, 0)


@dataclass(frozen=True, eq=False)
class Features:
    specs: tuple[FeatureSpec, ...]
    numbers: FloatArray  # (rows, numbers, date parts and option indicators), NaN where missing
    codes: IntArray  # (rows, categories)
    texts: tuple[TokenizedText, ...] = ()

    def __len__(self) -> int:
        return len(self.numbers)

    @property
    def number_names(self) -> list[str]:
        """The source column of each column of `numbers`."""
        return [spec.name for spec in self.specs for _ in range(spec.number_count)]

    @property
    def date_part_indices(self) -> IntArray:
        """The (dates, parts) column indices in `numbers`."""
        date_names = {spec.name for spec in self.specs if spec.kind == "date"}
        indices = np.flatnonzero([name in date_names for name in self.number_names])
        return indices.reshape(-1, len(DATE_PARTS))

    @property
    def category_specs(self) -> list[FeatureSpec]:
        """The spec of each column of `codes`."""
        return [spec for spec in self.specs if spec.is_single_category]

    @property
    def text_names(self) -> list[str]:
        """The source column of each of `texts`."""
        return [spec.name for spec in self.specs if spec.kind == "text"]

    def take(self, row_indices: IntArray) -> Features:
        texts = tuple(text.take(row_indices) for text in self.texts)
        return Features(self.specs, self.numbers[row_indices], self.codes[row_indices], texts)

    def permute_columns(self, names: Collection[str], row_order: IntArray) -> Features:
        """Return a copy in which only the columns `names` are reordered by `row_order`."""
        numbers, codes = self.numbers.copy(), self.codes.copy()
        is_permuted = [name in names for name in self.number_names]
        numbers[:, is_permuted] = numbers[:, is_permuted][row_order]
        is_permuted = [spec.name in names for spec in self.category_specs]
        codes[:, is_permuted] = codes[:, is_permuted][row_order]
        named_texts = zip(self.text_names, self.texts, strict=True)
        texts = tuple(text.take(row_order) if name in names else text for name, text in named_texts)
        return Features(self.specs, numbers, codes, texts)


def build_features(columns: Sequence[Column]) -> Features:
    specs = tuple(_build_spec(column) for column in columns)
    return build_features_from_specs(specs, [column.values for column in columns])


def build_features_from_specs(
    specs: tuple[FeatureSpec, ...], columns: Sequence[pl.Series]
) -> Features:
    """`columns` holds the parsed values for each spec, of which there is at least one."""
    numbers: list[FloatArray] = []
    codes: list[IntArray] = []
    texts: list[TokenizedText] = []
    for spec, values in zip(specs, columns, strict=True):
        match spec.kind:
            case "number":
                numbers.append(values.to_numpy())
            case "date":
                numbers += _compute_date_parts(values)
            case "category" if spec.is_multiple_choice:
                numbers += list(_encode_options(spec, values))
            case "category":
                codes.append(_encode_levels(spec, values))
            case "text":
                texts.append(tokenize_text(values))
    row_count = len(columns[0])
    return Features(
        specs,
        np.stack(numbers, axis=1) if numbers else np.empty((row_count, 0)),
        np.stack(codes, axis=1) if codes else np.empty((row_count, 0), np.int32),
        tuple(texts),
    )


def _build_spec(column: Column) -> FeatureSpec:
    if column.kind != "category":
        return FeatureSpec(column.name, column.kind, column.format)
    labels = column.values.drop_nulls().unique().cast(pl.String)
    if column.format.option_separator:
        labels = split_options(labels, column.format).explode().drop_nulls().unique()
    keys = normalize_labels(labels, is_case_sensitive=column.format.is_case_sensitive)
    levels = pl.DataFrame({"key": keys, "label": labels}).drop_nulls().sort("key", "label")
    levels = levels.unique("key", keep="first", maintain_order=True)
    return FeatureSpec(
        column.name, "category", column.format, tuple(levels["key"]), tuple(levels["label"])
    )


def _encode_levels(spec: FeatureSpec, values: pl.Series) -> IntArray:
    def look_up_codes(labels: pl.Series) -> pl.Series:
        keys = normalize_labels(labels, is_case_sensitive=spec.format.is_case_sensitive)
        known = pl.Series([None, *spec.levels], dtype=pl.String)
        codes = range(MISSING_CODE, len(spec.levels))
        return keys.replace_strict(known, codes, default=UNSEEN_CODE, return_dtype=pl.Int32)

    return map_distinct_values(values, look_up_codes).to_numpy()


def _encode_options(spec: FeatureSpec, values: pl.Series) -> FloatArray:
    """Return the (options, rows) indicators. An unknown option is ignored."""
    options = pl.DataFrame({"option": split_options(values, spec.format)}).with_row_index()
    options = options.explode("option").drop_nulls()
    codes, row_indices = _encode_levels(spec, options["option"]), options["index"].to_numpy()
    indicators = np.zeros((len(spec.levels), len(values)))
    indicators[codes[codes >= 0], row_indices[codes >= 0]] = 1
    return indicators


def _compute_date_parts(dates: pl.Series) -> list[FloatArray]:
    days = dates.dt.epoch("s").cast(pl.Float64).to_numpy() / 86_400
    angle = 2 * np.pi * days / 365.2425
    return [days, np.sin(angle), np.cos(angle), (np.floor(days) + 3) % 7, 24 * (days % 1)]
