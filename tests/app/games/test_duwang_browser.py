"""Whole games at the table, in a real Chromium."""

import json
import re

import pytest
from playwright.sync_api import expect

from duwang_env.duwang_v0 import Game, Rules, replay
from helpers import FIXTURES, MINIATURE, full_width
from serving import serving

pytestmark = pytest.mark.slow
expect.set_options(timeout=60_000)  # a first game may have to wait for the compiler

CARD = re.compile(r"[SHDC♠♥♦♣](?:10|[2-9AJQK])\b")
LETTERS = str.maketrans("♠♥♦♣", "SHDC")


@pytest.fixture(scope="module")
def server():
    with serving() as client:
        yield client


@pytest.fixture
def page(browser):
    context, errors, addresses = browser.new_context(), [], []
    context.add_init_script("localStorage.speed ??= '0'")
    page = context.new_page()
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda request: addresses.append(request.url))
    yield page
    context.close()
    assert not errors and all(each.startswith("http://127.0.0.1:") for each in addresses)


def start_game(page, server, seed=1, **rules):
    page.goto(server.address)
    page.fill("[name=seed]", str(seed))
    page.select_option("[name=seat]", "0")
    page.click("summary")
    for name, value in rules.items():
        if isinstance(value, bool):
            page.set_checked(f"[name={name}]", value)
        else:
            page.fill(f"[name={name}]", str(value))
    page.click("#start")
    expect(page.locator("#setup")).to_be_hidden()


def play_out(page, move):
    moves = 0
    while page.wait_for_selector(".option, #ending").get_attribute("id") != "ending":
        assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
        move(moves)
        moves += 1
        page.wait_for_selector(f"#game[data-at='{moves}']")
    return moves


def test_a_whole_game_by_mouse_never_sends_a_hidden_card(page, server):
    responses = []
    page.on("response", lambda response: responses.append(response))
    start_game(page, server)
    page.click("#coach")
    expect(page.locator(".odds").first).to_be_visible()

    def click(number):
        options = page.locator(".option")
        options.nth(number % options.count()).click()

    moves = play_out(page, click)
    expect(page.locator("#review polyline")).to_be_visible()
    with page.expect_download() as saving:
        page.click("#save")
    record = json.loads(saving.value.path().read_text())
    assert replay(record).game.outcome.reason == "knockout"

    sent = [each for each in responses if re.search(r"/games/[^/?]+(/moves)?\?", each.url)]
    game, rest, checked = Game(draws=record["draws"]), iter(record["moves"]), 0
    for number, response in enumerate(sent):
        if number:
            game.play(next(rest))
        while game.player == 1:
            game.play(next(rest))
        state, seen = response.json(), {event.card for event in game.events(0)}
        text = re.sub(r"Stops .3", "", response.text())  # a defence's hint names no real card
        assert {card.translate(LETTERS) for card in CARD.findall(text)} <= seen
        assert all(set(frame["hands"][1]) <= {"?"} for frame in state["frames"])
        laid = [p for frame in state["frames"] for p in frame["played"] if p["face_down"]]
        assert all(each["card"] == "?" for each in laid if each["player"] == 1)
        assert [o["move"] for o in (state["prompt"] or {}).get("options", [])] == list(game.legal)
        checked += not set(game.view(1).hands[1]) <= seen
    assert len(sent) == moves + 1 and checked > 3


def test_a_whole_game_by_keyboard_in_chinese_on_a_phone(page, server):
    page.set_viewport_size({"width": 360, "height": 700})
    start_game(page, server, seed=2, start_hp=8)
    page.click("#language")
    expect(page.locator("#prompt h2")).to_have_text("你的回合")
    page.keyboard.press("h")
    expect(page.locator("#topics")).to_contain_text("从 8 打到 0")
    expect(page.locator("#topics li")).to_have_count(0)  # no house rule is in force
    page.keyboard.press("Escape")
    play_out(
        page, lambda _: page.keyboard.press(page.locator(".option").first.get_attribute("data-key"))
    )
    expect(page.locator("#ending")).to_have_text(re.compile("你赢了|你输了"))
    last = page.locator("#step").input_value()
    page.keyboard.press("ArrowLeft")
    expect(page.locator("#step")).to_have_value(str(int(last) - 1))


@pytest.mark.parametrize(
    ("language", "tired", "blocks"),
    [("en", "to fatigue", "with a K"), ("zh", "因疲劳", "用 K 防守")],
)
def test_house_rules_are_set_in_the_form_explained_and_played(
    page, server, language, tired, blocks
):
    page.set_viewport_size({"width": 360, "height": 700})
    page.context.add_init_script(f"localStorage.language = '{language}'")
    rules = MINIATURE.changes() | {"deck": "s3, s4, h3, sa, sj, sk", "start_hp": 6}
    rules |= {"king_blocks": True, "fatigue_from": 1}
    start_game(page, server, **rules)
    page.click("#open-help")
    expect(page.locator("#topics li")).to_contain_text(["♠A ♠3 ♥3 ♠4 ♠J ♠K", blocks, "1"])
    expect(page.locator("#topics li")).to_have_count(3)
    page.keyboard.press("Escape")
    play_out(page, lambda _: page.locator(".option").first.click())
    expect(page.locator("#log")).to_contain_text(tired)
    record = page.request.get(page.evaluate("document.getElementById('save').href")).json()
    assert replay(record).game.rules == Rules.from_dict(rules)


def test_a_double_click_is_one_move_and_a_reload_keeps_the_game(page, server):
    start_game(page, server)
    page.locator(".option").first.dblclick(delay=150)
    page.wait_for_selector("#game[data-at='1'] .option")
    before = page.inner_text("#felt")
    page.reload()
    page.wait_for_selector("#game[data-at='1'] .option")
    assert page.inner_text("#felt") == before


def test_a_stale_tab_is_told_and_catches_up(page, server):
    start_game(page, server)
    move = {"at": 0, "move": page.locator(".option").first.get_attribute("data-move")}
    server.ask(f"api/games/{page.url.split('#')[1]}/moves", move)
    page.locator(".option").last.click()
    expect(page.locator("#notice")).to_contain_text("already moved on")
    expect(page.locator("#game")).to_have_attribute("data-at", "1")


def test_the_opponents_moves_are_shown_one_by_one_and_can_be_skipped(page, server):
    page.context.add_init_script("localStorage.speed = '1300'")
    start_game(page, server)
    expect(page.locator(".option")).to_have_count(0)
    page.click("#skip")
    expect(page.locator(".option").first).to_be_visible()


def test_bad_rules_and_lost_games_are_explained(page, server):
    page.goto(f"{server.address}#nothing")
    expect(page.locator("#notice")).to_contain_text("no longer on the server")
    page.click("summary")
    page.fill("[name=trim_to]", "2")
    page.click("#start")
    expect(page.locator("#setup-error")).to_contain_text("must not exceed trim_to")


def test_full_width_digits_are_read_in_the_form(page, server):
    start_game(page, server, seed=full_width("12"), start_hp=full_width("7"))
    page.once("dialog", lambda dialog: dialog.accept())
    page.click("#resign")
    expect(page.locator("#prompt")).to_contain_text("Seed 12")
    record = page.request.get(page.evaluate("document.getElementById('save').href")).json()
    assert record["rules"] == {"start_hp": 7}


def test_two_agents_can_be_watched(page, server):
    page.goto(server.address)
    page.select_option("[name=mode]", "watch")
    page.click("#start")
    expect(page.locator("#run")).to_have_text("Pause")
    page.click("#last")
    expect(page.locator("#ending")).to_contain_text("wins")


def test_a_record_is_stepped_through_from_each_view_and_its_title_stays_text(page):
    record = json.loads((FIXTURES / "example-turns-11-13.json").read_text(encoding="utf-8"))
    title = "<img src=x onerror=alert(1)>"
    with serving(replay=replay(record | {"title": title})) as server:
        page.goto(server.address)
        expect(page.locator("#game-title")).to_have_text(title)
        first, second = map(len, record["position"]["hands"])
        expect(page.locator("#far-hand [data-card]")).to_have_count(second)
        page.select_option("#viewer", "1")
        expect(page.locator("#far-hand .back")).to_have_count(first)
        page.click("#last")
        expect(page.locator("#ending")).to_be_visible()
        page.click("#back")
        expect(page.locator("#ending")).to_have_count(0)
