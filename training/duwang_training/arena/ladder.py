"""Spending a budget of games on the rungs that are nearest to each agent."""

import itertools
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from duwang_training.arena.block_store import Pair
from duwang_training.stats.intervals import Estimate
from duwang_training.stats.ratings import rating_against

# The share of the budget that is spent by the end of each stage. They are few, so that a slow
# agent has many games to think about at once.
_STAGES = (0, 0.1, 0.3, 0.6, 1)


def climb(
    climbers: Sequence[int],
    rungs: Mapping[int, float],
    deals: int,
    play: Callable[[list[Pair], range], np.ndarray],
) -> list[Estimate]:
    """Each climber's rating. `play` gives its score on each deal, from 0 to 2, by pair.

    A game says most between equals, so each stage is new deals against the rung that is nearest
    to the rating so far.
    """
    numbers, heights = list(rungs), np.array(list(rungs.values()))
    guesses = np.full(len(climbers), (heights.min() + heights.max()) / 2)
    opponents, points = np.zeros((2, len(climbers), deals))
    for start, stop in itertools.pairwise(sorted({round(each * deals) for each in _STAGES})):
        nearest = np.abs(guesses[:, None] - heights).argmin(axis=1)
        pairs = [(climber, numbers[at]) for climber, at in zip(climbers, nearest, strict=True)]
        opponents[:, start:stop] = heights[nearest, None]
        points[:, start:stop] = play(pairs, range(start, stop))
        rated = list(map(rating_against, opponents[:, :stop], points[:, :stop]))
        guesses = np.array([each.value for each in rated])
    return rated
