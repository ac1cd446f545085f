"""The report's sections on permutation importance and on discriminative words."""

from collections.abc import Iterator, Sequence

from ganeum.evaluation.results import EvaluationResult, PermutationImportance
from ganeum.i18n import _
from ganeum.i18n.numbers import format_number
from ganeum.preprocessing.word_evidence import LabelWords
from ganeum.reporting import charts
from ganeum.reporting.document import Block, Chart, Heading, Paragraph, SideBySide, TableBlock
from ganeum.reporting.formatting import truncate_name
from ganeum.reporting.report.axes import build_metric_axis
from ganeum.stats.metrics import METRICS

MAX_COLUMN_COUNT = 15
MAX_WORD_TABLE_COUNT = 4  # With more labels, each label gets one row of words instead of a table.


def build_importance_section(result: EvaluationResult) -> Iterator[Block]:
    yield Heading(_("Which columns matter?"))
    if result.importances is None:
        hint = _(
            "Column importance and the learning curve take extra fits. To add them, pass "
            "details=True to ganeum.evaluate, or --report on the command line."
        )
        yield Paragraph(hint, "muted")
    elif result.importances:
        if any(finding.code == "no_signal" for finding in result.findings):
            warning = _("The model did not clearly beat the baseline, so read little into this.")
            yield Paragraph(warning, "warning")
        used_column_count = sum(column.is_used for column in result.columns)
        yield _build_importance_chart(result.importances[:MAX_COLUMN_COUNT], used_column_count)
    else:
        yield Paragraph(_("The chosen model uses no column."))


def build_word_section(result: EvaluationResult) -> Iterator[Block]:
    if not (evidence_by_label := [evidence for evidence in result.word_evidence if evidence.words]):
        return
    yield Heading(_("The most telling words"))
    if len(evidence_by_label) <= MAX_WORD_TABLE_COUNT:
        yield SideBySide([_build_word_table(evidence) for evidence in evidence_by_label])
        explanation = _(
            "The likelihood ratio says how many times as often a word appears in these rows as in "
            "the others. Each word multiplies the odds by about that much."
        )
        yield Paragraph(explanation, "muted")
    else:
        rows = [
            [evidence.label, ", ".join(statistics.word for statistics in evidence.words)]
            for evidence in evidence_by_label
        ]
        yield TableBlock([_("Label"), _("Words")], rows, left_aligned_columns=[1])


def _build_word_table(evidence: LabelWords) -> TableBlock:
    has_several_columns = len({statistics.column for statistics in evidence.words}) > 1
    rows = [
        [
            f"{statistics.word} ({statistics.column})" if has_several_columns else statistics.word,
            f"× {format_number(statistics.likelihood_ratio, 2)}",
            f"{statistics.label_word_count:,} / {statistics.label_row_count:,}",
            f"{statistics.other_word_count:,} / {statistics.other_row_count:,}",
        ]
        for statistics in evidence.words
    ]
    header = [_("Word"), _("Likelihood ratio"), _("In these rows"), _("In the others")]
    caption = _('Pointing to "{label}"').format(label=truncate_name(evidence.label))
    return TableBlock(header, rows, caption)


def _build_importance_chart(
    importances: Sequence[PermutationImportance], used_column_count: int
) -> Chart:
    metric = METRICS[importances[0].metric]
    names = [importance.column for importance in importances]
    traces = []
    for is_significant, legend_name, style in (
        (True, _("Interval above zero"), 0),
        (False, _("Could be luck"), charts.GRAY_STYLE),
    ):
        points = [
            (index, importance.drop, importance.low, importance.high)
            for index, importance in enumerate(importances)
            if (importance.low > 0) == is_significant
        ]
        if points:
            indices, values, low, high = zip(*points, strict=True)
            trace = charts.build_bars(indices, values, legend_name, style, is_horizontal=True)
            trace["marker"]["color"] = charts.get_color(style, 0.55)
            trace["error_x"] = charts.build_error_bars(values, low, high, charts.TEXT_COLOR)
            traces.append(trace | charts.build_name_hover([names[index] for index in indices]))
    x_title = _("How much worse {metric} gets").format(metric=metric.get_title())
    figure = charts.build_figure(
        *traces,
        x=build_metric_axis(metric, x_title),
        y=charts.build_category_axis(names, is_reversed=True),
        height=100 + 28 * len(names),
        showlegend=any(importance.low <= 0 for importance in importances),
        barmode="overlay",
    )
    description = _(
        "Each column is shuffled in turn among the test rows. Columns that say the same thing "
        "cover for each other, so both can look unimportant."
    )
    if len(names) < used_column_count:
        template = _("These are the top {shown} of {count} columns.")
        description += " " + template.format(shown=len(names), count=f"{used_column_count:,}")
    return Chart(_("Column importance"), figure, description)
