"""Grading of choices, numbers and board posts.

Free text is left to the teacher. Code is stored ungraded, because its check runs in the browser.
"""

import math
import re
import unicodedata
from contextlib import suppress

from ganeum.classroom.json_path import resolve_json_path
from ganeum.classroom.lesson import BoardExercise, ChoiceExercise, Exercise, NumberExercise
from ganeum.classroom.markup import strip_markdown
from ganeum.classroom.runs import compute_document, compute_split_accuracy
from ganeum.classroom.store import GradedAnswer
from ganeum.i18n import _
from ganeum.i18n.numbers import format_number
from ganeum.i18n.text import replace_surrogates, truncate_end
from ganeum.options.types import parse_number
from ganeum.runtime.errors import UserError

MAX_ANSWER_LENGTH = 20_000  # characters
GROUPED_DIGITS_PATTERN = re.compile(r"[-−]?[1-9][0-9]{0,2}(,[0-9]{3})+(\.[0-9]*)?")
SPLIT_SEED_PATTERN = re.compile(r"\s*\d{1,4}")


def grade_answer(exercise: Exercise, text: str) -> GradedAnswer:
    """Raise UserError if `text` is empty or malformed, which does not count as an attempt."""
    text = sanitize_text(text).rstrip()
    if not text:
        raise UserError(_("Give an answer first."))
    if len(text) > MAX_ANSWER_LENGTH:
        message = _("The answer has {length:,} characters; the limit is {max_length:,}.")
        raise UserError(message.format(length=len(text), max_length=MAX_ANSWER_LENGTH))
    match exercise:
        case ChoiceExercise():
            return _grade_choice(exercise, text)
        case NumberExercise():
            return _grade_number(exercise, text.strip())
        case BoardExercise():
            return _grade_post(exercise, text)
    return GradedAnswer(text)


def compute_expected_number(exercise: NumberExercise) -> float:
    """Return the correct answer in the exercise's unit. A count is an `int`."""
    document = compute_document(exercise.run)
    with exercise.value_location.annotate_errors():
        value = resolve_json_path(document, exercise.value_path)
        if isinstance(value, bool) or not isinstance(value, int | float):
            message = _('"{path}" is not a number in this run.')
            raise UserError(message.format(path=exercise.value_path))
    return 100.0 * value if exercise.is_percentage else value


def format_expected_number(exercise: NumberExercise) -> str:
    value = compute_expected_number(exercise)
    text = f"{value:,}" if isinstance(value, int) else format_number(value)
    return f"{text}%" if exercise.is_percentage else text


def sanitize_text(text: str) -> str:
    """Remove NUL characters and replace lone surrogates, which SQLite and xlsx cannot store."""
    return replace_surrogates(text.replace("\0", ""))


def _grade_choice(exercise: ChoiceExercise, text: str) -> GradedAnswer:
    for number, option in enumerate(exercise.options, 1):
        if text == str(number):
            return GradedAnswer(
                text, is_correct=option.is_correct, note=strip_markdown(option.text)
            )
    raise UserError(_("Choose one of the options."))


def _grade_number(exercise: NumberExercise, text: str) -> GradedAnswer:
    candidates = _parse_candidates(text, is_percentage=exercise.is_percentage)
    expected = compute_expected_number(exercise)
    tolerance = exercise.tolerance
    if tolerance is None:  # A count is exact; another number may differ by 1 in its third digit.
        is_exact = isinstance(expected, int) or expected == 0
        tolerance = 0 if is_exact else 10 ** (math.floor(math.log10(abs(expected))) - 2)
    max_error = tolerance * (1 + 1e-9)  # allows for floating-point rounding at the boundary
    is_correct = any(abs(candidate - expected) <= max_error for candidate in candidates)
    return GradedAnswer(text, is_correct=is_correct)


def _grade_post(exercise: BoardExercise, text: str) -> GradedAnswer:
    if not SPLIT_SEED_PATTERN.fullmatch(text):
        message = _('The split seed cannot be "{value}". Expected an integer from 0 to 9999.')
        raise UserError(message.format(value=truncate_end(text)))
    split_seed = int(text)
    return GradedAnswer(str(split_seed), score=compute_split_accuracy(exercise.run, split_seed))


def _parse_candidates(text: str, *, is_percentage: bool) -> list[float]:
    """Return each value that `text` may denote, in the exercise's unit.

    A comma may be a decimal mark or a thousands separator, and a percentage may be written as a
    fraction: `80.6%`, `80,6`, `0.806` and `58/72` all denote about 80.6.
    """
    compact_text = "".join(unicodedata.normalize("NFKC", text).split())
    spellings = [compact_text.replace(",", ".")]
    if GROUPED_DIGITS_PATTERN.fullmatch(compact_text):
        spellings.append(compact_text.replace(",", ""))
    values = []
    for spelling in spellings:
        with suppress(ValueError, ArithmeticError):
            values.append(float(parse_number(spelling)))
    if not any(map(math.isfinite, values)):
        message = _('"{value}" is not a number. Type only a number, such as 12.5.')
        raise UserError(message.format(value=truncate_end(text)))
    if not is_percentage:
        return values
    percentages = [100 * value for value in values]
    return percentages if compact_text.endswith("%") else values + percentages
