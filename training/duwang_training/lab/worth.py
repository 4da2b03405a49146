"""What a component is worth: the same deals with it, and with a plain one in its place."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from duwang_training.arena.schedule import blocks
from duwang_training.jobs.job import Job
from duwang_training.lab.arms import Arm
from duwang_training.lab.counts import Counts, share
from duwang_training.lab.figures import POINTS, SHARE, Figure
from duwang_training.lab.measured import Measured, Reading
from duwang_training.lab.work import Work
from duwang_training.stats.intervals import Estimate, contrast, rate

_DEALS_A_JOB = 48
_FEWEST_DEALS = 5  # behind a worth


class Components(ABC):
    """Parts of a game that a plain one can stand in for, such as generals, in one arm.

    The first jobs of `adapt` and of `measure` are also asked for once, to estimate the time.
    """

    kind: str  # as in the figure KIND.NAME.worth

    def __init__(self, arm: Arm, names: Sequence[str]) -> None:
        self.arm, self.names = arm, names

    def adapt(self) -> Work[None]:
        """Let the players learn to use them."""
        yield from ()

    @abstractmethod
    def measure(self) -> Work[list[Reading]]:
        """Their worths, as a rule by `paired`."""

    def reports(self, found: Measured) -> Mapping[str, object]:
        """By name, what a result holds of each beside its figures."""
        return {}


@dataclass(frozen=True)
class Pairs:
    """The counts of the same deals both ways. "won" says whether the component's seat won."""

    real: Counts = field(default_factory=Counts)
    plain: Counts = field(default_factory=Counts)

    def worth(self, among: np.ndarray | slice = slice(None)) -> Estimate | None:
        real, plain = self.real["won"][among], self.plain["won"][among]
        return contrast(real, plain, 1)[0] if len(real) >= _FEWEST_DEALS else None

    def figures(self, groups: Mapping[str, np.ndarray]) -> dict[str, Figure]:
        """Over all the deals, and over each group's, which is a mask of them."""
        won = self.real["won"]
        figures = {"plain_win_rate": Figure(SHARE, rate(self.plain["won"]))}
        masks = {"": np.ones(len(won), bool)} | {f"{name}.": each for name, each in groups.items()}
        for prefix, among in masks.items():
            figures[f"{prefix}worth"] = Figure(POINTS, self.worth(among))
            figures[f"{prefix}win_rate"] = Figure(SHARE, share(won & among, among))
        return figures


def paired(play: Callable[[range, bool], Job], deals: int, reach: float | None) -> Work[Pairs]:
    """So many deals, and then more until the worth's interval is within `reach` on either side.

    `play(deals, plain)` makes a job that gives one block of counts.
    """
    pairs = Pairs()
    while (played := len(pairs.real)) < deals:
        new = blocks(deals - played, _DEALS_A_JOB)
        parts = [range(played + each.start, played + each.stop) for each in new]
        results = yield [play(part, plain) for part in parts for plain in (False, True)]
        pairs.real.blocks += results[::2]
        pairs.plain.blocks += results[1::2]
        if reach and (worth := pairs.worth()):
            excess = max(worth.high - worth.value, worth.value - worth.low) / reach
            if excess > 1:
                deals = _DEALS_A_JOB * math.ceil(deals * excess**2 / _DEALS_A_JOB)
    return pairs
