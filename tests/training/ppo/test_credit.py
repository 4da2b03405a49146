"""Which result each decision in a rollout is credited with."""

import numpy as np
import pytest
import torch

from duwang_env import duwang_v0, load_game
from duwang_env.core.driver import AgentDriver
from duwang_env.duwang_v0 import Rules
from duwang_training import match
from duwang_training.games.duwang.encoding import DuwangEncoding
from duwang_training.games.kingdom_war.shaping import ShapedEncoding
from duwang_training.ppo.buffer import SeatBuffer, ZeroSumBuffer
from duwang_training.ppo.vec_envs import OneSeatVecEnv, SelfPlayVecEnv
from helpers import play_aec, random_actions

SHORT = Rules(start_hp=5)


def self_play_rollout(rules, kind=ZeroSumBuffer, steps=150):
    """Fill a buffer as training does, with a critic that says 0 and lambda 1. The history is
    that of the public batch, given the same deals and moves."""
    encoding, random = DuwangEncoding(rules, 8), np.random.default_rng(0)
    encoding.play_forced = lambda batch, rows: None  # so that the two keep in step
    games = SelfPlayVecEnv(load_game(rules=rules), 8, 0, encoding)
    spaces = games.observation_space, games.action_space
    buffer = kind(
        steps, *spaces, "cpu", 1, 1, 8, games=games, seed=0, kept_share=1, dtype=torch.float32
    )
    observations, starts, zeros, history = games.reset(), np.ones(8, bool), torch.zeros(8), []
    twin = duwang_v0.batch(8, seed=0, rules=rules)
    step = twin.reset()
    for _ in range(steps):
        movers, moves = step.player, random_actions(games.action_masks(), random)
        step = twin.step(encoding.decode(moves))
        masks = games.action_masks()
        following, rewards, dones, infos = games.step(moves)
        assert not any(infos)
        buffer.add(
            observations, moves[:, None], rewards, starts, zeros[:, None], zeros, action_masks=masks
        )
        history.append((movers, step))
        observations, starts = following, dones
    buffer.compute_returns_and_advantage(zeros, starts)
    return buffer.returns, history


@pytest.mark.parametrize("kind", [ZeroSumBuffer, SeatBuffer])
def test_every_decision_is_credited_with_its_own_seats_result(kind):
    returns, history = self_play_rollout(SHORT, kind)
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
    opponent = AgentDriver("random", game)
    games = OneSeatVecEnv(game, 1, 0, ShapedEncoding(game), opponent)
    games.reset()
    played, earned, done = games._batch.objects[0].game, games._earned.sum(), False
    while not done:
        _, (reward,), (done,), infos = games.step(games.action_masks().argmax(1))
        earned += reward
    assert played.outcome.reason == "turn_limit" and earned == pytest.approx(0, abs=1e-6)
    assert infos == [{}]  # which is where SB3 would be told to add the critic's value


def test_the_kept_decisions_give_the_whole_rollouts_gradient_on_average():
    games = SelfPlayVecEnv(load_game(), 8, 0, DuwangEncoding(Rules(), 8))
    spaces, options = (games.observation_space, games.action_space), {"dtype": torch.float32}
    buffer = SeatBuffer(
        50, *spaces, "cpu", 1, 1, 8, games=games, seed=0, kept_share=0.25, **options
    )
    # Many small gains and a few large losses: the largest alone would have the wrong sign.
    buffer.advantages[:] = np.where(np.arange(50)[:, None] < 5, -1, 0.2)
    buffer.action_masks[:] = True
    kept = [each for _ in range(300) for each in buffer.get(50)]
    means = [(each.advantages * each.action_masks[:, 0]).mean().item() for each in kept]
    assert np.mean(means) == pytest.approx(buffer.advantages.mean(), rel=0.05)
