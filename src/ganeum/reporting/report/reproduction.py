"""The report's subtitle, and its section on how the table was read and how to repeat the run."""

from collections.abc import Iterator

from ganeum.evaluation.results import EvaluationResult, ScoredResult
from ganeum.i18n import _, ngettext
from ganeum.options.reading import COLUMN_KINDS
from ganeum.reporting.document import (
    Block,
    BulletList,
    CodeBlock,
    Collapsible,
    Heading,
    Paragraph,
    TableBlock,
)
from ganeum.reporting.formatting import truncate_name


def format_subtitle(result: ScoredResult) -> str:
    row_template = ngettext("{count} row", "{count} rows", result.rows)
    parts = [result.source_name, row_template.format(count=f"{result.rows:,}")]
    if isinstance(result, EvaluationResult):
        used_count = sum(column.is_used for column in result.columns)
        template = _("{used} of {count} columns used")
        parts.append(template.format(used=f"{used_count:,}", count=f"{len(result.columns):,}"))
    if result.positive is not None:
        parts.append(_('positive label "{label}"').format(label=truncate_name(result.positive)))
    elif result.labels is not None:
        parts.append(_("{count} labels").format(count=len(result.labels)))
    return " · ".join(filter(None, parts))


def build_reproduction_section(result: ScoredResult) -> Iterator[Block]:
    yield Heading(_("Reproduce this report"))
    yield BulletList(result.notes)
    if isinstance(result, EvaluationResult):
        yield Collapsible(_("How each column was read"), [_build_column_table(result)])
        template = _("Made by ganeum {version} with seed {seed}.")
        provenance = template.format(version=result.version, seed=result.seed)
    else:
        provenance = _("Made by ganeum {version}.").format(version=result.version)
    yield CodeBlock(result.command)
    yield Paragraph(provenance + " " + _("This report holds no rows of the table."), "muted")


def _build_column_table(result: EvaluationResult) -> TableBlock:
    rows = [
        [
            column.name,
            COLUMN_KINDS.format_label(column.kind),
            _("used") if column.is_used else _("left out"),
        ]
        for column in result.columns
    ]
    header = [_("Column"), _("Read as"), _("In the model")]
    return TableBlock(header, rows, left_aligned_columns=[1, 2])
