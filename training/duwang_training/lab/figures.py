"""Figures with their units, and how they are written."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from duwang_training.arena.scoring import TRUNCATION_LIMIT
from duwang_training.stats.intervals import Estimate


class Unit(NamedTuple):
    """How a figure is written, and the range in which it must lie."""

    name: str
    least: float
    most: float


SHARE = Unit("share", 0.0, 1.0)
POINTS = Unit("points", -1.0, 1.0)  # a difference between two win rates
COST = Unit("points", -0.5, 0.5)  # a win rate's distance from 50%
NUMBER = Unit("number", 0.0, math.inf)
RATING = Unit("number", -math.inf, math.inf)


class Figure(NamedTuple):
    unit: Unit
    estimate: Estimate | None  # None if the thing measured never arose


class Metric(NamedTuple):
    """One of the few figures that sum a game up, for sweeps and goals."""

    figure: str
    unit: Unit = SHARE


@dataclass(frozen=True)
class Section:
    """A game's own table in a report. Its texts are `sections.KEY.title` and `.text`."""

    key: str
    rows: Sequence[str]
    columns: Mapping[str, str]  # by the key of its heading: a figure's name, with {row} in it
    chart: Literal["bars", "lines"] | None = None  # of the first column, or of all


def figures_in(unit: Unit, tree: Mapping[str, object], path: str = "") -> dict[str, Figure]:
    """The estimates in nested mappings, under dotted names."""
    found: dict[str, Figure] = {}
    for key, branch in tree.items():
        name = f"{path}.{key}".lstrip(".").replace(" ", "_")
        if isinstance(branch, Mapping):
            found |= figures_in(unit, branch, name)
        else:
            assert branch is None or isinstance(branch, Estimate)
            found[name] = Figure(unit, branch)
    return found


def stalls(figures: Mapping[str, Estimate | None], cost: str | None = None) -> bool:
    """Whether too many games reach the turn limit, in self-play or in a restricted match.

    Given the name of a `cost`, its own is the only restricted match that counts.
    """
    restricted = "truncated" + (cost or "").removeprefix("cost")
    return any(
        rate and rate.value > TRUNCATION_LIMIT
        for name, rate in figures.items()
        if name == "truncation_rate" or name.startswith(restricted)
    )


def written(estimate: Estimate | None, unit: Unit, *, change: bool = False) -> str:
    if estimate is None:
        return "never arose"
    if unit == SHARE and not change:
        return estimate.percent()
    plain = unit.name == "number"
    scale, suffix = (1, "") if plain else (100, " points")
    sign, style = "+" * change, f".{2 if plain and abs(estimate.value) < 10 else 1}f"
    value, low, high = (scale * each for each in (estimate.value, estimate.low, estimate.high))
    # An end that rounds to zero keeps its sign, which says whether zero is inside.
    return f"{value:{sign}z{style}}{suffix} ({low:{sign}{style}} to {high:{sign}{style}})"
