"""Terminal rendering of a document with Rich. Charts and other HTML-only blocks are skipped."""

import io
import re

from rich import box
from rich.columns import Columns
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from ganeum.reporting.document import (
    Block,
    BulletList,
    Document,
    Heading,
    Paragraph,
    SideBySide,
    TableBlock,
    Tone,
)

TONE_STYLES: dict[Tone, str] = {
    "plain": "",
    "strong": "bold",
    "muted": "dim",
    "success": "bold green",
    "warning": "yellow",
}
MAX_WIDTH = 100
# Escape sequences, line breaks and bidirectional overrides could forge or hide a line of output.
CONTROL_CHARACTERS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def escape_control_characters(text: str) -> str:
    """Replace each character that a terminal would interpret with its Python escape sequence."""
    return CONTROL_CHARACTERS.sub(lambda match: ascii(match[0])[1:-1], text)


def print_document(document: Document, console: Console) -> None:
    """Print `document`, with a blank line before each heading and around each table."""
    console.width = min(console.width, MAX_WIDTH) if console.is_terminal else MAX_WIDTH
    console.print(_render_text(document.title, "bold"))
    follows_table = False
    for block in document.blocks:
        if (renderable := _render_block(block)) is None:
            continue
        is_table = isinstance(block, TableBlock | SideBySide)
        if is_table or follows_table or isinstance(block, Heading):
            console.line()
        console.print(renderable)
        follows_table = is_table


def format_document(document: Document) -> str:
    """Return `document` as plain text without trailing whitespace."""
    buffer = io.StringIO()
    print_document(document, Console(file=buffer, force_terminal=False, force_jupyter=False))
    return "\n".join(line.rstrip() for line in buffer.getvalue().splitlines())


def _render_text(text: str, style: str = "") -> Text:
    return Text(escape_control_characters(text), style)


def _render_block(block: Block) -> RenderableType | None:
    match block:
        case Heading(text):
            return _render_text(text, "bold")
        case Paragraph(text, tone):
            return _render_text(text, TONE_STYLES[tone])
        case BulletList(items, tone) if items:
            grid = Table.grid(padding=(0, 1))
            grid.add_column()
            grid.add_column(overflow="fold")
            bullet = "!" if tone == "warning" else "-"
            for item in items:
                grid.add_row(bullet, _render_text(item, TONE_STYLES[tone]))
            return grid
        case TableBlock():
            return _render_table(block)
        case SideBySide(blocks):
            children = [child for child in map(_render_block, blocks) if child is not None]
            return Columns(children, padding=(1, 4)) if children else None
    return None


def _render_table(block: TableBlock) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    if block.caption:
        table.title, table.title_justify = _render_text(block.caption, "italic"), "left"
    for column_index, name in enumerate(block.header):
        is_left = column_index == 0 or column_index in block.left_aligned_columns
        table.add_column(
            _render_text(name), justify="left" if is_left else "right", overflow="fold"
        )
    highlighted_cells = set(block.highlighted_cells)
    for row_index, row in enumerate(block.rows):
        cells = (
            _render_text(cell, "bold" if (row_index, column_index) in highlighted_cells else "")
            for column_index, cell in enumerate(row)
        )
        table.add_row(*cells)
    return table
