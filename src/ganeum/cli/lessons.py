"""The command group `lessons`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from ganeum.cli.builder import build_command
from ganeum.cli.output import print_notice, track_progress
from ganeum.i18n import _, ngettext
from ganeum.options.commands import CheckLessonsOptions, CopyLessonsOptions

if TYPE_CHECKING:
    from ganeum.classroom.library import LessonLibrary


def build_lessons_group() -> click.Group:
    copy_description = _("Write the built-in lessons, in one language, to a directory.")
    check_description = _("Check lesson files, and print each computed answer.")
    commands = [
        build_command("copy", copy_description, run_copy, CopyLessonsOptions),
        build_command("check", check_description, run_check, CheckLessonsOptions),
    ]
    description = _("Copy the lessons to edit them, and check your own.")
    return click.Group("lessons", commands, help=description)


def run_copy(options: CopyLessonsOptions) -> None:
    from ganeum.classroom.library import copy_lessons

    for path in copy_lessons(options.output_directory, options.force):
        print_notice(_('Wrote "{path}".').format(path=path))
    message = _('Teach them with: ganeum serve --classroom --lessons "{path}"')
    print_notice(message.format(path=options.output_directory))


def run_check(options: CheckLessonsOptions) -> None:
    from ganeum.classroom.grading import format_expected_number
    from ganeum.classroom.lesson import NumberExercise
    from ganeum.reporting.terminal import escape_control_characters

    for lesson in load_validated_library(options.path).list_translations():
        exercise_count = len(lesson.exercises)
        message = ngettext(
            '"{title}" is in order: {count} exercise.',
            '"{title}" is in order: {count} exercises.',
            exercise_count,
        )
        print(escape_control_characters(message.format(title=lesson.title, count=exercise_count)))
        for name, exercise in lesson.exercises.items():
            if isinstance(exercise, NumberExercise):
                print(f"  {name}: {format_expected_number(exercise)}")


def load_validated_library(path: Path) -> LessonLibrary:
    """Load the lessons at `path`, and raise UserError if one of their computed answers fails."""
    from ganeum.classroom.library import load_library
    from ganeum.classroom.validation import validate_library

    library = load_library(path)
    with track_progress() as progress:
        validate_library(library, progress)
    return library
