"""The PettingZoo AEC environment."""

from typing import Any, ClassVar

import gymnasium
import numpy as np
from pettingzoo import AECEnv

from duwang_env.core.errors import InputError, one_of, unknown
from duwang_env.duwang import rendering, spaces
from duwang_env.duwang.engine.cards import ACTIONS
from duwang_env.duwang.engine.layout import VIEW
from duwang_env.duwang.game_batch import PLAYERS
from duwang_env.duwang.notation import action_id
from duwang_env.duwang.rules import Rules
from duwang_env.duwang.single import NOT_RESET, SingleGame
from duwang_env.duwang.views import VIEWERS, Viewer

_SEATS = {name: seat for seat, name in enumerate(PLAYERS)}


class DuwangEnv(SingleGame, AECEnv):
    """It makes its own checks: PettingZoo's wrappers would cost more than the game does."""

    metadata: ClassVar[dict[str, Any]] = {
        "name": spaces.ENVIRONMENT,
        "render_modes": rendering.MODES,
        "render_fps": 2,
        "is_parallelizable": False,
    }

    def __init__(
        self, rules: Rules | None, render_mode: str | None, viewer: Viewer, illegal: str
    ) -> None:
        self._configure(rules, render_mode, illegal)
        one_of("viewer", viewer, VIEWERS)
        self._viewer = viewer
        self._scratch = np.empty(1, VIEW)
        self.possible_agents = list(PLAYERS)
        self.action_spaces = {name: spaces.action_space() for name in PLAYERS}
        self.observation_spaces = {
            name: gymnasium.spaces.Dict(
                observation=spaces.observation_space(),
                action_mask=gymnasium.spaces.Box(0, 1, (ACTIONS,), np.int8),
            )
            for name in PLAYERS
        }
        self.state_space = spaces.observation_space(copies=2)

    def observation_space(self, agent: str) -> gymnasium.spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> gymnasium.spaces.Discrete:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self._game = self._deal(self._game, seed, options)
        self.agents = list(PLAYERS)
        self.rewards = dict.fromkeys(PLAYERS, 0.0)
        self._cumulative_rewards = dict.fromkeys(PLAYERS, 0.0)
        self.terminations = dict.fromkeys(PLAYERS, False)
        self.truncations = dict.fromkeys(PLAYERS, False)
        self.infos: dict[str, dict[str, Any]] = {name: {} for name in PLAYERS}
        self._skip_agent_selection = None
        self._take_stock()

    def step(self, action: Any) -> None:
        game = self.game
        if not self.agents:
            raise gymnasium.error.ResetNeeded("the game is over; call reset() for the next")
        if self.terminations[self.agent_selection] or self.truncations[self.agent_selection]:
            if action is not None:
                raise InputError(f"the game is over, so the only action is None, not {action!r}")
            self._was_dead_step(action)
            return
        game._play(action_id(action), self._forfeits)
        self._take_stock()

    def _take_stock(self) -> None:
        if (mover := self.game.player) is not None:
            self.agent_selection = PLAYERS[mover]
        elif outcome := self.game.outcome:
            for seat, name in enumerate(PLAYERS):
                self.infos[name] = outcome._asdict()
                if outcome.winner is None:
                    self.truncations[name] = True
                else:
                    self.terminations[name] = True
                    self.rewards[name] = 1.0 if outcome.winner == seat else -1.0
            self._accumulate_rewards()
            # Not the last mover: that would tell who was asked last.
            self.agent_selection = PLAYERS[0]
        self._show()

    def observe(self, agent: str) -> dict[str, np.ndarray]:
        if agent not in _SEATS:
            raise unknown("agent", agent, PLAYERS)
        return self.game._observe(_SEATS[agent], self._scratch)

    def state(self) -> np.ndarray:
        """Both players' observations, end to end. It is the referee's: it shows both hands."""
        return np.concatenate([self.observe(name)["observation"] for name in PLAYERS])

    def last(self, observe: bool = True) -> Any:
        if self._game is None:
            raise gymnasium.error.ResetNeeded(NOT_RESET)
        return super().last(observe)

    def agent_iter(self, max_iter: int = 2**63) -> Any:
        if self._game is None:
            raise gymnasium.error.ResetNeeded(NOT_RESET)
        return super().agent_iter(max_iter)


def env(
    *,
    rules: Rules | None = None,
    render_mode: str | None = None,
    viewer: Viewer = "spectator",
    illegal: str = "raise",
) -> DuwangEnv:
    """Duwang as a PettingZoo AEC environment with action masks.

    `viewer` is whose view is rendered: 0, 1, "spectator" (no hands) or "referee" (both).
    An illegal action raises and changes nothing, or with `illegal="forfeit"` loses the game.
    """
    return DuwangEnv(rules, render_mode, viewer, illegal)
