"""A quick sample of the simulations behind the table in docs/arena.md."""

import itertools
import tracemalloc

import numpy as np
import pytest

from duwang_env.duwang_v0 import Rules
from duwang_training import match
from duwang_training.stats.intervals import mean
from duwang_training.stats.ratings import ratings
from simulations import SCENES, coverage, sizes


@pytest.mark.parametrize("name", SCENES)
def test_every_interval_covers_at_small_sizes(name):
    scenes, least_few_and_dozens = SCENES[name], [sizes(name)[n] for n in (0, 2, 3)]
    shares = [
        coverage(scene, size, 120 // len(scenes)).mean()
        for scene in scenes
        for size in least_few_and_dozens
    ]
    assert np.nanmean(shares) > 0.935


def test_a_rare_exception_is_allowed_for_though_it_was_not_seen():
    estimate = mean(np.full(30, 50))
    assert 49.5 < estimate.low < 49.9 and 50.1 < estimate.high < 50.5


@pytest.mark.parametrize(("agents", "deals"), [(200, 100), (2, 4_000_000)])
def test_ratings_need_little_memory_beside_their_input(agents, deals):
    pairs = list(itertools.combinations(range(agents), 2))
    points = np.random.default_rng(0).binomial(2, 0.5, (len(pairs), deals)).astype(float)
    tracemalloc.start()
    try:
        found = ratings(pairs, points, {0: 1000})
        assert tracemalloc.get_traced_memory()[1] < 80e6
    finally:
        tracemalloc.stop()
    error = 400 / np.log(10) * np.sqrt(4 / (2 * deals) * 2 / agents)  # of equal agents' gap
    assert found[1].high - found[1].low == pytest.approx(2 * 1.96 * error, rel=0.2)


def test_a_few_deals_with_luck_cut_out_rule_nothing_out():
    free = match("novice", "random", games=8, cut_luck=True, rules={"start_hp": 1}).luck_free
    assert free.win_rate.low <= 0 and free.win_rate.high >= 1


class OneStream:
    def reset(self, rules, seed):
        self.random = np.random.default_rng(seed)

    def act(self, observations, masks, game_ids):
        return ((1 + self.random.random(masks.shape)) * masks).argmax(axis=1)


@pytest.mark.parametrize("runs", [10, pytest.param(200, marks=pytest.mark.slow)])
def test_equal_agents_with_one_random_stream_are_seldom_told_apart(runs):
    test = {"sprt": True, "games": 2000, "trust": True, "rules": Rules(start_hp=1, max_turns=4)}
    verdicts = [match(OneStream(), OneStream(), seed=n, **test).sprt.verdict for n in range(runs)]
    assert verdicts.count("better") + verdicts.count("worse") <= max(0.05 * runs, 1)
