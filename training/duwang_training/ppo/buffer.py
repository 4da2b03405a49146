"""A rollout buffer for trajectories that hold both seats."""

from collections.abc import Generator
from typing import Any

import numpy as np
import torch
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer, MaskableRolloutBufferSamples

from duwang_training.games.duwang.vec_envs import TrainingGames


class TwoSeatBuffer(MaskableRolloutBuffer):
    """Values are the mover's, so what follows a change of mover counts with its sign flipped."""

    def __init__(
        self, *args: Any, games: TrainingGames, seed: int, kept_share: float = 1, **kwargs: Any
    ) -> None:
        super().__init__(*args, **kwargs)
        self._games, self._kept_share = games, kept_share
        self._random = np.random.default_rng(seed)
        self._signs = np.ones((self.buffer_size, self.n_envs), np.float32)

    def add(self, *args: Any, **kwargs: Any) -> None:
        self._signs[self.pos] = np.where(self._games.handed_over, -1, 1)
        super().add(*args, **kwargs)

    def compute_returns_and_advantage(self, last_values: torch.Tensor, dones: np.ndarray) -> None:
        next_value, next_advantage = last_values.cpu().numpy().flatten(), np.float32(0)
        ended = dones
        for step in reversed(range(self.buffer_size)):
            carry = self.gamma * self._signs[step] * np.logical_not(ended)
            future = carry * (next_value + self.gae_lambda * next_advantage)
            self.advantages[step] = self.rewards[step] + future - self.values[step]
            next_value, next_advantage = self.values[step], self.advantages[step]
            ended = self.episode_starts[step]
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
