"""The report's sections on the model comparison, the fold scores and the learning curve."""

from collections.abc import Iterator

from ganeum.evaluation.results import (
    EvaluationResult,
    LearningCurve,
    ModelScore,
    ScoredResult,
)
from ganeum.i18n import _
from ganeum.i18n.numbers import format_percent
from ganeum.learners.registry import BLEND
from ganeum.reporting import charts
from ganeum.reporting.document import Block, Chart, Heading, Paragraph, SideBySide, TableBlock
from ganeum.reporting.formatting import (
    format_interval,
    format_metric_name,
    format_model_name,
    format_verdict,
    sort_models,
)
from ganeum.reporting.report.axes import build_metric_axis
from ganeum.stats.estimate import Verdict
from ganeum.stats.metrics import Metric

VERDICT_STYLES: dict[Verdict, int] = {
    "chosen": 0,
    "better": 1,
    "tie": 2,
    "worse": charts.GRAY_STYLE,
}
MAX_LABELED_FOLD_COUNT = 10  # Up to this count, every fold has its own tick.


def build_comparison_section(result: ScoredResult) -> Iterator[Block]:
    if len(result.models) > 1:
        models = sort_models(result)
        yield Heading(_("Models compared"))
        yield _build_comparison_chart(result, models)
        yield _build_comparison_table(result, models)


def build_stability_section(result: EvaluationResult) -> Iterator[Block]:
    yield Heading(_("How steady is the score?"))
    yield Paragraph(result.split.description)
    fold_chart = _build_fold_chart(result)
    if (curve := result.learning_curve) is None:
        yield fold_chart
    else:
        yield SideBySide([fold_chart, _build_learning_chart(curve, result.headline_metric)])


def _build_comparison_table(result: ScoredResult, models: list[ModelScore]) -> TableBlock:
    metric, is_evaluation = result.headline_metric, isinstance(result, EvaluationResult)
    columns = {
        _("Model"): [format_model_name(result, model.name) for model in models],
        _("Verdict"): [format_verdict(model.verdict) for model in models],
        format_metric_name(metric): [metric.format_value(model.score) for model in models],
        _("95% interval"): [
            format_interval(metric, model.low, model.high) if model.low < model.high else ""
            for model in models
        ],
        _("On training rows"): [
            metric.format_value(model.train_score)
            if is_evaluation and model.train_score is not None
            else ""
            for model in models
        ],
        _("Weight in the saved model"): [
            format_percent(model.weight, 0) if model.weight and model.name != BLEND else ""
            for model in models
        ],
    }
    columns = {name: cells for name, cells in columns.items() if any(cells)}
    return TableBlock(
        list(columns),
        list(zip(*columns.values(), strict=True)),
        highlighted_cells=[(0, column_index) for column_index in range(len(columns))],
        left_aligned_columns=[1],
    )


def _build_comparison_chart(result: ScoredResult, models: list[ModelScore]) -> Chart:
    traces = []
    for verdict, style in VERDICT_STYLES.items():
        points = [
            (index, model.score, model.low, model.high)
            for index, model in enumerate(models)
            if model.verdict == verdict
        ]
        if points:
            indices, scores, low, high = zip(*points, strict=True)
            name = format_verdict(verdict)
            traces.append(
                charts.build_intervals(indices, scores, low, high, name, style, is_horizontal=True)
            )
    names = [format_model_name(result, model.name) for model in models]
    figure = charts.build_figure(
        *traces,
        x=build_metric_axis(result.headline_metric),
        y=charts.build_category_axis(names, is_reversed=True),
        height=90 + 28 * min(len(names), charts.MAX_TICK_COUNT),
    )
    description = _(
        "Every model is judged on the same rows and compared with the chosen one row by row, so "
        "a model can be clearly worse even where the whiskers overlap."
    )
    if isinstance(result, EvaluationResult):
        description += " " + _(
            "The choice was made without the test rows, so it need not score highest."
        )
    return Chart(_("Scores with 95% intervals"), figure, description)


def _build_fold_chart(result: EvaluationResult) -> Chart:
    metric, estimate = result.headline_metric, result.metrics[result.headline]
    scores = result.fold_scores
    limits = (0.5, len(scores) + 0.5)
    x_title = _("Test period, oldest first") if result.split.kind == "time" else _("Split")
    x_axis = charts.build_axis(x_title, limits=limits, showgrid=False, tickformat="d")
    if len(scores) <= MAX_LABELED_FOLD_COUNT:
        x_axis["dtick"] = 1
    figure = charts.build_figure(
        charts.build_band(limits, [estimate.low] * 2, [estimate.high] * 2, _("95% interval")),
        charts.build_scatter(range(1, len(scores) + 1), scores),
        charts.build_horizontal_line(estimate.value, dash="solid"),
        charts.build_reference_line(limits, [estimate.baseline] * 2, _("Baseline")),
        x=x_axis,
        y=build_metric_axis(metric),
    )
    template = _(
        "Each dot is one split, and the solid line is the score. One split alone could have "
        "given anything from {range}."
    )
    description = template.format(range=format_interval(metric, min(scores), max(scores)))
    return Chart(_("Spread over splits"), figure, description)


def _build_learning_chart(curve: LearningCurve, metric: Metric) -> Chart:
    x = curve.row_counts
    figure = charts.build_figure(
        charts.build_line(x, curve.train_scores, _("Training rows"), 0, has_markers=True),
        charts.build_line(x, curve.test_scores, _("Test rows"), 1, has_markers=True),
        x=charts.build_axis(_("Rows trained on"), rangemode="tozero"),
        y=build_metric_axis(metric),
    )
    return Chart(_("Learning curve"), figure, curve.message)
