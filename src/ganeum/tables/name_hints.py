"""What a column's name suggests about its dates. The cells must confirm every hint."""

import re
import unicodedata

from ganeum.tables.date_notations import Notation

BIRTH_PATTERN = re.compile(r"birth|\b(?:dob|d o b|born|b ?day|b ?date)\b|생년|생일|출생")
FUTURE_PATTERN = re.compile(r"\b(?:due|expected|estimated|next)\b|예정")
PERIOD_PATTERNS: dict[Notation, re.Pattern[str]] = {
    "week": re.compile(r"(?:\b|year|iso|epi)(?:week|wk)$|yyyyww|주차$|^[연년]?주$"),
    "quarter": re.compile(r"(?:\b|year)(?:quarter|qtr)$|yyyyq|\byq$|분기별?$"),
    "half": re.compile(r"\bhalf(?: ?year)?$|반기별?$"),
    "month": re.compile(r"(?:\b|year)(?:month|mon)$|yyyymm|\bym$|[연년]월$|(?:^|기준| )월별?$"),
}
TIME_PATTERN = re.compile(r"\b(?:date|period|time|timestamp)\b|날짜|일자$|일시$|시점|기간|년월일")
NON_DATE_PATTERN = re.compile(
    r"\b(?:id|no|number|code|zip|postcode|version|price|cost|amount|value|rate)$"
    r"|(?:번호|코드|학번|사번|가격|금액|단가|종가)$"
)


def split_words(name: str) -> str:
    """Normalise `name`: `PassengerId` gives `passenger id`, and `subject#` gives `subject #`."""
    spaced = re.sub("(?<=[a-z])(?=[A-Z])|(?=#)", " ", unicodedata.normalize("NFKC", name[:200]))
    return " ".join(re.findall(r"[^\W_]+|#", spaced.lower()))


def suggests_birth(name: str) -> bool:
    words = split_words(name)
    return bool(BIRTH_PATTERN.search(words)) and not FUTURE_PATTERN.search(words)


def suggests_date(name: str) -> bool:
    is_time = bool(TIME_PATTERN.search(split_words(name)))
    return is_time or suggests_birth(name) or find_named_period(name) is not None


def suggests_non_date(name: str) -> bool:
    """Return whether `name` denotes a code or an amount, whose digits may resemble a date."""
    return bool(NON_DATE_PATTERN.search(split_words(name))) and not suggests_date(name)


def find_named_period(name: str) -> Notation | None:
    words = split_words(name)
    return next((key for key, pattern in PERIOD_PATTERNS.items() if pattern.search(words)), None)
