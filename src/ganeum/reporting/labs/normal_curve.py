"""The view of the normal distribution's density, areas and z-scores."""

import math

from ganeum.i18n import _
from ganeum.i18n.numbers import format_percent
from ganeum.labs.probability.normal_curve import NormalCurveResult
from ganeum.reporting import charts
from ganeum.reporting.document import Chart, Document, Paragraph, SideBySide, TableBlock
from ganeum.reporting.labs.formatting import format_compact, format_probability
from ganeum.reporting.labs.layout import build_lab_document, derive_summary_builder


def build_report(result: NormalCurveResult) -> Document:
    first_band = result.bands[0]
    verdict = _(
        "{share} of the values lie between {low} and {high}, one standard deviation either way."
    ).format(
        share=format_percent(first_band.probability),
        low=format_compact(first_band.low, 8),
        high=format_compact(first_band.high, 8),
    )
    if result.peak_density > 1:
        remark = _("The density peaks at {peak}, above 1. Only areas under it are probabilities.")
    else:
        remark = _("The density peaks at {peak}. That is a height; only areas are probabilities.")
    return build_lab_document(
        result,
        Paragraph(verdict, "strong"),
        Paragraph(remark.format(peak=format_compact(result.peak_density))),
        _build_density_chart(result),
        SideBySide([_build_value_table(result), _build_band_table(result)]),
    )


build_summary = derive_summary_builder(build_report)


def _build_value_table(result: NormalCurveResult) -> TableBlock:
    rows = [
        [
            format_compact(point.value, 8),
            format_compact(point.z_score),
            format_compact(point.density, 5),
            format_probability(point.upper_tail_probability),
        ]
        for point in result.values
    ]
    return TableBlock([_("Value"), "z", _("Density"), _("Share above")], rows)


def _build_band_table(result: NormalCurveResult) -> TableBlock:
    rows = [
        [
            f"± {band.sd_count}",
            format_compact(band.low, 8),
            format_compact(band.high, 8),
            format_probability(band.probability),
        ]
        for band in result.bands
    ]
    return TableBlock([_("Standard deviations"), _("From"), _("To"), _("Share inside")], rows)


def _build_density_chart(result: NormalCurveResult) -> Chart:
    z_scores, x, densities = result.curve
    band_masks = [abs(z_scores) <= band.sd_count for band in reversed(result.bands)]
    # The limits are quantised, so that a small change of a setting moves the curve, not the axes.
    unit = 10 ** math.ceil(math.log10(result.settings.sd))
    center = round(result.settings.mean / unit) * unit
    max_density = max(1.08 * result.peak_density, 0.8 / unit)
    figure = charts.build_figure(
        *(charts.build_band(x[mask], 0 * x[mask], densities[mask]) for mask in band_masks),
        charts.build_line(x, densities),
        charts.build_scatter(
            [point.value for point in result.values],
            [point.density for point in result.values],
            style=1,
            size=11,
        ),
        x=charts.build_axis(_("Value"), limits=(center - 4.5 * unit, center + 4.5 * unit)),
        y=charts.build_axis(_("Density"), limits=(0, max_density)),
    )
    caption = _("The shading reaches one, two and three standard deviations from the mean.")
    return Chart(_("The normal curve"), figure, caption)
