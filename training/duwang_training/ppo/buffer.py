"""A rollout in which the seats take turns, and the advantage of each decision in it."""

import copy
from typing import Any, Self

import numpy as np
import torch
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer, MaskableRolloutBufferSamples

from duwang_training.ppo.learner import Positions
from duwang_training.ppo.settings import Settings
from duwang_training.ppo.vec_envs import TrainingVecEnv

_CRITIC_HORIZON = 4  # a critic of every seat learns from so many times as far ahead as the policy


def advantages(
    movers: np.ndarray,
    values: np.ndarray,
    rewards: np.ndarray,
    shaping: np.ndarray,
    ended: np.ndarray,
    ratios: np.ndarray,
    gae_lambda: float,
    zero_sum: bool,
) -> np.ndarray:
    """Generalised advantage estimation with no discount, from a decision to its seat's next one.

    The arrays go by step and game, and `rewards` and `shaping` then by seat. `movers` and their
    `values` have one step more, for the position after the rollout. `ratios` are the importance
    weights of the moves, by which what follows an exploring move counts little (V-trace).
    """
    steps, games = len(rewards), np.arange(movers.shape[1])
    future = np.zeros_like(rewards[0])  # for each game and seat: the return expected from here
    # A seat's next decision may lie beyond the rollout, or never come. Such a seat still expects
    # what it did at its last one, less what the game has paid it since.
    for step in range(steps):
        future[games, movers[step]] = values[step]
        future -= rewards[step]

    def expect(step: int, value: np.ndarray) -> None:
        if zero_sum:  # what the mover expects, the other loses, so credit passes back sooner
            future[games, 1 - movers[step]] = -value
        future[games, movers[step]] = value

    result = np.empty_like(values[:-1])
    expect(steps, values[steps])
    for step in reversed(range(steps)):
        future[ended[step]] = 0
        future += rewards[step] + shaping[step]
        result[step] = future[games, movers[step]] - values[step]
        future *= ratios[step, :, None]
        expect(step, values[step] + gae_lambda * ratios[step] * result[step])
    return result


def seat_returns(
    values: np.ndarray, rewards: np.ndarray, ended: np.ndarray, gae_lambda: float
) -> np.ndarray:
    """Every seat's λ-return from each step, where the critic gives a value for every seat.

    The arrays go by step, game and seat, and `values` has one step more. Credit comes at the next
    move of any seat, so less of what the others do is mixed into it.
    """
    returns, future = np.empty_like(rewards), values[-1]
    for step in reversed(range(len(rewards))):
        returns[step] = rewards[step] + future * ~ended[step, :, None]
        future = values[step] + gae_lambda * (returns[step] - values[step])
    return returns


class SeatBuffer(MaskableRolloutBuffer):
    """It also keeps who moved and what each seat gained. Values are the mover's.

    `reach` is how likely the other seats were to lead to a decision by their policy, over how
    likely they were while exploring. Weighted by it, a seat learns to read true play.
    """

    def __init__(
        self,
        games: TrainingVecEnv,
        settings: Settings,
        zero_sum: bool,
        dtype: torch.dtype,
        device: torch.device,
    ) -> None:
        steps, spaces = settings.rollout_steps, (games.observation_space, games.action_space)
        self._positions: list[np.ndarray] = []  # before each step, and after the last
        super().__init__(steps, *spaces, device, settings.gae_lambda, n_envs=games.num_envs)
        super().reset()
        self._games, self._zero_sum, self._exploration = games, zero_sum, settings.exploration
        self.reach = np.ones((steps, self.n_envs), np.float32)
        self._reached = np.ones((self.n_envs, games.game.seats), np.float32)  # so far, by seat
        self._inputs = torch.empty(self.observations.shape, dtype=dtype)  # NumPy has no bfloat16
        self.action_masks = np.empty(self.action_masks.shape, np.bool_)
        self._movers = np.zeros((steps + 1, self.n_envs), np.int64)
        self._gains = np.zeros((2, steps, self.n_envs, games.game.seats), np.float32)
        self._seat_values = np.zeros((steps + 1, self.n_envs, games.game.seats), np.float32)
        self.seat_returns = self._seat_values[:0]  # by decision, if the critic gives every seat's
        if settings.lookahead:
            kinds = games.positions()
            self._positions = [np.empty((steps + 1, *each.shape), each.dtype) for each in kinds]

    def twin(self) -> Self:
        """Another, which takes turns with this one to hold the same games."""
        return copy.deepcopy(self, {id(each): each for each in (self._games, self._reached)})

    def reset(self) -> None:
        """Each rollout overwrites the last, since fresh memory is slow to touch."""
        self.pos = 0
        self._keep_positions()

    def _keep_positions(self) -> None:
        if self._positions:
            for kept, now in zip(self._positions, self._games.positions(), strict=True):
                kept[self.pos] = now

    def add(self, *step: Any, action_masks: np.ndarray | None = None, **_: object) -> None:
        inputs, actions, rewards, starts, values, log_probs = step
        at, self.pos = self.pos, self.pos + 1
        self._inputs[at] = torch.from_numpy(inputs)
        self.actions[at], self.action_masks[at] = actions, action_masks
        self.rewards[at], self.episode_starts[at] = rewards, starts
        values, self.log_probs[at] = values.cpu().numpy(), log_probs.cpu().numpy()
        if values.ndim == 2:
            self._seat_values[at], values = (
                values,
                values[np.arange(self.n_envs), self._games.moved],
            )
        self.values[at] = values
        self._movers[at : at + 2] = self._games.moved, self._games.movers
        self._gains[:, at] = self._games.rewards, self._games.shaping
        self._keep_positions()

    def compute_returns_and_advantage(self, last_values: torch.Tensor, dones: np.ndarray) -> None:
        last, ended = last_values.cpu().numpy(), np.vstack([self.episode_starts[1:] != 0, dones])
        rewards, shaping = self._gains
        ratios = self._follow_exploration() if self._exploration else np.ones_like(self.values)
        if last.ndim == 2:
            self._seat_values[-1], longer = last, 1 - (1 - self.gae_lambda) / _CRITIC_HORIZON
            given = self._seat_values, rewards + shaping, ended
            self.seat_returns = seat_returns(*given, longer).reshape(self.values.size, -1)
            returns, movers = seat_returns(*given, self.gae_lambda), self._movers[:-1, :, None]
            self.advantages = np.take_along_axis(returns, movers, 2)[..., 0] - self.values
        else:
            steps = self._movers, np.vstack([self.values, last]), rewards, shaping, ended, ratios
            self.advantages = advantages(*steps, self.gae_lambda, self._zero_sum)
        self.returns = ratios * self.advantages + self.values

    def _follow_exploration(self) -> np.ndarray:
        """Set `reach`, and give each move's probability by the policy over that in the rollout."""
        odds, legal = np.exp(self.log_probs), self.action_masks.sum(2, np.float32)
        ratios = odds / (odds + self._exploration * (1 / legal - odds))
        if self._games.game.perfect_information:  # then a move says nothing that must be read
            return ratios
        games = np.arange(self.n_envs)
        for step, movers in enumerate(self._movers[:-1]):
            self._reached[self.episode_starts[step] != 0] = 1
            self.reach[step] = self._reached[games, movers]
            self._reached *= ratios[step, :, None]
            self._reached[games, movers] = self.reach[step]
        return ratios

    def priority_sample(
        self, count: int, random: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """So many decisions, and for every decision its weight if it is among them.

        One teaches more if its advantage is large or its move was unlikely, so it is more likely
        to be kept. This is priority sampling (Duffield, Lund and Thorup, 2007).
        """
        if count >= self.advantages.size:
            return np.arange(count), np.ones(count, np.float32)
        sizes, surprise = np.abs(self.advantages), np.sqrt(-np.expm1(self.log_probs.clip(None, 0)))
        scores = ((sizes + 0.2 * sizes.mean() + 1e-9) * (surprise + 0.5)).ravel()
        priorities = scores / (1 - random.random(scores.size))
        order = np.argpartition(priorities, -count - 1)[-count - 1 :]
        weights = np.maximum(float(priorities[order[0]]) / scores, 1)
        return order[1:], weights * np.float32(count / scores.size)

    def positions(self, rows: np.ndarray) -> Positions:
        return tuple(each.reshape(-1, *each.shape[2:]).take(rows, 0) for each in self._positions)

    def take(self, rows: np.ndarray) -> MaskableRolloutBufferSamples:
        """A minibatch. NumPy gathers rows faster than torch, and for that their bytes will do."""
        columns = [self._inputs.view(torch.uint8).numpy(), self.actions, self.values]
        columns += [self.log_probs, self.advantages, self.returns, self.action_masks]
        inputs, *rest = (
            self.to_torch(each.reshape(-1, *each.shape[2:]).take(rows, 0), copy=False)
            for each in columns
        )
        return MaskableRolloutBufferSamples(inputs.view(self._inputs.dtype), *rest)
