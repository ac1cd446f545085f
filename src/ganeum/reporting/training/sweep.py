"""The summary and the report of a sweep: a grid over the settings, and the spread over seeds."""

from collections.abc import Sequence
from itertools import pairwise

from ganeum.i18n import _
from ganeum.i18n.numbers import format_percent
from ganeum.reporting.document import (
    Block,
    BulletList,
    Collapsible,
    Document,
    Heading,
    Paragraph,
    TableBlock,
)
from ganeum.reporting.training import charts, common
from ganeum.reporting.training.common import format_loss, format_score, format_score_range
from ganeum.training.plan import RunSettings, TrainingPlan
from ganeum.training.runs import RunSummary
from ganeum.training.sweep import CELL_AXIS_COUNT, SweepCell, SweepResult
from ganeum.training.variance_analysis import VarianceComponent

MAX_TABLE_ROW_COUNT, MAX_TABLE_COLUMN_COUNT = 12, 6  # to fit one screen
MAX_LISTED_RUN_COUNT = 200
MIN_RUN_COUNT_FOR_PERCENTILES = 40
MAX_BAR_LENGTH = 40  # characters


def build_summary(sweep: SweepResult) -> Document:
    plan = sweep.plan
    blocks: list[Block] = [Paragraph(common.format_settings(plan), "muted")]
    blocks += [*common.build_notes(plan), *common.build_findings(plan), *build_verdict(sweep)]
    if len(sweep.cells) > 1:
        blocks += _build_cell_grid(sweep) or _build_cell_ranking(sweep)
    elif len(sweep.runs) <= MAX_TABLE_ROW_COUNT:
        blocks.append(_build_run_table(sweep))
    else:
        blocks.append(_build_text_histogram(sweep))
    blocks += [_describe_variance(sweep), *common.build_diagnoses(sweep)]
    return Document(common.format_title(plan), blocks)


def build_report(sweep: SweepResult) -> Document:
    plan, run_count = sweep.plan, len(sweep.runs)
    blocks = [*common.build_findings(plan), *build_verdict(sweep)]
    blocks += [*common.build_diagnoses(sweep), *common.build_notes(plan)]
    if len(sweep.cells) > 1:
        blocks += [Heading(_("The settings compared")), charts.build_grid_chart(sweep)]
        blocks += _build_cell_ranking(sweep)
    if sweep.variance:
        blocks += [Heading(_("The split and the start")), charts.build_spread_chart(sweep)]
        blocks.append(_describe_variance(sweep))
    title = _("The runs ({shown:,} of {runs:,})")
    title = title.format(shown=min(run_count, MAX_LISTED_RUN_COUNT), runs=run_count)
    blocks += [Collapsible(title, [_build_run_table(sweep)]), *common.build_reproduction(plan)]
    return Document(common.format_title(plan), blocks, common.format_settings(plan))


def build_verdict(sweep: SweepResult) -> list[Block]:
    plan, best = sweep.plan, sweep.cells[sweep.best_index]
    values = {
        "name": _get_score_heading(sweep),
        "score": format_score(plan, best.score),
        "range": format_score_range(plan, best.min_score, best.max_score),
        "baseline": format_score(plan, sweep.baseline.score),
        "runs": len(sweep.runs),
    }
    if len(sweep.cells) == 1:
        text = _("{name} over {runs:,} runs: {score} on average, {range} (baseline {baseline}).")
        return [Paragraph(text.format(**values), "strong")]
    if sweep.variance is None:  # The cell has one run, whose range is one number if it is stable.
        values["score"] = values["range"]
    text = _(
        "Best: hidden units {hidden}, rate {lr:g}, epochs {epochs:,}. {name}: {score} "
        "(baseline {baseline})."
    ).format(hidden=best.hidden_count, lr=best.learning_rate, epochs=best.epoch_count, **values)
    if not plan.sizes.test:
        return [Paragraph(text, "strong")]
    caveat = _("It was picked on the test rows, so its score flatters it.")
    ties = _("Other settings too close to call, by a paired test: {ties:,} of {others:,}.").format(
        ties=sum(cell.verdict == "tie" for cell in sweep.cells), others=len(sweep.cells) - 1
    )
    return [Paragraph(text, "strong"), Paragraph(f"{caveat} {ties}")]


def _build_cell_grid(sweep: SweepResult) -> list[Block]:
    """Return no block unless a two-dimensional grid shows every cell and fits the screen."""
    plan, (row_axis, column_axis, cells) = sweep.plan, sweep.arrange_cells()
    row_count, column_count = len(cells), len(cells[0])
    fits_screen = (
        1 < row_count <= MAX_TABLE_ROW_COUNT and 1 < column_count <= MAX_TABLE_COLUMN_COUNT
    )
    if not fits_screen or row_count * column_count < len(sweep.cells):
        return []
    corner = f"{common.get_axis_label(row_axis)} \\ {common.get_axis_label(column_axis)}"
    header = [corner, *(f"{value:g}" for value in plan.axes[column_axis])]
    rows = [
        [f"{value:g}", *(common.format_cell(plan, cell) for cell in row)]
        for value, row in zip(plan.axes[row_axis], cells, strict=True)
    ]
    best_cells = [
        (row_index, column_index + 1)
        for row_index, row in enumerate(cells)
        for column_index, cell in enumerate(row)
        if cell.verdict == "best"
    ]
    table = TableBlock(header, rows, highlighted_cells=best_cells)
    return [table, Paragraph(common.format_cell_legend(sweep), "muted")]


def _build_cell_ranking(sweep: SweepResult) -> list[Block]:
    plan, cells, caption = sweep.plan, sweep.cells, ""
    axes = _list_varied_axes(plan.shape[:CELL_AXIS_COUNT])
    if len(cells) > MAX_TABLE_ROW_COUNT:
        caption = _("The best {shown} of {cells:,} settings")
        caption = caption.format(shown=MAX_TABLE_ROW_COUNT, cells=len(cells))
        sign = plan.problem.scoring.metric.sign
        cells = sorted(cells, key=lambda cell: -sign * cell.score)[:MAX_TABLE_ROW_COUNT]
    verdicts = {"best": _("best"), "tie": _("too close to call"), "worse": _("worse")}

    def format_row(cell: SweepCell) -> list[str]:
        settings = [f"{_get_setting(cell, axis):.10g}" for axis in axes]
        scores = [format_score(plan, cell.score)] if sweep.variance else []
        scores.append(format_score_range(plan, cell.min_score, cell.max_score))
        p_value = "" if cell.p_value is None or cell.verdict == "best" else f"{cell.p_value:.2g}"
        remarks = [verdicts.get(cell.verdict, "")]
        remarks += [_("unstable")] * bool(cell.unstable_count)
        remarks += [_("saturated")] * bool(cell.saturated_count)
        return [*settings, *scores, p_value, ", ".join(filter(None, remarks))]

    header = [*map(common.get_axis_label, axes), _get_score_heading(sweep)]
    header += [*([_("Range")] if sweep.variance else []), "p", _("Verdict")]
    best_cells = [(index, len(axes)) for index, cell in enumerate(cells) if cell.verdict == "best"]
    rows = list(map(format_row, cells))
    table = TableBlock(header, rows, caption, best_cells, left_aligned_columns=[len(header) - 1])
    if not plan.sizes.test:
        return [table]
    text = _(
        "p is the chance of so large a gap from the best by luck. The more settings are compared, "
        "the further below 0.05 it must be."
    )
    return [table, Paragraph(text, "muted")]


def _describe_variance(sweep: SweepResult) -> Block:
    plan, variance, items = sweep.plan, sweep.variance, []
    if variance is None:
        return Paragraph(_suggest_more_seeds(plan), "muted")

    def describe(text: str, component: VarianceComponent) -> str:
        span = common.format_difference(plan, component.span)
        return text.format(span=span, share=format_percent(component.fraction, 0))

    if variance.split and variance.initialization:
        text = _("The split alone spans {span} and explains {share} of the spread.")
        items.append(describe(text, variance.split))
        text = _("The start alone spans {span} and explains {share} of the spread.")
        items.append(describe(text, variance.initialization))
        text = _("The other {share} depends on which start meets which split.")
        items.append(text.format(share=format_percent(variance.interaction_fraction, 0)))
    elif variance.split:
        text = _("The split alone spans {span}. Add --seed 1..5 to compare it with the start.")
        items.append(describe(text, variance.split))
    elif variance.initialization and plan.is_time_ordered:
        text = _("The start alone spans {span}. The split is fixed by the time order.")
        items.append(describe(text, variance.initialization))
    elif variance.initialization:
        text = _(
            "The start alone spans {span}. Add --split-seed 1..5 to compare it with the split."
        )
        items.append(describe(text, variance.initialization))
    if len(sweep.cells) == 1 and len(sweep.runs) >= MIN_RUN_COUNT_FOR_PERCENTILES:
        low, _median, high = sweep.percentiles
        text = _("The middle 95% of the runs: {range}.")
        items.append(text.format(range=format_score_range(plan, low, high)))
    return BulletList(items)


def _suggest_more_seeds(plan: TrainingPlan) -> str:
    if plan.is_time_ordered:
        return _("This is one split and one start. Add --seed 1..20 to see how much is luck.")
    return _("This is one split and one start. Add --split-seed 1..20 to see how much is luck.")


def _build_run_table(sweep: SweepResult) -> TableBlock:
    plan, axes = sweep.plan, _list_varied_axes(sweep.plan.shape)

    def format_row(run: RunSummary) -> list[str]:
        if ranges := run.ranges:
            loss = common.format_range(*map(format_loss, ranges.loss))
            scores = [
                format_score_range(plan, *pair) for pair in (ranges.train, ranges.test) if pair
            ]
        else:
            loss = format_loss(run.loss)
            scores = [format_score(plan, part.headline) for part in (run.train, run.test) if part]
        return [*(str(_get_setting(run, axis)) for axis in axes), loss, *scores]

    header = [*map(common.get_axis_label, axes), _("Loss"), _("Training")]
    header += [_("Test")] * bool(plan.sizes.test)
    return TableBlock(header, list(map(format_row, sweep.runs[:MAX_LISTED_RUN_COUNT])))


def _build_text_histogram(sweep: SweepResult) -> TableBlock:
    counts, edges = sweep.compute_histogram(MAX_TABLE_ROW_COUNT - 2)
    rows = [
        [
            format_score(sweep.plan, (low + high) / 2),
            f"{count:,}",
            "#" * -(-MAX_BAR_LENGTH * count // max(counts)),
        ]
        for count, (low, high) in zip(counts, pairwise(edges), strict=True)
    ]
    return TableBlock([_("Score near"), _("Number of runs"), ""], rows, left_aligned_columns=[2])


def _list_varied_axes(shape: Sequence[int]) -> list[int]:
    return [axis for axis, length in enumerate(shape) if length > 1]


def _get_setting(item: RunSummary | SweepCell, axis: int) -> float:
    value: float = getattr(item, RunSettings._fields[axis])
    return value


def _get_score_heading(sweep: SweepResult) -> str:
    is_accuracy = sweep.plan.problem.scoring.is_accuracy
    if not sweep.plan.sizes.test:
        return _("Training accuracy") if is_accuracy else _("Training error")
    return _("Test accuracy") if is_accuracy else _("Test error")
