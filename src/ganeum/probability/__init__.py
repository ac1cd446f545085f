"""Probability functions on numbers or arrays, shared by the learners, metrics and labs.

Submodules are imported on first use, because some of them import SciPy.
"""

from importlib import import_module
from types import ModuleType

__all__ = ["bayes", "gradients", "normal", "softmax"]


def __getattr__(name: str) -> ModuleType:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return import_module(f"{__name__}.{name}")
