"""`play --terminal` and `replay`, for games that have no presenter."""

import io
import json

import pytest

from duwang_env.core.turn_based.spec import TurnBasedSpec
from helpers import FIXTURES, duwang
from table_games import Hider

DIVERS = "examples.pearl_divers:PearlDivers"


@pytest.fixture
def play(monkeypatch, tmp_path):
    def typing(game, lines, *options, opponent="helpers:FirstLegal", seat=0):
        monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"{line}\n" for line in lines)))
        table = "--game", game, "--terminal", "--lang", "en", "--seat", seat
        code, out, err = duwang("play", *filter(None, [opponent]), *table, *options)
        assert code == 0, err
        return out

    return typing


def test_a_seat_is_told_its_own_moves_and_what_changed_and_no_more(play, monkeypatch):
    told = {}
    for seed, gem in enumerate(("ruby", "opal")):
        monkeypatch.setattr(Hider, "gem", gem)
        options = ["wait", "h", "t", "wait", "q"], "--seed", seed
        told[gem] = play("table_games:Shells", *options, opponent="table_games:Hider")
    assert told["ruby"] == told["opal"] and "ruby" not in told["ruby"]
    assert "You (0): wait\n  round: 1 → 2\n" in told["ruby"]
    assert "Seat 1 hides a gem, and seat 0 guesses which." in told["ruby"]


def test_a_record_is_replayed_as_each_viewer_saw_it(play, tmp_path):
    game, file = "table_games:Shells", tmp_path / "game.json"
    out = play(game, ["1", "GUESS"], "--out", file, opponent="table_games:Hider")
    assert "You win! Rewards: You (0) +1, table_games:Hider (1) -1" in out
    told = {
        viewer: json.loads(duwang("replay", file, "--game", game, "--viewer", viewer, "--json")[1])
        for viewer in (0, "spectator", "referee")
    }
    assert told["referee"]["log"] == ["Seat 0: wait", "Seat 1: hide ruby", "Seat 0: guess"]
    assert told[0]["log"] == ["You (0): wait", "  round: 0 → 1", "You (0): guess"]
    assert (told["spectator"]["log"], told["spectator"]["rewards"]) == ([], [1, -1])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ([], "--game"),
        (["--game", DIVERS], "Smugglers"),
        (["--game", "examples.smugglers:Smugglers", "--viewer", 2], "viewer must be"),
    ],
)
def test_a_record_loads_no_code_and_needs_its_own_game(options, cause):
    code, _, err = duwang("replay", FIXTURES / "turn-based-record-1.json", *options)
    assert code == 2 and cause in err


def test_it_takes_rules_and_any_number_of_seats(play):
    options = "--set", "seats=3", "--set", "target=1", "--seed", 0
    out = play(DIVERS, ["h", "lantern", "surface"], *options, opponent=None)
    assert "target = 1" in out and "pearls: 0, 0, 0 → 1, 0, 0" in out and "You win!" in out


def test_a_move_is_picked_by_its_own_name_and_text_stays_text(play, tmp_path):
    typed = ["1", "2", "Bxc3", "bxc3", "4", "h", "bid 399", "stop"]
    out = play("table_games:Awkward", typed, "--out", tmp_path / "game.json")
    moves = json.loads((tmp_path / "game.json").read_bytes())["moves"]
    assert moves[:4] == typed[:4] and moves[4].startswith("<img") and moves[5:] == typed[-2:]
    assert "\x1b" not in out and r"[bold]{x}\x1b[2J" in out


def test_openspiel_shows_its_board_and_its_own_names_for_moves(play, tmp_path):
    file = tmp_path / "game.json"
    out = play("openspiel:connect_four", ["x3"] * 4, "--out", file)
    assert "helpers:FirstLegal (1): o0" in out and "o..x...\no..x...\no..x...\n" in out
    code, told, _ = duwang("replay", file, "--lang", "zh")
    assert code == 0 and "1 号位: o0" in told and "0 号位获胜" in told


def test_openspiel_keeps_the_other_hand_and_a_simultaneous_move_secret(play):
    assert "Rock" not in play("openspiel:matrix_rps", ["q"], seat=1).partition("Your move")[0]
    for seed in range(3):
        out = play("openspiel:leduc_poker", ["q"], "--seed", seed, seat=1)
        assert out.count("Private") == 1 and out.startswith("[Observer: 1]")


def test_a_pettingzoo_game_is_played_and_replayed(play, tmp_path):
    game, file = "pettingzoo.classic.tictactoe.tictactoe:env", tmp_path / "game.json"
    assert "You win!" in play(game, [6, 7, 8], "--out", file)
    assert "Won by Seat 0" in duwang("replay", file, "--game", game, "--lang", "en")[1]


def test_asking_for_a_record_that_the_game_lacks_does_not_end_it(play, monkeypatch):
    monkeypatch.setattr(TurnBasedSpec, "has_records", False)
    out = play("table_games:Awkward", ["s", "stop"])
    assert "keeps no records" in out and "You win!" in out
    code, _, err = duwang("play", "--game", DIVERS, "--terminal", "--out", "game.json")
    assert code == 2 and "keeps no records" in err
