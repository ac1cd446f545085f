"""A written workbook keeps each cell's value and appearance, as openpyxl reads them."""

import io
import tempfile
from datetime import date, datetime

import openpyxl
import polars as pl
import pytest
from factories.models import generate_rows, train_model
from hypothesis import example, given, settings
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

from ganeum.runtime.errors import UserError
from ganeum.tables import workbook_writer
from ganeum.tables.sheet_cells import ColumnNotation
from ganeum.tables.table import ColumnFormat
from ganeum.tables.writers import OutputBlock, write_table

UNKNOWN, NUMBER = ColumnNotation(), ColumnNotation("number")
DECIMAL_COMMA = ColumnNotation("number", ColumnFormat(decimal_mark=","))
DAY_FIRST = ColumnNotation("date", ColumnFormat(date_order="dmy"))
MARCH_FIRST = datetime(2024, 3, 1)


def write_blocks(blocks):
    buffer = io.BytesIO()
    write_table(blocks, buffer, "xlsx")
    buffer.seek(0)
    return buffer


def read_columns(file):
    """Return the (value, number format) pairs of each column, by name."""
    return {
        header.value: [(cell.value, cell.number_format) for cell in cells]
        for header, *cells in openpyxl.load_workbook(file).active.iter_cols()
    }


@pytest.fixture(scope="module")
def model():
    return train_model(generate_rows(40).select("age", "day", "score"), "score", ["linear"])


@pytest.mark.parametrize(
    ("notation", "expected"),
    [
        (UNKNOWN, {"1.10": None, "1.1": None, "-3.5": (-3.5, "General")}),
        (UNKNOWN, {"02134": None, "10001": None}),
        (UNKNOWN, {"1234567890123456": None, "12E3": None, "1,234": None, "1/2/2024": None}),
        (UNKNOWN, {"3.0": (3, "0.0"), "2.5": (2.5, "General"), "=1+1": None}),
        (UNKNOWN, {"880123456789": (880123456789, "0"), "0.1234567890123456789": None}),
        (UNKNOWN, {"57%": (0.57, "0%"), "2.00": (2, "0.00")}),
        (UNKNOWN, {"1,395": None, "950": None}),
        (UNKNOWN, {f"1,000.{tenth}0": (1000 + tenth / 10, "#,##0.00") for tenth in range(10)}),
        (UNKNOWN, {f"1.{minor}": None for minor in range(1, 20)}),
        (NUMBER, {"1.10": (1.1, "0.00"), "-1,200": (-1200, "#,##0"), "5세": None, "-": None}),
        (NUMBER, {"69.5%": (0.695, "0.0%"), "1e-05": (1e-5, "General"), "007": None}),
        (DECIMAL_COMMA, {"1.234": (1234, "#,##0"), "3,50": (3.5, "0.00")}),
        (
            UNKNOWN,
            {
                "-3": (-3, "General"),
                "2024-03-01": (MARCH_FIRST, "yyyy-mm-dd"),
                "2024.3.1.": (MARCH_FIRST, 'yyyy"."m"."d"."'),
                "2024년 3월 1일": (MARCH_FIRST, 'yyyy"년 "m"월 "d"일"'),
                "2024-03-01T09:30:05": (datetime(2024, 3, 1, 9, 30, 5), 'yyyy-mm-dd"T"hh:mm:ss'),
                **dict.fromkeys(["2024-03-01T09:30+09:00", "2024-02-30", "1850-01-01", "2024Q1"]),
            },
        ),
        (DAY_FIRST, {"01/03/2024 9:05": (datetime(2024, 3, 1, 9, 5), 'dd"/"mm"/"yyyy h:mm')}),
    ],
)
def test_text_is_converted_only_if_it_still_shows_as_given(notation, expected):
    """`expected` maps each text to its value and number format, or to None if it stays text."""
    block = OutputBlock(pl.DataFrame({"a": list(expected)}), [notation])
    actual = read_columns(write_blocks([block]))["a"]
    assert actual == [cell or (text, "General") for text, cell in expected.items()]


def test_each_column_is_judged_alone():
    frame = pl.DataFrame({"code": ["01", "12"], "count": ["1", "12"], "empty": [None, None]})
    sheet = openpyxl.load_workbook(write_blocks([OutputBlock.from_frame(frame)])).active
    assert list(sheet.values)[1:] == [("01", 1, None), ("12", 12, None)]


def test_typed_columns_keep_their_types_and_wall_clock_time():
    frame = pl.DataFrame(
        {
            "day": [date(2024, 3, 1)],
            "time": pl.Series([datetime(2024, 3, 1, 9)]).dt.replace_time_zone("Asia/Seoul"),
            "flag": [True],
            "single": pl.Series([0.1], dtype=pl.Float32),
            "infinite": [float("inf")],
            "key": [2**60],
            "label": pl.Series(["1"], dtype=pl.Categorical),
        }
    )
    columns = read_columns(write_blocks([OutputBlock.from_frame(frame)]))
    expected = [MARCH_FIRST, datetime(2024, 3, 1, 9), True, 0.1, "inf", str(2**60), "1"]
    assert [repr(cells[0][0]) for cells in columns.values()] == list(map(repr, expected))


@settings(max_examples=15)
@given(st.lists(st.text().map("a{}".format), min_size=1, max_size=30))
@example([" <&> ", "\x00\x1b\r\n\t\uffff", "_x0041_x0042_", "<r><t>a</t></r>", "]]>"])
def test_any_text_survives(texts):
    file = write_blocks([OutputBlock.from_frame(pl.DataFrame({"a": texts}))])
    sheet = CalamineWorkbook.from_filelike(file).get_sheet_by_index(0, load_merged_cells=False)
    assert sheet.to_python() == [["a"], *([text] for text in texts)]


def test_blocks_form_one_filtered_sheet_without_a_named_temporary_file(tmp_path, monkeypatch):
    frame = pl.DataFrame({f"c{index}": range(index, index + 7) for index in range(28)})

    def generate_blocks():
        for rows in (frame.clear(), *frame.iter_slices(5)):
            yield OutputBlock.from_frame(rows)
            assert not list(tmp_path.iterdir())

    monkeypatch.setattr(workbook_writer, "SLICE_CELL_COUNT", 60)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(tempfile, "mkstemp", None)  # which XlsxWriter would call
    file = write_blocks(generate_blocks())
    sheet = openpyxl.load_workbook(file).active
    assert list(sheet.values) == [tuple(frame.columns), *frame.rows()]
    assert (sheet.auto_filter.ref, sheet.freeze_panes, sheet["A1"].font.b) == ("A1:AB8", "A2", True)
    assert openpyxl.load_workbook(file, read_only=True).active.calculate_dimension() == "A1:AB8"


def test_too_long_a_cell_and_too_many_columns_are_refused(monkeypatch):
    with pytest.raises(UserError, match='Column "b"'):
        write_blocks([OutputBlock.from_frame(pl.DataFrame({"a": ["x"], "b": ["x" * 32_768]}))])
    monkeypatch.setattr(workbook_writer, "MAX_SHEET_COLUMN_COUNT", 1)
    with pytest.raises(UserError, match="limited to 1 columns"):
        write_blocks([OutputBlock.from_frame(pl.DataFrame({"a": [1], "b": [2]}))])


def test_predictions_carry_the_cells_of_a_workbook(model, tmp_path):
    cells = {
        "age": (31.1, "0.00"),
        "day": (MARCH_FIRST, "d mmm yy"),
        "version": ("1.10", "General"),
        "digits": ("123", "General"),
        "typed date": ("2024-03-01", "General"),
        "share": (0.69, "0%"),
        "postcode": (2134, "00000"),
        "price": (1200, '"₩"#,##0'),
        "agreed": (True, "General"),
    }
    workbook = openpyxl.Workbook()
    workbook.active.append(list(cells))
    for row_number in (2, 3):
        for column_number, (value, number_format) in enumerate(cells.values(), 1):
            workbook.active.cell(row_number, column_number, value).number_format = number_format
    workbook.save(tmp_path / "rows.xlsx")
    blocks = model.predict_blocks(tmp_path / "rows.xlsx")
    columns = read_columns(write_blocks(block.to_output_block() for block in blocks))
    assert repr({name: columns[name][1] for name in cells}) == repr(cells)


def test_predictions_use_what_the_model_knows_of_text_columns(model):
    row = {"AGE": "31.10", "day": "2024-03-01", "version": "1.10", "score": "5.50"}
    (block,) = model.predict_blocks(row)
    columns = read_columns(write_blocks([block.to_output_block()]))
    assert [cells[0] for cells in columns.values()][:5] == [
        (31.1, "0.00"),
        (MARCH_FIRST, "yyyy-mm-dd"),
        ("1.10", "General"),
        (5.5, "0.00"),
        (block.predictions.values[0, 0], "0.000"),
    ]
