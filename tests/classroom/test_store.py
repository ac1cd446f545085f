"""The answers database: schema versions, limits, deletion and write failures."""

import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from ganeum.classroom.store import (
    MAX_ATTEMPT_COUNT,
    MAX_POST_COUNT,
    Attempt,
    GradedAnswer,
    SchoolClass,
    Student,
)
from ganeum.options.spec import use_interface
from ganeum.runtime.errors import UserError


def execute_script(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


def read_rows(path, table_name):
    with closing(sqlite3.connect(path)) as connection:
        connection.row_factory = sqlite3.Row
        return list(map(dict, connection.execute(f"SELECT * FROM {table_name} ORDER BY id")))


@pytest.fixture
def sample_store(sample_directory, store):
    shutil.copy(sample_directory / "schema-1.sqlite", store.path)
    return store


def test_version_1_sample_opens_and_accepts_answers(sample_store):
    (school_class,) = sample_store.list_classes()
    assert (school_class.name, school_class.code) == ("2학년 3반", "SAMPLE")
    student = sample_store.find_student("sample-token-1")
    sample_store.add_attempt(student, "format-1", "score", GradedAnswer("80.6", is_correct=True))
    assert student.nickname == "민지"
    assert [attempt.answer for attempt in sample_store.list_class_attempts(school_class.id)] == [
        GradedAnswer("1", is_correct=False, note="Training rows"),
        GradedAnswer("2", is_correct=True, note="Test rows"),
        GradedAnswer("외운 것을 가려내려고"),
        GradedAnswer("7", score=0.75),
        GradedAnswer("80.6", is_correct=True),
    ]


def test_columns_are_read_and_written_by_name(sample_store):
    # Move one column of each table to the end, which breaks any access by position.
    for table_name, column in [("classes", "name"), ("students", "nickname"), ("answers", "given")]:
        execute_script(
            sample_store.path,
            f"""
            ALTER TABLE {table_name} RENAME COLUMN {column} TO original;
            ALTER TABLE {table_name} ADD COLUMN {column} TEXT;
            UPDATE {table_name} SET {column} = original;
            ALTER TABLE {table_name} DROP COLUMN original;
            """,
        )
    school_class = sample_store.add_class("Period 3")
    student = sample_store.add_student(school_class.id, "Sam")
    answer = GradedAnswer("7", is_correct=False, note="a note", score=0.75)
    sample_store.add_attempt(student, "a-lesson", "an-exercise", answer)

    class_row, student_row, answer_row = (
        read_rows(sample_store.path, name)[-1] for name in ("classes", "students", "answers")
    )
    assert (class_row["name"], student_row["nickname"]) == ("Period 3", "Sam")
    assert school_class == SchoolClass(**class_row)
    assert student == Student(**student_row) == sample_store.find_student(student.token)
    attempt_id, timestamp = answer_row.pop("id"), answer_row.pop("time")
    assert answer_row == {
        "student_id": student.id,
        "lesson": "a-lesson",
        "exercise": "an-exercise",
        "given": "7",
        "correct": 0,
        "note": "a note",
        "score": 0.75,
    }
    assert sample_store.list_student_attempts(student) == [
        Attempt(
            id=attempt_id,
            student_id=student.id,
            lesson_name="a-lesson",
            exercise_name="an-exercise",
            answer=answer,
            timestamp=timestamp,
        )
    ]


@pytest.mark.parametrize(
    ("file_kind", "expected_message"),
    [
        ("newer", "newer ganeum"),
        ("foreign", "another program.* --answers"),
        ("text", "cannot be used"),
    ],
)
def test_incompatible_file_is_rejected_unmodified(
    sample_directory, store, file_kind, expected_message
):
    if file_kind == "newer":
        shutil.copy(sample_directory / "schema-1.sqlite", store.path)
        execute_script(store.path, "PRAGMA user_version = 2")
    elif file_kind == "foreign":
        execute_script(store.path, "CREATE TABLE grades (name); PRAGMA user_version = 1")
    else:
        store.path.write_text("name,grade\n" * 100, encoding="utf-8")
    original_content = store.path.read_bytes()
    with use_interface("cli"), pytest.raises(UserError, match=expected_message):
        store.add_class("a")
    assert store.path.read_bytes() == original_content


def test_reading_creates_no_file_and_writing_creates_one_private_file(store):
    assert (store.list_classes(), store.find_student("unknown")) == ([], None)
    assert not store.path.exists()
    store.add_class("a")
    assert list(store.path.parent.iterdir()) == [store.path]
    assert store.path.stat().st_mode & 0o077 == 0


def test_closed_store_does_not_reconnect(sample_store):
    sample_store.close()
    with pytest.raises(UserError, match="closed"):
        sample_store.list_classes()


def test_deleted_class_is_overwritten_in_the_file(store):
    deleted_class, retained_class = store.add_class("deleted"), store.add_class("retained")
    for school_class in (deleted_class, retained_class):
        student = store.add_student(school_class.id, f"{school_class.name}-nickname")
        store.add_attempt(student, "a", "b", GradedAnswer(f"{school_class.name}-answer " * 900))
    assert b"deleted" in store.path.read_bytes()
    store.delete_class(deleted_class.id)
    assert b"deleted" not in store.path.read_bytes()
    assert len(store.list_class_attempts(retained_class.id)) == 1


def test_retry_is_idempotent_and_attempts_are_limited(store):
    student = store.add_solo_student("token")
    assert store.add_solo_student("token") == student
    for index in range(2 * MAX_ATTEMPT_COUNT):
        store.add_attempt(student, "a", "b", GradedAnswer(str(index // 2)))
    assert len(store.list_student_attempts(student)) == MAX_ATTEMPT_COUNT
    with pytest.raises(UserError, match=f"at most {MAX_ATTEMPT_COUNT} answers"):
        store.add_attempt(student, "a", "b", GradedAnswer("one more"))
    for split_seed in range(MAX_POST_COUNT):
        store.add_attempt(student, "a", "board", GradedAnswer(str(split_seed), score=0.5))
    with pytest.raises(UserError, match=f"at most {MAX_POST_COUNT} answers"):
        store.add_attempt(student, "a", "board", GradedAnswer("99", score=0.5))


def test_concurrent_requests_for_one_nickname_add_one_student(store):
    class_id = store.add_class("a").id
    nicknames = ["Sam", "SAM", "ｓａｍ"] * 4
    with ThreadPoolExecutor(8) as pool:
        students = pool.map(lambda nickname: store.add_student(class_id, nickname), nicknames)
    assert sum(student is not None for student in students) == 1


def test_full_disk_rejects_the_answer_and_retains_earlier_ones(store):
    student = store.add_solo_student("token")
    store.add_attempt(student, "a", "b", GradedAnswer("first"))
    store._database.execute("PRAGMA max_page_count = 1")  # SQLite raises it to the current count.
    with pytest.raises(UserError, match="disk is full"):
        store.add_attempt(student, "a", "b", GradedAnswer("long " * 4000))
    assert [attempt.answer.text for attempt in store.list_student_attempts(student)] == ["first"]
