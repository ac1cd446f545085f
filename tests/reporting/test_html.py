"""HTML rendering in a browser. Plotly is slow, so one document serves most of these tests."""

import numpy as np
import pytest
from playwright.sync_api import expect
from sklearn.metrics import confusion_matrix, precision_score

from ganeum.i18n import use_language
from ganeum.i18n.numbers import format_number, format_percent
from ganeum.reporting import charts
from ganeum.reporting.document import (
    BulletList,
    Callout,
    Chart,
    CodeBlock,
    Collapsible,
    Document,
    Heading,
    Paragraph,
    SideBySide,
    TableBlock,
    ThresholdExplorer,
    Tile,
    TileRow,
)
from ganeum.reporting.html import (
    ASSET_DIRECTORY,
    render_fragment,
    render_notebook_frame,
    render_page,
)

MARKUP = "<i>'\"&lt;%{x}</script>"
ROW_COUNT = 80
RNG = np.random.default_rng(0)
ACTUAL = RNG.integers(0, 2, ROW_COUNT)
PROBABILITIES = (ACTUAL + 2 * RNG.random(ROW_COUNT)) / 3
THRESHOLDS = np.arange(21) / 20
COUNTS = [confusion_matrix(ACTUAL, threshold <= PROBABILITIES) for threshold in THRESHOLDS]


def build_chart(title, values):
    figure = charts.build_figure(
        charts.build_line([0, 1], values, MARKUP),
        charts.build_heatmap([[1]], text=[[MARKUP]]),
        charts.build_vertical_line(1, MARKUP),
        x=charts.build_axis(MARKUP),
        y=charts.build_category_axis([MARKUP, "2020-01-01"]),
        showlegend=True,
    )
    return Chart(title, figure, MARKUP)


EXPLORER = ThresholdExplorer([MARKUP, "yes"], THRESHOLDS, COUNTS, 0.5)
DOCUMENT = Document(
    MARKUP,
    [
        Paragraph(MARKUP),
        Heading(MARKUP),
        TileRow([Tile(MARKUP, MARKUP, MARKUP)]),
        Callout(MARKUP, [BulletList([MARKUP + "x" * 300]), CodeBlock(MARKUP)]),
        SideBySide([TableBlock([MARKUP] * 9, [[MARKUP] * 9], MARKUP)]),
        build_chart(MARKUP, [0, 1]),
        Collapsible("More", [build_chart("Collapsed", [1, 0])]),
        EXPLORER,
    ],
    MARKUP,
)


def load_document(page, document, directory):
    path = directory / "page.html"
    path.write_text(render_page(document), encoding="utf-8")
    page.goto(path.as_uri())


@pytest.fixture
def document_page(page, tmp_path):
    load_document(page, DOCUMENT, tmp_path)
    return page


def expose_functions(page, *names):
    """Run ganeum.js in `page`, and make the module's functions `names` global."""
    script = (ASSET_DIRECTORY / "ganeum.js").read_text(encoding="utf-8")
    assignment = f"Object.assign(window, {{ {', '.join(names)}, isLoaded: true }})"
    page.add_script_tag(content=f"{script}\n{assignment}", type="module")
    page.wait_for_function("window.isLoaded")


def test_fragment_escapes_markup_and_has_no_script():
    html = render_fragment(DOCUMENT)
    assert "&lt;i&gt;" in html
    assert "<i>" not in html
    assert "script>" not in html


def test_page_declares_its_language():
    with use_language("ko"):
        assert '<html lang="ko"' in render_page(Document("", []))[:100]


def test_markup_is_displayed_as_text_and_charts_resize(document_page):
    page = document_page
    assert page.title() == MARKUP
    assert page.locator("i").count() == 0
    for selector in (".legendtext", ".xtitle", ".heatmap-label text", ".shape-label-text"):
        expect(page.locator(selector)).to_have_text(MARKUP)
    expect(page.locator(".ytick text")).to_have_text([MARKUP, "2020-01-01"])

    page.get_by_text("More").press("Enter")
    expect(page.locator(".legendtext")).to_have_count(2)

    page.set_viewport_size({"width": 360, "height": 700})
    svg = page.locator(".main-svg").first
    container_width = page.evaluate("document.querySelector('.plot').clientWidth")
    expect(svg).to_have_attribute("width", str(container_width))
    assert page.evaluate("document.documentElement.scrollWidth") == 360

    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert svg.get_attribute("width") == "680"  # 180 mm


def test_explorer_works_by_keyboard_and_matches_scikit_learn(document_page):
    page = document_page

    def get_outputs(*names):
        return [page.locator(f"[data-output={name}]").inner_text() for name in names]

    def assert_outputs_at(threshold):
        predicted = threshold <= PROBABILITIES
        counts = confusion_matrix(ACTUAL, predicted).ravel()
        assert get_outputs("threshold") == [f"{threshold:.3f}"]
        assert get_outputs("tn", "fp", "fn", "tp") == [str(count) for count in counts]
        assert get_outputs("precision") == [format_percent(precision_score(ACTUAL, predicted))]
        assert get_outputs("accuracy") == [format_percent(np.mean(predicted == ACTUAL))]
        return counts

    assert_outputs_at(0.5)
    slider = page.get_by_role("slider", name="Threshold")
    slider.press("ArrowRight")
    assert_outputs_at(0.55)
    slider.press("End")
    assert get_outputs("precision", "recall") == ["–", "0.0%"]

    page.get_by_label("Cost of a miss").fill("3")
    page.get_by_role("button", name="from the costs").press("Enter")
    _tn, fp, fn, _tp = assert_outputs_at(0.25)
    expected_cost = pytest.approx((fp + 3 * fn) / ROW_COUNT, abs=0.001)
    assert float(*get_outputs("cost")) == expected_cost
    assert float(*get_outputs("alwaysNo")) == pytest.approx(3 * ACTUAL.mean(), abs=0.01)

    page.get_by_label("Cost of a miss").fill("-1")  # The last valid costs remain in effect.
    assert float(*get_outputs("cost")) == expected_cost

    page.get_by_role("button", name="Back to the start").press("Enter")
    assert_outputs_at(0.5)


def test_javascript_number_formats_match_python(page):
    expose_functions(page, "formatPercent", "formatNumber")
    fractions = [index / 2000 for index in range(2001)]
    percents = page.evaluate("values => values.map(formatPercent)", fractions)
    assert percents == list(map(format_percent, fractions))
    costs = [index / 16 * scale for index in range(50) for scale in (0.1, 1, 1000)]
    numbers = page.evaluate("values => values.map(formatNumber)", costs)
    assert numbers == list(map(format_number, costs))


def test_new_fragment_reuses_plots_and_keeps_focus(open_page, tmp_path):
    page = open_page(bypass_csp=True)
    load_document(page, Document("", []), tmp_path)
    expose_functions(page, "renderFragment")

    def render_blocks(*blocks):
        html = str(render_fragment(Document("", blocks)))
        page.evaluate("html => renderFragment(document.querySelector('main'), html)", html)

    render_blocks(build_chart("Removed", [0, 0]), build_chart("Reused", [0, 1]), EXPLORER)
    reused_plot = page.query_selector("[aria-label=Reused]")
    page.get_by_role("slider").focus()
    render_blocks(build_chart("Reused", [1, 0]), EXPLORER)
    assert reused_plot.evaluate("plot => plot.isConnected && plot.data[0].y") == [1, 0]
    assert page.locator(".plot").count() == 1
    expect(page.get_by_role("slider")).to_be_focused()


def test_notebook_frame_fits_its_content_and_isolates_styles(page):
    page.set_content(f"<h1>Notebook</h1>{render_notebook_frame(DOCUMENT)}")
    expect(page.frame_locator("iframe").locator(".legendtext")).to_have_text(MARKUP)
    page.wait_for_function("frames[0].innerHeight == frames[0].document.body.offsetHeight + 1")
    expect(page.locator("body")).to_have_css("margin", "8px")
