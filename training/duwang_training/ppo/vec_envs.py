"""Batches of games behind SB3's `VecEnv` interface."""

import math
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from duwang_env import InputError
from duwang_env.core.seeds import derive
from duwang_env.core.spec import NO_MOVER
from duwang_env.core.vector import let_opponent_move
from duwang_training.ppo.learner import Encoding, Learner, Positions
from duwang_training.ppo.opponents import OpponentPool

_MOST_DEALS = 1000  # in a row, in search of a game in which the learner moves


class Inputs(np.ndarray):
    """Marks an array as a network's inputs, which may have the same shape as observations."""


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


class TrainingVecEnv(NativeVecEnv):
    """The `pool` has some seats of each game, at random, and the learner has the rest. A finished
    game is dealt again at once. A limit on its length is a rule, so no value is bootstrapped there.

    After a step, `moved` holds who moved, `rewards` and `shaping` what each seat gained, and
    `movers` who is next. For a `central` critic, the other seats' observations follow the inputs.
    """

    def __init__(
        self,
        learner: Learner,
        encoding: Encoding,
        pool: OpponentPool,
        size: int,
        seed: int,
        central: bool = False,
    ) -> None:
        game = self.game = learner.game
        self._others = np.arange(1, game.seats if central else 1)  # counted from the mover
        self.own_inputs = encoding.inputs
        inputs = encoding.inputs + len(self._others) * math.prod(game.observation_space.shape)
        space = spaces.Box(-np.inf, np.inf, (inputs,), np.float32)
        super().__init__(size, space, spaces.Discrete(encoding.moves))
        self._potentials, self._encoding, self._pool = learner.potentials, encoding, pool
        self._batch, self._rows = game.batch(size, history=pool.wants_events), np.arange(size)
        self._seed, self._random = seed, np.random.default_rng(derive(seed, "seats"))
        self._scale = max(map(abs, game.reward_range)) or 1
        self._learners = np.tile(np.arange(game.seats) >= pool.seats, (size, 1))
        self._numbers = self._rows - size  # no two games get the same
        self._earned, self._standing = np.zeros((2, size, game.seats))
        self._no_infos: list[dict[str, Any]] = [{} for _ in range(size)]

    def action_masks(self) -> np.ndarray:
        return self._masks

    def env_method(self, method_name: str, *args: object, **kwargs: object) -> list[Any]:
        """All the masks as one item, since MaskablePPO takes a microsecond to stack each."""
        return [getattr(self, method_name)()]

    def positions(self) -> Positions:
        return self._encoding.positions(self._batch)

    def reset(self) -> np.ndarray:
        self._deal(self._rows, self._seed)
        return self._observe()

    def step_wait(self) -> VecEnvStepReturn:
        batch, rows, self.moved = self._batch, self._rows, self.movers
        batch.play(rows, self._encoding.decode(self._actions))
        self._let_others_move(rows)
        earned, standing = batch.returns(rows) / self._scale, self._potentials(batch, rows)
        self.rewards, self.shaping = earned - self._earned, standing - self._standing
        self._earned, self._standing = earned, standing
        dones = batch.movers(rows) == NO_MOVER
        if dones.any():
            self._deal(rows[dones])
        gained = (self.rewards + self.shaping)[rows, self.moved]
        return self._observe(), gained.astype(np.float32), dones, self._no_infos

    def _deal(self, rows: np.ndarray, seed: int | None = None) -> None:
        """A game that ends before the learner is asked anything teaches nothing."""
        batch, empty = self._batch, rows
        for _ in range(_MOST_DEALS):
            self._encoding.before_deal(batch, empty)
            batch.deal(empty, seed)
            self._numbers[empty] += self.num_envs
            if self._pool.seats:
                self._learners[empty] = self._random.permuted(self._learners[empty], axis=1)
            self._let_others_move(empty)
            empty, seed = empty[batch.movers(empty) == NO_MOVER], None
            if not len(empty):
                self._earned[rows] = batch.returns(rows) / self._scale
                self._standing[rows] = self._potentials(batch, rows)
                return
        raise InputError("there is nothing to learn: games end before the learner has a move")

    def _let_others_move(self, rows: np.ndarray) -> None:
        if self._pool.seats:
            let_opponent_move(self._batch, rows, self._learners, self._numbers, self._pool)
        else:
            self._encoding.play_forced(self._batch, rows)

    def _observe(self) -> np.ndarray:
        self.movers = self._batch.movers(self._rows)
        inputs, self._masks = self._encoding.encode(self._batch, self._rows)
        if len(self._others):
            seats = (self.movers[:, None] + self._others) % self.game.seats
            seen = self._batch.look(self._rows.repeat(len(self._others)), seats.ravel())
            inputs = np.hstack([inputs, np.arcsinh(seen.reshape(self.num_envs, -1))])
        return inputs.view(Inputs)
