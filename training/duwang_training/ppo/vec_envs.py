"""Batches of games behind SB3's `VecEnv` interface."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from duwang_agents.players import players_of
from duwang_env import InputError
from duwang_env.core.driver import AgentDriver
from duwang_env.core.seeds import derive
from duwang_env.core.spec import NO_MOVER, GameSpec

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


class Encoding:
    """What the network is given and what it chooses among: by default, the game's own."""

    def __init__(self, game: GameSpec) -> None:
        self._architecture = players_of(game).architecture
        self.inputs, self.moves = self._architecture.inputs, self._architecture.actions

    def encode(self, batch: Any, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The network's inputs and its legal moves, for every row of the batch."""
        observations, masks = batch.observe(rows)
        return self._architecture.features(observations), masks != 0

    def decode(self, moves: np.ndarray) -> np.ndarray:
        """The game's actions for moves chosen from what `encode` last gave."""
        return moves.astype(np.int64)

    def play_forced(self, batch: Any, rows: np.ndarray) -> None:
        """Make the moves that leave the network no choice, where that saves time."""

    def potential(self, batch: Any, seats: np.ndarray) -> np.ndarray | float:
        """A guess at how well each seat stands, which must be 0 at a game's end. A learner in
        one seat is also rewarded by its changes, which add up to a constant over a game."""
        return 0.0


class SelfPlayVecEnv(NativeVecEnv):
    """The learner has every seat, and a finished game is dealt again at once.

    After a step, `moved` holds who moved, `rewards` what each seat gained, and `movers` who is
    next. A limit on a game's length counts as a rule, so no value is bootstrapped there.
    """

    def __init__(
        self, game: GameSpec, size: int, seed: int, encoding: Encoding, history: bool = False
    ) -> None:
        space = spaces.Box(-np.inf, np.inf, (encoding.inputs,), np.float32)
        super().__init__(size, space, spaces.Discrete(encoding.moves))
        self.game, self._seed, self._encoding = game, seed, encoding
        self._batch, self._rows = game.batch(size, history=history), np.arange(size)
        self._scale = max(map(abs, game.reward_range)) or 1
        self._no_infos: list[dict[str, Any]] = [{} for _ in range(size)]
        self.seats = game.seats

    def action_masks(self) -> np.ndarray:
        return self._masks

    def env_method(self, method_name: str, *args: Any, **kwargs: Any) -> list[Any]:
        """All the masks as one item, since MaskablePPO takes a microsecond to stack each."""
        return [getattr(self, method_name)()]

    def reset(self) -> np.ndarray:
        self._deal(self._rows, self._seed)
        return self._observe()

    def step_wait(self) -> VecEnvStepReturn:
        self.moved, before = self.movers, self._earned
        self._batch.play(self._rows, self._encoding.decode(self._actions))
        self._let_others_move(self._rows)
        self.rewards = (self._returns() - before).astype(np.float32)
        dones = self._batch.movers(self._rows) == NO_MOVER
        self._deal(self._rows[dones])
        return self._observe(), self.rewards[self._rows, self.moved], dones, self._no_infos

    def _deal(self, rows: np.ndarray, seed: int | None = None) -> None:
        """A game that ends before the learner is asked anything teaches nothing."""
        for _ in range(_MOST_DEALS):
            if not len(rows):
                return
            self._start(rows, seed)
            self._let_others_move(rows)
            rows, seed = rows[self._batch.movers(rows) == NO_MOVER], None
        raise InputError("there is nothing to learn: games end before the learner has a move")

    def _start(self, rows: np.ndarray, seed: int | None) -> None:
        self._batch.deal(rows, seed)

    def _let_others_move(self, rows: np.ndarray) -> None:
        """In self-play there are none, but a move may be forced."""
        self._encoding.play_forced(self._batch, rows)

    def _returns(self) -> np.ndarray:
        return self._batch.returns(self._rows) / self._scale

    def _observe(self) -> np.ndarray:
        self.movers, self._earned = self._batch.movers(self._rows), self._returns()
        inputs, self._masks = self._encoding.encode(self._batch, self._rows)
        return inputs.view(Inputs)


class OneSeatVecEnv(SelfPlayVecEnv):
    """The learner has one seat of each game, at random, and `opponent` has the others. To the
    rollout buffer it is a game of one seat."""

    def __init__(
        self, game: GameSpec, size: int, seed: int, encoding: Encoding, opponent: AgentDriver
    ) -> None:
        super().__init__(game, size, seed, encoding, opponent.wants_events)
        self.opponent, self.seats = opponent, 1
        self._random = np.random.default_rng(derive(seed, "seats"))
        self._own_seats, self._numbers = np.zeros(size, np.int64), self._rows - size
        opponent.reset(derive(seed, "opponent"))

    def _start(self, rows: np.ndarray, seed: int | None) -> None:
        super()._start(rows, seed)
        self._own_seats[rows] = self._random.integers(self.game.seats, size=len(rows))
        self._numbers[rows] += self.num_envs

    def _let_others_move(self, rows: np.ndarray) -> None:
        while True:
            movers = self._batch.movers(rows)
            theirs = (movers != NO_MOVER) & (movers != self._own_seats[rows])
            if not len(rows := rows[theirs]):
                return
            ids = self._numbers[rows] * self.game.seats + movers[theirs]
            self._batch.play(rows, self.opponent.act(self._batch, rows, ids))

    def _returns(self) -> np.ndarray:
        own = super()._returns()[self._rows, self._own_seats]
        return (own + self._encoding.potential(self._batch, self._own_seats))[:, None]

    def _observe(self) -> np.ndarray:
        inputs = super()._observe()
        self.movers = np.zeros_like(self.movers)
        return inputs
