"""Routes for joining a class, signing in again with a return code, and signing out."""

from fastapi import APIRouter, Request, Response
from starlette.exceptions import HTTPException

from ganeum.classroom.credentials import is_matching_code
from ganeum.classroom.names import is_same_nickname, normalize_name
from ganeum.classroom.store import SchoolClass, Student
from ganeum.i18n import _
from ganeum.web.classroom.authentication import (
    STUDENT_COOKIE,
    find_enrolled_student,
    set_token_cookie,
)
from ganeum.web.classroom.form_responses import build_form_response
from ganeum.web.classroom.state import get_classroom
from ganeum.web.forms import FormValues
from ganeum.web.middleware import SESSION_COOKIE
from ganeum.web.responses import render_page

router = APIRouter(prefix="/join")


@router.get("")
async def show_join_page(request: Request) -> Response:
    return render_page(request, "classroom/join.html")


@router.post("")
def join_class(request: Request, form: FormValues) -> Response:
    nickname = normalize_name(form.get("nickname", ""))
    class_id = _verify_class_code(request, form.get("code", "")).id
    student = find_enrolled_student(request)
    if not (
        student and student.class_id == class_id and is_same_nickname(nickname, student.nickname)
    ):
        if return_code := form.get("return_code", "").strip():
            student = _verify_return_code(request, class_id, nickname, return_code)
        else:
            student = _enroll_student(request, class_id, nickname)
    response = build_form_response("/lessons")
    is_own_device = "own_device" in form
    return set_token_cookie(response, STUDENT_COOKIE, student.token, is_persistent=is_own_device)


@router.post("/leave")
async def sign_out() -> Response:
    """Also end the app's session, so that the browser's next user cannot open uploaded tables."""
    response = build_form_response("/join")
    for cookie_name in (STUDENT_COOKIE, SESSION_COOKIE):
        response.delete_cookie(cookie_name)
    return response


def _verify_class_code(request: Request, code: str) -> SchoolClass:
    classroom = get_classroom(request)

    def find_class() -> SchoolClass | None:
        for school_class in classroom.store.list_classes():
            if is_matching_code(code, school_class.code):
                return school_class
        return None

    if school_class := classroom.code_limiter.run_attempt(request, find_class):
        return school_class
    raise HTTPException(403, _("No class has that code. Check it with your teacher."))


def _verify_return_code(
    request: Request, class_id: int, nickname: str, return_code: str
) -> Student:
    classroom = get_classroom(request)

    def find_returning_student() -> Student | None:
        for student in classroom.store.list_students(class_id):
            if is_same_nickname(nickname, student.nickname):
                return student if is_matching_code(return_code, student.return_code) else None
        return None

    if student := classroom.code_limiter.run_attempt(request, find_returning_student):
        return student
    message = _('The return code does not match the nickname "{nickname}".')
    raise HTTPException(403, message.format(nickname=nickname))


def _enroll_student(request: Request, class_id: int, nickname: str) -> Student:
    if student := get_classroom(request).store.add_student(class_id, nickname):
        return student
    message = _(
        'The nickname "{nickname}" is taken. Choose another or, if it is yours, add your return '
        "code."
    )
    raise HTTPException(409, message.format(nickname=nickname))
