"""A solved strategy as a player of Duwang, whose observation does not hold the whole past."""

from typing import Any

import numpy as np

from duwang_agents.duwang.recall import Recall
from duwang_agents.sampling import checked, pick
from duwang_agents.strategy import Strategy
from duwang_env.core.driver import Traits
from duwang_env.core.seeds import derive
from duwang_env.core.spec import GameSpec
from duwang_env.core.streams import scramble, streams


class RecallingAgent:
    """Its luck depends only on the seed, the game's id and what it has seen, and so not on how
    games are batched."""

    traits = Traits(trusted=True, luck_by_id=True)

    def __init__(self, game: GameSpec, strategy: Strategy) -> None:
        self.game, self.strategy = game, strategy
        self._recall, self._luck = Recall(), derive(None, "agent")

    def reset(self, rules: Any, seed: int | None) -> None:
        self.strategy.check_rules(self.game, rules)
        self._recall, self._luck = Recall(), derive(seed, "agent")

    def act(
        self, observations: np.ndarray, action_masks: np.ndarray, game_ids: np.ndarray, events: Any
    ) -> np.ndarray:
        seen, masks = checked(self.game, observations, action_masks)
        keys = self._recall.keys(seen, game_ids, events)
        words = scramble(streams(self._luck, np.asarray(game_ids)) ^ keys)
        uniforms = np.asarray(words >> np.uint64(11)) / 2.0**53
        return pick(self.strategy.probabilities(keys, masks), uniforms)
