"""The command group `lab`."""

from functools import partial
from typing import Any

import click

from ganeum.cli.builder import build_command
from ganeum.cli.output import output_result, track_progress, validate_result_paths
from ganeum.cli.signals import EXIT_INTERRUPTED
from ganeum.i18n import _
from ganeum.options.commands import LabCommandOptions, TableLabCommandOptions


class LabGroup(click.Group):
    """Imports the registry and builds a lab's command only when it is requested."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        from ganeum.labs.registry import LABS

        return list(LABS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        from ganeum.labs.registry import get_lab

        lab = get_lab(cmd_name)
        command = build_command(
            lab.name,
            lab.description(),
            partial(run_lab_command, lab.name),
            TableLabCommandOptions if lab.accepts_table else LabCommandOptions,
            lab.settings_type,
            hidden_defaults=lab.setting_specs,
        )
        command.short_help = command.help  # The list of labs shows it untruncated.
        return command


def build_lab_group() -> click.Group:
    return LabGroup("lab", help=_("Run an experiment on generalisation or probability."))


def run_lab_command(name: str, options: LabCommandOptions, /, **api_values: Any) -> None:
    source = options.source if isinstance(options, TableLabCommandOptions) else None
    validate_result_paths(options, source)
    from ganeum.labs.runner import call_lab

    with track_progress() as progress:
        result = call_lab(name, source, jobs=options.job_count, progress=progress, **api_values)
    output_result(result, options)
    if not result.is_complete:
        raise click.exceptions.Exit(EXIT_INTERRUPTED)
