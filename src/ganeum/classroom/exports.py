"""A class's attempts as a table for CSV and xlsx export."""

from collections import Counter, defaultdict
from functools import cache

import polars as pl

from ganeum.classroom.library import LessonLibrary
from ganeum.classroom.markup import strip_markdown
from ganeum.classroom.store import AnswerStore
from ganeum.i18n import _

MAX_PROMPT_LENGTH = 1000  # characters


def build_answer_table(store: AnswerStore, class_id: int, library: LessonLibrary) -> pl.DataFrame:
    """Return one row for each attempt. A student without attempts has one row, with a nickname."""

    @cache
    def find_prompt(lesson_name: str, exercise_name: str) -> str | None:
        lesson = library.find_lesson(lesson_name)
        exercise = lesson.exercises.get(exercise_name) if lesson else None
        return strip_markdown(exercise.prompt)[:MAX_PROMPT_LENGTH] if exercise else None

    # Students' text is categorical because the table writers never convert a category to a number.
    schema = {
        _("Nickname"): pl.Categorical,
        _("Lesson"): pl.String,
        _("Exercise"): pl.String,
        _("Question text"): pl.String,
        _("Attempt"): pl.Int64,
        _("Answer given"): pl.Categorical,
        _("Right (1 or 0)"): pl.Int64,
        _("Detail"): pl.Categorical,
        _("Test accuracy"): pl.Float64,
        _("Time (UTC)"): pl.String,
    }
    rows_by_student: dict[int, list[tuple[object, ...]]] = defaultdict(list)
    attempt_counts: Counter[tuple[int, str, str]] = Counter()
    for attempt in store.list_class_attempts(class_id):
        answer = attempt.answer
        key = (attempt.student_id, attempt.lesson_name, attempt.exercise_name)
        attempt_counts[key] += 1
        rows_by_student[attempt.student_id].append(
            (
                attempt.lesson_name,
                attempt.exercise_name,
                find_prompt(attempt.lesson_name, attempt.exercise_name),
                attempt_counts[key],
                answer.text,
                None if answer.is_correct is None else int(answer.is_correct),
                answer.note or None,
                answer.score,
                attempt.timestamp,
            )
        )
    empty_row = (None,) * (len(schema) - 1)
    rows = [
        (student.nickname, *row)
        for student in store.list_students(class_id)
        for row in rows_by_student.get(student.id, [empty_row])
    ]
    return pl.DataFrame(rows, schema, orient="row")
