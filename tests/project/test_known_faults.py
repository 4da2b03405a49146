"""Ten faults that users of other card environments report."""

import copy
import pickle
import random as global_random

import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3.common.vec_env import SubprocVecEnv

from duwang_agents import load
from duwang_env import IllegalMoveError, duwang_v0, load_game
from duwang_env.core.seeds import derive
from duwang_env.duwang_v0 import Rules
from duwang_training import Settings, match, sb3_env, train
from duwang_training.games.duwang.encoding import DuwangEncoding
from duwang_training.ppo.buffer import SeatBuffer, ZeroSumBuffer
from duwang_training.ppo.vec_envs import SelfPlayVecEnv
from helpers import FirstLegal, field, random_actions, scores

NAME = "duwang_env:Duwang-v0"
SHORT = Rules(start_hp=5)


def play_aec(env, seed):
    """Play first-legal moves; return each agent's total from `last` and the order of movers."""
    env.reset(seed=seed)
    totals, movers = dict.fromkeys(env.agents, 0), []
    for agent in env.agent_iter():
        seen, reward, terminated, truncated, _ = env.last()
        totals[agent] += reward
        movers.append(agent)
        env.step(None if terminated or truncated else seen["action_mask"].argmax())
    return list(totals.values()), movers[:-2]


def self_play_rollout(rules, kind=ZeroSumBuffer, steps=150):
    """Fill a buffer as training does, with a critic that says 0 and lambda 1. The history is
    that of the public batch, given the same deals and moves."""
    encoding, random = DuwangEncoding(), np.random.default_rng(0)
    games = SelfPlayVecEnv(load_game(rules=rules), 8, 0, encoding)
    spaces = games.observation_space, games.action_space
    buffer = kind(steps, *spaces, "cpu", 1, 1, 8, games=games, seed=0, kept_share=1)
    observations, starts, zeros, history = games.reset(), np.ones(8, bool), torch.zeros(8), []
    twin = duwang_v0.batch(8, seed=0, rules=rules)
    step = twin.reset()
    for _ in range(steps):
        movers, moves = step.player, random_actions(games.action_masks(), random)
        step = twin.step(encoding.decode(moves))
        following, rewards, dones, infos = games.step(moves)
        assert not any(infos)
        buffer.add(observations, moves, rewards, starts, zeros, zeros)
        history.append((movers, step))
        observations, starts = following, dones
    buffer.compute_returns_and_advantage(zeros, starts)
    return buffer.returns, history


@pytest.mark.parametrize("kind", [ZeroSumBuffer, SeatBuffer])
def test_1_every_decision_is_credited_with_its_own_seats_result(kind):
    returns, history = self_play_rollout(SHORT, kind)
    results = np.zeros((8, 2))
    for step in reversed(range(len(history))):
        movers, outcome = history[step]
        results[outcome.terminated] = outcome.rewards[outcome.terminated]
        np.testing.assert_array_equal(returns[step], results[np.arange(8), movers])
    assert (returns == 1).sum() > 300 and (returns == -1).sum() > 300


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("seat", [0, 1])
def test_1_episode_totals_agree_across_all_interfaces(seed, seat):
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


def test_2_one_player_often_decides_several_times_in_a_row():
    env = duwang_v0.env()
    env.reset(options={"position": {"hands": [["S4", "H5", "D6", "SK", "HK"], []]}})
    for action in (12, 17, 22):
        assert env.agent_selection == "player_0"
        env.step(action)
    assert env.game.view("spectator").hp == (20, 17)


def test_3_rewards_agree_and_both_dead_steps_tell_who_won():
    env = duwang_v0.env(rules=Rules(start_hp=1))
    env.reset(
        options={"position": {"turn_owner": 1, "hands": [[], ["S4", "SK", "HK", "DK", "CK"]]}}
    )
    env.step(12)
    assert env.rewards == env._cumulative_rewards == {"player_0": -1, "player_1": 1}
    told = {}
    for agent in env.agent_iter():
        _, reward, terminated, _, info = env.last()
        told[agent] = (reward, terminated, info["winner"])
        env.step(None)
    assert told == {"player_0": (-1, True, 1), "player_1": (1, True, 1)}


def interfaces():
    """Each interface, started, with a function that moves it on and returns what it gave."""

    def step_aec(env):
        env.step(env.last()[0]["action_mask"].argmax())
        return env.last()[0]

    def step_batch(games):
        step = games.step(games._games.observe(games._games.rows)[1].argmax(axis=1))
        return {name: value for name, value in vars(step).items() if not name.startswith("_")}

    def step_seat(env):
        return env.step(env.unwrapped.action_masks().argmax(axis=-1))

    rules = Rules(start_hp=99)
    for env, advance in [
        (duwang_v0.env(rules=rules), step_aec),
        (duwang_v0.batch(4, rules=rules, threads=2), step_batch),
        (gymnasium.make(NAME, rules=rules), step_seat),
        (gymnasium.make_vec(NAME, 4, rules=rules, opponent=load("random")), step_seat),
    ]:
        env.reset(seed=3)
        yield env, advance


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_4_a_copy_made_in_mid_game_is_the_same_game(duplicate):
    for env, advance in interfaces():
        for _ in range(10):
            advance(env)
        twin = duplicate(env)
        np.testing.assert_equal(
            [advance(twin) for _ in range(30)], [advance(env) for _ in range(30)]
        )


def test_5_nothing_a_player_gets_depends_on_the_other_hand():
    def given(other_hand):
        env = duwang_v0.env(render_mode="ansi", viewer=0)
        env.reset(options={"position": {"hands": [["S4", "H5", "DA", "CK", "SJ"], other_hand]}})
        first = env.last()
        env.step(12)
        assert (
            env.agent_selection == "player_1" and not env.observe("player_0")["action_mask"].any()
        )
        world = env.game.resample(0, seed=1).view("referee")
        return first, env.observe("player_0"), env.infos, env.render(), world

    np.testing.assert_equal(given(["D9", "S10"]), given(["C3", "HQ"]))


def test_6_what_a_step_returned_never_changes():
    for env, advance in interfaces():
        returned = advance(env)
        kept = copy.deepcopy(returned)
        for _ in range(10):
            advance(env)
        np.testing.assert_equal(returned, kept)


@pytest.mark.parametrize("hold", [lambda a: a, lambda a: a[1, :60], torch.from_numpy, memoryview])
def test_6_a_batch_reuses_no_memory_that_the_caller_can_still_reach(hold):
    games, held, copies = duwang_v0.batch(4, seed=0), [], []
    actions = games.reset().action_mask.argmax(axis=1)
    for turn in range(30):
        step = games.step(actions)
        actions = step.action_mask.argmax(axis=1)
        if turn % 7 < 3:
            held.append(hold(step.observation))
            copies.append(np.asarray(held[-1]).copy())
        del step
    np.testing.assert_array_equal([np.asarray(each) for each in held], copies)


def test_6_a_final_observation_can_be_read_after_later_steps():
    pair = [duwang_v0.batch(8, seed=0, rules=Rules(max_turns=1)) for _ in range(2)]
    steps, early, late = [games.reset() for games in pair], [], []
    for _ in range(10):
        steps = [games.step(steps[0].action_mask.argmax(axis=1)) for games in pair]
        early.append(steps[0].final_observation.copy())
        late.append(steps[1])
    assert np.any(early)
    np.testing.assert_array_equal(early, [step.final_observation for step in late])


def test_7_nothing_touches_the_global_random_state(tmp_path):
    def states():
        return global_random.getstate(), np.random.get_state(), torch.get_rng_state().numpy()  # noqa: NPY002

    before = states()
    for env, advance in interfaces():
        advance(env)
    match("random", "heuristic", games=4)
    train(tmp_path, steps=1, settings=Settings(games=8, minibatch=256, evaluation_deals=2))
    np.testing.assert_equal(states(), before)


def test_7_an_unseeded_reset_continues_the_stream_and_search_does_not_disturb_it():
    def deals(search):
        env, seen = duwang_v0.env(), []
        for seed in (1, None, None):
            env.reset(seed=seed)
            if search:
                env.game.resample(0)
            seen.append(tuple(env.record()["draws"]))
        return seen

    assert deals(search=True) == deals(search=False)
    assert len(set(deals(search=False))) == 3
    assert len({derive(1, purpose) for purpose in ("deals", "agent", "worlds")}) == 3


def test_8_truncation_is_neither_a_loss_nor_a_termination():
    rules = Rules(max_turns=2)
    env = duwang_v0.env(rules=rules)
    assert play_aec(env, 0)[0] == [0, 0] and env.game.outcome == (None, "turn_limit")
    result = match("random", "heuristic", games=20, rules=Rules(max_turns=1, start_hp=99))
    assert (result.win_rate.value, result.truncation_rate.value, result.stalling) == (0.5, 1, True)
    returns, history = self_play_rollout(Rules(max_turns=1, start_hp=99), steps=20)
    assert not returns.any() and any(step.truncated.any() for _, step in history)
    assert not any(step.terminated.any() for _, step in history)


@pytest.mark.parametrize("seat", [0, 1])
def test_8_sb3_bootstraps_from_the_learners_own_observation(seat):
    vec, ended = sb3_env(16, seat=seat, seed=0, rules=Rules(max_turns=2, start_hp=99)), []
    vec.reset()
    for _ in range(10):
        _, rewards, dones, infos = vec.step(get_action_masks(vec).argmax(axis=1))
        assert not rewards.any()
        ended += [info for info, done in zip(infos, dones, strict=True) if done]
    assert ended and all(info["TimeLimit.truncated"] for info in ended)
    assert {field(info["terminal_observation"], "seat")[0] for info in ended} == {seat}


@pytest.mark.filterwarnings("ignore:Evaluation environment is not wrapped")
def test_9_masks_reach_evaluation_and_cross_processes():
    vec = SubprocVecEnv([lambda: gymnasium.make(NAME, rules=SHORT)] * 2)
    try:
        model = MaskablePPO("MlpPolicy", vec, n_steps=32, n_epochs=1, seed=0).learn(64)
    finally:
        vec.close()
    # A dropped mask would raise, as illegal moves do by default.
    for env in (sb3_env(4, rules=SHORT), gymnasium.make(NAME, rules=SHORT)):
        rewards, _ = evaluate_policy(model, env, 4, return_episode_rewards=True)
        assert len(rewards) == 4


def test_10_an_illegal_move_raises_and_changes_nothing_unless_forfeit_is_asked_for():
    for make in (duwang_v0.env, lambda **options: gymnasium.make(NAME, seat=0, **options)):
        strict, lenient = make(), make(illegal="forfeit")
        for env in (strict, lenient):
            env.reset(seed=1)
        before = strict.unwrapped.record()
        with pytest.raises(IllegalMoveError, match=r"pass .* not legal"):
            strict.step(52)
        assert strict.unwrapped.record() == before and strict.unwrapped.game.outcome is None
        lenient.step(52)
        assert lenient.unwrapped.game.outcome == (1, "forfeit")
