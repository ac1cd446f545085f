"""The charts of `train`, for the report and the dashboard."""

from dataclasses import asdict

import numpy as np

from ganeum.i18n import _
from ganeum.i18n.text import truncate_middle
from ganeum.reporting import charts
from ganeum.reporting.charts import (
    GRAY_STYLE,
    PlotlyObject,
    build_axis,
    build_category_axis,
    build_figure,
)
from ganeum.reporting.document import Chart
from ganeum.reporting.training import common
from ganeum.runtime.arrays import FloatArray
from ganeum.training.plan import TrainingPlan
from ganeum.training.single import LossCurves, SingleRunResult
from ganeum.training.surfaces import DecisionSurface, SurfaceAxis
from ganeum.training.sweep import SweepResult

MAX_CURVE_POINT_COUNT = 400
MAX_HIDDEN_COUNT = 64
MAX_WEIGHT_ROW_COUNT = 36
MAX_BIN_COUNT = 40
# A larger heatmap has no room for a number in each cell.
MAX_ANNOTATED_CELL_COUNT, MAX_ANNOTATED_COLUMN_COUNT = 120, 10


def build_loss_chart(
    curves: LossCurves,
    epoch_count: int,
    *,
    best_epoch: int | None = None,
    restored_epoch: int | None = None,
    previous: LossCurves | None = None,
) -> Chart:
    """`epoch_count` is the length of the axis, so that unfinished curves can grow along it."""
    parts = []
    if previous is not None:
        parts += _build_curve(previous.train, _("Previous training"), 0, is_faint=True)
        parts += _build_curve(previous.test, _("Previous test"), 1, is_faint=True)
        epoch_count = max(epoch_count, len(previous.train))
    parts += _build_curve(curves.train, _("Training"), 0) + _build_curve(curves.test, _("Test"), 1)
    parts += _build_curve(curves.validation, _("Validation"), 2)
    if best_epoch is not None:
        label = _("Lowest test loss (epoch {epoch:,})").format(epoch=best_epoch)
        line = charts.build_vertical_line(best_epoch, label)
        line["label"]["xanchor"] = "right" if best_epoch > epoch_count / 2 else "left"
        parts.append(line)
    if restored_epoch and curves.validation is not None:
        loss = curves.validation[restored_epoch - 1]
        parts.append(charts.build_scatter([restored_epoch], [loss], _("Weights kept"), 2, size=13))
    x = build_axis(_("Epoch"), limits=(0, epoch_count))
    y = build_axis(_("Loss"), rangemode="tozero")
    text = _("When the training loss falls but the test loss rises, the net is overfitting.")
    return Chart(_("Loss by epoch"), build_figure(*parts, x=x, y=y, height=320), text)


def build_knn_chart(result: SingleRunResult) -> Chart:
    knn = sorted(result.knn, key=lambda scores: scores.k)
    positions, train_scores = range(len(knn)), [scores.train for scores in knn]
    parts = [charts.build_line(positions, train_scores, _("Training"), 0, has_markers=True)]
    if test_scores := [scores.test for scores in knn if scores.test is not None]:
        parts.append(charts.build_line(positions, test_scores, _("Test"), 1, has_markers=True))
        limits, network_score = [-0.5, len(knn) - 0.5], [result.run.score] * 2
        parts.append(charts.build_reference_line(limits, network_score, _("The net's test score")))
    x = build_category_axis([str(scores.k) for scores in knn], _("Neighbours (k)"))
    figure = build_figure(*parts, x=x, y=_build_score_axis(result.plan))
    text = _("A training row is its own nearest neighbour, so k = 1 only looks perfect.")
    return Chart(_("k-NN on the same split"), figure, text)


def build_weights_chart(result: SingleRunResult) -> Chart:
    """Draw a column for each hidden unit: its incoming weights, then its outgoing ones."""
    weights, target = result.weights, result.plan.problem.target
    incoming, outgoing = weights.hidden_weights, weights.output_weights
    output_names = target.labels if outgoing.shape[1] > 1 else [target.name]
    input_indices = np.sort(np.argsort(-np.abs(incoming).max(axis=1))[:MAX_WEIGHT_ROW_COUNT])
    names = [result.input_names[index] for index in input_indices] + [_("(bias)")]
    names += [f"→ {name}" for name in output_names[:MAX_WEIGHT_ROW_COUNT]]
    z = np.vstack([incoming[input_indices], weights.hidden_biases, outgoing.T])
    z = z[: len(names), :MAX_HIDDEN_COUNT].astype(float)
    hidden_count = z.shape[1]
    texts = [[f"{w:.2f}" if abs(w) < 1e3 else f"{w:.0e}" for w in row] for row in z.tolist()]
    heatmap = charts.build_heatmap(
        z.round(4), text=texts if _has_room_for_text(z) else None, is_diverging=True
    )
    x = build_category_axis([str(unit + 1) for unit in range(hidden_count)], _("Hidden unit"))
    x["tickangle"] = 0 if hidden_count <= 16 else "auto"
    y = build_category_axis(names, is_reversed=True)
    text = _("Each column is a hidden unit: its weights from the inputs, then (→) to the output.")
    if len(input_indices) < len(incoming) or hidden_count < len(outgoing):
        text += " " + _("Only part of this large net is shown.")
    figure = build_figure(heatmap, x=x, y=y, height=max(70 + 20 * len(names), 300))
    return Chart(_("The net's weights"), figure, text)


def build_surface_chart(surface: DecisionSurface, result: SingleRunResult) -> Chart:
    target, x, y = result.plan.problem.target, surface.x, surface.y
    if target.positive is not None:
        parts = charts.build_decision_surface(x.steps, y.steps, surface.z.round(3))
        text = _('The shade is the net\'s chance of "{label}", and the line is where it is 50%.')
        text = text.format(label=target.positive)
    elif target.labels:
        parts = [
            _build_regions(surface, target.labels),
            _build_region_labels(surface, target.labels),
        ]
        text = _("The shade is the label that the net gives.")
    else:
        parts = [charts.build_heatmap(surface.z, x.steps, y.steps) | {"opacity": 0.7}]
        text = _("The shade is the number that the net predicts.")
    text += " " + _("The other columns are held at a typical value.")
    if len(surface.actual):
        parts += _build_row_markers(surface, target.labels)
        text += " " + _("Hollow marks are test rows.")
    figure = build_figure(*parts, x=_build_surface_axis(x), y=_build_surface_axis(y), height=360)
    return Chart(_("Decision surface"), figure, text)


def build_spread_chart(sweep: SweepResult, run_score: float | None = None) -> Chart:
    """Draw a histogram of the best cell's scores, and mark a single run's `run_score` in it."""
    counts, edges = sweep.compute_histogram(MAX_BIN_COUNT)
    baseline = charts.build_scatter([sweep.baseline.score], [0], _("Baseline"), GRAY_STYLE, size=14)
    parts = [charts.build_histogram(edges, counts), baseline | {"cliponaxis": False}]
    text = _("The settings are the same in every run. Only luck differs.")
    if len(sweep.cells) > 1:
        text = _("These are the runs of the best setting. Only luck differs between them.")
    if run_score is not None:
        parts.append(charts.build_vertical_line(run_score, _("This run"), dash="solid"))
        text = _(
            "Of {runs:,} runs, {worse:,} did worse than this one, {same:,} the same and "
            "{better:,} better."
        ).format(runs=len(sweep.runs), **asdict(sweep.place_of(run_score)))
    x, y = _build_score_axis(sweep.plan), build_axis(_("Number of runs"))
    return Chart(_("How much is luck"), build_figure(*parts, x=x, y=y, showlegend=True), text)


def build_grid_chart(sweep: SweepResult) -> Chart:
    """Draw the scores over two settings. A third is fixed at the best cell's value."""
    plan, (row_axis, column_axis, cells) = sweep.plan, sweep.arrange_cells()
    z = np.array([[cell.score for cell in row] for row in cells])
    has_text = _has_room_for_text(z)
    texts = (
        [[common.format_cell(plan, cell) for cell in row] for row in cells] if has_text else None
    )
    heatmap = charts.build_heatmap(z, text=texts)
    heatmap["reversescale"] = plan.problem.scoring.metric.sign < 0  # Darker is always better.
    x, y = (
        build_category_axis(
            [f"{value:g}" for value in plan.axes[axis]],
            common.get_axis_label(axis),
            is_reversed=axis == row_axis,
        )
        for axis in (column_axis, row_axis)
    )
    height, min_width = min(max(90 + 44 * len(z), 200), 620), (50 + 95 * z.shape[1]) * has_text
    text = common.format_cell_legend(sweep) if has_text else _("Darker is better.")
    if z.size < len(sweep.cells):
        text += " " + _("(Shown for {epochs:,} epochs.)").format(epochs=cells[0][0].epoch_count)
    figure = build_figure(heatmap, x=x, y=y, height=height, min_width=min_width)
    return Chart(_("Score by setting"), figure, text)


def _has_room_for_text(z: FloatArray) -> bool:
    return z.size <= MAX_ANNOTATED_CELL_COUNT and z.shape[1] <= MAX_ANNOTATED_COLUMN_COUNT


def _build_curve(
    losses: FloatArray | None, name: str, style: int, *, is_faint: bool = False
) -> list[PlotlyObject]:
    if losses is None:
        return []
    indices = np.unique(np.linspace(0, len(losses) - 1, MAX_CURVE_POINT_COUNT).round().astype(int))
    values = np.array([f"{loss:.5g}" for loss in losses[indices].tolist()], float)
    line = charts.build_line(
        indices + 1, values, name, style, has_markers=len(indices) == 1, is_faint=is_faint
    )
    return [line]


def _build_score_axis(plan: TrainingPlan) -> PlotlyObject:
    return build_axis(common.get_score_name(plan), is_percent=plan.problem.scoring.is_accuracy)


def _build_surface_axis(axis: SurfaceAxis) -> PlotlyObject:
    if axis.levels:
        return build_category_axis(axis.levels, axis.name)
    low, high = float(axis.steps[0]), float(axis.steps[-1])
    margin = (high - low) / (len(axis.steps) - 1) / 2 or 0.5
    return build_axis(axis.name, limits=(low - margin, high + margin))


def _build_regions(surface: DecisionSurface, labels: tuple[str, ...]) -> PlotlyObject:
    count = len(labels)
    color_scale = [
        [(index + offset) / count, charts.get_color(index, 0.22)]
        for index in range(count)
        for offset in (0, 1)
    ]
    heatmap = charts.build_heatmap(
        surface.z, surface.x.steps, surface.y.steps, limits=(-0.5, count - 0.5)
    )
    names = np.array([truncate_middle(label) for label in labels])[surface.z.astype(int)]
    hover = {"hoverinfo": "text", "hovertemplate": None, "text": names}
    return heatmap | {"colorscale": color_scale, "showscale": False} | hover


def _build_region_labels(surface: DecisionSurface, labels: tuple[str, ...]) -> PlotlyObject:
    """Write each label inside its region, so that colour is not the only cue."""
    x, y, names = [], [], []
    for class_index in np.unique(surface.z):
        cells = np.argwhere(surface.z == class_index)
        row, column = cells[np.abs(cells - cells.mean(axis=0)).sum(axis=1).argmin()]
        x.append(surface.x.steps[column])
        y.append(surface.y.steps[row])
        names.append(truncate_middle(labels[int(class_index)]))
    text = {"mode": "text", "text": names, "textfont": {"color": charts.TEXT_COLOR, "size": 13}}
    return charts.build_scatter(x, y) | text | charts.NO_HOVER | {"cliponaxis": False}


def _build_row_markers(surface: DecisionSurface, labels: tuple[str, ...]) -> list[PlotlyObject]:
    series = [
        (label, 1 - index if len(labels) == 2 else index, surface.actual == index)
        for index, label in enumerate(labels)
    ] or [("", GRAY_STYLE, np.ones(len(surface.actual), bool))]
    parts = []
    for label, style, is_in_series in series:
        for is_test in (False, True):
            if (is_drawn := is_in_series & (surface.is_test == is_test)).any():
                x, y = surface.x.points[is_drawn], surface.y.points[is_drawn]
                markers = charts.build_scatter(x, y, label, style, size=7, is_hollow=is_test)
                parts.append(markers | {"showlegend": bool(label) and not is_test})
    return parts
