"""Normalising and comparing nicknames and class names."""

import unicodedata

from ganeum.i18n import _
from ganeum.runtime.errors import UserError

MAX_NAME_LENGTH = 40
# The Hangul fillers and the blank Braille pattern count as printable but have no visible glyph.
INVISIBLE_TO_SPACE = dict.fromkeys(map(ord, "\u115f\u1160\u2800\u3164\uffa0"), " ")


def normalize_name(text: str) -> str:
    """Collapse whitespace, remove control and format characters, and validate the length.

    Unassigned code points (category Cn) are kept: they may be emoji from a newer Unicode version.
    """
    line = " ".join(unicodedata.normalize("NFC", text).translate(INVISIBLE_TO_SPACE).split())
    name = "".join(
        character
        for character in line
        if character.isprintable() or unicodedata.category(character) == "Cn"
    ).strip()
    if not 0 < len(name) <= MAX_NAME_LENGTH:
        message = _("A name must have 1 to {max_length} characters; this one has {length}.")
        raise UserError(message.format(max_length=MAX_NAME_LENGTH, length=len(name)))
    return name


def is_same_nickname(first: str, second: str) -> bool:
    """Compare without regard to case or character width."""
    return len({unicodedata.normalize("NFKC", name).casefold() for name in (first, second)}) == 1
