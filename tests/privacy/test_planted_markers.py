"""No report or saved model holds a marker that was planted in the table."""

import io
import json
from pathlib import Path
from types import SimpleNamespace

import pytest
from privacy import markers
from privacy.markers import extract_report_text, find_markers, find_model_markers
from web.helpers import create_client, run_job, serve_app, upload_file

import ganeum
from ganeum.labs.registry import LABS
from ganeum.reporting.display import build_private_report, build_report
from ganeum.reporting.html import render_fragment
from ganeum.web.app import create_app

NETWORK_OPTIONS = {"epochs": 3, "hidden": 2, "ignore": "memo"}
LAB_OPTIONS = {
    "normal": {"target": "spend"},
    "spam": {"target": "late", "message": "urgent zqword7x 010-7351-8642 zqkim@zqmail.com"},
    "bias-variance": {"target": "spend", "model": "linear", "draws": 2},
    "averaging": {"target": "grade", "models": 2, "epochs": 2},
    "double-descent": {"target": "spend", "draws": 1},
}


@pytest.fixture(scope="module")
def paths(tmp_path_factory):
    directory = tmp_path_factory.mktemp("tables")
    markers.write_csv(directory / "table.csv")
    markers.write_workbook(directory / "table.xlsx")
    return {"en": directory / "table.csv", "ko": directory / "table.xlsx"}


@pytest.fixture(scope="module", params=["en", "ko"])
def source_options(request, paths):
    """The CSV file in English, and the workbook in Korean."""
    return {"source": paths[request.param], "lang": request.param}


@pytest.fixture(scope="module")
def evaluation(paths):
    ignored = ["memo", "late", "guess"]
    return ganeum.evaluate(paths["en"], "grade", ignore=ignored, models="linear", jobs=1)


def render_report(result):
    return extract_report_text(str(render_fragment(build_report(result))))


def save_model(result):
    result.model.write(file := io.BytesIO())
    return file.getvalue()


def test_the_search_finds_markers_in_the_private_views(evaluation, paths):
    assert {"zqtitle", "zqlabel"} <= find_markers(repr(evaluation))
    assert "zqlabel" in evaluation.to_json()
    lab = ganeum.labs.bias_variance(paths["en"], **LAB_OPTIONS["bias-variance"])
    assert "Test rows, ordered by prediction" in render_fragment(build_private_report(lab))
    assert "Test rows, ordered by prediction" not in render_report(lab)
    lab = ganeum.labs.normal(paths["en"], target="spend")
    assert markers.MAX_SPEND in find_markers(render_fragment(build_private_report(lab)))


def test_report_file_and_notebook_outputs(evaluation, tmp_path):
    evaluation.save_report(tmp_path / "report.html")
    text = extract_report_text((tmp_path / "report.html").read_text(encoding="utf-8"))
    assert "urgent" in text
    assert "1 label that has only one row" in text
    outputs = [text]
    frame = evaluation._repr_html_().replace("&quot;", '"').replace("&amp;", "&")
    outputs.append(extract_report_text(frame))
    evaluation._repr_pretty_(SimpleNamespace(text=outputs.append), False)
    assert not find_markers(" ".join(outputs))


def test_saved_model_and_explanation(evaluation):
    assert not find_model_markers(save_model(evaluation))
    explanation = evaluation.model.explain(LAB_OPTIONS["spam"]["message"])
    assert "zqkim" in repr(explanation)
    assert "urgent" in (text := render_report(explanation))
    assert not find_markers(text)


def test_regression_in_a_workbook(paths):
    result = ganeum.evaluate(paths["ko"], "spend", models="linear", lang="ko", jobs=1)
    assert not find_markers(render_report(result))
    assert not find_model_markers(save_model(result))
    assert result.model.evaluation["misses"] is None


def test_redacted_document_has_no_line_numbers():
    path = Path(__file__).with_name("private_notes.csv")
    result = ganeum.evaluate(path, "churn", models="linear", jobs=1)
    assert "PRIVATE" in repr(result)
    assert "PRIVATE" not in render_report(result)
    document = result.to_redacted_dict()
    assert document.keys() == result.to_dict().keys()
    assert document["doubts"] == []
    assert "PRIVATE" not in json.dumps(document)
    assert "(line" not in json.dumps(document)


@pytest.mark.parametrize(("actual", "predicted"), [("grade", "guess"), ("spend", "income")])
def test_score(source_options, actual, predicted):
    result = ganeum.score(**source_options, actual=actual, predicted=predicted, missing="zqage")
    assert not find_markers(render_report(result))


@pytest.mark.parametrize(
    "options",
    [
        {"target": "grade"},
        {"target": "spend", "scale": "none", "test_share": 0},
        {"target": "grade", "seed": "1..2"},
        {"target": "late", "ignore": ["memo", "age", "birth_date", "spend", "grade", "guess"]},
    ],
    ids=["labels", "unscaled", "sweep", "category axis"],
)
def test_train(source_options, options):
    result = ganeum.train(**source_options, **NETWORK_OPTIONS | options)
    assert not find_markers(render_report(result))


@pytest.mark.parametrize("name", [name for name, lab in LABS.items() if lab.accepts_table])
def test_lab(source_options, name):
    run_lab = getattr(ganeum.labs, name.replace("-", "_"))
    assert not find_markers(render_report(run_lab(**source_options, **LAB_OPTIONS[name], jobs=1)))


def test_app_downloads(paths, monkeypatch):
    def evaluate_quickly(table, **options):
        return ganeum.evaluate(table, **options | {"models": "linear"})

    monkeypatch.setattr("ganeum.web.routes.evaluation.evaluate", evaluate_quickly)
    with serve_app(create_app(job_count=1)) as base_url, create_client(base_url) as client:
        key = upload_file(client, paths["ko"].read_bytes(), "table.xlsx")
        events = run_job(client, "/evaluate", data=key, target=11, ignore=2)
        assert "zqlabel" in events["html"]  # the user's own page
        assert not find_markers(
            extract_report_text(client.get(f"/reports/{events['report']}").text)
        )
        assert not find_model_markers(client.get(f"/models/{events['model']}").content)
