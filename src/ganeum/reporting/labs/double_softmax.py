"""The view of a classifier trained with softmax applied once and twice."""

from collections.abc import Sequence

from ganeum.i18n import _
from ganeum.i18n.numbers import format_percent
from ganeum.labs.probability.double_softmax import DoubleSoftmaxResult
from ganeum.reporting import charts
from ganeum.reporting.charts import PlotlyObject
from ganeum.reporting.document import Chart, Document, Paragraph, SideBySide, TableBlock
from ganeum.reporting.labs.formatting import format_compact, round_for_chart
from ganeum.reporting.labs.layout import build_lab_document, derive_summary_builder
from ganeum.runtime.arrays import FloatArray


def build_report(result: DoubleSoftmaxResult) -> Document:
    verdict = _("Test accuracy is {once} with one softmax, and {twice} with two.").format(
        once=format_percent(result.once.accuracy), twice=format_percent(result.twice.accuracy)
    )
    reason = _(
        "No error is raised. But the second softmax sees only numbers from 0 to 1, so no class can "
        "get more than {most} and the loss cannot fall below {floor}."
    ).format(most=format_percent(result.max_probability), floor=format_compact(result.min_loss))
    labels, histories = (_("Softmax once"), _("Softmax twice")), (result.once, result.twice)

    def build_lines(series: Sequence[FloatArray]) -> list[PlotlyObject]:
        return [
            charts.build_line(result.epochs, round_for_chart(values), labels[index], index)
            for index, values in enumerate(series)
        ]

    loss_figure = charts.build_figure(
        *build_lines([history.losses for history in histories]),
        charts.build_horizontal_line(result.min_loss, _("Floor")),
        x=charts.build_axis(_("Epoch")),
        y=charts.build_axis(rangemode="tozero"),
    )
    accuracy_figure = charts.build_figure(
        *build_lines([history.accuracies for history in histories]),
        x=charts.build_axis(_("Epoch")),
        y=charts.build_axis(is_percent=True, limits=(0, 1.02)),
    )
    rows = [
        [label, format_compact(history.loss), format_percent(history.accuracy)]
        for label, history in zip(labels, histories, strict=True)
    ]
    return build_lab_document(
        result,
        Paragraph(verdict, "strong"),
        Paragraph(reason),
        SideBySide(
            [Chart(_("Training loss"), loss_figure), Chart(_("Test accuracy"), accuracy_figure)]
        ),
        tables=[TableBlock(["", _("Training loss"), _("Test accuracy")], rows)],
    )


build_summary = derive_summary_builder(build_report)
