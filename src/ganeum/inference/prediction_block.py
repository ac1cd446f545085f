"""`PredictionBlock`: some input rows with their predictions, and the table that shows them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np
import polars as pl

from ganeum.i18n import _
from ganeum.inference.input_schema import MatchedColumn
from ganeum.runtime.output_kinds import OutputKind
from ganeum.stats.predictions import Predictions
from ganeum.tables.raw import RawTable
from ganeum.tables.sheet_cells import ColumnNotation
from ganeum.tables.table import ColumnFormat
from ganeum.tables.writers import OutputBlock, read_written_header

PROBABILITY_FORMAT = "0.0%"
SIGNIFICANT_DIGITS = 4  # that a workbook shows of a typical predicted number
MAX_DECIMAL_COUNT = 10


@dataclass(frozen=True, eq=False)
class PredictionBlock:
    source: RawTable
    predictions: Predictions
    flags: pl.Series  # (rows,) the cells that the model cannot rely on, as text, or null
    labels: tuple[str, ...]
    matched_columns: Sequence[MatchedColumn] = ()
    formats: Sequence[ColumnFormat] = ()  # with which each of `matched_columns` was parsed
    target_name: str = ""

    def to_frame(self) -> pl.DataFrame:
        """Return the input's columns, `prediction`, one `p_<label>` for each label, and `flags`."""
        values, classes = self.predictions.values, self.predictions.labels
        predicted = values[:, 0] if classes is None else pl.Series(self.labels).gather(classes)
        added = {"prediction": pl.Series(predicted)}
        for class_index, label in enumerate(self.labels):
            added[f"p_{label}"] = pl.Series(values[:, class_index])
        added["flags"] = self.flags
        input_columns = {}
        for name, column in zip(self.source.column_names, self.source.columns, strict=True):
            while name in added or name in input_columns:  # Scripts rely on the added names.
                name += " (input)"
            input_columns[name] = column
        return pl.DataFrame(input_columns | added)

    def to_output_block(self) -> OutputBlock:
        """Return `to_frame()`, with what a workbook needs to show each column."""
        notations = self._describe_input_columns()
        if self.labels:
            notations.append(ColumnNotation())
            notations += [ColumnNotation(number_format=PROBABILITY_FORMAT)] * len(self.labels)
        else:
            notations.append(ColumnNotation(number_format=self._choose_number_format()))
        return OutputBlock(self.to_frame(), [*notations, ColumnNotation()])

    def _describe_input_columns(self) -> list[ColumnNotation]:
        if self.source.stored_cells is not None:
            return [ColumnNotation(stored_cells=cells) for cells in self.source.stored_cells]
        by_identity = {  # A matched column's name may differ from the source's in case.
            id(column.cells): ColumnNotation(column.spec.kind, column_format)
            for column, column_format in zip(self.matched_columns, self.formats, strict=True)
        }
        # The model does not store the target's format, so assume the decimal mark of the others.
        has_comma = any(column_format.decimal_mark == "," for column_format in self.formats)
        target_format = ColumnFormat(decimal_mark="," if has_comma else ".")
        by_name = {} if self.labels else {self.target_name: ColumnNotation("number", target_format)}
        return [
            by_identity.get(id(cells)) or by_name.get(name) or ColumnNotation()
            for name, cells in zip(self.source.column_names, self.source.columns, strict=True)
        ]

    def _choose_number_format(self) -> str:
        typical_value = float(np.median(np.abs(self.predictions.values))) or 1.0
        decimal_count = SIGNIFICANT_DIGITS - 1 - int(np.floor(np.log10(typical_value)))
        if decimal_count > MAX_DECIMAL_COUNT:
            return "0.000E+00"
        return "#,##0" if decimal_count < 0 else f"0.{'0' * decimal_count}".rstrip(".")


def _is_predictions_file(file: BinaryIO) -> bool:
    """The header must end with exactly the added columns, so a column appended later is safe."""
    names = read_written_header(file)
    *probability_names, last_name = names[names.index("prediction", 1) + 1 :]
    return last_name == "flags" and all(name.startswith("p_") for name in probability_names)


PREDICTIONS_FILE = OutputKind(lambda: _("an unedited predictions file"), _is_predictions_file)
