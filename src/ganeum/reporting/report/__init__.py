"""The full report of `evaluate` and `score`, as a sequence of sections.

It shows whatever the result holds: `display.build_report` redacts the result first. Each section
builder yields nothing if the result lacks the part that it displays.
"""

from collections.abc import Iterable

from ganeum.evaluation.results import EvaluationResult, ScoredResult, ScoreResult
from ganeum.i18n import _
from ganeum.reporting.document import Block, Document
from ganeum.reporting.formatting import truncate_name
from ganeum.reporting.report import (
    errors,
    importance,
    metrics,
    models,
    overview,
    probabilities,
    reproduction,
)


def build_evaluation_report(result: EvaluationResult) -> Document:
    extra_blocks = [
        *models.build_stability_section(result),
        *importance.build_importance_section(result),
        *importance.build_word_section(result),
        *errors.build_suspect_label_section(result),
    ]
    return _build_document(result, _('How well can "{target}" be predicted?'), extra_blocks)


def build_score_report(result: ScoreResult) -> Document:
    return _build_document(result, _('How good are these predictions of "{target}"?'))


def _build_document(
    result: ScoredResult, title_template: str, extra_blocks: Iterable[Block] = ()
) -> Document:
    blocks = [
        *overview.build_verdict_section(result),
        *metrics.build_metric_section(result),
        *overview.build_finding_section(result),
        *models.build_comparison_section(result),
        *errors.build_confusion_section(result),
        *errors.build_residual_section(result),
        *probabilities.build_ranking_section(result),
        *probabilities.build_calibration_section(result),
        *extra_blocks,
        *reproduction.build_reproduction_section(result),
    ]
    title = title_template.format(target=truncate_name(result.target))
    return Document(title, blocks, reproduction.format_subtitle(result))
