"""`Finding`: the result of a check."""

from collections.abc import Iterable
from dataclasses import replace

from ganeum.i18n.notes import Note, redact_notes
from ganeum.options.dataset import KEEP, SPLIT
from ganeum.runtime.serialization import internal_field, json_field, record

# Findings are part of the JSON document, which is the same in every interface, so they name flags.
UNDO_EXCLUSION = KEEP.flag
UNDO_SPLIT = " ".join(SPLIT.format_arguments("rows"))


@record
class Finding:
    code: str = json_field("code")
    columns: tuple[str, ...] = json_field("columns")
    message: Note = json_field("message")
    # Whether the check changed the columns or the split. Such a finding is shown above the score.
    is_applied: bool = json_field("acted", default=False)
    undo: str | None = json_field("undo", default=None)  # the option that reverts the change
    score: float | None = json_field("score", default=None)  # the headline value in `message`
    # Replaces `message` in a saved model. It is required if `message` cites line numbers.
    message_without_lines: Note | None = internal_field(default=None)


def redact_findings(findings: Iterable[Finding], *, has_lines: bool = True) -> tuple[Finding, ...]:
    """Return the findings with their redacted messages. One that has none is dropped."""
    redacted = []
    for finding in findings:
        message = finding.message if has_lines else finding.message_without_lines or finding.message
        redacted += [replace(finding, message=note) for note in redact_notes([message])]
    return tuple(redacted)
