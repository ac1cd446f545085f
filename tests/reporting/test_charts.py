"""Chart builders: escaping, strict JSON and distinguishable styles."""

import html
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ganeum.reporting import charts


@given(st.text(alphabet="<>&%{};#ab가\"' /"))
def test_labels_are_escaped_reversibly(text):
    trace = charts.to_plotly_json({"data": [{"name": text, "text": np.array([text])}]})["data"][0]
    assert trace["text"] == [trace["name"]]
    assert not set(trace["name"]) & set("<>{")
    assert html.unescape(trace["name"]) == text


def test_template_is_escaped_after_concatenation():
    template = charts.PlotlyTemplate("<b>%{x}</b>")
    assert charts.to_plotly_json(template) == "<b>%{x}</b>"
    assert "<" not in charts.to_plotly_json(template + "<i>")


def test_figure_converts_to_strict_json():
    figure = charts.build_figure(
        charts.build_line(range(3), np.array([1, np.nan, np.inf], np.float32)),
        charts.build_vertical_line(np.int64(1)),
        x=charts.build_axis(),
        y=charts.build_axis(is_log=True, limits=(0.01, 10)),
    )
    decoded = json.loads(json.dumps(charts.to_plotly_json(figure), allow_nan=False))
    assert decoded["data"][0]["y"] == [1, None, None]
    assert decoded["layout"]["shapes"][0]["x0"] == 1
    assert decoded["layout"]["yaxis"]["range"] == [-2, 1]


def test_styles_differ_in_dash_marker_and_hatch_pattern():
    styles = range(len(charts.COLORS))
    dashes = {charts.build_line([], [], style=style)["line"]["dash"] for style in styles}
    symbols = {charts.build_scatter([], [], style=style)["marker"]["symbol"] for style in styles}
    patterns = {
        charts.build_bars([], [], style=style)["marker"]["pattern"]["shape"] for style in styles
    }
    assert len(dashes) == len(symbols) == len(patterns) == len(styles)


@pytest.mark.parametrize(
    "prefix", ["a very long name for a column ", "2024년 서울특별시 연령별 인구 "]
)
def test_category_axis_keeps_prefix_and_suffix_of_long_names(prefix):
    first, second = charts.build_category_axis([prefix + "10", prefix + "11"])["ticktext"]
    assert first != second
    assert first.startswith(prefix[:5])
    assert len(first) <= 22
