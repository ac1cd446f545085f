"""Validating the runs of lessons, so that an error is reported before a class starts."""

from ganeum.classroom.grading import compute_expected_number
from ganeum.classroom.lesson import (
    BoardExercise,
    EmbeddedTool,
    LessonPart,
    NumberExercise,
    PythonCell,
)
from ganeum.classroom.library import LessonLibrary
from ganeum.classroom.runs import compute_document, compute_split_accuracy, validate_settings
from ganeum.datasets.examples import example
from ganeum.i18n import _
from ganeum.runtime.progress import ProgressEvent, ProgressListener, ignore_progress


def validate_library(library: LessonLibrary, progress: ProgressListener = ignore_progress) -> None:
    """Parse every embedded tool's settings and compute every exercise's run."""
    parts = [part for lesson in library.list_translations() for part in lesson.parts]
    for index, part in enumerate(parts):
        progress(ProgressEvent(_("Checking the lessons"), index, len(parts)))
        _validate_part(part)


def _validate_part(part: LessonPart) -> None:
    match part:
        case EmbeddedTool(run=run):
            validate_settings(run)
        case NumberExercise():
            compute_expected_number(part)
        case BoardExercise(run=run):
            compute_split_accuracy(run, split_seed=0)
        case PythonCell(table_name=table_name, run=run):
            if run is not None:
                compute_document(run)
            if table_name is not None:
                with part.location.annotate_errors():
                    example(table_name)
