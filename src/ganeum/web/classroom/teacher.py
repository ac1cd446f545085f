"""Routes for the teacher's page, the board and exports. All data requires the key or its cookie."""

from collections.abc import Callable
from typing import Annotated, Any

from fastapi import APIRouter, Body, Depends, Request, Response
from starlette.exceptions import HTTPException
from starlette.responses import RedirectResponse

from ganeum.classroom.board import build_board_document
from ganeum.classroom.exports import build_answer_table
from ganeum.classroom.lesson import BoardExercise
from ganeum.classroom.names import normalize_name
from ganeum.classroom.store import SchoolClass
from ganeum.classroom.summaries import ExerciseSummary, summarize_exercises
from ganeum.i18n import _
from ganeum.tables.writers import OutputBlock
from ganeum.web.classroom.authentication import (
    TEACHER_COOKIE,
    is_teacher,
    set_token_cookie,
    verify_teacher_key,
)
from ganeum.web.classroom.form_responses import build_form_response
from ganeum.web.classroom.state import get_classroom, get_lesson
from ganeum.web.classroom.template_helpers import TEMPLATE_HELPERS
from ganeum.web.responses import (
    DownloadFormat,
    build_table_download,
    render_document,
    render_page,
    render_template,
)


def require_teacher(request: Request, key: str = "") -> None:
    if not (is_teacher(request) or (key and verify_teacher_key(request, key))):
        raise HTTPException(403, _("This page needs the teacher's key. Open /teacher to give it."))


router = APIRouter(prefix="/teacher")
class_router = APIRouter(prefix="/classes", dependencies=[Depends(require_teacher)])


@router.get("")
def show_start_page(request: Request, key: str = "") -> Response:
    """A valid `key` is redirected out of the URL at once, because the screen may be projected."""
    classroom = get_classroom(request)
    if key and verify_teacher_key(request, key):
        redirect = RedirectResponse("/teacher", 303)
        return set_token_cookie(redirect, TEACHER_COOKIE, classroom.teacher_token)
    if not is_teacher(request):
        has_key = classroom.teacher_key is not None
        return render_page(request, "classroom/teacher_sign_in.html", 403, has_teacher_key=has_key)
    if classes := classroom.store.list_classes():
        return RedirectResponse(f"/teacher/classes/{classes[0].id}", 303)
    return render_page(request, "classroom/teacher.html", classes=[], school_class=None)


@router.post("")
def sign_in(request: Request, key: Annotated[str, Body(embed=True)]) -> Response:
    if not verify_teacher_key(request, key):
        raise HTTPException(403, _("That is not the key. The terminal shows it."))
    token = get_classroom(request).teacher_token
    return set_token_cookie(build_form_response("/teacher"), TEACHER_COOKIE, token)


@class_router.post("")
def add_class(request: Request, name: Annotated[str, Body(embed=True)]) -> Response:
    school_class = get_classroom(request).store.add_class(normalize_name(name))
    return build_form_response(f"/teacher/classes/{school_class.id}")


@class_router.get("/{class_id}")
def show_class(request: Request, class_id: int, lesson: str = "") -> Response:
    classroom = get_classroom(request)
    lessons = classroom.library.list_lessons()
    return render_page(
        request,
        "classroom/teacher.html",
        classes=classroom.store.list_classes(),
        school_class=_get_class(request, class_id),
        server_urls=classroom.server_urls,
        lessons=lessons,
        current_lesson=get_lesson(request, lesson) if lesson else lessons[0],
    )


@class_router.delete("/{class_id}")
def delete_class(request: Request, class_id: int) -> Response:
    get_classroom(request).store.delete_class(_get_class(request, class_id).id)
    return build_form_response("/teacher")


@class_router.delete("/{class_id}/students/{student_id}")
def delete_student(request: Request, class_id: int, student_id: int) -> Response:
    store = get_classroom(request).store
    for student in store.list_students(_get_class(request, class_id).id):
        if student.id == student_id:
            store.delete_student(student)
    return build_form_response()


@class_router.get("/{class_id}/answers.{output_format}")
def export_answers(request: Request, class_id: int, output_format: DownloadFormat) -> Response:
    classroom, school_class = get_classroom(request), _get_class(request, class_id)
    table = build_answer_table(classroom.store, class_id, classroom.library)
    return build_table_download([OutputBlock.from_frame(table)], school_class.name, output_format)


@class_router.get("/{class_id}/live/{lesson_name}")
def poll_answers(
    request: Request, class_id: int, lesson_name: str, revision: int | None = None
) -> dict[str, Any]:
    def render_answers() -> str:
        return render_template(
            "classroom/class_answers.html",
            summaries=_summarize_lesson(request, class_id, lesson_name),
            students=get_classroom(request).store.list_students(class_id),
            class_id=class_id,
            lesson_name=lesson_name,
            **TEMPLATE_HELPERS,
        )

    return _render_if_changed(request, revision, render_answers)


@class_router.get("/{class_id}/board/{lesson_name}/{exercise_name}")
def show_board(request: Request, class_id: int, lesson_name: str, exercise_name: str) -> Response:
    summary = _summarize_board(request, class_id, lesson_name, exercise_name)
    return render_page(
        request,
        "classroom/board.html",
        school_class=_get_class(request, class_id),
        server_urls=get_classroom(request).server_urls,
        lesson_name=lesson_name,
        exercise=summary.exercise,
    )


@class_router.get("/{class_id}/live/{lesson_name}/{exercise_name}")
def poll_board(
    request: Request,
    class_id: int,
    lesson_name: str,
    exercise_name: str,
    revision: int | None = None,
) -> dict[str, Any]:
    def render_board() -> str:
        summary = _summarize_board(request, class_id, lesson_name, exercise_name)
        return render_document(build_board_document(summary))

    return _render_if_changed(request, revision, render_board)


def _render_if_changed(
    request: Request, client_revision: int | None, render_html: Callable[[], str]
) -> dict[str, Any]:
    """Return the store's revision, with `html` unless the polling client already has it."""
    # Read before rendering, so that a concurrent write causes another render and is never missed.
    revision = get_classroom(request).store.revision
    if revision == client_revision:
        return {"revision": revision}
    return {"revision": revision, "html": render_html()}


def _get_class(request: Request, class_id: int) -> SchoolClass:
    for school_class in get_classroom(request).store.list_classes():
        if school_class.id == class_id:
            return school_class
    raise HTTPException(404, _("This class does not exist, or was deleted."))


def _summarize_lesson(request: Request, class_id: int, lesson_name: str) -> list[ExerciseSummary]:
    store = get_classroom(request).store
    students = store.list_students(_get_class(request, class_id).id)
    lesson = get_lesson(request, lesson_name)
    return summarize_exercises(lesson, students, store.list_class_attempts(class_id))


def _summarize_board(
    request: Request, class_id: int, lesson_name: str, exercise_name: str
) -> ExerciseSummary:
    for summary in _summarize_lesson(request, class_id, lesson_name):
        if summary.exercise.name == exercise_name and isinstance(summary.exercise, BoardExercise):
            return summary
    raise HTTPException(404)


router.include_router(class_router)
