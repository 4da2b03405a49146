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


def _ratio(tops: ArrayLike, bottoms: ArrayLike) -> tuple[float, np.ndarray, float]:
    """The ratio of two sums, each deal's part of its variance, and the t quantile."""
    top, bottom = np.broadcast_arrays(np.asarray(tops, float), np.asarray(bottoms, float))
    top, bottom = top[bottom != 0], bottom[bottom != 0]
    if not len(bottom):
        raise ZeroDivisionError("no deal has anything to count")
    value, freedom = top.sum() / bottom.sum(), max(len(top) - 1, 1)
    parts = np.square((top - value * bottom) / bottom.sum()) * len(top) / freedom
    return float(value), parts, float(stdtrit(freedom, 0.975))


def rate(successes: ArrayLike, trials: ArrayLike = 1) -> Estimate:
    """A share, from each deal's successes and trials.

    It is Wilson's interval at the sample size that would give the variance seen between deals.
    Where few deals carry that variance, the size is drawn towards one trial a deal.
    """
    share, parts, t = _ratio(successes, trials)
    size = float(len(parts))
    if (variance := parts.sum()) > 1e-18:
        telling = variance**2 / np.square(parts).sum()
        size = (telling + 1) / (telling * variance / (share * (1 - share)) + 1 / size)
    pull = t * t / size
    centre = (share + pull / 2) / (1 + pull)
    reach = t * np.sqrt(share * (1 - share) / size + pull / (4 * size)) / (1 + pull)
    low, high = np.clip([centre - reach, centre + reach], 0, 1).tolist()
    return Estimate(share, min(low, share), max(high, share))


def mean(totals: ArrayLike, counts: ArrayLike = 1) -> Estimate:
    """An average, from each deal's total and count, with Student's interval."""
    value, parts, t = _ratio(totals, counts)
    reach = t * float(parts.sum()) ** 0.5
    return Estimate(value, value - reach, value + reach)
