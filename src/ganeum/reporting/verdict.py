"""The sentences that state a result for readers without statistical training.

A function returns None if the result lacks the part that it describes.
"""

from ganeum.evaluation.results import EvaluationResult, ScoredResult
from ganeum.i18n import _
from ganeum.i18n.numbers import format_number, format_percent
from ganeum.i18n.text import format_list
from ganeum.stats.metrics import ACCURACY, MAE


def describe_task(result: ScoredResult) -> str:
    """State the inferred task, so that the user notices if it is wrong."""
    fields = {"target": format_list([result.target]), "rows": result.rows}
    if result.labels is None:
        return _("Predicting {target}, a number (regression), from {rows:,} rows").format(**fields)
    if result.positive is not None:
        template = _("Predicting {target} from {rows:,} rows: binary, {yes} (positive) or {no}")
        positive, negative = format_list([result.positive]), format_list(result.labels[:1])
        return template.format(yes=positive, no=negative, **fields)
    template = _("Predicting {target} from {rows:,} rows: multiclass, one of {count} labels")
    return template.format(count=len(result.labels), **fields)


def describe_score(result: ScoredResult) -> str:
    metric, estimate = result.headline_metric, result.metrics[result.headline]
    value, low, high = map(metric.format_value, (estimate.value, estimate.low, estimate.high))
    if metric is ACCURACY:
        template = _("Accuracy {value}: on new rows, expect {low} to {high} right (95% interval).")
    elif metric is MAE:
        template = _("Off by {value} on average (MAE): expect {low} to {high} (95% interval).")
    else:
        template = _("The {metric} is {value}: on new rows, expect {low} to {high} (95% interval).")
    return template.format(metric=metric.get_title(), value=value, low=low, high=high)


def describe_baseline(result: ScoredResult) -> str:
    metric = result.headline_metric
    if metric.input_type == "probabilities":
        rule = _("giving every row the same probabilities")
    else:
        answer = format_list([result.baseline_answer]) if result.labels else result.baseline_answer
        rule = _("always answering {answer}").format(answer=answer)
    if result.beats_baseline:
        template = _("That clearly beats the baseline: {rule} scores {baseline}.")
    elif result.loses_to_baseline:
        template = _("That is worse than the baseline: {rule} scores {baseline}.")
    else:
        template = _("That does not clearly beat the baseline: {rule} scores {baseline}.")
    baseline = metric.format_value(result.metrics[result.headline].baseline)
    return template.format(rule=rule, baseline=baseline)


def describe_naive_score(result: ScoredResult) -> str | None:
    if not isinstance(result, EvaluationResult) or result.naive is None:
        return None
    metric = result.headline_metric
    template = _("Without these precautions, the {metric} would have read about {score}.")
    return template.format(metric=metric.get_title(), score=metric.format_value(result.naive))


def describe_cost(result: ScoredResult) -> str | None:
    if (cost := result.cost) is None:
        return None
    template = _(
        "Mistakes cost {cost} a row ({low} to {high}); always yes costs {yes}, always no {no}."
    )
    return template.format(
        cost=format_number(cost.expected.value),
        low=format_number(cost.expected.low),
        high=format_number(cost.expected.high),
        yes=format_number(cost.always_positive),
        no=format_number(cost.always_negative),
    )


def describe_precision_at_prevalence(result: ScoredResult) -> str | None:
    if (estimate := result.at_prevalence) is None:
        return None
    template = _(
        "If {prevalence:g}% of rows were positive, precision would be {value} ({low} to {high})."
    )
    value, low, high = map(format_percent, (estimate.precision, estimate.low, estimate.high))
    return template.format(prevalence=100 * estimate.prevalence, value=value, low=low, high=high)


def describe_ceiling(result: EvaluationResult) -> str | None:
    if (ceiling := result.ceiling) is None:
        return None
    template = _("These models suggest that the best possible accuracy is {low} to {high}.")
    return template.format(low=format_percent(ceiling.low), high=format_percent(ceiling.high))


def list_finding_messages(result: ScoredResult, *, is_applied: bool) -> list[str]:
    """Return the messages of the findings that changed the columns or the split, or of the rest."""
    return [finding.message for finding in result.findings if finding.is_applied == is_applied]
