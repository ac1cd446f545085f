"""Streaming output of predictions as CSV or JSON, and the messages that follow it."""

import json
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ganeum.i18n import _, ngettext
from ganeum.i18n.text import format_list, truncate_end
from ganeum.inference.model import Model
from ganeum.inference.prediction_block import PredictionBlock
from ganeum.reporting.terminal import CONTROL_CHARACTERS, escape_control_characters
from ganeum.runtime.progress import ProgressEvent, ProgressListener, ignore_progress
from ganeum.tables.writers import OutputBlock, format_csv

MAX_NOTE_COUNT = 8
MAX_FLAG_LENGTH = 200


@dataclass
class PredictionSummary:
    """Counts and notes, accumulated while the blocks stream through `track_blocks`."""

    row_count: int = 0
    flagged_count: int = 0
    first_flag: str = ""
    notes: list[str] = field(default_factory=list)

    def track_blocks(
        self, blocks: Iterable[PredictionBlock], progress: ProgressListener = ignore_progress
    ) -> Iterator[OutputBlock]:
        """Yield the output rows of each block, and update the summary."""
        for block in blocks:
            output = block.to_output_block()
            self.notes += block.source.notes
            if self.row_count:
                progress(ProgressEvent(_("Predicting")))
            else:
                self._note_renamed_columns(block.source.column_names, output.frame.columns)
            flagged_indices = block.flags.is_not_null().arg_true()
            if len(flagged_indices) and not self.flagged_count:
                index = flagged_indices[0]
                self.first_flag = _("line {line} ({flag})").format(
                    line=block.source.line_numbers[index],
                    flag=truncate_end(block.flags[index], MAX_FLAG_LENGTH),
                )
            self.row_count += len(output.frame)
            self.flagged_count += len(flagged_indices)
            yield output

    def format_messages(self, output_path: Path | None) -> list[str]:
        messages = self.notes[:MAX_NOTE_COUNT]
        if self.flagged_count:
            template = ngettext(
                'Flagged {count:,} of {rows:,} rows in the column "flags": {first}.',
                'Flagged {count:,} of {rows:,} rows in the column "flags", from {first}.',
                self.flagged_count,
            )
            messages.append(
                template.format(
                    count=self.flagged_count, rows=self.row_count, first=self.first_flag
                )
            )
        if output_path is not None:
            template = ngettext(
                'Wrote {count:,} prediction to "{path}".',
                'Wrote {count:,} predictions to "{path}".',
                self.row_count,
            )
            messages.append(template.format(count=self.row_count, path=output_path))
        return messages

    def _note_renamed_columns(
        self, input_names: Sequence[str], output_names: Sequence[str]
    ) -> None:
        pairs = zip(input_names, output_names, strict=False)
        if new_names := [new_name for old_name, new_name in pairs if old_name != new_name]:
            template = _("Input columns with the names of added ones became {names}.")
            self.notes.append(template.format(names=format_list(new_names)))


def print_csv(blocks: Iterable[OutputBlock]) -> None:
    """Print `blocks` as one CSV table. Escape all control characters but tab and newline."""

    def escape_match(match: re.Match[str]) -> str:
        return match[0] if match[0] in "\t\n" else escape_control_characters(match[0])

    for index, (frame, _notations) in enumerate(blocks):
        text = format_csv(frame, include_header=index == 0)
        _write_stdout(CONTROL_CHARACTERS.sub(escape_match, text))


def print_json(
    model: Model, summary: PredictionSummary, blocks: Iterable[OutputBlock] | None = None
) -> None:
    """Print one JSON document. With `blocks`, its key `predictions` has an object for each row."""
    prefix = "{"
    if blocks is not None:
        for index, (frame, _notations) in enumerate(blocks):
            _write_stdout(("," if index else '{"predictions": [') + frame.write_json()[1:-1])
        prefix = "], "
    metadata = {  # The counts are complete only after `blocks` is exhausted.
        "task": model.target.task.family,
        "target": model.target.name,
        "labels": model.labels or None,
        "threshold": model.threshold,
        "rows": summary.row_count,
        "flagged": summary.flagged_count,
    }
    _write_stdout(prefix + json.dumps(metadata, ensure_ascii=False)[1:] + "\n")


def _write_stdout(text: str) -> None:
    """Write UTF-8 to a pipe or a file, whatever the console's code page, to lose no character."""
    if sys.stdout.isatty():
        sys.stdout.write(text)
    else:
        sys.stdout.buffer.write(text.encode())
    sys.stdout.flush()
