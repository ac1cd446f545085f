"""Every input format gives the same table, and unsupported input raises UserError."""

import csv
import io
import subprocess
import sys
import unicodedata
import zipfile
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from ganeum.options.reading import ReadOptions
from ganeum.options.spec import use_interface
from ganeum.runtime.errors import UserError
from ganeum.tables.reading import describe_reading, read_blocks, read_raw_table, read_table

NAMES = ["도시", "날짜", "weight", "price", "passed"]
CITIES = ["서울", "부산, 남구", "대전"]
ROWS = [
    [CITIES[index % 3], date(2024, 3, 1 + index), 1.125 + index / 8, 990 + 7 * index, index % 2]
    for index in range(20)
]
ROWS[4][2] = None


def get_contents(table):
    return [(column.name, column.kind, column.values.to_list()) for column in table.columns]


def format_csv(rows=(NAMES, *ROWS), **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


def save_xlsx(path, **sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as workbook:
        for name, rows in sheets.items():
            sheet = workbook.add_worksheet(name)
            for index, row in enumerate(rows):
                sheet.write_row(index, 0, row)
    return path


def save_ods(path, rows):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="S">{rows}</table:table>')
    return path


@pytest.fixture
def path(tmp_path):
    return tmp_path / "table.csv"


@pytest.fixture
def expected_contents(path):
    path.write_bytes(format_csv().encode())
    table = read_table(path)
    assert table.notes == ()
    assert [column.kind for column in table.columns] == ["category", "date", *["number"] * 3]
    assert table.line_numbers.tolist() == list(range(2, 22))
    return get_contents(table)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp949"])
@pytest.mark.parametrize(
    ("delimiter", "newline"), [(",", "\r\n"), (";", "\r"), ("\t", "\n"), ("|", "\n")]
)
def test_encodings_separators_and_newlines(path, expected_contents, encoding, delimiter, newline):
    path.write_bytes(format_csv(delimiter=delimiter, lineterminator=newline).encode(encoding))
    assert get_contents(read_table(path)) == expected_contents


def test_decomposed_hangul_and_spaces_before_quotes(path, expected_contents):
    text = format_csv(quoting=csv.QUOTE_ALL).replace('","', '", "')
    path.write_bytes(unicodedata.normalize("NFD", text).encode())
    assert get_contents(read_table(path)) == expected_contents


def test_the_encoding_is_reported_and_can_be_overridden(path):
    path.write_bytes("ville,température\nOrléans,3\nNîmes,14\nSète,12\n".encode("cp1252"))
    table = read_table(path)
    assert (table.encoding, table.column_names) == ("cp1252", ("ville", "température"))
    assert read_table(path, ReadOptions(encoding="cp1251")).column_names[1] == "tempйrature"
    assert describe_reading(table) == ("Read the text as cp1252 (--encoding).",)
    for encoding in ("utf-8", "klingon", "hex"):
        with pytest.raises(UserError, match=f'"{encoding}".*`encoding`'):
            read_table(path, ReadOptions(encoding=encoding))


@pytest.mark.parametrize(
    ("interface", "spelling"),
    [("python", "header=False"), ("cli", "--no-header"), ("web", '"Header row: off"')],
)
def test_errors_spell_options_for_the_current_interface(read_content, interface, spelling):
    with use_interface(interface), pytest.raises(UserError, match=f"use {spelling}"):
        read_content("age,sex,outcome\n")


def test_separator_option(path):
    path.write_text("a b\n1 2\n3 4\n")
    assert read_table(path, ReadOptions(separator=" ")).column_names == ("a", "b")


def test_xlsx_is_detected_regardless_of_extension(path, expected_contents):
    table = read_table(save_xlsx(path, data=[NAMES, *ROWS]))
    assert (get_contents(table), table.notes, table.encoding) == (expected_contents, (), None)


def test_xls(expected_contents):
    """table.xls contains NAMES and ROWS in the Excel 97 format."""
    assert get_contents(read_table(Path(__file__).with_name("table.xls"))) == expected_contents


def test_ods(tmp_path, expected_contents):
    def format_cell(value):
        if value is None:
            return "<table:table-cell/>"
        kind = {str: "string", date: "date"}.get(type(value), "float")
        key = "value" if kind == "float" else f"{kind}-value"
        return f'<table:table-cell office:value-type="{kind}" office:{key}="{value}"/>'

    rows = [
        f"<table:table-row>{''.join(map(format_cell, row))}</table:table-row>"
        for row in [NAMES, *ROWS]
    ]
    assert (
        get_contents(read_table(save_ods(tmp_path / "t.ods", "".join(rows)))) == expected_contents
    )


def test_frames_and_parquet(path, expected_contents):
    frame = pl.DataFrame(ROWS, schema=NAMES, orient="row")
    frame.write_parquet(path)
    for source in (path, frame, frame.lazy(), pd.DataFrame(ROWS, columns=NAMES)):
        assert get_contents(read_table(source)) == expected_contents


def test_pandas_dtypes():
    frame = pd.DataFrame(
        {
            "count": pd.array([1, None, 3], dtype="Int64"),
            "small": np.array([0.1, np.nan, np.inf], dtype="float32"),
            "flag": pd.array([True, None, False], dtype="boolean"),
            "coded": pd.Categorical([1, 2, None]),
            "when": pd.to_datetime(["2024-03-01 09:00+09:00", None, "2024-03-02 09:00+09:00"]),
            "mixed": [1, "2.5", None],
            "money": [Decimal("1.50"), None, Decimal(2)],
            7: [[1], {"a": 2}, "\ud800"],
        }
    )
    assert get_contents(read_table(frame)) == [
        ("count", "number", [1, None, 3]),
        ("small", "number", [0.1, None, None]),
        ("flag", "category", ["True", None, "False"]),
        ("coded", "category", ["1", "2", None]),
        ("when", "date", [datetime(2024, 3, 1, 9), None, datetime(2024, 3, 2, 9)]),
        ("mixed", "number", [1, 2.5, None]),
        ("money", "number", [1.5, None, 2]),
        ("7", "category", ["[1]", "{'a': 2}", "?"]),
    ]
    assert read_table(pd.DataFrame([[1, 2]], columns=["a", "a"])).column_names == ("a", "a (2)")


def test_reading_a_frame_imports_no_file_parser():
    script = (
        "import sys, polars; from ganeum.tables.reading import read_table;"
        "read_table(polars.DataFrame({'a': [1]}));"
        "assert not {'pandas', 'clevercsv', 'python_calamine'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_sheet_selection(path):
    save_xlsx(
        path, cover=[["Read me"], ["Made in March"]], data=[NAMES, *ROWS], old=[NAMES, ROWS[0]]
    )
    table = read_table(path)
    assert (len(table), table.notes) == (20, ('Read sheet "data", not "cover", "old" (--sheet).',))
    for sheet in ("old", "OLD", 3, "3"):
        assert len(read_table(path, ReadOptions(sheet=sheet))) == 1
    with pytest.raises(UserError, match='"cover", "data", "old"'):
        read_table(path, ReadOptions(sheet=0))


def test_line_numbers_are_sheet_row_numbers(path):
    table = read_table(save_xlsx(path, data=[[], [], *([None, *row] for row in [NAMES, *ROWS])]))
    assert (table.column_names, table.line_numbers[0]) == (tuple(NAMES), 4)


def test_a_stored_number_ignores_the_decimal_option(path):
    save_xlsx(path, data=[["a", "b"], [1.234, 1.234], [2.345, "NA"], [3.456, 2.345]])
    table = read_table(path, ReadOptions(decimal=","))
    assert [column.values[0] for column in table.columns] == [1.234, 1.234]


def test_unbalanced_quotes_lose_no_row(path):
    texts = ['"Hello there', "fine", 'a 5" nail', '"Yes" he said', 'the end"', '"a title"']
    path.write_text(
        "label\ttext\n" + "".join(f"{index % 2}\t{text}\n" for index, text in enumerate(texts))
    )
    assert read_table(path).get_column("text").values.to_list() == texts


def test_quoted_fields_with_an_unmatched_quote(path):
    path.write_text('id,text,n\n1,"a, b",5\n2,"two\nlines",6\n3,5" nail,7\n4,"open,8\n5,x,9\n')
    table = read_table(path)
    assert table.get_column("text").values.to_list() == [
        "a, b",
        "two lines",
        '5" nail',
        '"open',
        "x",
    ]
    assert table.line_numbers.tolist() == [2, 3, 5, 6, 7]


def test_an_ambiguous_multiline_field_adds_a_note(path):
    path.write_text('label,text\na,"x, y"\nb,"one\ntwo, three"\na,z\nb,w\n')
    table = read_table(path)
    assert len(table) == 4
    assert "line 3" in table.notes[0]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (b"\xef\xbb\xbf \n,,\n", "empty"),
        (b"age,sex,outcome\n", "no rows"),
        (b"%PDF-1.7\n1 0 obj\n", "not a table"),
        (b"<!DOCTYPE html><table><tr><td>1,2</td></tr></table>", "not a table"),
        (b'[{"a": 1, "b": 2},\n{"a": 3, "b": 4}]', "not a table"),
        (bytes(range(256)) * 4, "not a table"),
        (b"PK\x03\x04 cut short", "not a table"),
        (b"\xd0\xcf\x11\xe0 cut short", "not a table"),
        (b"PAR1\x15 cut short", "corrupt"),
    ],
)
def test_unsupported_content_is_rejected(path, data, message):
    path.write_bytes(data)
    with pytest.raises(UserError, match=message):
        read_table(path)


def test_invalid_sources_are_rejected(path):
    for source, message in [(path, "no file"), (path.parent, "Could not read"), (3, "not int")]:
        with pytest.raises(UserError, match=message):
            read_table(source)
    with pytest.raises(UserError, match="no rows"):
        read_table(pl.DataFrame({"a": []}))
    with pytest.raises(UserError, match="from 1 to 2 values"):
        read_table({"a": [1], "b": [1, 2]})


def test_column_count_limit(path):
    path.write_text("a," * 10_001 + "\n" + "1," * 10_001)
    with pytest.raises(UserError, match="10,000 columns"):
        read_table(path, ReadOptions(separator=","))


@pytest.mark.parametrize(
    ("constant", "byte_count"),
    [("readers.workbooks.MAX_UNCOMPRESSED_BYTES", 20_000), ("reading.MAX_FILE_BYTES", 100)],
)
def test_byte_count_limits(path, monkeypatch, constant, byte_count):
    save_xlsx(path, data=[["a" * 30_000]])
    monkeypatch.setattr(f"ganeum.tables.{constant}", byte_count)
    with pytest.raises(UserError, match="the limit is"):
        read_table(path)


def test_a_vertically_merged_cell_fills_its_rows(path):
    with xlsxwriter.Workbook(path) as workbook:
        sheet = workbook.add_worksheet()
        sheet.merge_range("B2:B3", "반")
        sheet.merge_range("C2:D2", "점수")
        for index, row in enumerate([["국어", "수학"], [1, 5], [7, 2], [3, 3], [9, 4]], 2):
            sheet.write_row(index, 2, row)
        sheet.merge_range("B4:B5", "가")
        sheet.merge_range("B6:B7", "나")
    table = read_table(path)
    assert table.column_names == ("반", "국어", "수학")
    assert table.get_column("반").values.to_list() == ["가", "가", "나", "나"]


@pytest.mark.parametrize("encoding", ["utf-8", "cp949", "utf-16"])
@pytest.mark.parametrize("block_length", [97, 150, 400])
def test_blockwise_reading_gives_the_same_rows(path, monkeypatch, encoding, block_length):
    notes = ["plain", 'a "quote"', "two\nlines, or\nthree", None]
    rows = [
        [index, notes[index % 4] if index < 50 else "한글은 끝에만 나옵니다", index / 2]
        for index in range(60)
    ]
    text = "Title\n\n" + format_csv([["n", "note", "x"], *rows]) + "\nSource: made up\n"
    path.write_bytes(text.replace("\n", "\r\n").encode(encoding))
    expected_line_numbers = read_raw_table(path).line_numbers.tolist()
    monkeypatch.setattr("ganeum.tables.readers.decoding.BLOCK_LENGTH", block_length)
    monkeypatch.setattr("ganeum.tables.readers.decoding.SAMPLE_BYTES", 200)
    monkeypatch.setattr("ganeum.tables.readers.delimited.OVERLAP_LENGTH", 40)
    streamed_blocks = list(read_blocks(path))
    assert len(streamed_blocks) > 1
    for blocks in (streamed_blocks, [read_raw_table(path)]):
        assert [cell for block in blocks for cell in block.get_column("note")] == [
            row[1] for row in rows
        ]
        assert [line for block in blocks for line in block.line_numbers] == expected_line_numbers


@pytest.mark.parametrize(
    ("text", "message"),
    [("1\n" * 10_000_001, "10,000,001 lines"), ("a" * 10_000_100, "A line")],
    ids=["lines", "line"],
)
def test_line_count_and_line_length_limits(path, text, message):
    path.write_text(text)
    with pytest.raises(UserError, match=message):
        read_table(path)
