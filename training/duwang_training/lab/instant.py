"""Figures from an agent that is told the rules, with no retraining.

They differ from retrained agents' by more than the luck of the deals. That error was measured over
many variants, and is part of every interval.
"""

import dataclasses
import math
from collections.abc import Callable

from duwang_training.jobs.job import Job
from duwang_training.lab import matches
from duwang_training.lab.arms import Arm
from duwang_training.lab.figures import NUMBER, SHARE, Unit
from duwang_training.lab.measured import Measured
from duwang_training.stats.seed_estimates import SeedEstimate

_PILOT_GAMES = 24

# An error is measured on a scale where it is about the same for small figures as for large ones.
_SCALES: dict[Unit, tuple[Callable[[float], float], Callable[[float], float]]] = {
    SHARE: (
        lambda share: math.asin(math.sqrt(share)),
        lambda angle: math.sin(min(max(angle, 0), math.pi / 2)) ** 2,
    ),
    NUMBER: (math.asinh, math.sinh),
}


def scaled(value: float, unit: Unit) -> float:
    return _SCALES.get(unit, (float, float))[0](value)


def _widened(estimate: SeedEstimate, unit: Unit, reach: float) -> SeedEstimate:
    value, back = estimate.value, _SCALES.get(unit, (float, float))[1]
    return dataclasses.replace(
        estimate,
        below=math.hypot(estimate.below, value - back(scaled(value, unit) - reach)),
        above=math.hypot(estimate.above, back(scaled(value, unit) + reach) - value),
    )


def with_error(found: Measured) -> Measured:
    """The figures whose error is known, with that error in their intervals."""
    reaches = found.lab.instant_errors
    of_any_cost = max(each for name, each in reaches.items() if name.startswith("cost."))
    by_kind = {"cost": of_any_cost, "truncated": reaches["truncation_rate"]}
    by_kind["matchup"] = reaches["first_player_win_rate"]
    estimates = {
        name: each and _widened(each, found.units[name], reach)
        for name, each in found.by_deals_alone().estimates.items()
        if (reach := reaches.get(name, by_kind.get(name.partition(".")[0]))) is not None
    }
    units = {name: found.units[name] for name in estimates}
    return dataclasses.replace(found, estimates=estimates, units=units)


def pilot(arm: Arm) -> list[Job]:
    """A few games, to find out how long one is."""
    return matches.self_play(arm, _PILOT_GAMES, "pilot")
