"""The rule-of-thumb player, our baseline. It is frozen: a test pins its moves."""

import numpy as np

from duwang_agents.duwang.heuristic.choices import choose_all
from duwang_agents.duwang.heuristic.planning import MAX_DEPTH, PLAN_STEP
from duwang_agents.sampling import checked
from duwang_env.core.driver import Traits
from duwang_env.duwang.engine.layout import VIEW
from duwang_env.duwang.rules import Rules, checked_rules, packed
from duwang_env.duwang.spec import DuwangSpec


class HeuristicAgent:
    """It plays from its observation alone, and uses no random numbers."""

    traits = Traits(trusted=True, thread_safe=True)
    game = DuwangSpec()

    def __init__(self) -> None:
        self._rules = Rules()

    def reset(self, rules: object, seed: int | None) -> None:
        self._rules = checked_rules(rules)

    def act(self, observations: np.ndarray, action_masks: np.ndarray) -> np.ndarray:
        seen, masks = checked(self.game, observations, action_masks)
        actions = np.empty(len(seen), np.int64)
        scratch = np.empty(1, VIEW), np.empty(MAX_DEPTH, PLAN_STEP)
        choose_all(seen, masks, packed(self._rules), *scratch, actions)
        return actions
