"""Ten levels of difficulty, from a beginner's opponent to `master` with search."""

import copy
from typing import Self

import numpy as np

from duwang_agents.duwang.restrictions import RESTRICTIONS
from duwang_agents.network import NetworkAgent
from duwang_agents.sampling import SamplingAgent
from duwang_env.core.driver import Traits

# For each level below the last, the share of its moves that are a beginner's.
# benchmarks/levels.py sets them for even steps of rating.
BEGINNER_SHARES = {
    f"level{number}": share
    for number, share in enumerate((1.0, 0.87, 0.73, 0.59, 0.45, 0.34, 0.21, 0.1, 0.0), 1)
}
LAST = "level10"
_OVERLOOKED = ("combos", "stance")


class Beginner(NetworkAgent):
    """A network that overlooks the moves that need the rules learned last."""

    def _probabilities(self, seen: np.ndarray, masks: np.ndarray) -> np.ndarray:
        for mechanic in _OVERLOOKED:
            masks = RESTRICTIONS[mechanic].narrow(seen, masks).masks
        return super()._probabilities(seen, masks)


class LevelAgent(SamplingAgent):
    """Each move is one that an expert would make, or the one that a beginner thinks best."""

    traits = Traits(trusted=True, luck_by_id=True, thread_safe=True)

    def __init__(self, expert: NetworkAgent, beginner: NetworkAgent, share: float) -> None:
        mixed = (expert, 1 - share), (beginner, share)
        self._mixed = [(agent, np.float32(weight)) for agent, weight in mixed if weight]
        super().__init__(expert.game)

    def exact(self) -> Self:
        """A copy whose networks play in floats."""
        agent = copy.copy(self)
        agent._mixed = [(each.exact(), weight) for each, weight in self._mixed]
        return agent

    def reset(self, rules: object, seed: int | None) -> None:
        super().reset(rules, seed)
        for agent, _ in self._mixed:
            agent.reset(rules, seed)

    def _probabilities(self, seen: np.ndarray, masks: np.ndarray) -> np.ndarray:
        parts = [each._probabilities(seen, masks) * weight for each, weight in self._mixed]
        return np.sum(parts, axis=0)
