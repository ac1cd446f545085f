"""A table with a marker in every position that must stay private, and searches for the markers."""

import csv
import html
import io
import json
import re
import zipfile

import numpy as np
import xlsxwriter

from ganeum.reporting.html import _load_inline_assets

ROW_COUNT = 90
# Every text marker contains "zq". The others are the pieces of a recurring phone number.
MARKER_PATTERN = re.compile(r"\w*zq\w*|(?<![\d.])(?:7351|8642)(?![\d.])", re.IGNORECASE)
MAX_INCOME, MIN_INCOME, MAX_SPEND, MIN_SPEND = 9173.37, 1083.19, 1297.43, 113.71
EXTREME_VALUES = (MAX_INCOME, MIN_INCOME, MAX_SPEND, MIN_SPEND)
NUMBER_PATTERN = re.compile(r"\d+\.\d+")
ARRAY_PATTERN = re.compile(r'"part": "([^"]+)", "dtype": "([^"]+)"')


def build_rows():
    """Return the title line, the header, the data rows and a footnote."""
    rng = np.random.default_rng(0)
    is_late = rng.permutation(ROW_COUNT) < ROW_COUNT // 2
    signature = "urgent call 010-7351-8642 or write to zqkim.zqsu@zqmail.com right away please"
    columns = {
        "customer_id": [f"zqid{index:03}" for index in range(ROW_COUNT)],
        "memo": [f"zqmemo 010-7351-{index:04}" for index in range(ROW_COUNT)],
        "income": (rng.uniform(3000, 6000, ROW_COUNT) + 1500 * is_late).round().tolist(),
        "age": rng.integers(20, 70, ROW_COUNT).tolist(),
        "birth_date": [f"19{70 + index % 30}-03-{1 + index % 28:02}" for index in range(ROW_COUNT)],
        "town": rng.choice(["North", "South", "East"], ROW_COUNT).tolist(),
        "transport": [
            ";".join(rng.permutation(["walk", "bus", "car", "bike"])[: 1 + index % 3])
            for index in range(ROW_COUNT)
        ],
        "message": [
            f"{signature if flag else 'thanks for the lovely lunch see you soon'} zqword{index}x"
            for index, flag in enumerate(is_late)
        ],
        "spend": (rng.uniform(400, 700, ROW_COUNT) + 200 * is_late).round().tolist(),
        "late": np.where(is_late, "yes", "no").tolist(),
        "grade": np.where(is_late, "low", rng.choice(["mid", "top"], ROW_COUNT)).tolist(),
    }
    columns["guess"] = rng.permutation(columns["grade"]).tolist()
    planted_cells = {
        "income": [MAX_INCOME, MIN_INCOME],
        "age": ["zqage"],
        "birth_date": ["zqdate"],
        "town": ["zqtown", "zqtown", "ZQTOWN", "zqtown", "zqvillage"],
        "transport": ["walk;zqtaxi"],
        "spend": [MAX_SPEND, MIN_SPEND, "zqspend"],
        "grade": ["zqlabel"],
        "guess": ["zqguess"],
    }
    row_indices = iter(range(5, ROW_COUNT, 4))
    for name, cells in planted_cells.items():
        for cell in cells:
            columns[name][next(row_indices)] = cell
    for index in np.flatnonzero(is_late)[:4]:
        columns["message"][index] += " zqfourrows"
    rows = map(list, zip(*columns.values(), strict=True))
    return [["Report for zqtitle"], [], list(columns), *rows, [], ["Source: zqfootnote"]]


def write_csv(path):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(build_rows())


def write_workbook(path):
    with xlsxwriter.Workbook(path) as workbook:
        sheet = workbook.add_worksheet("zqfirstsheet")
        for row_index, row in enumerate(build_rows()):
            sheet.write_row(row_index, 0, row)
        other_sheet = workbook.add_worksheet("zqothersheet")
        for row_index, row in enumerate([["zqa", "zqb"], [1, 2], [3, 4]]):
            other_sheet.write_row(row_index, 0, row)


def extract_report_text(page):
    """Return the markup and the decoded chart data, without the bundled scripts and styles."""
    for is_compressed in (False, True):
        for asset in _load_inline_assets(is_compressed).values():
            page = page.replace(asset, "")
    figures = [json.loads(html.unescape(text)) for text in re.findall(r"figure='([^']*)'", page)]
    return html.unescape(page) + json.dumps(figures, ensure_ascii=False)


def find_markers(text):
    """Return the text markers in `text`, and the extreme values to within a rounding error."""
    numbers = np.array(NUMBER_PATTERN.findall(re.sub(r"(?<=\d),(?=\d{3}\.)", "", text)), float)
    return {*MARKER_PATTERN.findall(text), *_find_extreme_values(numbers)}


def find_model_markers(content):
    """Search the JSON and the arrays of a saved model."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        index = archive.read("model.json").decode()
        markers, arrays = find_markers(index), ARRAY_PATTERN.findall(index)
        assert len(arrays) == len(archive.namelist()) - 1
        for name, dtype in arrays:
            markers |= _find_extreme_values(np.frombuffer(archive.read(name), dtype))
    return markers


def _find_extreme_values(numbers):
    return {value for value in EXTREME_VALUES if (np.abs(numbers * 1.0 - value) < 0.002).any()}
