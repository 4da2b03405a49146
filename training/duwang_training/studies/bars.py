"""Restricted play: one seat is barred from a mechanic by a filter on its mask."""

from dataclasses import dataclass

import numpy as np

from duwang_agents.sampling import SamplingAgent
from duwang_env.duwang.engine.cards import ACTIONS, COMBOS, FINISHERS, STRIKES
from duwang_env.duwang.engine.layout import SLICES
from duwang_env.duwang.engine.state import Decision
from duwang_env.duwang.rules import Rules


@dataclass(frozen=True)
class Bar:
    decision: Decision
    actions: int
    description: str


BARS = {
    "links": Bar(
        Decision.CHAIN,
        STRIKES,
        "No same-rank, up or down link after a strike. A strike may still follow a combo.",
    ),
    "finishers": Bar(Decision.AFTER_COMBO, FINISHERS, "No finisher after a combo."),
    "potions": Bar(Decision.MAIN, COMBOS, "No potion may be begun."),
}


class Barred:
    """The agent chooses among what the bar leaves. A bar that would leave nothing is lifted."""

    def __init__(self, agent: SamplingAgent, bar: Bar) -> None:
        self._agent = agent
        self._column = SLICES["decision"].start + bar.decision
        self._barred = (bar.actions >> np.arange(ACTIONS) & 1).astype(np.bool_)
        self.applied = self.lifted = 0

    def reset(self, rules: Rules, seed: int) -> None:
        self._agent.reset(rules, seed)

    def act(
        self, observations: np.ndarray, action_masks: np.ndarray, game_ids: np.ndarray
    ) -> np.ndarray:
        legal = action_masks != 0
        removed = legal & self._barred & (observations[:, self._column, None] != 0)
        left = legal & ~removed
        lifted = ~left.any(axis=1)
        left[lifted] = legal[lifted]
        self.lifted += int(lifted.sum())
        self.applied += int((removed.any(axis=1) & ~lifted).sum())
        return self._agent.act(observations, left, game_ids)
