"""The results of `evaluate` and `score`. They hold every figure that a view displays."""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np

from ganeum.checks.finding import Finding, redact_findings
from ganeum.ensemble.selection import ModelSelection
from ganeum.i18n.notes import MIN_SHARED_ROW_COUNT, Note, redact_notes
from ganeum.inference.model import Model
from ganeum.options.reading import ColumnKind
from ganeum.preprocessing.word_evidence import LabelWords
from ganeum.runtime.arrays import FloatArray, IntArray
from ganeum.runtime.results import Result
from ganeum.runtime.serialization import internal_field, json_field, record
from ganeum.stats.estimate import Estimate, PrecisionAtPrevalence, Verdict
from ganeum.stats.metrics import METRICS, Metric
from ganeum.stats.reliability import ReliabilityPoint

type SplitKind = Literal["rows", "groups", "time"]


@record
class AccuracyCeiling:
    low: float = json_field("low")
    high: float = json_field("high")


@record
class ColumnUsage:
    name: str = json_field("name")
    kind: ColumnKind = json_field("kind")
    is_used: bool = json_field("used")


@record
class SplitSummary:
    kind: SplitKind = json_field("kind")
    column: str | None = json_field("column")
    fold_count: int = json_field("folds")
    repeat_count: int = json_field("repeats")
    test_row_count: int = json_field("tested_rows")  # fewer than all for a time or single split
    description: str = json_field("about")


@record
class ModelScore:
    name: str = json_field("name")
    score: float = json_field("score")  # the headline metric on test rows
    train_score: float | None = json_field("train_score")
    verdict: Verdict = json_field("verdict")
    low: float = json_field("low")
    high: float = json_field("high")
    weight: float | None = json_field("weight")  # in the final model


@record
class ConfusionMatrix:
    labels: tuple[str, ...] = json_field("labels")
    counts: IntArray = json_field("counts")  # Rows are actual labels.


@record
class CostSummary:
    false_positive: float = json_field("fp")
    false_negative: float = json_field("fn")
    formula_threshold: float = json_field("formula_threshold")
    # The last three are costs per row.
    expected: Estimate = json_field("expected")
    always_positive: float = json_field("always_yes")
    always_negative: float = json_field("always_no")


@record
class SuspectLabel:
    """A row whose recorded label has a low test probability."""

    line_number: int = json_field("line")
    label: str = json_field("label")
    predicted_label: str = json_field("likelier")
    probability: float = json_field("probability")  # of `label`


@record(eq=False)
class ThresholdCurve:
    """Test counts at each threshold, averaged over the repeats. Each array is (thresholds,)."""

    thresholds: FloatArray = json_field("thresholds")
    tp: FloatArray = json_field("tp")
    fp: FloatArray = json_field("fp")
    fn: FloatArray = json_field("fn")
    tn: FloatArray = json_field("tn")
    precision: FloatArray = json_field("precision")
    recall: FloatArray = json_field("recall")
    false_positive_rate: FloatArray = json_field("false_positive_rate")
    accuracy: FloatArray = json_field("accuracy")

    def take(self, indices: IntArray) -> Self:
        return replace(self, **{name: values[indices] for name, values in vars(self).items()})


@record(eq=False)
class ResidualHistograms:
    """Regression predictions, binned so that no single row can be recovered."""

    edges: FloatArray = json_field("edges")  # (bins + 1,) for both actual and predicted values
    counts: IntArray = json_field("counts")  # (actual bins, predicted bins)
    residual_edges: FloatArray = json_field("residual_edges")  # actual minus predicted
    residual_counts: IntArray = json_field("residual_counts")  # (residual bins, predicted bins)


@record
class LearningCurve:
    row_counts: tuple[int, ...] = json_field("rows")
    train_scores: tuple[float, ...] = json_field("train")  # the headline metric
    test_scores: tuple[float, ...] = json_field("test")
    more_rows_help: bool = json_field("more_rows_help")
    message: str = json_field("message")


@record
class PermutationImportance:
    column: str = json_field("column")
    metric: str = json_field("metric")
    drop: float = json_field("drop")  # how much worse the metric is with the column permuted
    low: float = json_field("low")
    high: float = json_field("high")


@record(eq=False)
class HeldOutPredictions:
    """The test predictions, from which anyone can recompute each score."""

    lines: IntArray = internal_field()  # (test rows,) line numbers in the file
    actual: FloatArray = internal_field()  # (test rows,) a number, or an index in `labels`
    values: FloatArray = internal_field()  # (repeats, test rows, outputs)
    folds: IntArray = internal_field()  # (repeats, test rows)
    selections: dict[str, ModelSelection] = internal_field()  # each candidate's final selection


@record(eq=False, repr=False)
class ScoredResult(Result):
    """What `evaluate` and `score` have in common."""

    task: str = json_field("task")
    target: str = json_field("target")
    positive: str | None = json_field("positive")
    labels: tuple[str, ...] | None = json_field("labels")
    rows: int = json_field("rows")
    headline: str = json_field("headline")
    metrics: dict[str, Estimate] = json_field("metrics")
    beats_baseline: bool = json_field("beats_baseline")
    baseline_answer: str = json_field("baseline_answer")  # the baseline's constant prediction
    chosen: str = json_field("chosen")
    models: tuple[ModelScore, ...] = json_field("models")
    confusion: ConfusionMatrix | None = json_field("confusion")
    threshold: float | None = json_field("threshold")
    cost: CostSummary | None = json_field("cost")
    at_prevalence: PrecisionAtPrevalence | None = json_field("at_prevalence")
    reliability: tuple[ReliabilityPoint, ...] | None = json_field("reliability")
    threshold_curve: ThresholdCurve | None = json_field("cuts")
    residuals: ResidualHistograms | None = json_field("misses")
    findings: tuple[Finding, ...] = json_field("findings")
    version: str = json_field("version")
    # These depend on the file's format and location, which the JSON document must not.
    notes: tuple[str, ...] = internal_field()  # how the file was read
    source_name: str = internal_field()  # "" for a frame
    command: Note = internal_field()  # reproduces this result

    @property
    def headline_metric(self) -> Metric:
        return METRICS[self.headline]

    @property
    def loses_to_baseline(self) -> bool:
        return self.metrics[self.headline].loses_to_baseline(self.headline_metric)

    def redact(self) -> Self:
        reliability = self.reliability and tuple(
            point for point in self.reliability if point.row_count >= MIN_SHARED_ROW_COUNT
        )
        return replace(
            self,
            reliability=reliability or None,
            findings=redact_findings(self.findings),
            notes=redact_notes(self.notes),
            command=self.command.redact(),
        )


@record(eq=False, repr=False)
class ScoreResult(ScoredResult):
    view_module = "scoring"

    redacted_labels: tuple[str, ...] = internal_field()  # one for each of `labels`

    def redact(self) -> Self:
        result, labels = super().redact(), self.redacted_labels
        if self.labels is None or self.confusion is None:
            return result
        replacements = dict(zip(self.labels, labels, strict=True))
        return replace(
            result,
            labels=labels,
            positive=self.positive and replacements[self.positive],
            baseline_answer=replacements[self.baseline_answer],
            confusion=replace(self.confusion, labels=labels),
        )


@record(eq=False, repr=False)
class EvaluationResult(ScoredResult):
    view_module = "evaluation"

    columns: tuple[ColumnUsage, ...] = json_field("columns")
    split: SplitSummary = json_field("split")
    naive: float | None = json_field("naive")  # the headline without the checks, if any applied
    fold_scores: tuple[float, ...] = json_field("fold_scores")
    ceiling: AccuracyCeiling | None = json_field("ceiling")
    suspect_labels: tuple[SuspectLabel, ...] = json_field("doubts")  # least probable first
    learning_curve: LearningCurve | None = json_field("learning_curve")  # with `details`
    importances: tuple[PermutationImportance, ...] | None = json_field("importances")  # likewise
    word_evidence: tuple[LabelWords, ...] = json_field("evidence")
    seed: int = json_field("seed")
    held_out: HeldOutPredictions = internal_field()
    fit_final_model: Callable[[dict[str, Any]], Model] = internal_field()

    @cached_property
    def model(self) -> Model:
        """The chosen model, which is fitted on all rows on first access."""
        return self.fit_final_model(self.to_redacted_dict())

    def to_redacted_dict(self) -> dict[str, Any]:
        """Return the JSON document without anything about single rows, for a saved model."""
        if (curve := self.threshold_curve) is not None:
            # The other thresholds are percentiles, which in a small table are rows' predictions.
            thresholds = curve.thresholds
            is_round = (thresholds == thresholds.round(2)) | (thresholds > 1)
            curve = curve.take(np.flatnonzero(is_round | (thresholds == self.threshold)))
        findings = redact_findings(self.findings, has_lines=False)
        result = replace(self.redact(), findings=findings, suspect_labels=(), threshold_curve=curve)
        result = replace(result, residuals=None)  # A bin with one row gives that row's target.
        document: dict[str, Any] = json.loads(result.to_json())  # has plain strings, not `Note`s
        return document
