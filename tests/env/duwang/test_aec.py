import warnings
from xml.etree import ElementTree

import gymnasium
import numpy as np
import pettingzoo
import pytest
from pettingzoo import test as official
from pettingzoo.test.state_test import test_state as check_state
from pettingzoo.test.state_test import test_state_space as check_state_space

from duwang_env import InputError, duwang_v0
from duwang_env.duwang_v0 import Rules
from helpers import field

POSITION = {"hands": [["S4", "H5", "DA", "CK", "SJ"], ["D9", "HQ"]]}


@pytest.mark.parametrize("rules", [None, Rules(max_turns=2), Rules(start_hp=99, hand_limit=26)])
def test_pettingzoos_own_checks_pass_with_no_warning(rules):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        official.api_test(duwang_v0.env(rules=rules), num_cycles=500)
        official.seed_test(lambda: duwang_v0.env(rules=rules))
        official.render_test(lambda **options: duwang_v0.env(rules=rules, **options))
        check_state_space(duwang_v0.env(rules=rules))
        check_state(duwang_v0.env(rules=rules, illegal="forfeit"), 10)


def test_it_is_registered_and_starts_from_a_position():
    env = pettingzoo.make("aec", "duwang/duwang-v0", rules=Rules(potion_heal=3))
    env.reset(seed=1, options={"position": POSITION, "draws": ["S9"]})
    env.step(12)
    env.step(52)
    env.step(52)
    record = env.unwrapped.record()
    assert (record["rules"], record["draws"]) == ({"potion_heal": 3}, ["S9"])
    assert duwang_v0.replay(record).game.view("referee") == env.game.view("referee")


def test_the_state_holds_both_hands():
    env = duwang_v0.env()
    env.reset(options={"position": POSITION})
    assert field(env.state().reshape(2, -1), "hand").sum(axis=1).tolist() == [5, 2]


def test_a_bad_reset_leaves_the_game_as_it_was():
    env = duwang_v0.env()
    env.reset(seed=1)
    before = env.record()
    with pytest.raises(InputError, match="more than once"):
        env.reset(seed=2, options={"position": {"hands": [["S4"], ["S4"]]}})
    assert env.record() == before


@pytest.mark.parametrize(
    "call", [lambda e: e.step(0), lambda e: e.last(), lambda e: e.agent_iter(), lambda e: e.state()]
)
def test_use_before_reset_says_so(call):
    with pytest.raises(gymnasium.error.ResetNeeded):
        call(duwang_v0.env())


@pytest.mark.parametrize("option", ["render_mode", "viewer", "illegal", "rules"])
def test_a_bad_option_names_itself(option):
    with pytest.raises(InputError, match=option):
        duwang_v0.env(**{option: "nonsense"})


def started(position=POSITION, **options):
    env = duwang_v0.env(**options)
    env.reset(seed=0, options={"position": position})
    return env


@pytest.mark.parametrize(
    ("viewer", "shown"), [(0, {"S4"}), (1, {"D9"}), ("spectator", set()), ("referee", {"S4", "D9"})]
)
def test_text_shows_only_the_viewers_cards(viewer, shown):
    env = started(render_mode="ansi", viewer=viewer)
    env.step(12)  # S4, face down
    assert {card for card in ("S4", "D9") if card in env.render()} == shown


def test_pictures_show_the_viewers_hand_and_not_the_other():
    other = {"hands": [POSITION["hands"][0], ["C3", "S10"]]}
    for viewer, alike in [(0, True), (1, False)]:
        pair = [started(each, render_mode="rgb_array", viewer=viewer) for each in (POSITION, other)]
        assert np.array_equal(*(env.render() for env in pair)) == alike
        assert (pair[0]._repr_svg_() == pair[1]._repr_svg_()) == alike
    assert ElementTree.fromstring(pair[0]._repr_svg_()).tag.endswith("svg")


def test_human_mode_prints_after_every_move(capsys):
    started(render_mode="human").step(12)
    assert capsys.readouterr().out.count("Turn 1") == 2


@pytest.mark.parametrize("make", [duwang_v0.env, lambda: gymnasium.make("duwang_env:Duwang-v0")])
def test_an_unknown_option_of_reset_is_an_error(make):
    with pytest.raises(InputError, match="'positon'; the nearest known one is 'position'"):
        make().reset(options={"positon": POSITION})
    with pytest.raises(InputError, match="unknown option of reset 'options'"):
        make().reset(options={"options": {"position": POSITION}})
