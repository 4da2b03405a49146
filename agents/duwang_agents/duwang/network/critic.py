"""The referee's value of a position: the mover's own, corrected for the opponent's cards.

It takes much luck out of training and out of match results. No player ever consults it.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from duwang_agents.duwang.network.layers import Outputs, by_suit
from duwang_agents.duwang.network.moves import MOVE_OF, RANKS, ROLES, SUITS
from duwang_agents.duwang.network.rule_features import THREAT, describe_threat
from duwang_agents.network import Backend, Sizes
from duwang_env.duwang.engine.bits import lowest
from duwang_env.duwang.engine.cards import NO_CARD, STRIKE_CARDS, bit
from duwang_env.duwang.engine.chain import in_rage
from duwang_env.duwang.engine.jit import compiled, kernel
from duwang_env.duwang.engine.state import RulesRecord, State
from duwang_env.duwang.rules import Rules, packed

_PER_SUIT = 2 * RANKS  # held, then face down
_BY_SUIT = SUITS * _PER_SUIT
_THREAT = _BY_SUIT + _PER_SUIT + len(ROLES)  # a network that is not told the rules stops here
SECRETS = _THREAT + THREAT


@compiled
def describe_secrets(game: State, rules: RulesRecord, out: np.ndarray, at: int) -> None:
    """The waiting player's cards: strikes by suit and by rank, the others by role, and their
    threat. It adds to a row of zeros."""
    other = 1 - game.mover
    cards = hand = game.hand[other] | (0 if game.face_down == NO_CARD else bit(game.face_down))
    while cards:
        card = lowest(cards)
        cards &= cards - 1
        move = MOVE_OF[card]
        if move >= STRIKE_CARDS:
            out[at + _BY_SUIT + _PER_SUIT + move - STRIKE_CARDS] += 1
        else:
            column = move % RANKS + (RANKS if card == game.face_down else 0)
            out[at + move // RANKS * _PER_SUIT + column] = 1
            out[at + _BY_SUIT + column] += 1
    theirs = rules.seats[other]
    describe_threat(
        theirs, hand, in_rage(theirs, game.hp[other]), game.hp[game.mover], out, at + _THREAT
    )


@kernel
def _describe_all(games: np.ndarray, rules: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(out)):
        describe_secrets(games[row], rules[0], out[row], 0)


def secrets(states: np.ndarray, rules: Rules, told: bool = True) -> np.ndarray:
    out = np.zeros((len(states), SECRETS), np.float32)
    _describe_all(states, packed(rules), out)
    return out if told else out[:, :_THREAT]


def critic_sizes(width: int, suit_width: int) -> Sizes:
    suits, hands = max(24, suit_width // 2), max(64, width // 2)
    return {
        "both_suits": (suits, suit_width + _PER_SUIT),
        "both_hands": (hands, width + suits + SECRETS - _BY_SUIT),
        "correction": (1, hands),
    }


def critic_value(weights: Mapping[str, Any], own: Outputs, hidden: Any, backend: Backend) -> Any:
    join, relu, layer = backend.join, backend.relu, backend.layers(weights)
    suits = relu(layer("both_suits", join([own.suits, by_suit(hidden[:, :_BY_SUIT])], 2)))
    hands = relu(layer("both_hands", join([own.trunk, suits.sum(0), hidden[:, _BY_SUIT:]], 1)))
    return own.value + layer("correction", hands)[:, 0]
