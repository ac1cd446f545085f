"""Properties of generated input: valid tables are read exactly, and others never crash the reader.

A test on arbitrary input accepts UserError, so it also asserts a minimum acceptance rate.
"""

import csv
import io
from datetime import date, datetime, time

import polars as pl
from hypothesis import example, given, settings
from hypothesis import strategies as st

from ganeum.options.reading import ReadOptions
from ganeum.runtime.errors import UserError
from ganeum.tables.parsing import parse_cells
from ganeum.tables.reading import read_raw_table, read_table
from ganeum.tables.table import ColumnFormat

TOKENS = [
    *',,,,;\t|\n\n\n\r""\' .-/:%#(\0\\',
    *["1", "0", "12", "2024", "1,234", "1e308", "inf"],
    *["NA", "a", "Total", "가", "년", "Mar", "sep="],
]
FILE_TEXTS = st.lists(st.sampled_from(TOKENS), max_size=40).map("".join)
CELL_TEXTS = st.lists(st.sampled_from(TOKENS), max_size=5).map("".join)
HEADER_VALUES = st.sampled_from([None, True, False])
DATES = st.dates(date(1970, 1, 1), date(2060, 1, 1))


def measure_acceptance_rate(check_example, *strategies):
    """Return the fraction of examples for which `check_example` does not raise UserError."""
    outcomes = []

    @settings(max_examples=100)
    @given(st.tuples(*strategies))
    def run_example(arguments):
        try:
            check_example(*arguments)
        except UserError:
            outcomes.append(False)
        else:
            outcomes.append(True)

    run_example()
    return sum(outcomes) / len(outcomes)


def format_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def test_arbitrary_files_give_a_consistent_table_or_a_user_error(read_content):
    def check_file(content, has_header):
        table = read_content(content, header=has_header)
        assert len(set(table.column_names)) == len(table.column_names) > 0
        assert {len(column.get_labels()) for column in table.columns} == {len(table)}
        assert len(table) > 0

    assert measure_acceptance_rate(check_file, FILE_TEXTS, HEADER_VALUES) > 0.15
    assert measure_acceptance_rate(check_file, st.binary(max_size=60), HEADER_VALUES) > 0.04


def test_arbitrary_prediction_input_gives_rows_or_a_user_error(write_file):
    def check_file(text, expected_names):
        assert len(read_raw_table(write_file(text), expected_names=expected_names)) > 0

    names = st.sampled_from([["a"], ["1", "2"], ["a", "가", "12"]])
    assert measure_acceptance_rate(check_file, FILE_TEXTS, names) > 0.5


@given(st.lists(CELL_TEXTS, min_size=1, max_size=6), st.sampled_from(["category", "text"]))
def test_arbitrary_cells_are_always_accepted_as_strings(cells, kind):
    (column,) = read_table(pl.DataFrame({"x": cells}), ReadOptions(kinds={"x": kind})).columns
    assert (column.kind, len(column.values)) == (kind, len(cells))


def test_arbitrary_cells_give_a_column_or_a_user_error():
    def check_column(cells, kind):
        options = ReadOptions(kinds=kind and {"x": kind})
        (column,) = read_table(pl.DataFrame({"x": cells}), options).columns
        assert len(column.values) == len(cells)

    columns = st.lists(CELL_TEXTS, min_size=1, max_size=6)
    assert measure_acceptance_rate(check_column, columns, st.none()) > 0.9
    assert (
        measure_acceptance_rate(check_column, columns, st.sampled_from(["number", "date"])) > 0.04
    )


@given(
    st.lists(
        st.tuples(
            st.sampled_from(["서울", "부산, 남구", 'a "b"', "x; y"]),
            st.integers(-999, 999),
            st.none() | st.integers(-(10**6), 10**6).map(lambda cents: cents / 100),
            DATES,
        ),
        max_size=12,
    ),
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp949"]),
)
def test_a_valid_table_is_read_exactly_without_options(
    read_content, generated_rows, separator, newline, encoding
):
    names = ("도시 이름", "count", "price", "sold")
    rows = [("대전광역시", 1, 0.5, date(2024, 3, 1)), *generated_rows]
    text = format_csv([names, *rows], delimiter=separator, lineterminator=newline)
    table = read_content(text.encode(encoding))
    assert (table.column_names, table.notes) == (names, ())
    assert [column.kind for column in table.columns] == ["category", "number", "number", "date"]
    actual_rows = list(zip(*(column.values for column in table.columns), strict=True))
    assert actual_rows == [(*row[:3], datetime.combine(row[3], time())) for row in rows]
    assert table.line_numbers.tolist() == list(range(2, len(rows) + 2))


@given(
    st.lists(st.tuples(st.integers(100, 999), CELL_TEXTS, st.floats(0, 1)), min_size=4, max_size=9),
    st.lists(st.sampled_from([["A report"], [], ["단위: 명"]]), max_size=3),
    st.booleans(),
    st.sampled_from(",;\t|"),
)
@example([(100, ",", 0.0), (100, "", 0.0), (100, "", 0.0), (100, "1", 0.0)], [], False, ",")
def test_the_header_is_detected_and_no_row_is_lost(write_file, rows, titles, has_header, separator):
    text = format_csv(titles + [["n", "text", "p"]] * has_header + rows, delimiter=separator)
    raw_table = read_raw_table(write_file(text), ReadOptions(separator=separator))
    if raw_table.has_header and not has_header:
        # Text above a column of numbers is ambiguous. The note must name the option that fixes it.
        assert any(character.isdigit() for row in rows[1:] for character in row[1])
        assert "(--no-header)" in " ".join(raw_table.notes)
        raw_table = read_raw_table(write_file(text), ReadOptions(separator=separator, header=False))
    assert raw_table.has_header == has_header
    assert raw_table.columns[0].to_list() == [str(row[0]) for row in rows]


@given(
    st.lists(st.integers(-(10**11), 10**11), min_size=1, max_size=5),
    st.sampled_from([",.", ".,", " ,", "'."]),
    st.sampled_from(["{}", "{} €", "{}%", " {}원"]),
)
def test_formatted_numbers_round_trip(cent_amounts, group_and_decimal_marks, template):
    numbers = [cents / 100 for cents in cent_amounts]
    translation = str.maketrans(",.", group_and_decimal_marks)
    cells = [template.format(f"{number:,.2f}".translate(translation)) for number in numbers]
    assert read_table(pl.DataFrame({"x": cells})).columns[0].values.to_list() == numbers


@given(
    DATES,
    st.sampled_from(
        [("%d/%m/%Y", "dmy"), ("%m-%d-%y", "mdy"), ("%y.%m.%d", "ymd"), ("%d %B %Y", None)]
    ),
)
def test_formatted_dates_round_trip(day, pattern_and_order):
    pattern, date_order = pattern_and_order
    cells = pl.Series([day.strftime(pattern)])
    values, _is_invalid = parse_cells(cells, "date", ColumnFormat(date_order=date_order))
    assert values[0] == datetime.combine(day, time())
