"""An SVG diagram of a network: weights as edge widths, and hidden units' outputs as images."""

import base64
import struct
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from ganeum.i18n.numbers import format_number
from ganeum.i18n.text import truncate_middle
from ganeum.reporting.charts import SEQUENTIAL_SCALE
from ganeum.runtime.arrays import FloatArray, IntArray
from ganeum.training.single import SingleRunResult
from ganeum.training.surfaces import DecisionSurface
from ganeum.web.responses import render_template

# Lengths are in SVG user units.
WIDTH, HEIGHT, TOP_MARGIN = 420, 410, 26
INPUT_X, HIDDEN_X, OUTPUT_X = 118, 244, 368
INPUT_LABEL_X = INPUT_X - 44  # above the input names
MAX_UNIT_SIZE, UNIT_GAP, MAX_EDGE_WIDTH = 76, 7, 7
# A larger layer shows the nodes with the largest weights.
MAX_INPUT_COUNT, MAX_UNIT_COUNT, MAX_OUTPUT_COUNT = 12, 8, 8

type Point = tuple[float, float]


@dataclass(frozen=True)
class DiagramNode:
    name: str
    label: str  # the truncated name
    y: float


@dataclass(frozen=True)
class DiagramEdge:
    path: str
    width: float
    is_negative: bool
    title: str


@dataclass(frozen=True)
class DiagramUnit:
    number: int
    y: float
    image_url: str | None
    edges: list[DiagramEdge]


@dataclass(frozen=True)
class DiagramLayer:
    nodes: Sequence[DiagramNode | DiagramUnit]
    size: int  # including the nodes that are not shown
    x: float
    label_x: float


def render_network(result: SingleRunResult, surface: DecisionSurface | None) -> str:
    """Without a `surface`, the hidden units have no images."""
    hidden_weights, output_weights = (  # (inputs, hidden), (hidden, outputs)
        np.clip(np.nan_to_num(weights), -1e30, 1e30)
        for weights in (result.weights.hidden_weights, result.weights.output_weights)
    )
    input_indices = _select_largest_rows(hidden_weights, MAX_INPUT_COUNT)
    unit_indices = _select_largest_rows(output_weights, MAX_UNIT_COUNT)
    output_indices = _select_largest_rows(output_weights.T, MAX_OUTPUT_COUNT)
    output_names = _list_output_names(result)
    inputs = _build_nodes([result.input_names[index] for index in input_indices], max_width=17)
    outputs = _build_nodes([output_names[index] for index in output_indices], max_width=15)
    unit_size = min(MAX_UNIT_SIZE, (HEIGHT - TOP_MARGIN) / len(unit_indices) - UNIT_GAP)
    # Initial weights are below 1, so this floor makes edges start thin and widen in training.
    max_weight = max(np.abs(hidden_weights).max(), np.abs(output_weights).max(), 3)
    is_sigmoid = result.plan.method.recipe == "classic"

    def build_edge(start: Point, end: Point, weight: float, name: str) -> DiagramEdge:
        (x0, y0), (x1, y1) = start, end
        middle = (x0 + x1) / 2
        path = f"M{x0:.0f} {y0:.0f}C{middle:.0f} {y0:.0f} {middle:.0f} {y1:.0f} {x1:.0f} {y1:.0f}"
        width = round(0.5 + MAX_EDGE_WIDTH * float(abs(weight) / max_weight), 1)
        return DiagramEdge(path, width, bool(weight < 0), f"{name}: {format_number(float(weight))}")

    def build_unit(index: int, y: float) -> DiagramUnit:
        left, right = (HIDDEN_X - unit_size / 2, y), (HIDDEN_X + unit_size / 2, y)
        edges = [
            build_edge((INPUT_X, node.y), left, weight, f"{node.name} → {index + 1}")
            for node, weight in zip(inputs, hidden_weights[input_indices, index], strict=True)
        ] + [
            build_edge(right, (OUTPUT_X, node.y), weight, f"{index + 1} → {node.name}")
            for node, weight in zip(outputs, output_weights[index, output_indices], strict=True)
        ]
        image_url = _encode_image(surface.hidden_outputs[index], is_sigmoid) if surface else None
        return DiagramUnit(index + 1, y, image_url, edges)

    y_positions = _compute_y_positions(len(unit_indices))
    units = list(map(build_unit, unit_indices.tolist(), y_positions, strict=True))
    return render_template(
        "dashboard/network_diagram.html",
        inputs=DiagramLayer(inputs, len(hidden_weights), INPUT_X, INPUT_LABEL_X),
        hidden=DiagramLayer(units, len(output_weights), HIDDEN_X, HIDDEN_X),
        outputs=DiagramLayer(outputs, output_weights.shape[1], OUTPUT_X, OUTPUT_X),
        unit_size=unit_size,
        width=WIDTH,
        height=HEIGHT,
    )


def _list_output_names(result: SingleRunResult) -> Sequence[str]:
    target, output_count = result.plan.problem.target, result.weights.output_weights.shape[1]
    names = target.labels if output_count > 1 else [target.positive or target.name]
    # A bare numeric label such as "1" would look like a count.
    return [f"{target.name} = {name}" for name in names] if target.has_numeric_labels else names


def _select_largest_rows(weights: FloatArray, max_count: int) -> IntArray:
    """Return the sorted indices of the rows with the largest absolute weights."""
    return np.sort(np.argsort(-np.abs(weights).max(axis=1), kind="stable")[:max_count])


def _compute_y_positions(node_count: int) -> list[float]:
    spacing = min((HEIGHT - TOP_MARGIN) / node_count, 1.6 * MAX_UNIT_SIZE)
    center = (HEIGHT + TOP_MARGIN) / 2
    return [round(center + spacing * (index - (node_count - 1) / 2)) for index in range(node_count)]


def _build_nodes(names: list[str], max_width: int) -> list[DiagramNode]:
    return [
        DiagramNode(name, truncate_middle(name, max_width), y)
        for name, y in zip(names, _compute_y_positions(len(names)), strict=True)
    ]


def _encode_image(activations: FloatArray, is_sigmoid: bool) -> str:
    """Return a unit's (y, x) activations as the data URL of an indexed PNG, dark where high."""
    activations = np.nan_to_num(activations)
    max_activation = 1 if is_sigmoid else activations.max() or 1
    pixels = (255 * np.clip(activations[::-1] / max_activation, 0, 1)).astype(np.uint8)
    scanlines = np.pad(pixels, ((0, 0), (1, 0)))  # Each starts with filter type 0, "none".
    chunks = {
        b"IHDR": struct.pack(">IIBBBBB", *pixels.shape[::-1], 8, 3, 0, 0, 0),
        b"PLTE": _build_palette(),
        b"IDAT": zlib.compress(scanlines.tobytes()),
        b"IEND": b"",
    }
    png = b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(body)) + name + body + struct.pack(">I", zlib.crc32(name + body))
        for name, body in chunks.items()
    )
    return "data:image/png;base64," + base64.b64encode(png).decode()


@cache
def _build_palette() -> bytes:
    """Interpolate the charts' sequential scale to 256 RGB entries."""
    stops = [stop for stop, _color in SEQUENTIAL_SCALE]
    channels = np.array([list(bytes.fromhex(color[1:])) for _stop, color in SEQUENTIAL_SCALE]).T
    ramps = [np.interp(np.linspace(0, 1, 256), stops, channel) for channel in channels]
    return np.column_stack(ramps).astype(np.uint8).tobytes()
