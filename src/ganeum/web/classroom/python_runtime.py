"""Routes for the Python cells: the worker script, Pyodide's files and the example tables."""

import json
from pathlib import Path

from fastapi import APIRouter, Request, Response
from starlette.exceptions import HTTPException
from starlette.responses import FileResponse

from ganeum.classroom.pyodide import CORE_MEDIA_TYPES, OFFICIAL_URL
from ganeum.datasets.examples import example
from ganeum.web.classroom.state import get_classroom

WORKER_PATH = Path(__file__).parents[1] / "static" / "classroom" / "worker.js"

router = APIRouter(prefix="/python")


@router.get("/worker.js")
def get_worker_script(request: Request) -> Response:
    """Return the script with a Content Security Policy that allows only Pyodide's files.

    A worker is governed by the policy of its own script. Code in a third-party lesson therefore
    cannot send requests with the cookies of the student or teacher who runs it.
    """
    is_local = bool(get_classroom(request).pyodide_files)
    pyodide_url = f"{request.base_url}python/pyodide/" if is_local else OFFICIAL_URL
    policy = (
        f"default-src 'none'; script-src {pyodide_url} 'wasm-unsafe-eval'; "
        f"connect-src {pyodide_url}; worker-src 'none'"
    )
    source = WORKER_PATH.read_text(encoding="utf-8")
    return Response(
        f"const PYODIDE_URL = {json.dumps(pyodide_url)};\n{source}",
        headers={"content-security-policy": policy},
        media_type="text/javascript",
    )


@router.get("/pyodide/{file_name}")
def get_pyodide_file(request: Request, file_name: str) -> Response:
    if (path := get_classroom(request).pyodide_files.get(file_name)) is None:
        raise HTTPException(404)
    return FileResponse(
        path,
        # Stopping a cell replaces the worker, which loads these 13 MB again.
        headers={"cache-control": "private, max-age=86400"},
        media_type=CORE_MEDIA_TYPES.get(file_name, "application/zip"),
    )


@router.get("/tables/{table_name}")
def get_example_table(table_name: str) -> Response:
    return Response(example(table_name).write_csv(), media_type="text/csv")
