"""The view of a user's column compared with the 68-95-99.7 rule."""

from ganeum.i18n import _
from ganeum.i18n.numbers import format_percent
from ganeum.labs.probability.column_normality import ColumnNormalityResult
from ganeum.reporting import charts
from ganeum.reporting.document import BulletList, Chart, Document, Paragraph, TableBlock
from ganeum.reporting.labs.formatting import format_compact
from ganeum.reporting.labs.layout import build_lab_document, derive_summary_builder


def build_report(result: ColumnNormalityResult) -> Document:
    if result.is_consistent:
        verdict = _(
            'The {rows:,} values of "{name}" give no clear sign against the 68-95-99.7 rule.'
        )
    else:
        verdict = _('The 68-95-99.7 rule misleads on the {rows:,} values of "{name}".')
    moments = _("The mean is {mean}, the standard deviation {sd}, and the skewness {skew}.").format(
        mean=format_compact(result.mean, 5),
        sd=format_compact(result.sd, 4),
        skew=f"{result.skewness:.2f}",
    )
    widest_band = result.bands[-1]
    tails = _(
        "Beyond three standard deviations, the count of values is {below:,} below and {above:,} "
        "above. The rule expects {expected} on each side."
    ).format(
        below=widest_band.lower_tail_count,
        above=widest_band.upper_tail_count,
        expected=f"{widest_band.expected_tail_count:,.1f}",
    )
    extreme_rows = [
        [str(extreme.line_number), format_compact(extreme.value, 8), f"{extreme.z_score:+.2f}"]
        for extreme in result.extremes
    ]
    extreme_header = [_("Line in the file"), _("Value"), "z"]
    extreme_table = TableBlock(extreme_header, extreme_rows, _("The farthest values"))
    return build_lab_document(
        result,
        Paragraph(verdict.format(name=result.column_name, rows=result.row_count), "strong"),
        BulletList([moments, tails]),
        _build_histogram(result),
        _build_band_table(result),
        tables=[extreme_table] if extreme_rows else [],
    )


build_summary = derive_summary_builder(build_report)


def _build_histogram(result: ColumnNormalityResult) -> Chart:
    values, normal_frequencies = result.normal_curve
    figure = charts.build_figure(
        charts.build_histogram(result.bin_edges, result.frequencies, _("Measured")),
        charts.build_line(values, normal_frequencies, _("The normal curve"), 1),
        charts.build_vertical_line(result.bands[-1].low, "z = −3"),
        charts.build_vertical_line(result.bands[-1].high, "z = 3"),
        x=charts.build_axis(result.column_name),
        y=charts.build_axis(_("Share of rows"), is_percent=True),
    )
    description = _("Any far outlier is counted in the outermost bar.")
    return Chart(_("The column beside the normal curve"), figure, description)


def _build_band_table(result: ColumnNormalityResult) -> TableBlock:
    header = [_("Standard deviations"), _("From"), _("To"), _("The rule"), _("Measured")]
    rows = [
        [
            f"± {band.sd_count}",
            format_compact(band.low, 5),
            format_compact(band.high, 5),
            format_percent(band.probability),
            format_percent(band.observed_fraction),
            f"{band.lower_tail_count:,}",
            f"{band.upper_tail_count:,}",
        ]
        for band in result.bands
    ]
    cells = [(index, 4) for index, band in enumerate(result.bands) if not band.is_consistent]
    return TableBlock([*header, _("Rows below"), _("Rows above")], rows, highlighted_cells=cells)
