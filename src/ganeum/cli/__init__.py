"""The command line. Each command parses its arguments, calls the Python API and prints the result.

Commands import the core inside their functions, so that `--help` does not load NumPy.
"""

import errno
import os
import sys
from itertools import pairwise
from typing import NoReturn

import click

from ganeum.cli.app import build_cli
from ganeum.cli.console import configure_console, get_arguments
from ganeum.cli.output import print_notice
from ganeum.cli.signals import EXIT_INTERRUPTED, exit_on_signal
from ganeum.cli.tuning import tune_process
from ganeum.i18n import LANGUAGES, _, use_language
from ganeum.options.general import LANGUAGE
from ganeum.runtime.errors import UserError, describe_memory_error

EXIT_BROKEN_PIPE = 1
EXIT_USER_ERROR = 2
DISK_FULL_ERRNOS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def main() -> NoReturn:
    """Run the command in `sys.argv`, and raise SystemExit with its exit code."""
    arguments = get_arguments()
    with tune_process(), use_language(_find_language(arguments)):
        configure_console()
        try:
            with exit_on_signal():
                exit_code = _run_command(arguments)
                sys.stdout.flush()  # A write to a full disk may fail only now.
            sys.exit(exit_code)
        except UserError as error:
            _exit_with_error(str(error))
        except KeyboardInterrupt:  # raised before the signal handler was installed
            sys.exit(EXIT_INTERRUPTED)
        except MemoryError:
            _exit_with_error(describe_memory_error())
        except OSError as error:
            if _is_closed_pipe(error):
                _discard_buffered_output()
                sys.exit(EXIT_BROKEN_PIPE)
            if error.errno == errno.ENOMEM:
                _exit_with_error(describe_memory_error())
            if error.errno not in DISK_FULL_ERRNOS:
                raise
            _discard_buffered_output()
            message = _("Could not write the output: {reason}.")
            _exit_with_error(message.format(reason=error.strerror))


def _run_command(arguments: list[str]) -> int:
    """Return the exit code. Click's own `main` would print "Aborted!" on KeyboardInterrupt."""
    cli = build_cli()
    try:
        with cli.make_context(cli.name, arguments) as context:
            cli.invoke(context)
    except click.exceptions.Exit as request:
        return request.exit_code
    except click.ClickException as error:
        error.show()
        return error.exit_code
    return 0


def _find_language(arguments: list[str]) -> str | None:
    """Return the last `--lang` value if it is valid. The help text needs it before parsing."""
    prefix = f"{LANGUAGE.flag}="
    values = [
        argument.removeprefix(prefix)
        for previous, argument in pairwise(["", *arguments])
        if previous == LANGUAGE.flag or argument.startswith(prefix)
    ]
    return values[-1] if values and values[-1] in LANGUAGES else None


def _is_closed_pipe(error: OSError) -> bool:
    """Return whether the reader, such as `head`, closed the pipe.

    Windows may report that as EINVAL (CPython issue 79935), as it does for an invalid file name.
    """
    is_invalid_write = error.errno == errno.EINVAL and error.filename is None
    return isinstance(error, BrokenPipeError) or (sys.platform == "win32" and is_invalid_write)


def _discard_buffered_output() -> None:
    """Redirect stdout to the null device, because Python flushes it again at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _exit_with_error(message: str) -> NoReturn:
    print_notice(_("Error: {message}").format(message=message))
    sys.exit(EXIT_USER_ERROR)
