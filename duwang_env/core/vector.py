"""One seat in many games at once, as a Gymnasium vector environment."""

from typing import Any, Protocol

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from duwang_env.core.arrays import checked_actions
from duwang_env.core.batch_env import checked_moves, final_observations
from duwang_env.core.driver import AgentDriver, AgentLike
from duwang_env.core.envs import NOT_RESET, ResetNeededError, forfeits_on
from duwang_env.core.errors import InputError, one_of, whole_number
from duwang_env.core.objects import ObjectBatch
from duwang_env.core.one_seat import OneSeat
from duwang_env.core.seeds import derive
from duwang_env.core.spec import NO_MOVER, GameBatch, GameSpec
from duwang_env.core.streams import streams
from duwang_env.core.validation import MAX_BATCH


class Opponent(Protocol):
    def act(self, batch: GameBatch, rows: np.ndarray, game_ids: np.ndarray) -> np.ndarray: ...


def let_opponent_move(
    batch: GameBatch,
    rows: np.ndarray,
    learners: np.ndarray,
    numbers: np.ndarray,
    opponent: Opponent,
) -> None:
    """Play until each of `rows` is over or waits for a learner.

    `learners` says, by row and seat, whether a learner has it. The opponent's ids are made from
    `numbers`, which has one for each row's game.
    """
    if isinstance(batch, ObjectBatch) and (act_one := getattr(opponent, "act_one", None)):
        batch.play_until(rows, learners, act_one)
    while True:
        movers = batch.movers(rows)
        theirs = (movers != NO_MOVER) & ~learners[rows, movers]
        if not len(rows := rows[theirs]):
            return
        ids = numbers[rows] * learners.shape[1] + movers[theirs]
        batch.play(rows, opponent.act(batch, rows, ids))


class OneSeatVectorEnv(OneSeat, VectorEnv):
    """By default a finished game restarts in the same step, and leaves `final_obs` in the infos.
    `autoreset_mode` also takes Gymnasium's other two modes, or their values."""

    metadata = {"render_modes": [], "autoreset_mode": AutoresetMode.SAME_STEP}  # noqa: RUF012

    def __init__(
        self,
        game: GameSpec,
        num_envs: int,
        opponent: AgentLike | None = None,
        seat: int | str = "random",
        render_mode: None = None,
        illegal: str = "raise",
        autoreset_mode: AutoresetMode | str = AutoresetMode.SAME_STEP,
    ) -> None:
        if render_mode is not None:
            raise InputError('the native batch does not render; use vectorization_mode="sync"')
        self.num_envs = size = whole_number("num_envs", num_envs, 1, MAX_BATCH)
        self._forfeits = forfeits_on(illegal)
        mode = getattr(autoreset_mode, "value", autoreset_mode)
        one_of("autoreset_mode", mode, [each.value for each in AutoresetMode])
        self._mode = AutoresetMode(mode)
        self.metadata = self.metadata | {"autoreset_mode": self._mode}
        self._batch, self._rows = game.batch(size), np.arange(size)
        self._set_up(game, opponent, seat)
        self._seats = np.zeros(size, np.int64)
        self._learners = np.zeros((size, game.seats), np.bool_)
        self._paid = np.zeros(size)  # what each learner has had of its game's rewards
        self._waiting = np.zeros(size, np.bool_)  # ended, and not yet restarted
        self._masks: np.ndarray | None = None  # None while it needs a reset
        self.single_observation_space, self.single_action_space = self._spaces()
        self.observation_space = batch_space(self.single_observation_space, size)
        self.action_space = batch_space(self.single_action_space, size)

    def _use_opponent(self, driver: AgentDriver) -> None:
        if driver.wants_events:
            self._batch.keep_events()
        self._opponent = driver

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        if options and list(options) != ["reset_mask"]:
            raise InputError(
                'the native batch takes no options but reset_mask; use vectorization_mode="sync"'
            )
        rows = self._rows_to_reset(options["reset_mask"], seed) if options else self._rows
        if seed is not None or self._masks is None:
            seed = derive(None) if seed is None else whole_number("seed", seed, 0)
            super().reset(seed=seed)
            self._numbers = self._seed_opponent(seed) + (self._rows << 32)
            self._seat_key = derive(seed, "seats")
        self._masks = None
        self._restart(rows, seed)
        self._waiting[rows] = False
        return self._look()

    def step(
        self, actions: object
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        batch, masks, finals = self._batch, self._legal(), {}
        if self._mode is AutoresetMode.DISABLED and self._waiting.any():
            raise ResetNeededError('a game is over; call reset(options={"reset_mask": ended})')
        moves, rows = checked_actions(actions, self.num_envs), self._live
        moves = checked_moves(self._game_spec, moves[rows], masks[rows], rows, self._forfeits)
        self._masks = None
        batch.play(rows, moves)
        let_opponent_move(batch, rows, self._learners, self._numbers, self._opponent)
        earned = batch.returns(self._rows)[self._rows, self._seats]
        rewards, self._paid = (earned - self._paid).astype(np.float32), earned
        over = (batch.movers(self._rows) == NO_MOVER) & ~self._waiting
        truncated = over & batch.truncated(self._rows)
        if self._mode is not AutoresetMode.SAME_STEP:
            self._restart(self._rows[self._waiting])
            self._waiting = over.copy()
        elif len(ended := self._rows[over]):
            finals = self._finals(ended, over)
            self._restart(ended)
        observations, infos = self._look()
        return observations, rewards, over, truncated, infos | finals

    def action_masks(self) -> np.ndarray:
        return self._legal().copy()

    def state(self) -> np.ndarray:
        """Every seat's observation, end to end and one row a game, for a centralised critic."""
        self._legal()
        seats = np.arange(self._game_spec.seats)
        seen = self._batch.look(self._rows.repeat(len(seats)), np.tile(seats, self.num_envs))
        return seen.reshape(self.num_envs, -1, *seen.shape[2:])

    def _legal(self) -> np.ndarray:
        if self._masks is None:
            raise ResetNeededError(NOT_RESET)
        return self._masks

    def _rows_to_reset(self, mask: Any, seed: int | None) -> np.ndarray:
        if np.shape(mask) != (self.num_envs,) or np.asarray(mask).dtype != np.bool_:
            raise InputError(f"reset_mask must hold {self.num_envs} booleans")
        if (seed is not None or self._masks is None) and not np.all(mask):
            raise InputError("the first reset, and any with a seed, must reset every game")
        return np.flatnonzero(mask)

    def _restart(self, rows: np.ndarray, seed: int | None = None) -> None:
        if not len(rows):
            return
        seats = self._game_spec.seats
        self._numbers[rows] += 1
        if self._fixed_seat is None:
            self._seats[rows] = streams(self._seat_key, self._numbers[rows]) % seats
        else:
            self._seats[rows] = self._fixed_seat
        self._learners[rows], self._paid[rows] = self._seats[rows, None] == np.arange(seats), 0
        self._batch.deal(rows, seed)
        let_opponent_move(self._batch, rows, self._learners, self._numbers, self._opponent)

    def _look(self) -> tuple[np.ndarray, dict[str, Any]]:
        over = self._batch.movers(self._rows) == NO_MOVER
        self._live = self._rows[~over]
        observations, masks = self._batch.observe(self._live)
        if len(self._live) < self.num_envs:
            order = np.argsort(np.concatenate([self._live, self._rows[over]]))
            last_seen, last_masks = self._ending(self._rows[over])
            observations = np.concatenate([observations, last_seen])[order]
            masks = np.concatenate([masks, last_masks])[order]
        self._masks = masks != 0
        everywhere = np.ones(self.num_envs, np.bool_)
        return observations, _infos(masks, self._seats.copy(), everywhere)

    def _ending(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        masks = np.zeros((len(rows), len(self.action_names)), np.int8)
        masks[:, self._pass] = 1
        return final_observations(self._game_spec, self._batch, rows, self._seats[rows]), masks

    def _finals(self, ended: np.ndarray, over: np.ndarray) -> dict[str, Any]:
        observations, masks = self._ending(ended)
        final_obs = np.full(self.num_envs, None, object)
        for row, observation in zip(ended.tolist(), observations, strict=True):
            final_obs[row] = observation
        final_masks = np.zeros((self.num_envs, masks.shape[1]), np.int8)
        final_masks[ended] = masks
        return {
            "final_obs": final_obs,
            "_final_obs": over.copy(),
            "final_info": _infos(final_masks, np.where(over, self._seats, 0), over),
            "_final_info": over.copy(),
        }


def _infos(masks: np.ndarray, seats: np.ndarray, present: np.ndarray) -> dict[str, Any]:
    """Gymnasium pairs each info with a `_name` array that says which games have it."""
    return {
        "action_mask": masks,
        "_action_mask": present.copy(),
        "seat": seats,
        "_seat": present.copy(),
    }
