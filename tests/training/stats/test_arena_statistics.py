"""The sequential test and the ratings, against simulations with known answers."""

import itertools

import choix
import numpy as np
import pytest

from duwang_env import load_game
from duwang_training.arena.outcomes import Outcomes
from duwang_training.arena.scoring import score
from duwang_training.stats import sprt as sequential
from duwang_training.stats.intervals import rate
from duwang_training.stats.ratings import ELO, cycles, ratings


def sequential_runs(win_rate, runs, margin, deals):
    """Deals whose two games are linked: a third of them go one way or the other together."""
    random, results = np.random.default_rng(0), []
    p = win_rate
    chances = np.zeros(9)
    chances[[0, 2, 6, 8]] = np.array([(1 - p) ** 2, p * (1 - p), p * (1 - p), p * p]) * 2 / 3
    chances[[0, 8]] += np.array([1 - p, p]) / 3
    for _ in range(runs):
        ways = np.zeros(9, np.int64)
        for block in sequential.growing_blocks(deals, 2048):
            ways += random.multinomial(len(block), chances)
            interval = sequential.anytime_interval(np.sum(np.divmod(np.arange(9), 3), 0) / 4, ways)
            if (verdict := sequential.verdict(interval, margin)) != "undecided":
                break
        results.append((verdict, interval.low <= win_rate <= interval.high))
    verdicts, covered = zip(*results, strict=True)
    return {name: verdicts.count(name) / runs for name in set(verdicts)}, np.mean(covered)


def test_equal_agents_are_rarely_told_apart_however_often_one_looks():
    verdicts, covered = sequential_runs(0.5, runs=300, margin=0.02, deals=50_000)
    assert verdicts["even"] >= 0.95 and covered >= 0.95


def test_a_lead_as_large_as_the_margin_is_found_and_not_called_even():
    verdicts, covered = sequential_runs(0.52, runs=300, margin=0.02, deals=50_000)
    assert verdicts["better"] >= 0.95 and covered >= 0.95 and "worse" not in verdicts


def test_merged_deals_give_the_same_figures_as_the_deals_themselves():
    by_deal = np.random.default_rng(0).choice([0, 0.5, 1], (200, 2), p=[0.3, 0.1, 0.6])
    returns = (2 * by_deal - 1)[:, :, None] * np.array([[1, -1], [-1, 1]])
    merged = Outcomes(returns, by_deal == 0.5, np.ones(200, int)).merged()
    assert len(merged.counts) == 9
    figures = score(load_game(), merged)
    assert vars(figures.win_rate) == pytest.approx(vars(rate(by_deal.mean(axis=1))))
    assert vars(figures.win_rate_as_second) == pytest.approx(vars(rate(by_deal[:, 1])))
    assert figures.truncation_rate.value == pytest.approx((by_deal == 0.5).mean())


PLANTED = np.array([1000, 1150, 700, 1040])
PAIRS = list(itertools.combinations(range(4), 2))


def planted_points(random, deals):
    """Half of the deals give every pair the same luck, as shared deals may."""
    chances = np.array([1 / (1 + 10 ** ((PLANTED[b] - PLANTED[a]) / 400)) for a, b in PAIRS])
    luck = random.random((len(PAIRS), deals, 2))
    luck[:, ::2] = luck[0, ::2]
    return (luck < chances[:, None, None]).sum(axis=2).astype(float)


def test_ratings_agree_with_choix():
    points = planted_points(np.random.default_rng(0), 50)
    table = np.zeros((4, 4))
    for (a, b), won in zip(PAIRS, points.sum(axis=1), strict=True):
        table[a, b], table[b, a] = won + 0.5, 100 - won + 0.5
    theirs = choix.ilsr_pairwise_dense(table, tol=1e-12) * ELO
    ours = [each.value for each in ratings(PAIRS, points, {0: 1000})]
    np.testing.assert_allclose(ours, theirs - theirs[0] + 1000, atol=1e-4)


def test_an_anchor_with_no_say_leaves_the_others_gaps_as_they_are_without_it():
    points = planted_points(np.random.default_rng(0), 50)
    points[1] = 0  # the weakest sweeps the anchor
    among = [(a - 1, b - 1) for a, b in PAIRS[3:]]
    alone = [each.value for each in ratings(among, points[3:], {0: 0})]
    placed = [each.value for each in ratings(PAIRS, points, {0: 1000}, fixed_have_say=False)]
    np.testing.assert_allclose(np.diff(placed[1:]), np.diff(alone), atol=0.01)


@pytest.mark.parametrize("say", [True, False])
def test_ratings_recover_planted_strengths_and_their_intervals_cover_95_percent(say):
    random = np.random.default_rng(0)
    runs = [ratings(PAIRS, planted_points(random, 150), {0: 1000}, say) for _ in range(200)]
    values, lows, highs = np.array([[list(vars(each).values()) for each in run] for run in runs]).T
    np.testing.assert_allclose(values.mean(axis=1), PLANTED, atol=5)
    assert 0.92 < ((lows.T <= PLANTED) & (highs.T >= PLANTED))[:, 1:].mean() < 0.98


def test_a_clean_sweep_has_a_finite_rating_that_is_not_taken_for_certain():
    (winner, _) = ratings([(0, 1)], np.full((1, 50), 2.0), {1: 1000})
    assert 1200 < winner.low < winner.value - 100 < winner.high < 4000


def test_cycles_are_found_and_a_pecking_order_has_none():
    beats = np.triu(np.ones((5, 5), bool), 1)
    assert cycles(beats) == []
    beats[1, 3], beats[3, 1] = False, True
    assert cycles(beats) == [[1, 2, 3]]
    assert cycles(np.roll(np.eye(4, dtype=bool), 1, axis=1)) == [[0, 1, 2, 3]]
