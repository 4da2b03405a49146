import numpy as np
import pytest
from hypothesis import given, settings

from duwang_agents import load
from duwang_env.duwang_v0 import Rules
from duwang_training import match
from duwang_training.arena.schedule import blocks
from hands import position
from helpers import FIXTURES, as_batch, play_block, rule_sets, seeds

UNTRAINED = f"{FIXTURES / 'checkpoint-1.safetensors'}"


@pytest.mark.slow
def test_rollout_search_beats_the_heuristic_that_it_rolls_out():
    assert match("search@200", "heuristic", games=120).win_rate.low > 0.5


def test_search_makes_a_weak_guide_stronger():
    result = match(f"{UNTRAINED}+search@32", UNTRAINED, games=40, rules=Rules(start_hp=6))
    assert result.win_rate.low > 0.5


@settings(max_examples=10)
@given(rule_sets, seeds)
def test_search_plays_legally_under_any_rules(rules, seed):
    rules = Rules(**vars(rules) | {"max_turns": min(rules.max_turns, 3)})
    result = match("search@8", f"{UNTRAINED}+search@8", games=4, rules=rules, seed=seed)
    assert [conduct.first_cause for conduct in result.conduct] == [None, None]


def test_search_does_not_depend_on_how_games_are_batched():
    def played(size):
        agents = [load("search@16"), load("heuristic")]
        return np.vstack(
            [play_block(agents, Rules(start_hp=8), 0, each) for each in blocks(8, size)]
        )

    np.testing.assert_array_equal(played(3), played(8))


@pytest.mark.parametrize("name", ["search@50", "champion+search@50"])
def test_search_keeps_to_a_narrowed_mask(name):
    game = position("S3 H4 C9 D9", "", hp=(20, 2))
    observation, mask = as_batch(game)
    agent = load(name)
    agent.reset(game.rules, 0)
    for _ in range(4):
        action = agent.act(observation, mask)[0]
        assert mask[0, action]
        mask[0, action] = 0
