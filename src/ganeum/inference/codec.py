"""Conversion between records and JSON plus raw arrays, without executing anything from a file.

Pydantic validates each record strictly by its type hints. A file can select a class in only one
position, the predictors, and only from the learner registry.
"""

import json
from dataclasses import fields, is_dataclass
from functools import cache
from typing import Any, TypeAliasType, get_args, get_type_hints

import numpy as np
from pydantic import ConfigDict, TypeAdapter

from ganeum.ensemble.ensemble import Ensemble
from ganeum.i18n import _
from ganeum.learners.registry import LEARNER_TYPES
from ganeum.runtime.errors import UserError
from ganeum.runtime.serialization import CodecReference, get_json_keys
from ganeum.tasks import Task

DTYPES = ("|b1", "|i1", "|u1", "<i2", "<u2", "<i4", "<u4", "<i8", "<u8", "<f4", "<f8")


class ModelCodec:
    """The context that `CodecReference` fields delegate to. Invalid input raises an exception."""

    def __init__(self, parts: dict[str, bytes]) -> None:
        self.parts = parts  # the arrays' bytes, by their names in the archive
        self.task: Task | None = None  # Set it before decoding predictors.

    def encode(self, value: Any) -> Any:
        record_type: type = type(value)
        adapter = _build_adapter(record_type)
        return adapter.dump_python((value,), by_alias=True, context=self, warnings=False)[0]

    def decode[T](self, record_type: type[T], document: Any) -> T:
        # Strict validation accepts an object for a record, or a list for a tuple, only as JSON.
        adapter = _build_adapter(record_type)  # type: ignore[arg-type]
        value: T = adapter.validate_json(json.dumps([document]), strict=True, context=self)[0]
        return value

    def encode_array(self, array: np.ndarray) -> dict[str, Any]:
        array, name = array.astype(array.dtype.newbyteorder("<")), f"arrays/{len(self.parts)}"
        self.parts[name] = array.tobytes()
        return {"part": name, "dtype": array.dtype.str, "shape": list(array.shape)}

    def decode_array(self, document: Any) -> np.ndarray:
        """Each part can be used once, so that a small file cannot expand without limit."""
        if document["dtype"] not in DTYPES:
            raise ValueError(f"Unsupported dtype {document['dtype']!r}.")
        values = np.frombuffer(self.parts.pop(document["part"]), document["dtype"])
        if np.isnan(values).any():
            raise ValueError(f"Part {document['part']!r} contains NaN.")
        return values.reshape(document["shape"]).copy()

    def encode_task(self, task: Task) -> int:
        return task.class_count

    def decode_task(self, class_count: Any) -> Task:
        is_integer = type(class_count) is int
        if self.task is None or not is_integer or class_count != self.task.class_count:
            raise ValueError(f"The class count {class_count!r} does not match the target.")
        return self.task

    def encode_predictor(self, predictor: Any) -> dict[str, Any]:
        return {"type": predictor.saved_name, **self.encode(predictor)}

    def decode_predictor(self, document: Any) -> Any:
        return self.decode(get_predictor_types()[document.pop("type")], document)


def get_predictor_types() -> dict[str, type]:
    return {learner.predictor_type.saved_name: learner.predictor_type for learner in LEARNER_TYPES}


def validate_serializable(ensemble: Ensemble) -> None:
    saved_types = get_predictor_types().values()
    for member in ensemble.members:
        for name, predictor in member.predictors.items():
            if type(predictor) not in saved_types:
                message = _(
                    'The model includes the scikit-learn estimator "{name}", which could only be '
                    "saved as code. Evaluate again with the built-in models to get one that can be "
                    "saved."
                )
                raise UserError(message.format(name=name))


def find_record_types(hint: Any) -> set[type]:
    """Return the dataclasses that a value of type `hint` stores, except through the codec."""
    if isinstance(hint, TypeAliasType):
        return find_record_types(hint.__value__)
    if isinstance(hint, type) and is_dataclass(hint):
        hints = get_type_hints(hint, include_extras=True)
        return {hint}.union(*(find_record_types(hints[field.name]) for field in fields(hint)))
    arguments = get_args(hint)
    if any(isinstance(argument, CodecReference) for argument in arguments):
        return set()
    return set().union(*map(find_record_types, arguments))


@cache
def _build_adapter(record_type: Any) -> TypeAdapter[Any]:
    """Raise TypeError for a field without a key, which Pydantic would save under its own name."""
    for nested_type in find_record_types(record_type):
        if len(get_json_keys(nested_type)) < len(fields(nested_type)):
            raise TypeError(f"{nested_type.__name__} cannot be saved: it has an internal_field().")
    # Pydantic accepts `config` only for a container, from which nested dataclasses inherit it.
    return TypeAdapter(tuple[record_type], config=ConfigDict(extra="forbid", allow_inf_nan=False))
