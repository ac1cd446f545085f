"""Routes for reading lessons and submitting answers.

An exercise's explanations, check and worked answer are sent only after the student's own answer.
"""

from collections.abc import Sequence
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import APIRouter, Body, Request, Response
from starlette.exceptions import HTTPException

from ganeum.classroom.credentials import generate_token
from ganeum.classroom.dashboard_settings import encode_dashboard_settings
from ganeum.classroom.grading import grade_answer, sanitize_text
from ganeum.classroom.lesson import DASHBOARD, Exercise, PythonCell, RunSpec
from ganeum.classroom.runs import compute_document
from ganeum.classroom.store import Attempt, Student
from ganeum.classroom.summaries import get_answer_status, group_by_exercise
from ganeum.i18n import _
from ganeum.options.commands import PYODIDE
from ganeum.web.classroom.authentication import (
    SOLO_STUDENT_COOKIE,
    find_student,
    get_solo_token,
    is_teacher,
    set_token_cookie,
)
from ganeum.web.classroom.form_responses import build_form_response
from ganeum.web.classroom.state import get_classroom, get_lesson
from ganeum.web.classroom.template_helpers import TEMPLATE_HELPERS
from ganeum.web.responses import render_page, render_template

MAX_NOTE_LENGTH = 2_000  # characters of a check's message

router = APIRouter(prefix="/lessons")


@router.get("")
def show_lesson_list(request: Request) -> Response:
    student, attempts = _load_student_attempts(request)
    lessons = get_classroom(request).library.list_lessons()
    return render_page(
        request,
        "classroom/lesson_list.html",
        lessons=lessons,
        answered_counts={
            lesson.name: sum(map(bool, group_by_exercise(lesson, attempts).values()))
            for lesson in lessons
        },
        student=student,
        is_teacher=is_teacher(request),
    )


@router.delete("")
def delete_solo_answers(request: Request) -> Response:
    if student := find_student(request):
        if student.is_enrolled:
            raise HTTPException(403, _("Only the teacher can delete a class's answers."))
        get_classroom(request).store.delete_student(student)
    return build_form_response("/lessons")


@router.get("/{lesson_name}")
def show_lesson(request: Request, lesson_name: str) -> Response:
    lesson = get_lesson(request, lesson_name)
    student, attempts = _load_student_attempts(request)
    response = render_page(
        request,
        "classroom/lesson.html",
        lesson=lesson,
        student=student,
        attempts_by_exercise=group_by_exercise(lesson, attempts),
        build_tool_url=_build_tool_url,
        pyodide_flag=PYODIDE.flag,  # The teacher sets it on the command line, not in the app.
        **TEMPLATE_HELPERS,
    )
    token = get_solo_token(request) or generate_token()
    return set_token_cookie(response, SOLO_STUDENT_COOKIE, token, is_persistent=True)


@router.post("/{lesson_name}/{exercise_name}")
def submit_answer(
    request: Request,
    lesson_name: str,
    exercise_name: str,
    text: Annotated[str, Body(embed=True, alias="given")],
) -> dict[str, Any]:
    """Grade and store an answer. The response acknowledges that it has been synced to disk."""
    exercise = _get_exercise(request, lesson_name, exercise_name)
    answer = grade_answer(exercise, text)
    student, store = _get_or_add_student(request), get_classroom(request).store
    store.add_attempt(student, lesson_name, exercise_name, answer)
    attempts = store.list_exercise_attempts(student, lesson_name, exercise_name)
    feedback = _build_feedback(exercise, attempts)
    if isinstance(exercise, PythonCell):
        expected = compute_document(exercise.run) if exercise.run else None
        feedback |= {"attempt_id": attempts[-1].id, "check": exercise.check, "expected": expected}
    return feedback


@router.post("/{lesson_name}/{exercise_name}/verdict")
def submit_verdict(
    request: Request,
    lesson_name: str,
    exercise_name: str,
    attempt_id: Annotated[int, Body()],
    is_correct: Annotated[bool, Body()],
    note: Annotated[str, Body()],
) -> dict[str, Any]:
    """Store the result of a cell's check. Every other kind of exercise is graded on the server."""
    exercise = _get_exercise(request, lesson_name, exercise_name)
    student, store = _get_or_add_student(request), get_classroom(request).store
    attempts = store.list_exercise_attempts(student, lesson_name, exercise_name)
    if not isinstance(exercise, PythonCell) or all(item.id != attempt_id for item in attempts):
        raise HTTPException(404)
    store.set_verdict(attempt_id, is_correct=is_correct, note=sanitize_text(note[:MAX_NOTE_LENGTH]))
    attempts = store.list_exercise_attempts(student, lesson_name, exercise_name)
    return _build_feedback(exercise, attempts)


def _get_exercise(request: Request, lesson_name: str, exercise_name: str) -> Exercise:
    if (exercise := get_lesson(request, lesson_name).exercises.get(exercise_name)) is None:
        raise HTTPException(404)
    return exercise


def _load_student_attempts(request: Request) -> tuple[Student | None, list[Attempt]]:
    student = find_student(request)
    return student, get_classroom(request).store.list_student_attempts(student) if student else []


def _get_or_add_student(request: Request) -> Student:
    if student := find_student(request):
        return student
    if (token := get_solo_token(request)) is None:
        raise HTTPException(403, _("Allow cookies for this page, then reload it."))
    return get_classroom(request).store.add_solo_student(token)


def _build_feedback(exercise: Exercise, attempts: Sequence[Attempt]) -> dict[str, Any]:
    html = render_template(
        "classroom/feedback.html", exercise=exercise, attempts=attempts, **TEMPLATE_HELPERS
    )
    return {"status": get_answer_status(attempts), "feedback": html}


def _build_tool_url(run: RunSpec) -> str:
    if run.tool == DASHBOARD:
        return f"/dashboard?{urlencode(encode_dashboard_settings(dict(run.settings)))}"
    return f"/labs/{run.tool}?{urlencode(run.settings)}"
