"""`evaluate` returns the same document for a table, whatever format it is saved in."""

import random
import unicodedata
from datetime import date, timedelta

import pandas as pd
import polars as pl
import pytest

import ganeum
from ganeum.tables.writers import OutputBlock, write_table


def generate_row(generator):
    """Return a row with every kind of column, a missing-value rate of 10% in one, and a target."""
    age, is_positive = generator.randint(20, 60), generator.random() < 0.5
    words = ["great", "좋아요", "loved"] if is_positive else ["awful", "별로", "hated"]
    return {
        "city": generator.choice(["서울", "Busan", "대전"]),
        "age": age,
        "income": None if generator.random() < 0.1 else generator.randint(900, 5000),
        "day": date(2024, 1, 1) + timedelta(generator.randrange(300)),
        "review": f"it was {' '.join(generator.choices(words, k=3))} on visit {age}",
        "passed": "yes" if age / 10 + 2 * is_positive + generator.gauss() > 5 else "no",
        "키": age % 7 / 4 + 1,
    }


FRAME = pl.DataFrame([generate_row(random.Random(seed)) for seed in range(90)])
PLAIN_CSV = FRAME.write_csv()
HEADER, BODY = PLAIN_CSV.split("\n", 1)
TOTAL_ROW = f"합계,{FRAME['age'].sum()}"
FORMATTED_FRAME = FRAME.with_columns(
    pl.col("income").map_elements("₩{:,}".format, pl.String),
    pl.col("age").cast(pl.String) + "세",
    pl.col("day").dt.strftime("%Y년 %-m월 %-d일"),
    pl.when(pl.int_range(90) % 9 == 4)
    .then(pl.col("passed").str.to_uppercase() + " ")
    .otherwise("passed")
    .alias("passed"),
)
TEXT_VARIANTS = {
    "utf8_bom_crlf": PLAIN_CSV.replace("\n", "\r\n").encode("utf-8-sig"),
    "cp949_crlf": PLAIN_CSV.replace("\n", "\r\n").encode("cp949"),
    "utf16_tabs": FRAME.write_csv(separator="\t").encode("utf-16"),
    "nfd_cr": unicodedata.normalize("NFD", PLAIN_CSV).replace("\n", "\r"),
    "decimal_comma": FRAME.write_csv(separator=";", decimal_comma=True, date_format="%d.%m.%Y"),
    "sep_line_and_markers": "sep=|\n" + FRAME.write_csv(separator="|", null_value="N/A"),
    "report_layout": f"성적표\n\n{HEADER}\n,세,원,,,,m\n{BODY}{TOTAL_ROW}\n\n※ 잠정치\n",
    "formatted_cells": FORMATTED_FRAME.write_csv(quote_style="always"),
}


def evaluate_to_document(source):
    """Return the JSON document without line numbers, which title lines legitimately shift."""
    document = ganeum.evaluate(source, target="passed", models=["linear"], jobs=1).to_dict()
    return document | {"doubts": [row | {"line": None} for row in document["doubts"]]}


@pytest.fixture(scope="module")
def expected_document(write_file):
    return evaluate_to_document(write_file(PLAIN_CSV))


@pytest.mark.parametrize("variant", TEXT_VARIANTS)
def test_text_files(write_file, expected_document, variant):
    assert evaluate_to_document(write_file(TEXT_VARIANTS[variant])) == expected_document


def test_workbooks_parquet_and_frames(tmp_path, expected_document):
    FRAME.write_excel(tmp_path / "typed.xlsx")
    with (tmp_path / "plain.xlsx").open("wb") as file:
        write_table([OutputBlock.from_frame(FRAME)], file, "xlsx")
    FRAME.write_parquet(tmp_path / "table.parquet")
    for source in (*tmp_path.iterdir(), FRAME, pd.DataFrame(FRAME.to_dicts())):
        assert evaluate_to_document(source) == expected_document
