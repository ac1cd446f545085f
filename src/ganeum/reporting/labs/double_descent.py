"""The view of a double-descent run: its text and table. `double_descent_charts` has the charts."""

from ganeum.i18n import _
from ganeum.i18n.numbers import format_percent
from ganeum.labs.generalisation.double_descent_result import DescentPoint, DoubleDescentResult
from ganeum.reporting.document import (
    BulletList,
    Document,
    Heading,
    Paragraph,
    SideBySide,
    TableBlock,
)
from ganeum.reporting.labs import double_descent_charts as descent_charts
from ganeum.reporting.labs.formatting import format_compact
from ganeum.reporting.labs.layout import (
    append_draw_count,
    build_lab_document,
    derive_summary_builder,
)

VARIABLE_SYMBOLS = {"features": "p", "rows": "n", "steps": "t"}


def build_report(result: DoubleDescentResult) -> Document:
    curve = result.median_fit.curve
    return build_lab_document(
        result,
        Paragraph(_format_verdict(result), "strong"),
        append_draw_count(descent_charts.build_error_chart(result), result),
        BulletList([*_describe_contrasts(result), *_list_conclusions(result)]),
        SideBySide(descent_charts.build_cause_charts(result)),
        Heading(_("Inside one fit")),
        Paragraph(_describe_median_fit(result)),
        BulletList(_describe_directions(result)),
        *([] if curve is None else [descent_charts.build_curve_chart(curve)]),
        SideBySide(
            [descent_charts.build_gain_chart(result), descent_charts.build_noise_chart(result)]
        ),
        tables=[_build_point_table(result)],
    )


build_summary = derive_summary_builder(build_report)


def _format_position(result: DoubleDescentResult, point: DescentPoint) -> str:
    variable = result.settings.swept_variable
    return f"{VARIABLE_SYMBOLS[variable]} = {getattr(point, variable):,}"


def _format_verdict(result: DoubleDescentResult) -> str:
    def format_error(point: DescentPoint) -> str:
        return f"{format_compact(point.test_error)} ({_format_position(result, point)})"

    last = format_error(result.last)
    if result.peak is not None and result.best_before_peak is not None:
        message = _("The test error goes from {before} up to a peak of {peak}, then to {last}.")
        before, peak = format_error(result.best_before_peak), format_error(result.peak)
        return message.format(before=before, peak=peak, last=last)
    if result.best is result.last:
        return _("There is no peak. The test error is lowest at the end: {last}.").format(last=last)
    message = _("There is no peak. The test error is lowest at {best}, and ends at {last}.")
    return message.format(best=format_error(result.best), last=last)


def _describe_contrasts(result: DoubleDescentResult) -> list[str]:
    if result.settings.swept_variable == "steps":
        return []
    labels = descent_charts.list_contrast_labels(result)
    return [
        _("{setting}: no peak.").format(setting=label)
        if contrast.peak_error is None
        else _("{setting}: a peak of {peak}.").format(
            setting=label, peak=format_compact(contrast.peak_error)
        )
        for contrast, label in zip(result.contrasts, labels, strict=True)
    ]


def _list_conclusions(result: DoubleDescentResult) -> list[str]:
    sentences = []
    if result.best_before_peak is not None:
        sentences.append(
            _("The second descent ends below the best error before the peak.")
            if result.last.test_error < result.best_before_peak.test_error
            else _("The second descent does not get below the best error before the peak.")
        )
    if result.min_equivalent_ridge_error is None:
        message = _("The smallest singular value is least at {place}: {sigma}.")
        position = _format_position(result, result.most_singular)
        sigma = format_compact(result.most_singular.min_singular_value)
        sentences.append(message.format(place=position, sigma=sigma))
    else:
        message = _(
            "Stopping early acts like a ridge of 1 / (rate × steps). The best such ridge gives "
            "{ridge}, and the best step {stopped}. Both were picked on the test rows."
        )
        ridge_error = format_compact(result.min_equivalent_ridge_error)
        stopping_error = format_compact(result.best.test_error)
        sentences.append(message.format(ridge=ridge_error, stopped=stopping_error))
    if result.is_norm_decreasing:
        sentences.append(_("Once p reaches n, more features never raise the norm of the weights."))
    if result.theory_deviation is not None:
        message = _(
            "The simulation is typically within {gap} of the closed-form risk (the expected test "
            "error). That risk is infinite where p is within 1 of n, so the height of the peak "
            "depends on the draws."
        )
        sentences.append(message.format(gap=format_percent(result.theory_deviation)))
    return sentences


def _describe_median_fit(result: DoubleDescentResult) -> str:
    fit = result.median_fit
    text = _(
        "One typical draw, with p = {features:,} and n = {rows:,}, has a test error of {error}."
    ).format(features=fit.features, rows=fit.rows, error=format_compact(fit.test_error))
    if fit.steps is not None:
        text += " " + _("It was stopped at t = {steps:,}.").format(steps=fit.steps)
    return text


def _describe_directions(result: DoubleDescentResult) -> list[str]:
    sentences = [
        _(
            "Noise of length 1 adds {strongest} to the test error if it lies along the strongest "
            "direction, and {weakest} along the weakest."
        ).format(
            strongest=format_compact(result.median_fit.strongest_direction_sensitivity),
            weakest=format_compact(result.median_fit.weakest_direction_sensitivity),
        )
    ]
    if maximum := result.max_ridge_gain:
        message = _("With this ridge the gain is largest at σ = √λ = {sigma}, and at most {gain}.")
        sigma, gain = format_compact(maximum.singular_value), format_compact(maximum.gain)
        sentences.append(message.format(sigma=sigma, gain=gain))
    return sentences


def _build_point_table(result: DoubleDescentResult) -> TableBlock:
    has_theory = result.theory_deviation is not None

    def format_row(point: DescentPoint) -> list[str]:
        values = point.test_error, point.training_error, point.min_singular_value, point.weight_norm
        cells = [
            f"{getattr(point, result.settings.swept_variable):,}",
            *map(format_compact, values),
        ]
        if has_theory:
            theory = point.theoretical_error
            cells.append("∞" if theory is None else format_compact(theory))
        return cells

    header = [
        descent_charts.get_variable_label(result),
        _("Test error"),
        _("Training error"),
        _("Smallest σ"),
        _("Norm"),
        *([_("Theory")] if has_theory else []),
    ]
    peak_cells = [(index, 1) for index, point in enumerate(result.points) if point is result.peak]
    return TableBlock(header, list(map(format_row, result.points)), highlighted_cells=peak_cells)
