import gymnasium
import numpy as np
import pytest

from duwang_env import IllegalMoveError, InputError, duwang_v0
from duwang_env.duwang.engine import kernels
from duwang_env.duwang.engine.state import STATE
from duwang_env.duwang.game_batch import DuwangBatch
from duwang_env.duwang.rules import packed
from duwang_env.duwang_v0 import Rules
from helpers import random_actions

SHORT = Rules(start_hp=4, max_turns=6)
PARTS = ["observation", "action_mask", "player", "rewards", "terminated", "truncated"]
PARTS += ["final_observation", "final_player"]


@pytest.mark.parametrize(("size", "threads"), [(7, 1), (900, 2), (700, 3), (2, 8)])
def test_a_game_does_not_depend_on_the_batch_size_or_the_threads(size, threads):
    whole = duwang_v0.batch(900, seed=4, rules=SHORT)
    part = duwang_v0.batch(size, seed=4, rules=SHORT, threads=threads)
    random, step, other = np.random.default_rng(0), whole.reset(), part.reset()
    for _ in range(100):
        for name in PARTS:
            np.testing.assert_array_equal(getattr(step, name)[:size], getattr(other, name))
        actions = random_actions(step.action_mask, random)
        step, other = whole.step(actions), part.step(actions[:size])


def test_the_first_game_of_a_batch_is_the_aec_game_from_the_same_seed():
    games, env = duwang_v0.batch(3, seed=9, rules=SHORT), duwang_v0.env(rules=SHORT)
    random, step, endings = np.random.default_rng(0), games.reset(), set()
    env.reset(seed=9)
    for _ in range(600):
        mover = env.agent_selection
        assert mover == f"player_{step.player[0]}"
        np.testing.assert_array_equal(env.observe(mover)["observation"], step.observation[0])
        actions = random_actions(step.action_mask, random)
        step = games.step(actions)
        env.step(actions[0])
        assert list(env.rewards.values()) == step.rewards[0].tolist()
        ending = (step.terminated[0], step.truncated[0])
        assert (env.terminations[mover], env.truncations[mover]) == ending
        endings.add(ending)
        if any(ending):
            assert mover == f"player_{step.final_player[0]}"
            np.testing.assert_array_equal(
                env.observe(mover)["observation"], step.final_observation[0]
            )
            env.reset()
        else:
            assert step.final_player[0] == -1 and not step.final_observation[0].any()
    assert len(endings) == 3


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda a: a[:-1], r"shape \(4,\)"),
        (lambda a: a[:, None], r"shape \(4,\)"),
        (lambda a: a.astype(float), "whole numbers, not of float64"),
        (lambda a: a > 0, "whole numbers"),
        (lambda a: None, "whole numbers"),
        (lambda a: [[1], [1, 2]], "whole numbers"),
        (lambda a: np.append(a[:3], 55), "game 3: .* from 0 to 54, not 55"),
        (lambda a: np.append(a[:3], -64 + a[3]), "game 3: .* from 0 to 54"),
        (lambda a: np.append(a[:3], 2**32 + a[3]), "game 3: .* from 0 to 54"),
        (lambda a: np.append(a[:3], 52), "game 3: pass .* not legal"),
    ],
)
def test_bad_actions_leave_every_game_as_it_was(spoil, cause):
    games, twin = (duwang_v0.batch(4, seed=1, threads=2) for _ in range(2))
    twin.reset()
    actions = games.reset().action_mask.argmax(axis=1)
    with pytest.raises(InputError, match=cause):
        games.step(spoil(actions))
    np.testing.assert_array_equal(games.step(actions).observation, twin.step(actions).observation)


def test_actions_may_be_a_list_or_any_integer_array():
    for convert in (list, lambda a: a.astype(np.uint8), lambda a: a.astype(">i4").repeat(2)[::2]):
        games = duwang_v0.batch(4, seed=1)
        first = games.reset()
        assert (
            games.step(convert(first.action_mask.argmax(axis=1))).observation != first.observation
        ).any()


def test_an_illegal_move_forfeits_only_when_asked():
    strict, lenient = (duwang_v0.batch(2, seed=1, illegal=mode) for mode in ("raise", "forfeit"))
    strict.reset()
    actions = [lenient.reset().action_mask[0].argmax(), 52]
    with pytest.raises(IllegalMoveError):
        strict.step(actions)
    step = lenient.step(actions)
    assert (step.rewards.tolist(), step.terminated.tolist()) == ([[0, 0], [-1, 1]], [False, True])


def test_bad_batches_are_refused():
    for options in [
        {"size": 0},
        {"size": 2.0},
        {"size": 2, "threads": 0},
        {"size": 2, "seed": "a"},
    ]:
        with pytest.raises(InputError, match=list(options)[-1]):
            duwang_v0.batch(**options)
    with pytest.raises(gymnasium.error.ResetNeeded):
        duwang_v0.batch(1).step([0])


def test_the_state_fits_in_256_bytes():
    assert STATE.itemsize <= 256


def test_random_playouts_last_as_long_as_random_play_through_the_batch():
    batch = DuwangBatch(2000, SHORT)
    batch.seed(0)
    batch.deal(batch.rows)
    length = kernels.play_out(batch.states, packed(SHORT), batch.logs) / 2000
    assert batch.over.all()
    games, random = duwang_v0.batch(2000, seed=1, rules=SHORT), np.random.default_rng(0)
    step, running, decisions = games.reset(), np.ones(2000, bool), 0
    while running.any():
        step = games.step(random_actions(step.action_mask, random))
        decisions += running.sum()
        running &= ~(step.terminated | step.truncated)
    assert length == pytest.approx(decisions / 2000, rel=0.05)
