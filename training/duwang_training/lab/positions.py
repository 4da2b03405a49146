"""Whether a game has too many positions for its players to have learned them all."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from duwang_agents.sampling import pick_evenly
from duwang_agents.strategy import observation_keys
from duwang_env.core.spec import NO_MOVER, GameSpec
from duwang_training.jobs.job import Job
from duwang_training.lab.arms import Arm
from duwang_training.lab.measured import Reading

_POSITIONS, _AT_ONCE = 20_000, 64
_MOSTLY_NEW = 0.5


def positions(arm: Arm) -> Job:
    return arm.job(_counted, ("positions",), _AT_ONCE)


def _counted(game: GameSpec, seed: int) -> Reading:
    batch, random, seen = game.batch(_AT_ONCE), np.random.default_rng(seed), Counter[int]()
    batch.deal(every := np.arange(_AT_ONCE), seed)
    for _ in range(_POSITIONS // _AT_ONCE):
        if len(rows := every[batch.movers(every) != NO_MOVER]):
            observations, masks = batch.observe(rows)
            seen.update(observation_keys(observations, masks).tolist())
            batch.play(rows, pick_evenly(masks != 0, random.random(len(rows))))
        if len(over := every[batch.movers(every) == NO_MOVER]):
            batch.deal(over)
    return Reading({}, {"positions": seen.total(), "new positions": list(seen.values()).count(1)})


def are_mostly_new(counts: Mapping[str, int]) -> bool:
    """The share of positions that random play meets only once is about the chance that the next
    is new (Good and Turing)."""
    return counts["new positions"] > _MOSTLY_NEW * counts["positions"]
