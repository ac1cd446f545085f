"""The lesson format: parsing, the line numbers of errors, translations and copying."""

import re
from pathlib import Path
from textwrap import dedent

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ganeum.classroom import PYODIDE_VERSION
from ganeum.classroom.library import copy_lessons, load_library
from ganeum.classroom.markup import render_markdown, strip_markdown
from ganeum.classroom.parser import parse_lesson
from ganeum.classroom.runs import compute_document
from ganeum.classroom.validation import validate_library
from ganeum.i18n import use_language
from ganeum.runtime.errors import UserError

HEADER = "---\nformat: 1\ntitle: T\n---\n"  # The body starts on line 5.
CHOICE = "::: choice a\nQ\n@right x\n@because y\n@wrong z\n@because w\n:::\n"
NUMBER = "::: number a\nQ\n@run {}\n@value {}\n:::\n"


def parse_text(text):
    return parse_lesson(text, file_name="t.md", name="t", language="")


def test_format_1_sample_parses_and_validates(sample_directory, sample_lesson):
    parts, exercises = sample_lesson.parts, sample_lesson.exercises
    expected_kinds = "prose embed embed choice number number text python python board"
    assert [part.kind for part in parts] == expected_kinds.split()
    assert list(exercises) == ["pick", "score", "chance", "why", "count", "luck"]
    assert parts[1].run.settings == (("hidden", "1"), ("split_seed", "7"))
    assert parts[2].run.settings == (("message", "free winner"),)
    assert exercises["pick"].options[1].explanation.endswith("them.\nA reason may run on.")
    assert "\n@functools.cache\n" in parts[7].code
    validate_library(load_library(sample_directory))


@pytest.mark.parametrize(
    ("text", "line_number", "expected_message"),
    [
        ("", 1, "starts with"),
        ("# Notes\n", 1, "starts with"),
        ("---\nformat: 2\nnew: key\n---\n", 2, "newer ganeum"),
        ("---\nformat: one\n---\n", 2, '"one". Write "format: 1"'),
        ("---\nformat: 1\n---\n", 3, "title:"),
        ("---\nformat: 1\ntitel: T\n---\n", 3, 'header key "titel"'),
        ("---\nformat: 1\ntitle: T\n", 1, "never closed"),
        (HEADER + "text\n:::\n", 6, "closes no block"),
        (HEADER + "::: quiz a\n:::\n", 5, "Choose from: dashboard"),
        (HEADER + "::: text a\nQ\n@answer A\n" + CHOICE, 5, "never closed"),
        (HEADER + "Q\n@answer A\n", 6, "inside a"),
        (HEADER + "::: text\nQ\n@answer A\n:::\n", 5, "one-word name"),
        (HEADER + "::: text a\n@answer A\n:::\n", 5, "Write the question"),
        (HEADER + "::: text a\nQ\n:::\n", 5, "needs @answer"),
        (HEADER + "::: text a\nQ\n@anser A\n:::\n", 7, "no field @anser"),
        (HEADER + "::: text a\nQ\n@answer\n:::\n", 7, "is empty"),
        (HEADER + "::: text a\nQ\n@answer A\n@answer B\n:::\n", 8, "already has"),
        (HEADER + CHOICE + CHOICE, 12, "already used on line 5"),
        (HEADER + CHOICE.replace("@because y\n", ""), 7, "needs a @because"),
        (HEADER + CHOICE.replace("@because w\n", ""), 9, "needs a @because"),
        (HEADER + CHOICE.replace("@wrong z\n", ""), 9, "follows no"),
        (HEADER + CHOICE.replace("@right", "@wrong"), 5, "one that is @right"),
        (HEADER + NUMBER.format("__import__('os')", "x"), 7, 'Write "dashboard"'),
        (HEADER + NUMBER.format("dashboard hidden = 1", "x"), 7, "no spaces"),
        (HEADER + NUMBER.format("dashboard", "x\n@within much"), 9, '"much". Expected a number'),
        (HEADER + NUMBER.format("dashboard", "x\n@unit cm"), 9, '"cm". The only unit'),
        (HEADER + "::: lab\n:::\n", 5, "lab NAME"),
        (HEADER + "::: dashboard\n@answer A\n:::\n", 6, "only a caption"),
        (HEADER + "::: board a\nQ\n@run dashboard split_seed=1\n:::\n", 7, "to the groups"),
        (HEADER + "::: python a\nQ\n@code x = 1\n:::\n", 7, "between ```python"),
        (HEADER + "::: python a\nQ\n@code\n```\nx = 1\n:::\n", 8, "never closed"),
        (HEADER + "::: python a\nQ\n@code\n```python\nx = 1\n@check\n```python\n", 8, "never"),
        (HEADER + "::: python a\nQ\n@code\n\n```\nx = 1\ny = = 2\n```\n:::\n", 11, "valid Python"),
        (HEADER + "::: python a\nQ\n@code\n```\nx = ____\n```\n:::\n", 5, "needs @check"),
        # The parser accepts these, and validate_library rejects them.
        (HEADER + "\n::: lab bays\n:::\n", 6, 'no lab named "bays"'),
        (HEADER + "::: lab bayes prevalence=2\n:::\n", 5, '`prevalence` cannot be "2"'),
        (HEADER + "::: dashboard hiden=2\n:::\n", 5, 'no setting "hiden"'),
        (HEADER + "::: dashboard hidden=0\n:::\n", 5, '`hidden` cannot be "0"'),
        (HEADER + "::: dashboard hidden=1,2\n:::\n", 5, "one value"),
        (HEADER + "::: dashboard shuffle=maybe\n:::\n", 5, '`shuffle` cannot be "maybe"'),
        (HEADER + "::: dashboard split=groups\n:::\n", 5, '`split` cannot be "groups"'),
        (HEADER + "::: dashboard keep=colour\n:::\n", 5, '"colour"'),
        (HEADER + "::: dashboard x=left\n:::\n", 5, '`x` cannot be "left"'),
        (HEADER + "::: dashboard cost-fp=4\n:::\n", 5, "both `cost_fp` and `cost_fn`"),
        (HEADER + "::: python a\nQ\n@table cafe\n@code\n```\n```\n:::\n", 5, "no example"),
        (HEADER + "::: dashboard data=grades.csv\n:::\n", 5, "no example"),
        (HEADER + "::: board a\nQ\n@run dashboard data=xor\n:::\n", 7, "rows to test on"),
        (HEADER + NUMBER.format("dashboard threshold=0.7", "x"), 7, "`threshold` affects only"),
        (HEADER + NUMBER.format("dashboard", "runs[0].test.acc"), 8, "are: accuracy, loss"),
        (HEADER + NUMBER.format("dashboard", "knn[k=2].test"), 8, 'no "knn[k=2]"'),
        (HEADER + NUMBER.format("dashboard", "runs[0].stable"), 8, "not a number"),
        (HEADER + NUMBER.format("dashboard", "gain * 100"), 8, "Expected a path"),
    ],
)
def test_error_names_its_line(tmp_path, text, line_number, expected_message):
    (tmp_path / "t.md").write_text(text, encoding="utf-8")
    pattern = f'^"t.md", line {line_number}: .*{re.escape(expected_message)}'
    with pytest.raises(UserError, match=pattern):
        validate_library(load_library(tmp_path))


@given(st.data())
def test_any_edit_parses_or_names_a_line(sample_directory, data):
    lines = (sample_directory / "format-1.md").read_text(encoding="utf-8").splitlines()
    new_line = st.sampled_from(lines) | st.text(max_size=12) | st.text(':@`-= \0"a', max_size=8)
    for _edit in range(data.draw(st.integers(1, 3))):
        start = data.draw(st.integers(0, len(lines) - 1))
        stop = start + data.draw(st.integers(0, 2))
        lines[start:stop] = data.draw(st.lists(new_line, max_size=2))
    try:
        outcome = parse_text("\n".join(lines)).title
    except UserError as error:
        outcome = re.match(r'"t.md", line \d+: [\w"@]', str(error))
    assert outcome


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp949"])
def test_notepad_encodings_are_decoded(tmp_path, encoding):
    text = HEADER.replace("T", "첫 수업") + "::: text 질문\n왜요?\n@answer 이렇습니다.\n:::\n"
    (tmp_path / "수업.ko.md").write_text(text, encoding=encoding, newline="\r\n")
    lesson = load_library(tmp_path).find_lesson("수업")
    assert (lesson.title, lesson.exercises["질문"].worked_answer) == ("첫 수업", "이렇습니다.")


def test_blank_may_replace_an_operator():
    fields = {"code": "x = 1 ____ 2", "check": "x", "solution": "+"}
    body = "".join(f"@{name}\n```\n{code}\n```\n" for name, code in fields.items())
    assert parse_text(f"{HEADER}::: python a\nQ\n{body}:::").exercises["a"].code == fields["code"]


def test_missing_binary_and_oversized_files_are_rejected(tmp_path):
    with pytest.raises(UserError, match=r"contains no \.md file"):
        load_library(tmp_path)
    with pytest.raises(UserError, match="Could not read"):
        load_library(tmp_path / "missing.md")
    (tmp_path / "a.md").write_bytes(bytes(range(256)))
    with pytest.raises(UserError, match="line 1"):
        load_library(tmp_path)
    (tmp_path / "a.md").write_text(HEADER + "a" * 1_000_000, encoding="utf-8")
    with pytest.raises(UserError, match="over 1 MB"):
        load_library(tmp_path)


def test_current_language_is_preferred_and_another_is_the_fallback(tmp_path):
    for language in ("ko", "en"):
        (tmp_path / f"a.{language}.md").write_text(HEADER + CHOICE, encoding="utf-8")
        assert load_library(tmp_path).find_lesson("a").language == language


@pytest.mark.parametrize(
    ("english_block", "korean_block"),
    [
        (CHOICE, CHOICE.replace("@wrong", "@right")),
        (CHOICE, CHOICE.replace("choice a", "choice b")),
        (CHOICE, ""),
        (NUMBER.format("dashboard", "gain"), NUMBER.format("dashboard hidden=1", "gain")),
        (NUMBER.format("dashboard", "gain"), NUMBER.format("dashboard", "updates")),
    ],
)
def test_translations_must_have_the_same_exercises(tmp_path, english_block, korean_block):
    (tmp_path / "a.en.md").write_text(HEADER + english_block, encoding="utf-8")
    (tmp_path / "a.ko.md").write_text(HEADER + korean_block, encoding="utf-8")
    with pytest.raises(UserError, match="line 5: The lesson's file in the other language"):
        load_library(tmp_path)


def test_copying_replaces_an_edited_lesson_only_with_force(tmp_path):
    output_directory = tmp_path / "lessons"
    with use_language("ko"):
        first_path, _second_path, third_path = copy_lessons(output_directory)
        lessons = load_library(output_directory).list_translations()
        assert [lesson.language for lesson in lessons] == ["ko"] * 3
        copy_lessons(output_directory)
        third_path.write_text("edited", encoding="utf-8")
        first_path.unlink()
        with pytest.raises(UserError, match=third_path.name):
            copy_lessons(output_directory)
        assert (first_path.exists(), third_path.read_text(encoding="utf-8")) == (False, "edited")
        copy_lessons(output_directory, force=True)
    assert third_path.read_text(encoding="utf-8") != "edited"


def test_markdown_renders_no_script_or_image():
    markdown = "<script>a()</script> ![x](http://localhost/x.png) [y](javascript:a()) **b**"
    html = render_markdown(markdown)
    assert not re.search('<script|<img|href="javascript', html)
    assert "<strong>b</strong>" in html
    assert strip_markdown("**Predict.** Is `x`\nlow?\n\n- a < b") == "Predict. Is x low? a < b"


def test_documented_lesson_and_pyodide_version_are_valid(tmp_path, solve_cell):
    page = (Path(__file__).parents[2] / "docs" / "teaching.md").read_text(encoding="utf-8")
    text = dedent(re.search(r"^    ---\n(?:(?:    .*)?\n)+", page, re.MULTILINE)[0])
    (tmp_path / "t.md").write_text(text, encoding="utf-8")
    library = load_library(tmp_path)
    validate_library(library)
    cell = library.find_lesson("t").exercises["accuracy"]
    exec(f"{solve_cell(cell)}\n{cell.check}", {"expected": compute_document(cell.run)})
    assert set(re.findall(r"\b3\d\d\.\d+\.\d+", page)) == {PYODIDE_VERSION}
