"""The interface's contract, and the adapters that bring other people's games to it."""

import pickle

import numpy as np
import pyspiel
import pytest

import toy_games
from duwang_env import InputError, check_game, load_game
from duwang_env.core import pettingzoo_play
from duwang_env.core.spec import FORFEIT, NO_MOVER

ROW = np.array([0])


@pytest.mark.parametrize(
    ("game", "rules"),
    [
        ("duwang", None),
        ("duwang", {"max_turns": 2, "king_blocks": True}),
        ("kingdom-war", {"seats": 4, "max_turns": 6}),
        ("openspiel:kuhn_poker", None),
        ("openspiel:kuhn_poker(players=3)", None),
        ("openspiel:leduc_poker", {"players": 3}),
        ("openspiel:tic_tac_toe", None),
        ("openspiel:goofspiel", {"num_cards": 4}),
        ("openspiel:python_kuhn_poker", None),
        ("pettingzoo.classic.rps_v2:env", {"max_cycles": 3}),
        (pyspiel.load_game("liars_dice"), None),
        ("pettingzoo.classic.tictactoe_v3:env", None),
        ("pettingzoo.classic.connect_four_v3:env", None),
        ("duwang_env.duwang_v0:env", None),
        ("duwang_env.kingdom_war_v0:env", {"seats": 3, "max_turns": 4}),
        ("toy_games:Heap", {"players": 3, "start": 1}),
        (toy_games.Heap, {"mask": "info"}),
        (toy_games.Heap, {"mask": None}),
        (toy_games.Lopsided, None),
        (toy_games.Unstated, None),
    ],
)
def test_every_game_keeps_the_contract(game, rules):
    assert check_game(game, rules=rules, deals=6) is None


@pytest.mark.parametrize(
    ("game", "rule"),
    [
        (toy_games.Unseeded, "a seed must repeat a game"),
        (toy_games.Understated, "outside its stated range of -1 to 1"),
        (toy_games.Broken, r"the game Broken raised KeyError: 'stones' \(toy_games.py, line"),
    ],
)
def test_a_game_that_breaks_the_contract_is_told_how(game, rule):
    with pytest.raises(InputError, match=rule):
        check_game(game)


@pytest.mark.parametrize(
    ("game", "rules", "reason"),
    [
        ("openspiel:mfg_crowd_modelling", None, "mean-field"),
        ("openspiel:hex(board_size=3000)", None, "81,000,000 numbers in an observation"),
        ("openspiel:hex(board_size=70000)", None, "numbers in an observation"),
        ("openspiel:kuhn", None, "unknown OpenSpiel game"),
        ("openspiel:kuhn_poker", {"player": 3}, "nearest known one is 'players'"),
        ("openspiel:kuhn_poker", {"players": 99}, "cannot load"),
        ("openspiel:kuhn_poker", {"players": 10**30}, "cannot load"),
        ("openspiel:kuhn_poker", {"players": "two"}, "cannot load"),
        ("pettingzoo.classic.rps_v2:parallel_env", None, "wrap it in .*parallel_to_aec"),
        (toy_games.Continuous, None, "actions are continuous"),
        (toy_games.Heap, {"players": 0}, "no players"),
        (toy_games.Heap, {"colour": 1}, "unexpected keyword argument 'colour'"),
        (toy_games.Heap, {"prize": object()}, "must be plain data"),
        (toy_games.Heap, 5, "are a dict"),
        (dict, None, "gives a dict, not a PettingZoo AEC environment"),
        ("toy_games:Absent", None, "cannot import"),
        ("toy_games.py:Absent", None, "; leave out .py"),
        ("poker", None, "a game is duwang, kingdom-war, openspiel:NAME"),
    ],
)
def test_a_game_that_does_not_fit_gets_one_line_that_says_why(game, rules, reason):
    with pytest.raises(InputError, match=reason) as refusal:
        load_game(game, rules=rules)
    assert "\n" not in str(refusal.value)


def dealt(game, **rules):
    batch = load_game(game, rules=rules).batch(1)
    batch.deal(ROW, 0)
    return batch


def test_rewards_on_the_way_add_up_for_the_seat_that_earned_them():
    batch = dealt(toy_games.Heap, stones=3, mask="info")
    stones, earned = batch.observe(ROW)[0].argmax(), [0, 0]
    for turn in range(stones):
        assert batch.movers(ROW) == turn % 2
        assert batch.observe(ROW)[1].tolist() == [[1, turn < stones - 1]]
        batch.play(ROW, np.array([0]))
        earned[turn % 2] += 1 + 5 * (turn == stones - 1)
        assert batch.returns(ROW)[0, 1 - turn % 2] == earned[1 - turn % 2]  # told as it moves
    assert batch.movers(ROW) == NO_MOVER and batch.returns(ROW).tolist() == [earned]


def test_observations_keep_their_own_shape_unless_the_seats_differ():
    assert load_game("pettingzoo.classic.connect_four_v3:env").observation_space.shape == (6, 7, 2)
    assert load_game("openspiel:leduc_poker").observation_space.shape == (30,)
    batch = dealt(toy_games.Lopsided)
    (first,), (mask,) = batch.observe(ROW)
    assert first[1:].tolist() == [0, 0, 0, 1, 0] and mask.tolist() == [1, 1, 0]
    batch.play(ROW, np.array([0]))
    assert batch.observe(ROW)[0].tolist() == [[*[first[0] - 1] * 4, 0, 1]]


def test_a_forfeit_ends_a_game_of_two_and_a_larger_table_plays_on():
    pair = dealt("openspiel:leduc_poker")
    pair.play(ROW, np.array([FORFEIT]))
    assert pair.movers(ROW) == NO_MOVER and pair.returns(ROW).tolist() == [[-13, 13]]
    table, asked = dealt(toy_games.Heap, players=3), []
    table.play(ROW, np.array([FORFEIT]))
    while (mover := table.movers(ROW)[0]) != NO_MOVER:
        asked.append(mover)
        table.play(ROW, np.array([0]))
    assert set(asked) == {1, 2} and table.returns(ROW)[0, 0] == 0 < table.returns(ROW)[0, 1]


def test_a_range_of_rewards_that_is_not_stated_is_found_by_random_play():
    low, high = load_game(toy_games.Unstated).reward_range
    assert low == -1 and 10 <= high <= 14
    assert load_game("pettingzoo.classic.tictactoe_v3:env").reward_range == (-1, 1)


def test_a_game_that_would_never_end_is_truncated(monkeypatch):
    monkeypatch.setattr(pettingzoo_play, "MAX_MOVES", 5)
    batch = dealt(toy_games.Endless)
    for _ in range(5):
        batch.play(ROW, np.array([0]))
    assert batch.movers(ROW) == NO_MOVER and batch.truncated(ROW)


def test_an_openspiel_game_reaches_a_worker_as_it_is_or_not_at_all(tmp_path):
    two = load_game("openspiel:kuhn_poker(players=3)", rules={"players": 2})
    assert pickle.loads(pickle.dumps(two)).seats == two.with_rules(two.changes()).seats == 2
    (path := tmp_path / "game.efg").write_text(pyspiel.get_kuhn_poker_efg_data(), "utf-8")
    assert load_game("openspiel:efg_game", rules={"filename": str(path)}).fingerprint() is None
