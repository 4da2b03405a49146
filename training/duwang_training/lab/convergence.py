"""Whether a figure has stopped moving as its agents train on."""

import dataclasses
import math
from dataclasses import dataclass

from duwang_training.lab.figures import Unit
from duwang_training.stats.intervals import Estimate
from duwang_training.stats.seed_estimates import SeedEstimate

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


def drift(before: SeedEstimate | None, after: SeedEstimate | None, unit: Unit) -> float:
    """The change from one to the other, or 0 if it is small or may be luck."""
    if not (before and after):
        return 0.0
    change = (after - before).interval()
    least = _RELATIVE * max(abs(after.value), 1) if math.isinf(unit.most) else _POINTS
    return 0.0 if change.low <= 0 <= change.high or abs(change.value) < least else change.value


def still_gains(win_rate: SeedEstimate | None) -> bool:
    return bool(win_rate and win_rate.interval().low > 0.5 and win_rate.value > 0.5 + _POINTS)


def widened(estimate: SeedEstimate, by: float) -> SeedEstimate:
    return dataclasses.replace(estimate, may_fall=max(-by, 0), may_rise=max(by, 0))
