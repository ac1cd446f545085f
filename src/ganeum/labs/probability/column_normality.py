"""A test of the 68-95-99.7 rule on a numeric column of a user's table."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Self

import numpy as np

from ganeum.checks.missing_code import check_missing_codes
from ganeum.i18n import _
from ganeum.labs.experiment import LabContext, LabResult
from ganeum.labs.probability.normal_curve import SigmaBand, compute_sigma_bands
from ganeum.labs.probability.settings import NormalSettings
from ganeum.probability.normal import above, density, z_scores
from ganeum.runtime.arrays import FloatArray
from ganeum.runtime.errors import UserError
from ganeum.runtime.serialization import internal_field, json_field, record
from ganeum.stats.intervals import compute_wilson_interval
from ganeum.stats.redaction import compute_bin_edges
from ganeum.tasks import RegressionTask, extract_target

CRITICAL_Z = 2.94  # With three bands, about 1% of normal columns are rejected.
TAIL_TOLERANCE = 1.2  # A tail probability within this factor of the rule's counts as equal.
EXTREME_VALUE_COUNT = 5


@record
class ObservedBand(SigmaBand):
    observed_fraction: float = json_field("observed")
    lower_tail_count: int = json_field("below")
    upper_tail_count: int = json_field("above")
    expected_tail_count: float = json_field("expected")  # in each tail of a normal distribution
    is_consistent: bool = json_field("agrees")


@record
class ExtremeValue:
    line_number: int = json_field("line")
    value: float = json_field("value")
    z_score: float = json_field("z")


@record(eq=False, repr=False)
class ColumnNormalityResult(LabResult[NormalSettings]):
    view_module = "labs.column_normality"
    column_name: str = json_field("column")
    row_count: int = json_field("rows")
    mean: float = json_field("mean")
    sd: float = json_field("sd")
    skewness: float = json_field("skew")
    bands: tuple[ObservedBand, ...] = json_field("rule")
    is_consistent: bool = json_field("agrees")
    extremes: tuple[ExtremeValue, ...] = json_field("extremes")
    bin_edges: FloatArray = internal_field()
    frequencies: FloatArray = internal_field()  # the fraction of the rows in each bin
    normal_curve: FloatArray = internal_field()  # (2, points): value, normal probability of a bin

    def redact(self) -> Self:
        return replace(super().redact(), extremes=())


def run_experiment(
    settings: NormalSettings, context: LabContext
) -> Iterator[ColumnNormalityResult]:
    table = context.get_table()
    column = table.get_column(settings.target)
    if column.kind != "number":
        message = _('Column "{name}" is not numeric. Set {option} to a numeric column.')
        raise UserError(message.format(name=column.name, option=NormalSettings.target))
    labeled = extract_target(table, column.name, RegressionTask.family)
    values, z = labeled.y, z_scores(labeled.y)
    mean, sd = float(values.mean()), float(values.std())
    if sd <= 1e-12 * abs(mean):
        message = _('The standard deviation of column "{name}" is within rounding error of 0.')
        raise UserError(message.format(name=column.name))
    bands = tuple(_observe_band(band, z) for band in compute_sigma_bands(mean, sd))
    extreme_indices = np.argsort(-np.abs(z), kind="stable")[:EXTREME_VALUE_COUNT]
    bin_edges = compute_bin_edges(values, int(np.clip(1.5 * np.sqrt(len(values)), 8, 60)))
    counts = np.histogram(np.clip(values, bin_edges[0], bin_edges[-1]), bin_edges)[0]
    z_grid = np.linspace(-4, 4, 161)
    bin_width = bin_edges[1] - bin_edges[0]
    finding = check_missing_codes([column])
    yield ColumnNormalityResult(
        settings,
        column.name,
        row_count=len(values),
        mean=mean,
        sd=sd,
        skewness=float((z**3).mean()),
        bands=bands,
        is_consistent=all(band.is_consistent for band in bands),
        extremes=tuple(
            ExtremeValue(int(labeled.table.line_numbers[index]), values[index], z[index])
            for index in extreme_indices
        ),
        bin_edges=bin_edges,
        frequencies=counts / len(values),
        normal_curve=np.array([mean + sd * z_grid, density(z_grid) / sd * bin_width]),
        notes=(*table.notes, *([finding.message] if finding else [])),
    )


def _observe_band(band: SigmaBand, z: FloatArray) -> ObservedBand:
    """Test each tail separately, because skewness moves rows from one tail to the other."""
    row_count, tail_probability = len(z), float(above(band.sd_count))
    lower_count, upper_count = int((z < -band.sd_count).sum()), int((z > band.sd_count).sum())

    def is_tail_consistent(count: int) -> bool:
        low, high = compute_wilson_interval(count / row_count, row_count, CRITICAL_Z)
        # The Wilson interval is too narrow at a count of 1, so one row never rejects the rule.
        is_excessive = count >= 2 and low > tail_probability * TAIL_TOLERANCE
        return not is_excessive and high >= tail_probability / TAIL_TOLERANCE

    return ObservedBand(
        **vars(band),
        observed_fraction=1 - (lower_count + upper_count) / row_count,
        lower_tail_count=lower_count,
        upper_tail_count=upper_count,
        expected_tail_count=tail_probability * row_count,
        is_consistent=is_tail_consistent(lower_count) and is_tail_consistent(upper_count),
    )
