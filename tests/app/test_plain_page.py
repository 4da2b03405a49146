"""The plain page, in a real Chromium."""

import pytest
from playwright.sync_api import expect

from accessibility import accessibility_faults
from duwang_env import load_game
from serving import serving
from table_games import Awkward

pytestmark = pytest.mark.slow
expect.set_options(timeout=60_000)


@pytest.fixture
def page(browser):
    context, errors = browser.new_context(viewport={"width": 320, "height": 640}), []
    context.set_default_timeout(60_000)
    page = context.new_page()
    page.on("pageerror", lambda error: errors.append(error))
    yield page
    context.close()
    assert not errors


def check_layout(page):
    assert accessibility_faults(page) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= 320


def start(page, server):
    page.goto(server.address)
    expect(page.locator("#start")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("#prompt")).to_be_focused()


def type_moves(page, *moves):
    for move in moves:
        made = int(page.get_attribute("#game", "data-at"))
        page.keyboard.type(f"{move}\n")
        expect(page.locator("#game")).to_have_attribute("data-at", str(made + 1))


def test_a_game_is_played_by_keyboard_reloaded_saved_and_stepped_through(page, tmp_path):
    with serving("helpers:FirstLegal", game=load_game("openspiel:connect_four"), seat=0) as server:
        start(page, server)
        type_moves(page, "x3", "4")
        page.reload()
        expect(page.locator("#view pre")).to_contain_text("o..x...\no..x...")
        check_layout(page)
        type_moves(page, "X3", "x3")
        expect(page.locator("#ending")).to_contain_text("You win!")
        with page.expect_download() as download:
            page.click("#save")
        download.value.save_as(tmp_path / "game.json")
        page.click("#new-game")
        with page.expect_file_chooser() as chooser:
            page.click("#open-record")
        chooser.value.set_files(tmp_path / "game.json")
        expect(page.locator("#ending")).to_contain_text("Won by Seat 0")
        page.keyboard.press("ArrowLeft")
        expect(page.locator("#log p")).to_have_count(6)
        page.click("#new-game")
        check_layout(page)


def test_hundreds_of_moves_are_filtered_and_text_stays_text(page):
    with serving("random", game=load_game(Awkward), seat=0) as server:
        start(page, server)
        expect(page.locator("#options button")).to_have_count(len(Awkward.moves))
        page.keyboard.type("bid 39")
        expect(page.locator("#options button")).to_have_count(11)
        page.fill("#typed", "")
        type_moves(page, "onerror", "bxc3", "1")
        moves = page.locator("#log p", has_text="You (0)").all_inner_texts()
        assert "<img src=x" in moves[0] and moves[1:] == ["You (0): bxc3", "You (0): 1"]
        assert page.locator("img").count() == 0
        check_layout(page)


def test_kingdom_war_is_played_in_either_language(page):
    with serving(game=load_game("kingdom-war", rules={"seats": 3}), seat=0, seed=3) as server:
        start(page, server)
        type_moves(page, 1, "c", 1, 1)
        expect(page.locator("#view tbody tr")).to_have_count(3)
        check_layout(page)
        page.click("#language")
        expect(page.locator("#view")).to_contain_text("你的手牌")
        page.once("dialog", lambda question: question.accept())
        page.click("#resign")
        expect(page.locator("#ending")).to_have_text("你认输。")
