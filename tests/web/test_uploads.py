"""An upload is read from memory, so no signal can leave it on disk."""

import tempfile
from pathlib import Path

import pytest

import ganeum
from ganeum.runtime.errors import UserError
from ganeum.tables.reading import read_table
from ganeum.web.table_sources import Upload

TESTS_DIRECTORY = Path(__file__).parents[1]


@pytest.mark.parametrize(
    ("read", "relative_path"),
    [
        (read_table, "../examples/cafeteria.csv"),
        (read_table, "tables/table.xls"),
        (read_table, "cli/samples/predictions-0.1.0.xlsx"),
        (ganeum.load, "predict/samples/1/binary.ganeum"),
    ],
)
def test_an_upload_needs_no_temporary_directory(read, relative_path, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    assert read(Upload("name", (TESTS_DIRECTORY / relative_path).read_bytes()).open())


def test_an_error_names_the_upload():
    with pytest.raises(UserError, match=r'^"my model" is damaged'):
        ganeum.load(Upload("my model", b"text").open())
