"""The view of an `EvaluationResult`."""

from collections.abc import Iterator

from ganeum.evaluation.results import EvaluationResult
from ganeum.i18n import _, ngettext
from ganeum.i18n.text import format_list
from ganeum.reporting import scoring
from ganeum.reporting.document import Document, Paragraph
from ganeum.reporting.verdict import describe_ceiling

MAX_LABEL_COUNT = 3  # labels whose words are listed
MAX_WORD_COUNT = 6
MAX_LINE_COUNT = 8
MAX_COLUMN_COUNT = 5


def build_summary(result: EvaluationResult) -> Document:
    method = [Paragraph(result.split.description, "muted")]
    return scoring.build_summary(result, method, list(_describe_next_steps(result)))


def build_report(result: EvaluationResult) -> Document:
    from ganeum.reporting.report import build_evaluation_report  # The summary does not need charts.

    return build_evaluation_report(result)


def _describe_next_steps(result: EvaluationResult) -> Iterator[str]:
    if ceiling_sentence := describe_ceiling(result):
        yield ceiling_sentence
    for evidence in result.word_evidence[:MAX_LABEL_COUNT]:
        if words := [statistics.word for statistics in evidence.words]:
            yield _("Words that point to {label}: {words}.").format(
                label=format_list([evidence.label]), words=format_list(words, MAX_WORD_COUNT)
            )
    if line_numbers := [suspect.line_number for suspect in result.suspect_labels]:
        template = ngettext(
            "A label worth checking is on line {lines}.",
            "Labels worth checking are on lines {lines}.",
            len(line_numbers),
        )
        yield template.format(lines=format_list(line_numbers, MAX_LINE_COUNT))
    if result.learning_curve is not None:
        yield result.learning_curve.message
    importances = result.importances or ()
    if column_names := [importance.column for importance in importances if importance.low > 0]:
        template = _("Columns that matter, most first: {names}.")
        yield template.format(names=format_list(column_names, MAX_COLUMN_COUNT))
