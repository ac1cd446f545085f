"""SPSS, Stata and SAS files, and gzip or zip around one table."""

import gzip
import io
import zipfile
from datetime import date, datetime
from types import SimpleNamespace

import pandas as pd
import polars as pl
import pyreadstat
import pytest

from ganeum.options.reading import ReadOptions
from ganeum.runtime.errors import UserError
from ganeum.tables.reading import read_blocks, read_table

CSV = b"a,b\n1,x\n2,y\n3,x\n"
FRAME = pl.DataFrame(
    {
        "SEX": [1.0, 2.0, 2.0, 9.0, 1.0],
        "SCALE": [1.0, 2.0, 3.0, 4.0, 5.0],
        "CITY": ["Seoul", "", "Busan", "Seoul", "Busan"],
        "DAY": [date(2024, 3, day) for day in range(1, 6)],
    }
)
LABELS = {"SEX": {1: "남", 2: "여", 9: "무응답"}, "SCALE": {1: "never", 5: "always"}}


def get_values(table):
    return {column.name: column.values.to_list() for column in table.columns}


def build_zip(members, method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


@pytest.fixture
def spss_path(tmp_path):
    path = tmp_path / "survey"
    pyreadstat.write_sav(FRAME, path, variable_value_labels=LABELS, missing_ranges={"SEX": [9]})
    return path


@pytest.mark.parametrize("file_format", ["sav", "por", "dta", "sas7bdat", "xport"])
def test_statistical_formats_in_batches(tmp_path, monkeypatch, file_format):
    monkeypatch.setattr("ganeum.tables.readers.statistical.BATCH_CELL_COUNT", 8)
    path = tmp_path / "table"
    getattr(pyreadstat, f"write_{file_format}")(FRAME, path)
    assert get_values(read_table(io.BytesIO(path.read_bytes()))) == get_values(read_table(FRAME))
    with pytest.raises(UserError, match="could not be read"):
        read_table(io.BytesIO(path.read_bytes()[:130]))
    monkeypatch.setattr("ganeum.tables.limits.MAX_ROW_COUNT", 4)
    with pytest.raises(UserError, match=r"^The cells extend.*limits are 4 rows"):
        read_table(path)


def test_value_labels_and_missing_codes_are_stated_and_can_be_undone(spss_path):
    table = read_table(spss_path)
    assert get_values(table)["SEX"] == ["남", "여", "여", None, "남"]
    assert get_values(table)["SCALE"] == [1, 2, 3, 4, 5]
    assert ['"SEX"' in note for note in table.notes] == [True, True]
    assert get_values(read_table(spss_path, ReadOptions(missing="none")))["SEX"][3] == "무응답"
    table = read_table(spss_path, ReadOptions(kinds={"sex": "number"}))
    assert get_values(table)["SEX"] == [1, 2, 2, None, 1]


def test_one_new_row_is_read_as_in_training(spss_path):
    pyreadstat.write_sav(FRAME[:1], spss_path, variable_value_labels=LABELS)
    (block,) = read_blocks(spss_path, expected_kinds={"SEX": "category", "SCALE": "number"})
    assert (block.get_column("SEX")[0], block.get_column("SCALE")[0]) == ("남", 1)


@pytest.mark.parametrize("version", [114, 118])
def test_stata_files_written_by_pandas(version):
    months = [datetime(1959, 12, 1), datetime(2024, 3, 1)]
    frame = pd.DataFrame(
        {"grade": pd.Categorical(["low", "high"]), "share": [0.1, None], "month": months}
    ).astype({"share": "float32"})
    file = io.BytesIO()
    frame.to_stata(file, version=version, write_index=False, convert_dates={"month": "tm"})
    expected = {"grade": ["low", "high"], "share": [0.1, None], "month": months}
    assert get_values(read_table(file)) == expected


def test_sas_labels_come_from_the_adjacent_catalog(tmp_path, monkeypatch):
    path = tmp_path / "survey.sas7bdat"
    pyreadstat.write_sas7bdat(FRAME, path, variable_format={"SEX": "SEXFMT"})
    path.with_name("formats.sas7bcat").touch()
    catalog = SimpleNamespace(value_labels={"SEXFMT": LABELS["SEX"]})  # pyreadstat writes none.
    monkeypatch.setattr(pyreadstat, "read_sas7bcat", lambda *_args, **_keywords: ({}, catalog))
    assert get_values(read_table(path))["SEX"][:2] == ["남", "여"]


def test_an_archive_gives_the_table_inside_it(read_content, spss_path):
    for name, content in {"t.csv": CSV, "t.sav": spss_path.read_bytes()}.items():
        expected = get_values(read_content(content))
        members = {f"data/{name}": content, f"__MACOSX/._{name}": "", "README.txt": "Read me"}
        for archive in (gzip.compress(content), build_zip(members), build_zip({"t": content})):
            assert get_values(read_content(archive)) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (build_zip({"a.csv": CSV, "b.csv": CSV}), 'several files: "a.csv", "b.csv"'),
        (build_zip({"a.csv": CSV}, zipfile.ZIP_BZIP2), "unsupported method"),
        (build_zip({"a.csv": CSV * 100}), "the limit is"),
        (gzip.compress(CSV * 100), "more than the limit"),
        (gzip.compress(CSV)[:-9], "corrupt"),
        (gzip.compress(gzip.compress(CSV)), "not a table"),
    ],
    ids=["several", "method", "zip-size", "gzip-size", "truncated", "nested"],
)
def test_invalid_archives(read_content, monkeypatch, content, message):
    monkeypatch.setattr("ganeum.tables.readers.archives.MAX_UNCOMPRESSED_BYTES", 1_000)
    with pytest.raises(UserError, match=message):
        read_content(content)
