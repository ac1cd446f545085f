"""Train models on your own table and learn how far the score can be trusted.

Public names are imported on first use, because the command line imports this package for `--help`.
"""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from ganeum.runtime.version import VERSION

if TYPE_CHECKING:
    from ganeum import labs as labs
    from ganeum import probability as probability
    from ganeum.datasets.examples import example as example
    from ganeum.evaluation.pipeline import evaluate as evaluate
    from ganeum.evaluation.scoring import score as score
    from ganeum.inference.model import load as load
    from ganeum.learners.estimators import NetClassifier as NetClassifier
    from ganeum.learners.estimators import NetRegressor as NetRegressor
    from ganeum.runtime.cluster import cluster as cluster
    from ganeum.runtime.errors import UserError as UserError
    from ganeum.training.pipeline import train as train

__version__ = VERSION

_LAZY_IMPORTS = {
    "NetClassifier": "ganeum.learners.estimators:NetClassifier",
    "NetRegressor": "ganeum.learners.estimators:NetRegressor",
    "UserError": "ganeum.runtime.errors:UserError",
    "cluster": "ganeum.runtime.cluster:cluster",
    "evaluate": "ganeum.evaluation.pipeline:evaluate",
    "example": "ganeum.datasets.examples:example",
    "labs": "ganeum.labs",
    "load": "ganeum.inference.model:load",
    "probability": "ganeum.probability",
    "score": "ganeum.evaluation.scoring:score",
    "train": "ganeum.training.pipeline:train",
}
__all__ = [*_LAZY_IMPORTS]


def __getattr__(name: str) -> Any:
    if name not in _LAZY_IMPORTS:
        raise AttributeError(f"module 'ganeum' has no attribute {name!r}")
    return resolve_name(_LAZY_IMPORTS[name])


def __dir__() -> list[str]:
    return __all__
