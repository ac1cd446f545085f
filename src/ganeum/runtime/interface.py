"""The interface through which the user called ganeum, which decides how errors spell options."""

from contextvars import ContextVar
from typing import Literal

type Interface = Literal["python", "cli", "web", "lesson"]

current_interface: ContextVar[Interface] = ContextVar("interface", default="python")
