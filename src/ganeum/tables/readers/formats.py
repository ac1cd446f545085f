"""File format detection by magic number, since the extension of a file is often wrong."""

import re
import zipfile
from typing import BinaryIO, Literal

from ganeum.i18n import _
from ganeum.options.reading import ENCODING
from ganeum.runtime.errors import UserError

type StatisticalFormat = Literal["sav", "por", "dta", "sas7bdat", "xport"]
type FileFormat = Literal["text", "workbook", "parquet", "gzip", "zip"] | StatisticalFormat

PREFIX_BYTES = 4_096
GZIP_SIGNATURE = b"\x1f\x8b"
PARQUET_SIGNATURE = b"PAR1\x15"
ZIP_SIGNATURE = b"PK\x03\x04"  # also xlsx and ods
COMPOUND_FILE_SIGNATURE = b"\xd0\xcf\x11\xe0"  # xls
UNSUPPORTED_SIGNATURES = (
    b"%PDF",
    b"\x89PNG",
    b"\xff\xd8\xff",  # JPEG
    b"{\\rtf",
    b"\x80\x04",  # pickle, protocol 4
    b"\x80\x05",  # pickle, protocol 5
)
STATISTICAL_SIGNATURES: dict[StatisticalFormat, bytes] = {
    "sav": rb"\$FL[23]@\(#\)",
    "por": rb"(?s).{40}ASCII SPSS PORT FILE",
    "dta": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01",  # the latter before Stata 13
    "sas7bdat": rb"\x00{12}\xc2\xea\x81\x60",
    "xport": rb"HEADER RECORD\*{7}LIB",
}
# A byte order mark, or else two consecutive ASCII characters, which every table has.
UTF16_SIGNATURE = re.compile(
    rb"(?s)(\xff\xfe|\xfe\xff)|(?:..)*?(?:((?:[\t-~]\x00){2})|(?:\x00[\t-~]){2})"
)
WORKBOOK_MEMBER_NAMES = {"[Content_Types].xml", "xl/workbook.xml", "content.xml"}


def detect_file_format(file: BinaryIO) -> FileFormat:
    """Inspect the first bytes of `file` and rewind it. Raise UserError if it is not a table."""
    prefix = _read_prefix(file)
    if prefix.startswith(UNSUPPORTED_SIGNATURES):
        raise build_unsupported_format_error()
    if prefix.startswith(PARQUET_SIGNATURE):
        return "parquet"
    if prefix.startswith(GZIP_SIGNATURE):
        return "gzip"
    if prefix.startswith(ZIP_SIGNATURE):
        return "workbook" if _is_office_document(file) else "zip"
    for file_format, signature in STATISTICAL_SIGNATURES.items():
        if re.match(signature, prefix):
            return file_format
    return "workbook" if prefix.startswith(COMPOUND_FILE_SIGNATURE) else "text"


def detect_utf16_signature(file: BinaryIO) -> str | None:
    """Return the name of the UTF-16 variant that `file` is in, or None."""
    if not (match := UTF16_SIGNATURE.match(_read_prefix(file))):
        return None
    return "utf-16" if match[1] else "utf-16-le" if match[2] else "utf-16-be"


def _read_prefix(file: BinaryIO) -> bytes:
    file.seek(0)
    prefix = file.read(PREFIX_BYTES)
    file.seek(0)
    return prefix


def _is_office_document(file: BinaryIO) -> bool:
    try:
        with zipfile.ZipFile(file) as archive:
            return not WORKBOOK_MEMBER_NAMES.isdisjoint(archive.namelist())
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise build_unsupported_format_error() from error
    finally:
        file.seek(0)


def build_unsupported_format_error() -> UserError:
    message = _(
        "This file is not a table in a supported format. Extract it if it is an archive, or open "
        "it in a spreadsheet program and save it as CSV or xlsx. If it is already CSV, specify "
        "its encoding with {option}."
    )
    return UserError(message.format(option=ENCODING))
