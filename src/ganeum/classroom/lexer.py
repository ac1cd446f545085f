"""Splitting a lesson file into its header, prose and blocks.

    ::: kind arguments
    The block's body.
    @field text, which continues until the next field
    :::

Lines inside a Markdown code fence are never markers, so a cell may contain Python decorators.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from textwrap import dedent

from ganeum.classroom.lesson import SourceLocation
from ganeum.i18n import _
from ganeum.i18n.text import truncate_end

FORMAT_VERSION = 1
REQUIRED_HEADER_KEYS = ("format", "title")
HEADER_KEYS = (*REQUIRED_HEADER_KEYS, "summary")
FENCE_PATTERN = re.compile(r"\s*(?P<fence>`{3,}|~{3,})(?P<info>[^`]*)")
FIELD_PATTERN = re.compile(r"\s*@(?P<name>\S*)\s*(?P<text>.*)")

type LineIterator = Iterator[tuple[SourceLocation, str]]


@dataclass
class TextSpan:
    """Consecutive lines of prose, of a block's body or of a field. Only a field has a name."""

    location: SourceLocation
    name: str = ""
    inline_text: str = ""  # the text after a field's name, on the same line
    lines: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return (self.inline_text + "\n" + dedent("\n".join(self.lines))).strip()


@dataclass
class RawBlock:
    kind: str
    arguments: str
    body: TextSpan
    fields: list[TextSpan] = field(default_factory=list)

    @property
    def location(self) -> SourceLocation:
        return self.body.location


def tokenize_lesson(text: str, file_name: str) -> tuple[dict[str, str], list[TextSpan | RawBlock]]:
    """Return the header's values by key, and the prose and blocks that follow it."""
    lines = (
        (SourceLocation(file_name, line_number), line.rstrip())
        for line_number, line in enumerate(re.split(r"\r\n?|\n", text.lstrip("\ufeff")), 1)
    )
    header = _read_header(lines, SourceLocation(file_name, 1))
    return header, _read_body(lines)


def _read_header(lines: LineIterator, start: SourceLocation) -> dict[str, str]:
    nonblank_lines = ((location, line) for location, line in lines if line)
    if next((line for _location, line in nonblank_lines), None) != "---":
        raise start.build_error(
            _('A lesson starts with "---", "format: 1", "title: ..." and "---".')
        )
    header: dict[str, str] = {}
    for location, line in nonblank_lines:
        if line == "---":
            for key in REQUIRED_HEADER_KEYS:
                if not header.get(key):
                    raise location.build_error(
                        _('The header needs a "{key}:" line.').format(key=key)
                    )
            return header
        key, _separator, value = map(str.strip, line.partition(":"))
        if key == "format":
            _validate_format_version(value, location)
        if key not in HEADER_KEYS or key in header:
            message = _(
                'Unexpected header key "{key}". The header has format, title and summary, at most '
                'once each, and ends with "---".'
            )
            raise location.build_error(message.format(key=truncate_end(key)))
        header[key] = value
    raise start.build_error(_('The header is never closed with "---".'))


def _validate_format_version(value: str, location: SourceLocation) -> None:
    if re.fullmatch("[0-9]{1,9}", value) and int(value) > FORMAT_VERSION:
        message = _("This lesson is in format {format}, from a newer ganeum. Upgrade to open it.")
        raise location.build_error(message.format(format=value))
    if value != str(FORMAT_VERSION):
        message = _('Unknown format "{format}". Write "format: 1".')
        raise location.build_error(message.format(format=truncate_end(value)))


def _read_body(lines: LineIterator) -> list[TextSpan | RawBlock]:
    tokens: list[TextSpan | RawBlock] = []
    block: RawBlock | None = None
    span: TextSpan | None = None
    for location, line in lines:
        if line.strip() == ":::":
            if block is None:
                raise location.build_error(_('This ":::" closes no block.'))
            block = span = None
        elif line.lstrip().startswith(":::"):
            if block is not None:
                break
            kind, *arguments = line.strip().removeprefix(":::").split(maxsplit=1)
            span = TextSpan(location)
            block = RawBlock(kind, "".join(arguments), span)
            tokens.append(block)
        elif marker := FIELD_PATTERN.fullmatch(line):
            if block is None:  # Rendered as prose, the line could reveal an answer.
                raise location.build_error(
                    _('A line that starts with "@" belongs inside a ":::" block.')
                )
            span = TextSpan(location, marker["name"], marker["text"])
            block.fields.append(span)
        else:
            if span is None:
                span = TextSpan(location)
                tokens.append(span)
            span.lines.append(line)
            if opening := FENCE_PATTERN.fullmatch(line):
                span.lines += _read_fenced_code(lines, opening["fence"], location)
    if block is not None:
        raise block.location.build_error(_('This block is never closed with ":::".'))
    return tokens


def _read_fenced_code(lines: LineIterator, fence: str, start: SourceLocation) -> Iterator[str]:
    """Yield the lines that follow the opening `fence`, including the closing one."""
    for _location, line in lines:
        yield line
        if (closing := FENCE_PATTERN.fullmatch(line)) and closing["fence"].startswith(fence):
            if not closing["info"]:
                return
            break  # A fence with an info string opens other code, so this code is unclosed.
    raise start.build_error(_('This code is never closed with "{fence}".').format(fence=fence))
