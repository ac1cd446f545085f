"""The view of the error against the number of models averaged."""

from ganeum.i18n import _
from ganeum.labs.generalisation.forecast_averaging import AveragingPoint, AveragingResult
from ganeum.labs.settings import TABLE_EXPERIMENT
from ganeum.reporting import charts
from ganeum.reporting.document import BulletList, Chart, Document, Paragraph, TableBlock
from ganeum.reporting.labs.formatting import format_compact, get_measure_label
from ganeum.reporting.labs.layout import (
    append_draw_count,
    build_lab_document,
    derive_summary_builder,
)

TABULATED_MODEL_COUNTS = (1, 2, 3, 5, 10, 20, 50, 100, 200, 500)


def build_report(result: AveragingResult) -> Document:
    verdict = _("One model has an error of {one}, and the average of {count:,} has {many}.").format(
        one=format_compact(result.points[0].measured_error),
        count=result.last.model_count,
        many=format_compact(result.last.measured_error),
    )
    tabulated_points = [
        point
        for point in result.points
        if point.model_count in TABULATED_MODEL_COUNTS or point is result.last
    ]
    rows = [
        [
            f"{point.model_count:,}",
            format_compact(point.theoretical_error),
            format_compact(point.measured_error),
        ]
        for point in tabulated_points
    ]
    return build_lab_document(
        result,
        Paragraph(verdict, "strong"),
        append_draw_count(_build_error_chart(result, tabulated_points), result),
        BulletList(_list_conclusions(result)),
        tables=[TableBlock([_("Models averaged (K)"), _("Theory"), _("Measured")], rows)],
    )


build_summary = derive_summary_builder(build_report)


def _list_conclusions(result: AveragingResult) -> list[str]:
    floor = format_compact(result.shared_error)
    message = _("Theory: the average of K models has an error of {floor} + {own} / K.")
    sentences = [message.format(floor=floor, own=format_compact(result.independent_error))]
    if result.shared_error > 0:
        message = _(
            "The models share an error of {floor}. No number of them gets below that floor."
        )
        sentences.append(message.format(floor=floor))
    else:
        sentences.append(_("The models share no error, so averaging has no floor above zero."))
    if result.settings.experiment == TABLE_EXPERIMENT:
        sentences.append(
            _(
                "Both terms are estimated from these nets' residuals (prediction minus actual). "
                "The floor includes the noise."
            )
        )
    return sentences


def _build_error_chart(result: AveragingResult, marked_points: list[AveragingPoint]) -> Chart:
    marked_counts = [point.model_count for point in marked_points]
    measured_errors = [point.measured_error for point in marked_points]
    figure = charts.build_figure(
        charts.build_line(
            [point.model_count for point in result.points],
            [point.theoretical_error for point in result.points],
            _("Theory"),
        ),
        charts.build_scatter(marked_counts, measured_errors, _("Measured"), 1, size=10),
        charts.build_horizontal_line(result.shared_error, _("Floor")),
        x=charts.build_axis(_("Models averaged (K)"), is_log=True, tickvals=marked_counts),
        y=charts.build_axis(get_measure_label(result.measure), rangemode="tozero"),
        height=340,
    )
    return Chart(_("Error against the number of models"), figure)
