"""Whether a figure has stopped moving as its agents train on."""

import dataclasses
import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

from duwang_training.lab.figures import Unit
from duwang_training.stats.intervals import Estimate
from duwang_training.stats.seed_estimates import SeedEstimate

if TYPE_CHECKING:
    from duwang_training.lab.arms import Arm
    from duwang_training.lab.measured import Measured

GAIN = "further_training.win_rate"  # against the same agents, when they had trained half as long
# A smaller change is not worth more training, however surely it was measured.
_POINTS, _RELATIVE = 0.01, 0.03


@dataclass(frozen=True)
class ConvergenceCurve:
    """One figure over the retraining. `drift` is its latest change if it is `moving`, or else 0."""

    steps: list[int]
    values: list[Estimate | None]
    moving: bool
    drift: float


def drift(
    before: SeedEstimate | None, after: SeedEstimate | None, unit: Unit, comparisons: int = 1
) -> float:
    """The change from one to the other, or 0 if it is small or may be luck."""
    if not (before and after):
        return 0.0
    change = (after - before).interval(comparisons)
    least = _RELATIVE * max(abs(after.value), 1) if math.isinf(unit.most) else _POINTS
    return 0.0 if change.low <= 0 <= change.high or abs(change.value) < least else change.value


def still_gains(win_rate: SeedEstimate | None) -> bool:
    return bool(win_rate and win_rate.interval().low > 0.5 and win_rate.value > 0.5 + _POINTS)


def widened(estimate: SeedEstimate, by: float) -> SeedEstimate:
    return dataclasses.replace(estimate, may_fall=max(-by, 0), may_rise=max(by, 0))


def beyond_luck(effect: SeedEstimate) -> float:
    """Its value if that is clear, shrinking to 0 where the luck of the deals could explain it."""
    noise = max(effect.below, effect.above)
    return math.copysign(math.sqrt(max(effect.value**2 - noise**2, 0)), effect.value)


def with_drift(final: "Measured", arm: "Arm") -> "Measured":
    """Each main figure's path through the rounds, and its interval stretched the way it last went.

    Each round doubles the training. If a figure's error halves with each doubling, what is left of
    it equals the last change. Figures that were found to have settled are not tested again.
    """
    earlier = {steps: each for steps, each in arm.rounds if steps < arm.plan.steps}
    if not earlier:
        return final
    last_round, settled = earlier[max(earlier)], len(earlier) < len(arm.rounds)
    names = [each for each in final.estimates if each in last_round.units]
    main, estimates, paths = final.main_figures(), dict(final.estimates), {}
    for name in names:
        before, after, moved = last_round.estimates[name], estimates[name], 0.0
        if before and after and not settled and not name.startswith(GAIN):
            moved = drift(before, after, final.units[name], len(main))
            after = estimates[name] = widened(after, moved or beyond_luck(after - before))
        if name in main:
            values = [
                *(each.figures.get(name) for each in earlier.values()),
                after.interval() if after else None,
            ]
            paths[name] = ConvergenceCurve([*earlier, arm.plan.steps], values, bool(moved), moved)
    paths = {name: paths[name] for name in main if name in paths}
    return dataclasses.replace(final, estimates=estimates, paths=paths)
