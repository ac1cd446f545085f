"""`OptionSpec`: one option's name, type, default and help, and its spelling in each interface."""

from contextlib import AbstractContextManager
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, Never, Self, overload

from ganeum.i18n import LazyText, _
from ganeum.i18n.text import format_list, replace_surrogates
from ganeum.options.types import Boolean, ValueType
from ganeum.runtime.errors import UserError
from ganeum.runtime.interface import Interface, current_interface


def get_interface() -> Interface:
    return current_interface.get()


def use_interface(interface: Interface) -> AbstractContextManager[object]:
    """Spell options as `interface` does, in the errors raised inside a `with` block."""
    return current_interface.set(interface)


@dataclass(frozen=True, eq=False)
class OptionSpec[T]:
    """An option whose parsed value has type `T`.

    In an error message, format the spec itself: `_("{option} ...").format(option=COST_FP)` gives
    `cost_fp`, `--cost-fp` or the control's label, as the current interface spells it. Text that is
    part of a JSON document must not depend on the interface, and uses `flag` instead.

    As a class attribute of an `OptionSet`, it is a descriptor that returns the parsed value.
    """

    name: str  # the Python keyword, URL parameter and lesson setting
    value_type: ValueType[Any]
    label: LazyText
    _: KW_ONLY
    default: T
    help: LazyText | None = None
    required: bool = False
    cli_name: str | None = None  # if the flag is not derived from `name`
    metavar: str | None = None  # if the help should not show that of `value_type`
    # When the command that reproduces a result includes the option.
    reproduced: Literal["always", "if_changed", "never"] = "if_changed"

    @property
    def flag(self) -> str:
        return "--" + (self.cli_name or self.name).replace("_", "-")

    def parse(self, value: object) -> T:
        """Validate a Python value or typed text. None selects the default."""
        if value is None:
            if self.required:
                raise UserError(_("{option} is required.").format(option=self))
            return self.default
        try:
            parsed: T = self.value_type.parse(value)
        except (ValueError, TypeError, ArithmeticError) as error:
            if isinstance(error, UserError):
                raise
            raise self.build_value_error(value, self.value_type.describe()) from None
        return parsed

    def build_value_error(self, value: object, expected: str) -> UserError:
        """Return the error for an invalid `value`. `expected` is a noun phrase."""
        message = _("{option} cannot be {value}. Expected {expected}.")
        text = format_list([replace_surrogates(value)])
        return UserError(message.format(option=self, value=text, expected=expected))

    def format_arguments(self, value: object) -> list[str]:
        """Return the command-line arguments that set this option to `value`."""
        if isinstance(self.value_type, Boolean):
            return [self.flag if value else self.flag.replace("--", "--no-", 1)]
        return [part for text in self.value_type.format_all(value) for part in (self.flag, text)]

    def format_usage(self, value: object) -> str:
        """Spell the option with `value` for the current interface, such as `--split rows`."""
        match get_interface():
            case "python":
                return f"{self.name}={value!r}"
            case "cli":
                return " ".join(self.format_arguments(value))
            case "lesson":
                return f"{self.name}={self.value_type.format(value)}"
            case "web":
                return f'"{self.label()}: {self.value_type.format_label(value)}"'

    def __str__(self) -> str:
        match get_interface():
            case "python" | "lesson":
                return f"`{self.name}`"
            case "cli":
                return self.flag
            case "web":
                return f'"{self.label()}"'

    @overload
    def __get__(self, instance: None, owner: type) -> Self: ...
    @overload
    def __get__(self, instance: object, owner: type) -> T: ...
    def __get__(self, instance: Any, owner: type) -> Any:
        return self if instance is None else instance.get_value(self.name)

    def __set__(self, instance: object, value: Never) -> None:
        raise AttributeError(f"Option {self.name!r} is read-only. Use replace().")
