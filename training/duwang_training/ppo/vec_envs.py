"""Native batches behind SB3's `VecEnv` interface."""

import time
from typing import Any

import gymnasium
import numpy as np
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from duwang_env.duwang.vector import OneSeatVectorEnv


class NativeVecEnv(VecEnv):
    """There are no inner environments, so attributes and masks are the batch's own."""

    render_mode = None

    def action_masks(self) -> np.ndarray:
        raise NotImplementedError

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def close(self) -> None:
        """There is nothing to release."""

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise AttributeError(f"a native batch has no inner environments to set {attr_name!r} on")

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        if method_name != "action_masks":
            raise AttributeError(f"a native batch offers only action_masks, not {method_name!r}")
        masks = self.action_masks()
        return list(masks if indices is None else masks[list(self._get_indices(indices))])

    def env_is_wrapped(
        self, wrapper_class: type[gymnasium.Wrapper], indices: VecEnvIndices = None
    ) -> list[bool]:
        return [False for _ in self._get_indices(indices)]


class OneSeatVecEnv(NativeVecEnv):
    def __init__(self, games: OneSeatVectorEnv, seed: int | None) -> None:
        self._games = games
        super().__init__(games.num_envs, games.single_observation_space, games.single_action_space)
        self._seeds[0] = seed
        self._lengths = np.zeros(self.num_envs, np.int64)
        self._created = time.monotonic()

    def action_masks(self) -> np.ndarray:
        return self._games.action_masks()

    def reset(self) -> np.ndarray:
        seed, options = self._seeds[0], next(filter(None, self._options), None)
        self._reset_options()
        observations, _ = self._games.reset(seed=seed, options=options)
        self._reset_seeds()
        self._lengths[:] = 0
        return observations

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, terminated, truncated, extra = self._games.step(self._actions)
        self._lengths += 1
        dones = terminated | truncated
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        elapsed = time.monotonic() - self._created
        for row in np.flatnonzero(dones).tolist():
            infos[row] = {
                "terminal_observation": extra["final_obs"][row],
                "TimeLimit.truncated": bool(truncated[row]),
                "episode": {"r": float(rewards[row]), "l": int(self._lengths[row]), "t": elapsed},
            }
        self._lengths[dones] = 0
        return observations, rewards, dones, infos
