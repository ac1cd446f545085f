"""`TrainingProblem`: a table's checked dataset, prepared once for any number of runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ganeum.checks.column_profile import ColumnProfile
from ganeum.checks.column_roles import resolve_feature_name
from ganeum.checks.finding import Finding, redact_findings
from ganeum.checks.leakage import detect_target_leakage
from ganeum.checks.screening import MAX_LEAKAGE_SAMPLE_SIZE
from ganeum.datasets.dataset import Dataset
from ganeum.datasets.features import Features
from ganeum.evaluation.holdout_strategy import HoldoutStrategy, choose_holdout_strategy
from ganeum.evaluation.preparation import PreparedTable, prepare_dataset
from ganeum.i18n import _
from ganeum.i18n.notes import redact_notes
from ganeum.i18n.text import format_list
from ganeum.options.reproduction import get_source_name
from ganeum.options.training import TRUE_LABELS, ProblemOptions
from ganeum.preprocessing.encoder import fit_encoder
from ganeum.runtime.arrays import FloatArray
from ganeum.runtime.errors import UserError
from ganeum.stats.redaction import redact_categories, redact_trained_labels
from ganeum.stats.sampling import sample_from
from ganeum.tables.reading import describe_reading, read_table
from ganeum.tables.table import Table
from ganeum.tasks import LabeledTable, Target
from ganeum.training.scoring import TaskScoring, create_scoring


@dataclass(frozen=True, eq=False)
class TrainingProblem:
    dataset: Dataset  # with the groups and times that every split respects
    target: Target
    split: HoldoutStrategy
    true_y: FloatArray | None  # (rows,) like `dataset.y`, without recording errors
    input_count: int  # for all rows; one split's training rows may have fewer category levels
    excluded_columns: Mapping[str, str]  # the reason for each: "text", or the code of a finding
    leaking_columns: tuple[str, ...]  # columns that determine the target, and are used anyway
    findings: tuple[Finding, ...]
    missing_target_count: int
    notes: tuple[str, ...]  # how the file was read
    source_name: str  # empty for a frame

    def __len__(self) -> int:
        return len(self.dataset)

    @cached_property
    def scoring(self) -> TaskScoring:
        return create_scoring(self.dataset.task)

    @property
    def column_names(self) -> list[str]:
        return [spec.name for spec in self.dataset.features.specs]

    @property
    def input_cell_count(self) -> int:
        return len(self) * self.input_count

    @property
    def is_time_ordered(self) -> bool:
        return self.dataset.times is not None

    @property
    def has_independent_rows(self) -> bool:
        return self.dataset.groups is None and not self.is_time_ordered

    @cached_property
    def max_part_size_shift(self) -> int:
        """How far a split seed can move a boundary between parts: half of the largest group."""
        if self.dataset.groups is None or self.is_time_ordered:
            return 0
        group_sizes = np.unique(self.dataset.groups, return_counts=True)[1]
        return -(-int(group_sizes.max()) // 2) if np.ptp(group_sizes) else 0

    def redact(self) -> Self:
        """Replace each text that a report may not show. The numbers, which views reduce, remain."""
        labels = redact_trained_labels(self.target.labels, self.dataset.y)
        target = replace(self.target, labels=labels)
        features = _redact_levels(self.dataset.features)
        return replace(
            self,
            dataset=replace(self.dataset, features=features, task=target.task),
            target=target,
            findings=redact_findings(self.findings),
            notes=redact_notes(self.notes),
        )


def prepare_problem(
    source: object, options: ProblemOptions, source_name: str | None = None
) -> TrainingProblem:
    """Read a path, a frame or a `Table`, and run the checks. Nothing is fitted to the rows."""
    table = read_table(source, options)
    true_name = options.true_labels
    if true_name is not None:
        true_name = resolve_feature_name(table, options.target, TRUE_LABELS, true_name)
    text_names = _find_text_columns(table, options, true_name)
    unusable_names = text_names if true_name is None else [*text_names, true_name]
    prepared = prepare_dataset(table, options, excluded_columns=unusable_names)
    dataset, split, findings = choose_holdout_strategy(prepared)
    used_names = {spec.name for spec in dataset.features.specs}
    excluded_columns = dict.fromkeys(text_names, "text")
    for finding in findings:
        for name in finding.columns:
            if name not in used_names and name not in (*prepared.roles.ignored, *excluded_columns):
                excluded_columns[name] = finding.code
    return TrainingProblem(
        dataset,
        prepared.target,
        split,
        None if true_name is None else _encode_true_labels(prepared.labeled, true_name),
        fit_encoder(dataset.features, "none", clips_outliers=False).column_count,
        excluded_columns,
        _find_leaking_columns(prepared, findings),
        findings,
        prepared.labeled.missing_target_count,
        describe_reading(table),
        get_source_name(source) if source_name is None else source_name,
    )


def _redact_levels(features: Features) -> Features:
    row_counts = {
        spec.name: np.bincount(codes[codes >= 0], minlength=len(spec.levels))
        for spec, codes in zip(features.category_specs, features.codes.T, strict=True)
    }
    number_names, specs = np.array(features.number_names), []
    for spec in features.specs:
        if spec.is_multiple_choice:
            row_counts[spec.name] = (features.numbers[:, number_names == spec.name] > 0).sum(axis=0)
        if spec.name in row_counts:
            labels = redact_categories(spec.level_labels, row_counts[spec.name])
            spec = replace(spec, levels=labels, level_labels=labels)
        specs.append(spec)
    return replace(features, specs=tuple(specs))


def _find_text_columns(table: Table, options: ProblemOptions, true_name: str | None) -> list[str]:
    """Return the features that the networks cannot read. Raise UserError if there is no other."""
    names = [options.target, *options.ignore]
    non_features = {true_name, *(table.get_column(name).name for name in names)}
    features = [column for column in table.columns if column.name not in non_features]
    text_names = [column.name for column in features if column.kind == "text"]
    if text_names and len(text_names) == len(features):
        message = _(
            "The only input is free text, {names}, which these nets cannot read. Add a column of "
            "numbers, categories or dates, or use evaluate."
        )
        raise UserError(message.format(names=format_list(text_names)))
    return text_names


def _find_leaking_columns(prepared: PreparedTable, findings: Sequence[Finding]) -> tuple[str, ...]:
    """Return the retained leaks that determine the target alone. A sole feature is the model."""
    columns, y = prepared.screening.used_columns, prepared.dataset.y
    names = {name for finding in findings if finding.code == "leak" for name in finding.columns}
    if len(columns) == 1 or not names:
        return ()
    rows = sample_from(np.arange(len(y)), MAX_LEAKAGE_SAMPLE_SIZE)
    return tuple(
        column.name
        for column in columns
        if column.name in names
        and detect_target_leakage(ColumnProfile(column).take(rows), y[rows], prepared.target)
    )


def _encode_true_labels(labeled: LabeledTable, name: str) -> FloatArray:
    true_y = labeled.target.task.encode_column(labeled.table.get_column(name))
    if (is_missing := np.isnan(true_y)).any():
        message = _(
            'Column "{name}" needs a value like those of "{target}" in every row, but has none on '
            "line {lines}."
        )
        lines = format_list(labeled.table.line_numbers[is_missing][:4].tolist())
        raise UserError(message.format(name=name, target=labeled.target.name, lines=lines))
    return true_y
