"""Scripts and style sheets, served from installed packages and never from the network."""

import mimetypes
from pathlib import Path

from fastapi import APIRouter, Request, Response
from starlette.staticfiles import StaticFiles

from ganeum.reporting.html import ASSET_DIRECTORY, find_plotly_script

# The Windows registry often maps .js to text/plain, which browsers refuse to execute.
mimetypes.add_type("text/javascript", ".js")

router = APIRouter()
_app_files = StaticFiles(directory=Path(__file__).parents[1] / "static")
_report_files = StaticFiles(directory=ASSET_DIRECTORY)
_external_files = {
    "ganeum.js": _report_files,
    "ganeum.css": _report_files,
    "plotly.min.js": StaticFiles(directory=find_plotly_script().parent),
}


@router.get("/static/{path:path}")
async def get_static_file(request: Request, path: str) -> Response:
    response = await _external_files.get(path, _app_files).get_response(path, request.scope)
    response.headers["cache-control"] = "no-cache"  # The browser caches it, but revalidates.
    return response
