"""The view of the error of a shrunken estimate against the shrinkage factor."""

from dataclasses import astuple

from ganeum.i18n import _
from ganeum.labs.generalisation.shrinkage import ShrinkageResult
from ganeum.reporting import charts
from ganeum.reporting.document import Chart, Document, Paragraph, TableBlock
from ganeum.reporting.labs.formatting import format_compact, round_for_chart
from ganeum.reporting.labs.layout import (
    append_draw_count,
    build_lab_document,
    derive_summary_builder,
)


def build_report(result: ShrinkageResult) -> Document:
    verdict = _(
        "Multiplying the unbiased estimate by {factor} biases it, and takes its expected error "
        "from {unbiased} to {best}."
    ).format(
        factor=format_compact(result.optimal_factor),
        unbiased=format_compact(result.unbiased_error),
        best=format_compact(result.optimal_error),
    )
    simulation = _(
        "In the simulation the error is lowest at a factor of {factor}: {total}. The best factor "
        "depends on the true effect, so in practice it is chosen on validation rows."
    ).format(factor=format_compact(result.best.factor), total=format_compact(result.best.total))
    header = [_("Factor"), _("Bias²"), _("Variance"), _("Squared error"), _("Theory")]
    rows = [list(map(format_compact, astuple(point))) for point in result.points[::2]]
    return build_lab_document(
        result,
        Paragraph(verdict, "strong"),
        append_draw_count(_build_error_chart(result), result),
        Paragraph(simulation),
        _build_estimate_chart(result),
        tables=[TableBlock(header, rows)],
    )


build_summary = derive_summary_builder(build_report)


def _build_error_chart(result: ShrinkageResult) -> Chart:
    columns = zip(*map(astuple, result.points), strict=True)
    factors, squared_biases, variances, totals, theoretical_totals = columns
    figure = charts.build_figure(
        charts.build_line(factors, theoretical_totals, _("Theory"), 0),
        charts.build_scatter(factors, totals, _("Squared error"), 0, size=7),
        charts.build_line(factors, squared_biases, _("Bias²"), 1),
        charts.build_line(factors, variances, _("Variance"), 2),
        charts.build_vertical_line(1, _("Unbiased")),
        x=charts.build_axis(_("Factor")),
        y=charts.build_axis(_("Squared error")),
    )
    caption = _("Just below 1, variance falls faster than bias² rises.")
    return Chart(_("Error against the factor"), figure, caption)


def _build_estimate_chart(result: ShrinkageResult) -> Chart:
    figure = charts.build_figure(
        *(
            charts.build_scatter(estimates, [index] * len(estimates), style=index)
            | {"opacity": 0.6}
            for index, estimates in enumerate(round_for_chart(result.estimates))
        ),
        charts.build_vertical_line(result.settings.true_effect, _("True effect")),
        x=charts.build_axis(),
        y=charts.build_category_axis([_("Unbiased"), _("Shrunken")], is_reversed=True),
        height=170,
    )
    return Chart(_("Some of the estimates"), figure)
