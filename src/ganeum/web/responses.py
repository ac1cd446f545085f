"""HTML rendering, and the responses for pages, errors and downloads."""

import io
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Literal
from urllib.parse import quote, urlencode

from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response

from ganeum.i18n import _, get_language
from ganeum.reporting.document import Document
from ganeum.reporting.html import create_environment, render_fragment
from ganeum.tables.writers import OutputBlock, write_table

type DownloadFormat = Literal["csv", "xlsx"]

_environment = create_environment(Path(__file__).with_name("templates"))


def render_template(template_name: str, /, **context: object) -> str:
    return _environment.get_template(template_name).render(context)


def render_document(document: Document, *, has_title: bool = False) -> str:
    """Return HTML for a page that loads Plotly, ganeum.js and ganeum.css."""
    return str(render_fragment(document, has_title=has_title))


def render_page(
    request: Request, template_name: str, status_code: int = 200, /, **context: object
) -> HTMLResponse:
    """Render a template that extends base.html. It also receives `query`, the URL's parameters."""
    query = dict(request.query_params)
    navigation = {
        "/": _("Evaluate"),
        "/dashboard": _("Dashboard"),
        "/labs": _("Labs"),
        "/lessons": _("Lessons"),
    }
    section = "/" + request.url.path.split("/")[1]
    other_language = "en" if get_language() == "ko" else "ko"
    html = render_template(
        template_name,
        query=query,
        is_embedded=query.get("embed") == "1",
        navigation=navigation,
        active_section=section if section in navigation else "/",
        other_language=other_language,
        other_language_url="?" + urlencode(query | {"lang": other_language}),
        **context,
    )
    return HTMLResponse(html, status_code)


def build_error_response(
    request: Request, message: str, status_code: int, headers: Mapping[str, str] | None = None
) -> Response:
    """Return an error page if the client accepts HTML, and `{"error": message}` otherwise."""
    response: Response
    if "text/html" in request.headers.get("accept", ""):
        response = render_page(request, "error.html", status_code, message=message)
    else:
        response = JSONResponse({"error": message}, status_code)
    response.headers.update(headers or {})
    return response


def build_download(
    content: bytes, file_name: str, media_type: str = "application/octet-stream"
) -> Response:
    disposition = f"attachment; filename*=UTF-8''{quote(file_name, safe='')}"
    return Response(content, media_type=media_type, headers={"content-disposition": disposition})


def build_table_download(
    blocks: Iterable[OutputBlock], stem: str, output_format: DownloadFormat
) -> Response:
    buffer = io.BytesIO()
    write_table(blocks, buffer, output_format)
    return build_download(buffer.getvalue(), f"{stem}.{output_format}")


def replace_suffix(file_name: str, suffix: str) -> str:
    """Replace the extension. Unlike `Path.with_suffix`, accept any uploaded name and any suffix."""
    return (file_name.rpartition(".")[0] or file_name) + suffix
