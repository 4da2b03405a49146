"""Both seats of many games as one SB3 `VecEnv`, in the network's features and moves."""

from typing import Any

import numpy as np
from gymnasium import spaces
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from duwang_agents.network.features import FEATURES, MOVES, actions_for, features, ways_to_move
from duwang_env import duwang_v0
from duwang_training.selfplay.critic import SECRETS, secrets
from duwang_training.vec_envs import NativeVecEnv


class SelfPlayGames(NativeVecEnv):
    """Each reward is for whoever just moved, and `handed_over` marks a change of mover.

    The turn limit is a rule of the game and scores as a draw, so no value is bootstrapped there.
    """

    def __init__(self, games: int, rules: duwang_v0.Rules, seed: int) -> None:
        self._batch = duwang_v0.batch(games, seed=seed, rules=rules)
        space = spaces.Box(-np.inf, np.inf, (FEATURES + SECRETS,), np.float32)
        super().__init__(games, space, spaces.Discrete(MOVES))
        self._rows = np.arange(games)
        self._no_infos: list[dict[str, Any]] = [{} for _ in range(games)]
        self.handed_over = np.zeros(games, np.bool_)

    def action_masks(self) -> np.ndarray:
        return ways_to_move(self._step.action_mask) > 0

    def reset(self) -> np.ndarray:
        self._step = self._batch.reset()
        return self._inputs()

    def step_wait(self) -> VecEnvStepReturn:
        movers = self._step.player
        step = self._step = self._batch.step(actions_for(self._actions, self._step.action_mask))
        self.handed_over = step.player != movers
        rewards, dones = step.rewards[self._rows, movers], step.terminated | step.truncated
        return self._inputs(), rewards, dones, self._no_infos

    def _inputs(self) -> np.ndarray:
        """The mover's features, then the secrets that only the critic reads."""
        return np.hstack([features(self._step.observation), secrets(self._batch._tables.states)])
