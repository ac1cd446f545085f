"""Click commands built from `OptionSpec`s.

Click only splits the command line into texts. The specs supply the defaults, validation and help.
"""

from collections.abc import Callable, Collection
from typing import Any

import click
from click.core import ParameterSource

from ganeum.i18n import use_language
from ganeum.options.commands import CommandOptions, PositionalSpec, ShortFlagSpec
from ganeum.options.option_set import OptionSet
from ganeum.options.spec import OptionSpec, use_interface
from ganeum.options.types import Boolean, Choice


def build_command(
    name: str,
    description: str,
    handler: Callable[..., None],
    options_type: type[CommandOptions],
    api_options_type: type[OptionSet] = OptionSet,
    *,
    variadic_spec: OptionSpec[Any] | None = None,
    hidden_defaults: Collection[str] = (),
) -> click.Command:
    """Build a command that calls `handler(options, **api_values)`.

    `options` is the parsed `options_type`. `api_values` holds the unparsed text of each option of
    `api_options_type` that is on the command line, for the Python function that parses it.
    Surplus positional arguments are further values of `variadic_spec`, as in `--predicted A B`.
    `hidden_defaults` names the options whose help text already states their default.
    """
    command_specs, api_specs = options_type.get_specs(), api_options_type.get_specs()

    @click.pass_context
    def invoke_handler(context: click.Context, /, **parameters: Any) -> None:
        values = {
            key: value
            for key, value in parameters.items()
            if context.get_parameter_source(key) is ParameterSource.COMMANDLINE
        }
        if variadic_spec is not None:
            values[variadic_spec.name] += tuple(context.args)
        api_values = {key: values.pop(key) for key in api_specs if key in values}
        with use_interface("cli"):
            options = options_type(**values)
            with use_language(options.language):
                handler(options, **api_values)

    specs = [*api_specs.values(), *command_specs.values()]
    return click.Command(
        name,
        help=description,
        callback=invoke_handler,
        params=[build_parameter(spec, spec.name not in hidden_defaults) for spec in specs],
        context_settings={"allow_extra_args": variadic_spec is not None},
    )


def build_parameter(spec: OptionSpec[Any], shows_default: bool = True) -> click.Parameter:
    """Build the Click argument or option for `spec`. Its default serves only the help text."""
    help_text, metavar = (spec.help or spec.label)(), _format_metavar(spec)
    if isinstance(spec, PositionalSpec):
        metavar = metavar if spec.required else f"[{metavar}]"
        return click.Argument([spec.name], spec.required, help_text, metavar=metavar)
    flags = [spec.short_flag, spec.flag] if isinstance(spec, ShortFlagSpec) else [spec.flag]
    attributes: dict[str, Any]
    if isinstance(spec.value_type, Boolean):
        if spec.default is not False:
            flags[-1] += f"/{spec.format_arguments(False)[0]}"
        attributes = {"is_flag": True, "default": spec.default}
    else:
        attributes = {"metavar": metavar, "multiple": spec.value_type.is_repeatable}
        if not spec.required and spec.default not in (None, ()):
            texts = spec.value_type.format_all(spec.default)
            attributes["default"] = texts if spec.value_type.is_repeatable else texts[0]
    return click.Option(
        [spec.name, *flags],
        help=help_text,
        required=spec.required,
        show_default=shows_default,
        **attributes,
    )


def _format_metavar(spec: OptionSpec[Any]) -> str:
    """List the choices, unless the spec or a subclass of `Choice` has a metavar of its own."""
    value_type = spec.value_type
    if spec.metavar is not None:
        return spec.metavar
    if isinstance(value_type, Choice) and value_type.metavar == Choice.metavar:
        return f"[{'|'.join(value_type.labels)}]"
    return value_type.metavar
