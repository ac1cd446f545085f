"""The report's sections on predicted probabilities: ROC, precision-recall and calibration."""

from collections.abc import Iterator

from ganeum.evaluation.results import ScoredResult, ThresholdCurve
from ganeum.i18n import _
from ganeum.i18n.numbers import format_percent
from ganeum.reporting import charts
from ganeum.reporting.charts import PlotlyObject
from ganeum.reporting.document import Block, Chart, Heading, SideBySide, TableBlock
from ganeum.reporting.formatting import format_interval, truncate_name
from ganeum.runtime.arrays import FloatArray
from ganeum.stats.metrics import ACCURACY, AUC


def build_ranking_section(result: ScoredResult) -> Iterator[Block]:
    if (curve := result.threshold_curve) is None or result.threshold is None:
        return
    threshold_index = int(abs(curve.thresholds - result.threshold).argmin())
    roc_chart = _build_roc_chart(curve, threshold_index, result.metrics[AUC.name].value)
    yield Heading(_("Every threshold at once"))
    yield SideBySide([roc_chart, _build_precision_recall_chart(curve, threshold_index)])


def build_calibration_section(result: ScoredResult) -> Iterator[Block]:
    if not (points := result.reliability):
        return
    predicted = [point.mean_probability for point in points]
    observed = [point.observed_frequency for point in points]
    low, high = [point.low for point in points], [point.high for point in points]
    maximum = min(1.0, 1.2 * max(*predicted, *high))  # A rare label's probabilities are all small.
    figure = charts.build_figure(
        charts.build_reference_line((0, 1), (0, 1)),
        charts.build_intervals(predicted, observed, low, high),
        x=_build_fraction_axis(_("Probability given"), maximum),
        y=_build_fraction_axis(_("How often it came true"), maximum),
        height=320,
    )
    description = _(
        "Of the rows given 80%, about 80% should come true. Where a whisker misses the dashed "
        "line, that probability is not to be taken at face value."
    )
    if result.positive is None:
        title = _("Probability of the likeliest label")
    else:
        title = _('Probability of "{label}"').format(label=truncate_name(result.positive))
    header = [_("Probability given"), _("Came true"), _("95% interval"), _("Rows")]
    rows = [
        [
            format_percent(point.mean_probability),
            format_percent(point.observed_frequency),
            format_interval(ACCURACY, point.low, point.high),
            f"{point.row_count:,}",
        ]
        for point in points
    ]
    yield Heading(_("Calibration: can the probabilities be believed?"))
    yield SideBySide([Chart(title, figure, description), TableBlock(header, rows)])


def _build_roc_chart(curve: ThresholdCurve, threshold_index: int, auc: float) -> Chart:
    x, y = curve.false_positive_rate, curve.recall
    figure = charts.build_figure(
        charts.build_reference_line((0, 1), (0, 1), _("Chance")),
        _build_curve_trace(x, y, curve.thresholds),
        _build_threshold_marker(x[threshold_index], y[threshold_index]),
        x=_build_fraction_axis(_("False alarm rate")),
        y=_build_fraction_axis(_("Recall")),
        height=340,
    )
    template = _("The nearer the top left corner, the better. The area under the curve is {auc}.")
    return Chart(_("ROC curve"), figure, template.format(auc=AUC.format_value(auc)))


def _build_precision_recall_chart(curve: ThresholdCurve, threshold_index: int) -> Chart:
    x, y = curve.recall, curve.precision
    is_defined = curve.tp + curve.fp >= 1  # Precision needs at least one predicted positive.
    prevalence = float(y[0])  # The lowest threshold predicts every row positive.
    traces = [
        charts.build_reference_line((0, 1), (prevalence, prevalence), _("Chance")),
        _build_curve_trace(x[is_defined], y[is_defined], curve.thresholds[is_defined]),
    ]
    if is_defined[threshold_index]:
        traces.append(_build_threshold_marker(x[threshold_index], y[threshold_index]))
    figure = charts.build_figure(
        *traces,
        x=_build_fraction_axis(_("Recall")),
        y=_build_fraction_axis(_("Precision")),
        height=340,
    )
    template = _(
        "The nearer the top right corner, the better. Guessing gives a precision of {share}."
    )
    return Chart(
        _("Precision and recall"), figure, template.format(share=format_percent(prevalence))
    )


def _build_curve_trace(x: FloatArray, y: FloatArray, thresholds: FloatArray) -> PlotlyObject:
    return charts.build_line(x.round(4), y.round(4)) | {
        "text": [f"{_('Threshold')} {threshold:.3g}" for threshold in thresholds],
        "hovertemplate": charts.PlotlyTemplate("<b>%{text}</b><br>%{x}, %{y}<extra></extra>"),
    }


def _build_threshold_marker(x: float, y: float) -> PlotlyObject:
    return charts.build_scatter([x], [y], _("Threshold in use"), 1, size=12)


def _build_fraction_axis(title: str, maximum: float = 1.0) -> PlotlyObject:
    """Build a percent axis from 0 to `maximum`, padded so that markers are not clipped."""
    limits = (-0.02 * maximum, 1.02 * maximum)
    return charts.build_axis(title, is_percent=True, limits=limits, nticks=7)
