"""What a few random games show of a game, by which its settings are chosen."""

from typing import NamedTuple

import numpy as np

from duwang_agents.sampling import pick_evenly
from duwang_env import InputError
from duwang_env.core.spec import NO_MOVER, GameSpec

_GAMES, _MOST_MOVES = 8, 200


class Probe(NamedTuple):
    choices: float  # decisions in a game that have more than one legal move
    is_duel: bool  # whether there are two seats, and at every move one loses what the other gains
    shows_all: bool  # whether a seat that is not to move has an observation
    has_amounts: bool  # whether an observation holds anything but 0s and 1s


def probe(game: GameSpec) -> Probe:
    batch, rows, random = game.batch(_GAMES), np.arange(_GAMES), np.random.default_rng(0)
    batch.deal(rows, 0)
    choices, shows_all, has_amounts = 0, True, False
    is_duel = game.is_duel
    for _ in range(_MOST_MOVES):
        if not len(rows := rows[batch.movers(rows) != NO_MOVER]):
            break
        try:
            batch.look(rows, (batch.movers(rows) + 1) % game.seats)
        except InputError:
            shows_all = False
        seen, masks = batch.observe(rows)
        has_amounts |= not np.isin(seen, (0, 1)).all()
        choices += int((masks.sum(1) > 1).sum())
        batch.play(rows, pick_evenly(masks, random.random(len(rows))))
        is_duel &= np.allclose(batch.returns(rows).sum(1), 0, atol=1e-6)
    return Probe(choices / _GAMES, is_duel, shows_all, has_amounts)
