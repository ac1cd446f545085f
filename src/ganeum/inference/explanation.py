"""The word-by-word evidence of a model's naive Bayes text model for one message."""

from dataclasses import replace
from typing import Self

from ganeum.ensemble.ensemble import Ensemble
from ganeum.i18n import _
from ganeum.inference.input_schema import InputSchema
from ganeum.inference.row_parsing import parse_rows
from ganeum.preprocessing.word_evidence import MessageEvidence, compute_message_evidence
from ganeum.runtime.errors import UserError
from ganeum.runtime.results import Result
from ganeum.runtime.serialization import json_field, record
from ganeum.tables.readers.frames import read_frame
from ganeum.tasks import Target


@record(eq=False, repr=False)
class Explanation(Result):
    view_module = "explanation"

    target: str = json_field("target")
    column: str = json_field("column")
    evidence: MessageEvidence = json_field("weighing")  # of the text model alone, uncalibrated
    # The whole model's prediction, or None if it also requires other columns.
    prediction: str | None = json_field("prediction")
    probability: float | None = json_field("probability")

    def redact(self) -> Self:
        return replace(self, evidence=self.evidence.redact())


def explain_message(
    target: Target, schema: InputSchema, ensemble: Ensemble, text: str
) -> Explanation:
    """Put `text` in the most often filled text column, and leave the other columns empty."""
    text_model = ensemble.members[0].preprocessor.text_model
    if text_model is None or not target.labels:
        raise UserError(_("Word evidence needs a model that predicts labels from a text column."))
    pairs = list(zip(schema.specs, schema.statistics, strict=True))
    fill_rates = {
        spec.name: statistics.fill_rate for spec, statistics in pairs if spec.kind == "text"
    }
    column = max(fill_rates, key=fill_rates.__getitem__)
    row = read_frame({spec.name: text if spec.name == column else None for spec in schema.specs})
    features, _flags = parse_rows(schema.match_columns(row), [spec.format for spec in schema.specs])
    evidence = compute_message_evidence(text_model, features, target.labels)
    predictions = ensemble.predict(features)
    needs_others = any(statistics.is_required for spec, statistics in pairs if spec.name != column)
    if predictions.labels is None or needs_others:
        return Explanation(target.name, column, evidence, None, None)
    label = int(predictions.labels[0])
    probability = float(predictions.values[0, label])
    return Explanation(target.name, column, evidence, target.labels[label], probability)
