"""A PettingZoo game that always ends by truncation, as those of mpe2 do."""

import numpy as np
from gymnasium.spaces import Box, Discrete
from pettingzoo import AECEnv


class Timed(AECEnv):
    """Each names a number, and time is up. It `pays` each its "own", their "sum", or "nothing"."""

    metadata = {"name": "timed"}  # noqa: RUF012

    def __init__(self, pays="own"):
        super().__init__()
        self.possible_agents, self.pays = ["a", "b"], pays

    def observation_space(self, agent):
        return Box(0, 1, (1,))

    def action_space(self, agent):
        return Discrete(4)

    def observe(self, agent):
        return np.array([agent == "b"], np.float32)

    def reset(self, seed=None, options=None):
        self.agents, self.agent_selection, self.named = list(self.possible_agents), "a", {}
        self.rewards, self._cumulative_rewards = (dict.fromkeys("ab", 0) for _ in range(2))
        self.terminations, self.truncations = (dict.fromkeys("ab", False) for _ in range(2))
        self.infos = {"a": {}, "b": {}}

    def step(self, action):
        if self.truncations[self.agent_selection]:
            self._was_dead_step(action)
            return
        self.named[self.agent_selection], self.agent_selection = action, "b"
        if len(self.named) == 2:
            a, b = self.named["a"], self.named["b"] + 0.5
            paid = {"own": (a, b), "sum": (a + b, a + b), "nothing": (0, 0)}[self.pays]
            self.rewards = dict(zip("ab", paid, strict=True))
            self.truncations = dict.fromkeys("ab", True)
            self._accumulate_rewards()
