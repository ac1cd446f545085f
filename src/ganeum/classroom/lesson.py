"""The parsed form of a lesson: prose, embedded tools and exercises. All text is Markdown."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import ClassVar

from ganeum.i18n import _
from ganeum.runtime.errors import UserError

BLANK = "____"  # the placeholder that a student replaces in a Python cell
DASHBOARD = "dashboard"


@dataclass(frozen=True)
class SourceLocation:
    """A line of a lesson file. Every error in a lesson names one."""

    file_name: str
    line_number: int  # 1-based

    def build_error(self, message: str) -> UserError:
        template = _('"{file}", line {line}: {problem}')
        return UserError(
            template.format(file=self.file_name, line=self.line_number, problem=message)
        )

    @contextmanager
    def annotate_errors(self) -> Iterator[None]:
        """Prefix any `UserError` raised inside a `with` block with this location."""
        try:
            yield
        except UserError as error:
            raise self.build_error(str(error)) from error


@dataclass(frozen=True)
class RunSpec:
    """A run of the dashboard or of a lab. Equal tools and settings compare equal."""

    tool: str  # `DASHBOARD`, or a lab's name
    settings: tuple[tuple[str, str], ...]  # unparsed URL parameters, sorted by name
    location: SourceLocation = field(compare=False)


@dataclass(frozen=True)
class ProseSection:
    kind: ClassVar[str] = "prose"
    text: str


@dataclass(frozen=True)
class EmbeddedTool:
    kind: ClassVar[str] = "embed"
    caption: str
    run: RunSpec


@dataclass(frozen=True)
class Exercise:
    """A named block with a prompt. `worked_answer` is sent only after a student has answered."""

    kind: ClassVar[str]  # the block's keyword in a lesson file
    name: str  # stored with every answer
    prompt: str
    worked_answer: str
    location: SourceLocation

    @property
    def accepts_answers(self) -> bool:
        return True

    @property
    def grading_key(self) -> tuple[object, ...]:
        """The attributes that determine a grade, which translations must have in common."""
        return (self.kind, self.name)


@dataclass(frozen=True)
class ChoiceOption:
    text: str
    is_correct: bool
    explanation: str


@dataclass(frozen=True)
class ChoiceExercise(Exercise):
    kind = "choice"
    options: tuple[ChoiceOption, ...]

    @property
    def grading_key(self) -> tuple[object, ...]:
        return (*super().grading_key, *(option.is_correct for option in self.options))


@dataclass(frozen=True)
class NumberExercise(Exercise):
    """The expected answer is the value at `value_path` in the JSON document of `run`."""

    kind = "number"
    run: RunSpec
    value_path: str
    value_location: SourceLocation
    is_percentage: bool
    tolerance: float | None  # absolute, in the exercise's unit; None selects the default

    @property
    def grading_key(self) -> tuple[object, ...]:
        return (*super().grading_key, self.run, self.value_path, self.is_percentage, self.tolerance)


@dataclass(frozen=True)
class TextExercise(Exercise):
    kind = "text"


@dataclass(frozen=True)
class PythonCell(Exercise):
    """Code that runs in the student's browser. Without a `check`, it accepts no answer."""

    kind = "python"
    code: str
    check: str
    solution: str
    table_name: str | None  # an example table, which the code opens as NAME.csv
    run: RunSpec | None  # The check reads this run's JSON document as `expected`.

    @property
    def accepts_answers(self) -> bool:
        return bool(self.check)

    @property
    def grading_key(self) -> tuple[object, ...]:
        return (*super().grading_key, self.run)


@dataclass(frozen=True)
class BoardExercise(Exercise):
    """Each group posts a split seed, and the server scores the dashboard's `run` on that split."""

    kind = "board"
    run: RunSpec

    @property
    def grading_key(self) -> tuple[object, ...]:
        return (*super().grading_key, self.run)


type LessonPart = ProseSection | EmbeddedTool | Exercise


@dataclass(frozen=True)
class Lesson:
    name: str  # stored with every answer
    language: str  # empty if the file name has no language suffix
    title: str
    summary: str
    parts: tuple[LessonPart, ...]

    @property
    def exercises(self) -> dict[str, Exercise]:
        """The parts that accept answers, by name and in order."""
        return {
            part.name: part
            for part in self.parts
            if isinstance(part, Exercise) and part.accepts_answers
        }
