"""Counting what happens in games, deal by deal, and turning the counts into figures."""

import math
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from duwang_training.lab.counts import average
from duwang_training.lab.counts import share as share
from duwang_training.stats.intervals import Estimate


class EventCounts:
    """The base of a game's watcher of matches. `counts[name]` has a row for each deal."""

    games_a_deal = 1

    def __init__(self, blocks: Iterable[dict[str, np.ndarray]] = ()) -> None:
        self.blocks = list(blocks)  # each has a row for each game; plain data, for jobs

    def _new_block(self, games: int) -> None:
        """Point `_counts` at zeros for so many more games."""
        self._counts: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(games, np.int32))
        self._counts["games"] += 1
        self.blocks.append(self._counts)

    def __getitem__(self, name: str) -> np.ndarray:
        games = np.concatenate([each.get(name, 0 * each["games"]) for each in self.blocks])
        return games.reshape(-1, self.games_a_deal, *games.shape[1:]).sum(axis=1)

    def per_game(self, name: str, each: float = 1) -> Estimate:
        """`each` is about what one occurrence adds to the count."""
        games = self["games"]
        # Never seen is not impossible: this is Poisson's bound for a count of zero.
        unseen = Estimate(0.0, 0.0, each * -math.log(0.025) / int(games.sum()))
        return (average(self[name], games) if self[name].any() else None) or unseen
