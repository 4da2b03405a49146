"""One seat, as a Gymnasium env, a Gymnasium vector env and an SB3 VecEnv."""

import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_checker import check_env as sb3_check_env

from duwang_agents import load
from duwang_env import IllegalMoveError
from duwang_env.duwang_v0 import Rules
from duwang_training import match, sb3_env
from helpers import FirstLegal, field, random_actions

NAME = "duwang_env:Duwang-v0"


@pytest.mark.parametrize("opponent", ["random", "heuristic"])
def test_the_official_checkers_pass_with_no_warning(opponent):
    env = gymnasium.make(NAME, opponent=load(opponent), illegal="forfeit").unwrapped
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(env)
        sb3_check_env(env)


@pytest.mark.parametrize(
    "make", [lambda: gymnasium.make(NAME, opponent=load("heuristic")), lambda: sb3_env(4)]
)
def test_stock_maskable_ppo_learns_with_no_glue(make):
    model = MaskablePPO("MlpPolicy", make(), n_steps=256, n_epochs=1, seed=0).learn(256)
    assert {episode["r"] for episode in model.ep_info_buffer} <= {-1, 1}
    assert len(model.ep_info_buffer) > 1


@pytest.mark.parametrize(("seat", "seats"), [(0, {0}), (1, {1}), ("random", {0, 1})])
def test_the_seat_is_fixed_or_random(seat, seats):
    env = gymnasium.make(NAME, seat=seat)
    starts = [env.reset(seed=seed) for seed in range(20)]
    assert {info["seat"] for _, info in starts} == seats
    assert all(field(observation, "seat") == info["seat"] for observation, info in starts)
    observations, infos = gymnasium.make_vec(NAME, 20, seat=seat).reset(seed=0)
    assert set(infos["seat"]) == seats
    assert (field(observations, "seat")[:, 0] == infos["seat"]).all()


@pytest.mark.parametrize("vector", [False, True])
def test_seeding_the_env_reseeds_its_opponent(vector):
    def history(opponent_seed):
        make = gymnasium.make_vec if vector else gymnasium.make
        env = make(NAME, opponent=load("random", seed=opponent_seed))
        _, info = env.reset(seed=5)
        seen = []
        for _ in range(20):
            observation, *_, info = env.step(info["action_mask"].argmax(axis=-1))
            seen.append(observation)
        return seen

    np.testing.assert_array_equal(history(1), history(2))


def test_a_game_that_ends_before_the_first_move_is_still_an_episode():
    env = gymnasium.make(
        NAME, seat=1, rules=Rules(start_hp=1, second_hand=0), opponent=FirstLegal()
    )
    _, info = env.reset(seed=0, options={"draws": ["S4"]})
    assert np.flatnonzero(info["action_mask"]).tolist() == [52]
    assert env.step(52)[1:4] == (-1.0, True, False)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(52)


def first_results(envs, seed):
    random, results = np.random.default_rng(0), np.full(envs.num_envs, np.nan)
    _, infos = envs.reset(seed=seed)
    while np.isnan(results).any():
        observations, rewards, won, cut, infos = envs.step(
            random_actions(infos["action_mask"], random)
        )
        assert observations in envs.observation_space
        for row in np.flatnonzero(won & np.isnan(results)):
            assert field(infos["final_obs"][row], "my_hp" if rewards[row] < 0 else "opp_hp") == 0
        results = np.where(np.isnan(results) & (won | cut), rewards, results)
    return results


def test_the_vector_env_counts_early_endings_as_a_match_does():
    rules = Rules(start_hp=1, second_hand=1)
    envs = gymnasium.make_vec(NAME, 4000, rules=rules, seat=1, opponent=load("heuristic"))
    assert envs.metadata["autoreset_mode"] == gymnasium.vector.AutoresetMode.SAME_STEP
    expected = match("random", "heuristic", games=8000, rules=rules).win_rate_as_second.value
    assert (first_results(envs, 0).mean() + 1) / 2 == pytest.approx(expected, abs=0.02)


def test_a_vector_game_does_not_depend_on_the_batch_size():
    small, large = (gymnasium.make_vec(NAME, n, opponent=load("random")) for n in (3, 9))
    infos = [envs.reset(seed=1)[1] for envs in (small, large)]
    for _ in range(200):
        few, *_, infos[0] = small.step(infos[0]["action_mask"].argmax(axis=1))
        many, *_, infos[1] = large.step(infos[1]["action_mask"].argmax(axis=1))
        np.testing.assert_array_equal(few, many[:3])


class Cheat:
    def __init__(self):
        self.honest = False

    def act(self, observations, action_masks):
        return action_masks.argmax(axis=1) if self.honest else action_masks.argmin(axis=1)


@pytest.mark.parametrize("make", [gymnasium.make, gymnasium.make_vec])
def test_an_opponents_illegal_move_is_named_and_then_a_reset_is_needed(make):
    cheat = Cheat()
    env, twin = make(NAME, opponent=cheat, seat=0), make(NAME, opponent=FirstLegal(), seat=0)
    action = env.reset(seed=1)[1]["action_mask"].argmax(axis=-1)
    with pytest.raises(IllegalMoveError, match="opponent"):
        env.step(action)
    cheat.honest = True
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(action)
    env.reset(seed=1), twin.reset(seed=1)
    np.testing.assert_array_equal(env.step(action)[0], twin.step(action)[0])


@pytest.mark.parametrize(
    "make",
    [
        lambda rules: gymnasium.make("duwang_env:Duwang-v0", rules=rules),
        lambda rules: sb3_env(2, rules=rules),
    ],
)
def test_stock_ppo_adds_no_value_to_a_draw_at_the_turn_limit(make):
    stalled = make(Rules(max_turns=1, start_hp=99))
    model = MaskablePPO("MlpPolicy", stalled, n_steps=32, batch_size=32, n_epochs=1, seed=0)
    steps = model.learn(32).rollout_buffer
    assert steps.episode_starts.sum() > 4 and not steps.rewards.any()


def test_the_vector_env_terminates_a_game_at_the_turn_limit():
    envs = gymnasium.make_vec("duwang_env:Duwang-v0", 8, rules=Rules(max_turns=1, start_hp=99))
    info, ended = envs.reset(seed=0)[1], 0
    for _ in range(8):
        _, _, terminated, truncated, info = envs.step(info["action_mask"].argmax(axis=1))
        assert np.array_equal(terminated, truncated)
        ended += terminated.sum()
    assert ended
