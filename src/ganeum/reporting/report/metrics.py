"""The report's section on the headline score, its baseline and ceiling, and the other metrics."""

from collections.abc import Iterator

from ganeum.evaluation.results import EvaluationResult, ScoredResult
from ganeum.i18n import _
from ganeum.reporting import charts
from ganeum.reporting.charts import PlotlyObject
from ganeum.reporting.document import Block, Chart, Heading, TableBlock
from ganeum.reporting.formatting import format_interval, format_metric_name, truncate_name
from ganeum.reporting.report.axes import build_metric_axis
from ganeum.stats.metrics import ACCURACY, METRICS

MODEL_STYLE, NAIVE_STYLE, CEILING_STYLE = 0, 1, 4


def build_metric_section(result: ScoredResult) -> Iterator[Block]:
    yield Heading(_("The score in context"))
    yield _build_headline_chart(result)
    header = [_("Metric"), _("Score"), _("95% interval"), _("Baseline"), _("What it means")]
    definitions, rows = _describe_metrics(result), []
    for name, estimate in result.metrics.items():
        metric = METRICS[name]
        rows.append(
            [
                format_metric_name(metric),
                metric.format_value(estimate.value),
                format_interval(metric, estimate.low, estimate.high),
                metric.format_value(estimate.baseline),
                definitions[name],
            ]
        )
    headline_cell = (list(result.metrics).index(result.headline), 1)
    yield TableBlock(header, rows, highlighted_cells=[headline_cell], left_aligned_columns=[4])


def _build_headline_chart(result: ScoredResult) -> Chart:
    """Plot the baseline, the interval and, if present, the ceiling and naive score on one axis."""
    metric, estimate = result.headline_metric, result.metrics[result.headline]
    title = _("Baseline and interval")
    description = _(
        "The model's bar is its 95% interval. A gain counts only if all of it clears the baseline."
    )
    row_names = [_("Baseline"), _("This model")]
    traces = [
        _build_marker(0, estimate.baseline, charts.GRAY_STYLE),
        _build_range_bar(1, estimate.low, estimate.high, MODEL_STYLE),
        _build_marker(1, estimate.value, MODEL_STYLE),
    ]
    annotations = [
        charts.build_annotation(estimate.baseline, 0, metric.format_value(estimate.baseline)),
        charts.build_annotation(estimate.value, 1, metric.format_value(estimate.value)),
    ]
    if isinstance(result, EvaluationResult) and result.ceiling is not None and metric is ACCURACY:
        row_index, low, high = len(row_names), result.ceiling.low, result.ceiling.high
        row_names.append(_("Ceiling"))
        traces.append(_build_range_bar(row_index, low, high, CEILING_STYLE))
        text = format_interval(metric, low, high)
        annotations.append(charts.build_annotation((low + high) / 2, row_index, text))
        title = _("Baseline, interval and ceiling")
        description += " " + _(
            "The ceiling is what these models suggest; another kind might pass it."
        )
    if isinstance(result, EvaluationResult) and result.naive is not None:
        row_index, text = len(row_names), metric.format_value(result.naive)
        row_names.append(_("No precautions"))
        traces.append(_build_marker(row_index, result.naive, NAIVE_STYLE))
        annotations.append(charts.build_annotation(result.naive, row_index, text))
    figure = charts.build_figure(
        *(trace | charts.NO_HOVER for trace in traces),
        charts.build_vertical_line(estimate.baseline) | {"layer": "below"},
        x=build_metric_axis(metric),
        y=charts.build_category_axis(row_names, is_reversed=True),
        height=70 + 52 * len(row_names),
        annotations=annotations,
        barmode="overlay",
    )
    return Chart(title, figure, description)


def _build_marker(row_index: int, value: float, style: int) -> PlotlyObject:
    return charts.build_scatter([value], [row_index], style=style, size=14)


def _build_range_bar(row_index: int, low: float, high: float, style: int) -> PlotlyObject:
    trace = charts.build_bars([row_index], [high - low], style=style, is_horizontal=True)
    trace["marker"] |= {"color": charts.get_color(style, 0.3), "cornerradius": 7}
    return trace | {"base": low, "width": 0.27}


def _describe_metrics(result: ScoredResult) -> dict[str, str]:
    """Return a plain definition for each metric name."""
    if result.positive is None:
        precision = _("Of the rows given a label, the share that have it; mean over labels.")
        recall = _("Of the rows that have a label, the share found; mean over labels.")
    else:
        label = truncate_name(result.positive)
        precision = _('Of the rows called "{label}", the share that really are.').format(
            label=label
        )
        recall = _('Of the rows that really are "{label}", the share found.').format(label=label)
    return {
        "accuracy": _("The share of rows answered correctly."),
        "balanced_accuracy": _("The same, with every label counting equally."),
        "precision": precision,
        "recall": recall,
        "f1": _("Precision and recall in one figure."),
        "auc": _("How well the rows are ranked. 0.5 is chance and 1 is perfect."),
        "log_loss": _("Punishes confident mistakes. Lower is better."),
        "brier": _("The squared error of the probabilities. Lower is better."),
        "mae": _("How far off a prediction is on average, in the target's units."),
        "rmse": _("The same, with large misses counting more."),
        "r2": _("The share of the variation explained. 1 is perfect."),
    }
