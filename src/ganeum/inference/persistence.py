"""The `.ganeum` file: a zip archive of `model.json` and raw arrays, which contains no code."""

import json
import os
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import BinaryIO

from ganeum.i18n import _
from ganeum.inference.codec import ModelCodec, validate_serializable
from ganeum.inference.migrations import migrate_model
from ganeum.inference.model_format import FORMAT_NAME, FORMAT_VERSION, ModelContents
from ganeum.options.dataset import IGNORE
from ganeum.runtime.errors import UserError
from ganeum.runtime.version import VERSION
from ganeum.tables.reading import open_input_file
from ganeum.tasks import Target

INDEX_NAME = "model.json"
MAX_UNCOMPRESSED_BYTES = 1_000_000_000
MAX_INDEX_BYTES = 100_000_000
MAX_INDEX_COMPRESSION_RATIO = 100  # Real JSON compresses far less.


def write_model_file(model: ModelContents, file: BinaryIO) -> None:
    validate_serializable(model.ensemble)
    codec = ModelCodec({})
    header = {"format": FORMAT_NAME, "version": FORMAT_VERSION, "ganeum": VERSION}
    index = json.dumps(header | {"model": codec.encode(model)}, ensure_ascii=False, allow_nan=False)
    parts = {INDEX_NAME: index.encode(), **codec.parts}
    byte_count = sum(map(len, parts.values()))
    if len(parts[INDEX_NAME]) > MAX_INDEX_BYTES or byte_count > MAX_UNCOMPRESSED_BYTES:
        message = _("The model is too large to save. Exclude some columns with {option}.")
        raise UserError(message.format(option=IGNORE))
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in parts.items():  # Without timestamps, the bytes are reproducible.
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)


def read_model_file[T: ModelContents](
    path: str | os.PathLike[str] | BytesIO, model_type: type[T]
) -> T:
    with open_input_file(path) as file, report_corruption(path):
        parts = _read_archive(file)
        index = json.loads(parts.pop(INDEX_NAME))
        if index["format"] != FORMAT_NAME or not index["version"] >= 1:
            raise ValueError(f"Unknown format {index['format']!r}, version {index['version']!r}.")
    if index["version"] > FORMAT_VERSION:
        message = _('"{path}" was saved by a newer release of ganeum. Upgrade to open it.')
        raise UserError(message.format(path=_get_display_name(path)))
    with report_corruption(path):
        codec = ModelCodec(parts)
        codec.task = codec.decode(Target, index["model"]["target"]).task
        model = codec.decode(model_type, migrate_model(index["model"], index["version"]))
        if not model.is_consistent():
            raise ValueError("The fields of the saved model are inconsistent.")
    return model


@contextmanager
def report_corruption(path: object) -> Iterator[None]:
    """Convert any exception to one UserError, since a corrupt file can cause almost any."""
    try:
        yield
    except Exception as error:
        message = _(
            '"{path}" is damaged, or is not a ganeum model. Evaluate the table and save its model '
            "again."
        )
        raise UserError(message.format(path=_get_display_name(path))) from error


def _get_display_name(path: object) -> object:
    return path if isinstance(path, str | os.PathLike) else getattr(path, "name", "")


def _read_archive(file: BinaryIO) -> dict[str, bytes]:
    """Check the sizes before decompressing. `zipfile` verifies each part's checksum."""
    with zipfile.ZipFile(file) as archive:
        entries, file_size = archive.infolist(), file.seek(0, os.SEEK_END)
        max_index_bytes = min(MAX_INDEX_BYTES, MAX_INDEX_COMPRESSION_RATIO * (file_size + 10_000))
        if archive.getinfo(INDEX_NAME).file_size > max_index_bytes:
            raise ValueError(f"{INDEX_NAME} exceeds {max_index_bytes} bytes.")
        if sum(entry.file_size for entry in entries) > MAX_UNCOMPRESSED_BYTES:
            raise ValueError(f"The archive exceeds {MAX_UNCOMPRESSED_BYTES} bytes.")
        parts = {}
        for entry in entries:
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise ValueError(f"Unsupported compression type {entry.compress_type}.")
            with archive.open(entry) as part:
                parts[entry.filename] = part.read(entry.file_size + 1)
    return parts
