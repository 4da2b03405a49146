"""One seat as a Gymnasium environment, with the other players inside."""

import weakref
from typing import Any

import gymnasium
import numpy as np

from duwang_env.core.driver import AgentLike
from duwang_env.core.envs import GAME_OVER, HasOpponent, ResetNeededError
from duwang_env.core.errors import one_of
from duwang_env.core.seeds import derive
from duwang_env.kingdom_war.base_env import MODES, KingdomWarBaseEnv
from duwang_env.kingdom_war.content import Content
from duwang_env.kingdom_war.options import OptionsLike, checked_options
from duwang_env.kingdom_war.spec import KingdomWarSpec

_PASS = 0
_IN_USE: weakref.WeakSet[Any] = weakref.WeakSet()


class OneSeatEnv(KingdomWarBaseEnv, HasOpponent, gymnasium.Env[np.ndarray, int]):
    """If the learner dies, the game is played to its end for the reward."""

    metadata = {"render_modes": MODES, "render_fps": 2}  # noqa: RUF012

    def __init__(
        self,
        *,
        opponent: AgentLike | None = None,
        seat: int | str = "random",
        options: OptionsLike = None,
        content: Content | None = None,
        render_mode: str | None = None,
        illegal: str = "raise",
        **changes: Any,
    ) -> None:
        self._configure(checked_options(options, **changes), content, render_mode, illegal)
        one_of("seat", seat, (*range(self.options.seats), "random"))
        self._game_spec, self.opponent = KingdomWarSpec(self.options, self.content), opponent
        self._wanted_seat, self._seat = seat, 0
        self.observation_space = self._box()
        self.action_space = gymnasium.spaces.Discrete(len(self.action_names))
        _IN_USE.add(self)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        reseeded = seed is not None or self._game is None
        self._deal(seed, options)
        super().reset(seed=None if seed is None else int(seed))
        drawn = int(self._deals.integers(self.options.seats))
        self._seat = drawn if self._wanted_seat == "random" else int(self._wanted_seat)
        self._viewer = self._seat
        # A shared opponent may be in the middle of other games, so it keeps its memory if it tells
        # games apart by id, and it gets ids far from those that the other environments give.
        shared = any(env is not self and env.opponent is self.opponent for env in _IN_USE)
        if reseeded or not (shared and self._opponent.wants_ids):
            self._reset_opponent(derive(self.game.seed, "opponent"))
        self._first_id = derive(self.game.seed, "game ids") >> 2 if shared else 0
        self._ids: dict[Any, int] = {}  # by seat
        self._ended = False
        return self._catch_up()

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        if self.game.outcome and self._ended:
            raise ResetNeededError(GAME_OVER)
        if self.game.player == self._seat:  # or the game ended before this seat had a choice
            self._play(self.game, action)
        observation, info = self._catch_up()
        if not (outcome := self.game.outcome):
            return observation, 0.0, False, False, info
        self._ended, truncated = True, outcome.reason == "turn_limit"
        # The turn limit is a draw. A learner would add a value for what follows a mere truncation.
        return observation, float(outcome.rewards[self._seat]), True, truncated, info

    def _catch_up(self) -> tuple[np.ndarray, dict[str, Any]]:
        while (seat := self.game.player) not in (None, self._seat):
            game_id = self._ids.setdefault(seat, self._first_id + len(self._ids))
            self.game.play(self._opponent.choose(self.game, game_id))
        observation, self._mask = self.game.observe(self._seat).values()
        self._mask[_PASS] |= not self._mask.any()  # a learner cannot sample from nothing
        self._show()
        return observation, {"action_mask": self._mask.copy(), "seat": self._seat}

    def action_masks(self) -> np.ndarray:
        _ = self.game  # says that a reset is needed
        return self._mask != 0

    def state(self) -> np.ndarray:
        """Every seat's observation, end to end, for a centralised critic. It shows every hand."""
        seats = range(self.options.seats)
        return np.concatenate([self.game.observe(seat)["observation"] for seat in seats])
