"""Dispatch from a result to its view module, in the language in which the result was computed.

The renderers are imported on use, so that text output does not load Jinja, nor HTML output Rich.
"""

import os
from importlib import import_module
from typing import Protocol, cast

from ganeum.i18n import use_language
from ganeum.options.output_paths import open_output_file
from ganeum.reporting.document import Document
from ganeum.runtime.output_kinds import REPORT_FILE
from ganeum.runtime.results import Result


class ViewModule(Protocol):
    """The module that `Result.view_module` names."""

    def build_summary(self, result: Result) -> Document: ...

    def build_report(self, result: Result) -> Document: ...


def build_summary(result: Result) -> Document:
    """Build the short form of `result`, for a terminal."""
    with use_language(result.language):
        return _import_view(result).build_summary(result)


def build_report(result: Result) -> Document:
    """Build the long form of `result`, with charts, and without anything on single rows."""
    with use_language(result.language):
        return build_private_report(result.redact())


def build_private_report(result: Result) -> Document:
    """Build the long form without redaction, for the user's own live page only."""
    with use_language(result.language):
        return _import_view(result).build_report(result)


def render_text(result: Result) -> str:
    from ganeum.reporting.terminal import format_document

    return format_document(build_summary(result))


def render_notebook_html(result: Result) -> str:
    from ganeum.reporting.html import render_notebook_frame

    with use_language(result.language):
        return render_notebook_frame(build_report(result))


def save_report(result: Result, path: str | os.PathLike[str], force: bool) -> None:
    from ganeum.reporting.html import render_page

    with use_language(result.language), open_output_file(path, REPORT_FILE, force=force) as file:
        file.write(render_page(build_report(result)).encode())


def _import_view(result: Result) -> ViewModule:
    return cast(ViewModule, import_module(f"ganeum.reporting.{result.view_module}"))
