"""The view of a grokking run: accuracy, loss, weight norm and the embedding's spectrum."""

from collections.abc import Callable

import numpy as np

from ganeum.i18n import _
from ganeum.i18n.numbers import format_percent
from ganeum.labs.generalisation.grokking import GrokkingMetrics, GrokkingResult, GrokkingRun
from ganeum.reporting import charts
from ganeum.reporting.charts import PlotlyObject
from ganeum.reporting.document import (
    BulletList,
    Chart,
    Document,
    Heading,
    Paragraph,
    SideBySide,
    TableBlock,
)
from ganeum.reporting.labs.formatting import build_log_axis, format_compact, round_for_chart
from ganeum.reporting.labs.layout import build_lab_document, derive_summary_builder
from ganeum.runtime.arrays import FloatArray

type MetricGetter = Callable[[GrokkingMetrics], float]


def build_report(result: GrokkingResult) -> Document:
    losses = [metrics.training_loss for run in result.runs for metrics in (*run.curve, run.latest)]
    norm_chart = _build_metric_chart(
        result,
        lambda metrics: metrics.weight_norm,
        _("Norm of the weights"),
        charts.build_axis(rangemode="tozero"),
    )
    loss_chart = _build_metric_chart(
        result,
        lambda metrics: metrics.training_loss,
        _("Training loss"),
        build_log_axis("", losses),
    )
    concentration_chart = _build_metric_chart(
        result,
        lambda metrics: metrics.spectral_concentration,
        _("Power in each unit's strongest wave"),
        charts.build_axis(is_percent=True, limits=(0, 1)),
    )
    return build_lab_document(
        result,
        *(Paragraph(_format_verdict(run), "strong") for run in result.runs),
        _build_accuracy_chart(result),
        BulletList(_list_conclusions(result)),
        SideBySide([norm_chart, loss_chart]),
        Heading(_("The waves in the embedding")),
        Paragraph(
            _(
                "A Fourier transform splits each hidden unit's embedding into waves around the "
                "clock. A unit that memorises uses all of them; one that follows the rule settles "
                "on a single wave."
            )
        ),
        SideBySide(_build_spectrum_charts(result)),
        SideBySide([concentration_chart, *_build_delay_charts(result)]),
        tables=[_build_run_table(result)],
    )


build_summary = derive_summary_builder(build_report)


def _format_run_label(run: GrokkingRun) -> str:
    return _("Decay {decay:g}").format(decay=run.weight_decay)


def _format_verdict(run: GrokkingRun) -> str:
    def format_step(step: int | None) -> str:
        if step is None:
            return _("not within {steps:,} steps").format(steps=run.step_count)
        return _("at step {step:,}").format(step=step)

    return _("{run}. Memorised: {memorised}. Generalised: {generalised}.").format(
        run=_format_run_label(run),
        memorised=format_step(run.memorised_step),
        generalised=format_step(run.generalised_step),
    )


def _list_conclusions(result: GrokkingResult) -> list[str]:
    sentences = [
        _(
            "The net trains on {trained:,} pairs and is tested on the other {tested:,}. Memorised "
            "and generalised mean 99% right on each."
        ).format(trained=result.training_pair_count, tested=result.test_pair_count)
    ]
    if result.delay_factor is not None:
        message = _("Generalising took about {factor} / (rate × decay) steps.")
        sentences.append(message.format(factor=format_compact(result.delay_factor)))
    if not result.is_complete:
        sentences.append(_("Training has not finished."))
    elif any(run.generalised_step is None for run in result.runs):
        sentences.append(
            _("A run that has not generalised within its budget may still do so later.")
        )
    return sentences


def _collect_series(run: GrokkingRun, get_metric: MetricGetter) -> tuple[list[int], FloatArray]:
    """Return the steps and values of the curve and the latest evaluation, for a log axis."""
    evaluations = (*run.curve, run.latest)
    steps = [max(metrics.step, 1) for metrics in evaluations]
    return steps, round_for_chart([get_metric(metrics) for metrics in evaluations])


def _build_step_axis(result: GrokkingResult) -> PlotlyObject:
    max_step_count = result.settings.max_step_count
    return build_log_axis(_("Step"), [min(10, max_step_count), max(max_step_count, 20)])


def _build_accuracy_chart(result: GrokkingResult) -> Chart:
    lines = []
    for style, run in enumerate(result.runs):
        label = _format_run_label(run)
        training = _collect_series(run, lambda metrics: metrics.training_accuracy)
        test = _collect_series(run, lambda metrics: metrics.test_accuracy)
        training_label = _("{run}, training").format(run=label)
        lines += [
            charts.build_line(*training, training_label, style, is_faint=True),
            charts.build_line(*test, _("{run}, test").format(run=label), style),
        ]
    y = charts.build_axis(_("Accuracy"), is_percent=True, limits=(-0.02, 1.03))
    figure = charts.build_figure(*lines, x=_build_step_axis(result), y=y, height=360)
    caption = _("The thin lines are the training pairs.")
    return Chart(_("Training and test accuracy"), figure, caption)


def _build_metric_chart(
    result: GrokkingResult, get_metric: MetricGetter, title: str, y: PlotlyObject
) -> Chart:
    lines = (
        charts.build_line(*_collect_series(run, get_metric), _format_run_label(run), style)
        for style, run in enumerate(result.runs)
    )
    return Chart(title, charts.build_figure(*lines, x=_build_step_axis(result), y=y, height=260))


def _build_spectrum_charts(result: GrokkingResult) -> list[Chart]:
    def build_chart(title: str, run: GrokkingRun, spectrum: FloatArray, step: int | None) -> Chart:
        sorted_spectrum = spectrum[:, np.argsort(spectrum.argmax(axis=0), kind="stable")]
        frequencies = range(1, len(spectrum) + 1)
        figure = charts.build_figure(
            charts.build_heatmap(sorted_spectrum.round(2), y=frequencies, limits=(0, 1)),
            x=charts.build_axis(_("Hidden units, by strongest wave"), showgrid=False),
            y=charts.build_axis(_("Frequency"), showgrid=False),
            height=240,
        )
        caption = _("At step {step:,}.").format(step=step)
        return Chart(title.format(run=_format_run_label(run)), figure, caption)

    latest_charts = [
        build_chart(_("{run}, latest"), run, run.spectrum, run.step_count) for run in result.runs
    ]
    run = result.runs[0]
    if run.memorised_spectrum is None:
        return latest_charts
    title = _("{run}, just memorised")
    return [build_chart(title, run, run.memorised_spectrum, run.memorised_step), *latest_charts]


def _build_delay_charts(result: GrokkingResult) -> list[Chart]:
    """Return the chart of the generalisation step against the timescale, if a run has both."""
    if result.delay_factor is None:
        return []
    points = [
        (run.timescale, run.generalised_step or run.step_count, run.generalised_step is not None)
        for run in result.runs
        if run.timescale
    ]
    timescales, steps, is_generalised = map(np.array, zip(*points, strict=True))
    line_x = np.array([0, 1.1 * timescales.max()])
    line_y = result.delay_factor * line_x
    groups = (_("Generalised"), is_generalised, 0), (_("Not yet"), ~is_generalised, 3)
    figure = charts.build_figure(
        charts.build_line(line_x, line_y, _("In proportion"), charts.GRAY_STYLE),
        *(
            charts.build_scatter(timescales[is_member], steps[is_member], label, style, size=11)
            for label, is_member, style in groups
            if is_member.any()
        ),
        x=charts.build_axis(_("1 / (rate × decay)")),
        y=charts.build_axis(_("Step")),
        height=260,
    )
    return [Chart(_("Steps to generalise"), figure)]


def _build_run_table(result: GrokkingResult) -> TableBlock:
    header = [_("Weight decay"), _("Steps"), _("Training accuracy"), _("Test accuracy")]
    rows = [
        [
            f"{run.weight_decay:g}",
            f"{run.step_count:,}",
            format_percent(run.latest.training_accuracy),
            format_percent(run.latest.test_accuracy),
            format_compact(run.latest.training_loss),
            format_compact(run.latest.weight_norm),
        ]
        for run in result.runs
    ]
    return TableBlock([*header, _("Training loss"), _("Norm")], rows)
