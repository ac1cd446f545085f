"""Fixtures for the classroom tests: the format 1 sample, a store and servers on loopback."""

import re
from contextlib import ExitStack
from pathlib import Path

import pytest
from web.helpers import create_client, serve_app

from ganeum.classroom.lesson import BLANK
from ganeum.classroom.library import load_library
from ganeum.classroom.store import AnswerStore
from ganeum.web.app import create_app
from ganeum.web.classroom import ClassroomState, mount_classroom

TEACHER_KEY = "BCDFGHJKMNPQRSTV"


class ClassroomServer:
    """A running app, with one class if it has a teacher's key. `exit_stack` closes its clients."""

    def __init__(self, exit_stack, state):
        app = create_app(job_count=1)
        mount_classroom(app, state)
        self._exit_stack = exit_stack
        self.base_url = exit_stack.enter_context(serve_app(app))
        self.teacher_key = state.teacher_key
        if state.teacher_key:
            self.school_class = state.store.add_class("Period 3")
            self.class_path = f"/teacher/classes/{self.school_class.id}"

    def create_client(self):
        return self._exit_stack.enter_context(create_client(self.base_url))

    def create_student_client(self, nickname):
        client = self.create_client()
        form = {"code": self.school_class.code, "nickname": nickname}
        client.post("/join", json=form).raise_for_status()
        return client

    def create_teacher_client(self):
        client = self.create_client()
        client.post("/teacher", json={"key": self.teacher_key}).raise_for_status()
        return client


@pytest.fixture(scope="session")
def sample_directory():
    return Path(__file__).with_name("samples")


@pytest.fixture(scope="session")
def sample_lesson(sample_directory):
    return load_library(sample_directory).find_lesson("format-1")


@pytest.fixture(scope="session")
def solve_cell():
    """Returns a cell's code, with each line that has a blank taken from its solution."""

    def solve(cell):
        lines = cell.code.splitlines()
        for index, line in enumerate(lines):
            if BLANK in line:
                pattern = re.escape(line).replace(BLANK, ".+")
                (lines[index],) = re.findall(f"^{pattern}$", cell.solution, re.MULTILINE)
        return "\n".join(lines)

    return solve


@pytest.fixture
def store(tmp_path):
    with AnswerStore(tmp_path / "answers.sqlite") as store:
        yield store


@pytest.fixture
def start_server(store, sample_directory):
    """Starts a `ClassroomServer`. With `teacher_key=None` it is equivalent to `ganeum serve`."""
    with ExitStack() as exit_stack:

        def start(teacher_key=TEACHER_KEY, library=None, pyodide_files=None):
            state = ClassroomState(
                library or load_library(sample_directory),
                store,
                pyodide_files or {},
                teacher_key,
                ["http://127.0.0.1:8765"],
            )
            return ClassroomServer(exit_stack, state)

        yield start


@pytest.fixture
def server(start_server):
    return start_server()
