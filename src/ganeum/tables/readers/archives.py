"""Extraction of the one table in a gzip or zip file. Nothing is written to disk."""

import gzip
import io
import zipfile
import zlib
from pathlib import PurePosixPath
from typing import IO, BinaryIO

from ganeum.i18n import _
from ganeum.i18n.text import format_list
from ganeum.runtime.errors import UserError
from ganeum.tables.limits import MAX_UNCOMPRESSED_BYTES, check_byte_count

CHUNK_BYTES = 1 << 22
TABLE_SUFFIXES = {
    *(".csv", ".tsv", ".tab", ".dat", ".data", ".xlsx", ".xlsm", ".xls", ".ods", ".parquet"),
    *(".sav", ".zsav", ".por", ".dta", ".sas7bdat", ".xpt"),
}
# `zipfile` does not bound the output of one read for the other methods.
SUPPORTED_ZIP_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
ARCHIVE_ERRORS = (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, RuntimeError)


def extract_gzip(file: BinaryIO) -> io.BytesIO:
    try:
        with gzip.GzipFile(fileobj=file, mode="rb") as stream:
            return _buffer_stream(stream)
    except ARCHIVE_ERRORS as error:
        raise _build_unreadable_archive_error() from error


def extract_zip(file: BinaryIO) -> io.BytesIO:
    try:
        with zipfile.ZipFile(file) as archive:
            member = _select_member(archive.infolist())
            check_byte_count(member.file_size, MAX_UNCOMPRESSED_BYTES)
            if member.compress_type not in SUPPORTED_ZIP_METHODS:
                raise _build_unreadable_archive_error()
            with archive.open(member) as stream:
                return _buffer_stream(stream)
    except (*ARCHIVE_ERRORS, UnicodeError) as error:
        raise _build_unreadable_archive_error() from error


def _select_member(members: list[zipfile.ZipInfo]) -> zipfile.ZipInfo:
    """Return the only table, ignoring documentation and the metadata that macOS adds."""
    paths = {member: PurePosixPath(member.filename) for member in members if not member.is_dir()}
    files = [member for member, path in paths.items() if not path.name.startswith(".")]
    tables = [member for member in files if paths[member].suffix.lower() in TABLE_SUFFIXES] or files
    if not tables:
        raise UserError(_("The file is empty."))
    if len(tables) > 1:
        message = _("The archive contains several files: {names}. Extract the table to be read.")
        raise UserError(message.format(names=format_list([table.filename for table in tables], 5)))
    return tables[0]


def _buffer_stream(stream: IO[bytes] | gzip.GzipFile) -> io.BytesIO:
    """Decompress into memory, and stop as soon as the output exceeds the limit."""
    buffer = io.BytesIO()
    while chunk := stream.read(CHUNK_BYTES):
        if buffer.tell() + len(chunk) > MAX_UNCOMPRESSED_BYTES:
            message = _("The archive unpacks to more than the limit of {limit:,} MB. Extract it.")
            raise UserError(message.format(limit=MAX_UNCOMPRESSED_BYTES // 10**6))
        buffer.write(chunk)
    buffer.seek(0)
    return buffer


def _build_unreadable_archive_error() -> UserError:
    message = _(
        "The archive is corrupt, password-protected or compressed by an unsupported method. "
        "Extract the table first."
    )
    return UserError(message)
