"""Command-line arguments and standard streams under encodings other than UTF-8.

Python 3.15 defaults to UTF-8 mode, which ignores a legacy locale such as ko_KR.EUC-KR although the
terminal and the file names still use its encoding.
"""

import codecs
import io
import locale
import os
import sys

from ganeum.i18n import get_language

ERROR_HANDLER_NAME = "ganeum.transliterate"
ASCII_TRANSLITERATIONS = str.maketrans(
    dict.fromkeys("−–—─━╸╺", "-")
    | dict.fromkeys("‘’", "'")
    | dict.fromkeys("“”", '"')
    | {"×": "x", "±": "+/-", "→": "->", "·": "*", "²": "^2", "√": "sqrt ", "∞": "inf"}
    | {"σ": "sigma", "λ": "lambda", "…": "...", "↓": "v"}
)
# glibc decodes the bytes 0x80-0x9F in EUC-KR arguments as control characters, which Python's codec
# cannot encode back into a path. Surrogate escapes restore the original bytes.
C1_CONTROL_ESCAPES = {byte: 0xDC00 + byte for byte in range(0x80, 0xA0)}
NO_KOREAN_NOTICE = "This console cannot show Korean. Add --lang en, or set PYTHONIOENCODING=utf-8."


def get_arguments() -> list[str]:
    """Return `sys.argv[1:]`, decoded as the terminal encoded it. Call this before anything else.

    If Python chose an unsuitable file system encoding, this restarts the process, which is the
    only way to change it.
    """
    arguments = sys.argv[1:]
    os_strings = [sys.prefix, __file__, *arguments]
    if sys.getfilesystemencoding() == "ascii" and not all(map(str.isascii, os_strings)):
        # Python cannot load an extension module, such as NumPy's, from an undecodable path.
        os.environ.setdefault("PYTHONIOENCODING", "ascii")
        _restart_process(is_utf8_mode=True)
    if sys.getfilesystemencoding() != "utf-8":
        return [argument.translate(C1_CONTROL_ESCAPES) for argument in arguments]
    encoding = _get_ignored_locale_encoding()
    if encoding is None:
        return arguments
    if sys.platform != "darwin" and None not in (_decode_as(text, encoding) for text in os_strings):
        _restart_process(is_utf8_mode=False)
    # File names are UTF-8 although the terminal is not, so convert only the arguments.
    return [
        argument if os.path.lexists(argument) else _decode_as(argument, encoding) or argument
        for argument in arguments
    ]


def configure_console() -> None:
    """Make stdout and stderr accept any text. A minus sign must never be printed as "?"."""
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # The descriptor is closed, or this is pythonw.
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: PTH123, SIM115
    codecs.register_error(ERROR_HANDLER_NAME, _transliterate_error)
    encoding = None if os.environ.get("PYTHONIOENCODING") else _get_ignored_locale_encoding()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=encoding, errors=ERROR_HANDLER_NAME)
    if get_language() == "ko" and not "가".encode(sys.stderr.encoding, "ignore"):
        print(NO_KOREAN_NOTICE, file=sys.stderr)


def _restart_process(*, is_utf8_mode: bool) -> None:
    """Replace the process, unless `-X utf8` is present. That option also prevents a loop."""
    if "utf8" not in sys._xoptions:
        option = f"utf8={int(is_utf8_mode)}"
        os.execv(sys.executable, [sys.executable, "-X", option, *sys.orig_argv[1:]])


def _get_ignored_locale_encoding() -> str | None:
    """Return the locale's legacy encoding if UTF-8 mode overrides it without the user's request."""
    is_requested = bool(os.environ.get("PYTHONUTF8")) or "utf8" in sys._xoptions
    if not sys.flags.utf8_mode or is_requested or os.name != "posix":
        return None
    try:
        encoding = codecs.lookup(locale.getencoding()).name
    except LookupError:
        return None
    return None if encoding in ("utf-8", "ascii") else encoding


def _decode_as(text: str, encoding: str) -> str | None:
    """Decode the original bytes of an argument or path. Return None if they are invalid."""
    try:
        return os.fsencode(text).decode(encoding)
    except UnicodeDecodeError:
        return None


def _transliterate_error(error: UnicodeError) -> tuple[str, int]:
    """Escape characters that have no ASCII equivalent, so that distinct names stay distinct."""
    assert isinstance(error, UnicodeEncodeError)
    text = error.object[error.start : error.end].translate(ASCII_TRANSLITERATIONS)
    return text.encode("ascii", "backslashreplace").decode(), error.end
