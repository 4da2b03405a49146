"""Kingdom War in the terminal: playing and replaying."""

import contextlib
import io
import json
import re

import pytest

import presenting
from duwang_app.console import Console, QuitError
from duwang_app.human_game import HumanGame
from duwang_app.terminal import Terminal
from duwang_env.kingdom_war.names import listed_names
from duwang_env.kingdom_war_v0 import CardKind, Content, Game, Skill, effects, replay
from helpers import duwang
from presenting import section, war_narrator
from scenes import Scene, with_hero
from war_games import finished, random_game

WAR, PRESENTER = ("--game", "kingdom-war"), presenting.WAR


def seated(game, seat):
    return HumanGame(game, [None if each == seat else "bot" for each in range(game.options.seats)])


def terminal_for(game, language="en"):
    return Terminal(PRESENTER, seated(game, game.player), Console(PRESENTER.words(language)))


def show_table(game, language="en"):
    words = PRESENTER.words(language)
    Console(words).rich.print(PRESENTER.view(seated(game, 0), words))


@pytest.mark.parametrize(("language", "word"), [("en", "Turn 1"), ("zh", "回合")])
def test_any_game_can_be_told_to_any_viewer(language, word, tmp_path):
    for seed in range(12):
        (path := tmp_path / f"{seed}.json").write_text(json.dumps(finished(seed).record()))
        viewer = ("referee", "spectator", 1)[seed % 3]
        code, out, err = duwang("replay", path, "--lang", language, "--viewer", viewer)
        assert code == 0 and word in out and "{" not in out, err


@pytest.mark.parametrize(("language", "seed"), [("en", 1), ("zh", 2), ("en", 3), ("zh", 4)])
def test_a_person_can_finish_a_game_at_the_terminal(language, seed, tmp_path, monkeypatch):
    typed = "nonsense\nh\nt\n" + "2\n1\n3\n2\n0\n4\n5\n" * 2000
    monkeypatch.setattr("sys.stdin", io.StringIO(typed))
    record = tmp_path / "game.json"
    options = ("--seats", 2 + seed, "--seed", seed, "--lang", language, "--out", record)
    code, out, err = duwang("play", "--terminal", *WAR, *options)
    assert code == 0 and "{" not in out, err
    assert replay(record).game.outcome


def test_everything_is_explained():
    explained = section(PRESENTER.texts("en"), "text")
    content = Content.standard()
    assert explained >= {*content.kinds, *(each.name for each in content.generals)}
    classic = Content.classic()
    assert explained >= {s.name for each in classic.generals for s in each.skills}
    assert listed_names("zh").keys() >= {*classic._choices, *classic._piles}


@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_event_and_question_of_the_classic_roster_has_its_words(language):
    content, kinds, lines = Content.classic(), set(), []
    narrator = war_narrator(content, language)
    for seed in range(12):
        for game in random_game(seed, content=content):
            if game.skill:
                lines.append(narrator.question(game.view(game.player).asked))
                kinds.add(game.decision)
        lines += narrator.lines(events := game.events(seed % 3))
        kinds.update(event.kind for event in events)
    assert kinds >= {"arrange", "choose", "point_fight", "retry", "retarget", "mark", "move"}
    assert not re.search(r"[{_]" if language == "en" else r"[{_]|[a-z]{2}", "".join(lines))


def test_the_table_shows_marks_piles_and_the_cards_known_to_be_on_top(capsys):
    scene = Scene("zhuge_liang zhou_tai wei", Content.classic()).hp(3, 1).top("S5 H9_peach")
    scene.run(effects.lose_hp(scene[1]), "yes").phase("start", "yes H9 pass")
    effects.mark(scene[0], "tianyi_won")
    show_table(scene.game)
    shown = capsys.readouterr().out
    assert all(each in shown for each in ("Scars:", "♠5", "Won", "top cards: ♥9 Peach"))


def test_chinese_text_wraps_in_a_narrow_terminal(monkeypatch, capsys):
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setattr("sys.stdin", io.StringIO("p\n"))
    long = Skill("long", "play", print, text="甲" * 90 + "乙")
    terminal_for(Scene("hero shu wu", with_hero(long)).play().game, "zh").ask()
    shown = capsys.readouterr().out
    assert (shown.count("甲"), shown.count("乙")) == (90, 1)


def test_the_table_of_seats_cuts_off_no_chinese(monkeypatch, capsys):
    monkeypatch.setenv("COLUMNS", "80")
    scene = Scene("wei shu wu").wearing(1, "twin_swords silver_lion plus_mount minus_mount")
    scene.wearing(1, "jade_seal").facing(1, "indulgence shortage lightning")
    show_table(scene.game, "zh")
    assert "…" not in (shown := capsys.readouterr().out) and "电" in shown


def test_the_play_phase_says_which_general_it_would_reveal(monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.StringIO("p\n"))
    terminal_for(Scene("?zhang_fei wei wu", Content.classic()).play().game).ask()
    assert "Reveal Zhang Fei" in capsys.readouterr().out


def test_in_last_stand_a_peach_is_offered_as_wine(monkeypatch, capsys):
    scene = Scene("wei shu wu").hands("peach")
    scene.table.last_stand = True
    monkeypatch.setattr("sys.stdin", io.StringIO("p\n"))
    terminal_for(scene.play().game).ask()
    assert "Peach → Wine" in capsys.readouterr().out


@pytest.mark.parametrize("typed", ["3", "Seat 3"])
def test_a_seat_is_picked_by_its_own_number_or_name(typed, monkeypatch, capsys):
    scene = Scene("wei shu wu qun").hands("slash").play("slash")
    monkeypatch.setattr("sys.stdin", io.StringIO(f"2\n{typed}\n"))
    terminal_for(scene.game).ask()
    shown = capsys.readouterr().out
    assert scene.hps == [4, 4, 4, 3] and "not one of the options" in shown and "p pass" not in shown


def typed_at(game, typed, language, monkeypatch, capsys):
    """What is shown while the mover is asked, until the typing runs out."""
    monkeypatch.setattr("sys.stdin", io.StringIO("\n".join(typed) + "\n"))
    monkeypatch.setenv("COLUMNS", "400")
    terminal = terminal_for(game, language)
    with contextlib.suppress(QuitError):
        while True:
            terminal.ask()
    return capsys.readouterr().out


def where(holds):
    return next(game for seed in range(20) for game in random_game(seed) if holds(game))


def playable(game, kind):
    return [move for move in game.legal if move.endswith(kind) and game.decision == "play"]


@pytest.mark.parametrize(("language", "hint"), [("en", "c  Cancel"), ("zh", "c  取消")])
def test_a_picked_card_can_be_cancelled_step_by_step(language, hint, monkeypatch, capsys):
    game = where(lambda game: playable(game, "iron_chain"))
    before, card = game.record(), playable(game, "iron_chain")[0]
    typed = [card, "use", str(game.player), "c", "c", "cancel"]
    shown = typed_at(game, typed, language, monkeypatch, capsys)
    assert game.record() == before and shown.count(hint) == 5


def test_nothing_can_be_cancelled_once_it_has_happened(monkeypatch, capsys):
    game = where(lambda game: playable(game, "iron_chain") and len(game.legal) > 3)
    card, made = playable(game, "iron_chain")[0], len(game.record()["moves"])
    shown = typed_at(game, [card, "recast", "c"], "en", monkeypatch, capsys)
    assert game.record()["moves"][made:] == [card, "recast"] and "not one of the options" in shown


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_draft_shows_the_whole_offer_and_marks_what_cannot_be_picked(
    language, monkeypatch, capsys
):
    games = (Game(seed=seed) for seed in range(99))
    game = next(game for game in games if len(game.legal) == 4)
    offer, narrator = game.view(0).offer, war_narrator(game.content, language)
    barred = [name for name in offer if name not in game.legal]
    shown = typed_at(game, [barred[0], "×"], language, monkeypatch, capsys)
    for name in offer:
        line = next(line for line in shown.splitlines() if narrator.name(name) in line)
        assert ("×" in line) == (name in barred)
    assert shown.count(narrator.words("terminal.barred")) == 2 and not game.record()["moves"]


def test_the_main_can_be_cancelled_while_the_deputy_is_picked(monkeypatch, capsys):
    games = (Game(seed=seed) for seed in range(99))
    game = next(game for game in games if len(game.legal) == 6)
    main = next(name for name in game.legal if (c := game.copy()).play(name) or c.player == 0)
    shown = typed_at(game, [main, "c"], "en", monkeypatch, capsys)
    assert "It is your main" in shown and game.decision == "draft_main"


@pytest.mark.parametrize("language", ["en", "zh"])
def test_help_explains_what_is_in_view_and_nothing_hidden(language, monkeypatch, capsys):
    scene = Scene("guo_jia ?zhang_fei lu_bu").hands("dodge slash", "volley").wearing(2, "vine")
    scene.facing(1, "lightning")[2].markers.append("pair")
    shown = typed_at(scene.play().game, ["h"], language, monkeypatch, capsys)
    words = PRESENTER.words(language)
    for name in ("dodge", "guo_jia", "lu_bu", "vine", "lightning", "zhang_fei", "volley"):
        assert (words(f"text.{name}") in shown) == (name not in ("zhang_fei", "volley"))
    assert words("glossary.pair_marker") in shown


@pytest.mark.parametrize("language", ["en", "zh"])
def test_help_gives_the_options_in_force(language, monkeypatch, capsys):
    options = {"gift_limit": 7, "last_stand_per_reshuffle": 0, "last_stand_turn": 41}
    scene = Scene("wei shu wu", **options).hands("slash")
    shown = "".join(typed_at(scene.play().game, ["h"], language, monkeypatch, capsys).split())
    for name, value in (options | {"fence_sitter_defects": False}).items():
        text = PRESENTER.words(language)(f"rules.{name}", **options)
        assert ("".join(text.split()) in shown) == bool(value)


def test_help_explains_a_users_content_with_or_without_its_text(monkeypatch, capsys):
    skills = [
        Skill("boast", "end", lambda me, event: None, text="Says [bold]much[/bold]."),
        Skill("sulk", "hurt", lambda me, event: None, once_a_game=True),
    ]
    general = {"factions": ["wei"], "hp": 4, "skills": ["boast", "sulk"]}
    content = Content.standard().extended(
        {"generals": {"nobody": general}, "deck": {"pike": "S2"}},
        skills=skills,
        kinds=[CardKind("pike", "weapon", reach=7)],
    )
    scene = Scene("nobody+guo_jia liu_bei+guan_yu lu_su+gan_ning", content).hands("pike")
    shown = typed_at(scene.play().game, ["h"], "en", monkeypatch, capsys)
    assert "Says [bold]much[/bold]. Skill sulk (works at: hurt, once a game)" in shown
    assert "Pike: A weapon of range 7." in shown
