"""Estimates with 95% intervals. The unit of chance is a deal, not a game or a decision."""

import math
from dataclasses import astuple, dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit


@dataclass(frozen=True)
class Estimate:
    """A figure, `value`, and the ends of its 95% interval, `low` and `high`.

    Example:
        >>> Estimate(0.5, 0.4, 0.6).percent()
        '50.0% (40.0% to 60.0%)'
    """

    value: float
    low: float
    high: float

    def percent(self) -> str:
        style = self._percent_style()
        return f"{self.value:{style}} ({self.low:{style}} to {self.high:{style}})"

    def _percent_style(self) -> str:
        """Rare is not never, so a small share gets another digit."""
        return ".2%" if 0 < self.value < 0.001 else ".1%"

    def number(self, digits: int = 1) -> str:
        return f"{self.value:.{digits}f} ({self.low:.{digits}f} to {self.high:.{digits}f})"


class _Ratio(NamedTuple):
    value: float
    variance: float
    deals: float  # those with anything to count
    telling: float  # about how many of them carry the variance
    t: float


def _ratio(tops: ArrayLike, bottoms: ArrayLike, repeats: ArrayLike) -> _Ratio:
    top, bottom, repeat = np.broadcast_arrays(
        *(np.asarray(x, float) for x in (tops, bottoms, repeats))
    )
    deals = float(repeat[bottom != 0].sum())
    if not deals:
        raise ZeroDivisionError("no deal has anything to count")
    total, freedom = (repeat * bottom).sum(), max(deals - 1, 1)
    value = float((repeat * top).sum() / total)
    parts = np.square((top - value * bottom) / total) * deals / freedom
    variance = float((repeat * parts).sum())
    telling = variance**2 / float((repeat * parts**2).sum()) if variance > 1e-18 else 0
    return _Ratio(value, variance, deals, telling, float(stdtrit(freedom, 0.975)))


def rate(successes: ArrayLike, trials: ArrayLike = 1, repeats: ArrayLike = 1) -> Estimate:
    """A share, from each deal's successes and trials. `repeats` counts deals that went alike.

    It is Wilson's interval at the sample size that would give the variance seen between deals.
    Where few deals carry that variance, the size is drawn towards one trial a deal.
    """
    share, variance, size, telling, t = _ratio(successes, trials, repeats)
    if telling:
        size = (telling + 1) / (telling * variance / (share * (1 - share)) + 1 / size)
    pull = t * t / size
    centre = (share + pull / 2) / (1 + pull)
    reach = t * np.sqrt(share * (1 - share) / size + pull / (4 * size)) / (1 + pull)
    low, high = np.clip([centre - reach, centre + reach], 0, 1).tolist()
    return Estimate(share, min(low, share), max(high, share))


def mean(totals: ArrayLike, counts: ArrayLike = 1, step: float | None = None) -> Estimate:
    """An average, from each deal's total and count.

    It is Student's interval, stretched towards the longer tail: as in Wilson's, the variance is
    taken to grow as the mean moves that way. Whole numbers are stretched at least as a Poisson
    count would be, so that a few deals which happen to agree are not taken for certainty. A `step`
    does the same for any numbers: it is the size of an event that the run may not have seen.
    """
    value, variance, _, _, t = _ratio(totals, counts, 1)
    top, bottom = np.broadcast_arrays(np.asarray(totals, float), counts)
    errors = (top - value * bottom) / bottom.sum()
    skew = float((errors**3).sum() / variance) if variance > 1e-18 else 0
    least = float(((top == top.round()).all() if step is None else step) / bottom.sum())
    pulls = (t * max(side * skew, least) for side in (-1, 1))
    below, above = (pull + math.hypot(pull, t * variance**0.5) for pull in pulls)
    return Estimate(value, value - below, value + above)


def bounded_mean(values: np.ndarray, low: float, high: float, repeats: ArrayLike = 1) -> Estimate:
    """An average of one value a deal, each between `low` and `high`, with `rate`'s interval."""
    share = rate((values - low) / (high - low or 1), repeats=repeats)
    return Estimate(*(float(low + (high - low) * each) for each in astuple(share)))


def contrast(
    first: np.ndarray, second: np.ndarray, trials: int
) -> tuple[Estimate, Estimate | None]:
    """The difference and the ratio of two shares, from each deal's successes under both.

    It joins the shares' own intervals by their correlation (MOVER), so that a few deals which
    happen to agree cannot give a narrow one. There is no ratio if the second never succeeds.
    """
    ours, theirs = rate(first, trials), rate(second, trials)
    spread, deals = np.cov(first, second), np.size(first)
    scale = (spread[0, 0] * spread[1, 1]) ** 0.5
    linked = spread[0, 1] / scale * max(deals - 4, 0) / deals if scale else 0  # doubted when few

    def reach(one: float, other: float) -> float:
        return math.sqrt(one**2 + other**2 - 2 * linked * one * other)

    def gap(a: Estimate, b: Estimate) -> Estimate:
        below, above = (
            reach(a.value - a.low, b.high - b.value),
            reach(a.high - a.value, b.value - b.low),
        )
        return Estimate(a.value - b.value, a.value - b.value - below, a.value - b.value + above)

    if not (ours.value and theirs.value):
        return gap(ours, theirs), Estimate(0, 0, ours.high / theirs.low) if theirs.value else None
    logs = gap(*(Estimate(*map(math.log, astuple(each))) for each in (ours, theirs)))
    return gap(ours, theirs), Estimate(*map(math.exp, astuple(logs)))
