"""Estimates with 95% intervals. The unit of chance is a deal, not a game or a decision."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float

    def percent(self) -> str:
        return f"{self.value:.1%} ({self.low:.1%} to {self.high:.1%})"

    def number(self, digits: int = 1) -> str:
        return f"{self.value:.{digits}f} ({self.low:.{digits}f} to {self.high:.{digits}f})"


def _ratio(tops: ArrayLike, bottoms: ArrayLike) -> tuple[float, float, float, int]:
    """The ratio of two sums, its variance over deals, the t quantile and the deals that count."""
    top, bottom = np.broadcast_arrays(np.asarray(tops, float), np.asarray(bottoms, float))
    deals = np.count_nonzero(bottom)
    if not deals:
        raise ZeroDivisionError("no deal has anything to count")
    value = top.sum() / bottom.sum()
    freedom = max(deals - 1, 1)
    variance = np.square(top - value * bottom).sum() / bottom.sum() ** 2 * deals / freedom
    return float(value), float(variance), float(stdtrit(freedom, 0.975)), int(deals)


def rate(successes: ArrayLike, trials: ArrayLike = 1) -> Estimate:
    """A share, from each deal's successes and trials.

    It is Wilson's interval at the sample size that would give the variance seen between
    deals. With no variance to go by, each deal counts as a single trial.
    """
    share, variance, t, deals = _ratio(successes, trials)
    size = share * (1 - share) / variance if variance > 1e-18 else deals
    pull = t * t / size
    centre = (share + pull / 2) / (1 + pull)
    reach = t * np.sqrt(share * (1 - share) / size + pull / (4 * size)) / (1 + pull)
    low, high = np.clip([centre - reach, centre + reach], 0, 1).tolist()
    return Estimate(share, min(low, share), max(high, share))


def mean(totals: ArrayLike, counts: ArrayLike = 1) -> Estimate:
    """An average, from each deal's total and count, with Student's interval."""
    value, variance, t, _ = _ratio(totals, counts)
    return Estimate(value, value - t * variance**0.5, value + t * variance**0.5)
