"""Figures with their units, and how they are written."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Annotated, Any, NamedTuple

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

Number = Annotated[Estimate, NUMBER]


class Figure(NamedTuple):
    unit: Unit
    estimate: Estimate | None  # None if the thing measured never arose


class Metric(NamedTuple):
    """One of the few figures that sum a game up, for sweeps and goals."""

    figure: str
    label: str
    unit: Unit = SHARE


def figures_in(unit: Unit, tree: Any, path: str = "") -> dict[str, Figure]:
    """The estimates in nested mappings and dataclasses, under dotted names.

    They are in `unit`, except under a field that is annotated with another, as `Number` is.
    """
    if tree is None or isinstance(tree, Estimate):
        return {path.lstrip(".").replace(" ", "_"): Figure(unit, tree)}
    branches = []
    if isinstance(tree, Mapping):
        branches = [(name, unit, branch) for name, branch in tree.items()]
    elif dataclasses.is_dataclass(tree):
        branches = [
            (each.name, getattr(each.type, "__metadata__", [unit])[0], getattr(tree, each.name))
            for each in dataclasses.fields(tree)
        ]
    found: dict[str, Figure] = {}
    for name, own_unit, branch in branches:
        found |= figures_in(own_unit, branch, f"{path}.{name}")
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
