"""Builders of Plotly figures as plain data, in one theme.

    build_figure(build_line(epochs, loss, "Test"), x=build_axis("Epoch"), y=build_axis("Loss"))

A `style` index selects a color together with a dash, a marker and a hatch pattern, so that no chart
relies on color alone. Pass every label as plain text: `to_plotly_json` escapes whole figures.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ganeum.i18n.text import truncate_middle

type PlotlyObject = dict[str, Any]  # a figure, trace, shape, annotation or axis

TEXT_COLOR, MUTED_COLOR, GRID_COLOR = "#1b2430", "#586374", "#e6e9ee"
# Based on Okabe and Ito's palette for color-blind readers, darkened for contrast on white.
COLORS = ("#1763a6", "#d55e00", "#00876a", "#a34a9c", "#a87900", "#3b9ad1", TEXT_COLOR, "#7a8494")
DASHES = ("solid", "dash", "dot", "dashdot", "longdash", "longdashdot", "2px,6px", "5px,3px")
MARKERS = ("circle", "diamond", "square", "triangle-up", "x", "triangle-down", "star", "cross")
HATCH_PATTERNS = ("", "/", ".", "x", "\\", "-", "+", "|")
GRAY_STYLE = 7  # for baselines and other secondary traces
SEQUENTIAL_SCALE = ((0, "#f4f8fc"), (0.35, "#a9cbe8"), (0.7, "#3f86c2"), (1, "#0d3f6e"))
DIVERGING_SCALE = (
    (0, "#d55e00"),
    (0.25, "#f2b98c"),
    (0.5, "#fafafa"),
    (0.75, "#93bde0"),
    (1, "#1763a6"),
)
BACKGROUND_SCALE = ((0, "#f0b585"), (0.5, "#fdfdfd"), (1, "#93bde0"))  # low contrast, under markers
FONT_FAMILY = (
    '-apple-system, BlinkMacSystemFont, "Segoe UI", Roboto, "Noto Sans", Arial, '
    '"Apple SD Gothic Neo", "Malgun Gothic", "Noto Sans CJK KR", NanumBarunGothic, sans-serif'
)
MAX_TICK_COUNT = 40  # on a category axis
NO_HOVER = {"hoverinfo": "skip", "hovertemplate": None}  # merge into a trace to disable its tooltip
ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "{": "&#123;", "\n": "<br>"})


class PlotlyTemplate(str):
    """A string that is passed to Plotly unescaped. It must never contain user-supplied text."""


def to_plotly_json(value: Any) -> Any:
    """Convert a figure to JSON types. Escape HTML and `%{...}`, which Plotly interprets in text."""
    if isinstance(value, str):
        return str(value) if isinstance(value, PlotlyTemplate) else value.translate(ESCAPES)
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, np.ndarray) and value.dtype.kind in "iuf" and np.isfinite(value).all():
        return value.tolist()
    if isinstance(value, np.ndarray | np.generic):
        return to_plotly_json(value.tolist())
    if isinstance(value, Mapping):
        return {key: to_plotly_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [to_plotly_json(item) for item in value]
    return value


def build_figure(
    *parts: PlotlyObject,
    x: PlotlyObject,
    y: PlotlyObject,
    height: int = 300,
    min_width: int = 0,
    **layout: Any,
) -> PlotlyObject:
    """Combine traces and shapes on the axes `x` and `y`. Two or more named traces get a legend.

    In a container narrower than `min_width` pixels, the chart scrolls instead of shrinking.
    """
    shapes = [part for part in parts if "xref" in part]
    traces = [part for part in parts if "xref" not in part]
    has_top_label = any(shape["yref"] == "paper" and shape["label"]["text"] for shape in shapes)
    theme = {
        "height": height,
        "meta": {"minWidth": min_width},
        "margin": {"l": 8, "r": 14, "t": 24 if has_top_label else 10, "b": 8},
        "font": {"family": FONT_FAMILY, "size": 12, "color": MUTED_COLOR},
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "hovermode": "closest",
        "hoverlabel": {
            "bgcolor": "white",
            "bordercolor": MUTED_COLOR,
            "font": {"color": TEXT_COLOR},
        },
        "showlegend": sum(bool(trace.get("showlegend")) for trace in traces) > 1,
        "legend": {
            "orientation": "h",
            "x": 0,
            "maxheight": 400,
            "y": 1.01 + has_top_label * 26 / height,
            "yanchor": "bottom",
        },
        "dragmode": False,  # A touch drag on a chart must scroll the page.
        "bargap": 0.3,
    }
    return {"data": traces, "layout": theme | {"xaxis": x, "yaxis": y, "shapes": shapes} | layout}


def build_axis(
    title: str = "",
    *,
    is_log: bool = False,
    is_percent: bool = False,
    limits: tuple[float, float] | None = None,
    **attributes: Any,
) -> PlotlyObject:
    """Build a numeric axis. `limits` are in data units, also on a logarithmic axis."""
    axis: PlotlyObject = {
        "title": {"text": truncate_middle(title, 52), "standoff": 8, "font": {"size": 12}},
        "type": "log" if is_log else "linear",
        "automargin": True,
        "fixedrange": True,
        "zeroline": False,
        "ticks": "",
        "gridcolor": GRID_COLOR,
        "ticklabelstandoff": 4,
        "exponentformat": "power",
        "minexponent": 6,
        "separatethousands": True,
        "hoverformat": ".1%" if is_percent else ",.4~r",
    }
    if is_percent:
        axis["tickformat"] = ".1~%"
    if is_log:
        axis |= {"minorloglabels": "complete", "tickformat": ",~g", "hoverformat": ",.4~g"}
    if limits is not None:
        axis["range"] = [math.log10(limit) for limit in limits] if is_log else list(limits)
    return axis | attributes


def build_category_axis(
    names: Sequence[str], title: str = "", *, is_reversed: bool = False
) -> PlotlyObject:
    """Build an axis with `names[i]` at position i, so that equal names remain distinct."""
    limits = (-0.5, len(names) - 0.5)
    step = math.ceil(len(names) / MAX_TICK_COUNT) or 1
    return build_axis(
        title,
        limits=limits[::-1] if is_reversed else limits,
        tickvals=range(0, len(names), step),
        ticktext=[truncate_middle(name) for name in names[::step]],
        tickfont={"color": TEXT_COLOR},
        showgrid=False,
    )


def build_line(
    x: ArrayLike,
    y: ArrayLike,
    name: str = "",
    style: int = 0,
    *,
    has_markers: bool = False,
    is_faint: bool = False,
) -> PlotlyObject:
    """Build a line trace. `is_faint` suits a previous run, or one of many runs."""
    width = 1.2 if is_faint else 2.2
    return _build_trace("scatter", name, x=x, y=y) | {
        "mode": "lines+markers" if has_markers else "lines",
        "line": {"color": get_color(style), "dash": _get_cyclic(DASHES, style), "width": width},
        "marker": _build_marker(style, 8),
        "opacity": 0.45 if is_faint else 1,
    }


def build_reference_line(x: ArrayLike, y: ArrayLike, name: str = "") -> PlotlyObject:
    """Build a thin dashed trace for comparison, such as the diagonal."""
    return build_line(x, y, name) | {"line": _build_reference_stroke("dash")} | NO_HOVER


def build_scatter(
    x: ArrayLike,
    y: ArrayLike,
    name: str = "",
    style: int = 0,
    *,
    size: float = 8,
    is_hollow: bool = False,
) -> PlotlyObject:
    marker = _build_marker(style, size)
    if is_hollow:
        marker |= {"color": "white", "line": {"color": get_color(style), "width": 1.5}}
    return _build_trace("scatter", name, x=x, y=y) | {"mode": "markers", "marker": marker}


def build_intervals(
    positions: ArrayLike,
    values: ArrayLike,
    low: ArrayLike,
    high: ArrayLike,
    name: str = "",
    style: int = 0,
    *,
    is_horizontal: bool = False,
) -> PlotlyObject:
    """Build markers at `values` with error bars from `low` to `high`."""
    error_bars = build_error_bars(values, low, high, get_color(style))
    if is_horizontal:
        trace = build_scatter(values, positions, name, style, size=11)
        return trace | {"error_x": error_bars} | _build_hover("%{x}", name)
    return build_scatter(positions, values, name, style, size=9) | {"error_y": error_bars}


def build_error_bars(
    values: ArrayLike, low: ArrayLike, high: ArrayLike, color: str
) -> PlotlyObject:
    """Build a trace's `error_x` or `error_y`."""
    lengths = {"array": np.subtract(high, values), "arrayminus": np.subtract(values, low)}
    return lengths | {"color": color, "thickness": 1.5, "width": 4}


def build_band(
    x: ArrayLike, low: ArrayLike, high: ArrayLike, name: str = "", style: int = 0
) -> PlotlyObject:
    """Build a shaded range. Pass it to `build_figure` before the line that it surrounds."""
    outline_x, outline_y = np.append(x, np.flip(x)), np.append(high, np.flip(low))
    return _build_trace("scatter", name, x=outline_x, y=outline_y) | {
        "mode": "none",
        "fill": "toself",
        "fillcolor": get_color(style, 0.16),
        **NO_HOVER,
    }


def build_bars(
    positions: ArrayLike,
    values: ArrayLike,
    name: str = "",
    style: int = 0,
    *,
    is_horizontal: bool = False,
) -> PlotlyObject:
    pattern = {
        "shape": _get_cyclic(HATCH_PATTERNS, style),
        "fillmode": "overlay",
        "fgcolor": "white",
        "solidity": 0.2,
    }
    marker = {"color": get_color(style), "pattern": pattern}
    if is_horizontal:
        trace = _build_trace("bar", name, x=values, y=positions, orientation="h", marker=marker)
        return trace | _build_hover("%{x}", name)
    return _build_trace("bar", name, x=positions, y=values, marker=marker)


def build_histogram(
    edges: ArrayLike, counts: ArrayLike, name: str = "", style: int = 0
) -> PlotlyObject:
    """Build bars from bin edges and counts, as `numpy.histogram` returns them."""
    widths = np.diff(edges)
    centers = np.asarray(edges)[:-1] + widths / 2
    return build_bars(centers, counts, name, style) | {"width": 0.94 * widths}


def build_heatmap(
    z: ArrayLike,
    x: ArrayLike | None = None,
    y: ArrayLike | None = None,
    *,
    text: Sequence[Sequence[str]] | None = None,
    limits: tuple[float, float] | None = None,
    is_diverging: bool = False,
) -> PlotlyObject:
    """Build a heatmap of `z`, shape (y, x). Cells display `text`; without it, a color bar does."""
    trace = {
        "type": "heatmap",
        "z": z,
        "x": x,
        "y": y,
        "hoverongaps": False,
        "colorscale": DIVERGING_SCALE if is_diverging else SEQUENTIAL_SCALE,
        "colorbar": {"thickness": 10, "outlinewidth": 0, "xpad": 4, "ypad": 0},
    }
    if limits is not None:
        trace |= {"zmin": limits[0], "zmax": limits[1]}
    elif is_diverging:
        trace["zmid"] = 0
    if text is None:
        return trace | {"hovertemplate": PlotlyTemplate("%{z:,.3~r}<extra></extra>")}
    cell_labels = {"text": text, "texttemplate": PlotlyTemplate("%{text}"), "hoverinfo": "text"}
    layout = {"showscale": False, "xgap": 2, "ygap": 2, "textfont": {"size": 12}}
    return trace | cell_labels | layout


def build_decision_surface(
    x: ArrayLike, y: ArrayLike, probabilities: ArrayLike, threshold: float = 0.5
) -> list[PlotlyObject]:
    """Build a heatmap of `probabilities`, shape (y, x), and a contour line at `threshold`.

    The colors run from that of style 1 at probability 0 to that of style 0 at probability 1.
    """
    heatmap = build_heatmap(probabilities, x, y, limits=(0, 1))
    heatmap["colorbar"] |= {"tickformat": ".0%"}
    boundary = {
        "type": "contour",
        "contours": {"start": threshold, "end": threshold, "size": 1, "coloring": "none"},
        "line": {"color": TEXT_COLOR, "width": 1.5},
        "hoverinfo": "skip",
        "showlegend": False,
    }
    return [
        heatmap | {"zsmooth": "fast", "colorscale": BACKGROUND_SCALE},
        boundary | {"x": x, "y": y, "z": probabilities},
    ]


def build_vertical_line(x: float, label: str = "", *, dash: str = "dash") -> PlotlyObject:
    position = {"xref": "x", "x0": x, "x1": x, "yref": "paper", "y0": 0, "y1": 1}
    return _build_line_shape(label, dash, "center") | position


def build_horizontal_line(y: float, label: str = "", *, dash: str = "dash") -> PlotlyObject:
    position = {"xref": "paper", "x0": 0, "x1": 1, "yref": "y", "y0": y, "y1": y}
    return _build_line_shape(label, dash, "right") | position


def build_annotation(x: float, y: float, text: str) -> PlotlyObject:
    """Build text just above a point, for the `annotations` list of `build_figure`."""
    font = {"color": TEXT_COLOR, "size": 13, "weight": 600}
    appearance = {"font": font, "bgcolor": "white", "borderpad": 0}
    return {"x": x, "y": y, "text": text, "showarrow": False, "yshift": 19} | appearance


def build_name_hover(names: Sequence[str]) -> PlotlyObject:
    """Build tooltips for a horizontal trace, with the `names` that its axis truncates."""
    return {
        "hovertext": [truncate_middle(name, 80) for name in names],
        "hovertemplate": PlotlyTemplate("<b>%{hovertext}</b><br>%{x}<extra></extra>"),
    }


def get_color(style: int, opacity: float = 1) -> str:
    red, green, blue = bytes.fromhex(_get_cyclic(COLORS, style)[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def _get_cyclic(values: Sequence[str], index: int) -> str:
    return values[index % len(values)]


def _build_trace(trace_type: str, name: str, **attributes: Any) -> PlotlyObject:
    legend_entry = {"name": truncate_middle(name, 44), "showlegend": bool(name)}
    return {"type": trace_type} | legend_entry | _build_hover("%{x}, %{y}", name) | attributes


def _build_hover(template: str, name: str) -> PlotlyObject:
    heading = "<b>%{fullData.name}</b><br>" if name else ""
    return {"hovertemplate": PlotlyTemplate(f"{heading}{template}<extra></extra>")}


def _build_marker(style: int, size: float) -> PlotlyObject:
    # Each time the colors repeat, the symbols shift by one, so that the pairs remain distinct.
    symbol = _get_cyclic(MARKERS, style + style // len(COLORS))
    outline = {"color": "white", "width": 0.8}
    return {"color": get_color(style), "symbol": symbol, "size": size, "line": outline}


def _build_reference_stroke(dash: str) -> PlotlyObject:
    return {"color": MUTED_COLOR, "width": 1.3, "dash": dash}


def _build_line_shape(text: str, dash: str, x_anchor: str) -> PlotlyObject:
    font = {"color": TEXT_COLOR, "shadow": ", ".join(["0 0 3px white"] * 4)}  # legible over a trace
    label = {"text": text, "textposition": "end", "textangle": 0, "font": font}
    anchors = {"xanchor": x_anchor, "yanchor": "bottom"}
    return {"type": "line", "line": _build_reference_stroke(dash), "label": label | anchors}
