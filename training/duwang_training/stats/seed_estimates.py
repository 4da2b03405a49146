"""Intervals that cover the luck of training as well as that of the deals."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, stdev

from scipy.special import ndtri, stdtrit

from duwang_training.stats.intervals import Estimate

_ALPHA, _POWER = 0.05, 0.8


@dataclass(frozen=True)
class SeedEstimate:
    """A mean over seeds, each of which trained its own agents and played its own deals.

    Student's interval over the seeds covers both kinds of luck. A few seeds can agree by chance,
    so it is never let be narrower than what the deals alone would give.
    """

    value: float
    error: float  # standard error between seeds
    freedom: float
    below: float  # the reach of the 95% interval from the deals alone
    above: float
    least: float = -math.inf
    most: float = math.inf
    may_fall: float = 0.0  # how far more training may yet move it, which widens the interval
    may_rise: float = 0.0
    allowance: float = 0.0  # the 95% reach of an error that all seeds share: imperfect play

    @classmethod
    def over(
        cls, seeds: Sequence[Estimate], least: float = -math.inf, most: float = math.inf
    ) -> "SeedEstimate":
        values, count = [each.value for each in seeds], len(seeds)
        return cls(
            fmean(values),
            stdev(values) / math.sqrt(count) if count > 1 else 0.0,
            max(count - 1, 1),
            math.hypot(*(each.value - each.low for each in seeds)) / count,
            math.hypot(*(each.high - each.value for each in seeds)) / count,
            least,
            most,
        )

    @classmethod
    def within(cls, bounds: Estimate, least: float, most: float) -> "SeedEstimate":
        """A figure that luck has no part in, so that its bounds hold however many are compared."""
        value = bounds.value
        return cls(value, 0, 1, 0, 0, least, most, value - bounds.low, bounds.high - value)

    @classmethod
    def mean(cls, estimates: Sequence["SeedEstimate"]) -> "SeedEstimate":
        """Of independent ones."""
        return cls._sum([each.times(1 / len(estimates)) for each in estimates])

    def times(self, factor: float) -> "SeedEstimate":
        size, turn = abs(factor), 1 if factor > 0 else -1
        below, above = (size * self.below, size * self.above)[::turn]
        least, most = (factor * self.least, factor * self.most)[::turn]
        may_fall, may_rise = (size * self.may_fall, size * self.may_rise)[::turn]
        return SeedEstimate(
            factor * self.value,
            size * self.error,
            self.freedom,
            below,
            above,
            least,
            most,
            may_fall,
            may_rise,
            size * self.allowance,
        )

    def __sub__(self, other: "SeedEstimate") -> "SeedEstimate":
        return self._sum([self, other.times(-1)])

    @classmethod
    def _sum(cls, terms: Sequence["SeedEstimate"]) -> "SeedEstimate":
        """Welch's, which takes them as independent."""
        error = math.hypot(*(each.error for each in terms))
        parts = sum((each.error / error) ** 4 / each.freedom for each in terms if error)
        return cls(
            sum(each.value for each in terms),
            error,
            1 / parts if parts else 1,
            math.hypot(*(each.below for each in terms)),
            math.hypot(*(each.above for each in terms)),
            sum(each.least for each in terms),
            sum(each.most for each in terms),
            sum(each.may_fall for each in terms),
            sum(each.may_rise for each in terms),
            math.hypot(*(each.allowance for each in terms)),
        )

    def _reach(self, dealt: float, quantile: float) -> float:
        stretch = ndtri(quantile) / ndtri(1 - _ALPHA / 2)
        by_luck = max(stdtrit(self.freedom, quantile) * self.error, stretch * dealt)
        return math.hypot(by_luck, stretch * self.allowance)

    def interval(self, comparisons: int = 1) -> Estimate:
        """With Bonferroni's correction, so that this many hold together 95% of the time."""
        quantile = 1 - _ALPHA / 2 / comparisons
        return Estimate(
            self.value,
            max(self.value - self._reach(self.below, quantile) - self.may_fall, self.least),
            min(self.value + self._reach(self.above, quantile) + self.may_rise, self.most),
        )

    def detectable(self, comparisons: int = 1) -> float:
        """The smallest effect that such an interval would exclude 0 for, four times in five.

        If no possible effect would do, it is the width of the figure's whole range.
        """
        dealt = max(self.below, self.above)
        size = self._reach(dealt, 1 - _ALPHA / 2 / comparisons) + self._reach(dealt, _POWER)
        return min(size, self.most - self.least)
