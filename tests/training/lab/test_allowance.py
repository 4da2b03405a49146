"""Intervals and findings that allow for players who are not perfect."""

import numpy as np
import pytest

from duwang_agents.players import players_of
from duwang_env import TurnBasedGame, load_game
from duwang_training import Lab, balance, study
from duwang_training.games.duwang.lab import DuwangLab
from duwang_training.lab import allowance, matches, responses, told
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


class RopeClimb(Climb):
    """There is also a rope, which wins 70%."""

    moves = ("path", "cliff", "rope")

    def play(self, move):
        wins = {"path": 9, "cliff": 1, "rope": 7}[move]
        self.finish(self.chance([[1, -1], [-1, 1]], [wins, 10 - wins]))


class OpenClimb(Climb):
    perfect_information = True


def leaning(*logits, game=Climb):
    """A network that likes the first moves by this much."""
    sizes = players_of(load_game(game)).architecture.sizes({"width": 1, "depth": 0})
    weights = {f"{name}.weight": np.zeros(size, np.float32) for name, size in sizes.items()}
    weights |= {f"{name}.bias": np.zeros(size[0], np.float32) for name, size in sizes.items()}
    weights["logits.bias"][: len(logits)] = logits
    return {"weights": weights, "critic": {}}


def report(folder, monkeypatch, *logits, game=Climb):
    monkeypatch.setattr(Lab, "retrain", lambda lab, request: leaning(*logits, game=game))
    monkeypatch.setattr(responses, "_MOST_MOVES", 12_000)
    sizes = {"steps": 200_000, "games": 1000, "workers": 1}
    result = balance(folder, game=game, mechanics=["path"], exact=False, **sizes)
    return result, [each.key for each in result.findings]


@pytest.mark.parametrize(("odds", "path"), [(20, 1), (3, 0.75)])
def test_sharpening_drops_a_rare_move_and_keeps_a_mix(odds, path):
    game = load_game(Climb)
    with agent_for(sharpened(leaning(np.log(odds))), game) as driver:
        found = driver.agent.probabilities(np.zeros((1, *game.observation_space.shape)), [[1, 1]])
    assert found[0] == pytest.approx([path, 1 - path])


def test_with_dice_and_no_secret_the_players_make_only_their_likeliest_moves(tmp_path, monkeypatch):
    result, keys = report(tmp_path, monkeypatch, 0.1, game=OpenClimb)
    assert result.figures["first_player_win_rate"].value == pytest.approx(0.9, abs=0.02)
    assert "seats.above" in keys and allowance.LIKELIEST not in result.figures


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


def test_a_cost_allows_for_players_that_misplay_only_its_match(tmp_path, monkeypatch):
    """They take the path if they may, and otherwise the cliff. The rope would lose far less."""
    result, keys = report(tmp_path, monkeypatch, 20, 10, game=RopeClimb)
    assert keys[0] == "too_weak" and "cost.weak" in keys
    cost, figures = result.figures["cost.path.after"], result.figures
    assert cost.low < (0.9 - 0.7) / 2 and cost.value > 0.35
    assert figures["response.path.restricted"].value == pytest.approx((0.7 - 0.1) / 2, abs=0.03)
    assert figures["response"].value == figures["response.path.opponent"].value == 0


def test_a_response_gives_up_on_games_that_outlast_its_budget(tmp_path, monkeypatch):
    monkeypatch.setattr(responses, "_MOST_OVERRUN", 0)
    result, _ = report(tmp_path, monkeypatch, 20)
    assert "cost.path.after" in result.figures and "response" not in result.figures


def test_a_report_on_a_users_game_that_was_stopped_in_training_can_be_repeated(tmp_path):
    def run(folder):
        sizes = {"seeds": 2, "steps": 2, "games": 8, "workers": 1}
        return balance(tmp_path / folder, game=Climb, mechanics=["path"], exact=False, **sizes)

    def stop(lab, request):
        raise KeyboardInterrupt

    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Lab, "retrain", stop)
        run("stopped")
    assert run("stopped").figures == run("unbroken").figures


def test_too_little_training_says_how_much_would_do(tmp_path):
    sizes = {"seeds": 2, "steps": 0, "games": 8, "workers": 1}
    result = balance(tmp_path, game=Climb, mechanics=["path"], exact=False, **sizes)
    (caution,) = (each for each in result.findings if each.key == "not_trained")
    assert "--steps 62000 " in caution.evidence and "retrained" not in str(result)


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


def test_a_study_allows_for_what_a_response_gains(tmp_path, monkeypatch):
    """Its agent takes the cliff every time, and only a response finds all that this loses."""
    monkeypatch.setattr(responses, "FEWEST_STEPS", 0)
    monkeypatch.setattr(told, "weights_for", lambda *_: leaning(-20)["weights"])
    settings = {"evaluations": 1, "evaluation_deals": 2, "games": 128, "epochs": 1}
    result = study(tmp_path, game=Climb, steps=1, games=200, settings=settings, threads=1)
    assert result.figures["response"].value == pytest.approx((0.9 - 0.1) / 2, abs=0.06)
    rate = result.figures["first_player_win_rate"]
    assert result.findings[0].key == "too_weak" and rate.value < 0.2 and rate.high > 0.8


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
