"""Play and replay at a terminal, in every game, with awkward input and closed streams."""

import io
import json
import re
import subprocess
import sys

import pytest

from duwang_app.console import chosen_language
from helpers import FIXTURES, duwang, full_width

each_game = pytest.mark.parametrize("game", ["duwang", "kingdom-war"])
RECORDS = [FIXTURES / "example-turns-01-10.json", FIXTURES / "kingdom-war" / "record-1.json"]


def quits(observation, mask):
    exit()  # unlike sys.exit, this also closes stdin


def raises(observation, mask):
    raise RuntimeError("\x1b[2J")


@pytest.fixture
def play(monkeypatch, tmp_path):
    def play(game, typed, *arguments):
        monkeypatch.setattr("sys.stdin", None if typed is None else io.StringIO(typed))
        return duwang("play", "--terminal", "--game", game, "--seed", 3, "--seat", 1, *arguments)

    monkeypatch.chdir(tmp_path)
    return play


@each_game
def test_full_width_keys_are_read_as_plain_ones(game, play, tmp_path):
    play(game, "1\nq\n", "--out", "plain.json")
    play(game, f"{full_width('1')}\n{full_width('Q')}\n", "--out", "wide.json")
    play(game, "q\n", "--out", "none.json")
    plain, wide, none = ((tmp_path / f"{n}.json").read_bytes() for n in ("plain", "wide", "none"))
    assert wide == plain != none


@each_game
@pytest.mark.parametrize("agent", ["quits", "raises"])
def test_the_record_outlives_an_agent_that_fails(game, agent, play, tmp_path):
    _, out, err = play(game, "s\n", f"{__name__}:{agent}")
    (record,) = tmp_path.rglob("*.json")
    assert duwang("replay", record)[0] == 0 and "\x1b" not in out + err


@each_game
def test_a_file_that_appears_during_a_game_is_kept_beside_the_record(game, monkeypatch, tmp_path):
    theirs, typed = tmp_path / "game.json", iter(["s", "s", "q"])

    def answer(*_):
        theirs.write_text("theirs")
        return next(typed)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("builtins.input", answer)
    _, out, _ = duwang("play", "--terminal", "--game", game, "--lang", "en", "--out", theirs.name)
    (ours,) = set(tmp_path.iterdir()) - {theirs}
    assert theirs.read_text() == "theirs" and duwang("replay", ours)[0] == 0
    assert out.count(f"Saved to {ours.name}") == out.count("Saved to") == 3


@each_game
def test_without_stdin_the_game_is_saved_and_its_path_shown_as_text(game, play, tmp_path):
    code, out, _ = play(game, None, "--out", "\x1b[2J.json")
    assert code == 0 and "\\x1b[2J.json" in out and "\x1b" not in out
    assert (tmp_path / "\x1b[2J.json").exists()


@pytest.mark.parametrize("record", RECORDS)
def test_a_title_is_shown_as_text(record, tmp_path):
    titled = json.loads(record.read_bytes()) | {"title": "\x1b[2J"}
    (path := tmp_path / "game.json").write_text(json.dumps(titled), encoding="utf-8")
    code, out, _ = duwang("replay", path, "--viewer", full_width("0"))
    assert code == 0 and out.startswith("\\x1b[2J\n\n")


@pytest.mark.parametrize("record", [*RECORDS, FIXTURES / "example-turns-11-13.json"])
def test_a_replay_in_chinese_has_no_english(record, tmp_path):
    untitled = json.loads(record.read_bytes()) | {"title": None}
    (path := tmp_path / "game.json").write_text(json.dumps(untitled), encoding="utf-8")
    code, out, _ = duwang("replay", path, "--lang", "zh")
    assert code == 0 and "回合" in out and not re.search("[A-Za-z]{2}", out)


@each_game
def test_a_forfeit_ends_the_game_and_says_why(game, play):
    code, out, _ = play(game, "1\n", "math:pow", "--lang", "en")
    assert code == 0 and "math:pow forfeits: it raised" in out


@pytest.mark.slow
@pytest.mark.parametrize("command", [["replay", RECORDS[0]], ["play", "--terminal", "--out=g"]])
def test_a_closed_pipe_gives_no_traceback(command, tmp_path):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(
        [sys.executable, "-m", "duwang_app", *command], cwd=tmp_path, **pipes
    ) as process:
        process.stdout.close()
        process.stdin.close()
        assert b"Error" not in process.stderr.read()
    assert (tmp_path / "g").exists() == ("play" in command)


@pytest.mark.parametrize(("lang", "language"), [("zh_TW.UTF-8", "zh"), ("C", "en"), ("x", "en")])
def test_the_language_follows_the_locale(lang, language, monkeypatch):
    monkeypatch.setenv("LC_ALL", lang)
    assert chosen_language(None) == language


def test_the_language_follows_windows(monkeypatch):
    monkeypatch.setattr("_locale._getdefaultlocale", lambda: ("zh_CN", "cp936"), raising=False)
    assert chosen_language(None) == "zh"
