"""The report's first sections: the applied checks, the verdict, the claims and the findings."""

from collections.abc import Iterator

from ganeum.evaluation.results import EvaluationResult, ScoredResult
from ganeum.i18n import _
from ganeum.i18n.numbers import format_percent
from ganeum.learners.registry import BLEND
from ganeum.reporting import verdict
from ganeum.reporting.document import (
    Block,
    BulletList,
    Callout,
    Collapsible,
    Heading,
    Paragraph,
    SideBySide,
    Tile,
    TileRow,
    Tone,
)
from ganeum.reporting.formatting import (
    capitalize_first,
    format_interval,
    format_metric_name,
    format_model_name,
    truncate_name,
)
from ganeum.reporting.report.claims import generate_supported_claims, generate_unsupported_claims

MAX_EXPANDED_FINDING_COUNT = 8


def build_verdict_section(result: ScoredResult) -> Iterator[Block]:
    if applied_messages := verdict.list_finding_messages(result, is_applied=True):
        blocks = list(_build_finding_list(applied_messages))
        if naive_sentence := verdict.describe_naive_score(result):
            blocks.append(Paragraph(naive_sentence))
        yield Callout(_("Changed before scoring, to keep the score honest"), blocks, "warning")
    yield Paragraph(
        f"{verdict.describe_score(result)} {verdict.describe_baseline(result)}", "strong"
    )
    if cost_text := verdict.describe_cost(result):
        if isinstance(result, EvaluationResult):
            cost_text += " " + _(
                "The threshold is set to keep costs low, even at the price of accuracy."
            )
        yield Paragraph(cost_text)
    yield TileRow(list(_build_tiles(result)))
    supported = BulletList(list(generate_supported_claims(result)), "success")
    unsupported = BulletList(list(generate_unsupported_claims(result)), "warning")
    yield SideBySide(
        [
            Callout(_("You may claim"), [supported], "success"),
            Callout(_("You may not claim"), [unsupported]),
        ]
    )


def build_finding_section(result: ScoredResult) -> Iterator[Block]:
    yield Heading(_("Findings"))
    if messages := verdict.list_finding_messages(result, is_applied=False):
        yield from _build_finding_list(messages)
    elif result.findings:
        yield Paragraph(_("The checks found nothing beyond the changes listed at the top."))
    else:
        yield Paragraph(_("The checks found nothing to report."))


def _build_finding_list(messages: list[str]) -> Iterator[Block]:
    yield BulletList(messages[:MAX_EXPANDED_FINDING_COUNT], "warning")
    if remaining := messages[MAX_EXPANDED_FINDING_COUNT:]:
        title = _("{count} more").format(count=f"{len(remaining):,}")
        yield Collapsible(title, [BulletList(remaining, "warning")])


def _build_tiles(result: ScoredResult) -> Iterator[Tile]:
    metric, estimate = result.headline_metric, result.metrics[result.headline]
    interval = format_interval(metric, estimate.low, estimate.high)
    note = _("95% interval: {range}").format(range=interval)
    tone: Tone = "strong" if result.beats_baseline else "warning"
    yield Tile(format_metric_name(metric), metric.format_value(estimate.value), note, tone)
    if metric.input_type == "probabilities":
        rule = _("The same probabilities for every row")
    else:
        rule = _('Always answering "{answer}"').format(answer=truncate_name(result.baseline_answer))
    yield Tile(_("Baseline"), metric.format_value(estimate.baseline), rule)
    if isinstance(result, EvaluationResult) and (ceiling := result.ceiling) is not None:
        value = f"{format_percent(ceiling.low).rstrip('%')}–{format_percent(ceiling.high)}"
        yield Tile(_("Ceiling"), value, _("The best accuracy that these models suggest"))
    if len(result.models) > 1:
        yield _build_chosen_model_tile(result)


def _build_chosen_model_tile(result: ScoredResult) -> Tile:
    name = format_model_name(result, result.chosen)
    note = _("Of {count} compared").format(count=len(result.models))
    if not isinstance(result, EvaluationResult):
        return Tile(_("Best predictions"), truncate_name(name), note)
    if result.chosen == BLEND:
        members = [
            (model.weight, model.name)
            for model in result.models
            if model.weight and model.name != BLEND
        ]
        member_texts = (
            f"{format_model_name(result, member_name)} {format_percent(weight, 0)}"
            for weight, member_name in sorted(members, reverse=True)
        )
        note = capitalize_first(", ".join(member_texts))
    return Tile(_("Chosen model"), capitalize_first(name), note)
