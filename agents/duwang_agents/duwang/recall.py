"""All that a player has seen of a game of Duwang (D24), as one 64-bit key.

Saved strategies are indexed by these keys, so a change here needs a new strategy format.
"""

import functools
from collections.abc import Sequence

import numpy as np

from duwang_env.core.streams import scramble
from duwang_env.duwang.engine.cards import ACTIONS, NO_CARD
from duwang_env.duwang.engine.jit import kernel
from duwang_env.duwang.engine.layout import SLICES
from duwang_env.duwang.engine.log import AMOUNT, CARD, KIND, PLAYER, Result
from duwang_env.duwang.engine.state import NOBODY, Decision
from duwang_env.duwang.engine.view import is_private
from duwang_env.duwang.notation import action_id
from duwang_env.duwang.views import HIDDEN, Event

_KINDS = {kind.name.lower(): kind.value for kind in (*Decision, *Result)}
_PRIVATE = np.array(
    [[is_private(kind, card) for card in range(ACTIONS)] for kind in _KINDS.values()]
)
_HIDDEN = ACTIONS
_FIRST_TURN = Event("turn", 0, None, 1)
_GAMES_REMEMBERED = 2**20  # in each of two generations


@kernel
def extend(keys: np.ndarray, seats: np.ndarray, events: np.ndarray, sizes: np.ndarray) -> None:
    """Fold the first `sizes` events of each row into its key, as its seat sees them."""
    for row in range(len(keys)):
        for index in range(sizes[row]):
            kind, player = events[row, index, KIND], events[row, index, PLAYER]
            card = np.int64(events[row, index, CARD])
            if player != seats[row] and 0 <= card < ACTIONS and _PRIVATE[kind, card]:
                card = np.int64(_HIDDEN)
            code = kind << 48 | (player + 1) << 40 | (card + 1) << 32 | events[row, index, AMOUNT]
            word = scramble(np.uint64(code))
            if kind == Result.DRAW.value:  # a sum, so that cards drawn together have no order
                keys[row] += word
            else:
                keys[row] = scramble(keys[row] ^ word)


@functools.cache
def _numbers(event: Event) -> tuple[int, int, int, int]:
    kind, player, card, amount = event
    number = NO_CARD if card is None else _HIDDEN if card == HIDDEN else action_id(card)
    return _KINDS[kind], NOBODY if player is None else player, number, amount


class Recall:
    """The key of each game that an agent plays, kept up from its `events`."""

    def __init__(self) -> None:
        # Nobody says when a game ends, so keys that have long gone unused are dropped.
        self._recent: dict[tuple[int, int], int] = {}
        self._older: dict[tuple[int, int], int] = {}

    def keys(
        self, observations: np.ndarray, game_ids: np.ndarray, events: Sequence[Sequence[Event]]
    ) -> np.ndarray:
        seats = observations[:, SLICES["seat"].start].astype(np.int64)
        games = list(zip(np.asarray(game_ids).tolist(), seats.tolist(), strict=True))
        so_far = [
            0 if _FIRST_TURN in news else self._recent.get(game) or self._older.get(game, 0)
            for game, news in zip(games, events, strict=True)
        ]
        keys, sizes = np.array(so_far, np.uint64), np.array(list(map(len, events)), np.int64)
        table = np.zeros((len(keys), sizes.max(initial=0), 4), np.int16)
        flat = np.array([_numbers(event) for news in events for event in news]).reshape(-1, 4)
        table[np.arange(table.shape[1]) < sizes[:, None]] = flat
        extend(keys, seats, table, sizes)
        if len(self._recent) > _GAMES_REMEMBERED:
            self._recent, self._older = {}, self._recent
        self._recent.update(zip(games, keys.tolist(), strict=True))
        return keys
