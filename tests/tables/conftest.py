"""Fixtures that read text or bytes as the content of a file."""

import pytest

from ganeum.options.reading import ReadOptions
from ganeum.tables.reading import read_table


@pytest.fixture(scope="session")
def write_file(tmp_path_factory):
    """Write text or bytes to a file that every call reuses, and return its path."""
    path = tmp_path_factory.mktemp("tables") / "table.csv"

    def write_content(content):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_content


@pytest.fixture(scope="session")
def read_content(write_file):
    """Read a `Table` from a file with the given text or bytes."""
    return lambda content, **options: read_table(write_file(content), ReadOptions(**options))
