"""What every search is, as an agent."""

import numpy as np

from duwang_agents.sampling import SeededAgent
from duwang_agents.search.guide import Guide
from duwang_agents.search.rollouts import Rollouts
from duwang_env.core.driver import Resampler, Traits
from duwang_env.core.spec import GameSpec


class Search(SeededAgent):
    """`budget` is the number of playouts for a move."""

    BUDGET, VALUED_BUDGET = 1000, 256  # by default, and if a guide's value cuts playouts short
    _resample: Resampler | None = None  # while it acts

    def __init__(
        self, game: GameSpec, guide: Guide | None, rollouts: Rollouts, budget: int | None = None
    ) -> None:
        super().__init__(game)
        self.guide, self.rollouts = guide, rollouts
        self.is_valued = bool(guide and guide.has_value)
        self.budget = budget or (self.VALUED_BUDGET if self.is_valued else self.BUDGET)

    def reset(self, rules: object, seed: int | None) -> None:
        super().reset(rules, seed)
        if self.guide:
            self.guide.reset(rules, seed)

    def act(
        self,
        observations: np.ndarray,
        action_masks: np.ndarray,
        game_ids: np.ndarray | None = None,
        resample: Resampler | None = None,
    ) -> np.ndarray:
        self._resample = resample
        try:
            return super().act(observations, action_masks, game_ids)
        finally:
            self._resample = None


class UntrustedSearch:
    """A search whose guide is anyone's code, so that the arena's guards still apply to it."""

    traits = Traits(resamples=True)

    def __init__(self, search: Search) -> None:
        self.game, self.reset, self.act = search.game, search.reset, search.act
