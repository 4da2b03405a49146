"""Intervals against simulations with known answers."""

import numpy as np
import pytest
from scipy import stats

from duwang_training.reports.words import Words
from duwang_training.stats.intervals import Estimate, contrast, mean, rate


def coverage(estimate_from, truth):
    random = np.random.default_rng(0)
    estimates = [estimate_from(random) for _ in range(2000)]
    return np.mean([estimate.low <= truth <= estimate.high for estimate in estimates])


@pytest.mark.parametrize(("truth", "deals"), [(0.5, 30), (0.6, 500), (0.98, 200)])
@pytest.mark.parametrize("linked", [0, 0.8])
def test_win_rates_cover_95_percent_even_when_a_deals_two_games_are_linked(truth, deals, linked):
    def estimate(random):
        first, second = random.random((2, deals)) < truth
        return rate((first * 1.0 + np.where(random.random(deals) < linked, first, second)) / 2)

    assert 0.935 < coverage(estimate, truth) < 0.985


def test_shares_of_decisions_allow_for_games_that_differ():
    def estimate(random):
        trials = random.poisson(12, 200)
        return rate(random.binomial(trials, random.beta(1, 3, 200)), trials)

    assert 0.935 < coverage(estimate, 0.25) < 0.965


def test_a_mean_is_about_students_where_that_is_right():
    values = np.random.default_rng(0).normal(size=500)
    estimate, (low, high) = mean(values), stats.ttest_1samp(values, 0).confidence_interval()
    assert estimate.low <= low + 1e-12 and high <= estimate.high + 1e-12
    assert estimate.high - estimate.low < 1.02 * (high - low)


@pytest.mark.parametrize("score", [0, 0.5, 1])
def test_an_unvarying_result_is_not_taken_for_certainty(score):
    estimate = rate(np.full(50, score))
    assert estimate.low <= score <= estimate.high and estimate.high - estimate.low > 0.05


def test_an_interval_that_barely_holds_zero_is_not_written_as_clear_of_it():
    barely = Estimate(0.01, -0.0002, 0.0202)
    assert Words().figure(barely, "points", change=True) == "+1.0 points (-0.0 to +2.0)"
    assert "(-0.0 to 2.0)" in Words().figure(barely, "points") and "(-0.0 to" in barely.number()


@pytest.mark.parametrize("deals", [2, 10, 100])
@pytest.mark.parametrize(("ours", "theirs", "linked"), [(0.9, 0.3, 0), (0.4, 0.3, 0.8)])
def test_a_lead_and_a_ratio_cover_95_percent(deals, ours, theirs, linked):
    random, covered = np.random.default_rng(0), []
    for _ in range(400):
        first, second = random.random((2, deals, 3))
        second = np.where(random.random((deals, 1)) < linked, first, second)
        lead, ratio = contrast((first < ours).sum(1), (second < theirs).sum(1), 3)
        held = ratio is None or ratio.low <= ours / theirs <= ratio.high
        covered.append((lead.low <= ours - theirs <= lead.high, held))
    shares = np.mean(covered, axis=0)
    assert (shares > 0.925).all() and (deals < 100 or (shares < 0.99).all())


def test_two_deals_that_agree_give_no_certain_lead():
    lead, ratio = contrast(np.array([3, 3]), np.array([1, 1]), 3)
    assert lead.low < 0 and ratio.low < 1 < ratio.value
