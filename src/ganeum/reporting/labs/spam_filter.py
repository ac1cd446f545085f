"""The view of a spam filter's posterior after each word."""

from ganeum.i18n import _
from ganeum.labs.probability.spam_ratios import SpamFilterResult
from ganeum.reporting import charts
from ganeum.reporting.document import Chart, Document, Paragraph, TableBlock
from ganeum.reporting.labs.formatting import build_log_axis, format_compact, format_probability
from ganeum.reporting.labs.layout import build_lab_document, derive_summary_builder


def build_report(result: SpamFilterResult) -> Document:
    verdict = _(
        'The chance of "{label}" goes from {prior} before reading to {posterior} after.'
    ).format(
        label=result.label or _("spam"),
        prior=format_probability(result.prior),
        posterior=format_probability(result.posterior),
    )
    method = _(
        "Each word multiplies the odds by its likelihood ratio, as if words were independent. A "
        "word counts once, and an unknown word has a ratio of 1."
    )
    update_rows = [
        [
            update.word,
            format_compact(update.ratio),
            format_compact(update.odds),
            format_probability(update.posterior),
        ]
        for update in result.updates
    ]
    return build_lab_document(
        result,
        Paragraph(verdict, "strong"),
        Paragraph(method),
        _build_posterior_chart(result),
        TableBlock([_("Word"), _("Likelihood ratio"), _("Odds"), _("Probability")], update_rows),
        *([_build_top_word_chart(result)] if result.top_words else []),
        tables=[_build_top_word_table(result)] if result.top_words else [],
    )


build_summary = derive_summary_builder(build_report)


def _build_posterior_chart(result: SpamFilterResult) -> Chart:
    probabilities = [result.prior, *(update.posterior for update in result.updates)]
    figure = charts.build_figure(
        charts.build_line(range(len(probabilities)), probabilities, has_markers=True),
        charts.build_horizontal_line(0.5),
        x=charts.build_category_axis([_("Before"), *(update.word for update in result.updates)]),
        y=charts.build_axis(_("Probability"), is_percent=True, limits=(-0.03, 1.03)),
    )
    return Chart(_("Belief after each word"), figure)


def _build_top_word_chart(result: SpamFilterResult) -> Chart:
    words, ratios = zip(*result.top_words, strict=True)
    figure = charts.build_figure(
        charts.build_scatter(ratios, range(len(words)), size=10),
        charts.build_vertical_line(1),
        x=build_log_axis(_("Likelihood ratio"), [1, *ratios]),
        y=charts.build_category_axis(words, is_reversed=True) | {"showgrid": True},
        height=80 + 20 * len(words),
    )
    return Chart(_("The most telling words"), figure)


def _build_top_word_table(result: SpamFilterResult) -> TableBlock:
    rows = [[word, format_compact(ratio)] for word, ratio in result.top_words]
    return TableBlock([_("Word"), _("Likelihood ratio")], rows, _("The most telling words"))
