"""Episodes as stable-baselines3 sees them: totals, truncation and masks."""

import gymnasium
import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3.common.vec_env import SubprocVecEnv

from duwang_env import duwang_v0
from duwang_env.duwang_v0 import Rules
from duwang_training import sb3_env
from helpers import FirstLegal, field, play_aec, scores

NAME = "duwang_env:Duwang-v0"
SHORT = Rules(start_hp=5)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("seat", [0, 1])
def test_episode_totals_agree_across_all_interfaces(seed, seat):
    expected = play_aec(duwang_v0.env(rules=SHORT), seed)[0][seat]
    assert expected in (-1, 1)
    options = {"rules": SHORT, "seat": seat, "opponent": FirstLegal()}

    games = duwang_v0.batch(1, seed=seed, rules=SHORT)
    step = games.reset()
    while not step.terminated[0]:
        step = games.step(step.action_mask.argmax(axis=1))
    totals = [step.rewards[0, seat]]
    for env in (gymnasium.make(NAME, **options), gymnasium.make_vec(NAME, **options)):
        (_, info), total, done = env.reset(seed=seed), 0, False
        while not done:
            _, reward, done, _, info = env.step(info["action_mask"].argmax(axis=-1))
            total += np.sum(reward)
        totals.append(total)
    vec, done = sb3_env(1, seed=seed, **options), False
    vec.reset()
    while not done:
        _, _, done, infos = vec.step(get_action_masks(vec).argmax(axis=1))
    totals.append(infos[0]["episode"]["r"])
    totals.append(2 * scores([FirstLegal(), FirstLegal()], SHORT, seed, 1)[0, seat] - 1)
    assert totals == [expected] * 5


@pytest.mark.parametrize("seat", [0, 1])
def test_the_last_observation_is_the_learners_own(seat):
    vec, ended = sb3_env(16, seat=seat, seed=0, rules=Rules(max_turns=2, start_hp=99)), []
    vec.reset()
    for _ in range(10):
        _, rewards, dones, infos = vec.step(get_action_masks(vec).argmax(axis=1))
        assert not rewards.any()
        ended += [info for info, done in zip(infos, dones, strict=True) if done]
    assert ended and not any(info["TimeLimit.truncated"] for info in ended)
    assert {field(info["terminal_observation"], "seat")[0] for info in ended} == {seat}


@pytest.mark.filterwarnings("ignore:Evaluation environment is not wrapped")
def test_masks_reach_evaluation_and_cross_processes():
    vec = SubprocVecEnv([lambda: gymnasium.make(NAME, rules=SHORT)] * 2)
    try:
        model = MaskablePPO("MlpPolicy", vec, n_steps=32, n_epochs=1, seed=0).learn(64)
    finally:
        vec.close()
    # A dropped mask would raise, as illegal moves do by default.
    for env in (sb3_env(4, rules=SHORT), gymnasium.make(NAME, rules=SHORT)):
        rewards, _ = evaluate_policy(model, env, 4, return_episode_rewards=True)
        assert len(rewards) == 4
