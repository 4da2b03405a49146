"""Dice duel, a small PettingZoo game. Try: duwang train --game examples.dice_duel:DiceDuel"""

from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

ROLL, STAND = 0, 1


class DiceDuel(AECEnv):
    """Each player has one secret die. In turn, each rolls another in the open, or stands for good.
    Going over `limit` loses at once. When both have stood, the higher total wins."""

    metadata = {"name": "dice_duel_v0", "reward_range": (-1, 1)}  # noqa: RUF012

    def __init__(self, limit: int = 13) -> None:  # keyword arguments are the game's rules
        super().__init__()
        self.limit = limit
        self.possible_agents = ["north", "south"]
        self._actions: spaces.Space = spaces.Discrete(2)
        self._observations = spaces.Dict(
            observation=spaces.Box(0, np.inf, (3,), np.float32),
            action_mask=spaces.Box(0, 1, (2,), np.int8),
        )

    def action_space(self, agent: str) -> spaces.Space:
        return self._actions

    def observation_space(self, agent: str) -> spaces.Space:
        return self._observations

    def reset(self, seed: int | None = None, options: Any = None) -> None:
        self.dice = np.random.default_rng(seed)  # all chance comes from this seed
        self.agents = list(self.possible_agents)
        self.agent_selection = "north"
        self.secret = {agent: self.dice.integers(1, 7) for agent in self.agents}
        self.shown = dict.fromkeys(self.agents, 0)
        self.stood = dict.fromkeys(self.agents, False)
        self.rewards = dict.fromkeys(self.agents, 0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict] = {agent: {} for agent in self.agents}

    def observe(self, agent: str) -> dict[str, np.ndarray]:
        other = self._other(agent)  # whose secret die is left out
        seen = [self._total(agent), self.shown[other], self.stood[other]]
        legal = [True, self.shown[agent] > 0]  # a player must roll once before standing
        return {"observation": np.array(seen, np.float32), "action_mask": np.array(legal, np.int8)}

    def step(self, action: int | None) -> None:
        agent, other = self.agent_selection, self._other(self.agent_selection)
        if self.terminations[agent]:
            self._was_dead_step(action)
            return
        if action == ROLL:
            self.shown[agent] += int(self.dice.integers(1, 7))
        else:
            self.stood[agent] = True
        if self._total(agent) > self.limit:
            self._end({agent: -1, other: 1})
        elif all(self.stood.values()):
            result = int(np.sign(self._total(agent) - self._total(other)))
            self._end({agent: result, other: -result})
        elif not self.stood[other]:
            self.agent_selection = other

    def _end(self, rewards: dict[str, int]) -> None:
        self.rewards = rewards
        self.terminations = dict.fromkeys(self.agents, True)
        self._accumulate_rewards()

    def _total(self, agent: str) -> int:
        return int(self.secret[agent] + self.shown[agent])

    def _other(self, agent: str) -> str:
        return "south" if agent == "north" else "north"
