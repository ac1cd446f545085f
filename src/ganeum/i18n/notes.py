"""`Note`: a message that may quote the user's cells, with a form that is safe to pass on."""

from collections.abc import Iterable
from typing import Self

MIN_SHARED_ROW_COUNT = 5
"""A report or saved model holds a category or word only if at least this many rows have it."""


class Note(str):
    """Text for the user's own screen. Reports and saved models hold only `redacted`."""

    redacted: str

    def __new__(cls, text: str, *, redacted: str | None = None) -> Self:
        """Omit `redacted` only if `text` quotes nothing but column names and aggregates."""
        note = super().__new__(cls, text)
        note.redacted = str(text) if redacted is None else redacted
        return note

    def redact(self) -> Self:
        return type(self)(self.redacted)


def redact_notes(notes: Iterable[str]) -> tuple[Note, ...]:
    """Return the redacted forms. A plain string may quote anything, so it is dropped."""
    return tuple(note.redact() for note in notes if isinstance(note, Note) and note.redacted)
