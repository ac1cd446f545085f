"""The view of the cross-entropy gradient compared with central differences."""

from ganeum.i18n import _
from ganeum.labs.probability.gradient_check import GradientCheckResult
from ganeum.reporting import charts
from ganeum.reporting.document import Chart, Document, Paragraph, TableBlock
from ganeum.reporting.labs.formatting import build_log_axis, format_compact
from ganeum.reporting.labs.layout import build_lab_document, derive_summary_builder


def build_report(result: GradientCheckResult) -> Document:
    verdict = _("With a step of {step}, the differences are within {error} of the formula.").format(
        step=format_compact(result.settings.step_size), error=format_compact(result.error, 2)
    )
    if result.is_u_shaped:
        shape = _(
            "The error is U-shaped, and least at a step of {step}. A larger step has truncation "
            "error: it measures the slope in the wrong place. A smaller one is lost in rounding "
            "error. Nothing here is random."
        )
    else:
        shape = _("For these logits the error shows no U. It is least at a step of {step}.")
    gradients = zip(result.analytic_gradient, result.numerical_gradient, strict=True)
    gradient_rows = [
        [str(ordinal), f"{analytic:.6f}", f"{numerical:.6f}"]
        for ordinal, (analytic, numerical) in enumerate(gradients, start=1)
    ]
    step_header = [_("Step of the central difference"), _("Distance from the formula")]
    step_rows = [
        [format_compact(point.step_size), format_compact(point.error, 2)]
        for point in result.points[::2]
    ]
    return build_lab_document(
        result,
        Paragraph(verdict, "strong"),
        Paragraph(shape.format(step=format_compact(result.best.step_size, 2))),
        _build_error_chart(result),
        TableBlock([_("Class"), _("Formula"), _("Central differences")], gradient_rows),
        tables=[TableBlock(step_header, step_rows)],
    )


build_summary = derive_summary_builder(build_report)


def _build_error_chart(result: GradientCheckResult) -> Chart:
    step_sizes = [point.step_size for point in result.points]
    errors = [point.error for point in result.points]
    figure = charts.build_figure(
        charts.build_line(step_sizes, errors, has_markers=True),
        charts.build_scatter([result.settings.step_size], [result.error], style=1, size=14),
        x=build_log_axis(_("Step of the central difference"), step_sizes),
        y=build_log_axis(_("Distance from the formula"), [*errors, result.error]),
        height=340,
    )
    return Chart(_("Error against the step"), figure, _("The diamond is the step that you chose."))
