"""The score without the checks, and without very strong columns.

These figures only accompany the headline, so plain folds are enough.
"""

from collections.abc import Sequence
from dataclasses import replace

from ganeum.checks import strong_column
from ganeum.checks.finding import Finding
from ganeum.checks.screening import ScreeningResult
from ganeum.datasets.dataset import Dataset
from ganeum.datasets.features import build_features
from ganeum.ensemble.cross_validation import FitContext
from ganeum.evaluation.split_strategies import cross_validate
from ganeum.i18n import _
from ganeum.splitters.nested import KFoldSplitter
from ganeum.splitters.rolling_origin import RollingOriginSplitter

# A constant column has no effect, and missing-value codes are masked before the screening.
UNABLATED_CODES = frozenset({"constant", "missing_code"})


def score_without_checks(
    dataset: Dataset, screening: ScreeningResult, findings: Sequence[Finding], context: FitContext
) -> float | None:
    """Use every column and shuffle individual rows. Return None if no check changed either."""
    applied = [
        finding
        for finding in findings
        if finding.is_applied and finding.code not in UNABLATED_CODES
    ]
    if not applied:
        return None
    if len(applied) == 1 and applied[0].code == "time_order" and applied[0].score is not None:
        return applied[0].score
    dataset = Dataset(build_features(screening.candidate_columns), dataset.y, dataset.task)
    return _score_dataset(dataset, context, _("Scoring without the checks"))


def check_strong_columns(
    dataset: Dataset, screening: ScreeningResult, context: FitContext
) -> list[Finding]:
    strengths = screening.strengths
    ranked = sorted(strengths, key=lambda name: -strengths[name])
    names = [name for name in ranked if strong_column.is_strong(strengths[name], dataset.task)]
    other_columns = [column for column in screening.used_columns if column.name not in names]
    if not names or not other_columns:  # No columns would remain to compare with.
        return []
    dataset = replace(dataset, features=build_features(other_columns))
    score = _score_dataset(dataset, context, _("Scoring without the strongest columns"))
    return [
        strong_column.build_finding(names, score, context.objective.headline.format_value(score))
    ]


def _score_dataset(dataset: Dataset, context: FitContext, stage: str) -> float:
    splitter = KFoldSplitter(context.seed) if dataset.times is None else RollingOriginSplitter()
    evaluator = cross_validate(splitter, dataset, context, stage)
    return evaluator.score_procedure(context.objective.headline)
