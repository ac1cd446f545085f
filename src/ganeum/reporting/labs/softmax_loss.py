"""The view of softmax probabilities and their cross-entropy."""

from ganeum.i18n import _
from ganeum.i18n.numbers import format_percent
from ganeum.labs.probability.softmax_loss import SoftmaxLossResult
from ganeum.reporting import charts
from ganeum.reporting.document import BulletList, Chart, Document, Paragraph, SideBySide, TableBlock
from ganeum.reporting.labs.formatting import (
    build_log_axis,
    format_compact,
    format_probability,
    round_for_chart,
)
from ganeum.reporting.labs.layout import build_lab_document, derive_summary_builder


def build_report(result: SoftmaxLossResult) -> Document:
    true_probability = float(result.probabilities[result.settings.label - 1])
    verdict = _("The true class gets {share}, so the cross-entropy is {loss}.").format(
        share=format_probability(true_probability), loss=format_compact(result.loss, 4)
    )
    loss_rows = [
        [format_percent(point.probability, 0), f"{point.loss:.4f}"] for point in result.loss_points
    ]
    return build_lab_document(
        result,
        Paragraph(verdict, "strong"),
        BulletList(_list_remarks(result)),
        SideBySide([_build_probability_chart(result), _build_loss_chart(result, true_probability)]),
        _build_class_table(result),
        _build_temperature_chart(result),
        tables=[TableBlock([_("Probability of the true class"), _("Cross-entropy")], loss_rows)],
    )


build_summary = derive_summary_builder(build_report)


def _list_remarks(result: SoftmaxLossResult) -> list[str]:
    sentences = []
    if result.is_naive_wrong:
        sentences.append(
            _(
                "Computed as written, exp overflows or underflows: its value leaves the range of "
                "the computer's numbers. Subtracting the largest logit first changes no "
                "probability and avoids that."
            )
        )
    if result.sigmoid is not None:
        message = _(
            "With two classes, softmax is the sigmoid of the logits' difference: {value:.6f}."
        )
        sentences.append(message.format(value=result.sigmoid))
    return sentences


def _list_class_labels(result: SoftmaxLossResult) -> list[str]:
    ordinals = range(1, len(result.probabilities) + 1)
    return [_("Class {number}").format(number=ordinal) for ordinal in ordinals]


def _build_class_table(result: SoftmaxLossResult) -> TableBlock:
    header = [_("Class"), _("Logit"), _("Probability"), _("Without subtracting")]
    rows = [
        [
            str(index + 1),
            format_compact(logit, 8),
            f"{result.probabilities[index]:.6f}",
            f"{result.naive_probabilities[index]:.6f}".replace("nan", "NaN"),
        ]
        for index, logit in enumerate(result.settings.logits)
    ]
    return TableBlock(header, rows, highlighted_cells=[(result.settings.label - 1, 2)])


def _build_probability_chart(result: SoftmaxLossResult) -> Chart:
    figure = charts.build_figure(
        charts.build_bars(range(len(result.probabilities)), result.probabilities),
        x=charts.build_category_axis(_list_class_labels(result)),
        y=charts.build_axis(is_percent=True, limits=(0, 1)),
        height=260,
    )
    return Chart(_("Probability"), figure)


def _build_loss_chart(result: SoftmaxLossResult, true_probability: float) -> Chart:
    figure = charts.build_figure(
        charts.build_line(*round_for_chart(result.loss_curve)),
        charts.build_scatter([true_probability], [result.loss], style=1, size=12),
        x=charts.build_axis(_("Probability of the true class"), is_percent=True),
        y=charts.build_axis(),
        height=260,
    )
    return Chart(_("Cross-entropy"), figure)


def _build_temperature_chart(result: SoftmaxLossResult) -> Chart:
    temperatures = round_for_chart(result.temperatures)
    class_curves = round_for_chart(result.probabilities_by_temperature.T)
    figure = charts.build_figure(
        *(
            charts.build_line(temperatures, class_curves[index], label, index)
            for index, label in enumerate(_list_class_labels(result))
        ),
        charts.build_vertical_line(result.settings.temperature),
        x=build_log_axis(_("Temperature"), temperatures),
        y=charts.build_axis(_("Probability"), is_percent=True),
        height=280,
    )
    caption = _("A low temperature sharpens and a high one flattens. The order never changes.")
    return Chart(_("Temperature"), figure, caption)
