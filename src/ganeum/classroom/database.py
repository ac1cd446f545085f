"""The SQLite file of classes and answers: its schema, connection and transactions.

A transaction is synced to disk before it returns, so an acknowledged answer survives a crash.
"""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ganeum.i18n import _
from ganeum.options.commands import ANSWERS
from ganeum.runtime.errors import UserError

SCHEMA_VERSION = 1
APPLICATION_ID = int.from_bytes(b"GNUM")
SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS classes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    code TEXT NOT NULL UNIQUE
);
CREATE TABLE IF NOT EXISTS students (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    class_id INTEGER REFERENCES classes ON DELETE CASCADE, -- NULL for someone who works alone
    nickname TEXT NOT NULL,
    return_code TEXT NOT NULL,
    token TEXT NOT NULL UNIQUE
);
CREATE TABLE IF NOT EXISTS answers (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    student_id INTEGER NOT NULL REFERENCES students ON DELETE CASCADE,
    lesson TEXT NOT NULL,
    exercise TEXT NOT NULL,
    given TEXT NOT NULL,
    correct INTEGER,
    note TEXT NOT NULL,
    score REAL,
    time TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ'))
);
CREATE INDEX IF NOT EXISTS answers_by_student ON answers (student_id, lesson, exercise);
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {SCHEMA_VERSION};
COMMIT;
"""
# There is no write-ahead log, so a copy of the one file contains every answer.
# On macOS, only `fullfsync` also flushes the drive's cache. Other systems ignore it.
CONNECTION_PRAGMAS = """
PRAGMA synchronous = EXTRA;
PRAGMA fullfsync = ON;
PRAGMA foreign_keys = ON;
PRAGMA secure_delete = ON;
"""


class AnswerDatabase:
    """One connection that threads share. The first transaction creates the file.

    SQLite and file system errors are raised as `UserError`.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.revision = 0  # the number of transactions that this object has committed
        self.lock = threading.RLock()
        self._connection: sqlite3.Connection | None = None
        self._is_closed = False

    def close(self) -> None:
        """Close permanently, so that a request that outlives the server leaks no connection."""
        with self.lock:
            self._is_closed = True
            if self._connection is not None:
                self._connection.close()

    def execute(self, statement: str, /, **parameters: object) -> list[sqlite3.Row]:
        """Return the rows of a statement with named parameters, or none if there is no file.

        A statement that writes must be inside `begin_transaction`.
        """
        with self.lock, self._convert_errors():
            if self._connection is None and not self.path.exists():
                return []
            return self._get_connection().execute(statement, parameters).fetchall()

    @contextmanager
    def begin_transaction(self) -> Iterator[None]:
        """Hold `lock` during a `with` block, then commit, or roll back after an exception."""
        with self.lock, self._convert_errors():
            with self._get_connection() as connection:
                connection.execute("BEGIN IMMEDIATE")
                yield
            self.revision += 1

    @contextmanager
    def _convert_errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            message = _('The answers file "{path}" cannot be used: {reason}.')
            reason = getattr(error, "strerror", error)
            raise UserError(message.format(path=self.path, reason=reason)) from error

    def _get_connection(self) -> sqlite3.Connection:
        if self._is_closed:
            raise sqlite3.ProgrammingError("the database is closed")
        if self._connection is None:
            if not self.path.exists():
                self.path.parent.mkdir(parents=True, exist_ok=True)
                self.path.touch(mode=0o600)
            connection = sqlite3.connect(self.path, isolation_level=None, check_same_thread=False)
            connection.row_factory = sqlite3.Row
            try:
                _initialize_connection(connection, self.path)
            except BaseException:
                connection.close()
                raise
            self._connection = connection
        return self._connection


def _initialize_connection(connection: sqlite3.Connection, path: Path) -> None:
    """Validate the application ID and schema version before any write, then create the schema."""
    application_id, schema_version, has_schema = connection.execute(
        "SELECT application_id, user_version, EXISTS (SELECT 1 FROM sqlite_schema)"
        " FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if has_schema and application_id != APPLICATION_ID:
        message = _('"{path}" is another program\'s database. Name a new file with {option}.')
        raise UserError(message.format(path=path, option=ANSWERS))
    if schema_version > SCHEMA_VERSION:
        message = _(
            '"{path}" has schema version {version}, from a newer ganeum. Upgrade to open it.'
        )
        raise UserError(message.format(path=path, version=schema_version))
    connection.executescript(CONNECTION_PRAGMAS)
    if not has_schema:
        connection.executescript(SCHEMA)
