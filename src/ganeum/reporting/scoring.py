"""The view of a `ScoreResult`, and the one-screen summary that an evaluation shares with it."""

from collections.abc import Sequence

from ganeum.evaluation.results import ConfusionMatrix, ScoredResult, ScoreResult
from ganeum.i18n import _
from ganeum.i18n.text import format_list, truncate_middle
from ganeum.reporting import verdict
from ganeum.reporting.document import Block, BulletList, Document, Paragraph, SideBySide, TableBlock
from ganeum.reporting.formatting import (
    format_frequent_errors,
    format_interval,
    format_model_name,
    format_verdict,
    sort_models,
)
from ganeum.stats.metrics import F1, MAE, METRICS, PRECISION, RECALL

MAX_MATRIX_LABEL_COUNT = 7  # With more labels, the most frequent errors replace the matrix.
MAX_LABEL_WIDTH = 14


def build_summary(
    result: ScoredResult, method: Sequence[Block] = (), next_steps: Sequence[str] = ()
) -> Document:
    """Build the summary, with `method` below the headline and `next_steps` as the last bullets."""
    warnings = [
        *verdict.list_finding_messages(result, is_applied=True),
        verdict.describe_naive_score(result),
    ]
    remarks = [
        verdict.describe_precision_at_prevalence(result),
        *verdict.list_finding_messages(result, is_applied=False),
        *next_steps,
    ]
    blocks = [
        *([Paragraph(" ".join(result.notes), "muted")] if result.notes else []),
        BulletList(list(filter(None, warnings)), "warning"),
        Paragraph(""),
        *_build_headline(result),
        *method,
        *_build_tables(result),
        BulletList(list(filter(None, remarks))),
    ]
    return Document(verdict.describe_task(result), blocks)


def build_report(result: ScoreResult) -> Document:
    from ganeum.reporting.report import build_score_report  # The summary does not need charts.

    return build_score_report(result)


def _build_headline(result: ScoredResult) -> list[Paragraph]:
    paragraphs = [
        Paragraph(verdict.describe_score(result), "strong"),
        Paragraph(
            verdict.describe_baseline(result), "success" if result.beats_baseline else "warning"
        ),
    ]
    if cost_sentence := verdict.describe_cost(result):
        explanation = _(
            "With these costs the threshold may give up accuracy on purpose, so the models are "
            "compared by cost."
        )
        paragraphs += [Paragraph(cost_sentence, "strong"), Paragraph(explanation)]
    return paragraphs


def _build_tables(result: ScoredResult) -> list[Block]:
    model_table = _build_model_table(result)
    if result.confusion is None:
        return [SideBySide([model_table, _build_metric_table(result)])]
    tables = SideBySide([model_table, _build_confusion_table(result.confusion)])
    return [tables, *_build_metric_paragraphs(result, result.confusion)]


def _build_model_table(result: ScoredResult) -> TableBlock:
    has_train_scores = all(model.train_score is not None for model in result.models)
    format_score = result.headline_metric.format_value
    rows = [
        [
            truncate_middle(format_model_name(result, model.name)),
            *([format_score(model.train_score or 0.0)] if has_train_scores else []),
            format_score(model.score),
            format_verdict(model.verdict),
        ]
        for model in sort_models(result)
    ]
    header = [_("Model"), *([_("Training")] if has_train_scores else []), _("Held out"), ""]
    return TableBlock(
        header,
        rows,
        highlighted_cells=[(0, column_index) for column_index in range(len(header))],
        left_aligned_columns=[len(header) - 1],
    )


def _build_metric_table(result: ScoredResult) -> TableBlock:
    rows = []
    for name, estimate in result.metrics.items():
        metric = METRICS[name]
        title = "MAE" if metric is MAE else metric.get_title()
        interval = format_interval(metric, estimate.low, estimate.high)
        rows.append([title, metric.format_value(estimate.value), interval])
    return TableBlock(["", _("Score"), _("95% interval")], rows)


def _build_metric_paragraphs(result: ScoredResult, confusion: ConfusionMatrix) -> list[Paragraph]:
    """List the metrics. Binary precision and recall include their counts from the matrix."""
    texts = {
        name: f"{METRICS[name].get_title()} {METRICS[name].format_value(estimate.value)}"
        for name, estimate in result.metrics.items()
    }
    label_texts = [texts.pop(metric.name) for metric in (PRECISION, RECALL, F1)]
    if result.positive is None:
        label_sentence = _("Averaged over the labels: {scores}.").format(
            scores=", ".join(label_texts)
        )
    else:
        (_tn, fp), (fn, tp) = confusion.counts.tolist()
        for index, denominator in enumerate((tp + fp, tp + fn)):
            label_texts[index] += " " + _("({part:,} of {whole:,})").format(
                part=tp, whole=denominator
            )
        if result.threshold is not None:
            label_texts.append(_("threshold {value:.3g}").format(value=result.threshold))
        label_sentence = _("For {label}: {scores}.").format(
            label=format_list([result.positive]), scores=", ".join(label_texts)
        )
    texts.pop(result.headline, None)
    overall_sentence = _("Overall: {scores}.").format(scores=", ".join(texts.values()))
    return [Paragraph(label_sentence), Paragraph(overall_sentence)]


def _build_confusion_table(confusion: ConfusionMatrix) -> TableBlock:
    labels = [truncate_middle(label, MAX_LABEL_WIDTH) for label in confusion.labels]
    if len(labels) > MAX_MATRIX_LABEL_COUNT:
        header = [_("Actual"), _("Mistaken for"), _("Rows")]
        return TableBlock(
            header, format_frequent_errors(confusion, labels), left_aligned_columns=[1]
        )
    rows = [
        [label, *(f"{count:,}" for count in counts)]
        for label, counts in zip(labels, confusion.counts, strict=True)
    ]
    diagonal = [(index, index + 1) for index in range(len(labels))]
    return TableBlock([_("Actual ↓ Said →"), *labels], rows, highlighted_cells=diagonal)
