"""The view of the two conditional probabilities of one intersection."""

from ganeum.i18n import _
from ganeum.labs.probability.conditional import ConditionalResult
from ganeum.reporting import charts
from ganeum.reporting.document import Chart, Document, Paragraph
from ganeum.reporting.labs.formatting import format_compact
from ganeum.reporting.labs.layout import build_lab_document, derive_summary_builder


def build_report(result: ConditionalResult) -> Document:
    a_count, b_count = result.settings.a_count, result.settings.b_count
    shared_count = result.settings.intersection_count
    if result.a_given_b == result.b_given_a:
        reason = _("They agree here only because the groups are of one size, or do not overlap.")
    else:
        reason = _("They differ, because the same overlap is divided by two different groups.")
    exclusive_counts = [b_count - shared_count, a_count - shared_count]
    figure = charts.build_figure(
        charts.build_bars([0, 1], [shared_count] * 2, _("In both"), 0, is_horizontal=True),
        charts.build_bars(
            [0, 1], exclusive_counts, _("In this group only"), charts.GRAY_STYLE, is_horizontal=True
        ),
        x=charts.build_axis(),
        y=charts.build_category_axis([_("Given B"), _("Given A")], is_reversed=True),
        height=190,
        barmode="stack",
    )
    a_given_b, b_given_a = format_compact(result.a_given_b), format_compact(result.b_given_a)
    return build_lab_document(
        result,
        Paragraph(f"P(A | B) = {shared_count:,} / {b_count:,} = {a_given_b}", "strong"),
        Paragraph(f"P(B | A) = {shared_count:,} / {a_count:,} = {b_given_a}", "strong"),
        Paragraph(reason),
        Chart(_("The overlap as a share of each group"), figure),
    )


build_summary = derive_summary_builder(build_report)
