"""The app in headless Chromium. A script error or an external request fails any test."""

from pathlib import Path

import polars as pl
from playwright.sync_api import expect
from web.helpers import wait_until

import ganeum

PHONE_VIEWPORT = {"width": 380, "height": 700}


def choose_file(page, name, content):
    page.set_input_files("input[type=file]", {"name": name, "mimeType": "", "buffer": content})


def upload_table(page, name, content):
    """Upload on the home page, and wait until the table page has loaded its scripts."""
    choose_file(page, name, content)
    page.wait_for_url("**/table?data=*")


def set_number(page, name, value):
    page.fill(f"#set-{name}", str(value))
    page.press(f"#set-{name}", "Enter")


def download_file(page, link_name):
    with page.expect_download() as download:
        page.get_by_role("link", name=link_name).click()
    return download.value


def expect_confusion_counts(page, *counts):
    for name, count in zip(("tp", "fp", "fn", "tn"), counts, strict=True):
        expect(page.locator(f"[data-output={name}]")).to_have_text(str(count))


def is_within_viewport(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_workflow_from_cp949_upload_to_prediction_in_korean_on_a_phone(open_page, base_url):
    days = ganeum.example("cafeteria").head(120)
    days.columns = ["기온", "메뉴 온도", "선호도", "체육", "잔반"]
    days = days.with_columns(pl.col("잔반").replace({"high": "많음", "low": "적음"}))
    page = open_page(locale="ko-KR", viewport=PHONE_VIEWPORT)
    page.goto(base_url)
    upload_table(page, "급식.csv", days.write_csv().encode("cp949"))
    expect(page.get_by_text("CP949").first).to_be_visible()
    page.locator("#set-target").select_option(label="체육")
    page.wait_for_url("**target=4*")
    page.locator("#set-target").select_option(label="잔반")
    page.wait_for_url("**target=5*")
    assert is_within_viewport(page)
    page.get_by_role("button", name="훈련하고 평가하기").click()

    expect(page.locator("#result")).to_contain_text("기준선")
    assert "기준선" in download_file(page, "보고서 내려받기").path().read_text(encoding="utf-8")
    model_download = download_file(page, "모델 내려받기")
    assert model_download.suggested_filename == "급식.ganeum"
    model = ganeum.load(model_download.path())
    page.get_by_role("link", name="이 모델로 예측하기").click()

    row = {"기온": "30", "메뉴 온도": "9", "선호도": "1.5", "체육": "0"}
    for name, cell in row.items():
        page.get_by_label(name, exact=True).fill(cell)
    expect(page.locator("#row-prediction")).to_contain_text(f"{model.predict_proba(row).max():.1%}")
    expect(page.locator(".predicted-value")).to_have_text(model.predict(row)[0])
    assert "&" not in page.url  # Typed cells stay out of the URL.
    choose_file(page, "내일.csv", days.drop("잔반").write_csv().encode("cp949"))
    predictions = pl.read_csv(download_file(page, "CSV로 내려받기").path())
    assert predictions["prediction"].to_list() == model.predict(days).tolist()
    assert is_within_viewport(page)

    page.goto(base_url)
    choose_file(page, "저장.ganeum", model_download.path().read_bytes())
    expect(page.get_by_role("heading", level=1)).to_have_text('"잔반" 예측하기')


def test_a_typed_row_takes_several_options_and_a_rare_category(page, base_url, tmp_path):
    table = pl.read_csv(Path(__file__).parents[1] / "inference" / "checkboxes.csv")
    table = table.with_columns(town=pl.Series(["Jeju"] * 3 + ["Seoul", "Busan", "Daegu"] * 99))
    ganeum.evaluate(table, "late", models="linear").model.save(tmp_path / "late.ganeum")
    page.goto(base_url)
    choose_file(page, "late.ganeum", (tmp_path / "late.ganeum").read_bytes())
    page.wait_for_url("**/predict?model=*")
    for option, expected in [("car", "no"), ("bus", "yes")]:  # Whoever takes the bus is late.
        page.get_by_label(option, exact=True).check()
        expect(page.locator(".predicted-value")).to_have_text(expected)
    page.get_by_label("town").select_option(label="(another category)")
    expect(page.locator("#row-prediction")).to_contain_text("town: rare or not seen in training")
    expect(page.locator("#row-prediction")).not_to_contain_text("transport")
    assert "&" not in page.url


def test_dashboard_defaults_and_keyboard_operation(page, base_url):
    page.goto(f"{base_url}/dashboard")
    test_tile = page.locator(".tile .value").first
    expect(test_tile).to_have_text("80.6%")
    expect_confusion_counts(page, 24, 13, 1, 34)

    page.get_by_role("slider", name="Hidden units").press("Home")
    expect(test_tile).to_have_text("68.1%")
    expect(page.locator("[data-panel=loss]")).to_contain_text("Previous test")
    page.wait_for_url("**/dashboard?hidden=1")
    page.get_by_role("button", name="Go back to run 1").press("Enter")
    expect(test_tile).to_have_text("80.6%")

    page.get_by_label("Cost of a false alarm").fill("4")
    page.get_by_role("button", name="Set the threshold from the costs").press("Enter")
    expect_confusion_counts(page, 19, 2, 6, 45)
    page.get_by_role("button", name="Rerun on 200 splits").press("Enter")
    expect(page.locator("#splits")).to_contain_text("Of 200 runs")
    page.get_by_role("button", name="Fill the grid").press("Enter")
    page.locator("#grid .nsewdrag").click(position={"x": 10, "y": 60})
    expect(page.locator("#set-hidden")).to_have_value("2")
    expect(page.locator("#set-lr")).to_have_value("0.05")
    expect(page.locator("#splits")).to_have_attribute("data-state", "outdated")
    expect(page.locator("#grid")).to_have_attribute("data-state", "current")

    set_number(page, "hidden", 3)
    set_number(page, "lr", 0.5)
    page.wait_for_url(
        lambda url: set(url.split("?")[1].split("&")) == {"threshold=0.8", "cost_fp=4"}
    )
    page.get_by_text("Every weight of this net").press("Enter")
    expect(page.locator("[data-panel=weights]")).to_contain_text("(bias)")
    page.get_by_role("link", name="한국어").press("Enter")
    expect(page.locator("[data-panel=scores]")).to_contain_text("재현율")
    expect_confusion_counts(page, 19, 2, 6, 45)
    page.set_viewport_size(PHONE_VIEWPORT)
    wait_until(lambda: is_within_viewport(page))


def test_dashboard_shows_the_checks_and_can_override_them(page, base_url, patients):
    page.goto(f"{base_url}/dashboard")
    expect(page.locator(".tile").first).to_be_visible()
    expect(page.locator(".findings")).to_be_hidden()
    page.goto(base_url)
    upload_table(page, "visits.csv", patients.write_csv().encode())
    page.get_by_role("button", name="Open in the dashboard").click()
    expect(page.locator(".findings")).to_contain_text("patient_id")
    page.get_by_role("button", name="Override the checks").press("Enter")
    split = page.get_by_label("Split", exact=True)
    expect(split).to_be_focused()
    split.select_option("rows")
    keep = page.get_by_role("group", name="--keep").get_by_label("patient_id")
    keep.check()
    page.wait_for_url("**split=rows&keep=1")
    page.reload()
    expect(split).to_be_visible()
    expect(keep).to_be_checked()
    facts = page.locator("[data-panel=facts]")
    expect(facts).to_contain_text("--keep patient_id --split rows")


def test_long_run_can_be_stopped_and_invalid_value_is_reported(app, page, base_url):
    page.goto(f"{base_url}/dashboard?epochs=100000&hidden=32")
    page.get_by_role("button", name="Stop").press("Enter")
    expect(page.get_by_text("Stopped before the end.").first).to_be_visible()
    wait_until(lambda: not app.state.job_runner.running_counts)
    set_number(page, "hidden", 0)
    expect(page.get_by_role("alert")).to_contain_text("from 1 to 4,096")
    expect(page.locator(".invalid")).to_contain_text("Hidden units")
    set_number(page, "epochs", 6)
    set_number(page, "hidden", 2)
    expect(page.locator("[data-panel=epoch]")).to_have_text("6")
    with page.expect_request("**/replay*"):
        page.get_by_role("button", name="Replay the training").press("Space")
    expect(page.locator("#replay")).to_have_attribute("aria-pressed", "false")


def test_ambiguous_file_is_corrected_and_oversized_file_is_not_sent(page, base_url):
    page.goto(base_url)
    page.locator(".dropzone").evaluate("zone => zone.dataset.maxBytes = 100")
    choose_file(page, "large.csv", b"1,2\n" * 26)
    expect(page.get_by_role("alert")).to_contain_text("200 MB")
    upload_table(page, "days.csv", b"day,y\n01/02/2020,1\n05/03/2020,2\n07/11/2021,3\n")
    expect(page.locator(".invalid")).to_contain_text("Date order")
    page.get_by_label("Date order").select_option("mdy")
    expect(page.locator(".preview")).to_contain_text("2020-01-02")
    page.goto(base_url)
    page.get_by_role("button", name="Remove days.csv").click()
    expect(page.get_by_text("days.csv")).to_have_count(0)


def test_markup_in_names_and_labels_is_escaped(page, base_url):
    markup = "'\"><img src=x class=injected><a href=/>x</a>"
    days = (
        ganeum.example("cafeteria").head(60).with_columns(pl.all().exclude("temperature").cast(str))
    )
    days = days.with_columns(pl.col("pe_class", "leftovers") + markup)
    days.columns = [name + markup for name in days.columns]

    def expect_escaped(selector):
        expect(page.locator(selector).first).to_contain_text("<img")
        assert not page.locator(".injected, svg a").count()

    page.goto(base_url)
    upload_table(page, f"{markup}.csv".replace("/", ""), days.write_csv().encode())
    expect_escaped(".preview")
    page.get_by_role("button", name="Open in the dashboard").click()
    expect_escaped("[data-panel=threshold]")
    page.go_back()
    page.get_by_role("button", name="Train and evaluate").click()
    expect_escaped("#result")
    page.get_by_role("link", name="Predict with this model").click()
    page.locator("#cell-1").fill(markup)
    expect_escaped("#row-prediction")
    choose_file(page, "new.csv", days.write_csv().encode())
    expect_escaped("#file-predictions")
    page.goto(base_url)
    expect(page.locator(".entry-list")).to_contain_text("<img src=x")
    assert not page.locator(".injected").count()
