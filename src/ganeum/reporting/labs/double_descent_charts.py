"""The charts of the double-descent lab."""

from collections.abc import Callable

import numpy as np

from ganeum.i18n import _
from ganeum.labs.generalisation.double_descent_result import (
    DescentPoint,
    DoubleDescentResult,
    FittedCurve,
)
from ganeum.reporting import charts
from ganeum.reporting.charts import PlotlyObject
from ganeum.reporting.document import Chart
from ganeum.reporting.labs.formatting import build_log_axis, round_for_chart
from ganeum.runtime.arrays import FloatArray

type PointGetter = Callable[[DescentPoint], float | None]


def get_variable_label(result: DoubleDescentResult) -> str:
    return {
        "features": _("Features (p)"),
        "rows": _("Training rows (n)"),
        "steps": _("Gradient-descent steps (t)"),
    }[result.settings.swept_variable]


def list_contrast_labels(result: DoubleDescentResult) -> list[str]:
    noise_sd, ridge = result.contrasts[0].noise_sd, result.contrasts[1].ridge
    return [
        _("With noise {noise:g}").format(noise=noise_sd) if noise_sd else _("Without noise"),
        _("With ridge {ridge:g}").format(ridge=ridge) if ridge else _("Without ridge"),
    ]


def build_error_chart(result: DoubleDescentResult) -> Chart:
    x, errors = _collect_positions(result), _collect_series(result, lambda point: point.test_error)
    lower_quartiles = _collect_series(result, lambda point: point.lower_quartile)
    upper_quartiles = _collect_series(result, lambda point: point.upper_quartile)
    contrast_errors = [round_for_chart(contrast.test_errors) for contrast in result.contrasts]
    noise_label, ridge_label = list_contrast_labels(result)
    traces = [
        charts.build_band(x, lower_quartiles, upper_quartiles),
        charts.build_line(x, errors, _("Test error"), has_markers=True) | {"marker": {"size": 5}},
        charts.build_line(x, contrast_errors[0], noise_label, 2),
        charts.build_line(x, contrast_errors[1], ridge_label, 1),
    ]
    if result.theory_deviation is not None:
        theory = _collect_series(result, lambda point: point.theoretical_error)
        traces.append(charts.build_scatter(x, theory, _("Theory"), 6, is_hollow=True))
    if result.settings.swept_variable == "steps":
        ridge_errors = _collect_series(result, lambda point: point.equivalent_ridge_error)
        traces.append(charts.build_line(x, ridge_errors, _("The matching ridge"), 3))
    if result.settings.experiment == "gaussian":
        caption = _("Means over the draws. The band holds the middle half of the draws.")
    else:
        caption = _("Medians over the draws. The band holds the middle half of the draws.")
    y = build_log_axis(_("Test error"), np.maximum([errors, *contrast_errors], errors.min() / 100))
    return Chart(_("Test error"), _build_sweep_figure(result, *traces, y=y, height=380), caption)


def build_cause_charts(result: DoubleDescentResult) -> list[Chart]:
    """Return the charts of the two quantities that explain the test error's shape."""

    def build_chart(get_value: PointGetter, title: str, caption: str) -> Chart:
        values = _collect_series(result, get_value)
        line = charts.build_line(_collect_positions(result), values)
        y = build_log_axis("", values, max_decades=16)
        return Chart(title, _build_sweep_figure(result, line, y=y, height=240), caption)

    if result.settings.swept_variable == "steps":
        first_chart = build_chart(
            lambda point: point.training_error,
            _("Training error"),
            _("Each step fits the training rows more closely, noise and all."),
        )
    else:
        first_chart = build_chart(
            lambda point: point.min_singular_value,
            _("Smallest singular value"),
            _("An exact fit divides by this number."),
        )
    norm_chart = build_chart(
        lambda point: point.weight_norm,
        _("Norm of the weights"),
        _("Large weights make a fit swing between rows."),
    )
    return [first_chart, norm_chart]


def build_curve_chart(curve: FittedCurve) -> Chart:
    limit = 1.0 + max(float(np.abs(curve.training_y).max()), 1.0)
    training_x, training_y = round_for_chart([curve.training_x, curve.training_y])
    figure = charts.build_figure(
        charts.build_line(curve.grid, round_for_chart(curve.truth), _("Truth"), charts.GRAY_STYLE),
        charts.build_line(curve.grid, round_for_chart(curve.prediction), _("Fit"), 0),
        charts.build_scatter(training_x, training_y, _("Training rows"), 1, size=7),
        x=charts.build_axis("x", limits=(0, 1)),
        y=charts.build_axis(limits=(-limit, limit)),
    )
    return Chart(_("The fitted curve"), figure)


def build_gain_chart(result: DoubleDescentResult) -> Chart:
    directions = result.median_fit.directions
    sigma = round_for_chart([direction.singular_value for direction in directions])
    gains = round_for_chart([direction.gain for direction in directions])
    exact_gains = np.divide(1, sigma, out=np.full_like(sigma, np.nan), where=sigma > 1e-100)
    marked_sigma = [result.max_ridge_gain.singular_value] if result.max_ridge_gain else []
    figure = charts.build_figure(
        charts.build_line(sigma, exact_gains, _("Exact fit, 1 / σ"), charts.GRAY_STYLE),
        charts.build_scatter(sigma, gains, _("This fit"), size=7),
        *(charts.build_vertical_line(value, "√λ") for value in marked_sigma),
        x=build_log_axis(_("Singular value (σ)"), np.append(sigma, marked_sigma)),
        y=build_log_axis(_("Gain"), np.append(gains, exact_gains)),
    )
    caption = _("The fit multiplies whatever lies along a direction by its gain.")
    return Chart(_("Each direction's gain"), figure, caption)


def build_noise_chart(result: DoubleDescentResult) -> Chart:
    directions = result.median_fit.directions
    sensitivities = round_for_chart([direction.noise_sensitivity for direction in directions])
    figure = charts.build_figure(
        charts.build_scatter(range(1, len(directions) + 1), sensitivities, size=7),
        x=charts.build_axis(_("Directions, from the strongest to the weakest")),
        y=build_log_axis(_("Test error added"), sensitivities),
    )
    caption = _("The same amount of noise, put along one direction at a time.")
    return Chart(_("Where noise hurts"), figure, caption)


def _collect_series(result: DoubleDescentResult, get_value: PointGetter) -> FloatArray:
    """None becomes NaN."""
    return round_for_chart(np.array([get_value(point) for point in result.points], float), 5)


def _collect_positions(result: DoubleDescentResult) -> FloatArray:
    return _collect_series(result, lambda point: getattr(point, result.settings.swept_variable))


def _build_sweep_figure(
    result: DoubleDescentResult, *traces: PlotlyObject, y: PlotlyObject, height: int
) -> PlotlyObject:
    """Plot `traces` against the swept variable, and mark the interpolation threshold."""
    fit = result.median_fit
    threshold = {"features": fit.rows, "rows": fit.features}.get(result.settings.swept_variable)
    lines = [] if threshold is None else [charts.build_vertical_line(threshold, "p = n")]
    x = build_log_axis(get_variable_label(result), _collect_positions(result))
    return charts.build_figure(*traces, *lines, x=x, y=y, height=height)
