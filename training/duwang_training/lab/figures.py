"""Figures with their units, and how they are written."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from duwang_training.arena.scoring import TRUNCATION_LIMIT
from duwang_training.stats.intervals import Estimate

Figures = dict[str, Estimate | None]  # None where the thing measured never arose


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
    """A table in a report, with any chart. Its texts are `sections.KEY.title` and `.text`.

    A column is a figure's name with {row} in it, or else a number, text or `Phrase` by row. Its
    heading is `sections.KEY.COLUMN` or `columns.COLUMN`, and a row's note `sections.KEY.notes.ROW`.
    """

    key: str
    rows: Sequence[str]
    columns: Mapping[str, str | Mapping[str, object]]
    chart: Literal["bars", "lines"] | None = None  # of the first figure of each row, or of all
    values: Mapping[str, object] = field(default_factory=dict)  # for its texts
    ranked: bool = False  # whether the rows go by their first figure, the highest first
    even: float | None = None  # where a line crosses the bars
    lead: bool = False  # whether its chart opens the report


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


def ends_by_the_clock(figures: Mapping[str, Estimate | None]) -> bool:
    """Whether every game is cut off and still has a result, as in one of a fixed length."""
    cut_off, drawn = figures.get("truncation_rate"), figures.get("no_winner")
    has_results = drawn.value < 1 if drawn else "no_winner" in figures  # a team has no winner
    return bool(cut_off and cut_off.value == 1 and has_results)


def stalls(figures: Mapping[str, Estimate | None], cost: str | None = None) -> bool:
    """Whether too many games reach the turn limit, in self-play or in a restricted match.

    Given the name of a `cost`, its own is the only restricted match that counts.
    """
    restricted = "truncated" + (cost or "").removeprefix("cost")
    return not ends_by_the_clock(figures) and any(
        rate and rate.value > TRUNCATION_LIMIT
        for name, rate in figures.items()
        if name == "truncation_rate" or name.startswith(restricted)
    )
