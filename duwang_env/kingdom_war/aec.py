"""The PettingZoo AEC environment."""

from typing import Any, ClassVar

import numpy as np
from gymnasium.spaces import Box

from duwang_env.core.envs import RENDER_MODES, CardGameAECEnv, picture_of, reset_options
from duwang_env.core.errors import IllegalMoveError, InputError, one_of
from duwang_env.core.seeds import derive
from duwang_env.kingdom_war import rendering
from duwang_env.kingdom_war.content import Content
from duwang_env.kingdom_war.encoding import layout_of
from duwang_env.kingdom_war.fields import MOST
from duwang_env.kingdom_war.game import Game
from duwang_env.kingdom_war.game_setup import checked_setup
from duwang_env.kingdom_war.options import ENVIRONMENT, Options, OptionsLike, checked_options
from duwang_env.kingdom_war.views import Viewer


class KingdomWarEnv(CardGameAECEnv[Game]):
    """A dead seat stays among `agents`, unasked, so that it gets its faction's final reward."""

    metadata: ClassVar[dict[str, Any]] = {
        "name": ENVIRONMENT,
        "render_modes": RENDER_MODES,
        "is_parallelizable": False,
    }

    def __init__(
        self,
        options: Options,
        content: Content | None,
        render_mode: str | None,
        viewer: Viewer,
        illegal: str,
        outcome_info: bool = True,
    ) -> None:
        self._configure(render_mode, illegal)
        self.options, self.content = checked_setup(options, content)
        one_of("viewer", viewer, (*range(options.seats), "spectator", "referee"))
        self.viewer, layout = viewer, layout_of(self.content)
        self.action_names, self.observation_slices = layout.actions, dict(layout.slices)
        seen = Box(0, MOST, (layout.size,), np.float32)
        self._set_spaces(options.seats, seen, len(self.action_names), outcome_info)

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """A seed deals the game that `Game` would, and starts the stream of later ones."""
        for name in (each for each in options or () if each in vars(self.options)):
            raise InputError(f"{name} is set when the environment is made, and not by reset")
        reset_options(options)
        if seed is None:
            if self._game is None:  # only now, so that copies made earlier deal different games
                self._deals = np.random.default_rng()
            seed = int(self._deals.integers(2**53))
        else:
            self._deals = np.random.default_rng(derive(seed, "deals"))
        self._game = game = Game(self.options, seed=seed, content=self.content)
        self._begin_episode()
        self._follow_game(game)

    def observe(self, agent: str) -> dict[str, np.ndarray]:
        return self.game.observe(self._seat_of(agent))

    def last(self, observe: bool = True) -> Any:
        """As PettingZoo's, with fewer calls on the way."""
        game, agent = self.game, self.agent_selection
        seen = game.observe(self._seats[agent]) if observe else None
        reward, info = self._cumulative_rewards[agent], self.infos[agent]
        return seen, reward, self.terminations[agent], self.truncations[agent], info

    def step(self, action: Any) -> None:
        if (game := self.game).outcome:
            return self._step_after_end(action)
        if isinstance(action, str):
            raise InputError(f"an action is a number, not {action!r}; see action_names")
        try:
            game.play(action)
        except IllegalMoveError:
            if not self._forfeits or game.outcome:
                raise
            game._forfeit()
        self._follow_game(game)

    def _follow_game(self, game: Game) -> None:
        if question := game._question:
            self.agent_selection = self.possible_agents[question.seat.index]
        elif outcome := game.outcome:
            info = {"faction": outcome.faction, "reason": outcome.reason}
            self._end_episode(outcome.rewards, outcome.reason == "turn_limit", info)
        self._show()

    def _render(self) -> str | np.ndarray | None:
        text = rendering.text(self.game.view(self.viewer))
        if self.render_mode == "rgb_array":
            return picture_of(text)
        return print(text) if self.render_mode == "human" else text


def env(
    *,
    options: OptionsLike = None,
    content: Content | None = None,
    render_mode: str | None = None,
    viewer: Viewer = "spectator",
    illegal: str = "raise",
    outcome_info: bool = True,
    **changes: Any,
) -> KingdomWarEnv:
    """Kingdom War as a PettingZoo AEC environment with action masks.

    Args:
        options: `Options`, or a dict of changes from the defaults.
        content: The generals and cards; by default the standard ones.
        render_mode: "ansi", "human", "rgb_array" or None.
        viewer: Whose view is rendered: a seat, "spectator" or "referee".
        illegal: With "raise", an illegal action raises and changes nothing. With "forfeit", it
            ends the game, and its seat loses.
        outcome_info: Whether the last infos hold `faction` and `reason`. Turn it off for a
            library that stores infos as arrays of numbers, as Tianshou does.
        **changes: Fields of `Options`.

    Returns:
        The environment. Call `reset` before anything else.

    Example:
        >>> env(seats=3).possible_agents
        ['player_0', 'player_1', 'player_2']
    """
    options = checked_options(options, **changes)
    return KingdomWarEnv(options, content, render_mode, viewer, illegal, outcome_info)
