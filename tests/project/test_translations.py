"""Every message has a Korean translation with the same placeholders, and none is unused."""

from collections import Counter
from pathlib import Path
from string import Formatter

import pytest
from babel.messages.extract import extract_from_dir
from babel.messages.pofile import read_po

import ganeum

PACKAGE_DIRECTORY = Path(ganeum.__file__).parent
EXTRACTORS = [("**.py", "python"), ("**.html", "jinja2.ext:babel_extract")]


def get_form(text, index=0):
    """Return the singular (0) or plural (-1) form of a message."""
    return text if isinstance(text, str) else text[index]


def parse_placeholders(text):
    return {(name, spec) for _, name, spec, _ in Formatter().parse(text) if name is not None}


@pytest.fixture(scope="module")
def source_messages():
    occurrences = extract_from_dir(PACKAGE_DIRECTORY, EXTRACTORS)
    return {get_form(message) for _path, _line, message, *_rest in occurrences} - {None}


@pytest.fixture(scope="module")
def catalog_entries():
    entries = []
    for path in (PACKAGE_DIRECTORY / "i18n" / "ko").glob("*.po"):
        with path.open("rb") as file:
            entries += [entry for entry in read_po(file, "ko", abort_invalid=True) if entry.id]
    return entries


def test_every_message_is_translated(source_messages, catalog_entries):
    assert len(source_messages) > 500
    translated = {get_form(entry.id) for entry in catalog_entries if get_form(entry.string)}
    assert source_messages - translated == set()


def test_no_translation_is_unused_or_duplicated(source_messages, catalog_entries):
    counts = Counter(get_form(entry.id) for entry in catalog_entries)
    assert [text for text in counts if counts[text] > 1 or text not in source_messages] == []


def test_translations_keep_their_placeholders(catalog_entries):
    mismatched = [
        entry.id
        for entry in catalog_entries
        if parse_placeholders(get_form(entry.string)) != parse_placeholders(get_form(entry.id, -1))
    ]
    assert mismatched == []
