"""Games as SB3 `VecEnv`s in the network's own terms: its features in, its moves out."""

from typing import Any

import numpy as np
from gymnasium import spaces
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from duwang_agents import Agent
from duwang_agents.duwang.network.critic import SECRETS, secrets
from duwang_agents.duwang.network.features import (
    FEATURES,
    MOVES,
    actions_for,
    features,
    ways_to_move,
)
from duwang_env import duwang_v0
from duwang_env.duwang.vector import OneSeatVectorEnv
from duwang_training.games.duwang.restrictions import Restriction
from duwang_training.ppo.vec_envs import NativeVecEnv


class TrainingGames(NativeVecEnv):
    """Each reward is for whoever just moved, and `handed_over` marks a change of mover.

    The turn limit is a rule of the game and scores as a draw, so no value is bootstrapped there.
    """

    INPUTS = FEATURES + SECRETS

    def __init__(self, states: np.ndarray, rules: duwang_v0.Rules) -> None:
        space = spaces.Box(-np.inf, np.inf, (self.INPUTS,), np.float32)
        super().__init__(len(states), space, spaces.Discrete(MOVES))
        self._states, self._rules = states, rules
        self._no_infos: list[dict[str, Any]] = [{} for _ in states]
        self.handed_over = np.zeros(len(states), np.bool_)

    def action_masks(self) -> np.ndarray:
        return ways_to_move(self._masks) > 0

    def _inputs(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """The mover's features, then the secrets that only the critic reads."""
        self._masks = masks
        return np.hstack([features(observations, self._rules), secrets(self._states)])


class SelfPlayGames(TrainingGames):
    """The learner has both seats."""

    def __init__(self, games: int, rules: duwang_v0.Rules, seed: int) -> None:
        self._batch = duwang_v0.batch(games, seed=seed, rules=rules)
        super().__init__(self._batch._games.states, rules)

    def reset(self) -> np.ndarray:
        step = self._step = self._batch.reset()
        return self._inputs(step.observation, step.action_mask)

    def step_wait(self) -> VecEnvStepReturn:
        movers = self._step.player
        step = self._step = self._batch.step(actions_for(self._actions, self._masks))
        self.handed_over = step.player != movers
        rewards = np.where(movers, step.rewards[:, 1], step.rewards[:, 0])
        inputs = self._inputs(step.observation, step.action_mask)
        return inputs, rewards, step.terminated | step.truncated, self._no_infos


class RestrictedGames(SelfPlayGames):
    """One seat of each game is barred. A last input says whether the mover is that one."""

    INPUTS = SelfPlayGames.INPUTS + 1

    def __init__(self, games: int, rules: duwang_v0.Rules, seed: int, bar: Restriction) -> None:
        super().__init__(games, rules, seed)
        self._bar, self._barred_seat = bar, np.arange(games) % 2

    def _inputs(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        barred = (self._states["mover"] == self._barred_seat)[:, None]
        self._masks = np.where(barred, self._bar.narrow(observations, masks).masks, masks != 0)
        return np.hstack([features(observations, self._rules), secrets(self._states), barred])


class ResponseGames(TrainingGames):
    """The learner has one seat, at random, against a fixed opponent."""

    def __init__(self, games: int, rules: duwang_v0.Rules, seed: int, opponent: Agent) -> None:
        self._games, self._seed = OneSeatVectorEnv(games, opponent, rules=rules), seed
        super().__init__(self._games._games.states, rules)

    def reset(self) -> np.ndarray:
        observations, infos = self._games.reset(seed=self._seed)
        return self._inputs(observations, infos["action_mask"])

    def step_wait(self) -> VecEnvStepReturn:
        actions = actions_for(self._actions, self._masks)
        observations, rewards, terminated, truncated, infos = self._games.step(actions)
        inputs = self._inputs(observations, infos["action_mask"])
        return inputs, rewards, terminated | truncated, self._no_infos
