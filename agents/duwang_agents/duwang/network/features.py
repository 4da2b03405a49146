"""The game with its symmetries taken out: A is 2, J is Q, and only a strike's suit matters."""

import numpy as np

from duwang_env.duwang.engine.cards import (
    ACTIONS,
    BREAKS,
    CARDS,
    COMBOS,
    FINISHERS,
    FIRST_STRIKE,
    HEAVIES,
    STRIKE_CARDS,
    has,
    suit,
)
from duwang_env.duwang.engine.jit import kernel
from duwang_env.duwang.engine.layout import OBSERVATION_SIZE, SLICES
from duwang_env.duwang.rules import Rules, packed

SUITS, RANKS = 4, 7
_ROLES = (COMBOS, BREAKS, HEAVIES, FINISHERS)


def _move_of(action: int) -> int:
    if action >= CARDS:
        return STRIKE_CARDS + len(_ROLES) + action - CARDS
    for index, role in enumerate(_ROLES):
        if has(role, action):
            return STRIKE_CARDS + index
    return suit(action) * RANKS + (action - FIRST_STRIKE) // SUITS


# A move is an action up to symmetry: 28 strikes by suit, four roles, pass, stance and mulligan.
MOVE_OF = np.array([_move_of(action) for action in range(ACTIONS)])
MOVES = int(MOVE_OF.max()) + 1

# Each card is described by five numbers: held, unseen, likely theirs, known to them, on the table.
_PLANES = 5
PER_SUIT = _PLANES * RANKS
SUIT_FEATURES = SUITS * PER_SUIT
_BY_RANK = SUIT_FEATURES
_BY_ROLE = _BY_RANK + PER_SUIT
_STEPS = _BY_ROLE + (_PLANES - 1) * len(_ROLES)
_PLAIN = _STEPS + 2 * len(_ROLES) + 2
_DECISION = SLICES["decision"].start
FEATURES = _PLAIN + OBSERVATION_SIZE - _DECISION

_HAND, _DISCARDS, _BURIED, _THEIRS, _MINE, _STRIKE, _HELD, _MY_HP, _OPP_HP = (
    SLICES[name].start
    for name in (
        *("hand", "discards", "my_buried", "opp_traced", "my_traced", "strike"),
        *("opp_traced_held", "my_hp", "opp_hp"),
    )
)
_ROLE_COUNT = len(_ROLES)
_DRANK = _PLAIN + SLICES["drank"].start - _DECISION


@kernel
def _describe(seen: np.ndarray, deck: int, out: np.ndarray) -> None:
    for row in range(len(out)):
        for column in range(_BY_RANK, _STEPS):
            out[row, column] = 0
        traced = np.float32(0)
        for card in range(CARDS):
            traced += seen[row, _THEIRS + card]
        chance = np.float32(10) * seen[row, _HELD] / max(traced, np.float32(1))
        for card in range(CARDS):
            held, in_deck = seen[row, _HAND + card], np.float32(has(deck, card))
            unseen = in_deck - held - seen[row, _DISCARDS + card] - seen[row, _BURIED + card]
            theirs, known = seen[row, _THEIRS + card] * chance, seen[row, _MINE + card] * held
            move = MOVE_OF[card]
            if move < STRIKE_CARDS:
                on_table = seen[row, _STRIKE + card - FIRST_STRIKE]
                for plane, value in enumerate((held, unseen, theirs, known, on_table)):
                    column = plane * RANKS + move % RANKS
                    out[row, suit(card) * PER_SUIT + column] = value
                    out[row, _BY_RANK + column] += value * np.float32(0.25 if plane == 1 else 1)
            else:
                for plane, value in enumerate((held, unseen * np.float32(0.25), theirs, known)):
                    out[row, _BY_ROLE + plane * _ROLE_COUNT + move - STRIKE_CARDS] += value
        for role in range(_ROLE_COUNT):
            out[row, _STEPS + 2 * role] = out[row, _BY_ROLE + role] >= 1
            out[row, _STEPS + 2 * role + 1] = out[row, _BY_ROLE + role] >= 2
        out[row, _PLAIN - 2] = max(0, 1 - 2 * seen[row, _MY_HP])
        out[row, _PLAIN - 1] = max(0, 1 - 2 * seen[row, _OPP_HP])
        for index in range(FEATURES - _PLAIN):
            # A variant's 10,000 turns must not swamp the other inputs.
            out[row, _PLAIN + index] = min(seen[row, _DECISION + index], np.float32(5))
        out[row, _DRANK] = min(out[row, _DRANK], np.float32(1))  # the mask carries any limit


@kernel
def _count_moves(masks: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(out)):
        for action in range(ACTIONS):
            out[row, MOVE_OF[action]] += masks[row, action]


@kernel
def _first_actions(masks: np.ndarray, moves: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(out)):
        for action in range(ACTIONS - 1, -1, -1):
            if masks[row, action] & (MOVE_OF[action] == moves[row]):
                out[row] = action


def features(observations: np.ndarray, rules: Rules) -> np.ndarray:
    """From checked observations: each suit's strikes in turn, then all that has no suit.

    A card that is not in the rules' deck counts as seen. The network treats the suits alike, so
    nothing else could tell it that a deck's suits differ.
    """
    out = np.empty((len(observations), FEATURES), np.float32)
    _describe(observations, packed(rules)["deck"][0], out)
    return out


def ways_to_move(masks: np.ndarray) -> np.ndarray:
    """From checked masks: how many legal actions make each move."""
    out = np.zeros((len(masks), MOVES), np.int8)
    _count_moves(masks.view(np.int8), out)
    return out


def actions_for(moves: np.ndarray, masks: np.ndarray) -> np.ndarray:
    """A legal action that makes each move, or -1 where there is none."""
    out = np.full(len(masks), -1)
    _first_actions(masks.view(np.int8), moves.astype(np.int64).reshape(len(masks)), out)
    return out
