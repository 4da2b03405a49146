"""The referee's value of a position: the mover's own, corrected for the opponent's cards.

It takes much luck out of training and out of match results. No player ever consults it.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from duwang_agents.duwang.network.features import MOVE_OF, RANKS, SUITS
from duwang_agents.duwang.network.layers import Outputs
from duwang_agents.network import Backend
from duwang_env.duwang.engine.cards import CARDS, STRIKE_CARDS, has
from duwang_env.duwang.engine.jit import kernel

_PER_SUIT, _ROLES = 2 * RANKS, 4  # held, then face down
_BY_SUIT = SUITS * _PER_SUIT
SECRETS = _BY_SUIT + _PER_SUIT + _ROLES
_SUIT_WIDTH, _WIDTH = 24, 64


@kernel
def _describe(games: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(out)):
        game = games[row]
        for card in range(CARDS):
            held, move = has(game.hand[1 - game.mover], card), MOVE_OF[card]
            if move >= STRIKE_CARDS:
                out[row, _BY_SUIT + _PER_SUIT + move - STRIKE_CARDS] += held
            elif held or card == game.face_down:
                column = move % RANKS + (0 if held else RANKS)
                out[row, move // RANKS * _PER_SUIT + column] = 1
                out[row, _BY_SUIT + column] += 1


def secrets(states: np.ndarray) -> np.ndarray:
    """The waiting player's cards: strikes by suit and by rank, and the others by role."""
    out = np.zeros((len(states), SECRETS), np.float32)
    _describe(states, out)
    return out


def critic_sizes(width: int, suit_width: int) -> dict[str, tuple[int, int]]:
    return {
        "both_suits": (_SUIT_WIDTH, suit_width + _PER_SUIT),
        "both_hands": (_WIDTH, width + _SUIT_WIDTH + SECRETS - _BY_SUIT),
        "correction": (1, _WIDTH),
    }


def critic_value(weights: Mapping[str, Any], own: Outputs, hidden: Any, backend: Backend) -> Any:
    games, join, relu, layer = len(hidden), backend.join, backend.relu, backend.layers(weights)
    suits = join([own.suits, hidden[:, :_BY_SUIT].reshape(games, SUITS, _PER_SUIT)], 2)
    suits = relu(layer("both_suits", suits.reshape(games * SUITS, suits.shape[-1])))
    pooled = suits.reshape(games, SUITS, _SUIT_WIDTH).sum(1)
    hands = relu(layer("both_hands", join([own.trunk, pooled, hidden[:, _BY_SUIT:]], 1)))
    return own.value + layer("correction", hands)[:, 0]
