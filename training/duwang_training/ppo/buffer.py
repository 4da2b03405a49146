"""Rollout buffers for trajectories in which the seats take turns."""

from collections.abc import Generator
from typing import Any

import numpy as np
import torch
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer, MaskableRolloutBufferSamples

from duwang_training.ppo.vec_envs import SelfPlayVecEnv


class SeatBuffer(MaskableRolloutBuffer):
    """Values are the mover's, and a decision's advantage runs on to that seat's next decision."""

    def __init__(
        self, *args: Any, games: SelfPlayVecEnv, seed: int, kept_share: float, **kwargs: Any
    ) -> None:
        super().__init__(*args, **kwargs)
        self._games, self._kept_share = games, kept_share
        self._random = np.random.default_rng(seed)
        self._movers = np.zeros((self.buffer_size + 1, self.n_envs), np.int64)
        self._seat_rewards = np.zeros((self.buffer_size, self.n_envs, games.seats), np.float32)

    def add(self, *args: Any, **kwargs: Any) -> None:
        self._movers[self.pos : self.pos + 2] = self._games.moved, self._games.movers
        self._seat_rewards[self.pos] = self._games.rewards
        super().add(*args, **kwargs)

    def compute_returns_and_advantage(self, last_values: torch.Tensor, dones: np.ndarray) -> None:
        games, ended = np.arange(self.n_envs), dones
        # For each game and seat: the return expected from here. It is NaN where the rollout ends
        # before the seat moves again, and that decision then teaches nothing.
        future = np.full(self._seat_rewards.shape[1:], np.nan, np.float32)
        future[games, self._movers[-1]] = last_values.cpu().numpy().flatten()
        for step in reversed(range(self.buffer_size)):
            future[ended] = 0
            future += self._seat_rewards[step]
            mover, values = (games, self._movers[step]), self.values[step]
            self.advantages[step] = np.nan_to_num(future[mover] - values)
            future[mover] = values + self.gae_lambda * self.advantages[step]
            ended = self.episode_starts[step] != 0
        self.returns = self.advantages + self.values

    def get(  # type: ignore[override]
        self, batch_size: int | None = None
    ) -> Generator[MaskableRolloutBufferSamples, None, None]:
        """Minibatches of the decisions with the largest advantages, which teach the most."""
        size = self.buffer_size * self.n_envs
        batch_size = batch_size or size
        kept = max(round(size * self._kept_share / batch_size), 1) * batch_size
        largest = np.argpartition(np.abs(self.advantages).ravel(), -kept)[-kept:]
        columns = (self.observations, self.actions, self.values, self.log_probs)
        columns += (self.advantages, self.returns, self.action_masks)  # type: ignore[assignment]
        flat = [column.reshape(size, *column.shape[2:]) for column in columns]
        for rows in self._random.permutation(largest).reshape(-1, batch_size):
            tensors = (self.to_torch(column.take(rows, axis=0), copy=False) for column in flat)
            yield MaskableRolloutBufferSamples(*tensors)


class ZeroSumBuffer(SeatBuffer):
    """For two seats and a critic that sees both hands: the next mover's value is then this one's,
    with its sign flipped if the mover changes. That passes credit back sooner."""

    def compute_returns_and_advantage(self, last_values: torch.Tensor, dones: np.ndarray) -> None:
        signs = np.where(np.diff(self._movers, axis=0), -1, 1).astype(np.float32)
        next_value, next_advantage = last_values.cpu().numpy().flatten(), np.float32(0)
        ended = dones
        for step in reversed(range(self.buffer_size)):
            carry = signs[step] * np.logical_not(ended)
            future = carry * (next_value + self.gae_lambda * next_advantage)
            self.advantages[step] = self.rewards[step] + future - self.values[step]
            next_value, next_advantage = self.values[step], self.advantages[step]
            ended = self.episode_starts[step]
        self.returns = self.advantages + self.values
