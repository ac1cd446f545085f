"""Records: frozen dataclasses whose fields have explicit serialised names.

JSON results and saved models use only these names, so renaming an attribute never changes a format.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, is_dataclass, replace
from functools import cache
from typing import Any, dataclass_transform, overload

import numpy as np

KEY_METADATA = "alias"  # Pydantic reads a dataclass field's external name from this metadata key.


def json_field(key: str, **field_options: Any) -> Any:
    """Declare a record field that is serialised under `key`."""
    return field(metadata={KEY_METADATA: key}, **field_options)


def internal_field(**field_options: Any) -> Any:
    """Declare a record field that `to_json_value` omits."""
    return field(metadata={KEY_METADATA: None}, **field_options)


@overload
def record[T](cls: type[T], /) -> type[T]: ...
@overload
def record[T](*, eq: bool = True, repr: bool = True) -> Callable[[type[T]], type[T]]: ...
@dataclass_transform(frozen_default=True, field_specifiers=(json_field, internal_field))
def record(cls: Any = None, /, **dataclass_options: bool) -> Any:
    """Make a frozen dataclass in which every field is a `json_field` or an `internal_field`."""

    def decorate(cls: type) -> type:
        record_type: type = dataclass(frozen=True, **dataclass_options)(cls)
        get_json_keys(record_type)
        return record_type

    return decorate if cls is None else decorate(cls)


@cache
def get_json_keys(record_type: type) -> dict[str, str]:
    """Map each serialised attribute of `record_type` to its key, in declaration order."""
    keys = {}
    for declared in fields(record_type):
        if KEY_METADATA not in declared.metadata:
            name = f"{record_type.__name__}.{declared.name}"
            raise TypeError(f"{name} must be declared with json_field() or internal_field().")
        if (key := declared.metadata[KEY_METADATA]) is not None:
            keys[declared.name] = key
    return keys


def to_json_value(value: Any) -> Any:
    """Convert records, arrays and tuples to strict JSON types. NaN and infinity become None."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, list | tuple):
        return [to_json_value(item) for item in value]
    if isinstance(value, Mapping):
        return {str(key): to_json_value(item) for key, item in value.items()}
    if is_dataclass(value):
        record_type: type = type(value)
        keys = get_json_keys(record_type)
        return {key: to_json_value(getattr(value, name)) for name, key in keys.items()}
    return value


def make_arrays_contiguous[T](value: T) -> T:
    """Copy every nested array in C order, as loading does, so that both copies round alike."""
    result: Any = value
    if isinstance(result, np.ndarray):
        result = result.copy(order="C")
    elif isinstance(result, tuple):
        result = tuple(map(make_arrays_contiguous, result))
    elif isinstance(result, dict):
        result = {key: make_arrays_contiguous(item) for key, item in result.items()}
    elif is_dataclass(result) and not isinstance(result, type):
        names = (declared.name for declared in fields(result))
        result = replace(result, **{n: make_arrays_contiguous(getattr(result, n)) for n in names})
    return result  # type: ignore[no-any-return]


@dataclass(frozen=True)
class CodecReference:
    """`Annotated` metadata for a type that a saved model cannot store as plain JSON.

    Pydantic delegates such a value to `decode_<name>` and `encode_<name>` of its `context`.
    """

    name: str

    def __get_pydantic_core_schema__(self, source_type: Any, handler: Any) -> Any:
        from pydantic_core import core_schema

        def decode(value: Any, info: Any) -> Any:
            return getattr(info.context, f"decode_{self.name}")(value)

        def encode(value: Any, info: Any) -> Any:
            return getattr(info.context, f"encode_{self.name}")(value)

        serializer = core_schema.plain_serializer_function_ser_schema(encode, info_arg=True)
        return core_schema.with_info_plain_validator_function(decode, serialization=serializer)
