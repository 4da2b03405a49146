"""What a game's plugin may add to the arena."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from duwang_training.arena.schedule import Watcher
from duwang_training.stats.intervals import Estimate


@dataclass(frozen=True)
class Ladder:
    """Fixed opponents with fixed ratings, so that anyone's rating compares with anyone's.

    Once released it may not change. Other rungs, deals or ratings need a new name.
    """

    name: str
    seed: int
    games: int  # against each rung
    rungs: Mapping[str, float]  # each agent's rating


class LuckMeter(Watcher, Protocol):
    """Watches a match, and estimates how much of each game's result was luck."""

    def add(self, plain: np.ndarray) -> None:
        """Take the scores of the deals that were just watched."""

    def result(self) -> tuple[Estimate, float | None]:
        """The win rate without luck, and how many times more games the plain rate would need."""


LuckMeterFactory = Callable[[Sequence[object], int], LuckMeter]  # from the agents and a seed
