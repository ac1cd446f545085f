"""The learner registry."""

import re

from ganeum.i18n import _
from ganeum.learners.additive import AdditiveLearner
from ganeum.learners.base import Learner
from ganeum.learners.baseline import BaselineLearner
from ganeum.learners.boosting import BoostingLearner
from ganeum.learners.kernel_ridge import KernelRidgeLearner
from ganeum.learners.knn import KnnLearner
from ganeum.learners.linear import LinearLearner
from ganeum.learners.mlp import MlpLearner
from ganeum.learners.naive_bayes import NaiveBayesLearner
from ganeum.options.evaluation import MODELS

# From the fastest to the slowest, which is also the order in results.
LEARNER_TYPES: list[type[Learner]] = [
    BaselineLearner,
    LinearLearner,
    NaiveBayesLearner,
    AdditiveLearner,
    KnnLearner,
    KernelRidgeLearner,
    MlpLearner,
    BoostingLearner,
]

BASELINE, BLEND = BaselineLearner.key, "blend"
BLEND_ALIASES = ("ensemble", "혼합")


def get_learner_types() -> dict[str, type[Learner]]:
    return {learner_type.key: learner_type for learner_type in LEARNER_TYPES}


def get_model_title(name: str) -> str:
    """Return the display name of a learner or the blend. A user's own name is unchanged."""
    if learner_type := get_learner_types().get(name):
        return learner_type.get_title()
    return _("blend") if name == BLEND else name


def resolve_model_key(name: str) -> str:
    """Return a learner's key, or `BLEND`. `k-NN`, `KNN` and `neighbours` all give `knn`."""
    aliases = {learner_type.key: learner_type.aliases for learner_type in LEARNER_TYPES}
    aliases[BLEND] = BLEND_ALIASES
    normalized = re.sub(r"[\s_-]", "", name).lower()
    for key, key_aliases in aliases.items():
        if normalized in (key.replace("_", ""), *key_aliases):
            return key
    raise MODELS.build_value_error(name, _("one of {choices}").format(choices=", ".join(aliases)))
