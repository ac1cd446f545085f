"""The report's sections on prediction errors: confusion matrix, residuals and suspect labels."""

from collections.abc import Iterator

import numpy as np

from ganeum.evaluation.results import (
    ConfusionMatrix,
    CostSummary,
    EvaluationResult,
    ResidualHistograms,
    ScoredResult,
    ThresholdCurve,
)
from ganeum.i18n import _
from ganeum.i18n.numbers import format_number, format_percent
from ganeum.i18n.text import truncate_middle
from ganeum.reporting import charts
from ganeum.reporting.charts import PlotlyObject
from ganeum.reporting.document import (
    Block,
    Chart,
    CodeBlock,
    Collapsible,
    Heading,
    Paragraph,
    SideBySide,
    TableBlock,
    ThresholdExplorer,
)
from ganeum.reporting.formatting import format_frequent_errors, truncate_name
from ganeum.reporting.verdict import describe_precision_at_prevalence
from ganeum.runtime.arrays import FloatArray, IntArray
from ganeum.stats.confusion import compute_margins, divide_or_zero

MAX_ANNOTATED_LABEL_COUNT = 10  # With more labels, a cell is too narrow for its count on a phone.
MIN_ERROR_TABLE_LABEL_COUNT = 5  # With fewer labels, the matrix itself shows the frequent errors.
MAX_EXPANDED_LINE_COUNT = 25
LOW_THRESHOLD = 0.05  # Below this threshold or prevalence, the slider also has stops under 0.01.
# It starts at a visible tint, so that a bin with one row is distinct from an empty bin.
DENSITY_SCALE = ((0, "#bcd7ee"), (0.25, "#5b9bd0"), (1, "#0d3f6e"))


def build_confusion_section(result: ScoredResult) -> Iterator[Block]:
    if (confusion := result.confusion) is None:
        return
    yield Heading(_("Confusion matrix"))
    if result.threshold_curve is not None and result.threshold is not None:
        template = _(
            'The answer is "{label}" when its probability is at least {threshold}. Move the '
            "threshold to trade misses for false alarms. A threshold picked by looking at these "
            "rows will seem a little better than it is."
        )
        label, threshold_text = truncate_name(result.positive), format_number(result.threshold)
        yield Paragraph(template.format(label=label, threshold=threshold_text))
        yield _build_explorer(confusion, result.threshold_curve, result.threshold, result.cost)
    else:
        yield from _build_label_blocks(confusion)
    if prevalence_sentence := describe_precision_at_prevalence(result):
        yield Paragraph(prevalence_sentence)


def build_residual_section(result: ScoredResult) -> Iterator[Block]:
    if (histograms := result.residuals) is not None:
        yield Heading(_("How far off are the predictions?"))
        yield SideBySide([_build_prediction_chart(histograms), _build_residual_chart(histograms)])


def build_suspect_label_section(result: EvaluationResult) -> Iterator[Block]:
    if not (line_numbers := [str(suspect.line_number) for suspect in result.suspect_labels]):
        return
    yield Heading(_("Lines worth checking"))
    yield Paragraph(
        _(
            "Models that never saw these lines of the file find their labels unlikely. The most "
            "doubtful comes first. Check them against the source: dropping rows only because a "
            "model disagrees would inflate the score."
        )
    )
    yield CodeBlock(", ".join(line_numbers[:MAX_EXPANDED_LINE_COUNT]))
    if remaining := line_numbers[MAX_EXPANDED_LINE_COUNT:]:
        title = _("{count} more").format(count=f"{len(remaining):,}")
        yield Collapsible(title, [CodeBlock(", ".join(remaining))])


def _build_explorer(
    confusion: ConfusionMatrix, curve: ThresholdCurve, threshold: float, cost: CostSummary | None
) -> ThresholdExplorer:
    """Round the curve's mean counts to integers that equal `confusion` at `threshold`."""
    thresholds = curve.thresholds
    initial_index = int(np.abs(thresholds - threshold).argmin())
    (_tn, initial_fp), (_fn, initial_tp) = confusion.counts
    fp = _round_monotonically(curve.fp, initial_index, initial_fp)
    tp = _round_monotonically(curve.tp, initial_index, initial_tp)
    negative_count, positive_count = confusion.counts.sum(axis=1)
    counts = np.stack([negative_count - fp, fp, positive_count - tp, tp], axis=1).reshape(-1, 2, 2)
    is_stop = (thresholds == thresholds.round(2)) | (thresholds == thresholds[initial_index])
    if min(threshold, positive_count / (negative_count + positive_count)) < LOW_THRESHOLD:
        is_stop |= thresholds < 0.01
    costs = () if cost is None else (cost.false_positive, cost.false_negative)
    return ThresholdExplorer(
        confusion.labels, thresholds[is_stop], counts[is_stop], threshold, *costs
    )


def _round_monotonically(counts: FloatArray, fixed_index: int, fixed_count: int) -> IntArray:
    """Round non-increasing `counts`, set one entry, and clip the others to keep the order."""
    rounded = np.rint(counts).astype(int)
    before, after = rounded[:fixed_index], rounded[fixed_index + 1 :]
    return np.concat(
        [np.maximum(before, fixed_count), [fixed_count], np.minimum(after, fixed_count)]
    )


def _build_label_blocks(confusion: ConfusionMatrix) -> Iterator[Block]:
    """Yield the matrix, each label's recall and precision, and the most frequent errors."""
    rows = [
        [label, f"{actual:,.0f}", _format_ratio(correct, actual), _format_ratio(correct, predicted)]
        for label, correct, predicted, actual in zip(
            confusion.labels, *compute_margins(confusion.counts), strict=True
        )
    ]
    header = [_("Label"), _("Rows"), _("Recall"), _("Precision")]
    chart = _build_confusion_chart(confusion)
    if len(rows) <= MAX_ANNOTATED_LABEL_COUNT:
        yield SideBySide([chart, TableBlock(header, rows, _("Each label"))])
    else:
        yield chart
        yield Collapsible(_("Each label"), [TableBlock(header, rows)])
    error_rows = format_frequent_errors(confusion, confusion.labels)
    if error_rows and len(rows) >= MIN_ERROR_TABLE_LABEL_COUNT:
        header = [_("Actual"), _("Predicted"), _("Rows")]
        yield TableBlock(header, error_rows, _("The commonest mistakes"), left_aligned_columns=[1])


def _format_ratio(numerator: float, denominator: float) -> str:
    return format_percent(numerator / denominator) if denominator else "–"


def _build_confusion_chart(confusion: ConfusionMatrix) -> Chart:
    counts, label_count = confusion.counts.astype(float), len(confusion.labels)
    fractions = divide_or_zero(counts, counts.sum(axis=1, keepdims=True)).round(3)
    if label_count <= MAX_ANNOTATED_LABEL_COUNT:
        text = [[f"{count:,}" for count in row] for row in confusion.counts]
        heatmap = charts.build_heatmap(fractions, text=text, limits=(0, 1))
    else:
        heatmap = charts.build_heatmap(fractions, limits=(0, 1)) | _build_cell_hover(confusion)
        heatmap["colorbar"] |= {"tickformat": ".0%"}
    names = [truncate_middle(label, 16) for label in confusion.labels]
    figure = charts.build_figure(
        heatmap,
        x=charts.build_category_axis(names, _("Predicted")),
        y=charts.build_category_axis(names, _("Actual"), is_reversed=True),
        height=min(130 + 40 * label_count, 600),
        min_width=min(130 + 32 * label_count, 640),
    )
    description = _(
        "Correct answers lie on the diagonal. The darker a cell, the larger its share of the "
        "rows with that actual label."
    )
    return Chart(_("Actual against predicted labels"), figure, description)


def _build_cell_hover(confusion: ConfusionMatrix) -> PlotlyObject:
    """Build tooltips that name each cell, because the axes cannot name every label."""
    labels = [truncate_middle(label) for label in confusion.labels]
    text = [
        [
            f"{actual} → {predicted}: {count:,}" if count else ""
            for predicted, count in zip(labels, row, strict=True)
        ]
        for actual, row in zip(labels, confusion.counts, strict=True)
    ]
    return {"text": text, "hoverinfo": "text", "hovertemplate": None}


def _build_prediction_chart(histograms: ResidualHistograms) -> Chart:
    edges = histograms.edges
    limits = (float(edges[0]), float(edges[-1]))
    figure = charts.build_figure(
        _build_density_heatmap(histograms.counts, edges, edges),
        charts.build_reference_line(limits, limits),
        x=charts.build_axis(_("Predicted"), limits=limits),
        y=charts.build_axis(_("Actual"), limits=limits),
        height=340,
    )
    description = _(
        "Perfect predictions would lie on the dashed line. Darker cells hold more rows."
    )
    return Chart(_("Predicted against actual"), figure, description)


def _build_residual_chart(histograms: ResidualHistograms) -> Chart:
    figure = charts.build_figure(
        _build_density_heatmap(
            histograms.residual_counts, histograms.edges, histograms.residual_edges
        ),
        charts.build_horizontal_line(0),
        x=charts.build_axis(_("Predicted")),
        y=charts.build_axis(_("Actual minus predicted")),
        height=340,
    )
    description = _(
        "An even band around zero is healthy. A curve is a pattern that the model missed; a "
        "funnel means that some predictions are less sure than others."
    )
    return Chart(_("Residuals"), figure, description)


def _build_density_heatmap(
    counts: IntArray, x_edges: FloatArray, y_edges: FloatArray
) -> PlotlyObject:
    z = np.where(counts > 0, counts, np.nan)
    heatmap = charts.build_heatmap(z, x_edges, y_edges, limits=(1, max(4, int(counts.max()))))
    heatmap["colorbar"] |= {"tickformat": ",d", "nticks": 4}
    hover_template = charts.PlotlyTemplate("%{z:,}<extra></extra>")
    return heatmap | {"colorscale": DENSITY_SCALE, "hovertemplate": hover_template}
