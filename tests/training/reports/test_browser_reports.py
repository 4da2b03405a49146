"""Reports in a real Chromium."""

import pytest

from duwang_training import balance, sweep, tournament, tune

pytestmark = pytest.mark.slow

CUT_OFF_CELLS = """[...document.querySelectorAll("tbody :is(th, td, span)")]
    .filter(cell => cell.getBoundingClientRect().right > innerWidth).map(cell => cell.innerText)"""
CUT_OFF_LABELS = """[...document.querySelectorAll("svg text")].filter(text => {
    const own = text.getBoundingClientRect(), chart = text.closest("svg").getBoundingClientRect();
    return own.left < chart.left - 1 || own.right > chart.right + 1;
}).map(text => text.textContent)"""


@pytest.fixture(scope="module")
def reports(small_study, tmp_path_factory):
    small = {"start": "novice", "workers": 1, "seeds": 2, "steps": 0, "games": 16}
    out = tmp_path_factory.mktemp("reports")
    results = [
        small_study,
        tournament("random", "novice", out=out / "tournament", games=8),
        balance(out / "balance", rules=small_study.rules, **small),
        balance(out / "instant", rules={"start_hp": 5}, preset="instant", games=8, workers=1),
        sweep({"start_hp": [2, 3]}, out / "sweep", **small),
        tune({"goals": {"turns": {"max": 9}}}, out / "tune", trials=2, **small),
        balance(out / "war", game="kingdom-war", games=4, lang="zh", workers=1),
    ]
    return [each.report for each in results]


@pytest.mark.parametrize("width", [1100, 375])
def test_each_report_shows_everything_and_fetches_nothing(browser, reports, width):
    page, requests, errors = browser.new_page(viewport={"width": width, "height": 800}), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: errors.append(message.text))
    for report in reports:
        page.goto(report.as_uri())
        assert page.locator("td").count() and page.locator("#answer li").count()
        assert page.locator("#answer + figure svg").bounding_box()["height"] > 30
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate(CUT_OFF_LABELS) == []
        if width < 600:
            assert page.evaluate(CUT_OFF_CELLS) == []
    assert [url for url in requests if url[:5] != "data:"] == [each.as_uri() for each in reports]
    assert not errors
