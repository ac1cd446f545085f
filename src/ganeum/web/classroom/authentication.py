"""Identifying the teacher, enrolled students and solo students by their cookies."""

import secrets

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import Receive, Send

from ganeum.classroom.credentials import TOKEN_PATTERN, is_matching_code
from ganeum.classroom.store import Student
from ganeum.i18n import _
from ganeum.web.classroom.state import get_classroom
from ganeum.web.middleware import HttpMiddleware
from ganeum.web.responses import build_error_response

# Browsers store these names. Changing one would sign its users out.
TEACHER_COOKIE = "ganeum_teacher"
STUDENT_COOKIE = "ganeum_student"
SOLO_STUDENT_COOKIE = "ganeum_learner"
MAX_COOKIE_AGE_SECONDS = 400 * 24 * 3600  # the maximum that browsers accept
PUBLIC_SECTIONS = ("join", "teacher", "static")  # The teacher's routes check the key themselves.


class EnrollmentMiddleware(HttpMiddleware):
    """Restricts a client that is neither the teacher nor enrolled to `PUBLIC_SECTIONS`."""

    async def handle_request(self, request: Request, receive: Receive, send: Send) -> None:
        handler = _intercept_request(request) or self.app
        await handler(request.scope, receive, send)


def _intercept_request(request: Request) -> Response | None:
    """Return a redirect or an error, or None if the app should handle `request`."""
    path = request.scope["path"]
    if path[1:].split("/")[0] in PUBLIC_SECTIONS or is_teacher(request):
        return None
    if find_enrolled_student(request) is not None:
        # A student who types the server's URL starts at the lessons. The app's links are unchanged.
        is_direct_visit = path == "/" and "referer" not in request.headers
        return RedirectResponse("/lessons", 303) if is_direct_visit else None
    if request.method == "GET":
        return RedirectResponse("/join", 303)
    return build_error_response(request, _("Join the class first. Reload this page."), 403)


def is_teacher(request: Request) -> bool:
    token = request.cookies.get(TEACHER_COOKIE, "")
    return secrets.compare_digest(token.encode(), get_classroom(request).teacher_token.encode())


def verify_teacher_key(request: Request, key: str) -> bool:
    """Return whether `key` is the teacher's. A wrong key counts against the rate limit."""
    classroom = get_classroom(request)
    expected_key = classroom.teacher_key
    return classroom.key_limiter.run_attempt(
        request, lambda: bool(expected_key and is_matching_code(key, expected_key))
    )


def find_enrolled_student(request: Request) -> Student | None:
    """Return the student who joined a class in this browser, if the server runs a classroom."""
    classroom, token = get_classroom(request), request.cookies.get(STUDENT_COOKIE)
    student = classroom.store.find_student(token) if token and classroom.teacher_key else None
    return student if student and student.is_enrolled else None


def get_solo_token(request: Request) -> str | None:
    token = request.cookies.get(SOLO_STUDENT_COOKIE, "")
    return token if TOKEN_PATTERN.fullmatch(token) else None


def find_student(request: Request) -> Student | None:
    """Return the enrolled or solo student. A solo student exists only after a first answer."""
    if student := find_enrolled_student(request):
        return student
    token = get_solo_token(request)
    return get_classroom(request).store.find_student(token) if token else None


def set_token_cookie(
    response: Response, name: str, token: str, *, is_persistent: bool = False
) -> Response:
    """Set a cookie and return `response`. By default the cookie expires when the browser closes."""
    max_age = MAX_COOKIE_AGE_SECONDS if is_persistent else None
    response.set_cookie(name, token, max_age=max_age, httponly=True, samesite="lax")
    return response
