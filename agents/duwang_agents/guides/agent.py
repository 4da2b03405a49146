"""A guide as a player."""

import numpy as np

from duwang_agents.guides.guide import Guide
from duwang_agents.guides.vocabulary import vocabulary_of
from duwang_agents.sampling import SamplingAgent
from duwang_env.core.driver import Traits
from duwang_env.core.spec import GameSpec


class GuideAgent(SamplingAgent):
    """It knows nothing but its rules."""

    traits = Traits(trusted=True, luck_by_id=True, thread_safe=True)

    def __init__(self, game: GameSpec, guide: Guide) -> None:
        super().__init__(game)
        self.guide, self._vocabulary = guide, vocabulary_of(game)

    def reset(self, rules: object, seed: int | None) -> None:
        self.game = self.game.with_rules(rules)
        super().reset(rules, seed)

    def _probabilities(self, seen: np.ndarray, masks: np.ndarray) -> np.ndarray:
        situations = self._vocabulary.describe(self.game.rules, seen, masks)
        return self.guide.probabilities(self._vocabulary, situations).astype(np.float32)
