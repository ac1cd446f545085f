"""The functions that the student's and the teacher's templates call."""

from collections.abc import Callable
from typing import NamedTuple

from markupsafe import Markup

from ganeum.classroom.grading import format_expected_number
from ganeum.classroom.markup import render_markdown, strip_markdown
from ganeum.classroom.summaries import AnswerStatus, extract_edited_lines, get_answer_status
from ganeum.i18n import _
from ganeum.i18n.numbers import format_percent


class StatusIndicator(NamedTuple):
    """A symbol and a label, so that no status is conveyed by colour alone."""

    symbol: str
    label: str


def get_status_indicators() -> dict[AnswerStatus, StatusIndicator]:
    return {
        "correct": StatusIndicator("✓", _("Right at the first try")),
        "corrected": StatusIndicator("↻", _("Right at a later try")),
        "incorrect": StatusIndicator("✗", _("Not right yet")),
        "ungraded": StatusIndicator("●", _("Answered, not marked")),
        "unanswered": StatusIndicator("·", _("Not answered")),
    }


def render_prose(markdown: str) -> Markup:
    """Render a lesson's own text. Never pass it a student's text, which must be escaped."""
    return Markup(render_markdown(markdown))


TEMPLATE_HELPERS: dict[str, Callable[..., object]] = {
    helper.__name__: helper
    for helper in (
        extract_edited_lines,
        format_expected_number,
        format_percent,
        get_answer_status,
        get_status_indicators,
        render_prose,
        strip_markdown,
    )
}
