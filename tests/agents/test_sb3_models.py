"""Stable-Baselines3 models as agents: live ones, and those trained under VecNormalize."""

import gymnasium
import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import VecNormalize

from duwang_agents import load
from duwang_agents.loading import packed_agent
from duwang_env import InputError, duwang_v0, load_game
from duwang_training import match, sb3_env
from duwang_training.arena.guarded import GuardedAgent


@pytest.fixture(scope="module")
def model():
    games = VecNormalize(sb3_env(4, seed=0))
    return MaskablePPO("MlpPolicy", games, n_steps=32, n_epochs=1, device="cpu").learn(128)


def plays_as_trained(agent, model):
    step = duwang_v0.batch(8, seed=0).reset()
    seen = model.policy.obs_to_tensor(model.env.normalize_obs(step.observation))[0]
    odds = model.policy.get_distribution(seen, step.action_mask).distribution.probs.detach()
    return np.allclose(agent.probabilities(step.observation, step.action_mask), odds, atol=1e-6)


def test_a_live_model_is_an_opponent_and_enters_the_arena(model):
    assert plays_as_trained(gymnasium.make("Duwang-v0", opponent=model).unwrapped.opponent, model)
    model.env.set_attr("opponent", model)
    assert plays_as_trained(model.env.get_attr("opponent")[0], model)
    assert match(model, "random", games=8).conduct[0].forfeits == 0
    with pytest.raises(InputError, match="for another game"):
        gymnasium.make("KingdomWar-v0", opponent=model)


@pytest.mark.parametrize(
    "name", ["a_9_steps_vecnormalize.pkl", "a_vecnormalize_9_steps.pkl", "vec_normalize.pkl"]
)
def test_statistics_are_loaded_and_travel_or_else_are_missed(model, tmp_path, name):
    game, path = load_game(), tmp_path / "a_9_steps.zip"
    model.save(path)
    with pytest.warns(UserWarning, match="statistics are missing"):
        raw = GuardedAgent(path, game)
    before = raw.fingerprint()
    assert not plays_as_trained(raw.agent, model)

    model.env.save(tmp_path / name)
    assert plays_as_trained(load(path), model)
    assert plays_as_trained(packed_agent(path, game).open(game), model)
    assert GuardedAgent(path, game).fingerprint() != before

    (tmp_path / name).write_bytes(b"damaged")
    with pytest.raises(InputError, match="not a file that VecNormalize saved"):
        load(path)
