"""A game from another package gets `play` and `replay` by giving a presenter."""

import io
import json

import numpy as np
import pytest
from gymnasium.spaces import Box

from duwang_app.presenter import Narration, Option, Presenter, Prompt, Topic
from duwang_env import GameSpec, Plugin
from duwang_env.core import installed, plugin
from helpers import duwang
from serving import serving

MOVES, STONES = ("one", "two"), 9


class Stones:
    """Three players take one or two in turn, and the last stone wins."""

    def __init__(self):
        self.moves = []

    @property
    def left(self):
        return STONES - sum(MOVES.index(move) + 1 for move in self.moves)

    @property
    def player(self):
        return len(self.moves) % 3 if self.left else None

    @property
    def legal(self):
        return MOVES[: self.left]

    def play(self, move):
        self.moves.append(move if isinstance(move, str) else MOVES[move])

    def observe(self, seat):
        return {"observation": np.float32([self.left]), "action_mask": np.int8([1, self.left > 1])}

    def record(self):
        return {"format": "stones-record/1", "moves": self.moves}


class StonesSpec(GameSpec):
    name, environment, seats, action_names = "stones", "stones_v0", 3, MOVES
    observation_space = Box(0, STONES, (1,), np.float32)

    def __init__(self):
        self.rules = {}

    def with_rules(self, rules):
        return self

    def batch(self, size, *, history=False, watched=False):
        raise AssertionError("a person's game needs no batch")


def told(moves):
    return [f"{number % 3} took {move}" for number, move in enumerate(moves)]


class StonesPresenter(Presenter):
    def deal(self, seed):
        return Stones()

    def log(self, played, since, words):
        return told(played.game.moves)[since:]

    def view(self, played, words):
        return f"{played.game.left} left"

    def prompt(self, played, words):
        return Prompt("Take", "", [Option(move, move.title()) for move in played.game.legal])

    def help(self, played, words):
        return [Topic("The last stone wins")]

    def ending(self, played, words):
        return f"{(len(played.game.moves) - 1) % 3} won"

    def narration(self, file, viewer, words):
        record = json.loads(file.read_bytes())
        return Narration(None, "\n".join(told(record["moves"])), record)


class StonesPlugin(Plugin):
    spec = StonesSpec

    def presenter(self):
        return StonesPresenter(self.game)


def takes_one(observation, mask):
    return 0


@pytest.fixture(autouse=True)
def registered(tmp_path, monkeypatch):
    (info := tmp_path / "stones-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: stones\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[duwang.games]\nstones = {__name__}:StonesPlugin\n")
    monkeypatch.syspath_prepend(tmp_path)
    installed.installed_games.cache_clear()
    yield
    installed.installed_games.cache_clear()
    plugin._plugin_class.cache_clear()


@pytest.mark.parametrize(("language", "again"), [("en", "not one of"), ("zh", "没有这个选项")])
def test_it_is_played_saved_and_replayed(language, again, tmp_path, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("h\nc\n2\nONE\n1\n"))
    table = "--game", "stones", "--terminal", "--seat", 1, "--lang", language
    code, out, err = duwang("play", f"{__name__}:takes_one", *table, "--out", tmp_path / "g.json")
    assert code == 0 and "last stone" in out and out.count(again) == 1 and "1 won" in out, err
    story = told(["one", "two", *["one"] * 6])
    assert [line[-10:] for line in out.splitlines() if " took " in line] == story
    assert duwang("replay", tmp_path / "g.json")[1].splitlines() == story


@pytest.mark.parametrize("flags", [[], ["--terminal"]])
def test_a_coach_that_it_lacks_is_refused(flags):
    code, _, err = duwang("play", "--game", "stones", "--coach", "random", *flags)
    assert code == 2 and "--coach does not go with" in err


def test_it_gets_the_plain_page():
    with serving(f"{__name__}:takes_one", game=StonesSpec()) as server:
        game = server.begin(f"{__name__}:takes_one", seat=1)
        state = server.ask(f"{game}/moves", {"at": 0, "move": "two"})[1]
        assert state["log"] == told(["one", "two", "one", "one"])
        assert state["view"][0]["text"] == "4 left"
        assert server.ask(f"{game}/resign", {})[1]["ending"] == "You gave up."
        assert "cannot be stepped through" in server.ask(f"{game}?step=1")[1]["error"]
