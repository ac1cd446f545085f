"""The layout that every lab's report and summary share."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from ganeum.i18n import _
from ganeum.labs.experiment import LabResult
from ganeum.labs.registry import LABS
from ganeum.options.reproduction import format_command
from ganeum.reporting.document import (
    Block,
    BulletList,
    Chart,
    CodeBlock,
    Collapsible,
    Document,
    Heading,
    Paragraph,
    TableBlock,
)
from ganeum.runtime.version import VERSION

REPRODUCTION_BLOCK_COUNT = 2  # at the end of a report: a sentence and the command


def build_lab_document(
    result: LabResult[Any], *blocks: Block, tables: Sequence[TableBlock] = ()
) -> Document:
    """Add the notes after the first section, then `tables` collapsed and the repeat command."""
    settings = result.settings
    lab = next(lab for lab in LABS.values() if isinstance(settings, lab.settings_type))
    first_section, *other_sections = _split_sections(blocks)
    introduction = _("To repeat this with ganeum {version}:").format(version=VERSION)
    return Document(
        lab.title(),
        [
            *first_section,
            *([BulletList(result.notes, "muted")] if result.notes else []),
            *chain.from_iterable(other_sections),
            *([Collapsible(_("The figures"), tables)] if tables else []),
            Paragraph(introduction, "muted"),
            CodeBlock(format_command(f"lab {lab.name}", result.source_name, settings).redacted),
        ],
        lab.experiments[settings.experiment].label(),
    )


def derive_summary_builder[R](build_report: Callable[[R], Document]) -> Callable[[R], Document]:
    """Return a `build_summary` that reduces the report to what a terminal can show.

    It expands the collapsed tables, and drops the repeat command and each later section that only
    describes charts, which is one without a bullet list.
    """

    def build_summary(result: R) -> Document:
        report = build_report(result)
        blocks = report.blocks[:-REPRODUCTION_BLOCK_COUNT]
        first_section, *other_sections = _split_sections(blocks)
        text_sections = (
            section
            for section in other_sections
            if any(isinstance(block, BulletList) for block in section)
        )
        tables = (block.blocks for block in blocks if isinstance(block, Collapsible))
        return replace(report, blocks=list(chain(first_section, *text_sections, *tables)))

    return build_summary


def append_draw_count(chart: Chart, result: LabResult[Any]) -> Chart:
    """Add to the chart's caption the number of draws that it is based on."""
    if result.is_complete:
        message = _("Draws: {total:,}.")
    else:
        message = _("Draws so far: {done:,} of {total:,}. The figures will still move.")
    sentence = message.format(done=result.completed_count, total=result.total_count)
    return replace(chart, description=f"{chart.description} {sentence}".strip())


def _split_sections(blocks: Sequence[Block]) -> list[list[Block]]:
    sections: list[list[Block]] = [[]]
    for block in blocks:
        if isinstance(block, Heading):
            sections.append([])
        sections[-1].append(block)
    return sections
