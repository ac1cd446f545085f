"""A corrupt or inconsistent model file raises one UserError when it is loaded."""

import math
import pickle
import re
from functools import reduce
from operator import getitem

import numpy as np
import polars as pl
import pytest
from factories.model_files import SAMPLE_DIRECTORY, read_model_archive, write_model_archive
from hypothesis import given
from hypothesis import strategies as st

import ganeum
from ganeum import UserError
from ganeum.inference import persistence
from ganeum.inference.model_format import FORMAT_VERSION

POINTERS_BY_VERSION = {
    1: {
        "specs": "model/fields",
        "ensemble": "model/choice",
        "weights": "model/choice/weights",
        "predictors": "model/committee/members",
    },
    2: {
        "specs": "model/schema/specs",
        "ensemble": "model/ensemble",
        "weights": "model/ensemble/members/0/weights",
        "predictors": "model/ensemble/members/0/predictors",
    },
}
ALL_VERSIONS = pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
DELETED = object()
# Values of another JSON type, which lenient validation would convert to the original type.
COERCIBLE_VALUES = {
    bool: lambda value: [int(value), str(value).lower()],
    int: lambda value: [str(value), float(value), *[bool(value)] * (value in (0, 1))],
    float: lambda value: [str(value), True, math.nan, math.inf],
    str: lambda value: [1],
    list: lambda value: ["", {}],
    dict: lambda value: [list(value.items())],
}


def get_sample_path(version, name="binary"):
    return SAMPLE_DIRECTORY / str(version) / f"{name}.ganeum"


def split_pointer(pointer, version):
    keys = pointer.format_map(POINTERS_BY_VERSION[version]).split("/")
    return [int(key) if key.isdecimal() else key for key in keys]


def write_edited_copy(source_path, output_path, keys, value):
    """Set the entry of model.json at `keys`. A callable `value` receives the current value."""
    index, parts = read_model_archive(source_path)
    container = reduce(getitem, keys[:-1], index)
    if value is DELETED:
        del container[keys[-1]]
    else:
        container[keys[-1]] = value(container[keys[-1]]) if callable(value) else value
    return write_model_archive(output_path, index, parts)


def assert_reported_as_damaged(path):
    with pytest.raises(UserError, match=re.escape(f'"{path}" is damaged')):
        ganeum.load(path)


def iter_entries(value, keys):
    """Yield the keys and value of every entry, using only the first item of each list."""
    yield keys, value
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value[:1]):
            yield from iter_entries(item, [*keys, key])


def test_a_newer_format_asks_for_an_upgrade(model_path, tmp_path):
    index, parts = read_model_archive(model_path)
    index |= {"version": FORMAT_VERSION + 1, "model": None}
    path = write_model_archive(tmp_path / "model", index, parts)
    with pytest.raises(UserError, match="newer release"):
        ganeum.load(path)


def test_a_missing_file_is_not_reported_as_damaged(tmp_path):
    with pytest.raises(UserError, match="no file"):
        ganeum.load(tmp_path / "model")


def test_a_foreign_truncated_or_bit_flipped_file(model_path, tmp_path):
    original, path = model_path.read_bytes(), tmp_path / "model"
    flipped = original[:500] + bytes([original[500] ^ 1]) + original[501:]
    for content in (b"", b"a,b\n1,2\n", pickle.dumps({}), original[:-30], original[:2000], flipped):
        path.write_bytes(content)
        assert_reported_as_damaged(path)


def test_a_missing_array_or_one_with_nan(model_path, tmp_path):
    index, parts = read_model_archive(model_path)
    nan_bytes = np.full(len(parts.pop("arrays/0")) // 8, np.nan).tobytes()
    for edited_parts in (parts, parts | {"arrays/0": nan_bytes}):
        assert_reported_as_damaged(write_model_archive(tmp_path / "model", index, edited_parts))


def test_an_index_with_an_implausible_compression_ratio(model_path, tmp_path):
    path = write_edited_copy(model_path, tmp_path / "model", ["padding"], " " * 50_000_000)
    assert_reported_as_damaged(path)


def test_a_file_above_the_uncompressed_size_limit(model_path, monkeypatch):
    monkeypatch.setattr(persistence, "MAX_UNCOMPRESSED_BYTES", 1_000)
    assert_reported_as_damaged(model_path)


@ALL_VERSIONS
def test_an_unedited_copy_loads(tmp_path, version):
    path = write_edited_copy(get_sample_path(version), tmp_path / "model", ["version"], version)
    assert ganeum.load(path)


COMMON_EDITS = [
    ("version", "1"),
    ("version", lambda version: version % 2 + 1),
    ("version", 1.5),
    ("format", "other"),
    ("model/unknown", 1),
    ("model/target/labels", ["no", "yes", "maybe"]),
    ("model/target/labels", ["no", "no"]),
    ("model/target/task", "multiclass"),
    ("model/target/task", "regression"),
    ("model/target/task", "unknown"),
    ("{predictors}/linear/type", "os.system"),
    ("{predictors}/linear/weights/dtype", "|O"),
    ("{predictors}/linear/weights/shape", lambda shape: shape[::-1]),
    ("{predictors}/linear/weights/shape", [10**6, 10**6]),
    ("{specs}", lambda specs: specs[:-1]),
    ("{specs}/0/kind", "image"),
    ("{weights}/unknown", 1.0),
    ("{ensemble}/calibration", None),
    ("{ensemble}/rule", None),
]
EDITS_BY_VERSION = {
    1: [
        ("model/rows", DELETED),
        ("model/training_row_count", 120),  # a key of format 2
        ("model/choice/variants/linear", 1),
        ("model/choice/variants/linear", DELETED),
        ("{predictors}/knn/classes", 10**9),
        ("{predictors}/knn/ks", [1, 3]),
        ("{predictors}/trees/groves/0/output", 7),
    ],
    2: [
        ("model/training_row_count", DELETED),
        ("model/rows", 120),  # a key of format 1
        ("model/ensemble/task", 2),  # An attribute name is not a key.
        ("model/ensemble/members", []),
        ("model/ensemble/blend_exponent", 0.0),
        ("model/schema/statistics", lambda statistics: statistics[:-1]),
        ("{predictors}/knn/class_count", 10**9),
        ("{predictors}/knn/k_values", [1, 3]),
        ("{predictors}/trees/blocks/0/score_index", 7),
        ("{predictors}/additive/basis/knots/shape", lambda shape: [1, math.prod(shape)]),
    ],
}


@pytest.mark.parametrize(
    ("version", "pointer", "value"),
    [
        (version, *edit)
        for version, edits in EDITS_BY_VERSION.items()
        for edit in (*COMMON_EDITS, *edits)
    ],
)
def test_an_inconsistent_value(tmp_path, version, pointer, value):
    path, keys = get_sample_path(version), split_pointer(pointer, version)
    assert_reported_as_damaged(write_edited_copy(path, tmp_path / "model", keys, value))


@ALL_VERSIONS
@pytest.mark.parametrize(
    ("sample_name", "pointer", "donor_name"),
    [
        ("regression", "{ensemble}/calibration", "binary"),
        ("regression", "{ensemble}/rule", "multiclass"),
        ("regression", "model/target/task", "multiclass"),
        ("multiclass", "model/target/task", "binary"),
        ("multiclass", "{ensemble}/rule/threshold", "binary"),
    ],
)
def test_a_value_that_belongs_to_another_task(tmp_path, version, sample_name, pointer, donor_name):
    path, keys = get_sample_path(version, sample_name), split_pointer(pointer, version)
    value = reduce(getitem, keys, read_model_archive(get_sample_path(version, donor_name))[0])
    assert_reported_as_damaged(write_edited_copy(path, tmp_path / "model", keys, value))


@ALL_VERSIONS
def test_no_value_is_coerced_from_another_type(tmp_path, version):
    model_path = get_sample_path(version)
    index, _parts = read_model_archive(model_path)
    accepted, checked_types = [], set()
    for keys, value in iter_entries(index["model"], ["model"]):
        # The evaluation is opaque, and NumPy validates the entries of an array reference.
        if value is None or keys[1:2] == ["evaluation"] or {"part", "dtype", "shape"} & set(keys):
            continue
        checked_types.add(type(value))
        for mistyped_value in COERCIBLE_VALUES[type(value)](value):
            try:
                ganeum.load(write_edited_copy(model_path, tmp_path / "model", keys, mistyped_value))
                accepted.append((keys, mistyped_value))
            except UserError as error:
                assert "is damaged" in str(error)  # noqa: PT017 (Failures are collected.)
    assert not accepted
    assert checked_types == COERCIBLE_VALUES.keys()


@ALL_VERSIONS
@given(data=st.data(), value=st.sampled_from([None, -1, 0, 3, 10**30, 1e308, "x", [], {}, True]))
def test_any_edited_value_is_rejected_or_gives_a_working_model(
    tmp_path_factory, version, data, value
):
    model_path = get_sample_path(version)
    entry, keys = read_model_archive(model_path)[0]["model"], ["model"]
    while entry and isinstance(entry, dict | list):
        choices = list(entry) if isinstance(entry, dict) else range(len(entry))
        keys.append(data.draw(st.sampled_from(choices)))
        entry = entry[keys[-1]]
    path = write_edited_copy(model_path, tmp_path_factory.getbasetemp() / "edited", keys, value)
    with np.errstate(all="ignore"):
        try:
            loaded = ganeum.load(path)
        except UserError:
            return
        # An edited column name must still match the new rows.
        rows = pl.read_csv(model_path.with_suffix(".csv"), infer_schema=False, n_rows=5)
        rows = rows[:, : len(loaded.schema.specs)]
        rows.columns = [spec.name for spec in loaded.schema.specs]
        assert len(loaded.predict_table(rows)) == 5
        assert repr(loaded)
