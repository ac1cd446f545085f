"""Cooperative cancellation of work on other threads, which Python cannot interrupt."""

from dataclasses import dataclass


class OperationCancelled(Exception):
    """Unwinds an operation whose result is no longer needed."""


@dataclass(eq=False)
class CancellationToken:
    """A flag that long operations poll.

    Unlike `threading.Event` it can be pickled. A copy on a cluster worker is independent.
    """

    is_cancelled: bool = False

    def cancel(self) -> None:
        self.is_cancelled = True

    def raise_if_cancelled(self) -> None:
        if self.is_cancelled:
            raise OperationCancelled
