"""The view of bias, variance and noise against capacity, and of the individual fits."""

import numpy as np

from ganeum.i18n import _
from ganeum.i18n.numbers import format_percent
from ganeum.labs.generalisation.decomposition import (
    DecompositionResult,
    ErrorComponents,
    FitSample,
)
from ganeum.reporting import charts
from ganeum.reporting.document import (
    Block,
    BulletList,
    Chart,
    Document,
    Heading,
    Paragraph,
    SideBySide,
    TableBlock,
)
from ganeum.reporting.labs.formatting import format_compact, get_measure_label, round_for_chart
from ganeum.reporting.labs.layout import (
    append_draw_count,
    build_lab_document,
    derive_summary_builder,
)

MAX_PLOTTED_FIT_COUNT = 25


def build_report(result: DecompositionResult) -> Document:
    verdict = _("The lowest error is {total} ({capacity}).").format(
        capacity=_describe_capacity(result, result.best), total=format_compact(result.best.total)
    )
    return build_lab_document(
        result,
        Paragraph(verdict, "strong"),
        append_draw_count(_build_component_chart(result), result),
        BulletList(_list_conclusions(result)),
        *(_build_fit_section(result) if result.fit_samples else []),
        tables=[_build_component_table(result)],
    )


build_summary = derive_summary_builder(build_report)


def _build_fit_section(result: DecompositionResult) -> list[Block]:
    distances = (np.hypot(*sample.residual_pairs.T) for sample in result.fit_samples)
    radius = 1.1 * max(float(np.quantile(distance, 0.95)) for distance in distances) or 1.0
    return [
        Heading(_("The individual fits")),
        Paragraph(
            _(
                "On the target, each arrow is one fit: how far it misses at two test points, "
                "one across and one up. The offset of the cluster is bias; its width is variance."
            )
        ),
        *(
            SideBySide(
                [_build_fit_chart(result, sample), _build_residual_chart(result, sample, radius)]
            )
            for sample in result.fit_samples
        ),
    ]


def _get_capacity_label(result: DecompositionResult) -> str:
    return {
        "degree": _("Degree"),
        "hidden": _("Hidden units"),
        "k": _("Neighbours (k)"),
        "penalty": _("Penalty"),
        "trees": _("Trees"),
        "model": _("Model"),
    }[result.capacity_parameter]


def _format_capacity(point: ErrorComponents) -> str:
    if not isinstance(point.capacity, str):
        return f"{point.capacity:g}"
    from ganeum.learners.registry import get_model_title  # slow to import, and rarely needed

    return get_model_title(point.capacity)


def _describe_capacity(result: DecompositionResult, point: ErrorComponents) -> str:
    return f"{_get_capacity_label(result)} = {_format_capacity(point)}"


def _get_bias_label(result: DecompositionResult) -> str:
    return _("Bias² + noise") if result.best.noise is None else _("Bias²")


def _list_conclusions(result: DecompositionResult) -> list[str]:
    sentences = [
        _("{capacity}: the error is {total}, and variance is {share} of it.").format(
            capacity=_describe_capacity(result, point),
            total=format_compact(point.total),
            share=format_percent(point.variance / point.total, 0),
        )
        for point in dict.fromkeys([result.points[0], result.best, result.points[-1]])
        if point.total
    ]
    if result.best.noise is None:
        sentences.append(
            _(
                "Without the truth behind your rows, bias and noise cannot be separated. They are "
                "shown as one part."
            )
        )
    elif result.best.noise:
        message = _("The noise, {noise}, is in the data. No model can remove it.")
        sentences.append(message.format(noise=format_compact(result.best.noise)))
    return sentences


def _build_component_chart(result: DecompositionResult) -> Chart:
    points, positions = result.points, range(len(result.points))
    components = [
        ([point.squared_bias for point in points], _get_bias_label(result), 0),
        ([point.variance for point in points], _("Variance"), 1),
    ]
    if result.best.noise is not None:
        components.insert(0, ([result.best.noise] * len(points), _("Noise"), charts.GRAY_STYLE))
    capacities = [_format_capacity(point) for point in points]
    figure = charts.build_figure(
        *(charts.build_bars(positions, *component) for component in components),
        charts.build_vertical_line(points.index(result.best), _("Lowest")),
        x=charts.build_category_axis(capacities, _get_capacity_label(result)),
        y=charts.build_axis(get_measure_label(result.measure)),
        height=340,
        barmode="stack",
    )
    return Chart(_("The parts of the error"), figure, _("The parts add up to the test error."))


def _build_fit_chart(result: DecompositionResult, sample: FitSample) -> Chart:
    fits = sample.predictions[:MAX_PLOTTED_FIT_COUNT]
    # One trace with NaN separators renders much faster than one trace for each fit.
    joined_x = round_for_chart(np.tile(np.append(sample.x, np.nan), len(fits)))
    joined_y = round_for_chart(np.hstack([fits, np.full((len(fits), 1), np.nan)]).ravel(), 5)
    if result.best.noise is None:
        truth = charts.build_scatter(sample.x, sample.truth, _("Actual"), 6)
        x_title = _("Test rows, ordered by prediction")
    else:
        truth, x_title = charts.build_line(sample.x, sample.truth, _("Truth"), 6), "x"
    figure = charts.build_figure(
        charts.build_line(joined_x, joined_y, _("Fits"), 0, is_faint=True) | charts.NO_HOVER,
        charts.build_line(sample.x, sample.mean_prediction, _("Their mean"), 1),
        truth,
        x=charts.build_axis(x_title),
        y=charts.build_axis(result.output_name, limits=_compute_fit_limits(result)),
        height=260,
    )
    title = _("Fits: {capacity}").format(capacity=_describe_capacity(result, sample.components))
    return Chart(title, figure)


def _compute_fit_limits(result: DecompositionResult) -> tuple[float, float]:
    """Return one y range for the fit charts of all capacities."""
    values = [
        np.append(sample.truth, sample.predictions[:MAX_PLOTTED_FIT_COUNT])
        for sample in result.fit_samples
    ]
    low, high = np.quantile(np.concatenate(values), [0.005, 0.995])
    margin = 0.15 * (high - low) or 1.0
    return low - margin, high + margin


def _build_residual_chart(result: DecompositionResult, sample: FitSample, radius: float) -> Chart:
    angles = np.append(np.linspace(0, 2 * np.pi, 49), np.nan)  # NaN separates the rings.
    radii = radius * np.array([1 / 3, 2 / 3, 1])
    ring_x, ring_y = (
        round_for_chart(np.outer(radii, project(angles)).ravel()) for project in (np.cos, np.sin)
    )
    ring_style = {"line": {"color": charts.MUTED_COLOR, "width": 1}} | charts.NO_HOVER
    first_residuals, second_residuals = round_for_chart(sample.residual_pairs.T)
    limits = (-1.1 * radius, 1.1 * radius)
    axis = charts.build_axis(limits=limits, showgrid=False, constrain="domain")
    figure = charts.build_figure(
        charts.build_line(ring_x, ring_y, is_faint=True) | ring_style,
        charts.build_scatter(first_residuals, second_residuals, _("Fits"), size=6),
        charts.build_scatter([0], [0], _("Bullseye"), 6, size=15),
        x=axis,
        y=axis | {"scaleanchor": "x"},
        height=260,
    )
    components = sample.components
    caption = (
        f"{_get_bias_label(result)} {format_compact(components.squared_bias)} · "
        + f"{_('Variance')} {format_compact(components.variance)}"
    )
    title = _("Arrows: {capacity}").format(capacity=_describe_capacity(result, components))
    return Chart(title, figure, caption)


def _build_component_table(result: DecompositionResult) -> TableBlock:
    noise = [] if result.best.noise is None else [result.best.noise]
    header = [
        _get_capacity_label(result),
        _get_bias_label(result),
        _("Variance"),
        *([_("Noise")] if noise else []),
        get_measure_label(result.measure),
    ]
    rows = [
        [
            _format_capacity(point),
            *map(format_compact, [point.squared_bias, point.variance, *noise, point.total]),
        ]
        for point in result.points
    ]
    best_cell = (result.points.index(result.best), len(header) - 1)
    return TableBlock(header, rows, highlighted_cells=[best_cell])
