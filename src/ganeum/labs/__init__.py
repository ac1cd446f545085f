"""Teaching experiments on generalisation and probability.

`ganeum.labs.double_descent` and the other functions are built from the registry on first use, so
importing this package imports nothing else.
"""

from pkgutil import resolve_name
from typing import Any

__all__ = [
    "averaging",
    "bayes",
    "bias_variance",
    "double_descent",
    "grokking",
    "normal",
    "softmax",
    "spam",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return resolve_name("ganeum.labs.runner:build_lab_function")(name.replace("_", "-"))


def __dir__() -> list[str]:
    return __all__
