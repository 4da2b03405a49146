"""What the games' PettingZoo and Gymnasium environments have in common."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Generic, TypeVar, cast

import gymnasium
import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from duwang_env.core.driver import AgentDriver, SingleGame
from duwang_env.core.errors import InputError, one_of, shown, unknown

NOT_RESET = "call reset() first"
GAME_OVER = "the game is over; call reset() for the next"
RENDER_MODES = ["ansi", "human", "rgb_array"]
G = TypeVar("G")


class ResetNeededError(gymnasium.error.ResetNeeded, InputError):
    """The environment has no game in play."""


def reset_options(options: object, known: Sequence[str] = ()) -> Mapping[str, Any]:
    """The `options` of a reset, which may hold only the `known` keys."""
    if options is None:
        return {}
    if not isinstance(options, Mapping):
        raise InputError(f"options must be a dict, not {shown(options)}")
    for key, value in options.items():
        is_api_test = key == "options" and isinstance(value, int)  # PettingZoo's passes this
        if key not in known and not is_api_test:
            raise unknown("option of reset", key, known)
    return options


def forfeits_on(illegal: str) -> bool:
    one_of("illegal", illegal, ("raise", "forfeit"))
    return illegal == "forfeit"


def picture_of(text: str) -> np.ndarray:
    """It has room for about fifty lines."""
    from PIL import Image, ImageDraw, ImageFont

    picture = Image.new("RGB", (960, 768), "white")
    ImageDraw.Draw(picture).text((8, 8), text, "black", ImageFont.load_default(13))
    return np.array(picture)


class SingleGameEnv(Generic[G]):
    """An environment that holds one game at a time."""

    render_mode: str | None
    _game: G | None = None

    @property
    def game(self) -> G:
        """The referee's game, which shows every hand. Read or copy it; move through `step`."""
        if self._game is None:
            raise ResetNeededError(NOT_RESET)
        return self._game

    def record(self) -> dict[str, Any]:
        """The game so far as a JSON-ready record. It shows every hand."""
        return self.game.record()  # type: ignore[attr-defined]

    def render(self) -> Any:
        """Text or pixels, as `render_mode` says."""
        if self.render_mode is None:
            gymnasium.logger.warn("render() does nothing, as no render_mode was given")
            return None
        return self._render()

    def close(self) -> None:
        """There is no window or thread to release."""

    def _render(self) -> Any:
        raise NotImplementedError

    def _repr_svg_(self) -> str | None:
        return None

    def _show(self) -> None:
        if self.render_mode == "human":
            self.render()


class CardGameAECEnv(SingleGameEnv[G], AECEnv):
    """It makes its own checks: PettingZoo's wrappers would cost more than a move does."""

    viewer: Any  # whose view is rendered
    is_over: bool

    def _configure(self, render_mode: str | None, illegal: str) -> None:
        one_of("render_mode", render_mode, (None, *RENDER_MODES))
        self.render_mode, self._forfeits = render_mode, forfeits_on(illegal)

    def _set_spaces(self, seats: int, seen: spaces.Box, actions: int, outcome_info: bool) -> None:
        if not isinstance(outcome_info, bool):
            raise InputError(f"outcome_info must be True or False, not {outcome_info!r}")
        self._outcome_info = outcome_info
        self._seats = {f"player_{seat}": seat for seat in range(seats)}
        self.possible_agents = list(self._seats)
        self.action_spaces: dict[str, Any] = {
            name: spaces.Discrete(actions) for name in self._seats
        }
        self.observation_spaces = {
            name: spaces.Dict(
                observation=spaces.Box(seen.low, seen.high),
                action_mask=spaces.Box(0, 1, (actions,), np.int8),
            )
            for name in self._seats
        }
        low, high = (np.concatenate([bound] * seats) for bound in (seen.low, seen.high))
        self.state_space = spaces.Box(low, high)

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Discrete:
        return self.action_spaces[agent]

    def state(self) -> np.ndarray:
        """Every seat's observation, end to end, for a centralised critic. It shows every hand."""
        return np.concatenate([self.observe(name)["observation"] for name in self._seats])

    def last(self, observe: bool = True) -> Any:
        if self._game is None:
            raise ResetNeededError(NOT_RESET)
        return super().last(observe)

    def agent_iter(self, max_iter: int = 2**63) -> Any:
        if self._game is None:
            raise ResetNeededError(NOT_RESET)
        return super().agent_iter(max_iter)

    def move_of(self, driver: AgentDriver, game_id: int) -> int:
        """The action that an agent chooses for the seat that is asked."""
        return driver.choose(cast(SingleGame, self._game), game_id)

    def _seat_of(self, agent: str) -> int:
        if agent not in self._seats:
            raise unknown("agent", agent, self._seats)
        return self._seats[agent]

    def _begin_episode(self) -> None:
        self.agents, self.is_over = list(self._seats), False
        self.rewards = dict.fromkeys(self._seats, 0.0)
        self._cumulative_rewards = dict.fromkeys(self._seats, 0.0)
        self.terminations = dict.fromkeys(self._seats, False)
        self.truncations = dict.fromkeys(self._seats, False)
        self.infos: dict[str, dict[str, Any]] = {name: {} for name in self._seats}
        self._skip_agent_selection = None

    def _end_episode(self, rewards: Iterable[float], truncated: bool, info: dict[str, Any]) -> None:
        self.rewards = dict(zip(self.agents, map(float, rewards), strict=True))
        self._accumulate_rewards()
        self.is_over = True
        flags = self.truncations if truncated else self.terminations
        flags.update(dict.fromkeys(self.agents, True))
        if self._outcome_info:
            self.infos = {name: dict(info) for name in self.agents}
        self.agent_selection = self.agents[0]  # the last mover would tell who was asked last

    def _step_after_end(self, action: Any) -> None:
        if not self.agents:
            raise ResetNeededError(GAME_OVER)
        if action is not None:
            raise InputError(f"the game is over, so the only action is None, not {action!r}")
        self._was_dead_step(None)
