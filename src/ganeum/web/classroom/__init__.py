"""The routes of the lessons and the classroom. No other part of the app imports this package."""

from fastapi import FastAPI
from starlette.middleware import Middleware

from ganeum.web.classroom import enrollment, lessons, python_runtime, teacher
from ganeum.web.classroom.authentication import EnrollmentMiddleware
from ganeum.web.classroom.state import ClassroomState

__all__ = ["ClassroomState", "mount_classroom"]


def mount_classroom(app: FastAPI, state: ClassroomState) -> None:
    """Add the routes. With a teacher's key, also restrict the whole app to enrolled students."""
    app.state.classroom = state
    for router in (lessons.router, python_runtime.router, teacher.router):
        app.include_router(router)
    if state.teacher_key is not None:
        app.include_router(enrollment.router)
        # Appended so that it runs after the app's session, language and origin middleware.
        app.user_middleware.append(Middleware(EnrollmentMiddleware))
