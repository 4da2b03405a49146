"""Who moves, and what each player is told, in the AEC environment."""

import gymnasium
import numpy as np
import pytest

from duwang_env import IllegalMoveError, duwang_v0
from duwang_env.duwang_v0 import Rules

NAME = "duwang_env:Duwang-v0"


def test_one_player_often_decides_several_times_in_a_row():
    env = duwang_v0.env()
    env.reset(options={"position": {"hands": [["S4", "H5", "D6", "SK", "HK"], []]}})
    for action in (12, 17, 22):
        assert env.agent_selection == "player_0"
        env.step(action)
    assert env.game.view("spectator").hp == (20, 17)


def test_rewards_agree_and_both_dead_steps_tell_who_won():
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


def test_nothing_a_player_gets_depends_on_the_other_hand():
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


def test_an_illegal_move_raises_and_changes_nothing_unless_forfeit_is_asked_for():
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
