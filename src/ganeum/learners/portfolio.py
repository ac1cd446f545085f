"""`Portfolio`: the configured learners that compete on one dataset."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ganeum.datasets.dataset import Dataset
from ganeum.i18n import _
from ganeum.i18n.notes import Note
from ganeum.learners.base import Learner, ProblemSize
from ganeum.learners.baseline import BaselineLearner
from ganeum.learners.registry import (
    BASELINE,
    BLEND,
    LEARNER_TYPES,
    get_learner_types,
    get_model_title,
    resolve_model_key,
)
from ganeum.options.evaluation import MODELS
from ganeum.preprocessing.text_model import compute_max_text_rows
from ganeum.runtime.errors import UserError


@dataclass(frozen=True)
class Portfolio:
    learners: tuple[Learner, ...]  # The baseline is first.
    is_blended: bool  # If not, the best single learner is selected.
    notes: tuple[str, ...]  # what was omitted or subsampled because of the size, for the user
    unavailable: tuple[str, ...] = ()  # why a default learner cannot run here, with the remedy


def build_portfolio(dataset: Dataset, models: object = None) -> Portfolio:
    """`models` is a value of the `models` option; by default, every suitable learner is blended."""
    entries, size = _name_entries(models), ProblemSize.from_dataset(dataset)
    is_blended = not entries or BLEND in entries
    entries = {name: entry for name, entry in entries.items() if name not in (BASELINE, BLEND)}
    learners = [_configure_entry(name, entry, size) for name, entry in entries.items()]
    unavailable, omitted = [], []
    for learner_type in _find_suitable_types(dataset) if is_blended and not entries else ():
        if learner_type.is_too_slow(size):
            omitted.append(learner_type.key)
            continue
        try:
            learners.append(learner_type.configure(learner_type.key, size))
        except UserError as error:  # It cannot run on this machine, but the others can.
            unavailable.append(str(error))
    max_text_rows = compute_max_text_rows(dataset.features)
    subsampled = [
        learner.name
        for learner in learners
        if min(learner.max_row_count, max_text_rows) < len(dataset)
    ]
    notes = tuple(map(Note, _describe_size_limits(omitted, subsampled)))
    return Portfolio(
        (BaselineLearner.configure(BASELINE, size), *learners),
        is_blended,
        notes,
        tuple(unavailable),
    )


def _find_suitable_types(dataset: Dataset) -> list[type[Learner]]:
    is_text_only = all(spec.kind == "text" for spec in dataset.features.specs)
    return [
        learner_type
        for learner_type in LEARNER_TYPES
        if learner_type is not BaselineLearner and learner_type.supports(dataset.task)
        if not learner_type.stores_rows and (learner_type.uses_terms or not is_text_only)
    ]


def _configure_entry(name: str, entry: Any, size: ProblemSize) -> Learner:
    if not isinstance(entry, str):
        # scikit-learn is slow to import.
        from ganeum.learners.sklearn_adapter import SklearnLearner

        return SklearnLearner.configure(name, size, entry)
    learner_type = get_learner_types()[entry]
    if not learner_type.supports(size.task):
        message = _(
            'The model "{name}" does not support the task "{task}". Remove it from {option}.'
        )
        raise UserError(message.format(name=entry, task=size.task.family, option=MODELS))
    return learner_type.configure(name, size)


def _describe_size_limits(omitted: list[str], subsampled: list[str]) -> list[str]:
    if omitted and subsampled:
        message = _(
            "For a table this large, some models were left out ({skipped}) and some learned from "
            "a sample of the rows ({sampled})."
        )
    elif omitted:
        message = _("For a table this large, some models were left out ({skipped}).")
    elif subsampled:
        message = _(
            "For a table this large, some models learned from a sample of the rows ({sampled})."
        )
    else:
        return []
    skipped, sampled = (", ".join(map(get_model_title, names)) for names in (omitted, subsampled))
    return [message.format(skipped=skipped, sampled=sampled)]


def _name_entries(models: object) -> dict[str, Any]:
    """Map a distinct name to each estimator or learner key."""
    request = MODELS.parse(models)
    pairs = (
        request.items() if isinstance(request, Mapping) else ((None, entry) for entry in request)
    )
    reserved_names = {*get_learner_types(), BLEND}
    entries: dict[str, Any] = {}
    for requested_name, entry in pairs:
        if isinstance(entry, str) and (entry := resolve_model_key(entry)) in (BASELINE, BLEND):
            entries[entry] = entry
            continue
        name = base_name = (
            _get_default_name(entry) if requested_name is None else str(requested_name)
        )
        suffix = 1
        while name in entries or (name in reserved_names and name != entry):
            suffix += 1
            name = f"{base_name} {suffix}"
        entries[name] = entry
    return entries


def _get_default_name(entry: Any) -> str:
    if isinstance(entry, str):
        return entry
    if hasattr(entry, "steps"):  # A pipeline is named after its last step.
        return _get_default_name(entry.steps[-1][1])
    return entry.__name__ if isinstance(entry, type) else type(entry).__name__
