"""Command output: results go to stdout, and notices and progress to stderr."""

import io
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from ganeum.i18n import _
from ganeum.options.commands import ResultCommandOptions
from ganeum.runtime.progress import ProgressEvent, ProgressListener

if TYPE_CHECKING:
    from ganeum.runtime.results import Result

LOG_INTERVAL_SECONDS = 5.0  # between progress lines, when stderr is not a terminal


def validate_result_paths(
    options: ResultCommandOptions, source: Path | None, model_path: Path | None = None
) -> None:
    """Refuse an unusable report or model path now, before the work."""
    from ganeum.options.output_paths import validate_output_paths
    from ganeum.runtime.output_kinds import MODEL_FILE, REPORT_FILE

    outputs = [(model_path, MODEL_FILE), (options.report_path, REPORT_FILE)]
    validate_output_paths(outputs, [source], force=options.force)


def output_result(result: Result, options: ResultCommandOptions, notes: Iterable[str] = ()) -> None:
    """Print `result`, then write its report, so that a failed write does not lose the result.

    `notes` are printed as notices only with JSON, because the text summary includes them.
    """

    def save_report() -> None:
        if options.report_path is not None:
            result.save_report(options.report_path, options.force)
            print_notice(_('Wrote the report "{path}".').format(path=options.report_path))

    with save_after_printing(save_report):
        if options.is_json:
            for note in notes:
                print_notice(note)
        print_result(result, is_json=options.is_json)


@contextmanager
def save_after_printing(save_file: Callable[[], None]) -> Iterator[None]:
    """Call `save_file` after the block, even if a reader such as `head` has closed the pipe."""
    try:
        yield
    except OSError:
        save_file()
        raise
    save_file()


def print_result(result: Result, *, is_json: bool) -> None:
    if is_json:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")  # JSON is UTF-8 on any console.
        print(result.to_json())
    elif sys.stdout.isatty():
        from rich.console import Console

        from ganeum.reporting.display import build_summary
        from ganeum.reporting.terminal import print_document

        print_document(build_summary(result), Console())
    else:
        print(result)


def print_notice(text: str) -> None:
    from ganeum.reporting.terminal import escape_control_characters

    print(escape_control_characters(text), file=sys.stderr)


@contextmanager
def track_progress() -> Iterator[ProgressListener]:
    """Yield a listener that displays a transient bar on a terminal, and logs lines otherwise."""
    if not sys.stderr.isatty():
        yield _create_progress_logger()
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    from ganeum.reporting.terminal import escape_control_characters

    label_column = TextColumn("{task.description}", markup=False)
    columns = (label_column, BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task_id = bar.add_task("", total=None, visible=False)

        def update_bar(event: ProgressEvent) -> None:
            bar.tasks[0].total = event.total  # `update` ignores total=None.
            description = escape_control_characters(event.stage)
            bar.update(task_id, description=description, completed=event.completed, visible=True)

        yield update_bar


def _create_progress_logger() -> ProgressListener:
    """Log a stage without a total once, and other progress every `LOG_INTERVAL_SECONDS`."""
    last_log_time = time.monotonic()
    logged_stages: set[str] = set()

    def log_progress(event: ProgressEvent) -> None:
        nonlocal last_log_time
        if event.total is None and event.stage not in logged_stages:
            logged_stages.add(event.stage)
            print_notice(event.stage)
        elif event.total and time.monotonic() - last_log_time > LOG_INTERVAL_SECONDS:
            last_log_time = time.monotonic()
            print_notice(f"{event.stage}: {event.completed:,} / {event.total:,}")

    return log_progress
