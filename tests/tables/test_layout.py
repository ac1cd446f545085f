"""Titles, header rows, footnotes and totals are detected, and no data row is lost."""

import numpy as np
import pytest

from ganeum.runtime.errors import UserError
from ganeum.tables.reading import read_raw_table

HEADER = "name,team,age,score\n"
BODY = "".join(
    f"p{index},{'red' if index % 3 else 'blue'},{20 + index * 7 % 11},{index * index}.5\n"
    for index in range(12)
)


def get_values(table):
    return [column.values.to_list() for column in table.columns]


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("Club report\n\n" + HEADER + BODY, '1 ("Club report")'),
        ("Club report,,,\nUnit: points,,,2024\n,,,\n" + HEADER + BODY, "2 lines outside"),
        ("# Exported: 2024-03-01\n# By: Kim, Lee, Park, Choi\n" + HEADER + BODY, "2 lines outside"),
        ("From,2024-01-01,To,2024-02-01\n\n" + HEADER + BODY, "1 line outside"),
        ("sep=;\n" + (HEADER + BODY).replace(",", ";"), "sep="),
        ("Who,,What,\n" + HEADER + BODY, "1 line outside"),
        (HEADER + ",,years,points\n" + BODY, "lines 1, 2"),
        (HEADER + "이름,팀,나이,점수\n" + BODY, "lines 1, 2"),
        (HEADER + ",,-,-\n" + BODY, "lines 1, 2"),
        (HEADER + BODY.replace("p5", "\n,,,\np5"), "2 empty rows"),
        ("".join(f",{line},\n" for line in (HEADER + BODY).splitlines()), "2 empty columns"),
        (HEADER + BODY + "\nMade by the club\n", "Made by the club"),
        (HEADER + BODY + "※ 잠정치\n출처: 통계청, 2024\n", "2 lines outside"),
        (HEADER + BODY + "Scores are provisional until March,,,\n", "provisional"),
        (HEADER + BODY + "Total,,,512\n", "1 total row, on line 14"),
        (HEADER + "전체,,25,512\n" + BODY, "1 total row, on line 2"),
        (HEADER + BODY + "합계,,,512\n평균,,,42.67\n* 잠정치\n", "2 summary rows"),
        (HEADER + BODY.replace("p5", HEADER + "p5"), "repeat the header: 7"),
    ],
)
def test_content_outside_the_table_is_skipped_with_a_note(read_content, text, note):
    table, expected = read_content(text), read_content(HEADER + BODY)
    assert (table.column_names, get_values(table), expected.notes) == (
        expected.column_names,
        get_values(expected),
        (),
    )
    assert note in " ".join(table.notes)


@pytest.mark.parametrize(
    "row",
    [
        "Kim,,,",
        "Kim Min Su,,,",
        ",red,,",
        "Total,red,31,7.5",
        "Average,red,3,99",
        "Lee,red,absent,absent",
    ],
)
@pytest.mark.parametrize("is_first", [True, False])
def test_an_atypical_data_row_is_retained(read_content, row, is_first):
    assert len(read_content(HEADER + (f"{row}\n{BODY}" if is_first else f"{BODY}{row}\n"))) == 13


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("name,team,2023,\n,,age,score", ("name", "team", "age", "score")),
        (",,2023,2024\nname,team,score,score", ("name", "team", "2023 score", "2024 score")),
        ("name,team,score,score\nname,team,2023,2024년도", None),
        ("이름,팀,2023,2023\n이름,팀,남,여", ("이름", "팀", "남", "여")),
        ("name,team,2023,2024", ("name", "team", "2023", "2024")),
        ("name,team,2024-01-01,2024-02-01", ("name", "team", "2024-01-01", "2024-02-01")),
        ("이름,팀,0세,1세", ("이름", "팀", "0세", "1세")),
        (",team,x,x", ("1", "team", "x", "x (2)")),
        ("x,x,x (2),", ("x", "x (3)", "x (2)", "4")),
        ('"na\nme", team ,AGE,age', ("na me", "team", "AGE", "age")),
    ],
)
def test_column_names(read_content, header, names):
    table = read_content(f"{header}\n{BODY}")
    assert len(table) == 12
    assert table.column_names == (names or ("name", "team", "score 2023", "2024년도"))


def test_renamed_columns_add_a_note(read_content):
    assert '"1", "x (2)"' in read_content(",team,x,x\n" + BODY).notes[0]


@pytest.mark.parametrize(
    "text",
    [
        BODY,
        "p,red,?,3\n" + BODY,
        "p,red,old,3\n" + BODY,
        ",,,3\n" + BODY,
        ",red,,\n" + BODY,
        "1,2,3\n2,1,1\n3,3,2\n1,2,2\n2,2,3\n",
        "yes,red\nno,blue\nyes,blue\nno,red\n",
        "3.5\n4.5\n1\n",
        "2024-03-01,a\n2024-03-02,b\n2024-03-03,c\n",
    ],
)
def test_without_a_header_no_row_is_lost(read_content, text):
    table = read_content(text)
    assert (len(table), table.column_names[0]) == (text.count("\n"), "1")
    assert "--header" in table.notes[0]


@pytest.mark.parametrize(
    "text",
    [
        "smoker,city\nsmoker,Seoul\nnever,Busan\nnever,Seoul\nsmoker,Busan\n",
        "0,1,2\n5.1,3.5,1.4\n4.9,3.0,1.4\n",
        ",price\n0,3.5\n1,4.5\n2,1.5\n",
        "score\n3\n4\n",
        "a,b\n1,2\n",
    ],
)
def test_headers_with_weak_evidence_are_detected(read_content, text):
    assert len(read_content(text)) == text.count("\n") - 1


def test_an_uncertain_header_adds_a_note_unless_the_option_is_set(read_content):
    text = "Kim,Seoul\nLee,Busan\nPark,Daegu\n"
    assert "--no-header" in read_content(text).notes[0]
    assert (len(read_content(text, header=False)), read_content(text, header=True).notes) == (3, ())
    assert read_content(BODY, header=True).column_names == ("p0", "blue", "20", "0.5")
    assert len(read_content(HEADER + BODY, header=False)) == 13


def test_rows_with_too_few_or_too_many_fields(read_content):
    assert (
        "too few cells end in missing values: 14"
        in read_content(HEADER + BODY + "q,red,3\n").notes[0]
    )
    with pytest.raises(UserError, match="Line 14 has 5 cells"):
        read_content(HEADER + BODY + "Kim, Minsu,red,30,1.5\n")


@pytest.mark.parametrize("is_trailing", [False, True])
def test_nested_totals_are_found_by_their_sums(read_content, is_trailing):
    rng = np.random.default_rng(0)
    groups = [rng.integers(1_000, 90_000, (size, 4)) for size in (3, 5, 1, 4, 2)]
    rows = [sum(group.sum(axis=0) for group in groups)]
    for group in groups:
        rows += [group.sum(axis=0), *group]
    rows = rows[::-1] if is_trailing else rows
    text = "place,a,b,c,d\n" + "".join(
        f"p{index},{','.join(map(str, row))}\n" for index, row in enumerate(rows)
    )
    assert sorted(read_content(text).get_column("a").values) == sorted(np.concatenate(groups)[:, 0])
    assert len(read_content(text, keep_totals=True)) == len(rows)


def test_labelled_subtotals(read_content):
    text = "반,이름,점수\n1,김,3\n1,이,4\n1,소계,7\n2,박,5\n2,최,1\n2,소계,6\n,합계,13\n"
    assert read_content(text).line_numbers.tolist() == [2, 3, 5, 6]


@pytest.mark.parametrize(
    ("upper_bound", "scale", "column_count"), [(2, 1, 3), (6, 1, 8), (9, 5_000, 3), (300, 1, 2)]
)
def test_coincidental_sums_are_not_totals(read_content, upper_bound, scale, column_count):
    rows = np.random.default_rng(1).integers(0, upper_bound, (5_000, column_count)) * scale
    text = "\n".join(",".join(map(str, row)) for row in rows)
    assert len(read_content(text, header=False)) == 5_000


def test_a_stacked_header_with_a_leading_total_retains_the_data_rows(read_content):
    header = "구(1),구(2),2023,2023\n구(1),구(2),인구,인구\n구(1),구(2),남,여\n"
    body = [("합계", f"{index}동", 100 + index * index, 300 - 7 * index) for index in range(8)]
    total = ("합계", "소계", sum(row[2] for row in body), sum(row[3] for row in body))
    table = read_content(header + "".join(",".join(map(str, row)) + "\n" for row in [total, *body]))
    assert (table.column_names, len(table)) == (("구(1)", "구(2)", "남", "여"), 8)


@pytest.mark.parametrize("separator", [" ", "\t", "   "])
def test_r_row_numbers_without_a_header_field(read_content, separator):
    lines = ['"a" "b"', *(f'"{index}" {index * index}.5 {index % 2}' for index in range(1, 9))]
    table = read_content("\n".join(lines).replace(" ", separator) + "\n")
    assert (table.column_names, table.get_column("a").values[1]) == (("1", "a", "b"), 4.5)


def test_source_names_take_precedence_over_generated_names(read_content):
    assert read_content(",0,1,2\n0,5.1,3.5,1.4\n1,4.9,3.0,1.4\n").column_names == (
        "1 (2)",
        "0",
        "1",
        "2",
    )


@pytest.mark.parametrize(
    ("text", "row_count"),
    [
        ("age,city\n5세,Paris\n" + "30,Seoul\n" * 9, 10),
        ("age,city\nold,Paris\n" + "30,Seoul\n" * 9, 10),
        ("age,city\n5세,\n" + "30,Seoul\n" * 9, 10),
        ("age,city\n(years),\n" + "30,Seoul\n" * 9, 9),
        ("age,city\n" + ",Seoul\n" * 9 + ",* a name of very many words indeed\n", 10),
        ("age,city\n,Seoul\n30,Seoul\nold,Paris\n", 3),
    ],
)
def test_no_prediction_row_is_classified_as_a_header_or_footnote(write_file, text, row_count):
    assert len(read_raw_table(write_file(text), expected_names=["age", "city"])) == row_count


def test_a_category_that_matches_a_total_label_is_retained(read_content):
    rng = np.random.default_rng(0)
    rows = zip(rng.choice(["all", "some", "none"], 300), rng.integers(1, 90, 300), strict=True)
    assert (
        len(read_content("how,n\n" + "".join(f"{answer},{count}\n" for answer, count in rows)))
        == 300
    )
