"""`ClassroomState`: the objects that the classroom's routes share while the server runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.requests import Request

from ganeum.classroom.credentials import generate_token
from ganeum.classroom.lesson import Lesson
from ganeum.classroom.library import LessonLibrary
from ganeum.classroom.store import AnswerStore
from ganeum.web.classroom.rate_limiter import RateLimiter


@dataclass(frozen=True)
class ClassroomState:
    library: LessonLibrary
    store: AnswerStore
    # By file name. If it is empty, browsers load the official distribution.
    pyodide_files: Mapping[str, Path] = field(default_factory=dict)
    teacher_key: str | None = None  # None serves the lessons to solo students only
    server_urls: Sequence[str] = ()  # where students can reach the server, the likeliest first
    teacher_token: str = field(default_factory=generate_token)  # the teacher's cookie
    # Separate limiters, so that students who mistype a code cannot lock out the teacher.
    code_limiter: RateLimiter = field(default_factory=RateLimiter)
    key_limiter: RateLimiter = field(default_factory=RateLimiter)


def get_classroom(request: Request) -> ClassroomState:
    state: ClassroomState = request.app.state.classroom
    return state


def get_lesson(request: Request, lesson_name: str) -> Lesson:
    """Return the lesson in the request's language, or raise a 404 error."""
    if (lesson := get_classroom(request).library.find_lesson(lesson_name)) is None:
        raise HTTPException(404)
    return lesson
