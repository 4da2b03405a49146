"""Positions from random play, on which one form of a network is compared with another."""

import numpy as np

from duwang_agents.sampling import pick_evenly
from duwang_env.core.spec import NO_MOVER, GameSpec

_SEED = 0


def random_positions(
    game: GameSpec, games: int, moves: int, most: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The observations and masks in so many games' first moves, or `most` of them at random."""
    batch, rows, random = game.batch(games), np.arange(games), np.random.default_rng(_SEED)
    batch.deal(rows, _SEED)
    found: list[tuple[np.ndarray, np.ndarray]] = []
    while len(found) < moves and len(rows := rows[batch.movers(rows) != NO_MOVER]):
        found.append(batch.observe(rows))
        batch.play(rows, pick_evenly(found[-1][1] != 0, random.random(len(rows))))
    seen, masks = map(np.concatenate, zip(*found, strict=True))
    kept = random.permutation(len(seen))[:most]
    return seen[kept], masks[kept]
