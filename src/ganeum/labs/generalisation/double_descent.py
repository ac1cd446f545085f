"""Double descent: the test error peaks where a model has just enough features to fit every row.

There the smallest singular value σ is lowest, and an exact fit multiplies the noise along its
direction by 1 / σ.
"""

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from ganeum.i18n import _
from ganeum.i18n.notes import Note
from ganeum.labs.experiment import LabContext, compute_in_rounds
from ganeum.labs.generalisation.descent_sweep import DescentSweep, SweepColumn, list_fit_sizes
from ganeum.labs.generalisation.double_descent_result import (
    DescentContrast,
    DescentPoint,
    DoubleDescentResult,
    FitSize,
    FittedCurve,
    MaxRidgeGain,
    MedianFit,
    SingularDirection,
    find_peak,
)
from ganeum.labs.generalisation.regression_problems import (
    GaussianFeatureProblem,
    RadialBasisProblem,
    RandomFourierProblem,
    RegressionProblem,
    compute_midpoints,
)
from ganeum.labs.generalisation.settings import MAX_DESCENT_ROW_COUNT, DoubleDescentSettings
from ganeum.labs.settings import TABLE_EXPERIMENT
from ganeum.runtime.arrays import FloatArray
from ganeum.runtime.errors import UserError

MAX_TABLE_TRAINING_ROW_COUNT = 2_000
MAX_TABLE_TEST_ROW_COUNT = 200


def run_experiment(
    settings: DoubleDescentSettings, context: LabContext
) -> Iterator[DoubleDescentResult]:
    if settings.swept_variable == "rows" and settings.feature_count > MAX_DESCENT_ROW_COUNT:
        raise UserError(
            _("With {against}, {option} cannot exceed {maximum}.").format(
                against=DoubleDescentSettings.swept_variable.format_usage("rows"),
                option=DoubleDescentSettings.feature_count,
                maximum=MAX_DESCENT_ROW_COUNT,
            )
        )
    if settings.experiment == TABLE_EXPERIMENT:
        sweep, notes = _plan_table_sweep(settings, context)
    else:
        sweep, notes = _plan_simulated_sweep(settings), ()
    draws: list[FloatArray] = []
    for new_draws in compute_in_rounds(sweep.measure_draw, settings.draw_count, context.job_count):
        draws += new_draws
        yield _summarize_draws(sweep, np.array(draws), notes)


def _plan_simulated_sweep(settings: DoubleDescentSettings) -> DescentSweep:
    requested_size = FitSize(settings.feature_count, settings.row_count, steps=None)
    sizes = list_fit_sizes(settings.swept_variable, requested_size, math.inf)
    problem: RegressionProblem = RadialBasisProblem()
    if settings.experiment == "gaussian":
        # At least 10 n features, so that the fits near the threshold omit some.
        feature_count = max(10 * settings.row_count, *(size.features for size in sizes))
        problem = GaussianFeatureProblem(feature_count)
    return DescentSweep(settings, problem, requested_size, sizes)


def _plan_table_sweep(
    settings: DoubleDescentSettings, context: LabContext
) -> tuple[DescentSweep, tuple[str, ...]]:
    # Imported here because the simulated experiments need neither Polars nor the checks.
    from ganeum.labs.generalisation.holdout import prepare_holdout

    holdout = prepare_holdout(context.get_table(), settings, MAX_TABLE_TRAINING_ROW_COUNT)
    x, training_indices = holdout.encode_features(), holdout.training_indices
    test_indices = holdout.test_indices[:MAX_TABLE_TEST_ROW_COUNT]
    problem = RandomFourierProblem(
        x[training_indices],
        holdout.encode_target(training_indices),
        x[test_indices],
        holdout.encode_target(test_indices),
    )
    row_count = len(problem.x)
    requested_size = FitSize(settings.feature_count, min(settings.row_count, row_count), steps=None)
    sizes = list_fit_sizes(settings.swept_variable, requested_size, row_count)
    note = _(
        "Each draw takes new random features and new rows from the {count:,} distinct training "
        "rows, and is judged on {tested} test rows. Always guessing the mean has an error near 1."
    ).format(count=row_count, tested=len(test_indices))
    return DescentSweep(settings, problem, requested_size, sizes), (*holdout.notes, Note(note))


def _summarize_draws(
    sweep: DescentSweep, draws: FloatArray, notes: tuple[str, ...]
) -> DoubleDescentResult:
    """`draws` is (draws, sizes, len(SweepColumn))."""
    settings = sweep.settings
    # Near the peak a few draws have errors that would dominate a mean.
    averages = np.median(draws, axis=0)
    if isinstance(sweep.problem, GaussianFeatureProblem):
        error_columns = slice(SweepColumn.MIN_SINGULAR_VALUE)
        averages[:, error_columns] = draws[..., error_columns].mean(axis=0)
    test_errors = averages[:, SweepColumn.TEST_ERROR]
    points = _build_points(sweep, averages, draws[..., SweepColumn.TEST_ERROR])
    peak_index = find_peak(test_errors, sweep.peak_start_index)
    best_index = int(test_errors.argmin())

    is_step_sweep = settings.swept_variable == "steps"
    detail_index = best_index if is_step_sweep else sweep.sizes.index(sweep.requested_size)
    draw_order = np.argsort(draws[:, detail_index, SweepColumn.TEST_ERROR])
    ridge_errors = averages[:, SweepColumn.EQUIVALENT_RIDGE_ERROR]
    sqrt_ridge = math.sqrt(settings.ridge)
    return DoubleDescentResult(
        settings,
        points,
        peak=None if peak_index is None else points[peak_index],
        best_before_peak=(
            None if peak_index is None else points[int(test_errors[:peak_index].argmin())]
        ),
        best=points[best_index],
        last=points[-1],
        most_singular=min(points, key=lambda point: point.min_singular_value),
        is_norm_decreasing=(
            _is_norm_decreasing(points) if settings.swept_variable == "features" else None
        ),
        theory_deviation=_compute_theory_deviation(points),
        min_equivalent_ridge_error=float(ridge_errors.min()) if is_step_sweep else None,
        contrasts=_build_contrasts(sweep, averages),
        median_fit=_inspect_fit(sweep, sweep.sizes[detail_index], int(draw_order[len(draws) // 2])),
        max_ridge_gain=MaxRidgeGain(sqrt_ridge, 1 / (2 * sqrt_ridge)) if sqrt_ridge else None,
        completed_count=len(draws),
        total_count=settings.draw_count,
        notes=notes,
    )


def _build_points(
    sweep: DescentSweep, averages: FloatArray, test_errors: FloatArray
) -> tuple[DescentPoint, ...]:
    """`averages` is (sizes, len(SweepColumn)), and `test_errors` is (draws, sizes)."""
    quartiles = np.quantile(test_errors, [0.25, 0.75], axis=0).T.tolist()
    return tuple(
        DescentPoint(
            size.features,
            size.rows,
            size.steps,
            test_error=row[SweepColumn.TEST_ERROR],
            training_error=row[SweepColumn.TRAINING_ERROR],
            min_singular_value=row[SweepColumn.MIN_SINGULAR_VALUE],
            weight_norm=row[SweepColumn.WEIGHT_NORM],
            lower_quartile=lower,
            upper_quartile=upper,
            theoretical_error=_compute_theoretical_error(sweep, size),
            equivalent_ridge_error=row[SweepColumn.EQUIVALENT_RIDGE_ERROR] if size.steps else None,
        )
        for size, row, (lower, upper) in zip(sweep.sizes, averages.tolist(), quartiles, strict=True)
    )


def _compute_theoretical_error(sweep: DescentSweep, size: FitSize) -> float | None:
    """Return the closed-form risk, which exists for exact fits to Gaussian features."""
    if not isinstance(sweep.problem, GaussianFeatureProblem) or sweep.settings.ridge or size.steps:
        return None
    risk = sweep.problem.compute_risk(size.rows, size.features, sweep.settings.noise_sd)
    return risk if math.isfinite(risk) else None


def _compute_theory_deviation(points: tuple[DescentPoint, ...]) -> float | None:
    deviations = [
        abs(point.test_error / point.theoretical_error - 1)
        for point in points
        if point.theoretical_error
    ]
    return float(np.median(deviations)) if deviations else None


def _is_norm_decreasing(points: tuple[DescentPoint, ...]) -> bool:
    norms = [point.weight_norm for point in points if point.features >= point.rows]
    return all(later <= earlier * (1 + 1e-9) for earlier, later in pairwise(norms))


def _build_contrasts(sweep: DescentSweep, averages: FloatArray) -> tuple[DescentContrast, ...]:
    contrasts = []
    columns = SweepColumn.NOISE_CONTRAST_ERROR, SweepColumn.RIDGE_CONTRAST_ERROR
    for (noise_sd, ridge), column in zip(sweep.contrast_settings, columns, strict=True):
        errors = averages[:, column]
        peak_index = find_peak(errors, sweep.peak_start_index)
        peak_error = None if peak_index is None else float(errors[peak_index])
        contrasts.append(DescentContrast(noise_sd, ridge, tuple(errors.tolist()), peak_error))
    return tuple(contrasts)


def _inspect_fit(sweep: DescentSweep, size: FitSize, draw_index: int) -> MedianFit:
    ridge, sample = sweep.settings.ridge, sweep.draw_sample(draw_index, size.rows)
    solver, test_x = sweep.build_solver(sample, size.features), sample.test_x[:, : size.features]
    y = sample.add_noise(sweep.settings.noise_sd)
    predictions = test_x @ solver.solve(y, ridge, size.steps)
    gains = solver.compute_gains(ridge, size.steps)
    sensitivities = (gains**2 * ((test_x @ solver.right_vectors.T) ** 2).mean(axis=0)).tolist()
    singular_values, curve = solver.singular_values.tolist(), None
    if isinstance(sweep.problem, RadialBasisProblem):
        curve = FittedCurve(
            training_x=compute_midpoints(size.rows),
            training_y=y[:, 0],
            grid=sweep.problem.test_positions,
            truth=sample.test_y[:, 0],
            prediction=predictions[:, 0],
        )
    return MedianFit(
        size.features,
        size.rows,
        size.steps,
        test_error=float(((predictions - sample.test_y) ** 2).sum(axis=1).mean()),
        directions=tuple(
            map(SingularDirection, singular_values, gains.tolist(), sensitivities, strict=True)
        ),
        strongest_direction_sensitivity=sensitivities[0],
        weakest_direction_sensitivity=sensitivities[-1],
        curve=curve,
    )
