"""Encoding detection, and blockwise decoding of text files."""

import codecs
import io
import logging
import re
from collections.abc import Iterator
from typing import BinaryIO

from ganeum.i18n import _, get_language
from ganeum.options.reading import ENCODING
from ganeum.runtime.errors import UserError
from ganeum.tables.limits import MAX_LINE_LENGTH, check_line_length
from ganeum.tables.readers.formats import build_unsupported_format_error, detect_utf16_signature

# The first encoding in which the bytes are valid is used. Windows-1252 text such as `°C` is often
# valid CP949, but rarely valid EUC-KR, the subset of CP949 that has the 2,350 common syllables.
# After the list, the library asks chardet, which recognises Korean text with rarer syllables.
ENCODINGS_BY_LANGUAGE = {"en": ["utf-8", "euc-kr"], "ko": ["utf-8", "cp949", "cp1252"]}
# chardet cannot tell single-byte encodings apart, so any other result stands for Windows-1252.
CODEC_BY_RESULT = {"utf-8": "utf-8", "euc_kr": "cp949", "cp949": "cp949"}
SAMPLE_BYTES = 1 << 20
BLOCK_LENGTH = 1 << 22  # characters
BYTE_ORDER_MARK = "\ufeff"


def decode_text(data: bytes) -> str:
    """Decode a small text file in any supported encoding, with universal newlines."""
    file = io.BytesIO(data)
    blocks = iter_text_blocks(file, detect_encoding(file))
    return "".join(text for text, _is_last in blocks).lstrip(BYTE_ORDER_MARK)


def detect_encoding(file: BinaryIO) -> str:
    """Return the first encoding for the user's language in which `file` is valid."""
    if encoding := detect_utf16_signature(file):
        return encoding
    sample = _sample_non_ascii_lines(file)
    if not sample:  # Importing the library takes longer than reading a small table.
        return "utf-8"
    from bs4 import UnicodeDammit

    logging.getLogger("bs4.dammit").disabled = True  # It would log the failure that is raised here.
    encodings = ENCODINGS_BY_LANGUAGE[get_language()]
    result = UnicodeDammit(sample + b"\n", user_encodings=encodings)
    if result.original_encoding is None or result.contains_replacement_characters:
        raise build_unsupported_format_error()
    return CODEC_BY_RESULT.get(codecs.lookup(result.original_encoding).name, "cp1252")


def _sample_non_ascii_lines(file: BinaryIO) -> bytes:
    """Return the first lines that are not ASCII, each from its first non-ASCII byte."""
    file.seek(0)
    sample = b""
    while len(sample) < SAMPLE_BYTES and (block := file.read(SAMPLE_BYTES) + file.readline()):
        if not block.isascii():
            sample += b"".join(re.findall(rb"[\x80-\xff].*\n?", block))
    return sample


def iter_text_blocks(file: BinaryIO, encoding: str) -> Iterator[tuple[str, bool]]:
    """Yield (text, is_last) for blocks of complete lines, with universal newlines."""
    file.seek(0)
    try:
        with io.TextIOWrapper(file, encoding) as stream:
            while len(block := stream.read(BLOCK_LENGTH)) == BLOCK_LENGTH:
                block += stream.readline(MAX_LINE_LENGTH + 1)
                check_line_length(len(block) - block.rfind("\n", 0, -1) - 2)
                yield block, False
            yield block, True
    except (LookupError, UnicodeError) as error:
        message = _(
            'The file cannot be decoded as "{encoding}". Specify another encoding with {option}.'
        )
        raise UserError(message.format(encoding=encoding, option=ENCODING)) from error
