"""`linear`: a weighted sum of named features for each move. `master` began by imitating it."""

import functools
from pathlib import Path
from typing import Any

import numpy as np

from duwang_agents.kingdom_war.linear.policy import Policy
from duwang_agents.kingdom_war.linear.scorer import FORMAT, Scorer, Weights, read_weights
from duwang_agents.sampling import checked
from duwang_env.core.driver import Traits
from duwang_env.core.errors import InputError
from duwang_env.core.files import read_mapping
from duwang_env.kingdom_war.spec import KingdomWarSpec

WEIGHTS = Path(__file__).with_name("weights.toml")


@functools.cache
def _shipped() -> Weights:
    return read_weights(WEIGHTS)


class LinearAgent:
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
        return np.array([self.act_one(*row) for row in rows], np.int64)

    def act_one(self, observation: np.ndarray, mask: np.ndarray) -> int:
        return self._policy.choose(observation, mask, self._scorer)


def stored_agent(path: Path, game: KingdomWarSpec) -> LinearAgent | None:
    """The player in a file of weights, or None if the file is anything else."""
    try:
        form = str(read_mapping(path).get("format"))
    except InputError:
        return None
    is_ours = form.partition("/")[0] == FORMAT.partition("/")[0]
    return LinearAgent(game, read_weights(path)) if is_ours else None
