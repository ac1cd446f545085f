"""The report of real evaluations: its content, its order, and the data that it must omit."""

import re
from dataclasses import replace
from html import unescape

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import expect

import ganeum
from ganeum.reporting.display import build_report
from ganeum.reporting.document import Callout, Chart, Heading, SideBySide, ThresholdExplorer
from ganeum.reporting.html import render_fragment

ROW_COUNT = 120
RNG = np.random.default_rng(0)
SIGNAL, NOISE = RNG.normal(size=(2, ROW_COUNT)).round(6)
IS_POSITIVE = SIGNAL + 0.5 * RNG.normal(size=ROW_COUNT) > 0.3
REGRESSION_TARGET = (3 * SIGNAL + NOISE / 2 + RNG.normal(size=ROW_COUNT)).round(6)
MARKUP = "<i>%{x}&amp;"


def evaluate_target(y, extra_columns=None, **options):
    frame = pl.DataFrame({MARKUP: SIGNAL, "noise": NOISE, "y": y} | (extra_columns or {}))
    defaults = {"models": ["linear", "naive_bayes"], "jobs": 1}
    return ganeum.evaluate(frame, target="y", **defaults | options)


def get_report_text(result):
    html = render_fragment(build_report(result))
    return " ".join(unescape(re.sub("<[^>]*>", "", html)).split())


def find_blocks(result, block_type):
    """Return the report's blocks of `block_type`, including those inside a `SideBySide`."""
    groups = (
        block.blocks if isinstance(block, SideBySide) else [block]
        for block in build_report(result).blocks
    )
    return [block for group in groups for block in group if isinstance(block, block_type)]


def get_headings(result):
    return [heading.text for heading in find_blocks(result, Heading)]


def get_claims(result):
    """Return the text of the supported claims and of the unsupported claims."""
    return [" ".join(callout.blocks[0].items) for callout in find_blocks(result, Callout)[-2:]]


def replace_verdict(result, model_name, verdict):
    models = [
        replace(model, verdict=verdict) if model.name == model_name else model
        for model in result.models
    ]
    return replace(result, models=tuple(models))


@pytest.fixture(scope="module")
def binary_result():
    identifiers = [f"person-{index:04}" for index in range(ROW_COUNT)]
    return evaluate_target(
        np.where(IS_POSITIVE, MARKUP, "no"),
        {"copy": IS_POSITIVE.astype(int), "id": identifiers},
        details=True,
        cost_fp=1,
        cost_fn=3,
        prevalence=0.01,
        positive=MARKUP,
    )


@pytest.fixture(scope="module")
def regression_result():
    return evaluate_target(REGRESSION_TARGET, details=True, models=["linear"])


def test_section_order(binary_result):
    headings = get_headings(binary_result)
    assert [heading for heading in headings if heading != "Lines worth checking"] == [
        "The score in context",
        "Findings",
        "Models compared",
        "Confusion matrix",
        "Every threshold at once",
        "Calibration: can the probabilities be believed?",
        "How steady is the score?",
        "Which columns matter?",
        "Reproduce this report",
    ]
    last_section = get_report_text(binary_result).partition("Reproduce this report")[2]
    assert binary_result.command in last_section
    assert f"ganeum {ganeum.__version__} with seed 0" in last_section


def test_applied_findings_and_naive_score_precede_the_score(binary_result):
    score_text = f"{binary_result.metrics['accuracy'].value:.1%}"
    preceding_text = get_report_text(binary_result).partition(score_text)[0]
    assert '"copy"' in preceding_text
    assert "--keep" in preceding_text
    assert f"{binary_result.naive:.1%}" in preceding_text
    assert f"That it scores {binary_result.naive:.1%}" in get_claims(binary_result)[1]


def test_claims_depend_on_beating_the_baseline(binary_result):
    supported, unsupported = get_claims(binary_result)
    assert "beats the baseline" in supported
    assert "beats the baseline" not in unsupported

    noise_result = evaluate_target(np.random.default_rng(1).choice(["a", "b"], ROW_COUNT))
    supported, unsupported = get_claims(noise_result)
    assert "beats" not in supported
    assert "better" not in supported
    assert "That it beats the baseline" in unsupported
    assert "details=True" in get_report_text(noise_result)


@pytest.mark.parametrize(("cost_ratio", "is_cheaper"), [(1.1, True), (0.9, False)])
def test_cost_claim_requires_an_interval_below_both_constant_answers(
    binary_result, cost_ratio, is_cheaper
):
    high = binary_result.cost.expected.high
    cost = replace(binary_result.cost, always_positive=2 * high, always_negative=cost_ratio * high)
    supported, unsupported = get_claims(replace(binary_result, cost=cost))
    assert ("cost less" in supported, "saves costs" in unsupported) == (is_cheaper, not is_cheaper)


@pytest.mark.parametrize(
    ("kind", "expected"),
    [("groups", 'On a "patient" that it has never seen'), ("time", "next in time")],
)
def test_claim_names_the_split_kind(binary_result, kind, expected):
    split = replace(binary_result.split, kind=kind, column="patient")
    assert expected in get_claims(replace(binary_result, split=split))[0]


@pytest.mark.parametrize("model_name", ["baseline", "linear"])
def test_better_verdict_is_displayed_for_any_model(binary_result, model_name):
    result = replace_verdict(binary_result, model_name, "better")
    assert not re.search(rf"(?m)^{model_name}.* better\b", str(binary_result))
    assert re.search(rf"(?m)^{model_name}.* better\b", str(result))
    assert re.search(rf"{model_name}( model)? better \d", get_report_text(result))
    chart = next(chart for chart in find_blocks(result, Chart) if "95%" in chart.title)
    assert "better" in [trace["name"] for trace in chart.figure["data"]]
    has_claim = '"linear model" did clearly better' in get_claims(result)[1]
    assert has_claim == (model_name == "linear")


def test_explorer_starts_at_the_confusion_matrix_and_is_monotonic(binary_result):
    (explorer,) = find_blocks(binary_result, ThresholdExplorer)
    initial_index = list(explorer.thresholds).index(binary_result.threshold)
    assert (explorer.counts[initial_index] == binary_result.confusion.counts).all()
    assert (explorer.counts.sum(axis=2) == [(~IS_POSITIVE).sum(), IS_POSITIVE.sum()]).all()
    assert (np.diff(explorer.counts[:, :, 1], axis=0) <= 0).all()
    assert (explorer.cost_fp, explorer.cost_fn) == (1, 3)


def test_report_contains_no_cell_of_the_table(binary_result, regression_result):
    for result in (binary_result, regression_result):
        html = render_fragment(build_report(result))
        numbers = set(map(float, re.findall(r"-?\d+\.\d+", html)))
        assert numbers
        assert not numbers & {*SIGNAL, *NOISE, *REGRESSION_TARGET}
        assert "person-" not in html


def test_regression_histograms_count_every_row(regression_result):
    charts = {chart.title: chart for chart in find_blocks(regression_result, Chart)}
    for title in ("Predicted against actual", "Residuals"):
        assert np.nansum(charts[title].figure["data"][0]["z"]) == ROW_COUNT
    assert "Confusion matrix" not in get_headings(regression_result)


@pytest.mark.parametrize("label_count", [3, 12])
def test_multiclass_report_lists_the_recall_of_each_label(label_count):
    classes = SIGNAL.argsort().argsort() * label_count // ROW_COUNT
    y = [f"kind {index}" for index in np.where(NOISE > 0.5, classes[::-1], classes)]
    result = evaluate_target(y, models=["linear"])
    text = get_report_text(result)
    for index, (label, row) in enumerate(zip(result.labels, result.confusion.counts, strict=True)):
        assert f"{label} {row.sum()} {row[index] / row.sum():.1%}" in text


def test_discriminative_words_are_listed_for_both_labels():
    vocabulary = [a + b + c for a in "bcdfg" for b in "aeiou" for c in "lmnprst"]
    filler_words = np.random.default_rng(2).choice(vocabulary, (ROW_COUNT, 6))
    keywords = np.where(IS_POSITIVE ^ (NOISE > 1.5), "winner", "meeting")
    messages = [" ".join(words) for words in np.column_stack([filler_words, keywords])]
    result = evaluate_target(np.where(IS_POSITIVE, "spam", "ham"), {"message": messages})
    text = get_report_text(result)
    assert re.search('Pointing to "ham"[^×]* meeting ×', text)
    assert re.search('Pointing to "spam"[^×]* winner ×', text)


@pytest.mark.parametrize("predicted", [IS_POSITIVE ^ (NOISE > 1), 1 / (1 + np.exp(-3 * SIGNAL))])
def test_score_report_makes_no_claim_about_the_split(predicted):
    frame = pl.DataFrame({"y": IS_POSITIVE.astype(int), "external": predicted.astype(float)})
    result = ganeum.score(frame, actual="y", predicted=["external"])
    assert "That the test was fair" in get_claims(result)[1]
    assert ("Every threshold at once" in get_headings(result)) == (predicted.dtype == float)


def test_korean_report_renders_every_chart_at_phone_width(binary_result, open_page, tmp_path):
    replace(binary_result, language="ko").save_report(tmp_path / "report.html")
    page = open_page(viewport={"width": 360, "height": 700})
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.get_by_role("heading", name="혼동 행렬")).to_be_visible()
    expect(page.locator(".plot:has(.main-svg)")).to_have_count(8)
    expect(page.locator(".ytick text", has_text=MARKUP)).to_have_count(1)
    assert page.locator("i").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    explorer_accuracy = page.locator("[data-output=accuracy]").inner_text()
    assert explorer_accuracy == page.locator(".tile .value").first.inner_text()
