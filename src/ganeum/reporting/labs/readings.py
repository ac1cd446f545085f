"""The view of the bias and variance of repeated readings."""

from ganeum.i18n import _
from ganeum.labs.generalisation.readings import ReadingsResult
from ganeum.reporting import charts
from ganeum.reporting.document import Chart, Document, Paragraph, Tile, TileRow
from ganeum.reporting.labs.formatting import format_compact
from ganeum.reporting.labs.layout import build_lab_document, derive_summary_builder


def build_report(result: ReadingsResult) -> Document:
    squared_bias, variance, error = map(
        format_compact, (result.squared_bias, result.variance, result.mean_squared_error)
    )
    verdict = _("Bias² {bias2} + variance {variance} = mean squared error {error}.")
    tiles = [
        Tile(_("Their mean"), format_compact(result.mean, 6)),
        Tile(_("Bias²"), squared_bias),
        Tile(_("Variance"), variance),
        Tile(_("Squared error"), error),
    ]
    return build_lab_document(
        result,
        Paragraph(verdict.format(bias2=squared_bias, variance=variance, error=error), "strong"),
        Paragraph(_format_conclusion(result)),
        TileRow(tiles),
        _build_reading_chart(result),
    )


build_summary = derive_summary_builder(build_report)


def _format_conclusion(result: ReadingsResult) -> str:
    if not result.mean_squared_error:
        return _("Every reading is exactly right.")
    if result.squared_bias > result.variance:
        return _(
            "Most of the error is bias: the readings agree with each other better than with the "
            "truth. Averaging more of them would not remove it."
        )
    return _(
        "Most of the error is variance: the readings scatter around the truth. Averaging more "
        "of them would shrink it."
    )


def _build_reading_chart(result: ReadingsResult) -> Chart:
    readings = result.settings.readings
    y_extent = [0, len(readings) + 1]
    figure = charts.build_figure(
        charts.build_scatter(readings, range(1, len(readings) + 1), _("Readings"), size=11),
        charts.build_line([result.settings.true_value] * 2, y_extent, _("True value"), 2),
        charts.build_line([result.mean] * 2, y_extent, _("Their mean"), 1),
        x=charts.build_axis(_("Readings")),
        y=charts.build_axis(showticklabels=False, showgrid=False),
        height=260,
    )
    caption = _("Bias is the gap between the two lines. Without the true value it cannot be seen.")
    return Chart(_("The readings and the truth"), figure, caption)
