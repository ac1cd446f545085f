"""The sources of Pyodide's files: its official distribution, or a local directory."""

import json
from pathlib import Path

from ganeum.classroom import PYODIDE_VERSION
from ganeum.i18n import _
from ganeum.runtime.errors import UserError

OFFICIAL_URL = f"https://cdn.jsdelivr.net/pyodide/v{PYODIDE_VERSION}/full/"
LOCK_FILE_NAME = "pyodide-lock.json"
CORE_MEDIA_TYPES = {  # by file name
    "pyodide.mjs": "text/javascript",
    "pyodide.asm.mjs": "text/javascript",
    "pyodide.asm.wasm": "application/wasm",
    "python_stdlib.zip": "application/zip",
    LOCK_FILE_NAME: "application/json",
}


def find_pyodide_files(directory: Path) -> dict[str, Path]:
    """Return the core files and the lock file's packages by name. No other file may be served."""
    try:
        for name in CORE_MEDIA_TYPES:
            (directory / name).stat()
        packages = json.loads((directory / LOCK_FILE_NAME).read_bytes())["packages"].values()
        names = {*CORE_MEDIA_TYPES, *(package["file_name"] for package in packages)}
        return {path.name: path for path in directory.iterdir() if path.name in names}
    except OSError, ValueError, LookupError, TypeError:
        message = _(
            '"{path}" does not contain Pyodide {version}. Expected a directory with {files}.'
        )
        file_names = ", ".join(CORE_MEDIA_TYPES)
        raise UserError(
            message.format(path=directory, version=PYODIDE_VERSION, files=file_names)
        ) from None
