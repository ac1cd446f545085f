"""The checks that only inform, and change neither the columns nor the split."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from ganeum.checks.confined_label import check_confined_labels
from ganeum.checks.finding import Finding
from ganeum.checks.imbalance import check_imbalance
from ganeum.checks.missing_target import check_missing_target
from ganeum.checks.near_interpolation import check_near_interpolation
from ganeum.checks.no_signal import check_signal
from ganeum.checks.outliers import check_outliers
from ganeum.checks.overfit import check_overfit
from ganeum.checks.rare_class import check_rare_classes
from ganeum.checks.small_sample import check_sample_size
from ganeum.evaluation.evaluator import CrossValidationEvaluator
from ganeum.evaluation.preparation import PreparedTable
from ganeum.stats.estimate import Estimate
from ganeum.stats.metrics import Metric
from ganeum.tables.table import Column


def run_diagnostics(
    prepared: PreparedTable,
    evaluator: CrossValidationEvaluator,
    estimates: Mapping[str, Estimate],
    headline: Metric,
    training_score: float | None,
) -> list[Finding]:
    labeled, target, result = prepared.labeled, prepared.target, evaluator.result
    dataset, test_indices = result.dataset, result.plan.test_indices
    group_count = None
    if dataset.groups is not None and not evaluator.is_forward:
        group_count = len(np.unique(dataset.groups[test_indices]))
    columns = list(prepared.screening.used_columns)
    if not target.labels:
        columns.insert(0, Column(target.name, "number", pl.Series(labeled.y)))
    findings = (
        check_missing_target(labeled),
        check_confined_labels(target.name, dataset, result.plan),
        check_signal(estimates, lambda: evaluator.has_paired_advantage(result.predictions)),
        check_sample_size(len(test_indices), group_count),
        check_rare_classes(labeled, target.labels),
        check_imbalance(labeled, estimates, target.labels),
        check_near_interpolation(dataset.features),
        check_overfit(headline, estimates[headline.name], training_score),
        check_outliers(columns, labeled.table.line_numbers),
    )
    return list(filter(None, findings))
