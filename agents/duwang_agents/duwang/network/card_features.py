"""A network's inputs that describe the cards and the table, whatever the rules.

Each function adds to a row of zeros. The row holds each suit's strikes, and then all the rest.
"""

import numpy as np

from duwang_agents.duwang.network.moves import MOVE_OF, RANKS, ROLES, SUITS
from duwang_env.duwang.engine.bits import count, lowest
from duwang_env.duwang.engine.cards import STRIKE_CARDS, Cards, suit
from duwang_env.duwang.engine.jit import compiled
from duwang_env.duwang.engine.layout import NUMBERS, View
from duwang_env.duwang.engine.state import Decision

# Each card is described by five numbers: held, unseen, likely theirs, known to them, on the table.
_PLANES, _ROLES = 5, len(ROLES)
PER_SUIT = _PLANES * RANKS

# After the suits come the same planes summed by rank, and then these.
_BY_ROLE = PER_SUIT
_STEPS = _BY_ROLE + (_PLANES - 1) * _ROLES
_LOW_HP = _STEPS + 2 * _ROLES
_DECISION = _LOW_HP + 2
_NUMBERS = _DECISION + len(Decision)
SHARED = _NUMBERS + len(NUMBERS)
SEAT = _NUMBERS + [field.name for field in NUMBERS].index("seat")

_DIVISORS = np.array([field.divisor for field in NUMBERS], np.float32)
# A variant's 10,000 turns must not swamp the other inputs. The mask carries any limit on potions.
_MOST = np.array([1 if field.name == "drank" else 5 for field in NUMBERS], np.float32)


@compiled
def _add_plane(plane: int, cards: Cards, value: np.float32, per_suit: int, out: np.ndarray) -> None:
    shared = SUITS * per_suit
    summed = value * np.float32(0.25 if plane == 1 else 1)
    while cards:
        card = lowest(cards)
        cards &= cards - 1
        move = MOVE_OF[card]
        if move < STRIKE_CARDS:
            column = plane * RANKS + move - suit(card) * RANKS
            out[np.uint64(suit(card) * per_suit + column)] = value
            out[np.uint64(shared + column)] += summed
        else:
            out[np.uint64(shared + _BY_ROLE + plane * _ROLES + move - STRIKE_CARDS)] += summed


@compiled
def describe_cards(view: View, deck: Cards, per_suit: int, out: np.ndarray) -> None:
    """A card that is not in the deck counts as seen. The network treats the suits alike, so
    nothing else could tell it that a deck's suits differ."""
    one, ten, shared = np.float32(1), np.float32(10), SUITS * per_suit
    chance = ten * (np.float32(view.opp_traced_held) / ten)
    chance /= np.float32(max(count(view.opp_traced), 1))
    unseen = deck & ~(view.hand | view.discards | view.my_buried)
    _add_plane(0, view.hand, one, per_suit, out)
    _add_plane(1, unseen, one, per_suit, out)
    _add_plane(2, view.opp_traced, chance, per_suit, out)
    _add_plane(3, view.my_traced & view.hand, one, per_suit, out)
    _add_plane(4, view.strike, one, per_suit, out)
    for role in range(_ROLES):
        out[shared + _STEPS + 2 * role] = out[shared + _BY_ROLE + role] >= 1
        out[shared + _STEPS + 2 * role + 1] = out[shared + _BY_ROLE + role] >= 2
    if view.decision:
        out[shared + _DECISION + lowest(view.decision)] = 1
    for index in range(len(_DIVISORS)):
        number = np.float32(view.numbers[index]) / _DIVISORS[index]
        out[np.uint64(shared + _NUMBERS + index)] = min(number, _MOST[index])
    for side in range(2):
        out[shared + _LOW_HP + side] = max(0, 1 - 2 * out[shared + _NUMBERS + side])
