"""Which result each decision in a rollout is credited with."""

import numpy as np
import pytest
import torch

from duwang_env import duwang_v0, load_game
from duwang_env.core.driver import AgentDriver
from duwang_env.duwang_v0 import Rules
from duwang_training import Settings, match
from duwang_training.ppo.buffer import SeatBuffer, advantages
from helpers import play_aec, random_actions
from training_games import training_games

SHORT = Rules(start_hp=5)


def self_play_rollout(rules, zero_sum=True, steps=150):
    """Fill a buffer as training does, with a critic that says 0 and lambda 1. The history is
    that of the public batch, given the same deals and moves."""
    games, random = training_games(load_game(rules=rules), 8), np.random.default_rng(0)
    encoding = games._encoding
    encoding.play_forced = lambda batch, rows: None  # so that the two keep in step
    settings = Settings(games=8, rollout_steps=steps, minibatch=8, gae_lambda=1)
    buffer = SeatBuffer(games, settings, zero_sum, torch.float32, "cpu")
    observations, starts, zeros, history = games.reset(), np.ones(8, bool), torch.zeros(8), []
    twin = duwang_v0.batch(8, seed=0, rules=rules)
    step = twin.reset()
    for _ in range(steps):
        movers, moves = step.player, random_actions(games.action_masks(), random)
        step = twin.step(encoding.decode(moves))
        masks = games.action_masks()
        following, rewards, dones, infos = games.step(moves)
        assert not any(infos)
        buffer.add(observations, moves[:, None], rewards, starts, zeros, zeros, action_masks=masks)
        history.append((movers, step))
        observations, starts = following, dones
    buffer.compute_returns_and_advantage(zeros, starts)
    return buffer.returns, history


@pytest.mark.parametrize("zero_sum", [True, False])
def test_every_decision_is_credited_with_its_own_seats_result(zero_sum):
    returns, history = self_play_rollout(SHORT, zero_sum)
    results = np.zeros((8, 2))
    for step in reversed(range(len(history))):
        movers, outcome = history[step]
        results[outcome.terminated] = outcome.rewards[outcome.terminated]
        np.testing.assert_array_equal(returns[step], results[np.arange(8), movers])
    assert (returns == 1).sum() > 300 and (returns == -1).sum() > 300


def test_truncation_is_neither_a_loss_nor_a_termination():
    rules = Rules(max_turns=2)
    env = duwang_v0.env(rules=rules)
    assert play_aec(env, 0)[0] == [0, 0] and env.game.outcome == (None, "turn_limit")
    result = match("random", "heuristic", games=20, rules=Rules(max_turns=1, start_hp=99))
    assert (result.win_rate.value, result.truncation_rate.value, result.stalling) == (0.5, 1, True)
    returns, history = self_play_rollout(Rules(max_turns=1, start_hp=99), steps=20)
    assert not returns.any() and any(step.truncated.any() for _, step in history)
    assert not any(step.terminated.any() for _, step in history)


def test_a_turn_limit_is_worth_nothing_to_any_seat_of_kingdom_war():
    game = load_game("kingdom-war", rules={"seats": 3, "max_turns": 1})
    games = training_games(game, 1, [AgentDriver("random", game)])
    games.reset()
    played, done = games._batch.objects[0].game, False
    earned = games._standing[0, games.movers[0]]
    while not done:
        _, (reward,), (done,), infos = games.step(games.action_masks().argmax(1))
        earned += reward
    assert played.outcome.reason == "turn_limit" and earned == pytest.approx(0, abs=1e-6)
    assert infos == [{}]  # which is where SB3 would be told to add the critic's value


def one_game(
    ended=False,
    zero_sum=False,
    movers=(0, 1, 1, 1),
    rewards=(0, 0),
    shaping=(0, 0),
    ratios=(1, 1, 1),
):
    """The advantages of three decisions, with lambda a half. The gains come with the second."""
    gains = np.zeros((2, 3, 1, 2))
    gains[:, 1, 0] = rewards, shaping
    values, ends = np.c_[[0.2, 0.1, 0.3, 0.7]], np.c_[[False, False, ended]]
    return advantages(
        np.c_[list(movers)], values, *gains, ends, np.c_[list(ratios)], 0.5, zero_sum
    )[:, 0]


def test_a_seat_that_never_moves_again_is_still_charged_for_what_befell_it():
    assert one_game(shaping=(-0.5, 0.25)) == pytest.approx([-0.5, 0.25 + 0.3 + 0.2 - 0.1, 0.4])
    assert one_game(shaping=(-0.5, 0.25), ended=True)[::2] == pytest.approx([-0.7, -0.3])


def test_a_reward_that_a_waiting_seat_may_have_expected_is_no_advantage():
    assert one_game(rewards=(1, 0))[0] == pytest.approx(0)
    assert one_game(rewards=(1, 0), ended=True)[0] == pytest.approx(0.8)


def test_between_two_rivals_credit_passes_through_the_others_decisions():
    last = -0.7 - 0.3
    middle = 0.3 + last / 2 - 0.1
    expected = [-(0.1 + middle / 2) - 0.2, middle, last]
    assert one_game(zero_sum=True, movers=(0, 1, 1, 0)) == pytest.approx(expected)
