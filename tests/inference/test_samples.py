"""Models that earlier releases saved still load, and predict what they did then.

`tests/predict/samples/<version>/` holds models of generated data, each beside its output. Never
regenerate a released format's: a change that breaks one needs a new version, whose samples
`factories/samples.py` writes.
"""

import io
import json

import polars as pl
import pytest
from factories.model_files import SAMPLE_DIRECTORY, read_model_archive
from polars.testing import assert_frame_equal

import ganeum
from ganeum.inference.codec import get_predictor_types
from ganeum.inference.model_format import FORMAT_VERSION
from ganeum.tasks.registry import TASK_TYPES

ALL_SAMPLES = sorted(SAMPLE_DIRECTORY.glob("*/*.ganeum"))
CURRENT_SAMPLES = sorted(SAMPLE_DIRECTORY.glob(f"{FORMAT_VERSION}/*.ganeum"))


@pytest.mark.parametrize("path", ALL_SAMPLES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_sample_reproduces_its_predictions(path):
    expected = pl.read_csv(path.with_suffix(".csv"), infer_schema=False)
    model, rows = ganeum.load(path), expected[:, : expected.get_column_index("prediction")]
    actual = model.predict_table(rows)
    assert_frame_equal(actual, expected.cast(actual.schema), rel_tol=1e-4, abs_tol=1e-6)

    model.write(buffer := io.BytesIO())
    reloaded = ganeum.load(buffer)
    assert read_model_archive(buffer)[0]["version"] == FORMAT_VERSION
    assert reloaded.predict_table(rows).equals(actual)
    assert (reloaded.schema, reloaded.contains) == (model.schema, model.contains)


def test_a_format_1_model_discloses_its_rows_and_ignores_number_formats():
    model = ganeum.load(SAMPLE_DIRECTORY / "1" / "binary.ganeum")
    assert "Kernel ridge keeps 120 training rows" in " ".join(model.contains)
    assert "smallest and largest value" in model.contains[-1]
    assert model.schema.ignores_number_formats


@pytest.mark.parametrize("path", CURRENT_SAMPLES, ids=lambda path: path.stem)
def test_loading_and_saving_a_sample_reproduces_its_content(path):
    ganeum.load(path).write(buffer := io.BytesIO())
    (expected_index, expected_parts), (index, parts) = map(read_model_archive, (path, buffer))
    expected_index["ganeum"] = ganeum.__version__
    # Unlike `==` on the documents, this compares key order and distinguishes 1 from 1.0.
    assert json.dumps(index, indent=1) == json.dumps(expected_index, indent=1)
    assert list(parts.items()) == list(expected_parts.items())


def test_the_current_samples_cover_everything_that_can_be_saved():
    models = [ganeum.load(path) for path in CURRENT_SAMPLES]
    members = [member for model in models for member in model.ensemble.members]
    predictors = [predictor for member in members for predictor in member.predictors.values()]
    assert set(map(type, predictors)) == set(get_predictor_types().values())
    kinds = {spec.kind for model in models for spec in model.schema.specs}
    assert kinds == {"number", "category", "date", "text"}
    assert any(spec.is_multiple_choice for model in models for spec in model.schema.specs)
    assert {type(model.target.task) for model in models} == set(TASK_TYPES)
    for name in ("target_encoders", "text_model", "feature_selection"):
        assert any(getattr(member.preprocessor, name) for member in members)
