"""`DateStyle`, and the rules that rewrite other notations to the one that `dates.py` parses.

Every rule applies to lowercase NFKC text. A period becomes its first day.
"""

from dataclasses import dataclass
from typing import Literal, Self

import polars as pl

type Notation = Literal["day", "yymmdd", "week", "month", "unpadded_month", "quarter", "half"]
type Rules = tuple[tuple[str, str], ...]  # (pattern, replacement), applied in order

POSIX_MAX_YEAR = 2068
YEAR = "(?:1[6-9]|2[01])[0-9]{2}"
MONTH_NAME = "(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)[a-z]{0,6}"
WEEKDAY_NAME = (
    "(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?|[월화수목금토일](?:요일)?"
)
ZONE_NAME = (
    "z|utc?|gmt|[ecmp][sd]?t|a[cekw]?[sd]t|[cew]es?t|[bghijkns]st|[hikn]dt|nz[sd]t|sast|msk|[cew]at"
    "|(?:ar|br|cl|co|hk|ic|my|np|pe|ph|pk|sg|tr)t|wib|wita?|[a-z]+/[a-z_/-]+"
)
ZONE = rf"(?: ?(?:{ZONE_NAME}|[-+][0-9]{{1,2}}(?::?[0-9]{{2}})?|\[[a-z_/+0-9-]+\]|\([^0-9()]+\)))+"
CLOCK = r"[0-9]{1,2}:[0-9]{2}(?::[0-9]{2}(?:\.[0-9]+)?)?"
GAP = "[-./:_, ]{0,2}"
PERIOD_WORD = "quarter|qtr|half|week|wk"  # These resemble a month's name in `1 quarter 2020`.
SHORT_MONTH = rf"^(?<month>{MONTH_NAME})[-/ ]?(?<number>[0-9]{{1,2}})$"
REVERSED_SHORT_MONTH = rf"^(?<number>[0-9]{{1,2}})[-/ ](?<month>{MONTH_NAME})$"
YEAR_FRACTION = rf"^({YEAR})[-. 년]{{1,2}}([1-4])/([24])$"  # `1980 1/4` is the first quarter.

# The rules mark a quarter as `<q1>` and a half-year as `<h1>`.
FIRST_MONTH_BY_MARK = {
    f"<{letter}{index + 1}>": str(index * length + 1)
    for letter, length in (("q", 3), ("h", 6))
    for index in range(12 // length)
}
# For cells that cannot be mistaken for anything else.
GENERAL_RULES: Rules = (
    # Weekdays and connecting words: `2024-03-01 (Fri)`, `1 of March 2024 at 9:00`
    (rf" ?[(\[](?:{WEEKDAY_NAME})\.?[)\]]|,? (?:{WEEKDAY_NAME})$", ""),
    (rf",? (?:(?:{WEEKDAY_NAME}),?|at|of|-) ", " "),
    # KOSIS marks provisional and estimated periods: `2024.12 p)`
    (r"([0-9]) ?\(?[pe]\)$", "${1}"),
    # Times: `1:30 p.m.`, `PM 1:30`, `1 PM`, `13:30:00,250`
    (r"([ap])\.m\.?", "${1}m"),
    (rf" ([ap]m) ({CLOCK})", " ${2} ${1}"),
    (r" ([0-9]{1,2}) ?([ap]m)\b", " ${1}:00 ${2}"),
    ("(:[0-9]{2}),([0-9]+)", "${1}.${2}"),
    # ctime: `Mar 1 13:30:00 KST 2024`
    (rf"^({MONTH_NAME} [0-9]{{1,2}}) ({CLOCK})(?:{ZONE})? ({YEAR})$", "${1} ${3} ${2}"),
    # SAS and Stata: `01JAN2020:13:30:00`
    (rf"^([0-9]{{1,2}})({MONTH_NAME})([0-9]{{4}}|[0-9]{{2}})(?:[: ]|$)", "${1} ${2} ${3} "),
    # ISO 8601's basic format: `20240301T133000`
    (rf"^({YEAR})([01][0-9])([0-3][0-9])[t ]?([0-2][0-9]):?([0-5][0-9])", "$1-$2-$3 $4:$5"),
    ("( [0-9]{2}:[0-9]{2})([0-9]{2})", "${1}:${2}"),
    # Time zones: `13:30 KST`, `13:30 GMT+0900 (Korean Standard Time)`
    (rf"({CLOCK}(?: ?(?:[ap]m|오전|오후)\b)?|[시분초]){ZONE}$", "${1}"),
    # Years and months: `'24.3.1`, `JAN2005`, `Jan '05`, `2005M01`, `200501`
    ("^['’]([0-9]{2})[-./년] ?", "${1}년"),
    (rf"^({MONTH_NAME})(?:,? ?({YEAR})|[- ]?['’]([0-9]{{2}}))$", "${2}${3}년${1}"),
    (
        rf"^({YEAR})(?:{GAP}m([0-9]{{1,2}})|(0[1-9]|1[0-2])|,? ?({MONTH_NAME}))$",
        "${1}년${2}${3}${4}",
    ),
    # Abbreviate the names of periods to q, h and w.
    (rf"({PERIOD_WORD}) ?", "<${1}>"),
    (" ?(?:/4 ?)?분기| ?<q[a-z]+>", "q"),
    ("<half>", "h"),
    ("<w[a-z]+>|주차?$", "w"),
    ("상반기", "h1"),
    ("하반기", "h2"),
    # Quarters and half-years: `1980Q1`, `Q1 1980`, `1Q80`, `1980-S1`
    (
        rf"^(?:({YEAR})|([0-9]{{2}})년)년?{GAP}(?:([qh])([1-4])|([1-4]) ?([qh]))$",
        "$1$2년<$3$6$4$5>",
    ),
    (rf"^(?:([qh])([1-4])|([1-4]) ?([qh])){GAP}(?:({YEAR})|['’]([0-9]{{2}}))$", "$5$6년<$1$4$2$3>"),
    (r"^([1-4])q([0-9]{2})$", "${2}년<q${1}>"),
    (rf"^({YEAR}){GAP}s([12])$", "${1}년<h${2}>"),
    # ISO weeks: `W05 2020`, `2020-W05`, `2020W053`
    (rf"^w([0-9]{{1,2}})[-./, ]+({YEAR})$", "${2}w${1}"),
    (rf"^({YEAR})년?{GAP}(?:w([0-9]{{1,2}})|([0-9]{{1,2}})w)$", "${1}-w${2}${3}-1"),
    (rf"^({YEAR})w([0-9]{{2}})([1-7])$", "${1}-w${2}-${3}"),
)
ISO_WEEK_FORMAT = "%G-w%V-%u"

FRACTION_RULES: Rules = (
    (YEAR_FRACTION, "${1}년<${3}:${2}>"),
    ("<4:", "<q"),
    ("<2:", "<h"),
)
# `Jan-05`, `05-Jan`, `1/05` and `2005:01`
MONTH_RULES: Rules = (
    *FRACTION_RULES,
    (rf"^({MONTH_NAME})[-/ ]?([0-9]{{2}})$", "${2}년${1}"),
    (rf"^([0-9]{{2}})[-/ ]({MONTH_NAME})$", "${1}년${2}"),
    ("^([0-9]{1,2})/([0-9]{2})$", "${2}년${1}"),
    (rf"^({YEAR}):([0-9]{{1,2}})$", "${1}년${2}"),
)


def _build_numbered_period_rules(letter: str) -> Rules:
    """Return the rules for `1980.1`, `19801` and `Q1-80`, in which `letter` is q or h."""
    return (
        (rf"^({YEAR})[-.:/]?([1-4])$", f"${{1}}년<{letter}${{2}}>"),
        (rf"^(?:{letter}([1-4])|([1-4]){letter}){GAP}([0-9]{{2}})$", f"$3년<{letter}$1$2>"),
        *MONTH_RULES,
    )


# For cells that mean something else in a column of another notation.
RULES_BY_NOTATION: dict[Notation, Rules] = {
    "day": (),
    # A number has lost the leading zeros of 050301.
    "yymmdd": (
        ("^([0-9]{3,5})$", "000${1}"),
        ("^0{0,2}([0-9]{2})([0-9]{2})([0-9]{2})$", "${1}년${2}월${3}"),
    ),
    "week": (
        (rf"^({YEAR})[-.:/]?([0-9]{{2}})$", "${1}-w${2}-1"),
        (rf"^({YEAR})\.([1-5])$", "${1}-w${2}0-1"),
    ),
    # Among 2005.09 and 2005.11, 2005.1 is October without its trailing zero.
    "month": ((rf"^({YEAR})\.1$", "${1}.10"), *MONTH_RULES),
    "unpadded_month": MONTH_RULES,
    "quarter": _build_numbered_period_rules("q"),
    "half": _build_numbered_period_rules("h"),
}


@dataclass(frozen=True)
class DateStyle:
    """How a column's dates are read, beyond their order. It is fixed in training."""

    notation: Notation = "day"
    max_year: int = POSIX_MAX_YEAR  # the latest year that two digits can denote

    def serialize(self) -> str:
        """Return the value for `ColumnFormat.date_style`, such as `month 2068`."""
        return f"{self.notation} {self.max_year}"

    @classmethod
    def deserialize(cls, text: str) -> Self | None:
        """Return None for "", the style of a format 1 model, and for any other unknown text."""
        notation, _space, max_year = text.partition(" ")
        if notation in RULES_BY_NOTATION and len(max_year) == 4 and max_year.isdecimal():
            return cls(notation, int(max_year))
        return None


def apply_rules(text: pl.Series, rules: Rules) -> pl.Series:
    """Apply each rule to its first match, then replace the marks with months."""
    if not rules:
        return text
    expression = pl.lit(text)
    for pattern, replacement in rules:
        expression = expression.str.replace(pattern, replacement)
    return pl.select(expression.str.replace_many(FIRST_MONTH_BY_MARK).str.strip_chars()).to_series()
