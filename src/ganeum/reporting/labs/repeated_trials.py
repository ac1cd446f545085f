"""The view of the probability of at least one success in several trials."""

from ganeum.i18n import _
from ganeum.labs.probability.repeated_trials import RepeatedTrialsResult
from ganeum.reporting import charts
from ganeum.reporting.document import Chart, Document, Paragraph
from ganeum.reporting.labs.formatting import format_probability, round_for_chart
from ganeum.reporting.labs.layout import build_lab_document, derive_summary_builder


def build_report(result: RepeatedTrialsResult) -> Document:
    probability = result.any_success_probability
    verdict = _("The chance of at least one success is {chance}.")
    derivation = _(
        "That is 1 minus {never}, the chance that every try fails. Adding up the tries' chances "
        "gives {added}, which counts a run with several successes several times."
    ).format(
        never=format_probability(result.no_success_probability),
        added=format_probability(result.probability_sum),
    )
    trial_counts, probabilities, sums = round_for_chart(result.curve, 6)
    figure = charts.build_figure(
        charts.build_line(trial_counts, probabilities, _("At least once")),
        charts.build_line(trial_counts, sums, _("The chances added up"), charts.GRAY_STYLE),
        charts.build_scatter([result.settings.trial_count], [probability], style=1, size=12),
        x=charts.build_axis(_("Tries")),
        y=charts.build_axis(_("Probability"), is_percent=True, limits=(0, 1.15)),
    )
    return build_lab_document(
        result,
        Paragraph(verdict.format(chance=format_probability(probability)), "strong"),
        Paragraph(derivation),
        Chart(_("Chance against the number of tries"), figure),
    )


build_summary = derive_summary_builder(build_report)
