"""Summary rows are skipped if their numbers agree, and rows that only have such a label stay."""

import statistics

import numpy as np
import pandas as pd
import pytest

HEADER = "student,midterm,homework,final\n"
SCORES = np.random.default_rng(0).integers(30, 100, (40, 3)).tolist()
FUNCTIONS = {
    ("Mean", "평균"): statistics.mean,
    ("SD", "표준편차"): statistics.stdev,
    ("Std. Dev.", "표준 편차"): statistics.pstdev,
    ("Variance", "분산"): statistics.variance,
    ("Median", "중앙값"): statistics.median,
    ("Min", "최솟값"): min,
    ("MAX", "최고점"): max,
    ("Count", "응시 인원"): len,
    ("Total", "합계"): sum,
}


def format_rows(rows, prefix="s"):
    return "".join(f"{prefix}{i},{','.join(map(str, row))}\n" for i, row in enumerate(rows))


def format_summary(label, function, rows=SCORES):
    return ",".join([label, *(f"{function(c):.2f}" for c in zip(*rows, strict=True))]) + "\n"


@pytest.mark.parametrize("labels", FUNCTIONS)
def test_one_summary_row_above_or_below(read_content, labels):
    english, korean = (format_summary(label, FUNCTIONS[labels]) for label in labels)
    assert len(read_content(HEADER + format_rows(SCORES) + english)) == 40
    assert len(read_content(HEADER + korean + format_rows(SCORES))) == 40


def test_a_block_of_summaries_is_stated_and_can_be_kept(read_content):
    block = pd.DataFrame(SCORES).describe().round(1).to_csv(header=False)
    text = HEADER + format_rows(SCORES) + "\n" + block + "Mode,1,2,3\nVariance,1,2,3\n"
    table = read_content(text)
    assert table.line_numbers.tolist() == [*range(2, 42), 51]  # Only `Mode` may be a name.
    assert "9 summary rows" in table.notes[-1]
    assert len(read_content(text, keep_totals=True)) == 50


@pytest.mark.parametrize("is_leading", [False, True])
def test_summaries_of_groups(read_content, is_leading):
    lines = []
    for start in range(0, 40, 10):
        rows = SCORES[start : start + 10]
        lines += [format_rows(rows, f"s{start}-"), format_summary(f"{start}반 평균", np.mean, rows)]
    lines.append(format_summary("전체 평균", np.mean))
    table = read_content(HEADER + "".join(lines[::-1] if is_leading else lines))
    assert sorted(table.get_column("final").values) == sorted(row[2] for row in SCORES)


@pytest.mark.parametrize("scores", [[70, 80, 60], [100, 100, 100], [99, 70, 99]])
@pytest.mark.parametrize("has_summaries", [False, True])
def test_a_student_named_max_is_retained(read_content, scores, has_summaries):
    text = HEADER + format_rows(SCORES) + f"Max,{','.join(map(str, scores))}\n"
    if has_summaries:
        text += "".join(
            format_summary(*pair, [*SCORES, scores]) for pair in [("Mean", np.mean), ("Max", max)]
        )
    assert read_content(text).line_numbers.tolist() == list(range(2, 43))


def test_a_product_named_max_that_ties_the_maximum_is_retained(read_content):
    ratings = np.random.default_rng(0).integers(1, 6, (30, 3)).tolist()
    assert len(read_content(HEADER + format_rows(ratings) + "Max,5,5,5\n")) == 31


@pytest.mark.parametrize("seed", range(6))
def test_a_category_named_average_is_retained(read_content, seed):
    levels = [*np.random.default_rng(seed).integers(0, 3, 10 + 10 * seed), 1]
    rows = [f"{['Poor', 'Average', 'Good'][level]},{level + 2}\n" for level in levels]
    assert len(read_content("rating,stars\n" + "".join(rows))) == len(rows)
