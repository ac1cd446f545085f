"""ASGI middleware: session and language, host and origin checks, and request body limits."""

import re
import secrets
import socket
from abc import ABC, abstractmethod

from starlette.datastructures import MutableHeaders
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ganeum.i18n import LANGUAGES, _, use_language
from ganeum.options.spec import use_interface
from ganeum.web.responses import build_error_response

UPLOAD_PATH = "/uploads"
MAX_UPLOAD_BYTES = 200_000_000
MAX_BODY_BYTES = 1_000_000  # for every other path
SESSION_COOKIE, LANGUAGE_COOKIE = "ganeum_visitor", "ganeum_lang"
COOKIE_ATTRIBUTES = f"Path=/; Max-Age={30 * 24 * 3600}; HttpOnly; SameSite=Lax"
# A response's own value takes precedence. Plotly requires inline styles.
DEFAULT_HEADERS = {
    "content-security-policy": (
        "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
        "object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'self'"
    ),
    "cross-origin-resource-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",
}


class HttpMiddleware(ABC):
    """Handles HTTP requests, and passes lifespan events through."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            await self.handle_request(Request(scope), receive, send)
        else:
            await self.app(scope, receive, send)

    @abstractmethod
    async def handle_request(self, request: Request, receive: Receive, send: Send) -> None: ...


class SessionMiddleware(HttpMiddleware):
    """Sets the language, the interface, the default headers and `request.state.session_id`.

    The session ID is a secret that identifies one browser.
    """

    def __init__(self, app: ASGIApp, default_language: str | None) -> None:
        super().__init__(app)
        self.default_language = default_language

    async def handle_request(self, request: Request, receive: Receive, send: Send) -> None:
        new_cookies = {}
        session_id = request.cookies.get(SESSION_COOKIE, "")
        if not re.fullmatch(r"[0-9a-f]{32}", session_id):
            session_id = new_cookies[SESSION_COOKIE] = secrets.token_hex(16)
        request.state.session_id = session_id
        if request.method == "GET" and request.query_params.get("lang") in LANGUAGES:
            new_cookies[LANGUAGE_COOKIE] = request.query_params["lang"]

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in DEFAULT_HEADERS.items():
                    headers.setdefault(name, value)
                for name, value in new_cookies.items():
                    headers.append("set-cookie", f"{name}={value}; {COOKIE_ATTRIBUTES}")
            await send(message)

        with use_language(self._choose_language(request)), use_interface("web"):
            await self.app(request.scope, receive, send_with_headers)

    def _choose_language(self, request: Request) -> str | None:
        candidates = [
            request.query_params.get("lang"),
            request.cookies.get(LANGUAGE_COOKIE),
            self.default_language,
            *re.findall(r"(?:^|,)\s*([a-z]+)", request.headers.get("accept-language", "")),
        ]
        return next((language for language in candidates if language in LANGUAGES), None)


class OriginCheckMiddleware(HttpMiddleware):
    """Rejects foreign `Host` headers (DNS rebinding) and state-changing cross-site requests."""

    def __init__(self, app: ASGIApp) -> None:
        super().__init__(app)
        hostname = socket.gethostname().lower()
        self.local_hosts = {"localhost", "127.0.0.1", "[::1]", hostname, f"{hostname}.local"}

    async def handle_request(self, request: Request, receive: Receive, send: Send) -> None:
        host = request.headers.get("host", "").lower()
        server_address = request.scope["server"][0]
        app_origin = f"{request.scope['scheme']}://{host}"
        origin = request.headers.get("origin", app_origin).lower()
        fetch_site = request.headers.get("sec-fetch-site", "none")
        is_cross_site = origin != app_origin or fetch_site not in ("same-origin", "none")
        handler = self.app
        if re.sub(r":\d+$", "", host) not in {*self.local_hosts, server_address}:
            handler = PlainTextResponse(_("Open ganeum at the address that it printed."), 400)
        elif is_cross_site and request.method not in ("GET", "HEAD"):
            handler = PlainTextResponse(_("Requests from other sites are refused."), 403)
        await handler(request.scope, receive, send)


class BodyLimitMiddleware(HttpMiddleware):
    """Applies Starlette's body limit, and replaces its fixed English response with our own."""

    async def handle_request(self, request: Request, receive: Receive, send: Send) -> None:
        max_bytes = MAX_UPLOAD_BYTES if request.scope["path"] == UPLOAD_PATH else MAX_BODY_BYTES
        is_rejected = False

        async def send_localized(message: Message) -> None:
            nonlocal is_rejected
            if message["type"] == "http.response.start" and message["status"] == 413:
                is_rejected = True
                response = build_error_response(request, describe_body_limit(max_bytes), 413)
                await response(request.scope, receive, send)
            elif not is_rejected:
                await send(message)

        limited_app = RequestBodyLimitMiddleware(self.app, max_bytes)
        await limited_app(request.scope, receive, send_localized)


def describe_body_limit(max_bytes: int) -> str:
    return _(
        "The data exceeds the app's limit of {megabytes:,} MB. Send a smaller part, or use the "
        "command line, which reads larger files."
    ).format(megabytes=max_bytes // 10**6)
