"""A saved model predicts exactly what it did in memory, and depends only on explicit keys."""

import io
import subprocess
import sys
from dataclasses import dataclass, fields

import polars as pl
import pytest
from factories.model_files import read_model_archive
from factories.models import TARGET_NAMES, generate_rows, train_model, train_model_for_task
from sklearn.tree import DecisionTreeClassifier

import ganeum
from ganeum.inference import persistence
from ganeum.inference.codec import ModelCodec, find_record_types, get_predictor_types
from ganeum.inference.model_format import ModelContents
from ganeum.runtime.serialization import get_json_keys, internal_field, json_field, record


def test_a_new_process_predicts_identically_without_the_training_libraries(tmp_path):
    generate_rows(300, seed=1).write_csv(tmp_path / "new.csv")
    models = {task_name: train_model_for_task(task_name) for task_name in TARGET_NAMES}
    for task_name, model in models.items():
        model.save(tmp_path / f"{task_name}.ganeum")
    script = (
        "import sys, ganeum\n"
        "for name in sys.argv[1:]:\n"
        "    ganeum.load(name + '.ganeum').predict_table('new.csv').write_parquet(name)\n"
        "assert not {'numba', 'sklearn', 'lightgbm', 'pandas', 'joblib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, *TARGET_NAMES], cwd=tmp_path, check=True)
    for task_name, model in models.items():
        expected = model.predict_table(tmp_path / "new.csv")
        assert pl.read_parquet(tmp_path / task_name).equals(expected)


def test_loading_restores_every_attribute(model, model_path):
    loaded = ganeum.load(model_path)
    for name in ("target", "labels", "threshold", "evaluation", "inputs", "contains", "schema"):
        assert getattr(loaded, name) == getattr(model, name)
    for name in ("name", "task", "learner_weights", "calibration", "rule"):
        assert getattr(loaded.ensemble, name) == getattr(model.ensemble, name)


def test_the_file_is_reproducible_and_holds_only_json_and_arrays(model, model_path):
    _index, parts = read_model_archive(model_path)
    assert {name.split("/")[0] for name in parts} == {"arrays"}
    model.write(buffer := io.BytesIO())
    assert buffer.getvalue() == model_path.read_bytes()


def test_contains_discloses_stored_training_rows(model):
    assert "120 training rows" in " ".join(model.contains)
    linear_model = train_model(generate_rows(), "score", ["linear"])
    assert "training rows" not in " ".join(linear_model.contains)


def test_a_scikit_learn_estimator_predicts_but_cannot_be_saved(tmp_path):
    table = generate_rows().select("age", "city", "passed")
    model = train_model(table, "passed", [DecisionTreeClassifier(max_depth=2)])
    assert set(model.predict(table)) == {"yes", "no"}
    (tmp_path / "existing.ganeum").write_text("original")
    with pytest.raises(ganeum.UserError, match="DecisionTreeClassifier"):
        model.save(tmp_path / "existing.ganeum", force=True)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["original"]


def test_a_model_above_the_size_limit_is_not_saved(model, tmp_path, monkeypatch):
    monkeypatch.setattr(persistence, "MAX_UNCOMPRESSED_BYTES", 1_000)
    with pytest.raises(ganeum.UserError, match=r"too large to save.*`ignore`"):
        model.save(tmp_path / "model.ganeum")
    assert not list(tmp_path.iterdir())


def test_every_saved_field_has_its_own_explicit_key():
    root_types = [ModelContents, *get_predictor_types().values()]
    record_types = set().union(*map(find_record_types, root_types))
    deeply_nested = {"ColumnFormat", "TextModel", "NetworkWeights", "TreeBlock", "DecisionRule"}
    assert deeply_nested < {record_type.__name__ for record_type in record_types}
    for record_type in record_types:
        assert len(set(get_json_keys(record_type).values())) == len(fields(record_type))
    for predictor_type in get_predictor_types().values():
        assert "type" not in get_json_keys(predictor_type).values()


def test_a_record_with_an_implicit_key_cannot_be_defined():
    with pytest.raises(TypeError, match=r"Weights\.bias must be declared with json_field"):

        @record
        class Weights:
            slope: float = json_field("slope")
            bias: float = 0.0


@dataclass(frozen=True)
class PlainDataclass:
    bias: float = 0.0


@record
class RecordWithInternalField:
    bias: float = internal_field(default=0.0)


@record
class RecordWithPlainDataclass:
    items: dict[str, tuple[PlainDataclass | None, ...]] = json_field("items", default_factory=dict)


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (PlainDataclass(), r"PlainDataclass\.bias must be declared"),
        (RecordWithPlainDataclass(), r"PlainDataclass\.bias must be declared"),
        (RecordWithInternalField(), "RecordWithInternalField cannot be saved"),
    ],
)
def test_a_field_without_a_key_cannot_be_saved(value, message):
    with pytest.raises(TypeError, match=message):
        ModelCodec({}).encode(value)
