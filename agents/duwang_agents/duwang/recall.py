"""All that a player has seen of a game of Duwang (D24), as one 64-bit key, and the agent that
plays a solved strategy by it.

Saved strategies are indexed by these keys, so a change here needs a new strategy format.
"""

import functools
from collections.abc import Sequence

import numpy as np

from duwang_agents.players import check_rules
from duwang_agents.sampling import checked, pick
from duwang_agents.strategy import Strategy
from duwang_env.core.driver import Traits
from duwang_env.core.seeds import derive
from duwang_env.core.spec import GameSpec
from duwang_env.core.streams import scramble, streams
from duwang_env.duwang.engine.cards import ACTIONS, NO_CARD
from duwang_env.duwang.engine.jit import kernel
from duwang_env.duwang.engine.layout import SLICES
from duwang_env.duwang.engine.log import AMOUNT, CARD, KIND, PLAYER, Consequence
from duwang_env.duwang.engine.state import NOBODY
from duwang_env.duwang.engine.view import is_private
from duwang_env.duwang.notation import action_id
from duwang_env.duwang.views import HIDDEN, KINDS, Event

_PRIVATE = np.array(
    [[is_private(kind, card) for card in range(ACTIONS)] for kind in range(len(KINDS))]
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
            if kind == Consequence.DRAW.value:  # a sum, so that cards drawn together have no order
                keys[row] += word
            else:
                keys[row] = scramble(keys[row] ^ word)


@functools.cache
def _numbers(event: Event) -> tuple[int, int, int, int]:
    kind, player, card, amount = event
    number = NO_CARD if card is None else _HIDDEN if card == HIDDEN else action_id(card)
    return KINDS.index(kind), NOBODY if player is None else player, number, amount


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


class RecallingAgent:
    """Its luck depends only on the seed, the game's id and what it has seen, and so not on how
    games are batched."""

    traits = Traits(trusted=True, luck_by_id=True)

    def __init__(self, game: GameSpec, strategy: Strategy) -> None:
        self.game, self.strategy = game, strategy
        self._recall, self._luck = Recall(), derive(None, "agent")

    def reset(self, rules: object, seed: int | None) -> None:
        check_rules(self.strategy.rules, self.game, rules, "solved")
        self._recall, self._luck = Recall(), derive(seed, "agent")

    def act(
        self,
        observations: np.ndarray,
        action_masks: np.ndarray,
        game_ids: np.ndarray,
        events: Sequence[Sequence[Event]],
    ) -> np.ndarray:
        seen, masks = checked(self.game, observations, action_masks)
        keys = self._recall.keys(seen, game_ids, events)
        words = scramble(streams(self._luck, np.asarray(game_ids)) ^ keys)
        uniforms = np.asarray(words >> np.uint64(11)) / 2.0**53
        return pick(self.strategy.probabilities(keys, masks), uniforms)
