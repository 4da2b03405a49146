"""Intervals over training seeds, by simulation with known answers."""

import numpy as np
import pytest

from duwang_training.stats.intervals import Estimate
from duwang_training.stats.seed_estimates import SeedEstimate

TRIALS, DEAL_ERROR = 1500, 0.01


def study(random, truth, seed_error, seeds=5):
    values = truth + random.normal(0, np.hypot(seed_error, DEAL_ERROR), seeds)
    reach = 1.96 * DEAL_ERROR
    return SeedEstimate.over([Estimate(value, value - reach, value + reach) for value in values])


def holds(interval, truth):
    return interval.low <= truth <= interval.high


@pytest.mark.parametrize("seed_error", [0, 0.01, 0.1])
def test_intervals_cover_the_luck_of_training(seed_error):
    random = np.random.default_rng(0)
    covered = [holds(study(random, 0.3, seed_error).interval(), 0.3) for _ in range(TRIALS)]
    assert 0.935 < np.mean(covered) < 0.995


def test_corrected_differences_between_equal_arms_all_hold_together():
    random = np.random.default_rng(1)
    families = [
        [study(random, 0, 0.05) - study(random, 0, 0.03) for _ in range(8)] for _ in range(300)
    ]
    corrected, plain = (
        np.mean([all(holds(each.interval(count), 0) for each in family) for family in families])
        for count in (8, 1)
    )
    assert corrected > 0.93 and plain < 0.8


def test_an_effect_of_the_detectable_size_is_found_about_four_times_in_five():
    random = np.random.default_rng(2)
    size = np.sqrt(np.mean([study(random, 0, 0.05).detectable(4) ** 2 for _ in range(TRIALS)]))
    found = [study(random, size, 0.05).interval(4).low > 0 for _ in range(TRIALS)]
    assert np.mean(found) == pytest.approx(0.8, abs=0.06)


def test_a_mean_of_four_has_half_their_error_and_an_allowance_adds_to_luck():
    one = SeedEstimate(0.4, 0.0, 4, 0.03, 0.03, 0, 1, may_rise=0.02, allowance=0.04)
    assert vars(one.interval()) == pytest.approx({"value": 0.4, "low": 0.35, "high": 0.47})
    found = SeedEstimate.mean([one] * 4).interval()
    assert vars(found) == pytest.approx({"value": 0.4, "low": 0.375, "high": 0.445})
    assert one.times(-1).interval().low == pytest.approx(-0.47)
