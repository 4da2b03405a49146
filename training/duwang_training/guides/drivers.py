"""Asking the agent that is being explained."""

from typing import Any

import numpy as np

from duwang_agents.guides.vocabulary import OUTSIDE, vocabulary_of
from duwang_env.core.driver import AgentLike
from duwang_env.core.spec import GameSpec
from duwang_training.arena.guarded import StrictAgent


class Handover(StrictAgent):
    """`stand_in` makes the decisions of one kind. It must need no memory and no luck."""

    def __init__(self, agent: AgentLike, game: GameSpec, kind: str, stand_in: Any) -> None:
        super().__init__(agent, game)
        self._vocabulary, self._kind, self._stand_in = vocabulary_of(game), kind, stand_in

    def _reset(self, seed: int) -> None:
        super()._reset(seed)
        self._stand_in.reset(self.game.rules, seed)

    def _ask(
        self, observations: np.ndarray, masks: np.ndarray, extras: dict[str, Any]
    ) -> np.ndarray:
        kinds, legal = self._vocabulary.kinds, masks != 0
        options = kinds[self._kind].options
        inside = options != OUTSIDE
        asked = self._vocabulary.kinds_of(observations)[:, list(kinds).index(self._kind)]
        if not len(rows := np.flatnonzero(asked & (legal & inside).any(axis=1))):
            return super()._ask(observations, masks, extras)
        theirs = self._stand_in.act(observations[rows], masks[rows] * inside)
        # Where the kind comes first, the agent goes on from the stand-in's option. Where it comes
        # second, the agent first decides whether it arises at all.
        first = ~(legal[rows] & ~inside).any(axis=1)
        masks = masks.copy()
        masks[rows[first]] *= options == options[theirs[first], None]
        actions = super()._ask(observations, masks, extras).copy()
        second = ~first & inside[actions[rows]]
        actions[rows[second]] = theirs[second]
        return actions
