"""The view of the means of dice compared with the normal distribution."""

from itertools import batched

from ganeum.i18n import _, ngettext
from ganeum.i18n.numbers import format_percent
from ganeum.labs.probability.dice_means import DiceDistribution, DiceMeansResult
from ganeum.reporting import charts
from ganeum.reporting.document import Chart, Document, Paragraph, SideBySide, TableBlock
from ganeum.reporting.labs.formatting import round_for_chart
from ganeum.reporting.labs.layout import build_lab_document, derive_summary_builder


def build_report(result: DiceMeansResult) -> Document:
    last = result.distributions[-1]
    verdict = _(
        "{dice}: the standard deviation is {measured}, and one die's divided by √{count} is {sd}."
    ).format(
        dice=_format_title(last),
        measured=f"{last.measured_sd:.3f}",
        count=last.dice_count,
        sd=f"{last.theoretical_sd:.3f}",
    )
    header = [_("Dice in each mean"), _("Theory"), _("Measured"), _("Throws off the normal curve")]
    rows = [
        [
            str(distribution.dice_count),
            f"{distribution.theoretical_sd:.3f}",
            f"{distribution.measured_sd:.3f}",
            format_percent(distribution.total_variation_distance),
        ]
        for distribution in result.distributions
    ]
    histograms = map(_build_histogram, result.distributions)
    return build_lab_document(
        result,
        Paragraph(verdict, "strong"),
        TableBlock(header, rows, _("Standard deviation of the mean")),
        *map(SideBySide, batched(histograms, 2, strict=False)),
    )


build_summary = derive_summary_builder(build_report)


def _format_title(distribution: DiceDistribution) -> str:
    count = distribution.dice_count
    message = ngettext("The mean of {count} die", "The mean of {count} dice", count)
    return message.format(count=count)


def _build_histogram(distribution: DiceDistribution) -> Chart:
    means, frequencies, normal_probabilities = round_for_chart(distribution.histogram)
    curve = charts.build_line(means, normal_probabilities, _("The normal curve"), 1)
    figure = charts.build_figure(
        charts.build_bars(means, frequencies, _("Measured")),
        curve | {"line": curve["line"] | {"shape": "spline"}},
        x=charts.build_axis(limits=(0.5, 6.5), dtick=1),
        y=charts.build_axis(is_percent=True),
        height=220,
        bargap=0.1,
    )
    return Chart(_format_title(distribution), figure)
