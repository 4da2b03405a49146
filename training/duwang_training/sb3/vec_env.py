"""The one-seat vector environment behind SB3's `VecEnv` interface."""

import time
from typing import Any

import numpy as np
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from duwang_env.core.driver import Agent, AgentLike
from duwang_env.core.vector import OneSeatVectorEnv
from duwang_training.ppo.vec_envs import NativeVecEnv


class SB3VecEnv(NativeVecEnv):
    def __init__(self, games: OneSeatVectorEnv, seed: int | None) -> None:
        self._games = games
        super().__init__(games.num_envs, games.single_observation_space, games.single_action_space)
        self._seeds[0] = seed
        self._lengths = np.zeros(self.num_envs, np.int64)
        self._returns = np.zeros(self.num_envs)
        self._created = time.monotonic()

    @property
    def opponent(self) -> Agent:
        return self._games.opponent

    @opponent.setter
    def opponent(self, agent: AgentLike) -> None:
        self._games.opponent = agent

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        if attr_name == "opponent" and indices is None:
            self.opponent = value
        else:
            super().set_attr(attr_name, value, indices)

    def action_masks(self) -> np.ndarray:
        return self._games.action_masks()

    def reset(self) -> np.ndarray:
        seed, options = self._seeds[0], next(filter(None, self._options), None)
        self._reset_options()
        observations, _ = self._games.reset(seed=seed, options=options)
        self._reset_seeds()
        self._lengths[:] = self._returns[:] = 0
        return observations

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, dones, _, extra = self._games.step(self._actions)
        self._lengths += 1
        self._returns += rewards
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        elapsed = time.monotonic() - self._created
        for row in np.flatnonzero(dones).tolist():
            infos[row] = {
                "terminal_observation": extra["final_obs"][row],
                "TimeLimit.truncated": False,  # a limit's result is final, with no value to add
                "episode": {
                    "r": float(self._returns[row]),
                    "l": int(self._lengths[row]),
                    "t": elapsed,
                },
            }
        self._lengths[dones] = self._returns[dones] = 0
        return observations, rewards, dones, infos
