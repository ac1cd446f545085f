"""The text and blocks that the views of a single run and of a sweep share."""

from ganeum.i18n import _
from ganeum.i18n.notes import Note
from ganeum.i18n.numbers import format_number
from ganeum.i18n.text import format_list, truncate_end
from ganeum.options.reproduction import format_command
from ganeum.options.training import NEIGHBORS, SWEEP_SPECS
from ganeum.reporting.document import Block, BulletList, CodeBlock, Heading, Paragraph
from ganeum.runtime.version import VERSION
from ganeum.training.plan import TrainingPlan
from ganeum.training.result import TrainResult
from ganeum.training.sweep import SweepCell, SweepResult


def format_title(plan: TrainingPlan) -> str:
    target = plan.problem.target
    if target.positive is None:
        return _("Training bench: predicting {target}").format(target=format_list([target.name]))
    text = _("Training bench: predicting {target} (positive label: {label})")
    return text.format(target=format_list([target.name]), label=format_list([target.positive]))


def get_axis_label(axis: int) -> str:
    """Return the label of one of `TrainingPlan.axes`."""
    return SWEEP_SPECS[axis].label()


def format_settings(plan: TrainingPlan) -> str:
    texts = {
        spec.name: truncate_end(spec.value_type.format(values))
        for spec, values in zip(SWEEP_SPECS, plan.axes, strict=True)
    }
    text = _(
        "Recipe {recipe}, hidden units {hidden}, rate {lr}, epochs {epochs}, seed {seed}, "
        "split seed {split_seed}"
    )
    return text.format(recipe=plan.method.recipe, **texts)


def get_score_name(plan: TrainingPlan) -> str:
    return _("Accuracy") if plan.problem.scoring.is_accuracy else _("Average error")


def format_score(plan: TrainingPlan, value: float) -> str:
    return plan.problem.scoring.metric.format_value(value)


def format_score_range(plan: TrainingPlan, low: float, high: float) -> str:
    return format_range(format_score(plan, low), format_score(plan, high))


def format_range(low: str, high: str) -> str:
    return low if low == high else _("{low} to {high}").format(low=low, high=high)


def format_difference(plan: TrainingPlan, value: float, sign: str = "") -> str:
    """Format a difference of two scores. With `sign="+"`, a positive one shows its sign too."""
    if plan.problem.scoring.is_accuracy:
        return _("{number} points").format(number=f"{100 * value:{sign}.1f}")
    return sign * (value >= 0) + format_number(value)


def format_loss(value: float | None) -> str:
    return "∞" if value is None else f"{value:.4f}" if value < 1000 else format_number(value)


def format_cell(plan: TrainingPlan, cell: SweepCell) -> str:
    """A cell of one unstable run shows its range in place of one number."""
    has_one_run = len(plan.seeds) == len(plan.split_seeds) == 1
    scores = (cell.min_score, cell.max_score) if has_one_run else (cell.score,)
    text = "–".join(dict.fromkeys(format_score(plan, score) for score in scores))
    markers = {"best": "*", "tie": "="}.get(cell.verdict, "")
    markers += "?" * bool(cell.unstable_count) + "!" * bool(cell.saturated_count)
    return f"{markers} {text}".strip()


def format_cell_legend(sweep: SweepResult) -> str:
    """Explain the markers of `format_cell` that occur in `sweep`."""
    verdicts = {cell.verdict for cell in sweep.cells}
    entries = {
        _("* best"): "best" in verdicts,
        _("= too close to call"): "tie" in verdicts,
        _("no * or =: worse than the best"): "worse" in verdicts,
        _("? unstable"): any(cell.unstable_count for cell in sweep.cells),
        _("! saturated"): any(cell.saturated_count for cell in sweep.cells),
    }
    return ", ".join(entry for entry, is_used in entries.items() if is_used)


def build_findings(plan: TrainingPlan) -> list[Block]:
    """List what the checks changed and how to undo it. This belongs above the score."""
    leaking_columns = set(plan.problem.leaking_columns)  # A diagnosis reports these.
    messages = [
        finding.message
        for finding in plan.findings
        if finding.is_applied or not leaking_columns.issuperset(finding.columns)
    ]
    return [BulletList(messages)] if messages else []


def build_notes(plan: TrainingPlan) -> list[Block]:
    """List how the table and the options were interpreted."""
    problem, target, notes = plan.problem, plan.problem.target, list(plan.problem.notes)
    if names := [name for name, reason in problem.excluded_columns.items() if reason == "text"]:
        text = _("Free text is left out, because the bench's nets cannot read it: {names}.")
        notes.append(text.format(names=format_list(names, max_count=5)))
    if count := problem.missing_target_count:
        notes.append(_("Rows left out for a blank target: {count:,}.").format(count=count))
    if target.has_numeric_labels and plan.options.task is None and target.positive is None:
        notes.append(_("The target's numbers are taken as labels (undo: --task regression)."))
    has_custom_k = plan.options.neighbor_counts != NEIGHBORS.default
    if plan.run_count > 1 and (plan.costs or problem.true_y is not None or has_custom_k):
        notes.append(_("Costs, the ceiling and k-NN are shown for a single run only."))
    return [BulletList(notes, "muted")] if notes else []


def build_diagnoses(result: TrainResult) -> list[Block]:
    if items := [f"{diagnosis.message} {diagnosis.advice}" for diagnosis in result.diagnoses]:
        return [BulletList(items, "warning")]
    if result.plan.method.perturbation_count:
        return [Paragraph(_("No sign of overfitting, saturation or instability."), "muted")]
    return [Paragraph(_("No sign of overfitting or saturation. Stability is unchecked."), "muted")]


def build_reproduction(plan: TrainingPlan) -> list[Block]:
    text = _("This command, with its seeds, gives the same result in ganeum {version}.")
    return [
        Heading(_("Run it again")),
        Paragraph(text.format(version=VERSION)),
        CodeBlock(format_plan_command(plan).redacted),
    ]


def format_plan_command(plan: TrainingPlan) -> Note:
    return format_command("train", plan.problem.source_name, plan.options)
