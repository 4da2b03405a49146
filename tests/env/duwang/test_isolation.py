"""Copies, returned arrays and random streams are independent of the environment they came from."""

import copy
import pickle
import random as global_random

import gymnasium
import numpy as np
import pytest
import torch

from duwang_agents import load
from duwang_env import duwang_v0
from duwang_env.core.seeds import derive
from duwang_env.duwang_v0 import Rules
from duwang_training import Settings, match, train

NAME = "duwang_env:Duwang-v0"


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
def test_a_copy_made_in_mid_game_is_the_same_game(duplicate):
    for env, advance in interfaces():
        for _ in range(10):
            advance(env)
        twin = duplicate(env)
        np.testing.assert_equal(
            [advance(twin) for _ in range(30)], [advance(env) for _ in range(30)]
        )


def test_what_a_step_returned_never_changes():
    for env, advance in interfaces():
        returned = advance(env)
        kept = copy.deepcopy(returned)
        for _ in range(10):
            advance(env)
        np.testing.assert_equal(returned, kept)


@pytest.mark.parametrize("hold", [lambda a: a, lambda a: a[1, :60], torch.from_numpy, memoryview])
def test_a_batch_reuses_no_memory_that_the_caller_can_still_reach(hold):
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


def test_a_final_observation_can_be_read_after_later_steps():
    pair = [duwang_v0.batch(8, seed=0, rules=Rules(max_turns=1)) for _ in range(2)]
    steps, early, late = [games.reset() for games in pair], [], []
    for _ in range(10):
        steps = [games.step(steps[0].action_mask.argmax(axis=1)) for games in pair]
        early.append(steps[0].final_observation.copy())
        late.append(steps[1])
    assert np.any(early)
    np.testing.assert_array_equal(early, [step.final_observation for step in late])


def test_nothing_touches_the_global_random_state(tmp_path):
    def states():
        return global_random.getstate(), np.random.get_state(), torch.get_rng_state().numpy()  # noqa: NPY002

    before = states()
    for env, advance in interfaces():
        advance(env)
    match("random", "heuristic", games=4)
    train(tmp_path, steps=1, settings=Settings(games=8, minibatch=256, evaluation_deals=2))
    np.testing.assert_equal(states(), before)


def test_an_unseeded_reset_continues_the_stream_and_search_does_not_disturb_it():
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
