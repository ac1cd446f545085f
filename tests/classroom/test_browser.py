"""The classroom in Chromium, with Pyodide."""

import csv
import os
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from ganeum.classroom.grading import format_expected_number
from ganeum.classroom.lesson import (
    BLANK,
    BoardExercise,
    ChoiceExercise,
    NumberExercise,
    PythonCell,
)
from ganeum.classroom.library import load_library
from ganeum.classroom.pyodide import CORE_MEDIA_TYPES, OFFICIAL_URL, find_pyodide_files

LESSON_PATH = "/lessons/format-1"


@pytest.fixture(scope="module")
def pyodide_files():
    """GANEUM_PYODIDE is the directory of the unpacked npm package of the pinned version."""
    if not (directory := os.environ.get("GANEUM_PYODIDE")):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("no GANEUM_PYODIDE")
    return find_pyodide_files(Path(directory))


@pytest.fixture
def unmonitored_page(browser):
    """A page for tests that expect blocked requests, which would fail the `page` fixture."""
    with browser.new_context() as context:
        yield context.new_page()


def join_and_open_lesson(page, server, nickname):
    page.goto(server.base_url)
    page.fill("[name=code]", server.school_class.code.lower())
    page.fill("[name=nickname]", nickname)
    page.keyboard.press("Enter")
    page.click(".lesson-card >> nth=0")
    page.wait_for_load_state()
    return page


def submit_answer(page, exercise_name, text, expected_status):
    form = page.locator(f"form[id='{exercise_name}']")
    if form.get_attribute("data-kind") == "choice":
        form.locator(f"[value='{text}']").check()
    else:
        form.locator("[name=answer]").fill(text)
    form.locator("button.primary").click()
    expect(form.locator(f".verdict[data-status={expected_status}]")).to_be_visible()
    return form


def complete_lesson(page, lesson, solve_cell, split_seed):
    for name, exercise in lesson.exercises.items():
        match exercise:
            case PythonCell():
                submit_answer(page, name, solve_cell(exercise), "correct")
            case ChoiceExercise(options=options):
                number = [option.is_correct for option in options].index(True) + 1
                submit_answer(page, name, str(number), "correct")
            case NumberExercise():
                submit_answer(page, name, format_expected_number(exercise), "correct")
            case BoardExercise():
                submit_answer(page, name, split_seed, "ungraded")
            case _:
                submit_answer(page, name, "<i>mine</i>", "ungraded")


def test_teacher_and_two_students_complete_a_lesson(
    open_page, start_server, pyodide_files, solve_cell
):
    library = load_library()
    english, korean = library.translations["1-scoring"].values()
    server = start_server(library=library, pyodide_files=pyodide_files)
    teacher = open_page()
    teacher.goto(f"{server.base_url}/teacher?key={server.teacher_key}")
    expect(teacher.locator("#class-code")).to_have_text(server.school_class.code)
    with teacher.expect_popup() as popup:
        teacher.click("text=Open the board")
    board = popup.value
    sam = join_and_open_lesson(open_page(), server, "<b>Sam</b>")
    minji = join_and_open_lesson(open_page(locale="ko-KR"), server, "민지")
    expect(minji.locator("h1")).to_have_text("모델 채점하기")

    # Sam fits the scaler on the test rows too. The code runs, and the check reports the leakage.
    sam.fill("#split textarea", solve_cell(english.exercises["split"]))
    leaking_code = english.exercises["scaler"].code.replace(BLANK, "rows")
    cell = submit_answer(sam, "scaler", leaking_code, "incorrect")
    expect(cell.locator(".check-message")).to_contain_text("That is data leakage")
    expect(cell.locator(".output")).to_contain_text("->")
    expect(teacher.locator(".status-table [data-status=incorrect]")).to_have_count(1)

    complete_lesson(sam, english, solve_cell, split_seed="1")
    complete_lesson(minji, korean, solve_cell, split_seed="3")
    expect(sam.locator("#baseline .output")).to_have_text("accuracy 80.6%, baseline 65.3%")
    sam.click(".embed >> nth=0")
    expect(sam.frame_locator("iframe").locator(".tile >> nth=0")).to_contain_text("68.1%")

    minji.fill("#peeking textarea", "쓰다 만 글")
    minji.reload()
    expect(minji.locator(".verdict")).to_have_count(len(korean.exercises))
    expect(minji.locator("#peeking textarea")).to_have_value("쓰다 만 글")
    expect(minji.locator("#split textarea")).to_have_value(solve_cell(korean.exercises["split"]))

    expect(teacher.locator(".status-table tbody th")).to_have_text(["<b>Sam</b>", "민지"])
    expect(teacher.locator(".status-table [data-status=unanswered]")).to_have_count(0)
    expect(teacher.locator(".status-table [data-status=corrected]")).to_have_count(1)
    expect(board.locator(".tile .value")).to_have_text(["2", "61.1%", "71.5%", "81.9%", "20.8"])
    expect(board.locator(".plot .point")).to_have_count(2)
    with teacher.expect_download() as download:
        teacher.click("text=Export to CSV")
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        assert len(list(csv.DictReader(file))) == 2 * len(english.exercises) + 1
    teacher.once("dialog", lambda dialog: dialog.accept())
    teacher.click("text=Delete the class")
    expect(board.locator("#polling-error")).to_contain_text("deleted")
    sam.reload()
    expect(sam.locator("h1")).to_have_text("Join a class")


def test_draft_is_restored_from_its_version_1_key(page, start_server):
    lesson_url = start_server(teacher_key=None).base_url + LESSON_PATH
    page.goto(lesson_url)
    page.evaluate("key => sessionStorage.setItem(key, 'a draft')", f"draft alone {lesson_url}/why")
    page.reload()
    expect(page.locator("#why textarea")).to_have_value("a draft")


def test_cell_can_be_stopped_and_cannot_reach_the_app(unmonitored_page, server, pyodide_files):
    def serve_local_file(route):  # No test may contact the official distribution.
        path = pyodide_files[route.request.url.removeprefix(OFFICIAL_URL)]
        headers = {"access-control-allow-origin": "*", "content-type": CORE_MEDIA_TYPES[path.name]}
        route.fulfill(body=path.read_bytes(), headers=headers)

    unmonitored_page.context.route(OFFICIAL_URL + "**", serve_local_file)
    page = join_and_open_lesson(unmonitored_page, server, "Sam")
    cell = page.locator("#count")
    cell.locator(".run").click()
    expect(cell.locator(".error")).to_have_text("Fill in the blank first.")
    page.keyboard.type("1\nwhile True: print('again')")
    cell.locator(".run").click()
    expect(cell.locator(".output")).to_contain_text("The rest of the output is left out.")
    cell.locator(".stop").click()
    expect(cell.locator(".cell-status")).to_contain_text("Stopped")
    # The preceding cell defines `lines`, so it must have run again in the new worker.
    submit_answer(page, "count", "rows = len(lines()) - 1", "correct")
    submit_answer(page, "count", "x = 1\nrows = 1 / 0", "incorrect")
    expect(cell.locator(".output")).to_contain_text(re.compile(r"line 2.*ZeroDivisionError", re.S))
    code = "import js; x = js.XMLHttpRequest.new(); x.open('GET', '/lessons', False); x.send()"
    cell.locator("textarea").fill(code)
    cell.locator(".run").click()
    expect(cell.locator(".output")).to_contain_text("NetworkError")


def test_lesson_works_without_python_and_recovers_from_offline(unmonitored_page, start_server):
    page, requested_urls = unmonitored_page, []

    def abort_request(route):
        requested_urls.append(route.request.url)
        route.abort()

    page.context.route(OFFICIAL_URL + "**", abort_request)
    page.goto(start_server(teacher_key=None).base_url + LESSON_PATH)
    cell = submit_answer(page, "count", "rows = 4", "ungraded")
    expect(cell.locator(".error")).to_contain_text(re.compile("could not be loaded.*--pyodide"))
    assert requested_urls == [OFFICIAL_URL + "pyodide.mjs"]
    page.context.set_offline(True)
    page.fill("#why textarea", "my words")
    page.click("#why button")
    expect(page.locator("#why .error")).to_contain_text("not saved yet")
    page.context.set_offline(False)
    page.reload()
    page.click("#why button")
    expect(page.locator("#why .feedback")).to_contain_text("HIDDEN")


def test_missing_wasm_file_is_reported(unmonitored_page, start_server, pyodide_files):
    page = unmonitored_page
    files = {name: path for name, path in pyodide_files.items() if not name.endswith(".wasm")}
    page.goto(start_server(teacher_key=None, pyodide_files=files).base_url + LESSON_PATH)
    page.click("#given .run")
    expect(page.locator("#given .error")).to_contain_text("Python could not be loaded")
