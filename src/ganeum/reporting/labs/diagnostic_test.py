"""The view of a positive test result as a probability, as odds and as counts of people."""

from ganeum.i18n import _
from ganeum.labs.probability.diagnostic_test import DiagnosticTestResult
from ganeum.reporting import charts
from ganeum.reporting.charts import PlotlyObject
from ganeum.reporting.document import BulletList, Chart, Document, Paragraph, SideBySide, TableBlock
from ganeum.reporting.labs.formatting import (
    build_log_axis,
    format_compact,
    format_probability,
    round_for_chart,
)
from ganeum.reporting.labs.layout import build_lab_document, derive_summary_builder


def build_report(result: DiagnosticTestResult) -> Document:
    verdict = _("After one positive test, the chance of being sick is {posterior}.")
    update_tables = [_build_update_table(result)] if result.updates else []
    return build_lab_document(
        result,
        Paragraph(verdict.format(posterior=format_probability(result.posterior)), "strong"),
        _build_positive_chart(result),
        BulletList(_list_conclusions(result)),
        SideBySide([_build_count_table(result), *update_tables]),
        SideBySide([_build_prevalence_chart(result), _build_update_chart(result)]),
    )


build_summary = derive_summary_builder(build_report)


def _list_conclusions(result: DiagnosticTestResult) -> list[str]:
    sentences = [
        _(
            "As people: of {people:,}, about {positive:,} test positive; {ill:,} of those are sick."
        ).format(
            people=result.settings.population_size,
            positive=result.counts.true_positives + result.counts.false_positives,
            ill=result.counts.true_positives,
        ),
        _("As odds: {prior} before × a likelihood ratio of {ratio} = {posterior} after.").format(
            prior=format_compact(result.prior_odds),
            ratio=format_compact(result.likelihood_ratio),
            posterior=format_compact(result.posterior_odds),
        ),
    ]
    if result.posterior < 0.5:
        sentences.append(_("Most positive results are false alarms."))
    if len(result.updates) > 1:
        sentences.append(_("Repeated tests count in full only if their mistakes are independent."))
    return sentences


def _build_count_table(result: DiagnosticTestResult) -> TableBlock:
    counts = result.counts
    rows = [
        [_("Sick"), f"{counts.true_positives:,}", f"{counts.false_negatives:,}"],
        [_("Healthy"), f"{counts.false_positives:,}", f"{counts.true_negatives:,}"],
    ]
    header = [_("People"), _("Test positive"), _("Test negative")]
    return TableBlock(header, rows, highlighted_cells=[(0, 1), (1, 1)])


def _build_update_table(result: DiagnosticTestResult) -> TableBlock:
    rows = [
        [label, format_compact(update.odds), format_probability(update.posterior)]
        for label, update in zip(_list_update_labels(result), result.updates, strict=True)
    ]
    return TableBlock([_("Test result"), _("Odds"), _("Chance of being sick")], rows)


def _list_update_labels(result: DiagnosticTestResult) -> list[str]:
    return [
        f"{ordinal} ({'+' if update.is_positive else '−'})"
        for ordinal, update in enumerate(result.updates, start=1)
    ]


def _build_posterior_axis() -> PlotlyObject:
    return charts.build_axis(_("Chance of being sick"), is_percent=True, limits=(-0.03, 1.03))


def _build_positive_chart(result: DiagnosticTestResult) -> Chart:
    figure = charts.build_figure(
        charts.build_bars([0], [result.counts.true_positives], style=0, is_horizontal=True),
        charts.build_bars([1], [result.counts.false_positives], style=1, is_horizontal=True),
        x=charts.build_axis(_("People")),
        y=charts.build_category_axis([_("Sick"), _("Healthy")], is_reversed=True),
        height=150,
        barmode="overlay",
    )
    return Chart(_("Who tests positive"), figure)


def _build_prevalence_chart(result: DiagnosticTestResult) -> Chart:
    figure = charts.build_figure(
        charts.build_line(*round_for_chart(result.prevalence_curve)),
        charts.build_scatter([result.settings.prevalence], [result.posterior], style=1, size=12),
        x=build_log_axis(_("Prevalence"), result.prevalence_curve[0]) | {"tickformat": ".3~p"},
        y=_build_posterior_axis(),
    )
    return Chart(_("One positive test, at other prevalences"), figure)


def _build_update_chart(result: DiagnosticTestResult) -> Chart:
    probabilities = [result.settings.prevalence, *(update.posterior for update in result.updates)]
    figure = charts.build_figure(
        charts.build_line(range(len(probabilities)), probabilities, has_markers=True),
        x=charts.build_category_axis([_("Before"), *_list_update_labels(result)], _("Test result")),
        y=_build_posterior_axis(),
    )
    return Chart(_("Repeated tests"), figure)
