"""Learning from trying each likely move."""

import numpy as np
import pytest

from duwang_agents.duwang.network.moves import MOVE_OF
from duwang_agents.sampling import pick
from duwang_env import InputError
from duwang_env.duwang.game_batch import DuwangBatch
from duwang_env.duwang_v0 import Rules
from duwang_training import match, train
from duwang_training.games.duwang.encoding import DuwangEncoding
from small_games import KUHN

SMALL = {"games": 64, "rollout_steps": 16, "minibatch": 256, "lookahead": 1}
SMALL |= {"evaluations": 1, "evaluation_deals": 2}


def evenly(inputs, legal, luck):
    """Random moves, and a value of a quarter for whoever is to move."""
    return pick(legal / legal.sum(1, keepdims=True), luck), np.full(len(legal), 0.25)


def tried_twice(turns, rules):
    """The values of each game's first legal move, and the games."""
    batch, encoding = DuwangBatch(200, rules), DuwangEncoding(rules, 200)
    batch.deal(batch.rows, 0)
    before, games = batch.states.copy(), batch.rows.repeat(2)
    moves = MOVE_OF[batch.observe(batch.rows)[1].argmax(1)][games]
    random = np.random.default_rng(0)
    values = encoding.move_values(encoding.positions(batch), games, moves, turns, evenly, random)
    assert (batch.states == before).all()
    return values.reshape(-1, 2)


def test_values_are_averaged_from_the_next_turn_on_for_the_seat_that_tried_the_move():
    # Where a turn's first move is forced, the other seat may be the first to choose.
    assert np.median(tried_twice(1, Rules())) == -0.25
    longer = tried_twice(2, Rules())
    assert abs(longer).max() <= 0.25 and np.median(abs(longer)) < 0.1


def test_a_game_that_ends_within_the_turn_gives_its_result():
    assert 1 in tried_twice(2, Rules(start_hp=1))


def test_a_game_that_is_lost_counts_against_the_seat_that_tried_the_move():
    assert tried_twice(2, Rules(start_hp=1)).min() < -0.25  # which no value alone could give


def test_the_moves_of_one_position_have_the_same_luck():
    first, second = tried_twice(100, Rules(start_hp=3, max_turns=100)).T
    assert (first == second).all() and len(set(first)) > 10


def test_it_teaches_an_agent_from_nothing(tmp_path):
    run = train(tmp_path, steps=16_000, rules={"start_hp": 6}, settings=SMALL, threads=1)
    assert match(run.agent, "random", games=400).win_rate.low > 0.7


@pytest.mark.parametrize(
    ("changes", "cause"),
    [({"game": KUHN}, "lookahead needs"), ({"opponent": "random"}, "self-play")],
)
def test_it_is_refused_where_it_cannot_work(changes, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        train(tmp_path / "run", steps=1, settings=SMALL, **changes)
    assert not (tmp_path / "run").exists()
