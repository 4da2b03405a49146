"""Pages in a real Chromium."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def browser():
    """The Chromium on PATH or in $CHROMIUM; failing that, Playwright's own."""
    names = (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=quiet)


@pytest.mark.parametrize("width", [1100, 375])
def test_the_report_shows_everything_and_fetches_nothing(browser, small_study, width):
    page, requests, errors = browser.new_page(viewport={"width": width, "height": 800}), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: errors.append(message.text))
    page.goto(small_study.report.as_uri())
    assert [url for url in requests if not url.startswith("data:")] == [small_study.report.as_uri()]
    assert not errors
    assert page.locator("h2").first.inner_text() == "Findings"
    assert page.locator("#findings li").count() == len(small_study.findings)
    assert page.evaluate("[...document.images].filter(image => image.naturalWidth).length") == 5
    assert page.evaluate("document.documentElement.scrollWidth") <= width
