"""The labs' pages and jobs."""

import pytest
from playwright.sync_api import expect
from web.helpers import run_job, upload_file

from ganeum.labs.generalisation import grokking
from ganeum.labs.registry import LABS


@pytest.fixture
def client(open_client):
    return open_client(follow_redirects=True)


def test_each_experiment_has_a_page_with_exactly_its_controls(client):
    index_html = client.get("/labs").text
    for name, lab in LABS.items():
        assert f'href="/labs/{name}"' in index_html
        for experiment in lab.experiments:
            html = client.get(f"/labs/{name}", params={"experiment": experiment}).text
            for key, spec in lab.setting_specs.items():
                is_only_choice = key == "experiment" and len(lab.experiments) == 1
                expected = spec.applies_to(experiment) and not is_only_choice
                assert (f'id="set-{key}"' in html) == expected
    assert client.get("/labs/alchemy").status_code == 404
    assert client.get("/labs/bayes?experiment=alchemy").status_code == 400


def test_lesson_url_selects_the_experiment_and_sets_the_controls(client):
    response = client.get("/labs/bayes?embed=1&chance=1/4")
    assert response.url.params["experiment"] == "tries"
    assert 'value="0.25"' in response.text
    assert "site-header" not in response.text


def test_job_sends_a_result_or_an_error(client):
    screening = {"prevalence": 0.02, "sensitivity": 0.95, "false_positive_rate": 0.1}
    assert "16.24%" in run_job(client, "/labs/bayes", **screening)["html"]
    error = run_job(client, "/labs/bayes", prevalence=7)["error"]
    assert "from 0 to 1" in error
    assert "--" not in error
    on_table = {"experiment": "table", "data": "cafeteria", "model": "knn", "draws": 3}
    assert "Brier score" in run_job(client, "/labs/bias-variance", **on_table)["html"]
    events = run_job(client, "/labs/normal", experiment="table", data="0123")
    assert "was not found" in events["error"]


def test_uploaded_table_is_escaped_and_private(client, open_client):
    rows = "".join(f"{index % 7},{index * index % 31}\n" for index in range(40))
    key = upload_file(client, f"x,<i>size</i>\n{rows}")
    values = {"experiment": "table", "data": key, "target": 2}
    html = run_job(client, "/labs/normal", **values)["html"]
    assert "&lt;i&gt;size" in html
    assert "<i>" not in html + client.get("/labs/normal", params=values).text
    assert "was not found" in run_job(open_client(), "/labs/normal", **values)["error"]


def test_only_the_owning_session_can_resume_a_run(client, open_client, monkeypatch):
    def run_grokking(client, **values):
        return run_job(client, "/labs/grokking", modulus=11, weight_decay=0, **values)

    key = run_grokking(client, steps=50)["checkpoint"]["key"]
    calls, start_run = [], grokking._start_run
    monkeypatch.setattr(
        grokking, "_start_run", lambda *arguments: calls.append(1) or start_run(*arguments)
    )
    assert "not within 90 steps" in run_grokking(client, steps=90, resume=key)["html"]
    assert not calls
    assert run_grokking(open_client(), steps=90, resume=key)["checkpoint"]["key"] != key
    assert calls


def test_changed_control_reruns_the_lab_and_updates_the_url(page, base_url):
    page.goto(f"{base_url}/labs/double-descent?draws=5")
    result = page.locator("#result")
    expect(result).to_contain_text("up to a peak")
    page.locator("#set-ridge").fill("0.1")
    page.locator("#set-ridge").press("Enter")
    expect(result).to_contain_text("There is no peak")
    page.wait_for_url("**/double-descent?draws=5&ridge=0.1")
    expect(result.locator(".plot svg").first).to_be_visible()


def test_lab_on_a_table_reports_the_checks_and_can_override_them(page, base_url, patients):
    response = page.request.post(f"{base_url}/uploads", data=patients.write_csv())
    page.goto(f"{base_url}/labs/bias-variance?data={response.json()['key']}&model=knn&draws=3")
    result = page.locator("#result")
    expect(result).to_contain_text("patient_id")
    page.get_by_text("Columns and checks").click()
    page.get_by_label("Split", exact=True).select_option("rows")
    page.wait_for_url("**split=rows*")
    page.reload()
    expect(page.get_by_label("Split", exact=True)).to_be_visible()
    expect(result).to_contain_text("--split rows")


def test_grokking_stops_and_resumes(page, base_url):
    page.goto(f"{base_url}/labs/grokking?weight_decay=0&steps=900000&modulus=31")
    button, result = page.locator("#start-stop"), page.locator("#result")
    button.click()
    expect(result).to_contain_text("Memorised: at step")
    button.click()
    expect(button).to_have_text("Continue")
    step_count = int(result.inner_text().split("not within ")[1].split()[0].replace(",", ""))
    page.locator("#set-steps").fill(str(step_count + 4_000))
    with page.expect_request("**/labs/grokking?*") as request_info:
        button.click()
    assert request_info.value.post_data_json["resume"]
    expect(result).to_contain_text(f"not within {step_count + 4_000:,} steps")
    expect(page.locator("#double-steps")).to_be_visible()
