"""Small PettingZoo games, each odd in a way that a user's game may be."""

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv


class Heap(AECEnv):
    """Players take one or two stones in turn, and score a point for each. Whoever takes the last
    gets `prize` more. `mask` says where the mask is: "observation", "info" or None."""

    def __init__(self, players=2, stones=7, prize=5, mask="observation", start=0):
        self.metadata = {"name": "heap", "reward_range": (0, stones + 2 + prize)}
        self.possible_agents = ["ann", "bo", "cy", "di"][:players]
        self._stones, self._prize, self._mask, self._start = stones, prize, mask, start

    def observation_space(self, agent):
        stones = spaces.Discrete(self._stones + 3)
        if self._mask != "observation":
            return stones
        return spaces.Dict(stones=stones, action_mask=spaces.MultiBinary(2))

    def action_space(self, agent):
        return spaces.Discrete(2, start=self._start)

    def reset(self, seed=None, options=None):
        self.left = self._stones + np.random.RandomState(seed).randint(3)
        self.agents, self.agent_selection = list(self.possible_agents), self.possible_agents[0]
        self.rewards, self._cumulative_rewards = (dict.fromkeys(self.agents, 0) for _ in "ab")
        self.terminations, self.truncations = (dict.fromkeys(self.agents, False) for _ in "ab")
        self._tell()

    def _tell(self):
        self.legal = np.array([1, self.left > 1], np.int8)
        info = {"action_mask": self.legal} if self._mask == "info" else {}
        self.infos = dict.fromkeys(self.agents, info)

    def observe(self, agent):
        if self._mask != "observation":
            return self.left
        return {"stones": self.left, "action_mask": self.legal}

    def step(self, action):
        mover = self.agent_selection
        if self.terminations[mover]:
            return self._was_dead_step(action)
        assert self._mask is None or self.legal[action - self._start]
        taken = min(action - self._start + 1, self.left)
        self.left -= taken
        self._clear_rewards()
        self._cumulative_rewards[mover] = 0
        self.rewards[mover] = taken + self._prize * (self.left == 0)
        self._accumulate_rewards()
        self.terminations = dict.fromkeys(self.agents, self.left == 0)
        self.agent_selection = self.agents[(self.agents.index(mover) + 1) % len(self.agents)]
        self._tell()


class Lopsided(Heap):
    """The second player sees more, and has a third action that it may never take."""

    def observation_space(self, agent):
        return spaces.Box(0, 99, (2, 2) if agent == "bo" else (1,))

    def action_space(self, agent):
        return spaces.Discrete(3 if agent == "bo" else 2)

    def observe(self, agent):
        self.infos[agent] = {"action_mask": [*self.legal, 0][: self.action_space(agent).n]}
        return np.full(self.observation_space(agent).shape, self.left, np.float32)


class Continuous(Heap):
    def action_space(self, agent):
        return spaces.Box(0, 1)


class Unseeded(Heap):
    def reset(self, seed=None, options=None):
        super().reset()


class Understated(Heap):
    def __init__(self):
        super().__init__()
        self.metadata["reward_range"] = (-1, 1)


class Unstated(Heap):
    def __init__(self):
        super().__init__()
        del self.metadata["reward_range"]


class Broken(Heap):
    def step(self, action):
        raise KeyError("stones")


class Endless(Heap):
    def step(self, action):
        self.agent_selection = self.agents[self.agent_selection == "ann"]
