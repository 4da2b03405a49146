"""`master`: a linear score for each move, from features of the observation alone."""

import functools
from pathlib import Path
from typing import Any

import numpy as np

from duwang_agents.kingdom_war.master.policy import Policy
from duwang_agents.kingdom_war.master.scorer import Scorer, Weights, read_weights
from duwang_agents.sampling import checked
from duwang_env.core.driver import Traits
from duwang_env.kingdom_war.spec import KingdomWarSpec

WEIGHTS = Path(__file__).with_name("weights.toml")


@functools.cache
def _shipped() -> Weights:
    return read_weights(WEIGHTS)


class MasterAgent:
    """It uses no random numbers, and keeps no memory."""

    traits = Traits(trusted=True)

    def __init__(self, game: KingdomWarSpec, weights: Weights | None = None) -> None:
        self.game, self._policy = game, Policy(game.content)
        self._scorer = Scorer(_shipped() if weights is None else weights)

    def __reduce__(self) -> tuple[Any, ...]:
        """Cards are compared by identity, so a copy must look them up in its own content."""
        return type(self), (self.game, self._scorer.weights)

    def act(self, observations: np.ndarray, action_masks: np.ndarray) -> np.ndarray:
        rows = zip(*checked(self.game, observations, action_masks), strict=True)
        return np.array([self._policy.choose(*row, self._scorer) for row in rows], np.int64)
