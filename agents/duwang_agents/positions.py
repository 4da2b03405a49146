"""Positions from random play, on which one form of a network is compared with another."""

from itertools import islice

import numpy as np

from duwang_env.core.spec import GameSpec, random_decisions

_SEED = 0


def random_positions(
    game: GameSpec, games: int, moves: int, most: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The observations and masks in so many games' first moves, or `most` of them at random."""
    batch, rows, random = game.batch(games), np.arange(games), np.random.default_rng(_SEED)
    batch.deal(rows, _SEED)
    found = islice(random_decisions(batch, rows, random), moves)
    *_, seen, masks = map(np.concatenate, zip(*found, strict=True))
    kept = random.permutation(len(seen))[:most]
    return seen[kept], masks[kept]
