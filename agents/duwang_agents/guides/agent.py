"""A guide as a player."""

from typing import Any

import numpy as np

from duwang_agents.guides.guide import Guide
from duwang_agents.guides.vocabulary import vocabulary_of
from duwang_agents.players import players_of
from duwang_env.core.spec import GameSpec


class GuideAgent:
    """It knows nothing but its rules. The game's own sampler draws its mixed moves."""

    def __init__(self, game: GameSpec, guide: Guide) -> None:
        self._game, self.guide, self._vocabulary = game, guide, vocabulary_of(game)
        self._sampler = players_of(game).of_policy(self._policy)
        self.act, self.probabilities = self._sampler.act, self._sampler.probabilities
        self._thread_safe = game.compiled

    def __copy__(self) -> "GuideAgent":
        """With a sampler of its own, since a sampler is bound to one agent."""
        return GuideAgent(self._game, self.guide)

    def reset(self, rules: Any, seed: int) -> None:
        self._game = self._game.with_rules(rules)
        if origin := getattr(self, "_origin", None):  # which `load` sets
            origin.announce(rules)
        self._sampler.reset(rules, seed)

    def _policy(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        seen = self._vocabulary.describe(self._game.rules, observations, masks)
        return self.guide.probabilities(self._vocabulary, seen).astype(np.float32)
