"""Progress events. The core emits them, and each interface renders them."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class ProgressEvent:
    """`completed` of `total` steps of `stage` are finished. `total` is None if it is unknown."""

    stage: str
    completed: int = 0
    total: int | None = None


type ProgressListener = Callable[[ProgressEvent], None]
"""Called on the thread that started the operation. It may raise to cancel the operation."""


def ignore_progress(event: ProgressEvent) -> None:
    """The default listener."""
