"""The base class of all results: one JSON document, and text, HTML and notebook display."""

import json
import os
from importlib import import_module
from typing import Any, ClassVar, Self

from ganeum.i18n import get_language
from ganeum.runtime.serialization import internal_field, record, to_json_value

DISPLAY_MODULE = "ganeum.reporting.display"  # Imported on first display, never by the core.


@record(eq=False, repr=False)
class Result:
    """A computed result. Subclasses are declared with `@record(eq=False, repr=False)`."""

    view_module: ClassVar[str]
    """The module under `ganeum.reporting` that has `build_summary` and `build_report` for it."""

    language: str = internal_field(default_factory=get_language, kw_only=True)

    def to_dict(self) -> dict[str, Any]:
        """Return the document that `--json` prints."""
        document: dict[str, Any] = to_json_value(self)
        return document

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), ensure_ascii=False, allow_nan=False)

    def redact(self) -> Self:
        """Return a copy that is safe to pass on. A result that reads no table is already."""
        return self

    def save_report(self, path: str | os.PathLike[str], force: bool = False) -> None:
        """Write a self-contained HTML report. Only `force` replaces a file that is no report."""
        import_module(DISPLAY_MODULE).save_report(self, path, force)

    def __repr__(self) -> str:
        return str(import_module(DISPLAY_MODULE).render_text(self))

    def _repr_pretty_(self, printer: Any, is_cycle: bool) -> None:
        """IPython stores this text in the notebook beside the report."""
        printer.text(repr(self.redact()))

    def _repr_html_(self) -> str:
        return str(import_module(DISPLAY_MODULE).render_notebook_html(self))
