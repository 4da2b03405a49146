"""A view as a flat vector, and back again with nothing lost."""

import numpy as np

from duwang_env.duwang.engine.bits import spreader
from duwang_env.duwang.engine.cards import ACTIONS, CARDS, FIRST_STRIKE, STRIKE_CARDS
from duwang_env.duwang.engine.jit import compiled
from duwang_env.duwang.engine.layout import CARD_SETS, NUMBERS, SLICES, View
from duwang_env.duwang.engine.state import Decision

_DECISIONS, _NUMBER_COUNT = len(Decision), len(NUMBERS)
_STRIKE, _MY_FACE_DOWN = SLICES["strike"].start, SLICES["my_face_down"].start
_DECISION, _NUMBERS = SLICES["decision"].start, SLICES[NUMBERS[0].name].start
_DIVISORS = np.array([field.divisor for field in NUMBERS], np.float32)

_spread_cards, _spread_strikes = spreader(CARDS), spreader(STRIKE_CARDS)
_spread_decision, spread_actions = spreader(_DECISIONS), spreader(ACTIONS)


@compiled
def encode(view: View, observations: np.ndarray, row: int) -> None:
    for index in range(CARD_SETS):
        _spread_cards(view.sets[index], observations, row, index * CARDS)
    _spread_strikes(view.strike >> FIRST_STRIKE, observations, row, _STRIKE)
    _spread_strikes(view.my_face_down >> FIRST_STRIKE, observations, row, _MY_FACE_DOWN)
    _spread_decision(view.decision, observations, row, _DECISION)
    for index in range(_NUMBER_COUNT):
        observations[row, _NUMBERS + index] = np.float32(view.numbers[index]) / _DIVISORS[index]


@compiled
def gather(matrix: np.ndarray, row: int, start: int, width: int) -> int:
    """The set of the non-zero columns among `width` of them."""
    members = 0
    for index in range(width):
        members |= int(matrix[row, np.uint64(start + index)] != 0) << index
    return members


@compiled
def decode(observations: np.ndarray, row: int, view: View) -> None:
    for index in range(CARD_SETS):
        view.sets[index] = gather(observations, row, index * CARDS, CARDS)
    view.strike = gather(observations, row, _STRIKE, STRIKE_CARDS) << FIRST_STRIKE
    view.my_face_down = gather(observations, row, _MY_FACE_DOWN, STRIKE_CARDS) << FIRST_STRIKE
    view.decision = gather(observations, row, _DECISION, _DECISIONS)
    for index in range(_NUMBER_COUNT):
        view.numbers[index] = observations[row, _NUMBERS + index] * _DIVISORS[index] + 0.5
