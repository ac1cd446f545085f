"""The HTML of the dashboard's panels, rendered from the views of `ganeum train`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from markupsafe import Markup

from ganeum.i18n import _, get_language
from ganeum.i18n.numbers import format_number, format_percent
from ganeum.options.training import SWEEP_SPECS
from ganeum.reporting.document import (
    Block,
    BulletList,
    CodeBlock,
    Collapsible,
    Document,
    Paragraph,
    ThresholdExplorer,
)
from ganeum.reporting.training import charts, common
from ganeum.reporting.training import single as single_view
from ganeum.reporting.training import sweep as sweep_view
from ganeum.training.single import LossCurves, SingleRunResult
from ganeum.training.surfaces import compute_surface
from ganeum.training.sweep import SweepResult
from ganeum.web.dashboard.axes import SurfaceAxes
from ganeum.web.dashboard.history import HistoryEntry
from ganeum.web.dashboard.network_diagram import render_network
from ganeum.web.responses import render_document, render_template

MAX_VISIBLE_RUNS = 10

type Panels = dict[str, str]
"""HTML by the `data-panel` attribute of the element that displays it."""


def render_result_panels(
    result: SingleRunResult,
    previous_curves: LossCurves | None,
    explorer_state: Mapping[str, Any],
) -> Panels:
    """`explorer_state` holds the threshold explorer's `threshold`, `cost_fp` and `cost_fn`."""
    plan, run = result.plan, result.run
    loss_chart = charts.build_loss_chart(
        result.curves,
        len(result.curves.train),
        best_epoch=run.best_test_epoch,
        restored_epoch=run.restored_epoch,
        previous=previous_curves,
    )
    explorer = [
        replace(block, **explorer_state)
        for block in single_view.build_threshold_explorer(result)
        if isinstance(block, ThresholdExplorer)
    ]
    facts = BulletList(single_view.list_facts(result), "muted")
    command = CodeBlock(common.format_plan_command(plan))
    return _render_panels(
        findings=common.build_findings(plan),
        tiles=single_view.build_tiles(result),
        verdict=single_view.build_verdict(result),
        diagnoses=common.build_diagnoses(result),
        facts=[
            facts,
            *common.build_notes(plan),
            Collapsible(_("The same run as a command"), [command]),
        ],
        loss=[loss_chart],
        scores=[
            single_view.build_score_table(result),
            *single_view.build_confusion_matrices(result),
        ],
        threshold=explorer,
        knn=single_view.build_knn_comparison(result),
    )


def render_weights_panel(result: SingleRunResult) -> Panels:
    return _render_panels(weights=[charts.build_weights_chart(result)])


def render_loss_panels(
    curves: LossCurves, epoch_count: int, previous_curves: LossCurves | None
) -> Panels:
    """Render the partial `curves` of a run of `epoch_count` epochs."""
    chart = charts.build_loss_chart(curves, epoch_count, previous=previous_curves)
    return _render_panels(loss=[chart]) | _render_epoch(curves)


def render_network_panels(result: SingleRunResult, axes: SurfaceAxes) -> Panels:
    surface = axes and compute_surface(result, *axes)
    chart: Block = (
        charts.build_surface_chart(surface, result)
        if surface
        else Paragraph(_("A surface needs two columns of numbers or categories."), "muted")
    )
    diagram = {"network": render_network(result, surface)}
    return _render_panels(surface=[chart]) | diagram | _render_epoch(result.curves)


def render_splits_panel(sweep: SweepResult, result: SingleRunResult) -> Panels:
    chart = charts.build_spread_chart(sweep, run_score=result.run.score)
    return _render_panels(splits=[sweep_view.build_verdict(sweep)[0], chart])


def render_grid_panel(sweep: SweepResult) -> Panels:
    hint = Paragraph(_("Click a cell to run its setting."), "muted")
    chart = charts.build_grid_chart(sweep)
    return _render_panels(grid=[*sweep_view.build_verdict(sweep), chart, hint])


def render_runs_panel(
    history_key: str, entries: Sequence[HistoryEntry], latest_entry: HistoryEntry
) -> Panels:
    visible_entries = sorted(entries[-MAX_VISIBLE_RUNS:], key=lambda entry: -entry.number)
    html = render_template(
        "dashboard/runs.html",
        key=history_key,
        sweep_specs=SWEEP_SPECS,
        rows=[(_render_run_cells(entry), entry is latest_entry) for entry in visible_entries],
        run_count=len(entries),
    )
    return {"runs": html}


def _render_run_cells(entry: HistoryEntry) -> Markup:
    """Cached, because every later run displays them again. An unstable run shows score ranges."""
    if (language := get_language()) not in entry.html_cache:
        run, format_score = entry.run, format_percent if entry.is_accuracy else format_number
        point_ranges = [scores and (scores.headline,) * 2 for scores in (run.train, run.test)]
        ranges = (run.ranges.train, run.ranges.test) if run.ranges else point_ranges
        scores = [
            common.format_loss(run.loss),
            *(common.format_range(*map(format_score, ends)) if ends else "–" for ends in ranges),
            "–" if run.baseline.test is None else format_score(run.baseline.test),
        ]
        html = render_template("dashboard/run_cells.html", entry=entry, scores=scores)
        entry.html_cache[language] = html
    return Markup(entry.html_cache[language])


def _render_epoch(curves: LossCurves) -> Panels:
    return {"epoch": f"{len(curves.train):,}"}


def _render_panels(**blocks_by_panel: Sequence[Block]) -> Panels:
    return {
        name: render_document(Document("", blocks)) if blocks else ""
        for name, blocks in blocks_by_panel.items()
    }
