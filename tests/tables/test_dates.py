"""Dates and times in every notation equal the `datetime` from which they were formatted."""

import random
from datetime import UTC, date, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pytest

import ganeum
from ganeum.options.reading import ReadOptions
from ganeum.tables.numbers import HOURS_UNIT
from ganeum.tables.parsing import parse_cells
from ganeum.tables.reading import read_raw_table, read_table
from ganeum.tables.table import ColumnFormat
from ganeum.tables.type_inference import date_candidates

MONTHS = [datetime(year, month, 1) for year in range(2005, 2008) for month in range(1, 13)]
QUARTERS = [datetime(year, month, 1) for year in range(1998, 2003) for month in (1, 4, 7, 10)]
HALVES = [datetime(year, month, 1) for year in range(1998, 2005) for month in (1, 7)]
MONDAYS = [datetime(2019, 12, 2) + timedelta(weeks=index) for index in range(60)]


@pytest.fixture(autouse=True)
def set_today(monkeypatch):
    def set_date(today):
        monkeypatch.setattr(date_candidates, "get_today", lambda: today)

    set_date(date(2027, 6, 15))
    return set_date


def infer_column(cells, name="x", **options):
    return read_table(pl.DataFrame({name: cells}), ReadOptions(**options)).columns[0]


def parse_new_cells(column, cells):
    return parse_cells(pl.Series(cells), column.kind, column.format)[0].to_list()


def format_datetime(template, value):
    iso_year, week, iso_day = value.isocalendar()
    return template.format(
        t=value,
        quarter=(value.month + 2) // 3,
        half=(value.month + 5) // 6,
        korean_half="상하"[value.month > 6],
        iso_year=iso_year,
        week=week,
        iso_day=iso_day,
        hour=(value.hour - 1) % 12 + 1,
        korean_meridiem=["오전", "오후"][value.hour >= 12],
        dotted_meridiem=["a.m.", "p.m."][value.hour >= 12],
        korean_weekday="월화수목금토일"[value.weekday()],
    )


def generate_datetimes(count, step_seconds):
    """Return seeded values from 1975 to 2024, with midnight, noon and a leap day."""
    rng = random.Random(step_seconds)
    step_count = 50 * 365 * 86_400 // step_seconds
    seconds = [rng.randrange(step_count) * step_seconds for _ in range(count)]
    values = [datetime(1975, 1, 1) + timedelta(seconds=second) for second in seconds]
    return [*values, datetime(2000, 2, 29), datetime(2020, 12, 31, 12 * (step_seconds < 86_400))]


def assert_round_trip(templates, values, name="x"):
    """Each template is one column, which must be detected without the help of the others."""
    for template in templates:
        cells = [format_datetime(template, value) for value in values]
        column = infer_column(cells, name)
        assert column.values.to_list() == values, (template, cells[:3])
        assert parse_new_cells(column, cells[-1:]) == values[-1:], template


def test_year_and_month():
    templates = [
        *["{t:%Y.%m}", "{t:%Y-%m}", "{t:%Y%m}", "{t:%Y. %m}", "{t:%Y}.{t.month}", "{t:%m/%Y}"],
        *["{t:%Y}년 {t.month}월", "{t:%y}년 {t:%m}월", "{t:%b %Y}", "{t:%B, %Y}", "{t:%Y %b}"],
        *["{t:%b-%y}", "{t:%y-%b}", "{t:%b '%y}", "{t:%b%Y}", "{t:%YM%m}", "{t:%Y}m{t.month}"],
        *["{t:%Y:%m}", "{t:%Y.%m} p)", "{t:%Y,  %B}"],
    ]
    assert_round_trip(templates, MONTHS)
    assert_round_trip(["{t.month}/{t:%y}"], QUARTERS, "month")


def test_year_and_month_stored_as_numbers():
    for template, convert in [("{:%Y.%m}", float), ("{:%Y%m}", int), ("{:%Y%m}", float)]:
        cells = [convert(template.format(month)) for month in MONTHS]
        assert infer_column(cells).values.to_list() == MONTHS
    column = infer_column([f"{month:%Y.%m}".rstrip("0") for month in MONTHS])
    assert column.values.to_list() == MONTHS
    october = datetime(2009, 10, 1)
    assert parse_new_cells(column, ["2009.1", "200910", "Oct-09", "2009-10-01"]) == [october] * 4
    assert parse_new_cells(column, [2009.1]) == [october]
    assert infer_column([2005.09, 2005.1], "기준년월").values.to_list() == MONTHS[8:10]


def test_quarters():
    templates = [
        *["{t:%Y}Q{quarter}", "{t:%Y}q{quarter}", "{t:%Y}-Q{quarter}", "Q{quarter} {t:%Y}"],
        *[
            "{quarter}Q{t:%y}",
            "Q{quarter} '{t:%y}",
            "Quarter {quarter}, {t:%Y}",
            "{t:%Y}:{quarter}",
        ],
        *["{t:%Y}년 {quarter}분기", "{t:%y}년 {quarter}/4분기", "{t:%Y} {quarter}/4"],
        *["{t:%Y}.{quarter}/4", "{t:%Y} Qtr {quarter}"],
    ]
    assert_round_trip(templates, QUARTERS)
    named_templates = ["{t:%Y}.{quarter}", "{t:%Y}{quarter}", "Q{quarter}-{t:%y}"]
    assert_round_trip([*named_templates, "{t:%Y}-{t.month}"], QUARTERS, "quarter")


def test_half_years():
    templates = ["{t:%Y}H{half}", "H{half} {t:%Y}", "{t:%Y}-S{half}", "{t:%Y}년 {korean_half}반기"]
    assert_round_trip([*templates, "{t:%Y}.{half}/2"], HALVES)


def test_iso_weeks():
    templates = ["{iso_year}-W{week:02}", "{iso_year}w{week}", "Week {week}, {iso_year}"]
    assert_round_trip([*templates, "{iso_year}년 {week}주차"], MONDAYS)
    assert_round_trip(["{iso_year}{week:02}", "{iso_year}-{week:02}"], MONDAYS, "year_week")


def test_days():
    templates = [
        *["{t:%d%b%Y}", "{t:%d%b%y}", "{t:%b. %d, %Y}", "{t:%d}th of {t:%B %Y}", "'{t:%y.%m.%d}"],
        *["{t:%Y-%m-%d (%a)}", "{t:%Y-%m-%d %A}", "{t:%Y.%m.%d}({korean_weekday}요일)"],
        *["{t:%d/%m/%Y [%a]}", "{iso_year}-W{week:02}-{iso_day}", "{iso_year}W{week:02}{iso_day}"],
    ]
    assert_round_trip(templates, generate_datetimes(40, 86_400))


def test_timestamps_are_wall_clock_time():
    templates = [
        *["{t:%Y-%m-%dT%X}+09:00", "{t:%Y-%m-%d %X} KST", "{t:%Y-%m-%d %X} -0800 PST"],
        *["{t:%Y-%m-%dT%X}+09:00[Asia/Seoul]", "{t:%Y-%m-%d %X} America/New_York", "{t:%c}"],
        *["{t:%a %b %d %X} CEST {t:%Y}", "{t:%a %b %d %Y %X} GMT+0900 (Korean Standard Time)"],
        *["{t:%d%b%Y %X}", "{t:%d%b%y:%X}", "{t:%Y%m%dT%H%M%S}Z", "{t:%Y%m%d%H%M%S}"],
        "{t:%B %d, %Y} at {hour}:{t:%M:%S} {dotted_meridiem}",
        "{t:%Y-%m-%d %p} {hour}:{t:%M:%S}",
        "{t:%Y-%m-%d (%a) %X},000",
        # Google Forms
        "{t:%Y}. {t.month}. {t.day} {korean_meridiem} {hour}:{t:%M:%S}",
        "{t:%Y/%m/%d} {hour}:{t:%M:%S} {korean_meridiem} GMT+9",
        "{t:%Y/%m/%d} {hour}:{t:%M:%S}\u202f{t:%p} EST",
        "{t.month}/{t.day}/{t:%Y} {t.hour}:{t:%M:%S}",
    ]
    assert_round_trip(templates, generate_datetimes(40, 1))
    assert_round_trip(
        ["{t:%d %b %Y}, {hour}{t:%p}", "{t:%Y%m%d%H%M}"], generate_datetimes(20, 3_600)
    )


def test_time_zones_are_ignored_except_by_a_format_1_model(tmp_path):
    utc_times = [value.replace(tzinfo=UTC) for value in generate_datetimes(30, 60)]
    zone = ZoneInfo("America/St_Johns")  # It has daylight saving time and a half-hour offset.
    times = [value.astimezone(zone) for value in utc_times]
    fixed_times = [value.astimezone(timezone(value.utcoffset())) for value in times]
    frame = pl.DataFrame({"x": utc_times}).select(pl.col("x").dt.convert_time_zone(zone.key))
    frame.write_parquet(tmp_path / "times.parquet")
    sources = [
        frame,
        tmp_path / "times.parquet",
        pd.DataFrame({"x": times}),
        {"x": fixed_times},
        pl.DataFrame({"x": [value.isoformat() for value in times] * 320}),  # the fast path
    ]
    for source in sources:
        values = read_table(source).columns[0].values[: len(times)]
        assert values.to_list() == [value.replace(tzinfo=None) for value in times]
        cells = read_raw_table(source).columns[0]
        values = parse_cells(cells, "date", ColumnFormat())[0][: len(times)]
        assert values.to_list() == [value.replace(tzinfo=None) for value in utc_times]


def test_a_format_1_model_accepts_no_further_notation():
    cells = pl.Series(["1 Mar 68", "1 Mar 69", "2005.1", "1980Q1", "2024-03-01 09:00 KST"])
    expected = [datetime(2068, 3, 1), datetime(1969, 3, 1), datetime(2005, 1, 1), None, None]
    assert parse_cells(cells, "date", ColumnFormat())[0].to_list() == expected
    cells = pl.Series(["1:30", "1:30 PM", "-1:30"])
    values, _is_invalid = parse_cells(cells, "number", ColumnFormat(unit=HOURS_UNIT))
    assert values.to_list() == [1.5, None, None]


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("x", [f"{2005 + index / 100:.2f}" for index in range(1, 40)]),
        ("x", [f"2005.{index:02}" for index in range(1, 13)]),
        ("x", [f"{1990 + index / 10:.1f}" for index in range(1, 40) if index % 10]),
        ("x", ["2005.01", "1999.05", "2010.11"]),
        ("time", [f"{2005 + index / 4}" for index in range(20)]),
        ("month", [f"{month:%Y}.{month.month}".rstrip("0") for month in MONTHS]),
        ("price", [f"{month:%Y.%m}" for month in MONTHS]),
        ("학번", [f"{month:%Y%m}" for month in MONTHS]),
        ("x", [str(202400 + index) for index in range(1, 31)]),
        ("x", ["2020m2", "1980m2", "2100m2"]),
        ("x", [f"{date(2024, 1, 1) + timedelta(index):%b-%d}" for index in range(25)]),
        ("x", ["15-Mar", "30-Jan", "02-Jul", "11-Dec"]),
        ("x", ["Mar 15", "Jul 4", "Dec 25"]),
        ("x", ["2005-06", "2006-07", "2007-08"]),
        ("date", ["8/29", "8/30", "9/01"]),
        ("x", ["7/50", "9/50", "12/50"]),
        ("x", ["Q1", "Q2", "Q3"]),
        ("x", ["Q1-05", "Q2-10", "Q3-11"]),
        ("x", ["1h20", "2h15", "1h45"]),
        ("x", ["January", "March", "3월"]),
        ("x", ["2020Q5", "2021Q7", "2021-W54", "2020M13"]),
    ],
)
def test_similar_cells_are_not_dates(name, cells):
    assert infer_column(cells, name).kind != "date"


def test_a_birth_date_is_never_in_the_future(set_today):
    births = [datetime(year, 3, 20) for year in range(1928, 2028, 3)]
    assert_round_trip(["{t:%d-%b-%y}", "{t:%d%b%y}"], births, "DateOfBirth")
    assert_round_trip(["{t:%y%m%d}"], [*births, datetime(2000, 1, 5)], "생년월일")
    assert infer_column(["1 Jul 27", "1 Jul 60"], "dob").values[0] == datetime(1927, 7, 1)
    assert infer_column(["1 Jul 27"], "expected birth date").values[0] == datetime(2027, 7, 1)
    columns = [infer_column([cell], "dob") for cell in ("1 Mar 55", "1955-03-02", date(1955, 3, 2))]
    set_today(date(2037, 6, 15))
    for column in columns:
        assert parse_new_cells(column, ["1 Mar 30"]) == [datetime(1930, 3, 1)]


@pytest.mark.parametrize(
    ("start", "stop"), [(1935, 2020), (1950, 1968), (2025, 2058), (2030, 2036)]
)
def test_a_series_of_two_digit_years_stays_in_one_piece(start, stop):
    values = [datetime(year, 5, 17) for year in range(start, stop)]
    assert_round_trip(["{t:%d %b %y}"], values)


def test_times_of_day_are_hours():
    values = generate_datetimes(40, 60)
    hours = [value.hour + value.minute / 60 for value in values]
    templates = [
        *["{hour}:{t:%M %p}", "{hour}:{t:%M:%S}{dotted_meridiem}", "{t.hour}시 {t.minute}분"],
        *["{korean_meridiem} {hour}:{t:%M}", "{korean_meridiem} {hour}시 {t.minute}분"],
    ]
    for template in templates:
        column = infer_column([format_datetime(template, value) for value in values])
        assert column.values.to_list() == pytest.approx(hours), template
    new_cells = ["13:30", "1 PM", "12 am", "25:00 PM", "-1:00 PM"]
    assert parse_new_cells(column, new_cells) == [13.5, 13, 0, None, None]


def test_durations_are_signed_hours():
    seconds = [*np.random.default_rng(0).integers(-400_000, 400_000, 40).tolist(), -1_800, 0]
    durations = [timedelta(seconds=second) for second in seconds]
    clock_cells = [
        f"{sign}{second // 3_600}:{second // 60 % 60:02}:{second % 60:02}"
        for sign, second in (("−" * (second < 0), abs(second)) for second in seconds)
    ]
    pandas_cells = [str(pd.Timedelta(duration)) for duration in durations]
    for cells in (clock_cells, list(map(str, durations)), pandas_cells, durations):
        assert infer_column(cells).values.to_numpy() * 3_600 == pytest.approx(seconds)


def test_hours_learned_with_offsets_apply_to_local_times():
    times = [datetime(2024, 3, 1) + timedelta(hours=5 * index) for index in range(120)]
    hours = [value.hour for value in times]
    table = {"at": [f"{value.isoformat()}+09:00" for value in times], "y": hours}
    model = ganeum.evaluate(table, "y", models="linear").model
    for cells in (table["at"], list(map(str, times))):
        assert model.predict({"at": cells}) == pytest.approx(hours, abs=2)


@pytest.mark.parametrize("template", ["{t:%Y.%m}", "{t:%Y}Q{quarter}"])
def test_periods_are_tested_forward(template):
    starts = [datetime(year, month, 1) for year in range(1990, 2010) for month in (1, 4, 7, 10)]
    periods = [format_datetime(template, start) for start in starts]
    walk = np.random.default_rng(0).normal(size=len(starts)).cumsum()
    result = ganeum.evaluate({"x": periods, "y": walk}, "y", models="linear")
    assert ("time_order", ("x",)) in [(each.code, each.columns) for each in result.findings]
