"""The workbench page, in a real Chromium."""

import json
import re
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from accessibility import accessibility_faults
from duwang_app.workbench import bench
from duwang_env.duwang.rules import FULL_DECK
from duwang_env.duwang_v0 import Rules
from workbench_serving import SHORT, small_workbench

pytestmark = pytest.mark.slow
expect.set_options(timeout=60_000)
PATIENCE = 600_000  # milliseconds; the first figures may have to wait for the compiler
SHORT_NAME = "Starting HP: 5; Turn limit: 20"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with small_workbench(tmp_path_factory.mktemp("workbench")) as client:
        yield client


@pytest.fixture
def page(browser):
    context, errors = browser.new_context(), []
    context.set_default_timeout(60_000)
    page = context.new_page()
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda line: "Security" in line.text and errors.append(line.text))
    page.on(
        "request",
        lambda asked: asked.url.startswith(("http://127.0.0.1:", "data:")) or errors.append(asked),
    )
    yield page
    context.close()
    assert not errors


def shows(page, selector, text):
    expect(page.locator(selector)).to_contain_text(text)


def wait_for_figures(page, name, source="done"):
    shows(page, "#variant-name", name)
    page.wait_for_selector(f"#figures[data-source={source}]", timeout=PATIENCE)


def open_short(page, server, **changes):
    page.goto(f"{server.address}workbench/#rules={quote(json.dumps(SHORT | changes))}")


def test_a_change_is_measured_kept_saved_watched_and_played(page, server):
    page.goto(server.address)
    page.click("#setup a")
    for name, value in SHORT.items():
        page.fill(f"#workbench [name={name}]", str(value))
    wait_for_figures(page, SHORT_NAME)
    shows(page, "[data-metric=turns] strong", "▼")
    shows(page, "#sentence", "The main changes: ")
    shows(page, "#source", "gives the same figures")
    assert page.locator("[data-metric=turns] svg g").count() == 2
    assert accessibility_faults(page) == []
    with page.expect_download() as saved:
        page.click("#save-rules")
    saved.value.save_as(file := server.folder / saved.value.suggested_filename)
    assert Rules.load(file) == Rules(**SHORT)

    page.check("[name=king_blocks]")
    wait_for_figures(page, "A king blocks any attack: on")
    page.reload()
    wait_for_figures(page, "A king blocks any attack: on")
    page.get_by_role("button", name=SHORT_NAME, exact=True).click()
    expect(page.locator("[name=king_blocks]")).not_to_be_checked()
    page.get_by_role("button", name=f"Remove {SHORT_NAME}; A king blocks").click()
    expect(page.locator("#tried")).not_to_contain_text("A king blocks")

    page.click("[data-kind=typical]")
    shows(page, "#game-title", "A game of the usual length")
    page.go_back()
    page.click("#watch")
    shows(page, "#near-side", "master")
    page.go_back()
    page.click("#play")
    expect(page.locator("#setup [name=start_hp]")).to_have_value("5")


def test_it_works_by_keyboard_in_chinese_at_a_phones_width(page, server):
    page.set_viewport_size({"width": 320, "height": 640})
    open_short(page, server)
    wait_for_figures(page, SHORT_NAME)
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    shows(page, "#variant-name", "初始血量")
    for key in ("Tab", "Tab", "Tab", "Tab", "Backspace"):
        page.keyboard.press(key)
    shows(page, ".field:has([name=start_hp]) .error", "必须是 1 到 99 的整数")
    page.keyboard.type("6")
    wait_for_figures(page, "初始血量：6")  # noqa: RUF001
    expect(page.locator("[name=start_hp]")).to_be_focused()
    shows(page, "#glance", "主要变化")
    expect(page.locator("#glance")).to_be_in_viewport()
    for key in ("Shift+Tab", "Shift+Tab", "Shift+Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#variant-name")).to_be_focused()
    expect(page.locator("#sentence")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    assert "undefined" not in page.inner_text("body") and accessibility_faults(page) == []


def test_a_confirmation_is_stopped_and_then_gives_its_report(page, server, monkeypatch):
    open_short(page, server)
    with monkeypatch.context() as patch:
        patch.setattr(bench, "CONFIRM_OPTIONS", bench.CONFIRM_OPTIONS | {"steps": 10**8})
        page.dblclick("#confirm", delay=200)
        page.click("#language")  # whose answer comes after those to both clicks
        shows(page, "#confirm-status", "正在验证")
        expect(page.locator("#notice")).to_be_hidden()
        page.click("#language")
        page.click("#stop")
    shows(page, "#confirm-status", f"Stopped ({SHORT_NAME})")
    page.click("#confirm")
    wait_for_figures(page, SHORT_NAME, "confirmed")
    shows(page, "#findings", "Too few seeds to tell.")
    shows(page, "#tried li:has([aria-current=true])", "confirmed")
    page.click("#report")
    shows(page, "h1", "balance")
    assert page.evaluate("getComputedStyle(document.body).maxWidth") != "none"

    with small_workbench(server.folder) as later:  # another server finds the report
        asked = "api/workbench/state", {"rules": SHORT}
        found = later.ask(*asked)[1]["confirmed"]
        stored = json.loads((file := server.folder / found["folder"] / "report.json").read_bytes())
        assert found["findings"] == stored["findings"]
        chinese = later.ask("api/workbench/state?lang=zh", {"rules": SHORT})[1]["confirmed"]
        assert [each["key"] for each in chinese["findings"]] == [
            f["key"] for f in found["findings"]
        ]
        assert all(re.search("[\u4e00-\u9fff]", each["claim"]) for each in chinese["findings"])
        assert found["changes"]["turns"] == stored["control"]["differences"]["turns"]
        assert later.ask("api/workbench/example", {"rules": SHORT, "kind": "typical"})[0] == 200
        file.write_bytes(b"{")
        assert "report.json" in later.ask(*asked)[1]["confirmed"]["error"]

    file.write_text(json.dumps(stored))
    open_short(page, server, start_hp=2)
    shows(page, "#tried", "confirmed")
    file.parent.rename(server.folder / "moved")
    expect(page.locator("#results")).not_to_contain_text(re.compile("[Cc]onfirmed"))


def test_outside_the_range_there_are_no_figures_and_a_half_typed_value_gets_no_row(page, server):
    open_short(page, server)
    wait_for_figures(page, SHORT_NAME)
    page.fill("[name=start_hp]", "3")
    wait_for_figures(page, "Starting HP: 3;", "outside")
    shows(page, "#outside", "Starting HP: 3, where it met 5 to 30")
    expect(page.locator("#plots:visible, #examples:visible")).to_have_count(0)
    expect(page.locator("#confirm")).to_be_enabled()
    page.keyboard.type("5")
    page.keyboard.press("Tab")
    shows(page, "#tried", "Starting HP: 35;")
    expect(page.locator("#tried li")).to_have_count(3)  # with SHORT and the author's rules


def test_a_button_acts_on_the_rules_in_the_form_or_leads_to_the_bad_field(page, server):
    started, downloads = len(server.workers), []
    page.on("download", lambda download: downloads.append(download))
    open_short(page, server, start_hp=2)
    page.fill("[name=fatigue_from]", "x")
    page.fill("[name=start_hp]", "3")
    for button in ("#save-rules", "#play", "#watch", "#confirm"):
        page.click(button)
        expect(page.locator("[name=fatigue_from]")).to_be_focused()
        expect(page.locator("[name=fatigue_from] ~ .error")).to_be_in_viewport()
    assert not downloads and len(server.workers) == started
    page.fill("[name=fatigue_from]", "7")
    with page.expect_download() as saved:
        page.click("#save-rules")
    assert Rules.load(saved.value.path()) == Rules(**SHORT | {"start_hp": 3, "fatigue_from": 7})


def test_no_variant_is_dropped_and_no_two_have_one_name(page, server):
    cards = FULL_DECK.split()
    decks = [cards[12:], cards[:40], cards[1:41], cards[:21], [c for c in cards if c[0] != "C"]]
    variants = [{"deck": " ".join(deck)} for deck in decks] + [
        {"start_hp": n} for n in range(40, 70)
    ]
    stored = {"format": "duwang-tried/1", "variants": [{"rules": each} for each in variants]}
    page.add_init_script(f"localStorage.tried = {json.dumps(json.dumps(stored))}")
    open_short(page, server, start_hp=2)
    names = page.locator("#tried button:not(.remove)")
    expect(names).to_have_count(36)
    assert names.all_inner_texts()[:5] == [
        "Deck without every A 2 3",
        "Deck without every J Q K",
        "Deck without every Q K, ♠A ♥J ♦J ♣J",
        "Deck of only every A 2 3 4 5, ♠6",
        "Deck without every ♣",
    ]
    page.locator("#tried .remove").nth(10).dblclick(delay=100)
    expect(names).to_have_count(35)


@pytest.mark.parametrize("width", [320, 1280])
def test_stalling_is_flagged_at_each_cost_and_no_figure_is_cut_off(page, server, width):
    page.set_viewport_size({"width": width, "height": 700})
    open_short(page, server, start_hp=20, max_turns=200, potion_heal=4)
    wait_for_figures(page, "HP from a potion: 4")
    for place in ("#sentence", "#glance-text", "[data-metric=adapted_cost_of_links]"):
        shows(page, place, "many games stall")
    expect(page.locator("#tried li:last-child dl > div:has(mark) dt")).to_contain_text(
        ["win rate", "links", "finishers", "potions"]
    )
    expect(page.locator("#tried li:first-child mark")).to_have_count(0)
    edges = page.locator("#tried *").evaluate_all(
        "nodes => nodes.map(node => node.getBoundingClientRect().right)"
    )
    assert max(edges) <= width == page.evaluate("document.documentElement.scrollWidth")


def test_an_open_page_goes_on_with_a_new_server(page, tmp_path):
    with small_workbench(tmp_path) as first:
        open_short(page, first)
        wait_for_figures(page, SHORT_NAME)
    with small_workbench(tmp_path, first.port):
        page.click("[data-kind=typical]")
        expect(page.locator("#game-title")).to_contain_text("the usual length", timeout=PATIENCE)


def test_a_roster_is_confirmed_as_a_table_of_who_beats_whom(page, server, monkeypatch):
    options = {"seeds": 2, "steps": 0, "games": 40, "workers": 1}
    monkeypatch.setattr(bench, "CONFIRM_OPTIONS", options)
    roster = {"giant": {"start_hp": 60}, "<i>imp</i>": {}}
    open_short(page, server, roster=roster, characters=["giant", "<i>imp</i>"])
    shows(page, "#outside", "Starting HP: 60, where it met")
    page.click("#to-matchups")
    expect(page.locator("#to-matchups")).to_be_hidden()
    page.click("#confirm")
    wait_for_figures(page, "giant (Starting HP: 60)", "confirmed")
    rows = page.locator("#matchups tr")
    # Nobody was retrained for the giant, so the lab has no finding to mark.
    expect(rows.nth(1)).to_have_text(re.compile(r"giant–[6-9]\d\.\d%[^▲]*$"))
    expect(rows.nth(2)).to_have_text(re.compile(r"<i>imp</i>[1-3]?\d\.\d%[^▼]*$"))
    assert not accessibility_faults(page)


def test_a_matchup_that_the_lab_finds_uneven_is_marked(page, server, monkeypatch):
    options = {"seeds": 4, "steps": 0, "games": 100, "workers": 1}
    monkeypatch.setattr(bench, "CONFIRM_OPTIONS", options)
    open_short(page, server, roster={"giant": {"start_hp": 12}, "imp": {}})
    page.click("#confirm")
    wait_for_figures(page, "giant (Starting HP: 12)", "confirmed")
    rows = page.locator("#matchups tr")
    expect(rows.nth(1)).to_contain_text(re.compile("giant.*▲"))
    expect(rows.nth(2)).to_contain_text(re.compile("imp.*▼"))
