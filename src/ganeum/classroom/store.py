"""`AnswerStore`: reading and writing classes, students and answers.

Every column is read and written by name, so attribute names and their order are not part of the
file format. Answers are append-only: a later attempt never replaces an earlier one.
"""

import os
import sqlite3
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Self

from ganeum.classroom.credentials import generate_code, generate_token
from ganeum.classroom.database import AnswerDatabase
from ganeum.classroom.names import is_same_nickname
from ganeum.i18n import _
from ganeum.runtime.errors import UserError

MAX_STUDENT_COUNT = 500  # per class
MAX_ATTEMPT_COUNT = 100  # per student and exercise
MAX_POST_COUNT = 10  # per student and board


@dataclass(frozen=True, kw_only=True)
class SchoolClass:
    id: int
    name: str
    code: str

    @classmethod
    def from_row(cls, row: sqlite3.Row) -> Self:
        return cls(id=row["id"], name=row["name"], code=row["code"])


@dataclass(frozen=True, kw_only=True)
class Student:
    id: int
    class_id: int | None  # None for a solo student, who uses the lessons without a class
    nickname: str
    return_code: str  # With the nickname, it signs the student in from another browser.
    token: str  # the value of the browser's cookie

    @classmethod
    def from_row(cls, row: sqlite3.Row) -> Self:
        return cls(
            id=row["id"],
            class_id=row["class_id"],
            nickname=row["nickname"],
            return_code=row["return_code"],
            token=row["token"],
        )

    @property
    def is_enrolled(self) -> bool:
        return self.class_id is not None


@dataclass(frozen=True)
class GradedAnswer:
    text: str  # an option's 1-based number, a typed number, free text, code or a split seed
    _: KW_ONLY
    is_correct: bool | None = None  # None if the exercise has no grade, or has none yet
    note: str = ""  # the chosen option's text, or the message of a cell's check
    score: float | None = None  # a board post's test accuracy


@dataclass(frozen=True, kw_only=True)
class Attempt:
    """One row of the `answers` table."""

    id: int
    student_id: int
    lesson_name: str
    exercise_name: str
    answer: GradedAnswer
    timestamp: str  # ISO 8601, in UTC

    @classmethod
    def from_row(cls, row: sqlite3.Row) -> Self:
        is_correct = None if row["correct"] is None else bool(row["correct"])
        return cls(
            id=row["id"],
            student_id=row["student_id"],
            lesson_name=row["lesson"],
            exercise_name=row["exercise"],
            answer=GradedAnswer(
                row["given"], is_correct=is_correct, note=row["note"], score=row["score"]
            ),
            timestamp=row["time"],
        )


class AnswerStore:
    """Thread-safe. The first write creates the file. Attempts are listed oldest first."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self._database = AnswerDatabase(self.path)
        # Every request looks up its token, and must not wait for another request's disk sync.
        self._students_by_token: dict[str, Student] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception_info: object) -> None:
        self.close()

    def close(self) -> None:
        self._database.close()

    @property
    def revision(self) -> int:
        """Increases with every write, so that a live view can skip rendering unchanged data."""
        return self._database.revision

    def list_classes(self) -> list[SchoolClass]:
        """Return the classes, newest first."""
        rows = self._database.execute("SELECT * FROM classes ORDER BY id DESC")
        return list(map(SchoolClass.from_row, rows))

    def add_class(self, name: str) -> SchoolClass:
        with self._database.begin_transaction():
            used_codes = {school_class.code for school_class in self.list_classes()}
            code = next(code for code in iter(generate_code, None) if code not in used_codes)
            (row,) = self._database.execute(
                "INSERT INTO classes (name, code) VALUES (:name, :code) RETURNING *",
                name=name,
                code=code,
            )
            return SchoolClass.from_row(row)

    def delete_class(self, class_id: int) -> None:
        """Delete the class, its students and their answers, and overwrite them in the file."""
        with self._database.begin_transaction():
            self._database.execute("DELETE FROM classes WHERE id = :id", id=class_id)
            self._students_by_token.clear()

    def list_students(self, class_id: int) -> list[Student]:
        """Return the students of a class in the order in which they joined."""
        query = "SELECT * FROM students WHERE class_id = :class_id ORDER BY id"
        return list(map(Student.from_row, self._database.execute(query, class_id=class_id)))

    def find_student(self, token: str) -> Student | None:
        if student := self._students_by_token.get(token):
            return student
        with self._database.lock:  # A concurrent deletion must not leave a stale cache entry.
            query = "SELECT * FROM students WHERE token = :token"
            for row in self._database.execute(query, token=token):
                self._students_by_token[token] = Student.from_row(row)
            return self._students_by_token.get(token)

    def add_solo_student(self, token: str) -> Student:
        """Return the student with `token`, first adding one without a class if there is none."""
        with self._database.begin_transaction():
            return self.find_student(token) or self._insert_student(None, "", "", token)

    def add_student(self, class_id: int, nickname: str) -> Student | None:
        """Add a student to a class. Return None if `nickname` is already in use there."""
        with self._database.begin_transaction():
            classmates = self.list_students(class_id)
            if any(is_same_nickname(nickname, classmate.nickname) for classmate in classmates):
                return None
            if len(classmates) >= MAX_STUDENT_COUNT:
                message = _(
                    "This class has reached its limit of {max_count} students. Ask the teacher to "
                    "add another class."
                )
                raise UserError(message.format(max_count=MAX_STUDENT_COUNT))
            return self._insert_student(class_id, nickname, generate_code(), generate_token())

    def delete_student(self, student: Student) -> None:
        with self._database.begin_transaction():
            self._database.execute("DELETE FROM students WHERE id = :id", id=student.id)
            self._students_by_token.pop(student.token, None)

    def list_class_attempts(self, class_id: int) -> list[Attempt]:
        return self._select_attempts("class_id = :class_id", class_id=class_id)

    def list_student_attempts(self, student: Student) -> list[Attempt]:
        return self._select_attempts("student_id = :student_id", student_id=student.id)

    def list_exercise_attempts(
        self, student: Student, lesson_name: str, exercise_name: str
    ) -> list[Attempt]:
        return self._select_attempts(
            "student_id = :student_id AND lesson = :lesson AND exercise = :exercise",
            student_id=student.id,
            lesson=lesson_name,
            exercise=exercise_name,
        )

    def add_attempt(
        self, student: Student, lesson_name: str, exercise_name: str, answer: GradedAnswer
    ) -> None:
        """Store `answer` unless it repeats the last attempt, which makes a retry idempotent."""
        with self._database.begin_transaction():
            attempts = self.list_exercise_attempts(student, lesson_name, exercise_name)
            if attempts and _is_repeat(answer, attempts[-1].answer):
                return
            is_post = answer.score is not None
            max_count = MAX_POST_COUNT if is_post else MAX_ATTEMPT_COUNT
            if len(attempts) >= max_count:
                message = _("This exercise accepts at most {max_count} answers from a student.")
                raise UserError(message.format(max_count=max_count))
            if is_post and self._is_posted(student, lesson_name, exercise_name, answer.text):
                message = _("Split seed {seed} is already on the board. Choose another.")
                raise UserError(message.format(seed=answer.text))
            self._database.execute(
                "INSERT INTO answers (student_id, lesson, exercise, given, correct, note, score)"
                " VALUES (:student_id, :lesson, :exercise, :given, :correct, :note, :score)",
                student_id=student.id,
                lesson=lesson_name,
                exercise=exercise_name,
                given=answer.text,
                correct=answer.is_correct,
                note=answer.note,
                score=answer.score,
            )

    def set_verdict(self, attempt_id: int, *, is_correct: bool, note: str) -> None:
        """Record the result of a cell's check, which the browser runs after the code is stored."""
        with self._database.begin_transaction():
            self._database.execute(
                "UPDATE answers SET correct = :correct, note = :note WHERE id = :id",
                id=attempt_id,
                correct=is_correct,
                note=note,
            )

    def _insert_student(
        self, class_id: int | None, nickname: str, return_code: str, token: str
    ) -> Student:
        (row,) = self._database.execute(
            "INSERT INTO students (class_id, nickname, return_code, token)"
            " VALUES (:class_id, :nickname, :return_code, :token) RETURNING *",
            class_id=class_id,
            nickname=nickname,
            return_code=return_code,
            token=token,
        )
        return Student.from_row(row)

    def _is_posted(
        self, student: Student, lesson_name: str, exercise_name: str, split_seed: str
    ) -> bool:
        """Return whether `student` or a classmate has posted `split_seed` on this board."""
        posts = self._select_attempts(
            "(student_id = :student_id OR class_id = :class_id)"
            " AND lesson = :lesson AND exercise = :exercise AND given = :given",
            student_id=student.id,
            class_id=student.class_id,
            lesson=lesson_name,
            exercise=exercise_name,
            given=split_seed,
        )
        return bool(posts)

    def _select_attempts(self, condition: str, /, **parameters: object) -> list[Attempt]:
        """`condition` is interpolated into the SQL, so it must be a literal of this module."""
        rows = self._database.execute(
            "SELECT answers.* FROM answers JOIN students ON students.id = student_id"
            f" WHERE {condition} ORDER BY answers.id",
            **parameters,
        )
        return list(map(Attempt.from_row, rows))


def _is_repeat(answer: GradedAnswer, previous: GradedAnswer) -> bool:
    return answer.text == previous.text and answer.is_correct in (None, previous.is_correct)
