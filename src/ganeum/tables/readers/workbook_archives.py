"""Access to the XML parts of xlsx and ods workbooks, for what calamine does not expose.

calamine parses the values. It reports no number formats or hidden rows, and allocates every cell up
to the last one. So the readers scan the tags first, and give it an archive with one compact sheet.
"""

import io
from collections.abc import Iterable, Iterator, Mapping
from typing import IO
from zipfile import ZipFile

import polars as pl
from python_calamine import CalamineWorkbook

CHUNK_BYTES = 1 << 22


def open_parts(parts: Mapping[str, Iterable[bytes]]) -> CalamineWorkbook:
    """Open the workbook that consists of `parts`, which maps each name to chunks of its content."""
    buffer = io.BytesIO()
    with ZipFile(buffer, "w") as archive:
        for name, chunks in parts.items():
            with archive.open(name, "w") as file:
                file.writelines(chunks)
    buffer.seek(0)
    return CalamineWorkbook.from_filelike(buffer)


def iter_xml_chunks(file: IO[bytes]) -> Iterator[bytes]:
    """Yield the content of `file` in chunks that are split before a closing tag, and close it."""
    with file:
        pending: list[bytes] = []
        while chunk := file.read(CHUNK_BYTES):
            head, bracket, tail = chunk.rpartition(b"</")
            if bracket:
                yield b"".join([*pending, head])
                pending.clear()
            pending.append(bracket + tail)
        yield b"".join(pending)


def find_tags(chunk: bytes, pattern: str) -> pl.DataFrame:
    """Return the matches of `pattern` as the column `tag`."""
    matches = pl.Series([chunk.decode(errors="replace")]).str.extract_all(pattern)
    return pl.DataFrame({"tag": matches[0]}, schema={"tag": pl.String})


def extract_attribute(name: str, value_pattern: str = "[0-9]{1,9}") -> pl.Expr:
    """Return the start of an attribute of `tag`, or null unless it matches `value_pattern`."""
    return pl.col("tag").str.extract(rf"""[\s:]{name}\s*=\s*["']({value_pattern})""")
