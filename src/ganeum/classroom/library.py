"""Loading and copying lesson files, which are named NAME.md, NAME.en.md or NAME.ko.md."""

import hashlib
import os
import unicodedata
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import BinaryIO

from ganeum.classroom.lesson import Lesson
from ganeum.classroom.parser import parse_lesson
from ganeum.i18n import LANGUAGES, _, get_language
from ganeum.options.output_paths import open_output_file, validate_output_paths
from ganeum.runtime.errors import UserError
from ganeum.runtime.output_kinds import OutputKind

BUILT_IN_DIRECTORY = Path(__file__).with_name("lessons")
MAX_FILE_BYTES = 1_000_000
# The first 16 digits of the SHA-256 of each built-in lesson of an earlier release.
RELEASED_LESSON_DIGESTS = {
    *("f2ba8dbcfbaec0ff", "8efb80c28de06db0", "8d5eca8315e4ddf3"),  # 0.1.0, English
    *("e1ca5d8e2686ef06", "95d72839e9da205c", "e30a1a4b5eb32c69"),  # 0.1.0, Korean
}


@dataclass(frozen=True)
class LessonLibrary:
    translations: dict[str, dict[str, Lesson]]  # by lesson name, then by language

    def find_lesson(self, name: str) -> Lesson | None:
        """Return the lesson in the current language, or in any language if it has no such file."""
        by_language = self.translations.get(name)
        return None if by_language is None else _select_translation(by_language)

    def list_lessons(self) -> list[Lesson]:
        """Return one translation of each lesson, selected as in `find_lesson`."""
        return list(map(_select_translation, self.translations.values()))

    def list_translations(self) -> list[Lesson]:
        """Return every lesson in every language."""
        return [
            lesson for by_language in self.translations.values() for lesson in by_language.values()
        ]


def load_library(path: str | os.PathLike[str] = BUILT_IN_DIRECTORY) -> LessonLibrary:
    """Parse one lesson file, or those of a directory in the order of their names."""
    path = Path(path)
    file_paths = sorted(filter(_is_lesson_file, path.iterdir())) if path.is_dir() else [path]
    if not file_paths:
        message = _('"{path}" contains no .md file. Create some with: ganeum lessons copy DIR')
        raise UserError(message.format(path=path))
    translations: dict[str, dict[str, Lesson]] = {}
    for lesson in map(_load_lesson, file_paths):
        by_language = translations.setdefault(lesson.name, {})
        for translation in by_language.values():
            _validate_translation(translation, lesson)
        by_language[lesson.language] = lesson
    return LessonLibrary(translations)


def copy_lessons(output_directory: Path, force: bool = False) -> list[Path]:
    """Copy the built-in lessons in the current language. Only `force` replaces an edited one."""
    source_paths = sorted(BUILT_IN_DIRECTORY.glob(f"*.{get_language()}.md"))
    output_paths = [output_directory / path.name for path in source_paths]
    try:
        output_directory.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        message = _('Could not create the directory "{path}": {reason}.')
        raise UserError(message.format(path=output_directory, reason=error.strerror)) from error
    kind = OutputKind(lambda: _("an unedited built-in lesson"), _is_built_in_lesson)
    validate_output_paths([(path, kind) for path in output_paths], source_paths, force=force)
    for source_path, output_path in zip(source_paths, output_paths, strict=True):
        with open_output_file(output_path, kind, force=force) as file:
            file.write(source_path.read_bytes())
    return output_paths


def _is_built_in_lesson(file: BinaryIO) -> bool:
    content = file.read(MAX_FILE_BYTES)
    is_current = any(content == path.read_bytes() for path in BUILT_IN_DIRECTORY.glob("*.md"))
    return is_current or hashlib.sha256(content).hexdigest()[:16] in RELEASED_LESSON_DIGESTS


def _select_translation(by_language: dict[str, Lesson]) -> Lesson:
    return by_language.get(get_language()) or next(iter(by_language.values()))


def _is_lesson_file(path: Path) -> bool:
    return path.suffix.lower() == ".md" and not path.name.lower().startswith((".", "readme."))


def _load_lesson(path: Path) -> Lesson:
    stem = unicodedata.normalize("NFC", path.stem)  # macOS decomposes Hangul in file names.
    name, _separator, language = stem.rpartition(".")
    if language not in LANGUAGES or not name:
        name, language = stem, ""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        message = _('Could not read the lesson "{path}": {reason}.')
        raise UserError(message.format(path=path, reason=error.strerror)) from error
    if len(content) > MAX_FILE_BYTES:
        raise UserError(_('"{path}" is over 1 MB. Split the lesson.').format(path=path))
    return parse_lesson(_decode_lesson(content), file_name=path.name, name=name, language=language)


def _decode_lesson(content: bytes) -> str:
    """Decode UTF-8, or the UTF-16 and CP949 that Notepad also writes.

    Binary content gives an empty string, which the parser rejects at line 1.
    """
    try:
        return content.decode()
    except UnicodeDecodeError:
        from ganeum.tables.readers.decoding import decode_text  # deferred: it is slow to import

    try:
        return decode_text(content)
    except UserError:
        return ""


def _validate_translation(first: Lesson, second: Lesson) -> None:
    """Require the same exercises, because answers in both languages are counted together."""
    for expected, actual in zip_longest(first.exercises.values(), second.exercises.values()):
        if expected is None or actual is None or expected.grading_key != actual.grading_key:
            message = _(
                "The lesson's file in the other language differs at this exercise. Give both the "
                "same names, kinds, runs and right options in the same order, or remove one file."
            )
            raise (actual or expected).location.build_error(message)
