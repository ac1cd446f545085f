"""A sheet reads like the CSV file of its displayed cells, at the cost of its filled cells."""

import re
import zipfile
from datetime import datetime
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import xlsxwriter

from ganeum.i18n.notes import redact_notes
from ganeum.options.reading import ReadOptions
from ganeum.runtime.errors import UserError
from ganeum.tables.parsing import parse_cells
from ganeum.tables.readers.workbooks import read_workbook
from ganeum.tables.reading import read_raw_table, read_table
from ganeum.tables.table import ColumnFormat

# (stored number, number format, text)
FORMATTED_CELLS = [
    (0.69, "0%", "69%"),
    (1, 9, "100%"),
    (0.07, "0.0%;[Red]-0.0%", "7%"),
    (-0.01234, 10, "-1.2340%"),
    (0.9399999999999999, "0 %", "94%"),
    (69, '0"%"', "69%"),
    (69, "0.0\\%", "69%"),
    (2134, "00000", "02134"),
    (21340001, "00000\\-0000", "02134-0001"),
    (1012345678, '000"-"0000"-"0000', "010-1234-5678"),
    (123456, "00000", "123456"),
    (2.5, "00000", "2.5"),
    (1.1, "0.00", "1.1"),
    (3, '0 "days"', "3"),
    (1200, "[$₩-412]#,##0_);[Red](#,##0)", "1200"),
    (5, "0.00E+00", "5"),
    (0.5, "h:mm", "12:00:00"),
    (1.0625, "h:mm", "25:30:00"),
    (1.0625, "[h]:mm", "25:30:00"),
    (20_000, "[h]", "480000:00:00"),
    (-0.0625, "h:mm", "-01:30:00"),
    (-1.0625, "[h]:mm:ss", "-25:30:00"),
    (61.5 / 86_400, "mm:ss.00", "00:01:01.500"),
    (0.5625, "[$-412]AM/PM h:mm", "13:30:00"),
    (1e9, "yyyy-mm-dd", "1000000000"),
    (True, "General", "True"),
]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "book.xlsx"


def write_rows(sheet, rows):
    for index, row in enumerate(rows):
        sheet.write_row(index, 0, row)
    return sheet


def read_rows(path, sheet=None):
    return read_workbook(path.read_bytes(), sheet).text.rows()


def edit_part(path, name, edit):
    with zipfile.ZipFile(path) as archive:
        parts = {part: archive.read(part).decode() for part in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for part, text in parts.items():
            archive.writestr(part, edit(text) if part.endswith(name) else text)


def save_ods(path, **sheets):
    tables = (
        f'<table:table table:name="{name}">{xml}</table:table>' for name, xml in sheets.items()
    )
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", "".join(tables))
    return path


def format_ods_cell(value, value_type="float", text="", attributes=""):
    key = "value" if value_type in ("float", "percentage") else f"{value_type}-value"
    return (
        f'<table:table-cell {attributes} office:value-type="{value_type}" office:{key}="{value}">'
        f"<text:p>{text}</text:p></table:table-cell>"
    )


def format_ods_row(*cells, attributes=""):
    return f"<table:table-row {attributes}>{''.join(cells)}</table:table-row>"


def format_ods_gap(count):
    return f'<table:table-cell table:number-columns-repeated="{count}"/>'


@pytest.mark.parametrize("uses_1904_dates", [False, True])
def test_number_formats(path, uses_1904_dates):
    dates = [
        (datetime(2024, 3, 1), "yyyy-mm-dd", "2024-03-01"),
        (datetime(2024, 3, 1), 31, "2024-03-01"),  # Korean Excel's built-in long date
        (datetime(2024, 3, 1), "mmm", "2024-03-01"),
        (datetime(2024, 3, 1, 13, 30), 22, "2024-03-01 13:30:00"),
        (datetime(2024, 3, 1, 13, 30), "h:mm", "2024-03-01 13:30:00"),
    ]
    with xlsxwriter.Workbook(path, {"date_1904": uses_1904_dates}) as workbook:
        sheet = workbook.add_worksheet()
        for row, (value, code, _text) in enumerate(FORMATTED_CELLS + dates):
            sheet.write(row, 2, value, workbook.add_format({"num_format": code}))
    grid = read_workbook(path.read_bytes(), None)
    assert grid.text.to_series().to_list() == [cell[2] for cell in FORMATTED_CELLS + dates]
    numbers, codes = grid.stored_cells[0].struct.unnest()
    expected = [*(float(cell[0]) for cell in FORMATTED_CELLS), *[45_352] * 3, *[45_352.5625] * 2]
    assert numbers.to_list() == pytest.approx(expected, rel=1e-12)
    assert (codes[0], codes[12], codes[len(FORMATTED_CELLS) - 1]) == ("0%", "0.00", "BOOLEAN")


@pytest.fixture
def formatted_paths(path):
    """Return a workbook, and a CSV file of its displayed cells."""
    rng = np.random.default_rng(0)
    lines = ["rate,zip,shift"]
    with xlsxwriter.Workbook(path) as workbook:
        sheet = write_rows(workbook.add_worksheet(), [lines[0].split(",")])
        formats = [workbook.add_format({"num_format": code}) for code in ("0.0%", "00000", "h:mm")]
        for row in range(1, 41):
            permille, code, minutes = map(int, rng.integers([0, 0, -600], [1001, 20_000, 3000]))
            for column, value in enumerate([permille / 1000, code, minutes / 1440]):
                sheet.write(row, column, value, formats[column])
            shift = f"{'-' * (minutes < 0)}{abs(minutes) // 60}:{abs(minutes) % 60:02}"
            lines.append(f"{permille / 10}%,{code:05},{shift}")
    path.with_suffix(".csv").write_text("\n".join(lines))
    return path, path.with_suffix(".csv")


def test_a_workbook_and_its_csv_have_the_same_values(formatted_paths):
    workbook_table, csv_table = map(read_table, formatted_paths)
    assert [column.kind for column in workbook_table.columns] == ["number", "category", "number"]
    for column, expected in zip(workbook_table.columns, csv_table.columns, strict=True):
        assert column.values.to_list() == expected.values.to_list()
        assert column.format == expected.format


def test_cells_follow_the_notation_of_the_trained_column(formatted_paths):
    table = read_raw_table(formatted_paths[0]).take(np.arange(3, 20))
    shown = pl.read_csv(formatted_paths[1], infer_schema=False)[3:20]
    percentages = shown["rate"].str.strip_suffix("%").cast(pl.Float64).to_numpy()

    def parse_column(index, kind, column_format, is_format_1):
        cells = table.get_cells(index, kind, column_format, ignores_number_formats=is_format_1)
        return parse_cells(cells, kind, column_format)[0].to_list()

    for is_format_1 in (False, True):
        for mark in ".,":
            values = parse_column(0, "number", ColumnFormat(mark, "%"), is_format_1)
            assert values == pytest.approx(percentages)
    assert parse_column(0, "number", ColumnFormat(), True) == pytest.approx(percentages / 100)
    assert parse_column(1, "category", ColumnFormat(), False) == shown["zip"].to_list()
    assert parse_column(1, "category", ColumnFormat(), True) == [str(int(z)) for z in shown["zip"]]


@pytest.mark.parametrize(("uses_1904_dates", "serial"), [(False, 45_352), (True, 43_890)])
def test_unformatted_serials_follow_the_date_system(path, uses_1904_dates, serial):
    with xlsxwriter.Workbook(path, {"date_1904": uses_1904_dates}) as workbook:
        write_rows(workbook.add_worksheet(), [["date", "y"], *([serial + n, n] for n in range(9))])
    edit_part(path, "workbook.xml", lambda xml: xml.replace('date1904="1"', 'date1904="true"'))
    assert read_table(path).get_column("date").values[0] == datetime(2024, 3, 1)


def test_a_merge_across_rows_and_columns_fills_down_unless_it_is_a_title(path):
    with xlsxwriter.Workbook(path) as workbook:
        sheet = workbook.add_worksheet()
        sheet.merge_range("A1:D2", "Scores")
        sheet.merge_range("A3:B3", "class")
        sheet.merge_range("A4:B6", "red")
        sheet.merge_range("A7:B8", "blue")
        sheet.write_column("C3", ["x", 1, 5, 2, 8, 3])
        sheet.write_column("D3", ["y", 7, 4, 9, 1, 6])
    table = read_table(path)
    assert table.column_names == ("class", "x", "y")
    assert table.get_column("class").values.to_list() == ["red"] * 3 + ["blue"] * 2
    assert read_rows(path)[1] == (None,) * 4


def test_notes_state_hidden_cells_and_redact_sheet_names(path):
    with xlsxwriter.Workbook(path) as workbook:
        workbook.add_worksheet("PRIVATE cover").write("A1", "PRIVATE")
        rows = [["a", "b", "c"], *([n, n * n % 7, "PRIVATE"] for n in range(9))]
        sheet = write_rows(workbook.add_worksheet("PRIVATE data"), rows)
        for columns in ("C:C", "F:XFD"):
            sheet.set_column(columns, options={"hidden": True})
        for row in (3, 4, 50):
            sheet.set_row(row, options={"hidden": True})
    table = read_raw_table(path)
    assert (len(table), table.column_names) == (9, ("a", "b", "c"))
    assert redact_notes(table.notes) == (
        "Read sheet 2 of 2 (--sheet).",
        "2 hidden rows were read like the others: 4, 5.",
        "1 hidden column was read like the others: C.",
    )


@pytest.mark.parametrize("reference", ["AU1048576", "XFD1048576", "XFD2", "B900000"])
def test_a_stray_space_changes_nothing(path, reference):
    rows = [["a", None, "b"], *([n, None, n % 3] for n in range(5)), [], [7, None, 1]]
    with xlsxwriter.Workbook(path) as workbook:
        write_rows(workbook.add_worksheet("clean"), rows)
        write_rows(workbook.add_worksheet("stray"), rows).write("D99", " ")
    edit_part(path, "sheet2.xml", lambda xml: xml.replace('r="D99"', f'r="{reference}"'))
    clean, stray = (read_raw_table(path, ReadOptions(sheet=name)) for name in ("clean", "stray"))
    assert (stray.notes, stray.column_names) == (clean.notes, clean.column_names)
    assert pl.DataFrame(stray.columns).equals(pl.DataFrame(clean.columns))
    assert len(read_rows(path, "stray")) < 12


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("file_format", ["xlsx", "ods"])
def test_scattered_cells_keep_their_rows_order_and_formats(path, monkeypatch, file_format, seed):
    monkeypatch.setattr("ganeum.tables.readers.workbook_archives.CHUNK_BYTES", 97)
    rng = np.random.default_rng(seed)
    row_gaps, column_gaps = rng.choice([0, 0, 3, 10_000], 9), rng.choice([0, 0, 2, 3_000], 5)
    rows, columns = np.cumsum(row_gaps + 1) - 1, np.cumsum(column_gaps + 1) - 1
    numbers = rng.integers(1, 100, (9, 5))
    is_percent = numbers % 2 == 0
    if file_format == "xlsx":
        with xlsxwriter.Workbook(path) as workbook:
            sheet, percent = workbook.add_worksheet(), workbook.add_format({"num_format": "0%"})
            for (i, j), number in np.ndenumerate(numbers):
                cell = (number / 100, percent) if is_percent[i, j] else (number,)
                sheet.write_number(int(rows[i]), int(columns[j]), *cell)
    else:
        xml = ""
        for i, row_gap in enumerate(row_gaps):
            repeat = f'table:number-rows-repeated="{row_gap}"'
            xml += format_ods_row(format_ods_gap(16_384), attributes=repeat) if row_gap else ""
            xml += format_ods_row(
                *(
                    (format_ods_gap(gap) if gap else "")
                    + format_ods_cell(*((n / 100, "percentage") if n % 2 == 0 else (n,)))
                    for gap, n in zip(column_gaps, numbers[i], strict=True)
                )
            )
        save_ods(path, data=xml)
    grid = read_workbook(path.read_bytes(), None)
    actual = {
        line - 1: [cell for cell in row if cell]
        for line, row in zip(grid.line_numbers, grid.text.rows(), strict=True)
        if any(row)
    }
    expected = np.char.add(numbers.astype(str), np.where(is_percent, "%", "")).tolist()
    assert actual == dict(zip(rows, expected, strict=True))
    assert grid.text.height * grid.text.width < 200_000


def test_cells_without_references_and_with_a_namespace_prefix(path):
    with xlsxwriter.Workbook(path) as workbook:
        sheet = write_rows(workbook.add_worksheet(), [["a", "b"], [1, 2], [3]])
        sheet.write("B3", 0.5, workbook.add_format({"num_format": "0%"}))

    def edit_sheet(xml):
        xml = re.sub(r' r="\w+"', "", xml).replace("xmlns=", "xmlns:x=")
        return re.sub(r"<(/?)(?=\w)", r"<\1x:", xml)

    edit_part(path, "sheet1.xml", edit_sheet)
    assert read_rows(path) == [("a", "b"), ("1", "2"), ("3", "50%")]


def test_a_limit_names_its_sheet_and_applies_to_no_other(path):
    with xlsxwriter.Workbook(path) as workbook:
        write_rows(workbook.add_worksheet("data"), [["a", "b"], [1, 2]])
        workbook.add_worksheet("wide").write_row(0, 0, range(10_001))
    assert read_rows(path, "data") == read_rows(path) == [("a", "b"), ("1", "2")]
    with pytest.raises(UserError, match=r'Sheet "wide" is too large.*10,001'):
        read_rows(path, "wide")
    cell = format_ods_cell(1, attributes='table:number-columns-repeated="16000"')
    huge_row = format_ods_row(cell, attributes='table:number-rows-repeated="1000000"')
    save_ods(path, huge=huge_row, data=format_ods_row(format_ods_cell(7)))
    assert read_rows(path, "data") == [("7",)]
    with pytest.raises(UserError, match=r'Sheet "huge" is too large.*1,000,000'):
        read_rows(path, "huge")


@pytest.mark.parametrize("part", ["workbook.xml", "workbook.xml.rels", "styles.xml", "sheet1.xml"])
def test_a_truncated_part_is_rejected(path, part):
    with xlsxwriter.Workbook(path) as workbook:
        write_rows(workbook.add_worksheet(), [["a", "b"], [1, 2]])
    edit_part(path, part, lambda xml: xml[:-150])
    with pytest.raises(UserError, match="not a table"):
        read_rows(path)


EXPECTED_ROWS = [
    ("red", "69%", "02134", "25:30:00", "2024-03-01", "True"),
    ("red", "100%", "10001", "-01:30:00", "2024-03-02 09:30:00", "12:00:00"),
]
EXPECTED_NOTES = (
    "1 hidden row was read like the others: 2.",
    "1 hidden column was read like the others: D.",
)


def test_xls_formats_merges_and_hidden_cells():
    """formats.xls uses the 1904 date system. A1:B2 is merged, and IV65536 holds a space."""
    grid = read_workbook(Path(__file__).with_name("formats.xls").read_bytes(), None)
    assert (grid.text.drop("1").rows()[:2], grid.notes) == (EXPECTED_ROWS, EXPECTED_NOTES)
    assert len(grid.text) < 5


def test_ods_formats_merges_and_hidden_cells(path):
    span = 'table:number-rows-spanned="2" table:number-columns-spanned="2"'
    columns = (
        '<table:table-column table:number-columns-repeated="3"/>'
        '<table:table-column table:visibility="collapse"/>'
    )
    first_row = format_ods_row(
        format_ods_cell("red", "string", "red", span),
        "<table:covered-table-cell/>",
        format_ods_cell(0.69, "percentage", "69%"),
        format_ods_cell(2134, text="02134"),
        format_ods_cell("PT25H30M00S", "time"),
        format_ods_cell("2024-03-01", "date"),
        format_ods_cell("true", "boolean"),
    )
    second_row = format_ods_row(
        '<table:covered-table-cell table:number-columns-repeated="2"/>',
        format_ods_cell(1, "percentage", "100%"),
        format_ods_cell(10001, text="10001"),
        format_ods_cell("-PT01H30M00S", "time"),
        format_ods_cell("2024-03-02T09:30:00", "date"),
        format_ods_cell("PT12H00M00S", "time"),
        attributes='table:visibility="filter"',
    )
    grid = read_workbook(save_ods(path, data=columns + first_row + second_row).read_bytes(), None)
    assert (grid.text.drop("1").rows(), grid.notes) == (EXPECTED_ROWS, EXPECTED_NOTES)
