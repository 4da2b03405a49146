"""One seat in many games at once, as a Gymnasium vector environment."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from duwang_env.core.arrays import checked_actions
from duwang_env.core.driver import AgentDriver, AgentLike
from duwang_env.core.envs import NOT_RESET, HasOpponent, ResetNeededError
from duwang_env.core.errors import InputError, one_of, whole_number
from duwang_env.core.seeds import derive
from duwang_env.core.validation import MAX_BATCH
from duwang_env.duwang import spaces
from duwang_env.duwang.engine.chance import streams
from duwang_env.duwang.engine.state import NOBODY
from duwang_env.duwang.game_batch import DuwangBatch, forfeits_on
from duwang_env.duwang.one_seat import SEATS, RandomOpponent
from duwang_env.duwang.rules import RulesLike, checked_rules
from duwang_env.duwang.spec import DuwangSpec


class OneSeatVectorEnv(HasOpponent, VectorEnv):
    """By default a finished game restarts in the same step, and leaves `final_obs` in the infos.
    `autoreset_mode` also takes Gymnasium's other two modes, or their values."""

    metadata = {"render_modes": [], "autoreset_mode": AutoresetMode.SAME_STEP}  # noqa: RUF012
    _default_opponent = RandomOpponent

    def __init__(
        self,
        num_envs: int,
        opponent: AgentLike | None = None,
        seat: int | str = "random",
        rules: RulesLike = None,
        render_mode: None = None,
        illegal: str = "raise",
        autoreset_mode: AutoresetMode | str = AutoresetMode.SAME_STEP,
    ) -> None:
        if render_mode is not None:
            raise InputError('the native batch does not render; use vectorization_mode="sync"')
        one_of("seat", seat, SEATS)
        self.num_envs = whole_number("num_envs", num_envs, 1, MAX_BATCH)
        self.rules = checked_rules(rules)
        self._seat_choice = seat
        self._forfeits = forfeits_on(illegal)
        mode = getattr(autoreset_mode, "value", autoreset_mode)
        one_of("autoreset_mode", mode, [each.value for each in AutoresetMode])
        self._mode = AutoresetMode(mode)
        self.metadata = self.metadata | {"autoreset_mode": self._mode}
        self._games = DuwangBatch(self.num_envs, self.rules)
        self._game_spec, self.opponent = DuwangSpec(self.rules), opponent
        self._waiting = np.zeros(self.num_envs, np.bool_)  # ended, and not yet restarted
        self._seats = np.zeros(self.num_envs, np.int64)
        self._game_ids = self._games.rows.copy()
        self._masks: np.ndarray | None = None
        self.single_observation_space = spaces.observation_space()
        self.single_action_space = spaces.action_space()
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        if options and list(options) != ["reset_mask"]:
            raise InputError(
                'the native batch takes no options but reset_mask; use vectorization_mode="sync"'
            )
        rows = self._rows_to_reset(options["reset_mask"], seed) if options else self._games.rows
        if seed is not None or self._masks is None:
            self._games.seed(seed)
            super().reset(seed=None if seed is None else int(seed))
            self._reset_opponent(derive(seed, "opponent"))
            self._seat_key = derive(seed, "seats")
            self._game_ids = self._games.rows << 32
            # This keeps games distinct for an opponent that several environments share.
            self._id_offset = derive(seed, "game ids") >> 2
        self._restart(rows)
        self._waiting[rows] = False
        return self._look()

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        if self._masks is None:
            raise ResetNeededError(NOT_RESET)
        if self._mode is AutoresetMode.DISABLED and self._waiting.any():
            raise ResetNeededError('a game is over; call reset(options={"reset_mask": ended})')
        batch, finals = self._games, {}
        moves = checked_actions(actions, self.num_envs)
        before = [array.copy() for array in self._changing()]
        try:
            # A game can be over before the learner's first move; any action collects its result.
            rows = np.flatnonzero(~batch.over)
            batch.play_checked(rows, batch.check(rows, moves[rows], forfeits=self._forfeits))
            self._let_opponent_play(rows)
            over = batch.over & ~self._waiting
            rewards = (batch.rewards(self._seats) * over).astype(np.float32)
            truncated = over & (batch.states["winner"] == NOBODY)
            if self._mode is AutoresetMode.SAME_STEP:
                ended = np.flatnonzero(over)
                finals = self._finals(ended) if len(ended) else {}
                self._restart(ended)
            else:
                self._restart(np.flatnonzero(self._waiting))
                self._waiting = over
        except BaseException:
            for array, saved in zip(self._changing(), before, strict=True):
                array[:] = saved
            raise
        observations, infos = self._look()
        # A game at the turn limit is terminated too: its draw is final, as in `OneSeatEnv`.
        return observations, rewards, over.copy(), truncated, infos | finals

    def action_masks(self) -> np.ndarray:
        if self._masks is None:
            raise ResetNeededError(NOT_RESET)
        return self._masks.copy()

    def state(self) -> np.ndarray:
        """Both seats' observations, one row a game, for a centralised critic."""
        if self._masks is None:
            raise ResetNeededError(NOT_RESET)
        return self._games.both_observations()

    def _rows_to_reset(self, mask: Any, seed: int | None) -> np.ndarray:
        if np.shape(mask) != (self.num_envs,) or np.asarray(mask).dtype != np.bool_:
            raise InputError(f"reset_mask must hold {self.num_envs} booleans")
        if (seed is not None or self._masks is None) and not np.all(mask):
            raise InputError("the first reset, and any with a seed, must reset every game")
        return np.flatnonzero(mask)

    def _use_opponent(self, driver: AgentDriver) -> None:
        if driver.wants_events:  # a newcomer's events begin here
            states = self._games.states
            self._games = DuwangBatch(self.num_envs, self.rules, history=True)
            self._games.states = states
        self._opponent = driver

    def _changing(self) -> tuple[np.ndarray, ...]:
        return self._games.states.view(np.uint8), self._seats, self._game_ids

    def _restart(self, rows: np.ndarray) -> None:
        self._game_ids[rows] += 1
        if self._seat_choice == "random":
            self._seats[rows] = streams(self._seat_key, self._game_ids[rows]) >> 63
        else:
            self._seats[rows] = self._seat_choice
        self._games.deal(rows)
        self._let_opponent_play(rows)

    def _let_opponent_play(self, rows: np.ndarray) -> None:
        batch = self._games
        while len(rows := rows[batch.movers(rows) == 1 - self._seats[rows]]):
            ids = self._game_ids[rows] + (0 if self._opponent.traits.trusted else self._id_offset)
            try:
                batch.play_checked(rows, self._opponent.act(batch, rows, ids))
            except InputError as error:
                raise type(error)(f"the opponent's move failed: {error}") from error

    def _observe(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        observations, masks = self._games.observe(rows, self._seats[rows])
        return observations, spaces.pass_if_over(masks)

    def _look(self) -> tuple[np.ndarray, dict[str, Any]]:
        observations, masks = self._observe(self._games.rows)
        self._masks = masks.astype(np.bool_)
        everywhere = np.ones(self.num_envs, np.bool_)
        return observations, self._infos(masks, self._seats.copy(), everywhere)

    def _finals(self, ended: np.ndarray) -> dict[str, Any]:
        observations, masks = self._observe(ended)
        final_obs = np.full(self.num_envs, None, object)
        for row, observation in zip(ended.tolist(), observations, strict=True):
            final_obs[row] = observation
        final_masks = np.zeros((self.num_envs, masks.shape[1]), np.int8)
        final_masks[ended] = masks
        over = self._games.over
        return {
            "final_obs": final_obs,
            "_final_obs": over,
            "final_info": self._infos(final_masks, self._seats * over, over),
            "_final_info": over.copy(),
        }

    @staticmethod
    def _infos(masks: np.ndarray, seats: np.ndarray, present: np.ndarray) -> dict[str, Any]:
        """Gymnasium pairs each info with a `_name` array that says which games have it."""
        return {
            "action_mask": masks,
            "_action_mask": present.copy(),
            "seat": seats,
            "_seat": present.copy(),
        }
