"""The classroom's HTTP routes: access control, escaping, polling and exports."""

import csv
import io
import re
import shutil
import zipfile
from types import SimpleNamespace

import pytest
from python_calamine import CalamineWorkbook

from ganeum.classroom.pyodide import CORE_MEDIA_TYPES, OFFICIAL_URL, find_pyodide_files
from ganeum.runtime.errors import UserError
from ganeum.web.classroom import rate_limiter

LESSON_PATH = "/lessons/format-1"
HTML_PAYLOAD = "<img src=x onerror=a()>"


def submit_answer(client, exercise_name, text):
    return client.post(f"{LESSON_PATH}/{exercise_name}", json={"given": text})


def submit_verdict(client, exercise_name, attempt_id, *, is_correct, note=""):
    body = {"attempt_id": attempt_id, "is_correct": is_correct, "note": note}
    return client.post(f"{LESSON_PATH}/{exercise_name}/verdict", json=body)


def test_every_teacher_route_requires_the_key(server, store):
    student, class_path = server.create_student_client("Sam"), server.class_path
    submit_answer(student, "why", "private words")
    suffixes = ["", "/answers.csv", "/answers.xlsx", "/live/format-1"]
    suffixes += ["/board/format-1/luck", "/live/format-1/luck"]
    requests = [
        ("GET", "/teacher"),
        *(("GET", class_path + suffix) for suffix in suffixes),
        ("POST", "/teacher/classes"),
        ("DELETE", f"{class_path}/students/1"),
        ("DELETE", class_path),
    ]
    for method, path in requests:
        for client in (server.create_client(), student):
            assert client.request(method, path, json={"name": "x"}).status_code == 403, path
        assert student.request(method, f"{path}?key=WRONG", json={}).status_code == 403, path
    assert len(store.list_class_attempts(server.school_class.id)) == 1
    export = server.create_client().get(f"{class_path}/answers.csv?key={server.teacher_key}")
    assert "private words" in export.text
    teacher = server.create_teacher_client()
    for method, path in requests[1:]:
        assert teacher.request(method, path, json={"name": "x"}).status_code == 200, path


def test_key_is_removed_from_the_url_and_appears_on_no_page(server):
    path = f"/teacher?key={server.teacher_key.lower()}"
    response = server.create_client().get(path, follow_redirects=True)
    assert response.url.path == server.class_path
    assert server.school_class.code in response.text
    received_text = f"{response.url}{response.text}{response.history[0].headers}"
    assert server.teacher_key not in received_text.upper()


def test_unenrolled_client_gets_only_the_join_page(server):
    client = server.create_client()
    for path in ("/", "/dashboard", "/lessons", LESSON_PATH, "/python/worker.js"):
        assert client.get(path).headers["location"] == "/join"
    assert client.post("/dashboard", json={}).status_code == 403
    assert submit_answer(client, "why", "x").status_code == 403
    assert server.school_class.code not in client.get("/join").raise_for_status().text
    assert server.create_student_client("Sam").get("/dashboard").status_code == 200


@pytest.mark.parametrize(
    ("exercise_name", "text"),
    [("pick", "1"), ("score", "5"), ("why", "x"), ("count", "rows = 1"), ("luck", "3")],
)
def test_worked_answer_is_sent_only_after_an_attempt(server, exercise_name, text):
    sam, kim = map(server.create_student_client, ("Sam", "Kim"))
    rejection = submit_answer(sam, exercise_name, " ")
    assert rejection.status_code == 400
    assert not re.search(r"HIDDEN|80\.6", rejection.text + sam.get(LESSON_PATH).text)
    feedback = submit_answer(sam, exercise_name, text).json()["feedback"]
    assert 0 < feedback.count("HIDDEN") == sam.get(LESSON_PATH).text.count("HIDDEN")
    assert "HIDDEN" not in kim.get(LESSON_PATH).raise_for_status().text


def test_student_cannot_access_another_students_answers(server):
    sam, kim = map(server.create_student_client, ("Sam", "Kim"))
    submit_answer(sam, "why", "private words")
    attempt_id = submit_answer(sam, "count", "rows = 4").json()["attempt_id"]
    assert "private words" in sam.get(LESSON_PATH).text
    assert not re.search("private words|Sam", kim.get(LESSON_PATH).text + kim.get("/lessons").text)
    rejection = submit_verdict(kim, "count", attempt_id, is_correct=False)
    assert (rejection.status_code, "HIDDEN" in rejection.text) == (404, False)
    for return_code, expected_status in (("", 409), ("WRONG", 403), ("-", 403)):
        form = {"code": server.school_class.code, "nickname": " sam", "return_code": return_code}
        assert server.create_client().post("/join", json=form).status_code == expected_status


def test_verdict_is_accepted_only_for_a_python_cell(server, store):
    sam = server.create_student_client("Sam")
    submit_answer(sam, "pick", "1")
    (attempt,) = store.list_class_attempts(server.school_class.id)
    for exercise_name in ("pick", "count"):
        assert submit_verdict(sam, exercise_name, attempt.id, is_correct=True).status_code == 404
    assert sam.delete("/lessons").status_code == 403
    (attempt,) = store.list_class_attempts(server.school_class.id)
    assert attempt.answer.is_correct is False


def test_student_signs_out_and_returns_in_another_browser(server):
    sam, other_browser = server.create_student_client("Sam"), server.create_client()
    submit_answer(sam, "why", "my words")
    return_code = re.search(r'id="return-code">(\w+)', sam.get("/lessons").text)[1]
    sam.post("/join/leave")
    assert sam.get(LESSON_PATH).status_code == 303
    spaced_code = " ".join(server.school_class.code.lower())
    form = {"code": spaced_code, "nickname": "SAM", "return_code": return_code}
    other_browser.post("/join", json=form)
    assert "my words" in other_browser.get(LESSON_PATH).text


def test_version_1_cookies_identify_their_students(start_server, sample_directory, store):
    shutil.copy(sample_directory / "schema-1.sqlite", store.path)
    enrolled_client = start_server().create_client()
    enrolled_client.cookies["ganeum_student"] = "sample-token-1"
    page = enrolled_client.get(LESSON_PATH).text
    assert all(text in page for text in ("민지", "외운 것을 가려내려고", 'data-draft-owner="1"'))

    solo_client = start_server(teacher_key=None).create_client()
    solo_client.cookies["ganeum_learner"] = "a" * 43
    assert 'value="80.6"' in solo_client.get(LESSON_PATH).text


def test_rejoining_and_cookie_persistence(server):
    sam = server.create_student_client("Sam")
    form = {"code": server.school_class.code, "nickname": "Sam"}
    assert sam.get("/").headers["location"] == "/lessons"
    assert sam.get("/", headers={"referer": server.base_url}).status_code == 200
    assert "Max-Age" not in sam.post("/join", json=form).raise_for_status().headers["set-cookie"]
    assert "Max-Age" in sam.post("/join", json=form | {"own_device": "on"}).headers["set-cookie"]


def test_empty_invisible_and_long_nicknames_are_rejected(server):
    for nickname in ("", "\u3164", "\u202e\0", "a" * 41):
        form = {"code": server.school_class.code, "nickname": nickname}
        assert server.create_client().post("/join", json=form).status_code == 400


def test_rate_limit_does_not_affect_signed_in_clients(server, monkeypatch):
    fake_time = SimpleNamespace(monotonic=lambda: 0.0)
    monkeypatch.setattr(rate_limiter, "time", fake_time)
    sam, teacher = server.create_student_client("Sam"), server.create_teacher_client()
    client = server.create_client()
    invalid_form = {"code": "AAAAAA", "nickname": "x", "key": "A"}
    valid_form = {"code": server.school_class.code, "nickname": "x", "key": server.teacher_key}
    for path in ("/join", "/teacher"):  # Each path has its own limit.
        statuses = [client.post(path, json=invalid_form).status_code for _attempt in range(21)]
        assert statuses == [403] * 20 + [429]
        assert server.create_client().post(path, json=valid_form).headers["retry-after"] == "60"
    export_path = f"{server.class_path}/answers.csv?key={server.teacher_key}"
    assert client.get(export_path).status_code == 429
    assert submit_answer(sam, "why", "x").status_code == 200
    assert teacher.get(server.class_path).status_code == 200
    fake_time.monotonic = lambda: 60.0
    assert client.post("/join", json=valid_form).status_code == 200


def test_nicknames_and_answers_are_escaped_in_pages(server):
    student, teacher = server.create_student_client(HTML_PAYLOAD), server.create_teacher_client()
    submit_answer(student, "why", f"</textarea>{HTML_PAYLOAD} **bold**")
    submit_answer(student, "luck", "3")
    attempt_id = submit_answer(student, "count", HTML_PAYLOAD).json()["attempt_id"]
    verdict = submit_verdict(student, "count", attempt_id, is_correct=False, note=HTML_PAYLOAD)
    new_class = teacher.post("/teacher/classes", json={"name": HTML_PAYLOAD})
    pages = [
        verdict.json()["feedback"],
        student.get(LESSON_PATH).text,
        student.get("/lessons").text,
        teacher.get(f"{server.class_path}/live/format-1").json()["html"],
        teacher.get(f"{server.class_path}/live/format-1/luck").json()["html"],
        teacher.get(new_class.json()["redirect_url"]).text,
    ]
    for page in pages:
        assert "&lt;img" in page
        assert not re.search("<img|<strong>bold</strong>(?! text)", page)


def test_nicknames_and_answers_remain_text_in_exports(server):
    answers_by_nickname = {
        "=1+1": '=HYPERLINK("x")',
        "1.50": "@a\n둘째 줄",
        "민지": "+cmd|x",
        "-2+3": "1e+5",
        "<r>a</r>": "<r><t>XlsxWriter takes this for its own markup</t></r>",
    }
    for nickname, text in answers_by_nickname.items():
        submit_answer(server.create_student_client(nickname), "why", text)
    server.create_student_client("no answers")
    teacher = server.create_teacher_client()

    content = teacher.get(f"{server.class_path}/answers.csv").content
    rows = list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline="")))
    assert content.startswith(b"\xef\xbb\xbf")
    assert [row["Nickname"] for row in rows[:4]] == ["'=1+1", "1.50", "민지", "'-2+3"]
    assert [row["Answer given"][:2] for row in rows] == ["'=", "'@", "'+", "1e", "<r", ""]
    assert rows[0]["Question text"] == "Why hide some rows?"

    content = teacher.get(f"{server.class_path}/answers.xlsx").content
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
    _header, *rows = workbook.get_sheet_by_index(0, load_merged_cells=False).to_python()
    assert {row[0]: row[5] for row in rows} == answers_by_nickname | {"no answers": ""}
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        assert b"<f>" not in archive.read("xl/worksheets/sheet1.xml")


def test_polling_returns_only_changes_and_counts_first_attempts(server):
    teacher, sam = server.create_teacher_client(), server.create_student_client("Sam")
    poll_path = f"{server.class_path}/live/format-1"
    assert teacher.get(f"{server.class_path}/answers.xlsx").status_code == 200
    revision = teacher.get(poll_path).json()["revision"]
    assert teacher.get(f"{poll_path}?revision={revision}").json() == {"revision": revision}
    statuses = [submit_answer(sam, "pick", option).json()["status"] for option in "12"]
    assert statuses == ["incorrect", "corrected"]
    html = teacher.get(f"{poll_path}?revision={revision}").json()["html"]
    assert re.findall(r'<td class="number">(\d)', html) == ["1", "0"]


def test_split_seed_is_posted_once_per_class(server, store):
    sam, kim = map(server.create_student_client, ("Sam", "Kim"))
    other_class_student = server.create_client()
    form = {"code": store.add_class("other").code, "nickname": "Sam"}
    other_class_student.post("/join", json=form)
    posts = [(sam, "1"), (sam, "1"), (kim, "01"), (kim, "3"), (other_class_student, "1")]
    statuses = [submit_answer(client, "luck", seed).status_code for client, seed in posts]
    assert statuses == [200, 200, 400, 200, 200]
    board = server.create_teacher_client().get(f"{server.class_path}/live/format-1/luck")
    tile_values = re.findall(r'class="value">([^<]+)', board.json()["html"])
    assert tile_values == ["2", "61.1%", "71.5%", "81.9%", "20.8"]


def test_deleting_a_class_signs_out_its_students(server):
    sam, teacher = server.create_student_client("Sam"), server.create_teacher_client()
    submit_answer(sam, "why", "x")
    teacher.delete(server.class_path).raise_for_status()
    assert submit_answer(sam, "why", "y").status_code == 403
    assert teacher.get(server.class_path).status_code == 404
    assert "Add the class" in teacher.get("/teacher").text


def test_lessons_work_without_a_classroom(start_server, store):
    server = start_server(teacher_key=None)
    student, other_student = server.create_client(), server.create_client()
    assert student.get(LESSON_PATH).status_code == 200
    assert not store.path.exists()
    submit_answer(student, "why", "my words").raise_for_status()
    assert "my words" in student.get(LESSON_PATH).text
    assert "my words" not in other_student.get(LESSON_PATH).text
    student.delete("/lessons").raise_for_status()
    assert "my words" not in student.get(LESSON_PATH).text
    assert student.get("/teacher?key=-").status_code == 403
    assert student.post("/teacher", json={"key": ""}).status_code == 403
    assert student.get("/join").status_code == 404


def test_pyodide_is_the_pinned_release_or_the_local_directory(start_server, tmp_path):
    worker = start_server(teacher_key=None).create_client().get("/python/worker.js")
    assert re.search(r"/v\d+\.\d+\.\d+/", OFFICIAL_URL)
    assert f"connect-src {OFFICIAL_URL};" in worker.headers["content-security-policy"]
    with pytest.raises(UserError, match="does not contain Pyodide"):
        find_pyodide_files(tmp_path)
    for file_name in (*CORE_MEDIA_TYPES, "grades.json"):
        (tmp_path / file_name).write_text('{"packages": {}}', encoding="utf-8")
    server = start_server(teacher_key=None, pyodide_files=find_pyodide_files(tmp_path))
    client = server.create_client()
    assert OFFICIAL_URL not in client.get("/python/worker.js").text
    assert client.get("/python/pyodide/pyodide.mjs").status_code == 200
    assert client.get("/python/pyodide/grades.json").status_code == 404
