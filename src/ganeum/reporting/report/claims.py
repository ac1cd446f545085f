"""The claims that a result supports, and the common overstatements that it does not."""

from collections.abc import Iterator

from ganeum.evaluation.results import CostSummary, EvaluationResult, ScoredResult
from ganeum.i18n import _
from ganeum.i18n.text import format_list
from ganeum.learners.registry import BASELINE
from ganeum.reporting.formatting import format_interval, format_model_name, truncate_name
from ganeum.stats.estimate import Verdict
from ganeum.stats.metrics import AUC

CHANCE_AUC = 0.5
MAX_MODEL_COUNT = 6  # named in one claim


def generate_supported_claims(result: ScoredResult) -> Iterator[str]:
    yield _describe_generalization(result)
    if result.beats_baseline:
        yield _("It beats the baseline by more than luck would explain.")
    elif (auc := result.metrics.get(AUC.name)) and auc.low > CHANCE_AUC:
        template = _(
            "It ranks the rows better than chance (AUC {auc}), so it can help to sort them."
        )
        yield template.format(auc=AUC.format_value(auc.value))
    else:
        yield _("These rows show no reliable gain over the baseline.")
    if result.cost and _is_clearly_cheaper(result.cost):
        yield _("Its mistakes cost less than always answering yes or always answering no.")
    if result.beats_baseline and (names := _format_model_names(result, "worse")):
        yield _("It does better than {names}.").format(names=names)


def generate_unsupported_claims(result: ScoredResult) -> Iterator[str]:
    if not result.beats_baseline:
        yield _("That it beats the baseline: the 95% interval does not clear it.")
        yield _("That prediction is hopeless: more rows or other columns might help.")
    elif names := _format_model_names(result, "tie"):
        yield _("That it does better than {names}: the gap could be luck.").format(names=names)
    if names := _format_model_names(result, "better"):
        yield _("That it is the best model: {names} did clearly better.").format(names=names)
    if result.cost and not _is_clearly_cheaper(result.cost):
        yield _("That it saves costs: one fixed answer may be as cheap.")
    if isinstance(result, EvaluationResult):
        if result.naive is not None and _is_better_than_interval(result, result.naive):
            template = _("That it scores {score}. That figure needs the precautions turned off.")
            yield template.format(score=result.headline_metric.format_value(result.naive))
        yield _("That any column causes the outcome. A model finds only what goes together.")
    else:
        yield _("That the test was fair. ganeum cannot tell whether a model trained on these rows.")
    yield _("That it holds for other people, places or times than this table covers.")


def _describe_generalization(result: ScoredResult) -> str:
    """State the interval, and the rows to which the kind of split makes it apply."""
    split = result.split if isinstance(result, EvaluationResult) else None
    if split is None or split.kind == "rows":
        template = _("On new rows like these, the {metric} is probably {range}.")
    elif split.kind == "time":
        template = _("On the rows that come next in time, the {metric} is probably {range}.")
    else:
        template = _('On a "{column}" that it has never seen, the {metric} is probably {range}.')
    metric, estimate = result.headline_metric, result.metrics[result.headline]
    return template.format(
        column=truncate_name(split.column if split else None),
        metric=metric.get_title(),
        range=format_interval(metric, estimate.low, estimate.high),
    )


def _format_model_names(result: ScoredResult, verdict: Verdict) -> str:
    """List the models other than the baseline that have `verdict`, or return ""."""
    names = [
        format_model_name(result, model.name)
        for model in result.models
        if model.verdict == verdict and model.name != BASELINE
    ]
    return format_list(names, MAX_MODEL_COUNT)


def _is_clearly_cheaper(cost: CostSummary) -> bool:
    return cost.expected.high < min(cost.always_positive, cost.always_negative)


def _is_better_than_interval(result: ScoredResult, score: float) -> bool:
    estimate = result.metrics[result.headline]
    return score > estimate.high if result.headline_metric.sign > 0 else score < estimate.low
