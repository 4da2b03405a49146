"""The figures and the player of a game that is small enough to solve."""

import numpy as np
import pytest
from pytest import approx

from duwang_env import TurnBasedGame, load_game
from duwang_training import solve
from duwang_training.arena.scoring import played_score
from duwang_training.lab import exact
from small_games import KUHN, TINY


class Forgetful(TurnBasedGame):
    """The first seat sees a coin, and must name it a move later, when its view is empty."""

    moves = ("wait", "heads", "tails")
    names = ("heads", "tails")

    def __init__(self, rare_tip: bool = False):
        self.rare_tip = rare_tip

    def start(self):
        self.coin, self.waited = self.chance(self.names), False

    def legal(self):
        return self.names if self.waited else ["wait"]

    def play(self, move):
        if move == "wait":
            self.waited = True
        elif self.rare_tip:
            self.finish([1, 0])
        else:
            self.finish([1, -1] if move == self.coin else [-1, 1])

    def view(self, seat):
        return {"coin": None if self.waited else self.coin}


@pytest.mark.parametrize(
    ("game", "rules", "small"),
    [
        (KUHN, None, True),
        ("duwang", TINY, True),
        ("duwang", None, False),
        (KUHN, {"players": 3}, False),
        ("kingdom-war", None, False),
        (Forgetful, {"rare_tip": True}, False),
    ],
)
def test_which_games_are_small(game, rules, small):
    assert exact.is_small(load_game(game, rules=rules)) == small


def test_kuhns_value_is_inside_the_bounds_and_its_win_rate_is_not_called_exact():
    _, reading = exact.solved(load_game(KUHN), 0, {})
    value = reading.figures["first_player_mean_reward"].estimate
    assert value.low < -1 / 18 < value.high < value.low + 0.001
    assert "first_player_win_rate" not in reading.figures


def test_a_cost_is_the_mean_of_the_two_seats_losses():
    _, reading = exact.solved(load_game(rules=TINY), 0, dict.fromkeys(["links", "breaks"]))
    first, second = (solve(rules=TINY, without="links", seat=seat).value for seat in (0, 1))
    cost = reading.figures["cost.links.after"].estimate
    assert cost.value == approx((second - first) / 4, abs=2e-4) and cost.low > 0
    assert reading.figures["cost.breaks.after"].estimate.high == 0


@pytest.mark.parametrize(("game", "rules"), [(Forgetful, None), (KUHN, None), ("duwang", TINY)])
def test_the_solved_player_earns_the_value(game, rules):
    game = load_game(game, rules=rules)
    solution, reading = exact.solved(game, 0, {})
    players = [solution.agent(game) for _ in range(2)]
    found = played_score(game, players, 0, 1000).first_player_mean_reward
    value = reading.figures["first_player_mean_reward"].estimate.value
    assert found.low - 1e-3 <= value <= found.high + 1e-3


def test_the_solved_player_still_plays_when_a_move_is_taken_away():
    game = load_game(KUHN)
    agent, batch, rows = exact.solved(game, 0, {})[0].agent(game), game.batch(8), np.arange(8)
    batch.deal(rows, 0)
    observations, masks = batch.observe(rows)
    masks[:, 0] = 0
    assert agent.act(observations, masks, rows).tolist() == [1] * 8
