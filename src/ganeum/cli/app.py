"""The root command group."""

from typing import Any

import click

from ganeum.cli.builder import build_parameter
from ganeum.cli.example import build_example_command
from ganeum.cli.lab import build_lab_group
from ganeum.cli.lessons import build_lessons_group
from ganeum.cli.modeling import build_evaluate_command, build_score_command, build_train_command
from ganeum.cli.predict import build_explain_command, build_predict_command
from ganeum.cli.serve import build_serve_command
from ganeum.i18n import _
from ganeum.options.commands import CommandOptions
from ganeum.options.spec import use_interface
from ganeum.runtime.version import VERSION


class OrderedGroup(click.Group):
    """A group whose help lists the commands in declaration order."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


def build_cli() -> click.Group:
    """Build the `ganeum` command, with help text in the current language."""
    commands = [
        build_evaluate_command(),
        build_score_command(),
        build_predict_command(),
        build_explain_command(),
        build_train_command(),
        build_example_command(),
        build_serve_command(),
        build_lab_group(),
        build_lessons_group(),
    ]
    group = OrderedGroup(
        "ganeum",
        commands,
        help=_("Train models on your own table and learn how far the score can be trusted."),
        params=[build_parameter(spec) for spec in CommandOptions.get_specs().values()],
        callback=_validate_options,
    )
    add_version_option = click.version_option(
        VERSION, message="ganeum %(version)s", help=_("Show the version.")
    )
    return add_version_option(group)


def _validate_options(**values: Any) -> None:
    with use_interface("cli"):
        CommandOptions(**values)
