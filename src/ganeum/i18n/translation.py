"""Message translation. The language is a context variable, so each thread can have its own."""

import gettext
import io
import locale
import os
from collections.abc import Callable
from contextlib import AbstractContextManager
from contextvars import ContextVar
from functools import cache
from pathlib import Path

LANGUAGES = ("en", "ko")

type LazyText = Callable[[], str]
"""Text that is declared at import time and translated when it is displayed."""

_language: ContextVar[str | None] = ContextVar("language", default=None)


def get_language() -> str:
    """Return the language set by `use_language`, else the locale's language, else English."""
    return _language.get() or _detect_locale_language()


def use_language(language: str | None) -> AbstractContextManager[object]:
    """Set one of `LANGUAGES` for the duration of a `with` block. None keeps the current one."""
    return _language.set(language or _language.get())


def _(message: str) -> str:
    return _load_catalog(get_language()).gettext(message)


def ngettext(singular: str, plural: str, count: int) -> str:
    return _load_catalog(get_language()).ngettext(singular, plural, count)


@cache
def _detect_locale_language() -> str:
    values = (os.environ.get(name) for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"))
    # Windows sets none of these variables, and names its Korean locale "Korean_Korea".
    name = next(filter(None, values), None) or locale.setlocale(locale.LC_CTYPE)
    is_korean = name == "ko" or name.lower().startswith(("ko_", "ko.", "ko:", "korean"))
    return "ko" if is_korean else "en"


@cache
def _load_catalog(language: str) -> gettext.NullTranslations:
    """Compile the .po files in memory, so that there is no binary catalog to become stale."""
    if language == "en":
        return gettext.NullTranslations()
    from babel.messages.mofile import write_mo
    from babel.messages.pofile import read_po

    paths = sorted(Path(__file__).with_name(language).glob("*.po"))
    compiled = io.BytesIO()
    write_mo(compiled, read_po(io.BytesIO(b"\n".join(map(Path.read_bytes, paths))), language))
    compiled.seek(0)
    return gettext.GNUTranslations(compiled)
