"""Grading against computed runs, and the accepted spellings of a number."""

from copy import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ganeum.classroom.grading import grade_answer
from ganeum.runtime.errors import UserError


def list_verdicts(exercise, *texts):
    return [grade_answer(exercise, text).is_correct for text in texts]


@pytest.mark.parametrize(
    "text", ["80.6", " 80.6 %", "80,6", "80.56", "80.5", "0.806", ".8056", "58/72", "８０．６％"]
)
def test_spellings_of_the_correct_percentage(sample_lesson, text):
    assert grade_answer(sample_lesson.exercises["score"], text).is_correct is True


@pytest.mark.parametrize("text", ["81", "79.2", "81.9", "0.806%", "8060", "-80.6", "0"])
def test_incorrect_percentages(sample_lesson, text):
    assert grade_answer(sample_lesson.exercises["score"], text).is_correct is False


@pytest.mark.parametrize(
    "text", ["", "  ", "eighty", "nan", "inf", "1/0", "1e999", "80.6.1", "9" * 400]
)
def test_text_that_is_not_a_number_is_rejected_ungraded(sample_lesson, text):
    with pytest.raises(UserError):
        grade_answer(sample_lesson.exercises["score"], text)


def test_count_is_exact_and_within_sets_the_tolerance(sample_lesson):
    count = replace(sample_lesson.exercises["score"], value_path="updates", is_percentage=False)
    assert list_verdicts(count, "50,400", "50 400", "50401", "50.4") == [True, True, False, False]
    probability = sample_lesson.exercises["chance"]  # 0.1624, with a tolerance of 0.01
    assert list_verdicts(probability, "0.17", "16%", "0.18") == [True, True, False]


def test_expected_number_follows_the_run_and_the_path(sample_lesson):
    exercise = sample_lesson.exercises["score"]
    one_unit = replace(exercise, run=replace(exercise.run, settings=(("hidden", "1"),)))
    assert list_verdicts(one_unit, "68.1", "80.6") == [True, False]
    assert list_verdicts(replace(exercise, value_path="knn[k=15].test"), "79.2") == [True]


def test_board_post_is_scored_on_its_split_seed(sample_lesson):
    board = sample_lesson.exercises["luck"]
    posts = [grade_answer(board, split_seed) for split_seed in ("1", "007", "150")]
    assert [(post.text, round(100 * post.score, 1)) for post in posts] == [
        ("1", 61.1),
        ("7", 75.0),
        ("150", 80.6),
    ]
    with pytest.raises(UserError, match=r'"1\.\.200"\. Expected an integer'):
        grade_answer(board, "1..200")


@given(st.text(st.characters(), max_size=12) | st.text("0123456789.,/%e-− ", max_size=8))
def test_any_text_is_graded_or_raises_a_user_error(sample_lesson, text):
    for name in ("pick", "score", "why", "count"):
        is_free_form = name in ("why", "count")
        try:
            answer = grade_answer(sample_lesson.exercises[name], text)
        except UserError:
            assert not is_free_form or not text.replace("\0", "").strip()
        else:
            assert answer.text.encode()
            assert (answer.is_correct is None) == is_free_form
