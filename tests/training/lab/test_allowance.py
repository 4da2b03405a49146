"""Intervals and findings that allow for players who are not perfect."""

import numpy as np
import pytest

from duwang_agents.players import players_of
from duwang_env import TurnBasedGame, load_game
from duwang_training import Lab, balance, study
from duwang_training.games.duwang.lab import DuwangLab
from duwang_training.lab import allowance, matches
from duwang_training.lab.players import agent_for
from duwang_training.lab.sharpening import sharpened
from small_games import KUHN


class Climb(TurnBasedGame):
    """Only the first seat moves. It wins 90% of games by the path, and 10% by the cliff."""

    moves = ("path", "cliff")
    reward_range = (-1, 1)

    def start(self):
        pass

    def legal(self):
        return self.moves

    def play(self, move):
        self.finish(self.chance([[1, -1], [-1, 1]], [9, 1] if move == "path" else [1, 9]))

    def view(self, seat):
        return {}


def leaning(logit):
    """A network that likes the path by this much."""
    sizes = players_of(load_game(Climb)).architecture.sizes({"width": 1, "depth": 0})
    weights = {f"{name}.weight": np.zeros(size, np.float32) for name, size in sizes.items()}
    weights |= {f"{name}.bias": np.zeros(size[0], np.float32) for name, size in sizes.items()}
    weights["logits.bias"][0] = logit
    return {"weights": weights, "critic": {}}


def report(folder, monkeypatch, logit):
    monkeypatch.setattr(Lab, "retrain", lambda lab, request: leaning(logit))
    sizes = {"steps": 200_000, "games": 1000, "workers": 1}
    result = balance(folder, game=Climb, mechanics=["path"], exact=False, **sizes)
    return result, [each.key for each in result.findings]


@pytest.mark.parametrize(("odds", "path"), [(20, 1), (3, 0.75)])
def test_sharpening_drops_a_rare_move_and_keeps_a_mix(odds, path):
    game = load_game(Climb)
    with agent_for(sharpened(leaning(np.log(odds))), game) as driver:
        found = driver.agent.probabilities(np.zeros((1, *game.observation_space.shape)), [[1, 1]])
    assert found[0] == pytest.approx([path, 1 - path])


def test_loose_players_that_agree_are_called_weak_and_nothing_is_claimed(tmp_path, monkeypatch):
    result, keys = report(tmp_path, monkeypatch, 0.1)
    assert keys[0] == "too_weak" and {"seats.weak", "cost.weak"} <= set(keys)
    assert "advantage" not in str(result)
    rate = result.figures["first_player_win_rate"]
    assert rate.value < 0.6 and rate.high > 0.85


def test_players_that_nothing_beats_give_findings_about_the_game(tmp_path, monkeypatch):
    result, keys = report(tmp_path, monkeypatch, 20)
    assert {"seats.above", "cost.above"} <= set(keys) and "For these" not in str(result)
    assert not [each for each in result.findings if each.role == "caution"]
    rate = result.figures["first_player_win_rate"]
    assert allowance.LEAST < rate.high - rate.value < 0.03


def test_a_small_game_is_solved_unasked(tmp_path):
    result = balance(tmp_path, game=Climb, games=100, workers=1)
    assert result.plan.adapt == "solved"
    for name, exact in (("first_player_win_rate", 0.9), ("cost.path.after", 0.4)):
        found = result.figures[name]
        assert exact - 1e-3 < found.low <= exact <= found.high < exact + 1e-3


def test_a_study_speaks_only_of_its_own_agent_and_allows_for_its_one_run(tmp_path, monkeypatch):
    monkeypatch.setattr(allowance, "lead_over", lambda found: 0.0)
    settings = {"evaluations": 1, "evaluation_deals": 2, "games": 16, "minibatch": 64}
    result = study(tmp_path, game=Climb, steps=1, games=1000, settings=settings, threads=1)
    assert result.findings[0].key == "one_run"
    rate = result.figures["first_player_win_rate"]
    assert rate.high - rate.value > np.hypot(allowance.ONE_RUN, 0.025)
    (cost,) = (each for each in result.findings if each.values.get("mechanic") == "path")
    assert cost.claim.startswith("For these players, doing without path costs")


def test_a_large_game_says_so_first_and_what_settled_is_not_called_moving(tmp_path, monkeypatch):
    """The last match differs from the rounds before it, as it may by luck."""
    usual = matches.self_play

    def lucky(arm, games=0, purpose="", examples=False):
        if not purpose:
            arm.players = ["random"] * len(networks := arm.players)
        jobs = usual(arm, games, purpose)
        arm.players = arm.players if purpose else networks
        return jobs

    monkeypatch.setattr(matches, "self_play", lucky)
    monkeypatch.setattr(DuwangLab, "retrain", lambda lab, request: request.network)
    monkeypatch.setattr(DuwangLab, "measurements", lambda lab, arm: [])
    monkeypatch.setattr(DuwangLab, "mechanics", {})
    monkeypatch.setattr(DuwangLab, "main_mechanics", ())
    monkeypatch.setattr(DuwangLab, "cached", False)
    result = balance(tmp_path, start="champion", seeds=4, games=40, workers=1)
    assert result.plan.steps == 400_000 and result.findings[0].key == "too_large"
    assert "moving" not in [each.key for each in result.findings]
    assert "--steps" not in str(result)


def test_players_that_learn_kuhn_poker_come_near_its_exact_figures(tmp_path):
    """One case of benchmarks/lab_accuracy.py, at a tenth of the training."""
    sizes = {"seeds": 2, "steps": 64_000, "games": 10_000, "workers": 1}
    result = balance(tmp_path, game=KUHN, mechanics=["passing=0"], exact=False, **sizes)
    for name, exact in (
        ("first_player_mean_reward", -1 / 18),
        ("reward_cost.passing.after", 1 / 3),
    ):
        found = result.figures[name]
        assert found.low < exact < found.high and abs(found.value - exact) < 0.06  # 1.5 points
