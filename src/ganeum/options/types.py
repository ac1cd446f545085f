"""Option value types. Each parses a Python value or typed text, and describes what it accepts."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from itertools import chain
from numbers import Integral
from pathlib import Path
from typing import Any, ClassVar

from ganeum.i18n import LazyText, _
from ganeum.i18n.text import replace_surrogates
from ganeum.runtime.files import expand_path

INTEGER_RANGE = re.compile(r"(-?\d{1,30})\.\.(-?\d{1,30})")


class ValueType[T](ABC):
    metavar: ClassVar[str] = "TEXT"
    is_repeatable: ClassVar[bool] = False  # whether its flag may be given several times

    @abstractmethod
    def parse(self, value: Any) -> T:
        """Raise ValueError, TypeError or ArithmeticError if `value` is invalid.

        Parsing a parsed value returns it unchanged.
        """

    @abstractmethod
    def describe(self) -> str:
        """Return a noun phrase for the valid values, such as "a number from 0 to 1"."""

    def format(self, value: Any) -> str:
        """Return text that parses to `value`."""
        return str(value)

    def format_all(self, value: Any) -> list[str]:
        """Return one text for each occurrence of the flag on a command line."""
        return [self.format(value)]

    def format_python(self, value: Any) -> str:
        """Return a Python expression that parses to `value`."""
        return repr(value)

    def format_label(self, value: Any) -> str:
        """Return `value` as a form control displays it."""
        return self.format(value)


def parse_number(value: Any) -> int | float:
    """Parse a number, or text such as `0.05`, `5%` or `1/20`. Integers keep their precision."""
    if not isinstance(value, str):
        return int(value) if isinstance(value, Integral) else float(value)
    text = value.strip().replace("−", "-")
    if text.removeprefix("-").isdecimal():
        return int(text)
    numerator, slash, denominator = text.partition("/")
    if slash:
        return float(numerator) / float(denominator)
    return float(text[:-1]) / 100 if text.endswith("%") else float(text)


@dataclass(frozen=True)
class Number(ValueType[float]):
    metavar: ClassVar[str] = "X"
    minimum: float
    maximum: float
    _: KW_ONLY
    excludes_minimum: bool = False
    excludes_maximum: bool = False

    def parse(self, value: Any) -> float:
        return float(self._check_bounds(parse_number(value)))

    def describe(self) -> str:
        if self.excludes_minimum and self.excludes_maximum:
            phrase = _("a number above {minimum} and below {maximum}")
        elif self.excludes_minimum:
            phrase = _("a number above {minimum} and at most {maximum}")
        elif self.excludes_maximum:
            phrase = _("a number of at least {minimum} and below {maximum}")
        else:
            phrase = _("a number from {minimum} to {maximum}")
        return phrase.format(minimum=f"{self.minimum:,.12g}", maximum=f"{self.maximum:,.12g}")

    def format(self, value: Any) -> str:
        return str(int(value)) if abs(value) < 1e7 and value == int(value) else repr(float(value))

    def _check_bounds(self, number: int | float) -> int | float:
        above = number > self.minimum if self.excludes_minimum else number >= self.minimum
        below = number < self.maximum if self.excludes_maximum else number <= self.maximum
        if not (above and below):  # NaN fails both comparisons.
            raise ValueError(number)
        return number


@dataclass(frozen=True)
class Integer(Number):
    metavar: ClassVar[str] = "N"

    def parse(self, value: Any) -> int:
        if (number := self._check_bounds(parse_number(value))) % 1:
            raise ValueError(number)
        return int(number)

    def describe(self) -> str:
        phrase = _("an integer from {minimum:,} to {maximum:,}")
        return phrase.format(minimum=self.minimum, maximum=self.maximum)

    def format(self, value: Any) -> str:
        return str(int(value))


@dataclass(frozen=True)
class NumberList(ValueType[tuple[Any, ...]]):
    """Numbers and inclusive integer ranges, such as `2,3,5` or `1..100`."""

    metavar: ClassVar[str] = "LIST"
    item_type: Number
    max_length: int
    _: KW_ONLY
    is_unique: bool = False  # whether repeated values are dropped

    def parse(self, value: Any) -> tuple[Any, ...]:
        if isinstance(value, str):
            value = re.sub(r"\s*\.\.\s*", "..", value).replace(",", " ").split()
        is_single = isinstance(value, range) or not isinstance(value, Iterable)
        parts = [self._parse_part(part) for part in ([value] if is_single else value)]
        # `len` raises OverflowError for a huge range, so none is ever expanded.
        if not all(parts) or not 1 <= sum(map(len, parts)) <= self.max_length:
            raise ValueError(value)
        numbers = map(self.item_type.parse, chain.from_iterable(parts))
        return tuple(dict.fromkeys(numbers) if self.is_unique else numbers)

    def describe(self) -> str:
        phrase = _("a comma-separated list of up to {max_length:,} values, each {item}")
        return phrase.format(max_length=self.max_length, item=self.item_type.describe())

    def format(self, value: Any) -> str:
        """Write three or more consecutive values of a unique integer list as a range."""
        has_ranges = self.is_unique and isinstance(self.item_type, Integer)
        runs: list[list[float]] = []
        for number in value:
            if has_ranges and runs and number == runs[-1][-1] + 1:
                runs[-1].append(number)
            else:
                runs.append([number])
        return ",".join(
            f"{run[0]}..{run[-1]}" if len(run) > 2 else ",".join(map(self.item_type.format, run))
            for run in runs
        )

    def format_python(self, value: Any) -> str:
        return repr(value[0] if len(value) == 1 else self.format(value))

    @staticmethod
    def _parse_part(part: object) -> Sequence[object]:
        if isinstance(part, str) and (ends := INTEGER_RANGE.fullmatch(part)):
            return range(int(ends[1]), int(ends[2]) + 1)
        return part if isinstance(part, range) else [part]


@dataclass(frozen=True)
class Boolean(ValueType[bool]):
    def parse(self, value: Any) -> bool:
        text = str(value).strip().lower()
        if text not in ("1", "true", "0", "false"):
            raise ValueError(value)
        return text in ("1", "true")

    def describe(self) -> str:
        return _("true (1) or false (0)")

    def format(self, value: Any) -> str:
        return "1" if value else "0"

    def format_label(self, value: Any) -> str:
        return _("on") if value else _("off")


@dataclass(frozen=True)
class Choice(ValueType[str]):
    metavar: ClassVar[str] = "NAME"
    labels: Mapping[str, LazyText]  # by value
    aliases: Mapping[str, str] = field(default_factory=dict)  # other spellings of the values

    def parse(self, value: Any) -> str:
        choice = self.aliases.get(value, value)
        if choice not in self.labels:
            raise ValueError(value)
        return str(choice)

    def describe(self) -> str:
        choices = (value if value.isidentifier() else f'"{value}"' for value in self.labels)
        return _("one of {choices}").format(choices=", ".join(choices))

    def format_label(self, value: Any) -> str:
        return self.labels[value]()


@dataclass(frozen=True)
class Text(ValueType[str]):
    max_length: float = math.inf

    def parse(self, value: Any) -> str:
        if len(text := replace_surrogates(value)) > self.max_length:
            raise ValueError(value)
        return text

    def describe(self) -> str:
        return _("text of up to {max_length:,} characters").format(max_length=self.max_length)


@dataclass(frozen=True)
class ColumnName(Text):
    metavar: ClassVar[str] = "COL"


@dataclass(frozen=True)
class ColumnNames(ValueType[tuple[str, ...]]):
    metavar: ClassVar[str] = "COL"
    is_repeatable: ClassVar[bool] = True

    def parse(self, value: Any) -> tuple[str, ...]:
        return tuple(map(replace_surrogates, [value] if isinstance(value, str | int) else value))

    def describe(self) -> str:
        return _("a column name or a list of column names")

    def format(self, value: Any) -> str:
        return ",".join(self.parse(value))

    def format_all(self, value: Any) -> list[str]:
        return list(self.parse(value))


@dataclass(frozen=True)
class FilePath(ValueType[Path]):
    metavar: ClassVar[str] = "PATH"

    def parse(self, value: Any) -> Path:
        return expand_path(value)

    def describe(self) -> str:
        return _("a path")
