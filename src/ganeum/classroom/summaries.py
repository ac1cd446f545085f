"""Attempts grouped by exercise and by student, for the lesson pages and the teacher's page."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from ganeum.classroom.lesson import Exercise, Lesson, PythonCell
from ganeum.classroom.store import Attempt, Student

# "correct" is at the first attempt and "corrected" at a later one; "ungraded" has no verdict.
type AnswerStatus = Literal["unanswered", "ungraded", "correct", "corrected", "incorrect"]


@dataclass(frozen=True)
class ExerciseSummary:
    """One exercise, with the attempts of each student who has answered it."""

    exercise: Exercise
    attempts_by_student: dict[Student, list[Attempt]]

    @property
    def first_attempt_correct_count(self) -> int:
        statuses = map(get_answer_status, self.attempts_by_student.values())
        return sum(status == "correct" for status in statuses)

    @property
    def first_answer_counts(self) -> Counter[str]:
        """Only first attempts are counted, because later ones can follow the worked answer."""
        return Counter(attempts[0].answer.text for attempts in self.attempts_by_student.values())


def get_answer_status(attempts: Sequence[Attempt]) -> AnswerStatus:
    """Classify one student's attempts at one exercise, which are ordered oldest first."""
    if not attempts:
        return "unanswered"
    if attempts[0].answer.is_correct:
        return "correct"
    for attempt in reversed(attempts):
        if attempt.answer.is_correct is not None:
            return "corrected" if attempt.answer.is_correct else "incorrect"
    return "ungraded"


def group_by_exercise(lesson: Lesson, attempts: Iterable[Attempt]) -> dict[str, list[Attempt]]:
    """Omit attempts at exercises that are no longer in `lesson`. Exports still include them."""
    groups: dict[str, list[Attempt]] = {name: [] for name in lesson.exercises}
    for attempt in attempts:
        if attempt.lesson_name == lesson.name and attempt.exercise_name in groups:
            groups[attempt.exercise_name].append(attempt)
    return groups


def summarize_exercises(
    lesson: Lesson, students: Sequence[Student], attempts: Iterable[Attempt]
) -> list[ExerciseSummary]:
    """Return one summary for each exercise of `lesson`, in the order of `students` within each."""
    groups = group_by_exercise(lesson, attempts)
    summaries = []
    for name, exercise in lesson.exercises.items():
        by_id = defaultdict(list)
        for attempt in groups[name]:
            by_id[attempt.student_id].append(attempt)
        by_student = {student: by_id[student.id] for student in students if student.id in by_id}
        summaries.append(ExerciseSummary(exercise, by_student))
    return summaries


def extract_edited_lines(cell: PythonCell, code: str) -> str:
    """Return the lines of a student's `code` that are not in the cell's starter code."""
    starter_lines = set(cell.code.splitlines())
    return "\n".join(line.strip() for line in code.splitlines() if line not in starter_lines)
