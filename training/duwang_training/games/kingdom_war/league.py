"""PPO in most seats of each game, with a frozen copy of an earlier self in the rest."""

from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from duwang_agents.players import players_of
from duwang_env.core.driver import AgentDriver
from duwang_env.core.seeds import derive
from duwang_env.core.spec import NO_MOVER, GameSpec
from duwang_training.games.kingdom_war.shaping import standings
from duwang_training.ppo.algorithm import BudgetedPPO
from duwang_training.ppo.buffer import SeatBuffer
from duwang_training.ppo.policy import NetworkPolicy
from duwang_training.ppo.vec_envs import Encoding, SelfPlayVecEnv


class LeagueVecEnv(SelfPlayVecEnv):
    """`opponent` has `frozen_seats` random seats of each game, and the learner at least one. A
    seat's reward includes the change in its standing."""

    _batch: Any

    def __init__(self, game: GameSpec, size: int, seed: int, frozen_seats: int) -> None:
        super().__init__(game, size, seed, Encoding(game))
        self.opponent = AgentDriver("random", game)
        self._random = np.random.default_rng(derive(seed, "seats"))
        self._frozen = np.tile(np.arange(game.seats) < min(frozen_seats, game.seats - 1), (size, 1))
        self._standings, self._judged = np.zeros((size, game.seats)), [None] * size

    def _start(self, rows: np.ndarray, seed: int | None) -> None:
        super()._start(rows, seed)
        self._frozen[rows] = self._random.permuted(self._frozen[rows], axis=1)

    def _let_others_move(self, rows: np.ndarray) -> None:
        while True:
            movers = self._batch.movers(rows)
            if not len(rows := rows[(movers != NO_MOVER) & self._frozen[rows, movers]]):
                return
            self._batch.play(rows, self.opponent.act(self._batch, rows, rows))

    def _returns(self) -> np.ndarray:
        """A standing changes only with an event, and many a decision makes none."""
        for row, each in enumerate(self._batch.objects):
            now: Any = each.game, len(each.game._table.log), each.mover == NO_MOVER
            if now != self._judged[row]:
                self._judged[row], self._standings[row] = now, standings(each.game)
        return super()._returns() + self._standings


class WaitingBuffer(SeatBuffer):
    """A seat may wait long for its next decision, and a dead one has none. Where the rollout ends
    first, its value is taken to be unchanged. Dropping such a decision would hide most deaths."""

    def compute_returns_and_advantage(self, last_values: torch.Tensor, dones: np.ndarray) -> None:
        games, last = np.arange(self.n_envs), np.zeros(self._seat_rewards.shape[1:], np.float32)
        for movers, values in zip(self._movers, self.values, strict=False):
            last[games, movers] = values
        last[games, self._movers[-1]] = last_values.cpu().numpy().flatten()
        endings = np.vstack([self.episode_starts[1:], dones])
        for step in reversed(range(self.buffer_size)):
            last = last * (1 - endings[step, :, None]) + self._seat_rewards[step]
            mover = games, self._movers[step]
            self.advantages[step] = last[mover] - self.values[step]
            last[mover] = self.values[step] + self.gae_lambda * self.advantages[step]
        self.returns = self.advantages + self.values


class LeaguePPO(BudgetedPPO):
    def __init__(
        self, game: GameSpec, settings: Any, seed: int, device: Any, progress: Callable[[], float]
    ) -> None:
        self._games = LeagueVecEnv(
            game, settings.games, derive(seed, "games"), settings.frozen_seats
        )
        self._players = players_of(game)
        self._random = np.random.default_rng(derive(seed, "league"))
        self._copies: deque[AgentDriver] = deque(maxlen=settings.frozen_copies)
        self._rollouts = 0
        given = NetworkPolicy, self._games, settings, seed, device, progress, WaitingBuffer
        super().__init__(*given, architecture=self._players.architecture)

    def _seat_a_copy(self) -> None:
        if self._rollouts % self._settings.rollouts_a_copy == 0:
            frozen = self._players.make(self.policy.weights(), "")
            self._copies.append(AgentDriver(frozen, self._players.game))
        self._rollouts += 1
        self._games.opponent = self._copies[self._random.integers(len(self._copies))]
        self._games.opponent.reset(int(self._random.integers(2**62)))

    def learn(self, *args: Any, **kwargs: Any) -> Any:
        self._seat_a_copy()
        return super().learn(*args, **kwargs)

    def train(self) -> None:
        super().train()
        self._seat_a_copy()
