"""`Model`: a trained ensemble with the schema of its input, and `load`."""

import os
import re
import warnings
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from io import BytesIO
from typing import Any, BinaryIO

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ganeum.datasets.features import Features
from ganeum.i18n import _, ngettext, use_language
from ganeum.i18n.notes import MIN_SHARED_ROW_COUNT
from ganeum.i18n.text import format_list
from ganeum.inference.explanation import Explanation, explain_message
from ganeum.inference.input_schema import ModelInput
from ganeum.inference.model_format import ModelContents
from ganeum.inference.prediction_block import PredictionBlock
from ganeum.inference.row_parsing import describe_format_changes, parse_rows, resolve_formats
from ganeum.learners.registry import get_model_title
from ganeum.options.evaluation import PredictOptions
from ganeum.options.general import LANGUAGE
from ganeum.options.output_paths import open_output_file
from ganeum.options.reading import ReadOptions
from ganeum.runtime.arrays import FloatArray
from ganeum.runtime.errors import UserError
from ganeum.runtime.output_kinds import MODEL_FILE
from ganeum.runtime.serialization import record
from ganeum.stats.predictions import Predictions, concatenate_predictions
from ganeum.tables.reading import read_blocks, read_table
from ganeum.tasks import Target

ROWS_PER_TASK = 8_192
CANONICAL_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,14}|-?(?:0|[1-9][0-9]*)\.[0-9]*[1-9]")


@record(eq=False, repr=False)
class Model(ModelContents):
    """New rows are a path, a data frame, a dict or a list of dicts. Columns match by name.

    `**options` takes `jobs`, and the options for reading a file, such as `encoding` and `sheet`.
    """

    @property
    def labels(self) -> tuple[str, ...]:
        """As the training file spells them, in the order of the columns of `predict_proba`."""
        return self.target.labels

    @property
    def threshold(self) -> float | None:
        """With two labels, the last is predicted when its probability is at least this."""
        return self.ensemble.rule.threshold if self.ensemble.rule else None

    @property
    def inputs(self) -> tuple[ModelInput, ...]:
        """The columns that the model reads."""
        return self.schema.describe_inputs()

    @property
    def contains(self) -> tuple[str, ...]:
        """What the model holds of the training data. Read this before sharing its file."""
        if self.holds_rare_values:
            summary = _(
                "It also keeps each column's smallest and largest value, and the evaluation, with "
                "the line numbers and labels of any doubtful rows."
            )
        else:
            summary = _(
                "Ranges are rounded, and a category or word is kept only if at least {count} rows "
                "share it. The evaluation is kept too, without anything on single rows."
            ).format(count=MIN_SHARED_ROW_COUNT)
        return (*self.ensemble.describe_stored_data(), summary)

    def save(self, path: str | os.PathLike[str], force: bool = False) -> None:
        """Write a file that `ganeum.load` opens. A failure leaves an existing file intact.

        An existing file that is not a model is replaced only with `force`.
        """
        with open_output_file(path, MODEL_FILE, force=force) as file:
            self.write(file)

    def write(self, file: BinaryIO) -> None:
        # An evaluation that saves nothing does not pay for importing Pydantic.
        from ganeum.inference.persistence import write_model_file

        write_model_file(self, file)

    def __repr__(self) -> str:
        weights = self.ensemble.learner_weights.items()
        column_names = [spec.name for spec in self.schema.specs]
        lines = [
            _("A model of {target}, trained on {rows:,} rows: {parts}.").format(
                target=format_list([self.target.name]),
                rows=self.training_row_count,
                parts=", ".join(
                    f"{get_model_title(name)} {weight:.0%}" for name, weight in weights
                ),
            ),
            _("It reads {columns}.").format(columns=format_list(column_names, 10)),
        ]
        if self.labels:
            lines.append(_("Its labels are {labels}.").format(labels=format_list(self.labels, 10)))
        lines.append(_("Use .predict(rows), .predict_table(rows), .evaluation or .save(path)."))
        return "\n".join(line if line.isprintable() else repr(line)[1:-1] for line in lines)

    def predict(self, rows: object, **options: Any) -> NDArray[Any]:
        """Return (rows,) numbers, or labels of the type that the training column had."""
        predictions = self._predict_with_warning(rows, options)
        if predictions.labels is None:
            return predictions.values[:, 0]
        return np.asarray(_convert_labels(self.target)[predictions.labels])

    def predict_proba(self, rows: object, **options: Any) -> FloatArray:
        """Return (rows, labels) calibrated probabilities."""
        if not self.labels:
            raise UserError(_("This model predicts a number, so it has no probabilities."))
        return self._predict_with_warning(rows, options).values

    def predict_table(
        self, rows: object, *, lang: str | None = None, **options: Any
    ) -> pl.DataFrame:
        """Return the table that `ganeum predict` writes."""
        with use_language(LANGUAGE.parse(lang)):
            return pl.concat([block.to_frame() for block in self.predict_blocks(rows, **options)])

    def predict_blocks(self, rows: object, **options: Any) -> Iterator[PredictionBlock]:
        """Yield one block of rows at a time, so that a long file need not fit in memory."""
        parsed_options, formats = PredictOptions(**options), None
        blocks = read_blocks(
            rows,
            parsed_options,
            expected_names=self.schema.column_names,
            target_name=self.target.name,
            expected_kinds={spec.name: spec.kind for spec in self.schema.specs},
        )
        for block in blocks:
            columns = self.schema.match_columns(block)
            if formats is None:
                formats = resolve_formats(columns, parsed_options, block.column_names)
                block = replace(
                    block, notes=block.notes + describe_format_changes(columns, formats)
                )
            features, flags = parse_rows(columns, formats)
            predictions = self._predict_features(features, parsed_options.job_count)
            yield PredictionBlock(
                block, predictions, flags, self.labels, columns, formats, self.target.name
            )

    def explain(self, text: str, *, lang: str | None = None) -> Explanation:
        """Show how the naive Bayes text model adds up the words of one message."""
        with use_language(LANGUAGE.parse(lang)):
            return explain_message(self.target, self.schema, self.ensemble, text)

    def _predict_features(self, features: Features, job_count: int | None) -> Predictions:
        """The division into tasks does not depend on `job_count`, so neither do the results."""
        parts = np.array_split(np.arange(len(features)), len(features) // ROWS_PER_TASK + 1)
        if len(parts) == 1:
            return self.ensemble.predict(features)
        from ganeum.runtime.parallel import run_parallel  # A few rows do not pay for joblib.

        tasks = [partial(self.ensemble.predict, features.take(indices)) for indices in parts]
        return concatenate_predictions(list(run_parallel(tasks, job_count)))

    def _predict_with_warning(self, rows: object, options: dict[str, Any]) -> Predictions:
        """An array cannot carry the flags, so they become a warning."""
        predictions, flag_blocks = [], []
        for block in self.predict_blocks(rows, **options):
            predictions.append(block.predictions)
            flag_blocks.append(block.flags.drop_nulls())
        if len(flags := pl.concat(flag_blocks)):
            message = ngettext(
                "{count:,} row is flagged: {flag}. predict_table shows which.",
                "{count:,} rows are flagged, such as {flag}. predict_table shows which.",
                len(flags),
            )
            warnings.warn(message.format(count=len(flags), flag=repr(flags[0])), stacklevel=3)
        return concatenate_predictions(predictions)


def load(path: str | os.PathLike[str] | BytesIO, *, lang: str | None = None) -> Model:
    """Open a saved model. Nothing in the file is executed, so it may come from anyone."""
    from ganeum.inference.persistence import read_model_file, report_corruption

    with use_language(LANGUAGE.parse(lang)):
        model = read_model_file(path, Model)
        with report_corruption(path):
            _run_trial_prediction(model)
    return model


def _run_trial_prediction(model: Model) -> None:
    """Make arrays of mismatched shapes fail now, and not partway through the user's file."""
    empty_rows = {spec.name: [None, None] for spec in model.schema.specs}
    with np.errstate(divide="raise", invalid="raise"):
        (block,) = model.predict_blocks(empty_rows)
    values = block.predictions.values
    if values.shape != (2, model.target.task.output_count) or not np.isfinite(values).all():
        raise ValueError(f"The trial prediction is invalid: {values!r}.")
    block.to_frame()


def _convert_labels(target: Target) -> NDArray[Any]:
    """Return the labels as booleans or numbers if possible, to match the user's column."""
    if {label.lower() for label in target.labels} == {"true", "false"}:
        return np.array([label.lower() == "true" for label in target.labels])
    if target.has_numeric_labels or all(map(CANONICAL_NUMBER.fullmatch, target.labels)):
        table = read_table(
            {"label": target.labels}, ReadOptions(kinds={"label": "number"}, missing="none")
        )
        numbers = table.columns[0].values.to_numpy()
        are_integers = (np.abs(numbers) < 2**53).all() and (numbers % 1 == 0).all()
        return numbers.astype(np.int64) if are_integers else numbers
    return np.array(target.labels, dtype=object)
