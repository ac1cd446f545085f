"""The choice between shuffled folds and a forward test. With a time column, both are run."""

from dataclasses import dataclass, replace

from ganeum.checks import groups, time_order
from ganeum.checks.finding import Finding
from ganeum.datasets.dataset import Dataset
from ganeum.ensemble.cross_validation import FitContext, run_cross_validation
from ganeum.evaluation.evaluator import CrossValidationEvaluator
from ganeum.evaluation.preparation import PreparedTable, build_too_few_times_error
from ganeum.evaluation.results import SplitKind, SplitSummary
from ganeum.i18n import _
from ganeum.splitters.base import Splitter
from ganeum.splitters.nested import NestedSplitter
from ganeum.splitters.rolling_origin import RollingOriginSplitter


@dataclass(frozen=True, eq=False)
class SplitOutcome:
    """The cross-validation that gives the headline."""

    evaluator: CrossValidationEvaluator
    kind: SplitKind
    column: str | None
    findings: tuple[Finding, ...]  # those of screening, and then that of the time split

    def summarize(self) -> SplitSummary:
        plan = self.evaluator.result.plan
        if self.kind == "time":
            sentence = _("Tested on the latest {rows:,} rows, by models trained on earlier ones.")
        elif plan.fold_count == 1:
            sentence = _("The table is large, so one split does: {rows:,} rows were held out.")
        elif plan.repeat_count == 1:
            sentence = _("Every row was tested by models that never saw it ({folds} folds).")
        else:
            sentence = _(
                "Every row was tested by models that never saw it ({folds} folds, {repeats} times)."
            )
        folds, repeats, rows = plan.fold_count, plan.repeat_count, len(plan.test_indices)
        description = sentence.format(folds=folds, repeats=repeats, rows=rows)
        return SplitSummary(self.kind, self.column, folds, repeats, rows, description)


def cross_validate(
    splitter: Splitter, dataset: Dataset, context: FitContext, stage: str
) -> CrossValidationEvaluator:
    result = run_cross_validation(splitter.split(dataset), dataset, context, stage)
    return CrossValidationEvaluator.from_result(result)


def evaluate_split_strategies(prepared: PreparedTable, context: FitContext) -> SplitOutcome:
    screening, metric = prepared.screening, context.objective.headline
    group_column, is_time_requested = screening.group_column, prepared.roles.time is not None

    def run_shuffled() -> SplitOutcome:
        splitter, stage = NestedSplitter(context.seed), _("Training and testing")
        evaluator = cross_validate(splitter, prepared.dataset, context, stage)
        kind: SplitKind = "rows" if group_column is None else "groups"
        return SplitOutcome(evaluator, kind, group_column, screening.findings)

    if screening.time_column is None:
        return run_shuffled()
    time_name, splitter = screening.time_column.name, RollingOriginSplitter()
    if not splitter.can_split(prepared.timed_dataset):
        if is_time_requested:
            raise build_too_few_times_error(time_name)
        return run_shuffled()
    forward = cross_validate(
        splitter, prepared.timed_dataset, context, _("Testing forward in time")
    )

    def select_forward(finding: Finding) -> SplitOutcome:
        # A forward test does not separate the groups, so their finding is reworded.
        findings = (
            groups.build_time_split_finding(other) if other.code == "groups" else other
            for other in screening.findings
        )
        return SplitOutcome(forward, "time", time_name, (*findings, finding))

    if is_time_requested and group_column is None:
        return select_forward(time_order.build_requested_finding(time_name))
    shuffled = run_shuffled()
    if is_time_requested and not shuffled.evaluator.is_clearly_worse_than(forward, metric):
        return select_forward(time_order.build_requested_finding(time_name))
    if not is_time_requested and forward.is_clearly_worse_than(shuffled.evaluator, metric):
        score = shuffled.evaluator.score_procedure(metric)
        return select_forward(
            time_order.build_drift_finding(time_name, score, metric.format_value(score))
        )
    build_finding = (
        time_order.build_harder_groups_finding
        if is_time_requested
        else time_order.build_no_drift_finding
    )
    score = forward.score_procedure(metric)
    finding = build_finding(time_name, score, metric.format_value(score))
    evaluator = replace(shuffled.evaluator, forward=forward)
    return replace(shuffled, evaluator=evaluator, findings=(*shuffled.findings, finding))
