"""`OptionSet`: the parsed options of one command, and the Python function that accepts them."""

import inspect
from collections.abc import Callable, Mapping
from functools import cache, update_wrapper
from operator import attrgetter
from typing import Any, Self

from ganeum.i18n import _, use_language
from ganeum.i18n.text import format_list
from ganeum.options.general import LANGUAGE
from ganeum.options.spec import OptionSpec
from ganeum.runtime.errors import UserError


class OptionSet:
    """Immutable option values. A subclass lists its `OptionSpec`s as class attributes.

    The constructor takes options by their public names, which may differ from the attributes.
    """

    def __init__(self, /, **values: object) -> None:
        specs = self.get_specs()
        if unknown := values.keys() - specs.keys():
            message = _("There is no option {name}. The options are {options}.")
            options = ", ".join(map(str, specs.values()))
            raise UserError(message.format(name=format_list([min(unknown)]), options=options))
        self._values = {name: spec.parse(values.get(name)) for name, spec in specs.items()}
        self.validate()

    @classmethod
    @cache
    def get_specs(cls) -> Mapping[str, OptionSpec[Any]]:
        """Return the specs by public name: required ones, the class's own, then inherited ones."""
        specs: dict[str, OptionSpec[Any]] = {}
        for owner in cls.__mro__:
            for attribute in vars(owner).values():
                if isinstance(attribute, OptionSpec):
                    specs.setdefault(attribute.name, attribute)
        return dict(sorted(specs.items(), key=lambda item: not item[1].required))

    def validate(self) -> None:
        """Raise UserError for an invalid combination of options. Overrides call `super()`."""

    def get_value(self, name: str) -> Any:
        return self._values[name]

    def to_dict(self) -> dict[str, Any]:
        """Return every value by its public name."""
        return dict(self._values)

    def replace(self, **changes: object) -> Self:
        return type(self)(**self._values | changes)

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self._values == other._values

    def __hash__(self) -> int:
        return hash(tuple(self._values.values()))

    def __repr__(self) -> str:
        values = ", ".join(f"{name}={value!r}" for name, value in self._values.items())
        return f"{type(self).__name__}({values})"


def accepts_options[R](
    options_type: type[OptionSet],
) -> Callable[[Callable[..., R]], Callable[..., R]]:
    """Turn `function(..., options, ...)` into a public function with a keyword for each option.

    Required options may also be positional. The keyword `lang` sets the language for the call.
    """
    specs = options_type.get_specs()

    def decorate(function: Callable[..., R]) -> Callable[..., R]:
        signature = _build_signature(function, [*specs.values(), LANGUAGE])

        def call(*arguments: Any, **keywords: Any) -> R:
            bound = signature.bind(*arguments, **keywords).arguments
            with use_language(LANGUAGE.parse(bound.pop(LANGUAGE.name, None))):
                values = {name: bound.pop(name) for name in specs if name in bound}
                return function(**bound, options=options_type(**values))

        update_wrapper(call, function, assigned=("__module__", "__name__", "__qualname__"))
        lines = [f"{name}: {(spec.help or spec.label)()}" for name, spec in specs.items()]
        call.__doc__ = "\n".join([inspect.getdoc(function) or "", "", *lines])
        call.__signature__ = signature  # type: ignore[attr-defined]
        return call

    return decorate


def _build_signature(
    function: Callable[..., Any], specs: list[OptionSpec[Any]]
) -> inspect.Signature:
    """Replace the parameter `options` of `function` with one parameter for each spec."""
    parameter = inspect.Parameter
    parameters = dict(inspect.signature(function).parameters)
    del parameters["options"]
    added = [
        parameter(spec.name, parameter.POSITIONAL_OR_KEYWORD)
        if spec.required
        else parameter(spec.name, parameter.KEYWORD_ONLY, default=spec.default)
        for spec in specs
    ]
    return inspect.Signature(sorted([*parameters.values(), *added], key=attrgetter("kind")))
