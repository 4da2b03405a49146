import numpy as np
import pytest

from duwang_env import IllegalMoveError, InputError
from duwang_env.duwang.notation import action_id
from duwang_env.duwang_v0 import Game, Rules
from hands import position
from helpers import finished_game


@pytest.mark.parametrize(
    "name", ["S4", "s4", "4S", "♠4", "♤4", "4♠", "♠\ufe0f4", " S4 ", "\uff33\uff14"]
)
def test_a_card_may_be_written_in_many_ways(name):
    assert action_id(name) == 12


@pytest.mark.parametrize("move", [-1, 55, 2**70, 1.0, True, None, "S11", "", [3], np.array([3])])
def test_what_is_not_an_action_is_refused(move):
    game = Game(seed=1)
    with pytest.raises(InputError, match=r"action|not a card"):
        game.play(move)
    assert game.record()["moves"] == []


def test_a_line_of_moves_is_all_or_nothing():
    game = position("S7 H6 DA", "")
    before = game.record()
    with pytest.raises(IllegalMoveError, match=r"SK .* not legal for player_0 at the chain .*H6"):
        game.play("S7 SK")
    assert game.record() == before


def test_a_finished_game_takes_no_move():
    with pytest.raises(IllegalMoveError, match="over"):
        finished_game().play("pass")


def test_a_listed_draw_that_is_not_in_the_pile_leaves_the_game_as_it_was():
    game = position("S7 H6", "DK", draws="DK")
    before = game.view("referee"), game.record()
    with pytest.raises(InputError, match="draw 1 is DK"):
        game.play(action_id("S7"))
    assert (game.view("referee"), game.record()) == before


def test_random_draws_follow_listed_ones():
    game = Game(seed=1, draws=["S4", "D7"])
    assert game.record()["draws"][:2] == ["S4", "D7"]
    assert len(set(game.record()["draws"])) == 11


def test_a_copy_has_the_same_future_and_its_own_life():
    game = Game(seed=3)
    twin, before = game.copy(), game.record()
    for _ in range(20):
        twin.play(action_id(twin.legal[0]))
    assert game.record() == before
    game.play(" ".join(twin.record()["moves"]))
    assert game.record() == twin.record()


def test_a_resampled_game_has_no_record():
    with pytest.raises(InputError, match="no past"):
        Game(seed=0).resample(0).record()


@pytest.mark.parametrize(
    ("start", "cause"),
    [
        ({"hands": [["S4"], ["s4"]]}, "S4 is listed more than once"),
        ({"hands": [["S4"], []], "discards": ["4♠"]}, "S4 is listed more than once"),
        ({"hands": [["pass"], []]}, "player_0's hand: item 1"),
        ({"hands": [[], []], "hp": [0, 5]}, "player_0's hp .* from 1 to 20"),
        ({"hands": [[], []], "turn_owner": 2}, "turn_owner"),
        ({"hands": [[], []], "discard": []}, "nearest known one is 'discards'"),
        ({"hands": [[]]}, "hands"),
        ({"hands": [[f"S{rank}" for rank in "23456789JQK"], []]}, "hand_limit"),
        ("S4", "position"),
    ],
)
def test_a_bad_position_names_its_fault(start, cause):
    with pytest.raises(InputError, match=cause):
        Game(position=start)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: Game("rules.toml"), "Rules object"),
        (lambda: Game({"potion_heel": 3}), "potion_heal"),
        (lambda: Game(seed=-1), "seed"),
        (lambda: Game(seed=1.5), "seed"),
        (lambda: Game().observe(2), "player"),
        (lambda: Game().observe(-1), "player"),
        (lambda: Game().view("judge"), "viewer"),
        (lambda: Rules(potion_heal=True), "potion_heal"),
        (lambda: Rules(mixed_chains=1), "true or false"),
    ],
)
def test_a_bad_argument_names_itself(call, cause):
    with pytest.raises(InputError, match=cause):
        call()


def test_a_start_position_takes_commas_and_its_record_is_the_callers_own():
    game = Game(position={"hands": ["S3, S4\uff0cS5", "H3"]}, seed=0)
    game.record()["position"]["hands"][0].clear()
    assert game.record()["position"]["hands"] == [["S3", "S4", "S5"], ["H3"]]
