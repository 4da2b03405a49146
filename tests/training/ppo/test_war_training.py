"""Training on Kingdom War."""

import shutil

import numpy as np
import pytest
import torch

from duwang_agents import load
from duwang_env import load_game
from duwang_env.kingdom_war_v0 import Options
from duwang_training import match, train
from duwang_training.games.kingdom_war.league import LeagueVecEnv, WaitingBuffer
from duwang_training.games.kingdom_war.learner import Settings
from helpers import FIXTURES

STORED = FIXTURES / "kingdom-war"
SMALL = Settings(
    games=8, rollout_steps=16, minibatch=64, width=8, evaluations=1, evaluation_deals=4
)
SHORT = Options(seats=3, max_turns=12)


def test_training_repeats_from_a_seed_resumes_and_plays(tmp_path):
    def weights(result):
        return load(result.checkpoint, game="kingdom-war").weights["first.weight"]

    run = {"steps": 256, "seed": 1, "game": "kingdom-war", "rules": SHORT, "settings": SMALL}
    first, second = (train(tmp_path / name, **run) for name in "ab")
    assert np.array_equal(before := weights(first), weights(second))
    resumed = train(tmp_path / "a", steps=512, resume=True)
    assert resumed.steps == 512 and not np.array_equal(weights(resumed), before)
    assert match(tmp_path / "a", "random", games=6, workers=1).games == 6


def test_the_stored_checkpoint_resumes(tmp_path):
    shutil.copy(STORED / "checkpoint-1.safetensors", tmp_path / "checkpoint.safetensors")
    result = train(tmp_path, steps=128, resume=True)
    assert (result.steps, result.rules) == (128, SHORT)


@pytest.mark.parametrize(("frozen", "learning"), [(0, 4), (1, 3), (7, 1)])
def test_the_learner_has_every_seat_that_is_not_frozen_and_shaping_cancels_out(frozen, learning):
    games = LeagueVecEnv(load_game("kingdom-war", rules={"seats": 4, "max_turns": 9}), 1, 0, frozen)
    games.reset()
    game, seats, rewards, done = games._batch.objects[0].game, set(), [], False
    while not done:
        seats.add(int(games.movers[0]))
        (done,) = games.step(games.action_masks().shape[1] - 1 - games._masks[:, ::-1].argmax(1))[2]
        rewards.append(games.rewards[0])
    assert len(seats) == learning and np.abs(rewards[:-1]).max() > 0.02
    assert np.allclose(np.sum(rewards, axis=0), game.outcome.rewards, atol=1e-5)


def test_a_seat_that_never_moves_again_is_still_charged_for_what_befell_it():
    games = LeagueVecEnv(load_game("kingdom-war", rules=SHORT), 1, 0, 0)
    given = {"games": games, "seed": 0, "kept_share": 1, "dtype": torch.float32, "gae_lambda": 0.5}
    buffer = WaitingBuffer(3, games.observation_space, games.action_space, "cpu", **given)
    buffer._movers[:, 0], buffer.values[:, 0] = [0, 1, 1, 1], [0.2, 0.1, 0.3]
    buffer._seat_rewards[1, 0] = [-0.5, 0.25, 0]
    buffer.compute_returns_and_advantage(torch.tensor([0.7]), np.array([False]))
    assert np.allclose(buffer.advantages[:, 0], [-0.5, 0.25 + 0.3 + 0.2 - 0.1, 0.4])
    buffer.compute_returns_and_advantage(torch.tensor([0.7]), np.array([True]))
    assert np.allclose(buffer.advantages[::2, 0], [-0.7, -0.3])
