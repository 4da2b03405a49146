"""The one-seat and vector environments, for games that bring no environment of their own."""

import copy

import gymnasium
import numpy as np
import pyspiel
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test

from duwang_env import FORFEIT, GameObject, IllegalMoveError, InputError, ObjectBatch, load_game
from duwang_env.core.batch_env import BatchEnv
from duwang_env.core.spec import NO_MOVER, GameSpec
from duwang_training import sb3_env
from helpers import FirstLegal

NAME, KUHN = "duwang_env:OneSeat-v0", "openspiel:kuhn_poker"


class _Takings(GameObject):
    def reset(self, seed):
        self.mover, self.returns, self.moves = 0, [-1.0, -2.0, -3.0], 0

    def observe(self):
        return [1 + self.moves], [1, 1, 0]

    def play(self, action):
        self.returns[self.mover] += 10 * action
        self.returns[(self.mover + 1) % 3] += 1
        self.moves += 1
        self.mover = self.moves % 3 if self.moves < 6 else NO_MOVER


class Takings(GameSpec):
    """Each seat pays to enter and moves twice. A move pays 1 to the next seat, and `take` pays 10
    to the mover. It has only what a plugin's game must have."""

    name = environment = "takings"
    seats, rules, action_names = 3, {}, ("leave", "take", "never")
    observation_space, reward_range = gymnasium.spaces.Box(1, 7, (1,)), (-3.0, 21.0)

    def batch(self, size, *, history=False, watched=False):
        return ObjectBatch(self, size, _Takings)

    def with_rules(self, rules):
        return self


def episode(env, action, seed=0):
    env.reset(seed=seed)
    rewards, over = [], False
    while not over:
        seen, reward, over, _, info = env.step(action)
        rewards.append(np.sum(reward))
    return rewards, info.get("final_obs", [seen])[0]


@pytest.mark.parametrize(("seat", "rewards"), [(0, [10, 11]), (1, [10, 10]), (2, [9, 10])])
def test_rewards_come_as_they_are_earned_and_none_is_lost(seat, rewards):
    options = {"game": Takings(), "seat": seat, "opponent": FirstLegal()}
    single = gymnasium.make(NAME, **options)
    for env, action in ((single, 1), (gymnasium.make_vec(NAME, 1, **options), [1])):
        paid, last_seen = episode(env, action)
        assert paid == rewards and last_seen in single.observation_space
    games = sb3_env(2, **options)
    games.reset()
    for _ in range(4):
        infos = games.step(np.ones(2, int))[3]
    assert [info["episode"]["r"] for info in infos] == [sum(rewards)] * 2


@pytest.mark.parametrize(
    ("make", "wrap"), [(gymnasium.make, int), (gymnasium.make_vec, lambda action: [action])]
)
def test_an_illegal_action_changes_nothing_unless_it_is_to_forfeit(make, wrap):
    options = {"game": Takings(), "seat": 0, "opponent": FirstLegal()}
    strict, lenient = make(NAME, **options), make(NAME, illegal="forfeit", **options)
    strict.reset(seed=0), lenient.reset(seed=0)
    with pytest.raises(IllegalMoveError, match="never, when the legal moves were leave, take"):
        strict.step(wrap(2))
    for action in (FORFEIT, 3):
        with pytest.raises(InputError, match="from 0 to 2"):
            lenient.step(wrap(action))
    assert strict.step(wrap(1))[1] == 10
    assert episode(lenient, wrap(2))[0] == [-3]
    with pytest.raises(InputError, match="shows nothing to a seat that is not to move"):
        strict.unwrapped.state()


@pytest.mark.parametrize("seat", [0, 1])
def test_the_mean_reward_in_kuhn_poker_is_openspiels_exact_one(seat):
    from open_spiel.python.algorithms.expected_game_score import policy_value
    from open_spiel.python.policy import FirstActionPolicy, UniformRandomPolicy

    game = pyspiel.load_game("kuhn_poker")
    policies = [UniformRandomPolicy(game)] * 2
    policies[seat] = FirstActionPolicy(game)
    envs = gymnasium.make_vec(NAME, 2000, game=KUHN, seat=seat)
    envs.reset(seed=0)
    results = np.full(2000, np.nan)
    for _ in range(2):
        _, rewards, over, _, _ = envs.step(np.zeros(2000, int))
        results = np.where(over & np.isnan(results), rewards, results)
    exact = policy_value(game.new_initial_state(), policies)[seat]
    assert results.mean() == pytest.approx(exact, abs=0.08)


@pytest.mark.filterwarnings("ignore")  # of bounds at infinity
@pytest.mark.parametrize("game", [KUHN, "toy_games:Heap"])
def test_the_official_checkers_pass_and_a_copy_goes_on_alike(game):
    api_test(BatchEnv(load_game(game), None, "raise"), num_cycles=20)
    env = gymnasium.make(NAME, game=game, illegal="forfeit", render_mode="ansi").unwrapped
    check_env(env)
    action = env.reset(seed=1)[1]["action_mask"].argmax()
    assert "Legal: " in env.render()
    np.testing.assert_equal(copy.deepcopy(env).step(action), env.step(action))


def test_kingdom_wars_native_vector_env_shows_each_learner_its_own_seat_to_the_end():
    rules = {"seats": 3, "max_turns": 2}
    envs = gymnasium.make_vec(NAME, 6, game="kingdom-war", rules=rules, autoreset_mode="NextStep")
    info, ended = envs.reset(seed=0)[1], np.zeros(6, bool)
    assert len(set(info["seat"])) > 1
    while not ended.all():
        seen, rewards, terminated, truncated, info = envs.step(info["action_mask"].argmax(axis=1))
        assert np.array_equal(envs.state().reshape(6, 3, -1)[np.arange(6), info["seat"]], seen)
        assert np.array_equal(terminated, truncated) and not rewards.any()
        ended |= terminated
