"""The document model: a sequence of blocks that the terminal and HTML renderers both accept.

Every string in a block is plain text, which the renderer escapes. The terminal renders headings,
paragraphs, bullet lists, tables and `SideBySide`, and skips the other blocks.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from ganeum.runtime.arrays import FloatArray, IntArray

type Tone = Literal["plain", "strong", "muted", "success", "warning"]


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Paragraph:
    text: str
    tone: Tone = "plain"


@dataclass(frozen=True)
class BulletList:
    items: Sequence[str]
    tone: Tone = "plain"


@dataclass(frozen=True)
class TableBlock:
    """A table whose first column holds the row headers. Other columns align right by default."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    caption: str = ""
    highlighted_cells: Sequence[tuple[int, int]] = ()  # (row index, column index)
    left_aligned_columns: Sequence[int] = ()


@dataclass(frozen=True)
class Chart:
    """A Plotly figure as plain data. `description` is its caption."""

    title: str
    figure: Mapping[str, Any]
    description: str = ""


@dataclass(frozen=True)
class SideBySide:
    """Blocks that share a row if the width allows, and wrap otherwise."""

    blocks: Sequence[Block]


@dataclass(frozen=True)
class Tile:
    """One key value in large type."""

    label: str
    value: str
    note: str = ""
    tone: Tone = "plain"


@dataclass(frozen=True)
class TileRow:
    tiles: Sequence[Tile]


@dataclass(frozen=True)
class Callout:
    """Blocks in a titled, tinted box."""

    title: str
    blocks: Sequence[Block]
    tone: Tone = "plain"


@dataclass(frozen=True)
class Collapsible:
    """Blocks that are hidden until the reader expands `title`."""

    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class CodeBlock:
    text: str


@dataclass(frozen=True)
class ThresholdExplorer:
    """A binary confusion matrix with a threshold slider and editable costs.

    `counts` has shape (threshold, actual, predicted), with the negative label at index 0. The
    slider starts at the entry of `thresholds` that is nearest to `threshold`.
    """

    labels: Sequence[str]  # negative, positive
    thresholds: Sequence[float] | FloatArray  # ascending
    counts: Sequence[Sequence[Sequence[int]]] | IntArray
    threshold: float = 0.5
    cost_fp: float = 1.0
    cost_fn: float = 1.0
    caption: str = ""


type TextBlock = Heading | Paragraph | BulletList | TableBlock | SideBySide
type Block = TextBlock | Chart | TileRow | Callout | Collapsible | CodeBlock | ThresholdExplorer


@dataclass(frozen=True)
class Document:
    """In HTML, each top-level `Heading` starts a section."""

    title: str
    blocks: Sequence[Block]
    subtitle: str = ""
