"""Whole games at the table, in a real Chromium."""

import json
import re
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from accessibility import accessibility_faults
from duwang_env.duwang_v0 import Game, Rules, replay
from helpers import FIXTURES, MINIATURE, ROOT, full_width
from serving import serving

pytestmark = pytest.mark.slow
expect.set_options(timeout=60_000)  # a first game may have to wait for the compiler

CARD = re.compile(r"[SHDC♠♥♦♣](?:10|[2-9AJQK])\b")
LETTERS = str.maketrans("♠♥♦♣", "SHDC")


@pytest.fixture(scope="module")
def server():
    with serving(coach="champion") as client:
        yield client


@pytest.fixture
def page(browser, server):
    context, errors, addresses = browser.new_context(), [], []
    context.set_default_timeout(60_000)
    context.add_init_script("localStorage.speed ??= '0'")
    page = context.new_page()
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda request: addresses.append(request.url))
    yield page
    context.close()
    for game in server.unfinished():  # or the next test would be asked about it
        server.ask(f"{game}/resign", {})
    assert not errors and all(each.startswith("http://127.0.0.1:") for each in addresses)


def start_game(page, server, seed=1, **rules):
    page.goto(server.address)
    page.fill("[name=seed]", str(seed))
    page.select_option("[name=seat]", "0")
    page.select_option("[name=opponent]", "novice")
    set_rules(page, **rules)
    page.click("#start")
    expect(page.locator("#setup")).to_be_hidden()


def set_rules(page, **rules):
    if rules and page.locator("#rules").is_hidden():
        page.click("summary")
    for name, value in rules.items():
        if isinstance(value, bool):
            page.set_checked(f"[name={name}]", value)
        else:
            page.fill(f"[name={name}]", str(value))


def hold_each_frame(page):
    """Frames never advance by themselves, so however slow the test is, there are some to skip."""
    page.context.add_init_script("localStorage.speed = '1300'")
    page.context.add_init_script(
        "const wait = setTimeout; window.setTimeout = (act, ms) => wait(act, ms < 650 ? ms : 1e8)"
    )


def game_path(page):
    return f"api/games/{page.evaluate('location.hash')[1:]}"


def make_a_move_elsewhere(page, server):
    move = {"at": 0, "move": page.locator(".option").first.get_attribute("data-move")}
    assert server.ask(f"{game_path(page)}/moves", move)[0] == 200


def give_up(page):
    page.once("dialog", lambda dialog: dialog.accept())
    page.click("#resign")
    expect(page.locator("#ending")).to_be_visible()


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
    expect(page.locator("#topics")).not_to_contain_text("自定规则")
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
    house_rules = page.locator("#topics p:not(h3 ~ h3 ~ p)")
    expect(house_rules).to_contain_text(["♠A ♠3 ♥3 ♠4 ♠J ♠K", blocks, "1"])
    expect(house_rules).to_have_count(3)
    page.keyboard.press("Escape")
    play_out(page, lambda _: page.locator(".option").first.click())
    expect(page.locator("#log")).to_contain_text(tired)
    record = server.ask(f"{game_path(page)}/record")[1]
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
    make_a_move_elsewhere(page, server)
    page.locator(".option").last.click()
    expect(page.locator("#notice")).to_contain_text("already moved on")
    expect(page.locator("#game")).to_have_attribute("data-at", "1")


def test_the_opponents_moves_are_shown_one_by_one_and_can_be_skipped(page, server):
    hold_each_frame(page)
    start_game(page, server)
    expect(page.locator(".option")).to_have_count(0)
    page.click("#skip")
    expect(page.locator(".option").first).to_be_visible()


def test_bad_rules_and_lost_games_are_explained(page, server):
    page.goto(f"{server.address}#nothing")
    expect(page.locator("#setup #setup-error")).to_contain_text("has no such game")
    expect(page.locator("#setup-error")).to_be_in_viewport(ratio=1)
    expect(page.locator("#notice")).to_be_hidden()
    page.click("summary")
    page.fill("[name=trim_to]", "2")
    page.click("#start")
    error = "“Draw up to” (5) cannot be more than “Discard down to” (2)."
    expect(page.locator("[name=trim_to] ~ .error")).to_have_text(error)


def test_full_width_digits_are_read_in_the_form(page, server):
    start_game(page, server, seed=full_width("12"), start_hp=full_width("7"))
    give_up(page)
    expect(page.locator("#prompt")).to_contain_text("Seed 12")
    record = server.ask(f"{game_path(page)}/record")[1]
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
    with serving(replay=record | {"title": title}) as server:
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


def test_the_help_follows_the_form_before_a_game_and_the_game_after(page, server):
    page.goto(server.address)
    set_rules(page, start_hp=10, rage_threshold=0, attack_after_potion=False, hand_limit=9)
    page.click("#setup-help")
    topics = page.locator("#topics")
    for text in ("from 10 HP", "no rage", "cannot attack in a turn", "limit of 9", "of any suit"):
        expect(topics).to_contain_text(text)
    page.keyboard.press("Escape")
    set_rules(page, potions_per_turn=0)
    page.click("#start")
    expect(page.locator("#setup")).to_be_hidden()
    page.click("#open-help")
    expect(topics).to_contain_text("no potions")
    expect(topics).not_to_contain_text("heals")


def test_space_skips_after_any_button_and_a_game_is_not_left_unasked(page, server):
    hold_each_frame(page)
    start_game(page, server)
    first, questions = game_path(page), []
    page.click("#coach")
    page.keyboard.press("Space")
    expect(page.locator(".odds").first).to_be_visible()

    page.click("#new-game")
    page.once("dialog", lambda dialog: (questions.append(dialog.message), dialog.dismiss()))
    with page.expect_event("dialog"):
        page.click("#start")
    expect(page.locator("#setup form")).not_to_have_attribute("aria-busy", "true")
    assert "not over" in questions[0] and game_path(page) == first

    page.once("dialog", lambda dialog: dialog.accept())
    page.click("#start")
    expect(page.locator("#skip")).to_be_visible()
    page.keyboard.press("Space")
    expect(page.locator(".option").first).to_be_visible()
    page.keyboard.press("Space")  # too late to skip anything
    expect(page.locator("#setup")).to_be_hidden()
    assert game_path(page) != first


def test_an_unfinished_game_is_offered_again_even_by_a_new_server(page, tmp_path):
    def continue_at(server):
        page.goto(server.address)
        expect(page.locator("#offer")).to_contain_text("against novice")
        expect(page.locator("#continue")).to_be_focused()
        page.keyboard.press("Enter")
        page.wait_for_selector("#game[data-at='1'] .option")
        return page.inner_text("#game")

    with serving(games=tmp_path) as server:
        start_game(page, server)
        page.locator(".option").first.click()
        page.wait_for_selector("#game[data-at='1'] .option")
        before = page.inner_text("#game")
        assert continue_at(server) == before
    with serving(games=tmp_path) as server:
        assert continue_at(server) == before
        give_up(page)
        page.goto(server.address)
        expect(page.locator("#setup")).to_be_visible()
        expect(page.locator("#offer")).to_be_hidden()


@pytest.mark.parametrize("mode", ["play", "watch"])
def test_a_reopened_page_asks_before_another_game_and_the_old_one_can_be_had_back(
    page, server, mode
):
    start_game(page, server, start_hp=13)
    first = game_path(page)
    page.goto(server.address)
    set_rules(page, start_hp=5)
    page.select_option("[name=mode]", mode)
    page.once("dialog", lambda dialog: dialog.accept())
    with page.expect_event("dialog"):
        page.click("#start")
    expect(page.locator("#near-side")).to_contain_text("/ 5 HP")
    page.click("#new-game")
    page.locator("#offer li", has_text="13 HP").get_by_role("button").click()
    expect(page.locator("#near-side")).to_contain_text("/ 13 HP")
    assert game_path(page) == first


def open_file(page, button, content):
    with page.expect_file_chooser() as choosing:
        page.click(button)
    choosing.value.set_files({"name": "mine", "mimeType": "text/plain", "buffer": content})


def test_the_page_opens_the_record_that_it_saved_and_a_rules_file(page, server):
    start_game(page, server)
    give_up(page)
    with page.expect_download() as saving:
        page.click("#save")
    page.click("#new-game")
    page.click("summary")
    open_file(page, "#rules .open", "potion_heal = 3".encode("utf-16"))
    expect(page.locator("[name=potion_heal]")).to_have_value("3")
    open_file(page, "#open-record", b"potion_heal = 3")
    expect(page.locator("#setup-error")).to_contain_text("mine cannot be opened")
    open_file(page, "#open-record", saving.value.path().read_bytes())
    expect(page.locator(".name strong")).to_have_text(["novice", "Human"])
    page.click("#last")
    expect(page.locator("#ending")).to_have_text("Human gave up.")


def test_the_page_says_to_whom_the_rules_are_new(page, server):
    page.goto(f"{server.address}#{server.begin('level9', seat=0).split('/')[-1]}")
    page.click("#coach")
    expect(page.locator("#advice")).to_be_visible()
    expect(page.locator(".unfamiliar:visible")).to_have_count(0)
    game = server.begin("level9", seat=0, rules={"start_hp": 50})
    page.goto(f"{server.address}#{game.split('/')[-1]}")
    told = page.locator(".unfamiliar:visible")
    expect(told).to_contain_text(["new to level9", "new to the coach, champion"])
    page.click("#language")
    give_up(page)
    expect(page.locator("#review .unfamiliar")).to_contain_text("教练 champion 没有学过")
    expect(told.first).to_contain_text("level9 没有学过")


def test_with_potions_off_a_heavy_is_not_to_be_kept_for_one(page, server):
    rules = MINIATURE.changes() | {"deck": "s3 s4 h3 sa sj sq", "potions_per_turn": 0}
    start_game(page, server, **rules)
    for moves in range(1, 40):
        page.wait_for_selector(".option")
        if page.get_attribute("#game", "data-decision") == "heavy":
            break
        page.locator(".option").first.click()
        page.wait_for_selector(f"#game[data-at='{moves}']")
    expect(page.locator("#prompt")).to_contain_text("or keep it for later")


def test_a_slow_reply_shows_a_sign_of_waiting_even_over_the_form(page, server):
    held = []
    page.route(re.compile(r"/api/games\?"), lambda route: held.append(route))
    page.goto(server.address)
    page.click("#start")
    expect(page.locator("#slow:popover-open")).to_have_text("Waiting for the server…")
    while not held:
        page.wait_for_timeout(50)
    held[0].continue_()
    expect(page.locator("#game")).to_be_visible()
    expect(page.locator("#slow")).to_have_count(0)


@pytest.mark.parametrize("width", [320, 1280])
def test_the_table_fits_its_window_and_the_replay_buttons_stay_still(page, server, width):
    page.set_viewport_size({"width": width, "height": 700})
    game = server.begin("heuristic", "random", seed=1, rules={"start_hp": 8})
    page.goto(f"{server.address}#{game.split('/')[-1]}")
    page.wait_for_selector("#forward")
    places = page.evaluate(
        """() => Array.from({length: Number(step.max)}, () => {
            const button = document.getElementById("forward");
            button.click();
            const { x, y } = button.getBoundingClientRect();
            return [x, y, document.documentElement.scrollWidth];
        })"""
    )
    assert len(places) > 20 and set(map(tuple, places)) == {(*places[0][:2], width)}
    expect(page.locator("#forward")).to_be_in_viewport(ratio=1)


def test_a_stale_tab_catches_up_before_the_coach_advises(page, server):
    start_game(page, server)
    make_a_move_elsewhere(page, server)
    page.click("#coach")
    expect(page.locator("#notice")).to_contain_text("caught up")
    expect(page.locator("#game")).to_have_attribute("data-at", "1")
    advice = server.ask(f"{game_path(page)}/coach")[1]
    expect(page.locator(".odds")).to_have_count(len(advice["probabilities"]))


def test_the_form_is_remembered_and_an_address_can_fill_it(page, server):
    start_game(page, server, start_hp=9, king_blocks=True)
    page.reload()
    page.click("#new-game")
    expect(page.locator("summary")).to_contain_text("2 changed")
    expect(page.locator("[name=start_hp]")).to_have_value("9")
    expect(page.locator("[name=seat]")).to_have_value("0")
    expect(page.locator("[name=seed]")).to_have_value("")

    page.goto(f"{server.address}#rules={quote(json.dumps({'potion_heal': 4, 'deck': '♠3 H4'}))}")
    expect(page.locator("[name=deck]")).to_have_value("♠3 H4")
    expect(page.locator("[name=potion_heal]")).to_have_value("4")
    expect(page.locator("[name=king_blocks]")).not_to_be_checked()
    page.goto(f"{server.address}#rules={quote(json.dumps({'potion_heel': 4}))}")
    expect(page.locator("#setup-error")).to_contain_text("could not be read")
    page.click("summary")
    page.click(".reset")
    expect(page.locator("summary")).to_have_text("Change the rules")


def test_an_error_is_shown_at_its_field_in_the_pages_language(page, server):
    page.goto(server.address)
    set_rules(page, fatigue_from=1.5)
    page.click("summary")
    page.click("#start")
    error = page.locator("[name=fatigue_from] ~ .error")
    expect(error).to_contain_text("must be a whole number from 0 to 99")
    expect(error).to_be_in_viewport()
    expect(page.locator("[name=fatigue_from]")).to_be_focused()
    expect(page.locator("[name=opponent] :checked")).to_contain_text("level1: a beginner")
    page.click("#setup-language")
    expect(page.locator("[name=opponent] [value=level10]")).to_contain_text("最强")
    expect(error).to_have_text(re.compile("“从第几回合起疲劳.*”必须是 0 到 99 的整数"))
    page.fill("[name=seed]", "x")
    page.click("#start")
    expect(page.locator("#seed-error")).to_contain_text("随机种子必须是")


def test_a_short_window_shows_every_move_and_then_the_end_and_the_review(page, server):
    page.set_viewport_size({"width": 1366, "height": 650})
    start_game(page, server, start_hp=7, first_hand=10, trim_to=10, mulligan_needs_no_strike=False)
    page.click("#coach")

    def move(_):
        page.wait_for_selector("#advice")
        lowest = "document.getElementById('choices').getBoundingClientRect().bottom + scrollY"
        assert page.evaluate(lowest) <= 650
        page.locator(".option:has(.odds)").last.click()

    for number in range(4):
        move(number)
        page.wait_for_selector(f"#game[data-at='{number + 1}']")
    while (state := server.ask(game_path(page))[1])["prompt"]:  # passing is a poor way to play
        last = {"at": state["at"], "move": state["prompt"]["options"][-1]["move"]}
        if last["move"] == "mulligan":
            last["move"] = state["prompt"]["options"][0]["move"]
        server.ask(f"{game_path(page)}/moves", last)
    page.reload()
    told = r"Turn \d+\. .+ You had \d+ HP to their \d+, and held [♠♥♦♣].+You chose .+Better was"
    expect(page.locator("#review li").first).to_contain_text(re.compile(told))
    expect(page.locator("#latest")).to_contain_text(re.compile("hit for|finisher"))
    expect(page.locator("#log li").last).to_contain_text("won by a knockout")
    expect(page.locator("#log li").last).to_be_in_viewport(ratio=0.9)
    expect(
        page.locator("#log li", has_text=re.compile("hit for|finisher")).last
    ).to_be_in_viewport()


def test_a_saved_record_replays_with_its_names_and_its_resignation(page, server):
    start_game(page, server)
    give_up(page)
    with serving(replay=server.ask(f"{game_path(page)}/record")[1]) as replaying:
        page.goto(replaying.address)
        page.click("#last")
        expect(page.locator(".name strong")).to_have_text(["novice", "Human"])
        expect(page.locator("#log .closing")).to_have_text(["Human gave up.", "novice won."])
        assert "player_" not in page.inner_text("body")


def test_axe_finds_no_fault_in_the_form_the_help_the_game_or_the_review(page, server):
    page.goto(server.address)
    set_rules(page, start_hp=0)
    page.click("#start")
    expect(page.locator("[aria-invalid=true]")).to_be_visible()
    assert accessibility_faults(page) == []
    set_rules(page, start_hp=5)
    page.select_option("[name=seat]", "0")
    page.fill("[name=seed]", "1")
    page.click("#setup-help")
    expect(page.locator("#help")).to_be_visible()
    assert accessibility_faults(page) == []
    page.keyboard.press("Escape")
    page.click("#start")
    page.click("#coach")
    page.locator(".option").first.click()
    page.wait_for_selector("#game[data-at='1'] #advice")
    assert accessibility_faults(page) == []
    give_up(page)
    expect(page.locator("#review svg")).to_be_visible()
    assert accessibility_faults(page) == []


def test_our_fighters_are_offered_with_no_file_in_both_languages(page, server):
    page.goto(server.address)
    choices, roster = page.locator("[name=characters]"), page.locator("[name=roster]")
    choices.first.select_option("dancer")
    choices.first.select_option("")
    expect(roster).to_have_value("")
    page.click("#setup-language")
    choices.first.select_option(label="医师")
    choices.last.select_option(label="刺客")
    page.select_option("[name=seat]", "0")
    page.click("#start")
    medic = Rules.load(ROOT / "examples/fighters.toml").roster["medic"]
    expect(page.locator("#far-side .character")).to_have_text("刺客")
    expect(page.locator("#near-side .hp")).to_contain_text(f"/ {medic['start_hp']}")
    page.click("#open-help")
    expect(page.locator("#topics")).to_contain_text("你的角色是 医师")


def test_characters_are_chosen_from_a_typed_roster_and_shown_with_their_own_numbers(page, server):
    page.goto(server.address)
    choices = page.locator("[name=characters]")
    set_rules(page, roster='"<i>imp</i>" = { start_hp = 7 }\nmedic = { potion_heal = 5 }')
    expect(choices.last).to_contain_text("<i>imp</i>")  # until then, medic is our own fighter
    choices.first.select_option("medic")
    expect(choices.last).to_have_value("<i>imp</i>")
    assert not accessibility_faults(page)
    page.select_option("[name=seat]", "0")
    page.click("#start")
    expect(page.locator("#far-side .character")).to_have_text("<i>imp</i>")
    expect(page.locator("#far-side .hp")).to_contain_text("/ 7")
    expect(page.locator("#near-side .hp")).to_contain_text("/ 20")
    page.click("#open-help")
    expect(page.locator("#topics")).to_contain_text("heals 5, but never past 20 HP")
    page.goto(server.address)
    page.reload()
    expect(choices.first).to_have_value("medic")
