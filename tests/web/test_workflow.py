"""The workflow from an upload to a prediction, over HTTP without a browser."""

import html
import io
import re
import shlex
import zipfile

import polars as pl
import pytest
from web.helpers import create_client, run_job, upload_file

import ganeum

AMBIGUOUS_DATES = "day,zip,y\n01/02/2020,10115,a\n05/03/2020,20095,b\n07/11/2021,80331,a\n"
EVALUATION_VALUES = {"target": 5, "ignore": 4, "positive": "other", "seed": 3}


@pytest.fixture(scope="module")
def csv_text():
    return ganeum.example("cafeteria").head(90).write_csv()


@pytest.fixture(scope="module")
def owner(base_url):
    """The client whose session holds the entries in `keys`."""
    with create_client(base_url) as client:
        yield client


@pytest.fixture(scope="module")
def keys(owner, csv_text):
    upload_key = upload_file(owner, csv_text, "my days.csv")
    assert "done" in run_job(owner, "/table", data=upload_key, encoding="cp1252")
    events = run_job(owner, "/evaluate", data=upload_key, **EVALUATION_VALUES)
    predictions_html = run_job(owner, f"/models/{events['model']}/file", data=upload_key)["html"]
    runs_html = run_job(owner, "/dashboard", data=upload_key)["panels"]["runs"]
    return {
        "data": upload_key,
        "report": events["report"],
        "model": events["model"],
        "predictions": re.search(r"/predictions/(\w+)", predictions_html)[1],
        "runs": re.search(r"/runs/(\w+)", runs_html)[1],
    }


def test_downloads_match_the_python_api(owner, keys, csv_text, tmp_path):
    table_path, model_path = tmp_path / "days.csv", tmp_path / "days.ganeum"
    table_path.write_text(csv_text, encoding="utf-8")
    model_path.write_bytes(owner.get(f"/models/{keys['model']}").content)
    expected = ganeum.evaluate(table_path, "leftovers", ignore="pe_class", positive="low", seed=3)
    assert ganeum.load(model_path).evaluation["metrics"] == expected.to_dict()["metrics"]
    predictions = pl.read_csv(owner.get(f"/predictions/{keys['predictions']}.csv").content)
    assert predictions["prediction"].to_list() == expected.model.predict(table_path).tolist()
    workbook = owner.get(f"/predictions/{keys['predictions']}.xlsx")
    assert "my%20days-predictions.xlsx" in workbook.headers["content-disposition"]
    assert zipfile.is_zipfile(io.BytesIO(workbook.content))


def test_report_contains_the_command_that_reproduces_it(owner, keys):
    report = html.unescape(owner.get(f"/reports/{keys['report']}").text)
    arguments = shlex.split(re.search(r"ganeum evaluate [^<]+", report)[0])
    assert arguments[2] == "my days.csv"
    assert dict(zip(arguments[3::2], arguments[4::2], strict=True)) == {
        "--target": "leftovers",
        "--positive": "low",
        "--ignore": "pe_class",
        "--seed": "3",
        "--encoding": "cp1252",
    }


def test_repeated_evaluation_reuses_the_stored_result(owner, keys):
    events = run_job(owner, "/evaluate", data=keys["data"], **EVALUATION_VALUES)
    assert (events["report"], events["model"]) == (keys["report"], keys["model"])


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ({"cost_fp": 2}, '"Cost of a false alarm" and "Cost of a miss"'),
        ({"split": "rows", "group": 4}, '"Split: Individual rows"'),
        ({"metric": "rmse"}, '"Headline metric"'),
    ],
)
def test_option_errors_name_controls_instead_of_flags(client, values, expected):
    error = run_job(client, "/evaluate", **values)["error"]
    assert expected in error
    assert "--" not in error


@pytest.mark.parametrize(
    "path",
    [
        "/table?data={data}",
        "/dashboard?data={data}",
        "/evaluate?data={data}",
        "/reports/{report}",
        "/models/{model}",
        "/predict?model={model}",
        "/predictions/{predictions}.csv",
        "/dashboard/runs/{runs}.csv",
    ],
)
def test_other_session_cannot_open_an_entry(owner, keys, client, path):
    assert owner.get(path.format(**keys)).status_code == 200
    assert client.get(path.format(**keys)).status_code == 404


def test_other_session_cannot_use_or_delete_an_entry(keys, client):
    foreign_upload, own_upload = {"data": keys["data"]}, {"data": upload_file(client, "a\n1")}
    for path in ("/dashboard", "/dashboard/splits", "/evaluate"):
        assert "was not found" in run_job(client, path, **foreign_upload)["error"]
    for path, body in [
        ("/table", foreign_upload),
        ("/models", foreign_upload),
        (f"/models/{keys['model']}/file", own_upload),
        (f"/models/{keys['model']}/row", {}),
    ]:
        assert client.post(path, json=body).status_code == 404
    assert client.delete(f"/entries/{keys['data']}").status_code == 404
    assert client.delete(f"/entries/{own_upload['data']}").status_code == 204
    assert "my days" not in client.get("/").text


def test_uploaded_model_predicts_a_typed_row_like_the_original(owner, keys, client):
    content = owner.get(f"/models/{keys['model']}").content
    model_key = run_job(client, "/models", data=upload_file(client, content, "days.ganeum"))[
        "model"
    ]
    row = {"1": "30", "2": "9", "3": "many"}
    prediction_html = run_job(client, f"/models/{model_key}/row", **row)["html"]
    assert prediction_html == run_job(owner, f"/models/{keys['model']}/row", **row)["html"]
    assert "preference: not a number" in prediction_html


def test_typed_text_is_explained_word_by_word(client, tmp_path):
    texts = [f"{start} for you at number {n}" for n in range(20) for start in ("win cash", "tea")]
    messages = pl.DataFrame({"text": texts, "kind": ["spam", "ham"] * 20})
    result = ganeum.evaluate(messages, "kind", models=["bayes"], kinds={"text": "text"})
    result.model.save(tmp_path / "spam.ganeum")
    upload_key = upload_file(client, (tmp_path / "spam.ganeum").read_bytes(), "spam.ganeum")
    model_key = run_job(client, "/models", data=upload_key)["model"]
    events = run_job(client, f"/models/{model_key}/row", **{"1": "win cash"})
    assert '"predicted-value">spam<' in events["html"]
    assert ">cash<" in events["explanation"]


def test_error_names_the_damaged_model_or_the_missing_column(owner, keys):
    damaged_key = upload_file(owner, "nonsense", "broken.ganeum")
    assert '"broken.ganeum"' in run_job(owner, "/models", data=damaged_key)["error"]
    incomplete_key = upload_file(owner, "temperature,menu_heat\n1,2\n")
    events = run_job(owner, f"/models/{keys['model']}/file", data=incomplete_key)
    assert "preference" in events["error"]


def test_read_options_correct_an_ambiguous_file(client):
    key = upload_file(client, AMBIGUOUS_DATES)

    def get_page():
        return client.get("/table", params={"data": key}).text

    assert "could not be read yet" in get_page()
    assert "done" in run_job(client, "/table", data=key, dates="dmy")
    assert "2020-02-01" in get_page()
    assert "done" in run_job(client, "/table", data=key, dates="dmy", kind_2="category")
    assert get_page().count('value="category" selected') == 2
    assert "error" in run_job(client, "/table", data=key, dates="dmy", kind_3="date")
    assert get_page().count('value="category" selected') == 2


@pytest.mark.parametrize("content", [b"", b"a,b\n", b"%PDF-1.7", b"\x00\xff\x01" * 50])
def test_unreadable_file_gets_an_error_message(client, content):
    key = upload_file(client, content)
    assert "could not be read yet" in client.get("/table", params={"data": key}).text
    assert client.get("/dashboard", params={"data": key}).status_code == 400


def test_page_with_an_unusable_target_still_offers_the_other_columns(client):
    key = upload_file(client, "a,b\n1,x\n2,x\n3,x\n")
    for path in ("/table", "/dashboard"):
        assert 'name="target"' in client.get(path, params={"data": key, "target": 2}).text
    assert "only one value" in run_job(client, "/evaluate", data=key, target=2)["error"]
