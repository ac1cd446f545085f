"""`OutputKind`: how to recognise an earlier output by its content, whichever release wrote it."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import BinaryIO

from ganeum.i18n import LazyText, _

HEAD_BYTE_COUNT = 4096
MODEL_INDEX_PREFIX = b'{"format": "ganeum model"'
REPORT_HEAD = re.compile(
    rb'<!doctype html>\s*<html[^<>]*>\s*<head>\s*(?:<meta [^<>]*>\s*)*<meta name="generator" '
    rb'content="ganeum '
)


@dataclass(frozen=True)
class OutputKind:
    describe: LazyText  # a noun phrase
    matches: Callable[[BinaryIO], bool]  # It may raise any exception for another kind of file.


def _is_model(file: BinaryIO) -> bool:
    import zipfile

    with zipfile.ZipFile(file) as archive, archive.open("model.json") as index:
        return index.read(len(MODEL_INDEX_PREFIX)) == MODEL_INDEX_PREFIX


def _is_report(file: BinaryIO) -> bool:
    return REPORT_HEAD.match(file.read(HEAD_BYTE_COUNT)) is not None


MODEL_FILE = OutputKind(lambda: _("a ganeum model"), _is_model)
REPORT_FILE = OutputKind(lambda: _("a ganeum report"), _is_report)
