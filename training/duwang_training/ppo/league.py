"""PPO in one seat, with frozen copies of its earlier selves in the others."""

from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from duwang_agents.players import players_of
from duwang_env.core.driver import AgentDriver, RandomAgent
from duwang_env.core.seeds import derive
from duwang_env.core.spec import GameSpec
from duwang_training.ppo.algorithm import BudgetedPPO
from duwang_training.ppo.policy import NetworkPolicy
from duwang_training.ppo.vec_envs import Encoding, OneSeatVecEnv


class LeaguePPO(BudgetedPPO):
    """Its settings also have `frozen_copies` and `rollouts_a_copy`."""

    def __init__(
        self,
        game: GameSpec,
        encoding: Encoding,
        settings: Any,
        seed: int,
        device: Any,
        progress: Callable[[], float],
    ) -> None:
        nobody_yet = AgentDriver(RandomAgent(), game)
        self._games = OneSeatVecEnv(
            game, settings.games, derive(seed, "games"), encoding, nobody_yet
        )
        self._players, self._random = (
            players_of(game),
            np.random.default_rng(derive(seed, "league")),
        )
        self._copies: deque[AgentDriver] = deque(maxlen=settings.frozen_copies)
        self._rollouts = 0
        network = self._players.architecture
        super().__init__(
            NetworkPolicy, self._games, settings, seed, device, progress, architecture=network
        )

    def _seat_a_copy(self) -> None:
        if self._rollouts % self._settings.rollouts_a_copy == 0:
            frozen = self._players.make(self.policy.weights(), "")
            self._copies.append(AgentDriver(frozen, self._players.game))
        self._rollouts += 1
        self._games.opponent = self._copies[self._random.integers(len(self._copies))]
        self._games.opponent.reset(int(self._random.integers(2**62)))

    def learn(self, *args: Any, **kwargs: Any) -> Any:
        self._seat_a_copy()
        with threadpool_limits(1, "blas"):  # the copies' batches are too small to share out
            return super().learn(*args, **kwargs)

    def train(self) -> None:
        super().train()
        self._seat_a_copy()
