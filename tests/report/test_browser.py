import shutil

import pytest
from playwright.sync_api import sync_playwright

from basinwise.report import Report

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="there is no Chromium on PATH")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a report offline. It must ask for no other file, log no error, and draw every plot."""
    context = browser.new_context(offline=True)

    def open_page(report):
        page, events = context.new_page(), []
        page.on("request", lambda request: events.append(request.url))
        page.on("console", events.append)
        page.on("pageerror", events.append)
        address = report.save(tmp_path / "report.html").as_uri()
        page.goto(address)
        assert events == [address]
        assert page.evaluate("[...document.images].map((image) => image.naturalWidth > 0)") == [True] * 4
        return page

    yield open_page
    context.close()


def test_the_page_leads_with_the_verdict_sorts_and_fits_a_phone(opened, landscape):
    page = opened(Report(landscape))
    assert page.inner_text("h1") == "The lowest value found is 1.125"
    assert page.locator("nav").bounding_box()["y"] < page.viewport_size["height"]

    values = sorted(trial.value for trial in landscape.result.trials if trial.state == "done")
    for expected in (values, values[::-1]):
        page.locator("#trials").get_by_role("button", name="Value").click()
        shown = page.locator("#trials td:nth-child(2)").all_inner_texts()
        assert list(map(float, shown[: len(values)])) == pytest.approx(expected, rel=1e-5)
        assert set(shown[len(values) :]) == {""}

    page.set_viewport_size({"width": 380, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 380


def test_users_text_stays_text(opened, hostile):
    page = opened(hostile)
    assert page.evaluate("[window.ran, document.scripts.length]") == [None, 1]
    for part in ("header", "#best-settings", "#failures", "#trials"):
        assert "<script>window.ran=1</script> $x^$" in page.inner_text(part)
