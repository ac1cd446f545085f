"""Parsing a lesson file's blocks into exercises and embedded tools."""

import ast
import re
import shlex
from collections.abc import Callable, Mapping
from itertools import zip_longest

from ganeum.classroom.lesson import (
    BLANK,
    DASHBOARD,
    BoardExercise,
    ChoiceExercise,
    ChoiceOption,
    EmbeddedTool,
    Exercise,
    Lesson,
    LessonPart,
    NumberExercise,
    ProseSection,
    PythonCell,
    RunSpec,
    SourceLocation,
    TextExercise,
)
from ganeum.classroom.lexer import FENCE_PATTERN, RawBlock, TextSpan, tokenize_lesson
from ganeum.i18n import _
from ganeum.i18n.text import truncate_end

EXERCISE_NAME_PATTERN = re.compile(r"\w[\w-]{0,59}")
TOLERANCE_PATTERN = re.compile(r"[0-9]{0,15}\.?[0-9]{1,15}")
OPTION_FIELDS = ("right", "wrong", "because")  # the only fields that may repeat
GRADED_CELL_FIELDS = ("check", "solution", "run", "answer")


def parse_lesson(text: str, *, file_name: str, name: str, language: str) -> Lesson:
    """Parse a lesson without executing any of its runs or cells."""
    header, tokens = tokenize_lesson(text, file_name)
    parts = tuple(
        _parse_block(token) if isinstance(token, RawBlock) else ProseSection(token.text)
        for token in tokens
        if isinstance(token, RawBlock) or token.text
    )
    _validate_unique_names(parts)
    return Lesson(name, language, header["title"], header.get("summary", ""), parts)


def _validate_unique_names(parts: tuple[LessonPart, ...]) -> None:
    line_numbers: dict[str, int] = {}
    for part in parts:
        if isinstance(part, Exercise):
            if part.name in line_numbers:
                message = _('The name "{name}" is already used on line {line}.')
                raise part.location.build_error(
                    message.format(name=part.name, line=line_numbers[part.name])
                )
            line_numbers[part.name] = part.location.line_number


def _parse_block(block: RawBlock) -> LessonPart:
    if block.kind not in BLOCK_PARSERS:
        message = _('Unknown block kind "{kind}". Choose from: {kinds}.')
        raise block.location.build_error(
            message.format(kind=block.kind, kinds=", ".join(BLOCK_PARSERS))
        )
    return BLOCK_PARSERS[block.kind](block)


def _parse_embedded_tool(block: RawBlock) -> EmbeddedTool:
    if block.fields:
        raise block.fields[0].location.build_error(
            _("A dashboard or lab block takes only a caption.")
        )
    command = TextSpan(block.location, inline_text=f"{block.kind} {block.arguments}")
    return EmbeddedTool(block.body.text, _parse_run(command))


def _parse_choice(block: RawBlock) -> ChoiceExercise:
    fields = _index_fields(block, optional=(*OPTION_FIELDS, "answer"))
    spans = [span for span in block.fields if span.name in OPTION_FIELDS]
    options = []
    for option, explanation in zip_longest(spans[::2], spans[1::2]):
        if option.name == "because":
            raise option.location.build_error(_("This @because follows no @right or @wrong."))
        if explanation is None or explanation.name != "because":
            raise option.location.build_error(
                _("This option needs a @because that gives its reason.")
            )
        options.append(ChoiceOption(option.text, option.name == "right", explanation.text))
    if len(options) < 2 or not any(option.is_correct for option in options):
        raise block.location.build_error(
            _("A choice needs two options or more, and one that is @right.")
        )
    return ChoiceExercise(*_parse_common_attributes(block, fields), options=tuple(options))


def _parse_number(block: RawBlock) -> NumberExercise:
    fields = _index_fields(block, required=("run", "value"), optional=("unit", "within", "answer"))
    unit, tolerance = fields.get("unit"), fields.get("within")
    if unit and unit.text != "%":
        message = _('@unit cannot be "{value}". The only unit is "%".')
        raise unit.location.build_error(message.format(value=truncate_end(unit.text)))
    if tolerance and not TOLERANCE_PATTERN.fullmatch(tolerance.text):
        message = _('@within cannot be "{value}". Expected a number, such as 0.5.')
        raise tolerance.location.build_error(message.format(value=truncate_end(tolerance.text)))
    return NumberExercise(
        *_parse_common_attributes(block, fields),
        run=_parse_run(fields["run"]),
        value_path=fields["value"].text,
        value_location=fields["value"].location,
        is_percentage=unit is not None,
        tolerance=float(tolerance.text) if tolerance else None,
    )


def _parse_text(block: RawBlock) -> TextExercise:
    fields = _index_fields(block, required=("answer",))
    return TextExercise(*_parse_common_attributes(block, fields))


def _parse_python_cell(block: RawBlock) -> PythonCell:
    fields = _index_fields(block, required=("code",), optional=("table", *GRADED_CELL_FIELDS))
    code = _extract_code(fields["code"])
    is_graded = BLANK in code or not fields.keys().isdisjoint(GRADED_CELL_FIELDS)
    if is_graded:
        _require_fields(block, fields, ("check", "solution"))
    # The code of a graded cell need not parse, because a blank may replace an operator.
    _validate_syntax(fields["check" if is_graded else "code"])
    return PythonCell(
        *_parse_common_attributes(block, fields),
        code=code,
        check=_extract_code(fields["check"]) if is_graded else "",
        solution=_extract_code(fields["solution"]) if is_graded else "",
        table_name=fields["table"].text if "table" in fields else None,
        run=_parse_run(fields["run"]) if "run" in fields else None,
    )


def _parse_board(block: RawBlock) -> BoardExercise:
    fields = _index_fields(block, required=("run",), optional=("answer",))
    run = _parse_run(fields["run"])
    if run.tool != DASHBOARD or "split_seed" in dict(run.settings):
        raise run.location.build_error(
            _("A board runs the dashboard, and leaves split_seed to the groups.")
        )
    return BoardExercise(*_parse_common_attributes(block, fields), run=run)


BLOCK_PARSERS: Mapping[str, Callable[[RawBlock], LessonPart]] = {
    DASHBOARD: _parse_embedded_tool,
    "lab": _parse_embedded_tool,
    ChoiceExercise.kind: _parse_choice,
    NumberExercise.kind: _parse_number,
    TextExercise.kind: _parse_text,
    PythonCell.kind: _parse_python_cell,
    BoardExercise.kind: _parse_board,
}


def _index_fields(
    block: RawBlock, required: tuple[str, ...] = (), optional: tuple[str, ...] = ()
) -> dict[str, TextSpan]:
    """Validate the block's fields and return them by name, except for `OPTION_FIELDS`."""
    fields: dict[str, TextSpan] = {}
    for span in block.fields:
        if span.name not in required + optional:
            message = _("This block has no field @{name}. Choose from: {names}.")
            names = ", ".join(f"@{name}" for name in required + optional)
            raise span.location.build_error(message.format(name=span.name, names=names))
        if not span.text:
            raise span.location.build_error(_("@{name} is empty.").format(name=span.name))
        if span.name in fields:
            message = _("This block already has @{name}.")
            raise span.location.build_error(message.format(name=span.name))
        if span.name not in OPTION_FIELDS:
            fields[span.name] = span
    _require_fields(block, fields, required)
    return fields


def _require_fields(
    block: RawBlock, fields: Mapping[str, TextSpan], names: tuple[str, ...]
) -> None:
    for name in names:
        if name not in fields:
            raise block.location.build_error(_("This block needs @{name}.").format(name=name))


def _parse_common_attributes(
    block: RawBlock, fields: Mapping[str, TextSpan]
) -> tuple[str, str, str, SourceLocation]:
    """Return the name, prompt, worked answer and location of an `Exercise`."""
    if not EXERCISE_NAME_PATTERN.fullmatch(block.arguments):
        message = _('Give the exercise a one-word name, as in "::: {kind} first-try".')
        raise block.location.build_error(message.format(kind=block.kind))
    if not block.body.text:
        raise block.location.build_error(_("Write the question on the lines below this one."))
    worked_answer = fields["answer"].text if "answer" in fields else ""
    return block.arguments, block.body.text, worked_answer, block.location


def _parse_run(span: TextSpan) -> RunSpec:
    """Parse `dashboard NAME=VALUE ...` or `lab LAB NAME=VALUE ...`. The values remain text."""
    try:
        words = shlex.split(span.text)
    except ValueError:  # an unclosed quotation mark
        words = []
    match words:
        case ["dashboard" as tool, *assignments] | ["lab", tool, *assignments] if all(
            "=" in assignment for assignment in assignments
        ):
            pairs = (assignment.split("=", 1) for assignment in assignments)
            settings = {name.replace("-", "_"): value for name, value in pairs}
            return RunSpec(tool, tuple(sorted(settings.items())), span.location)
    raise span.location.build_error(
        _('Write "dashboard" or "lab NAME", then settings such as seed=2 with no spaces.')
    )


def _extract_code(span: TextSpan) -> str:
    """Return the code between the fences of a field."""
    opening, *lines = span.text.split("\n")
    if not (FENCE_PATTERN.fullmatch(opening) and lines and FENCE_PATTERN.fullmatch(lines[-1])):
        raise span.location.build_error(
            _("Put the code below this line, between ```python and ```.")
        )
    return "\n".join(lines[:-1])


def _validate_syntax(span: TextSpan) -> None:
    """Parse a field's code, which is never executed on the server."""
    code = _extract_code(span)
    try:
        ast.parse(code)
    except (SyntaxError, ValueError, RecursionError) as error:  # ValueError: a NUL character
        fence_offset = next((offset for offset, line in enumerate(span.lines, 1) if line), 0)
        code_offset = getattr(error, "lineno", None) or 1
        line_number = span.location.line_number + fence_offset + code_offset
        message = _("This is not valid Python: {reason}.").format(reason=error.args[0])
        raise SourceLocation(span.location.file_name, line_number).build_error(message) from None
