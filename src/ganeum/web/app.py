"""`create_app`: the ASGI application with its routes, middleware and shared state."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from http import HTTPStatus

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect

from ganeum.i18n import _
from ganeum.runtime.errors import UserError
from ganeum.runtime.parallel import resolve_job_count
from ganeum.web.jobs import JobRunner
from ganeum.web.middleware import (
    BodyLimitMiddleware,
    OriginCheckMiddleware,
    SessionMiddleware,
)
from ganeum.web.preloading import start_preloading, wait_for_imports
from ganeum.web.responses import build_error_response
from ganeum.web.routes import assets, dashboard, evaluation, labs, prediction, tables
from ganeum.web.session_store import EntryNotFoundError, SessionStore

EXPIRY_INTERVAL_SECONDS = 60


def create_app(language: str | None = None, job_count: int | None = None) -> FastAPI:
    """`language` applies until a user chooses one; None selects the browser's language."""
    app = FastAPI(
        lifespan=_run_background_tasks,
        openapi_url=None,
        dependencies=[Depends(wait_for_imports)],
        middleware=[  # outermost first
            Middleware(SessionMiddleware, default_language=language),
            Middleware(OriginCheckMiddleware),
            Middleware(BodyLimitMiddleware),
        ],
    )
    app.state.session_store = SessionStore()
    app.state.job_runner = JobRunner(resolve_job_count(job_count))
    for error_type in (UserError, HTTPException, RequestValidationError, ClientDisconnect):
        app.add_exception_handler(error_type, _handle_error)
    for module in (assets, tables, evaluation, prediction, dashboard, labs):
        app.include_router(module.router)
    return app


@asynccontextmanager
async def _run_background_tasks(app: FastAPI) -> AsyncIterator[None]:
    async def remove_expired_entries() -> None:
        while True:
            await asyncio.sleep(EXPIRY_INTERVAL_SECONDS)
            app.state.session_store.remove_expired()

    app.state.imports_finished = start_preloading()
    expiry_task = asyncio.create_task(remove_expired_entries())
    yield
    expiry_task.cancel()
    app.state.session_store.entries.clear()


async def _handle_error(request: Request, error: Exception) -> Response:
    if isinstance(error, UserError):
        status_code = 404 if isinstance(error, EntryNotFoundError) else 400
        return build_error_response(request, str(error), status_code)
    if not isinstance(error, HTTPException):
        message = _("The request's body or parameters are not in the expected format.")
        return build_error_response(request, message, 400)
    is_unrouted = error.detail in (
        HTTPStatus.NOT_FOUND.phrase,
        HTTPStatus.METHOD_NOT_ALLOWED.phrase,
    )
    message = _("There is no page at this address.") if is_unrouted else error.detail
    return build_error_response(request, message, error.status_code, error.headers)
