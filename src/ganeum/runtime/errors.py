"""Errors that the user can correct."""

from ganeum.i18n import _


class UserError(ValueError):
    """Names the invalid value and the remedy. The command line prints it and exits with code 2."""


def describe_memory_error() -> str:
    return _("There is not enough memory. Close other programs, or use fewer rows.")
