"""Where a chart's marks go. The template draws them as SVG.

Places across are percentages, so a chart fits any screen while its text keeps its size.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from duwang_training.stats.intervals import Estimate

_MOST_LABELS = 12  # along the foot of a line chart


class Scale(NamedTuple):
    least: float
    most: float

    def percent(self, value: float) -> float:
        return round(100 * (value - self.least) / (self.most - self.least or 1), 2)


@dataclass(frozen=True)
class Bar:
    label: str
    estimate: Estimate | None
    text: str  # the figure in words
    pale: bool = False  # it is only there to compare with


@dataclass(frozen=True)
class Bars:
    """Bars on one scale. Each begins at zero, so more of a thing is always a longer bar."""

    bars: Sequence[Bar]
    title: str = ""
    marks: Sequence[float] = ()  # dashed lines, such as an even chance or the ends of a goal

    def scale(self) -> Scale:
        found = [each.estimate for each in self.bars if each.estimate]
        ends = [0, *self.marks, *(end for each in found for end in (each.low, each.high))]
        return Scale(1.02 * min(ends), 1.02 * max(ends))


@dataclass(frozen=True)
class Lines:
    """Each series has a figure, or None, at each of the places along the foot."""

    places: Sequence[str]
    series: Mapping[str, Sequence[Estimate | None]]
    unit: str
    along: str = ""  # what the places are

    def ticks(self) -> dict[float, str]:
        """Round values that enclose every interval, with their labels."""
        found = [each for series in self.series.values() for each in series if each]
        least = min([0, *(each.low for each in found)])
        most = max((each.high for each in found), default=0)
        if most <= least:
            most = least + 1
        power = 10 ** math.floor(math.log10((most - least) / 5))
        step = next(power * each for each in (1, 2, 5, 10) if 6 * power * each >= most - least)
        steps = range(math.floor(least / step), math.ceil(most / step) + 1)
        scale, sign = {"share": (100, "%"), "points": (100, "")}.get(self.unit, (1, ""))
        return {n * step: f"{scale * n * step:g}{sign}" for n in steps}

    def scale(self) -> Scale:
        return Scale(min(self.ticks()), max(self.ticks()))

    def across(self, place: int, series: int | None = None) -> float:
        """Series are nudged apart, so that their intervals do not hide one another."""
        nudge = 0 if series is None else ((series + 0.5) / len(self.series) - 0.5) / 4
        return round(12 + 88 * (place + 0.5 + nudge) / len(self.places), 2)

    def labelled(self) -> Iterator[tuple[float, str]]:
        for place in range(0, len(self.places), math.ceil(len(self.places) / _MOST_LABELS)):
            yield self.across(place), self.places[place]


@dataclass(frozen=True)
class Chart:
    name: str  # of its file in plots/
    caption: str
    drawing: Sequence[Bars] | Lines
