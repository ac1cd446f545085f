"""In-memory storage for each session's uploads, models and results.

Nothing is written to disk, so nothing outlives the server process, however it exits.
"""

import secrets
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from starlette.requests import Request

from ganeum.i18n import _
from ganeum.runtime.errors import UserError

EXPIRY_HOURS = 2  # since the last access
MAX_ENTRIES_PER_TYPE = 20  # in one session; the least recently used entry is evicted
MAX_SESSION_BYTES, MAX_TOTAL_BYTES = 1_000_000_000, 2_000_000_000


class EntryNotFoundError(UserError):
    """The same error whether an entry has expired, never existed or belongs to another session."""


@dataclass
class StoreEntry:
    session_id: str
    value: object
    byte_count: int
    access_time: float
    parent_key: str | None  # the entry that this one is derived from


class SessionStore:
    """The entries of every session. Routes access them through a `Session`."""

    def __init__(self) -> None:
        self.entries: dict[str, StoreEntry] = {}
        self.lock = threading.RLock()

    def remove_expired(self) -> None:
        with self.lock:
            cutoff = time.monotonic() - 3600 * EXPIRY_HOURS
            self.remove({key for key, entry in self.entries.items() if entry.access_time < cutoff})

    def remove(self, keys: set[str]) -> None:
        """Remove these entries and the entries derived from them."""
        with self.lock:
            self.entries = {
                key: entry
                for key, entry in self.entries.items()
                if key not in keys and entry.parent_key not in keys
            }


@dataclass(frozen=True)
class Session:
    """One session's view of the store. Its keys are invalid in every other session."""

    store: SessionStore
    session_id: str

    def put(
        self,
        value: object,
        byte_count: int,
        *,
        key: str | None = None,
        parent_key: str | None = None,
    ) -> str:
        """Store `value`, of about `byte_count` bytes, at `key` or a new key. Return the key.

        The entry is removed together with the entry at `parent_key`.
        """
        key = key or secrets.token_hex(8)
        with self.store.lock:
            other_keys = [other for other in self.get_all(type(value)) if other != key]
            self.store.remove(set(other_keys[MAX_ENTRIES_PER_TYPE - 1 :]))
            self._check_capacity(byte_count, replaced_key=key)
            entry = StoreEntry(self.session_id, value, byte_count, time.monotonic(), parent_key)
            self.store.entries[key] = entry
        return key

    def get[T](self, key: str, value_type: type[T]) -> T:
        """Return the value at `key` and postpone its expiry."""
        entry = self.store.entries.get(key)
        is_owned = entry is not None and entry.session_id == self.session_id
        if entry is None or not is_owned or not isinstance(entry.value, value_type):
            message = _(
                "That table or model was not found. A file is available only to the browser that "
                "uploaded it, until {hours} hours after its last use. Upload the file again."
            )
            raise EntryNotFoundError(message.format(hours=EXPIRY_HOURS))
        entry.access_time = time.monotonic()
        return entry.value

    def get_all[T](self, value_type: type[T]) -> dict[str, T]:
        """Return the values of `value_type` by key, the most recently used first."""
        with self.store.lock:
            entries = sorted(self.store.entries.items(), key=lambda item: -item[1].access_time)
        return {
            key: entry.value
            for key, entry in entries
            if entry.session_id == self.session_id and isinstance(entry.value, value_type)
        }

    def find_key[T](self, value_type: type[T], predicate: Callable[[T], bool]) -> str | None:
        """Return the key of the most recently used value that satisfies `predicate`."""
        values = self.get_all(value_type)
        return next((key for key, value in values.items() if predicate(value)), None)

    def remove(self, key: str) -> None:
        self.get(key, object)  # Raises unless this session owns the entry.
        self.store.remove({key})

    def _check_capacity(self, byte_count: int, replaced_key: str) -> None:
        entries = [entry for key, entry in self.store.entries.items() if key != replaced_key]
        total_bytes = byte_count + sum(entry.byte_count for entry in entries)
        session_bytes = byte_count + sum(
            entry.byte_count for entry in entries if entry.session_id == self.session_id
        )
        if session_bytes > MAX_SESSION_BYTES or total_bytes > MAX_TOTAL_BYTES:
            raise UserError(
                _("The app's memory limit is reached. Remove a table or a model on the home page.")
            )


def get_session(request: Request) -> Session:
    return Session(request.app.state.session_store, request.state.session_id)
