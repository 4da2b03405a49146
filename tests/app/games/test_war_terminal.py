"""Kingdom War in the terminal: playing and replaying."""

import io
import json
import string

import pytest

from duwang_app.games.kingdom_war.terminal import Terminal
from duwang_app.locales import load_messages
from duwang_env.kingdom_war_v0 import Content, replay
from helpers import duwang
from scenes import Scene
from war_games import finished

WAR = ("--game", "kingdom-war")


@pytest.mark.parametrize(("language", "word"), [("en", "Turn 1"), ("zh", "回合")])
def test_any_game_can_be_told_to_any_viewer(language, word, tmp_path):
    for seed in range(12):
        (path := tmp_path / f"{seed}.json").write_text(json.dumps(finished(seed).record()))
        viewer = ("referee", "spectator", 1)[seed % 3]
        code, out, err = duwang("replay", path, *WAR, "--lang", language, "--viewer", viewer)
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


def test_both_languages_have_the_same_phrases_and_explain_everything():
    def blanks(phrase):
        return {name for _, name, _, _ in string.Formatter().parse(str(phrase)) if name}

    english, chinese = (load_messages("kingdom_war", language) for language in ("en", "zh"))
    for section in english.keys() - {"name"}:
        assert {key: blanks(each) for key, each in english[section].items()} == {
            key: blanks(each) for key, each in chinese[section].items()
        }
    content = Content.standard()
    assert english["text"].keys() >= {*content.kinds, *(each.name for each in content.generals)}


def test_in_last_stand_a_peach_is_offered_as_wine(monkeypatch, capsys):
    scene = Scene("wei shu wu").hands("peach")
    scene.table.last_stand = True
    monkeypatch.setattr("sys.stdin", io.StringIO("p\n"))
    Terminal(scene.play().game, 0, "en", None).ask()
    assert "Peach → Wine" in capsys.readouterr().out


@pytest.mark.parametrize("typed", ["3", "Seat 3"])
def test_a_seat_is_picked_by_its_own_number_or_name(typed, monkeypatch, capsys):
    scene = Scene("wei shu wu qun").hands("slash").play("slash")
    monkeypatch.setattr("sys.stdin", io.StringIO(f"2\n{typed}\n"))
    Terminal(scene.game, 0, "en", None).ask()
    shown = capsys.readouterr().out
    assert scene.hps == [4, 4, 4, 3] and "not one of the options" in shown and "p pass" not in shown
