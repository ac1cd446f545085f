"""Sanitising, truncating and listing user-supplied text for messages, charts and files."""

import unicodedata
from collections.abc import Sequence


def replace_surrogates(value: object) -> str:
    """Convert to text that encodes as UTF-8. Undecodable arguments contain lone surrogates."""
    return str(value).encode(errors="replace").decode()


def truncate_end(text: str, max_length: int = 40) -> str:
    return text if len(text) <= max_length else f"{text[: max_length - 1]}…"


def truncate_middle(text: str, max_width: int = 22) -> str:
    """Fit `text` on one line of `max_width` cells, where a Hangul syllable takes two.

    The middle is removed because column names often differ only in their suffix.
    """
    text = " ".join(text.split())
    width = sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in text)
    if width <= max_width:
        return text
    length = (max_width - 1) * len(text) // width
    return f"{text[: length - length // 3]}…{text[len(text) - length // 3 :]}"


def join_truncated(parts: Sequence[str], max_count: int, separator: str = ", ") -> str:
    """Join the first `max_count` parts, followed by "…" if there are more."""
    return separator.join([*parts[:max_count], "…"] if len(parts) > max_count else parts)


def format_list(values: Sequence[object], max_count: int = 3) -> str:
    """List the first `max_count` values for a message. Strings are quoted and truncated."""
    parts = [
        f'"{truncate_end(value)}"' if isinstance(value, str) else str(value)
        for value in values[: max_count + 1]
    ]
    return join_truncated(parts, max_count)
